package commandlog

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// One client's deletes are in bulk if leastBulk of them come within bulkSpan.
	leastBulk = 100
	bulkSpan  = int64(3 * time.Second)

	maxDeleters        = 256
	maxDeletedFamilies = 8
	maxRemovals        = 8
)

// removals remembers who flushed, and who deleted in bulk.
type removals struct {
	deleting map[string]*removal // by client
	listed   []*removal
}

type removal struct {
	client, command string
	first, last     int64
	keys            int
	families        map[string]int
}

func (r *removals) flush(at int64, client, command string) {
	r.list(&removal{client: client, command: command, last: at})
}

func (r *removals) list(one *removal) {
	r.listed = append(r.listed[max(0, len(r.listed)+1-maxRemovals):], one)
}

func (r *removals) delete(at int64, client string, command []byte, family string) {
	one := r.deleting[client]
	if one == nil || one.over(at) {
		if r.deleting == nil || len(r.deleting) >= maxDeleters {
			r.deleting = map[string]*removal{}
		}
		one = &removal{client: client, command: string(command), first: at, families: map[string]int{}}
		r.deleting[client] = one
	}
	one.last = at
	one.keys++
	if len(one.families) < maxDeletedFamilies || one.families[family] > 0 {
		one.families[family]++
	}
	if one.keys == leastBulk {
		r.list(one)
	}
}

func (one *removal) over(at int64) bool {
	return at-one.last > bulkSpan || one.keys < leastBulk && at-one.first > bulkSpan
}

func (r *removals) take(now int64) (list []triage.Removal) {
	r.listed = slices.DeleteFunc(r.listed, func(one *removal) bool { return now-one.last > int64(window) })
	for _, one := range r.listed {
		shown := triage.Removal{At: timeOf(one.last), Client: one.client, Command: one.command, Keys: one.keys}
		for family, keys := range one.families {
			if 2*keys > one.keys {
				shown.Family = family
			}
		}
		list = append(list, shown)
	}
	return list
}
