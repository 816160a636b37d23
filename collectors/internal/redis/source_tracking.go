package redis

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/keylog"
	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/collectors/internal/stream"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// overPolls is how many polls in a row may exceed the budget before the stream is narrowed.
	overPolls = 3
	// narrowSpan is how long families stay left out before they are judged again.
	narrowSpan = 9 * time.Minute
	// pileUpSpan is how long everything is listened to after a pile-up is first seen. Its fills come as its statements end.
	pileUpSpan = 1500 * time.Millisecond
)

// With the survey's, its budget stays under 2%.
var _ = register(row{
	Row: source.Row{
		Evidence: triage.EvidenceKeyWrites, Name: "CLIENT TRACKING", Budget: 0.015,
		Grants: "+client|tracking +ping " + stream.Rules, Helpful: stream.SubscriberRules,
	},
	start: func(n *node, g *source.Gate) steps {
		n.tracker = &tracker{listener: listener{Gate: g, need: stream.LeastRoom}}
		return steps{gap: n.trackingGap, listen: n.track, close: n.tracker.close}
	},
})

// tracker keeps a node's stream of changed keys within its budget: whole if it
// can, then without the families that MySQL does not fill, then for a part of each second.
type tracker struct {
	listener
	over       int // polls in a row in which listening cost more than the budget
	prefixes   []string
	dropped    []string
	narrowedAt time.Time
	wholeUntil time.Time // while set, the prefixes are not in force
	writes     writeRate
}

// writeRate is the lesser of the last two known rates of changes, since a flush counts each key that it drops as one.
type writeRate struct{ latest, lasting float64 }

func (w *writeRate) update(changes triage.Value) {
	if changes.OK {
		w.latest, w.lasting = changes.V, min(w.latest, changes.V)
	}
}

// overhead is the share of a core that Redis takes to hold each write against the prefixes. No prefix counts as the empty one.
func (w *writeRate) overhead(prefixes []string) float64 {
	return w.lasting * (stream.CostOfWrite + time.Duration(max(1, len(prefixes)))*stream.CostOfPrefix).Seconds()
}

// prefixesWithin is how many prefixes have no more than that overhead.
func (w *writeRate) prefixesWithin(overhead float64) int {
	return int((overhead/max(w.lasting, 1) - stream.CostOfWrite.Seconds()) / stream.CostOfPrefix.Seconds())
}

func (n *node) trackingGap() triage.Gap {
	t := n.tracker
	gap := t.gap(n.watchers)
	if gap.Partial && !t.Denied() {
		// One that falls between two polls shows only in its key's loss and fills, so a window must hold them all.
		gap.Why = triage.M("gap.brief-stampedes", triage.Sub(gap.Why))
	}
	if !gap.Why.Empty() || t.prefixes == nil {
		return gap
	}
	return triage.Gap{Partial: true, Why: triage.M("gap.tracking-narrowed", triage.List(triage.Pattern, lists.First(t.dropped, 4)))}
}

func (n *node) track(j job) {
	t := n.tracker
	budget := t.Budget / n.watchers
	if t.wholeUntil.IsZero() {
		n.renarrow(j, budget)
	} else if time.Now().After(t.wholeUntil) {
		t.wholeUntil = time.Time{}
		t.close()
	}
	topic := &changedKeys{log: n.keys}
	if t.wholeUntil.IsZero() {
		topic.Prefixes = t.prefixes
	}
	// A fill is told by its coming after the key's miss, so beside miss events no change may be read late.
	terms := stream.Terms{Budget: budget, Overhead: t.writes.overhead(topic.Prefixes), Batches: n.misses.Denied(), Room: n.headroom.Load().room}
	if n.misses.running() {
		terms.Room /= 2 // the two streams may pile up at once
	}
	reopen := n.maintain(&t.listener, terms, j.At)
	if reopen {
		n.open(&t.listener, j, topic)
	}
}

// trackInFull spends the savings on hearing every key for a moment, unless that is so already.
func (n *node) trackInFull(j job) {
	t, until := n.tracker, time.Now().Add(pileUpSpan)
	partial := t.prefixes != nil || time.Since(t.allowance.Standing().WindowAt) < windowNotice
	if t.attempt == nil || !partial || !t.wholeUntil.IsZero() {
		return
	}
	affordable := t.allowance.Urge(until)
	if affordable {
		t.wholeUntil = until
		t.close()
		n.track(j)
	}
}

// renarrow closes the stream if it should have other prefixes.
func (n *node) renarrow(j job, budget float64) {
	t := n.tracker
	t.over++
	if !t.allowance.Standing().Costly {
		t.over = 0
	}
	if t.prefixes != nil && t.mayHearAll(n.node.Metrics[triage.Changes], budget, j.At) {
		t.narrow(nil, nil, j.At)
	}
	overBudget := t.over >= overPolls
	if t.prefixes == nil && !overBudget {
		return
	}
	needed, dropped := stream.Narrow(n.trackedFamilies(j))
	most := t.writes.prefixesWithin(budget / 3)
	// The spare prefixes that fewer writes paid for are given up before the needed ones go unheard.
	tooManySpares := needed != nil && len(t.prefixes) > max(most, len(needed))
	cheaper := len(dropped) > len(t.dropped) || tooManySpares
	if overBudget && cheaper || t.lacksPrefix(needed, j.At) {
		t.narrow(stream.Widen(needed, dropped, most), dropped, j.At)
	}
}

// mayHearAll reports whether the writes have fallen to what the budget pays for, or the families are due to be judged again.
func (t *tracker) mayHearAll(changes triage.Value, budget float64, now time.Time) bool {
	affordsAll := changes.OK && changes.V*stream.CostOfMessage.Seconds() < budget/2
	narrowedFor := now.Sub(t.narrowedAt)
	return affordsAll && narrowedFor > windowNotice || narrowedFor > narrowSpan
}

// lacksPrefix reports whether a family that was newly found, as after a deploy, goes unheard. It says so once a second at most.
func (t *tracker) lacksPrefix(needed []string, now time.Time) bool {
	unheard := func(p string) bool { return !slices.Contains(t.prefixes, p) }
	return t.prefixes != nil && slices.ContainsFunc(needed, unheard) && now.Sub(t.narrowedAt) > time.Second
}

// narrow closes the stream, so that it is opened again with these prefixes, or with none.
func (t *tracker) narrow(prefixes, dropped []string, now time.Time) {
	t.close()
	t.prefixes = prefixes
	t.dropped = dropped
	t.narrowedAt = now
	t.over = 0
}

// trackedFamilies takes a surveyed family for a cache unless its events show otherwise.
func (n *node) trackedFamilies(j job) (caches, others []string) {
	caches, others = n.keys.SortFamilies(j.patterns)
	for _, family := range n.survey.patterns(j.patterns) {
		if !slices.Contains(others, family) {
			caches = append(caches, family)
		}
	}
	return caches, others
}

// changedKeys is the topic of CLIENT TRACKING: the name of each key that is written, deleted, expired or evicted.
type changedKeys struct {
	log *keylog.Log
	keylog.Feed
}

func (c *changedKeys) Try(l *resp.Link) error { return tryTracking(l) }

// Switches rests with tracking on, so that other watchers see us in INFO and share the budget. OPTIN tracks
// no key until it is asked to, whereas BCAST costs on every write, even with a prefix that nothing matches.
func (c *changedKeys) Switches() (listen, rest stream.Switch) {
	return broadcast(c.Prefixes...), tracking("OPTIN")
}

func (c *changedKeys) Hear(r *resp.Reader, parts int64) time.Duration {
	return readChanges(r, parts, func(key resp.Reply, at int64) { c.log.Changed(key.Text, at) })
}

func (c *changedKeys) SetListening(on bool) { c.log.Changes.Set(&c.Feed, on) }

// tryTracking ends tracking that has not begun, which does nothing but show whether this user may have it.
func tryTracking(l *resp.Link) error { return l.Call("CLIENT", "TRACKING", "OFF") }

// broadcast reports the keys that begin with one of the prefixes, or without any, all keys.
func broadcast(prefixes ...string) stream.Switch {
	options := []string{"BCAST"}
	for _, p := range prefixes {
		options = append(options, "PREFIX", p)
	}
	return tracking(options...)
}

func tracking(options ...string) stream.Switch {
	on := append(stream.Command{"CLIENT", "TRACKING", "ON"}, options...)
	return stream.Switch{On: []stream.Command{on}, Off: []stream.Command{{"CLIENT", "TRACKING", "OFF"}}}
}

// readChanges reads "invalidate" and a list of keys, and returns what they cost. A flush sends a null instead of the list.
func readChanges(r *resp.Reader, parts int64, changed func(key resp.Reply, unixNano int64)) time.Duration {
	if parts != 2 {
		r.Skip(parts)
		return 0
	}
	r.Skip(1)
	at, cost := r.Arrival().UnixNano(), stream.CostOfMessage
	for left := r.Next().Items(); left > 0 && r.Err == nil; left-- {
		if key := r.Scalar(); key.IsText() {
			changed(key, at)
			cost += stream.CostOfKey
		}
	}
	return cost
}
