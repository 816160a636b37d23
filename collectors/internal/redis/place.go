package redis

import (
	"slices"
	"strconv"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
)

// place is where a node stands in its cache's topology.
type place struct {
	shard   string
	replica bool
	slots   []conn.SlotRange // of its shard; nil if it may hold any key
	twin    bool             // the same process answers at an earlier address, and is counted there
}

func (p place) holds(key string) bool {
	if p.slots == nil {
		return true
	}
	slot := conn.Slot(key)
	return slices.ContainsFunc(p.slots, func(s conn.SlotRange) bool { return s.From <= slot && slot <= s.To })
}

// absentKey returns a key that nobody writes, and that the node answers for.
func (p place) absentKey() (key string) {
	const enough = 200_000 // to meet a single slot
	for i := range enough {
		if key = "cachetriage:absent:" + strconv.Itoa(i); len(p.slots) == 0 || p.holds(key) {
			break
		}
	}
	return key
}
