package triage

import (
	"slices"
	"time"
)

// Advice is what is worth fixing on an ordinary day. It changes no state and raises no alarm.
type Advice struct {
	// Watched is the calm time that it rests on, restarts included. Settled is whether that is enough for an empty list to mean anything.
	Watched  time.Duration
	Settled  bool
	Items    []Item     // the most worth doing first, dismissed ones included; at most 24
	Earnings []Earnings // of the families whose reads were sampled, most read first; at most 24
	// Dismissed has the ids that the operator has put away, listed now or not; the latest 256.
	Dismissed []string `holds:"name"`
}

// Topic is a kind of advice.
type Topic string

// The topics.
const (
	NextStampede Topic = "next-stampede"
	UncachedSQL  Topic = "uncached-statement"
	EmptyReads   Topic = "empty-reads"
	NeverRead    Topic = "never-read"
	OldVersions  Topic = "old-versions"
	ShortTTL     Topic = "short-ttl"
	AlikeTTLs    Topic = "alike-ttls"
	Evictions    Topic = "evictions"
	Evictable    Topic = "evictable-data" // sessions or queues on a Redis that evicts
	BigKeys      Topic = "big-keys"
	SlowCommands Topic = "slow-commands"
)

// Item is one thing worth fixing.
type Item struct {
	ID        string `holds:"name"` // the topic and a hash of what it is about, such as short-ttl-5f3a9c; the same after a restart
	Topic     Topic
	Since     time.Time // when it was first listed
	Dismissed bool
	Summary   Msg   // one line
	Saves     Msg   // a few words: "44% of DB time"
	Evidence  []Msg // a sentence each
	Fix       Msg   // what a person can do, whether or not there are Actions
	// Weight orders the list. It has no unit.
	Weight float64

	Actions  []Action // the cures that fit, best first; the last is Code
	Keys     []string `holds:"key"`
	Families []string `holds:"family"`
	Queries  []Query
	Due      time.Time     // when the key or the wave expires, for a countdown; zero if unknown
	Rebuild  time.Duration // next-stampede: how long one rebuild takes
	Requests Value         // next-stampede: how many will rebuild the key at once
	Misses   Value         // short-ttl: the family's misses a second at twice the TTL
	Wave     *Cohort       // alike-ttls
}

// faults are what each topic turns into if it is left alone.
var faults = map[Topic]Finding{
	NextStampede: {Kind: Breakdown, Variant: Recurring},
	UncachedSQL:  {Kind: Load, Variant: Uncached},
	EmptyReads:   {Kind: Penetration},
	AlikeTTLs:    {Kind: ExpiryWave},
}

// Finding is the item as Curer.Offers and Request take it.
func (i Item) Finding() Finding {
	f := faults[i.Topic]
	f.Topic, f.Summary, f.Actions = i.Topic, i.Summary, i.Actions
	f.Keys, f.Families, f.Queries = i.Keys, i.Families, i.Queries
	f.Rebuild, f.Wave = i.Rebuild, i.Wave
	return f
}

// Earnings is what a family gives for its memory. What was not measured is a gap.
type Earnings struct {
	Family  string `holds:"family"`
	Reads   Value  // a second
	HitRate Value
	Saved   Value // hits a second, each of which spares the database a rebuild
	Bytes   Value
}

// Open lists the items that are not dismissed. The advice may be nil.
func (a *Advice) Open() []Item {
	if a == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(a.Items), func(i Item) bool { return i.Dismissed })
}

// WhyNone says what it means that no item is open.
func (a *Advice) WhyNone() Msg {
	switch {
	case !a.Settled:
		return M("worth.early")
	case len(a.Items) > 0:
		return M("worth.none.else", Count(len(a.Items)))
	}
	return M("worth.none", Duration(a.Watched))
}

// EarningsOf returns what a family earns, which may be all gaps. The advice may be nil.
func (a *Advice) EarningsOf(family string) Earnings {
	if a != nil {
		for _, e := range a.Earnings {
			if e.Family == family {
				return e
			}
		}
	}
	return Earnings{}
}
