package redis

import (
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/collectors/internal/stream"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// leastVolatile is the share of the keys that must have a TTL, for a volatile policy not to run out of keys to evict.
	leastVolatile = 0.1
	// evictionEvents is what the events of one eviction take besides its key's name. They use up part of what it frees.
	evictionEvents = 48
	// leastSized keys of the survey say how much an eviction frees.
	leastSized = 20
)

// headroom is what a server's memory allows a stream that nobody reads. The zero value allows none.
type headroom struct {
	known    bool
	watchers float64
	room     stream.Room // for each watcher
	least    stream.Room // that the server needs for any stream
}

// headroomOf counts on each eviction to free so many bytes.
func headroomOf(in *info, freed, watchers float64) headroom {
	limit, used := in.numbers[infoMaxMemory], in.numbers[infoMemory]
	switch {
	case in.replica, limit.OK && limit.N == 0: // a replica does not evict
		return headroom{known: true, room: stream.AnyRoom}
	case !limit.OK || !used.OK:
		return headroom{}
	}
	room, least := triage.EventsFreeShare*max(0, float64(limit.N)-float64(used.N)), stream.LeastRoom
	if keys, _ := in.keys(); in.evicts() {
		room += triage.EventsEvictableShare * keys.V * freed
	} else {
		// No lease ends inside a script, and Redis holds the name of every key that one changes.
		least = max(least, stream.Room(min(used.N, uint64(stream.CutOff))))
	}
	return headroom{known: true, watchers: watchers, room: stream.Room(min(room/watchers, 1<<60)), least: least}
}

// evicts reports whether the server makes room when it is full, rather than refuse writes.
func (in *info) evicts() bool {
	keys, volatile := in.keys()
	return strings.HasPrefix(in.policy, "allkeys-") || strings.HasPrefix(in.policy, "volatile-") && volatile.V > leastVolatile*keys.V
}

// refusal is the gap of a stream that needs so much room, or nothing if it has that.
func (h headroom) refusal(need stream.Room) (gap triage.Gap, refused bool) {
	need = max(need, h.least)
	switch {
	case !h.known:
		return triage.Gap{Why: triage.M("gap.stream-memory-unknown"), Remedy: triage.M("remedy.info")}, true
	case h.room < need:
		return triage.Gap{Why: triage.M("gap.tracking-memory"), Remedy: keepFree(need, h.watchers)}, true
	}
	return gap, false
}

// keepFree says how to give each watcher that room.
func keepFree(room stream.Room, watchers float64) triage.Msg {
	return triage.M("remedy.free-memory", triage.Bytes(float64(room)*watchers/triage.EventsFreeShare))
}

// renewHeadroom takes the latest reading. What an eviction frees is remembered while the survey starts again.
func (n *node) renewHeadroom() {
	room := headroomOf(&n.reading.info, 0, n.watchers)
	if room.room < 2*stream.CutOff && n.reading.evicts() {
		if freed := n.survey.freedByEviction(); freed.OK {
			n.freedByEviction = freed.V
		}
		room = headroomOf(&n.reading.info, n.freedByEviction, n.watchers)
	}
	n.headroom.Store(&room)
}

// freedByEviction is the lower quartile of the sampled keys. A few huge keys would raise a mean, and may be the last to go.
func (s *survey) freedByEviction() triage.Value {
	var freed []float64
	for _, space := range s.spaces {
		for i := range space.sampled.Len() {
			if k := space.sampled.At(i); k.bytes.OK {
				freed = append(freed, max(0, k.bytes.V-float64(len(k.key)+evictionEvents)))
			}
		}
	}
	if len(freed) < leastSized {
		return triage.Value{}
	}
	slices.Sort(freed)
	return triage.Of(freed[len(freed)/4])
}
