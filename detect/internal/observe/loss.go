package observe

import (
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Loss is something that took keys away.
type Loss struct {
	// How is restart, flush, invalidation (deletes), eviction or mass-expiry.
	How  triage.Cause
	At   time.Time
	Keys float64 // 0 if unknown
	// InUse says that it took all of the cache, or many keys of a family that is filled all the time.
	InUse bool
	// ReadsBefore is the database's reads a second just before.
	ReadsBefore triage.Value
	Node        string // that restarted
	By          string // the client that flushed or deleted, where Redis showed it
	// Crowding is the family that has taken most memory, in an eviction.
	Crowding string

	until time.Duration // by the clock
	felt  bool          // it has had its avalanche, and explains nothing after that
}

const (
	// lossSpan is how long a loss that nothing has come of is remembered. It is the longest window of a Surge.
	lossSpan = 8 * time.Second
	// oneLoss is how close two losses are taken for one, of which the larger names it.
	oneLoss = 3 * time.Second

	// leastStall is about where applications give up on Redis.
	leastStall = 200 * time.Millisecond
	stallSpan  = time.Minute
)

// Emptied reports whether it took everything. The loss may be nil.
func (l *Loss) Emptied() bool { return l != nil && (l.How == triage.Restart || l.How == triage.Flush) }

func (o *Observer) noteLoss(f *Facts, p *profile.Profile, refilling bool) *Loss {
	const idleShare = 0.2
	now, fresh := f.Recent.Newest(), lossIn(f, p)
	// A cache that was emptied while idle is still cold when the traffic returns.
	renewed := now.Values[signal.Lookups].V < idleShare*p.Level(signal.Lookups).Median()
	if o.loss != nil && !refilling && (o.loss.felt || now.Clock > o.loss.until) {
		o.loss = nil
	}
	switch old := o.loss; {
	case fresh != nil && (old == nil || supersedes(fresh, old, refilling)):
		o.loss, renewed = fresh, true
		fresh.ReadsBefore = f.Recent.Before(f.Recent.Polls(1)).Last(oneLoss).Mean(signal.Reads)
	case old == nil:
		return nil
	case fresh != nil && fresh.How == old.How:
		old.Keys, renewed = old.Keys+fresh.Keys, true
	}
	if renewed {
		o.loss.until = now.Clock + max(lossSpan, 2*now.Span)
	}
	o.loss.felt = refilling
	if o.loss.How == triage.Eviction {
		o.loss.Crowding = largestFamily(p.Survey())
	}
	if o.loss.Emptied() {
		o.emptiedAt = f.At
	}
	o.loss.findClient(&now.Detail)
	return o.loss
}

func supersedes(fresh, old *Loss, refilling bool) bool {
	near := fresh.At.Sub(old.At) <= oneLoss
	switch {
	case fresh.Emptied():
		return !near || !old.Emptied()
	case old.Emptied() || refilling && !near:
		return false
	}
	return fresh.Keys > 2*old.Keys || fresh.InUse && !old.InUse
}

// lossIn returns the loss that the newest reading shows, or nil.
func lossIn(f *Facts, p *profile.Profile) *Loss {
	now := f.Recent.Newest()
	loss, deleted := &Loss{At: now.Began(), InUse: true}, -now.Values[signal.NewKeys].V
	expired, evicted := f.Later.Expired, f.Later.Evicted
	restarted := slices.IndexFunc(now.Nodes, func(n triage.Node) bool { return n.Source == triage.Redis && n.Restarted && !n.Replica })
	switch {
	case restarted >= 0:
		node := now.Nodes[restarted]
		loss.How, loss.Node, loss.At = triage.Restart, node.Addr, now.At.Add(-node.Uptime)
		return loss
	case now.Values[signal.Flushes].V > 0:
		loss.How, loss.Keys = triage.Flush, max(0, deleted)*now.Span.Seconds()
		return loss
	case deleted*now.Span.Seconds() >= least.Many(0) && now.Values[signal.Deletes].V > 0:
		loss.How, loss.Keys = triage.Invalidation, deleted
	case evicted.Clear(least.Likely, least.Extra) && evicted.Extra() > expired.Extra():
		loss.How, loss.Keys = triage.Eviction, now.Values[signal.Evicted].V-evicted.Usual
	case expired.Clear(least.Likely, least.Extra):
		loss.How, loss.Keys = triage.MassExpiry, now.Values[signal.Expired].V-expired.Usual
	}
	if loss.Keys <= 0 {
		return nil
	}
	loss.Keys *= now.Span.Seconds()
	loss.InUse = tookFamilyInUse(loss.Keys, now, p)
	return loss
}

// tookFamilyInUse looks at the family that had most events. Keys that were written once and never read go unmissed.
func tookFamilyInUse(keys float64, now *signal.Reading, p *profile.Profile) bool {
	if now.Values[signal.ExpiredFields].V*now.Span.Seconds() >= least.Many(0) {
		return true // they have no events of their own
	}
	writes := now.Detail.Writes
	if writes == nil || len(writes.Families) == 0 || keys < least.Many(0) {
		return false
	}
	most := slices.MaxFunc(writes.Families, func(a, b triage.FamilyWrites) int { return a.Distinct - b.Distinct })
	family := p.Family(most.Family)
	return family.MayBeCache() && !family.Restless() && keys >= least.Part*family.Keys && family.Written.Median() > 0
}

// findClient looks in the sampled commands and the slow log, which is read a poll or two later.
func (l *Loss) findClient(d *triage.Detail) {
	removes := func(command string) bool {
		command = strings.ToUpper(command)
		return l.How == triage.Flush && strings.HasPrefix(command, "FLUSH") || l.How == triage.Invalidation && (command == "DEL" || command == "UNLINK")
	}
	for _, c := range d.SlowRedis {
		if l.By == "" && removes(c.Command) {
			l.By = c.Client
		}
	}
	if d.Commands == nil {
		return
	}
	for _, r := range d.Commands.Removals {
		if r.Client != "" && removes(r.Command) && r.At.Sub(l.At).Abs() <= oneLoss {
			l.By = r.Client
		}
	}
}

// lifetime reads the TTL that keys are given from those that were looked up since. It counts only if it is a moment.
func lifetime(f *Facts, p *profile.Profile) time.Duration {
	const brief, leastSeen = 2 * time.Second, 3
	var lives []time.Duration
	for _, r := range f.Recent.Last(2 * lossSpan) {
		for _, l := range r.Detail.Lookups {
			life := l.Expires.Sub(l.LastEvent)
			if !l.Exists || l.LastEvent.IsZero() || life <= 0 || life > brief {
				continue
			}
			pattern, _ := r.Detail.Patterns.Of(l.Key)
			if family := p.Family(pattern); family.MayBeCache() && !family.Restless() {
				lives = append(lives, life)
			}
		}
	}
	if len(lives) < leastSeen {
		return 0
	}
	slices.Sort(lives)
	return lives[len(lives)/2].Round(10 * time.Millisecond)
}

// largestFamily returns the family that holds over half of the memory, if one does.
func largestFamily(survey *triage.Survey) string {
	if survey == nil {
		return ""
	}
	var total float64
	for _, f := range survey.Families {
		total += f.Bytes.V
	}
	for _, f := range survey.Families {
		if f.Bytes.V > total/2 {
			return f.Pattern
		}
	}
	return ""
}

// Stall is a command that held Redis up, with the time in which it ran by our clock: the server's may differ.
type Stall struct {
	triage.SlowCommand
	From, To time.Time
}

func (o *Observer) noteStall(recent signal.Window) *Stall {
	const pollsOfOldEntries = 2 // the first polls bring what the log held already
	now := recent.Newest()
	for _, c := range now.Detail.SlowRedis {
		// It is read up to three polls after it ended.
		fresh := &Stall{c, now.At.Add(-c.Took - 3*now.Span), now.At.Add(now.Span)}
		if c.Took >= leastStall && len(recent) > pollsOfOldEntries && (o.stall == nil || c.Took > o.stall.Took || fresh.From.After(o.stall.To)) {
			o.stall = fresh
		}
	}
	if o.stall != nil && now.At.Sub(o.stall.To) > stallSpan {
		o.stall = nil
	}
	return o.stall
}
