package detect

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
)

// shards follows who serves each part of the cache. It holds only the shards of the latest sample.
type shards struct {
	list []shard
}

type shard struct {
	name    string // empty for a lone server
	primary triage.Node
	seen    bool      // it has served since the watching began
	lostAt  time.Time // zero while it serves
	polls   int       // without serving

	// The latest failover.
	former   string
	tookOver time.Duration // by the clock
	headless time.Duration
	began    time.Time
}

func (s *shard) serves() bool { return s.primary.Status == triage.Up }

func (s *shards) note(sample triage.Sample, r *reading) {
	var list []shard
	for _, n := range sample.Nodes {
		if n.Source != triage.Redis || n.Replica && n.Shard != "" {
			continue
		}
		same := func(o shard) bool { return cmp.Or(o.name, o.primary.Addr) == cmp.Or(n.Shard, n.Addr) }
		old, _ := find(s.list, same)
		if i := slices.IndexFunc(list, same); i < 0 {
			list = append(list, shard{name: n.Shard, primary: n})
		} else if n.Status == triage.Up && (!list[i].serves() || n.Addr == old.primary.Addr) {
			list[i].primary = n
		}
	}
	// Between a demotion and a promotion a shard has only replicas.
	for _, old := range s.list {
		if old.name != "" && !slices.ContainsFunc(list, func(o shard) bool { return o.name == old.name }) &&
			slices.ContainsFunc(sample.Nodes, func(n triage.Node) bool { return n.Shard == old.name }) {
			old.primary.Status = triage.Down
			list = append(list, shard{name: old.name, primary: old.primary})
		}
	}
	for i := range list {
		now := &list[i]
		old, known := find(s.list, func(o shard) bool { return cmp.Or(o.name, o.primary.Addr) == cmp.Or(now.name, now.primary.Addr) })
		old.name, old.primary, now.former = now.name, now.primary, old.primary.Addr
		old.follow(now.former, known, r)
		*now = old
	}
	s.list = list
}

func (s *shard) follow(before string, known bool, r *reading) {
	if known && s.seen && before != s.primary.Addr {
		s.former, s.tookOver, s.began = before, r.clock, cmp.Or(s.lostAt, r.began())
		s.headless = r.at.Sub(cmp.Or(s.lostAt, r.at))
	}
	if s.serves() {
		s.seen, s.lostAt, s.polls = true, time.Time{}, 0
		return
	}
	s.lostAt = cmp.Or(s.lostAt, r.began())
	s.polls++
}

// down lists the shards that the application may be unable to use. A node that merely refuses us is not among them.
func (s *shards) down() []shard {
	var list []shard
	for _, one := range s.list {
		if slices.Contains([]triage.Status{triage.Down, triage.Silent, triage.Busy, triage.Loading, triage.Full}, one.primary.Status) {
			list = append(list, one)
		}
	}
	return list
}

// failedOver returns a shard whose primary changed within the last while.
func (s *shards) failedOver(clock, within time.Duration) (shard, bool) {
	return find(s.list, func(one shard) bool { return one.former != "" && clock-one.tookOver <= within })
}

func (s *shard) title() triage.Msg {
	if s.name == "" {
		return triage.M("shard.lone", triage.Name(s.primary.Addr))
	}
	return triage.M("shard.named", triage.Name(s.name), triage.Name(s.primary.Addr))
}
