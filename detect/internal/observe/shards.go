package observe

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Shard is one part of the cache, and who serves it.
type Shard struct {
	Name    string // empty for a lone server
	Primary triage.Node
	Seen    bool      // it has served since the watching began
	LostAt  time.Time // zero while it serves
}

// Serves reports whether its primary is up.
func (s Shard) Serves() bool { return s.Primary.Status == triage.Up }

// down leaves out a node that merely refuses us.
func (s Shard) down() bool {
	return slices.Contains([]triage.Status{triage.Down, triage.Silent, triage.Busy, triage.Loading, triage.Full}, s.Primary.Status)
}

func (s Shard) id() string { return cmp.Or(s.Name, s.Primary.Addr) }

// Outage is the shards that the application may be unable to use, and what MySQL has done since.
type Outage struct {
	Down  []Shard
	Of    int // shards in all
	Since time.Time
	Polls int
	// Reads is their rise, and LostReads their fall, against the seconds before the outage too:
	// what MySQL was doing already says nothing about Redis.
	Reads, LostReads signal.Excess
	// UsualHits is what the shards that are down used to serve.
	UsualHits float64
}

// Failover is a change of a shard's primary.
type Failover struct {
	Shard, From, To string
	Began           time.Time
	Headless        time.Duration
	Age             time.Duration // since the new primary took over
	at              time.Duration
}

const failoverSpan = time.Minute

// shards holds only the shards of the latest sample.
type shards struct {
	list     []Shard
	failover *Failover
	before   signal.Window // the seconds before the outage
}

func (s *shards) find(id string) (Shard, bool) {
	if i := slices.IndexFunc(s.list, func(one Shard) bool { return one.id() == id }); i >= 0 {
		return s.list[i], true
	}
	return Shard{}, false
}

// primaries picks each shard's primary. For a while after a failover two nodes claim to be it, or none does.
func (s *shards) primaries(nodes []triage.Node) (list []Shard) {
	for _, n := range nodes {
		if n.Source != triage.Redis {
			continue
		}
		candidate := Shard{Name: n.Shard, Primary: n}
		old, known := s.find(candidate.id())
		at := slices.IndexFunc(list, func(one Shard) bool { return one.id() == candidate.id() })
		if n.Replica && n.Shard != "" {
			if candidate.Primary, candidate.Primary.Status = old.Primary, triage.Down; !known || at >= 0 {
				continue
			}
		}
		switch {
		case at < 0:
			list = append(list, candidate)
		case candidate.Serves() && (!list[at].Serves() || n.Addr == old.Primary.Addr), !list[at].Serves() && n.Addr == list[at].Primary.Addr:
			list[at] = candidate
		}
	}
	return list
}

func (s *shards) note(recent signal.Window, p *profile.Profile) (*Outage, *Failover) {
	now := recent.Newest()
	list := s.primaries(now.Nodes)
	var down []Shard
	for i := range list {
		shard := &list[i]
		old, _ := s.find(shard.id())
		if old.Seen && old.Primary.Addr != shard.Primary.Addr {
			s.failover = &Failover{
				Shard: shard.Name, From: old.Primary.Addr, To: shard.Primary.Addr, at: now.Clock,
				Began: cmp.Or(old.LostAt, now.Began()), Headless: now.At.Sub(cmp.Or(old.LostAt, now.At)),
			}
		}
		if shard.Seen = old.Seen || shard.Serves(); !shard.Serves() {
			shard.LostAt = cmp.Or(old.LostAt, now.Began())
		}
		if shard.down() {
			down = append(down, *shard)
		}
	}
	s.list = list
	return s.outage(down, recent, p), s.latestFailover(now.Clock)
}

func (s *shards) latestFailover(clock time.Duration) *Failover {
	if s.failover == nil || clock-s.failover.at > failoverSpan {
		return nil
	}
	f := *s.failover
	f.Age = clock - f.at
	return &f
}

func (s *shards) outage(down []Shard, recent signal.Window, p *profile.Profile) *Outage {
	if len(down) == 0 {
		s.before = nil
		return nil
	}
	o := &Outage{Down: down, Of: len(s.list), Since: down[0].LostAt, Polls: len(recent.Since(down[0].LostAt))}
	o.UsualHits = p.Level(signal.Hits).Median() * float64(len(down)) / float64(o.Of)
	if s.before == nil {
		s.before = slices.Clone(recent.Before(recent.Since(o.Since.Add(-time.Second))).Last(3 * time.Second))
	}
	w := recent.Last(time.Second)
	if o.Polls > 2 {
		w = recent.Polls(min(o.Polls-1, len(recent.Last(2*time.Second))))
	}
	work := Surge{Reads: p.Rise(signal.Reads, w), IndexLookups: p.Rise(signal.IndexLookups, w)}
	before := Surge{Reads: p.Rise(signal.Reads, s.before)}
	o.Reads = work.Work().Less(max(0, before.Reads.Extra()))
	o.LostReads = p.Fall(signal.Reads, w).Less(max(0, p.Fall(signal.Reads, s.before).Extra()))
	return o
}
