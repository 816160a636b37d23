package observe

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Loss is something that took many keys away.
type Loss struct {
	// How is restart, flush, invalidation (deletes), eviction or mass-expiry.
	How  triage.Cause
	At   time.Time
	Keys float64 // 0 if unknown
	Node string  // that restarted
	// Crowding is the family that has taken most memory, in an eviction.
	Crowding string

	until time.Duration // by the clock
}

const (
	// A loss is this share of the keys at least, and this many.
	lossShare = 0.03
	leastLoss = 50
	// lossSpan is how long a loss is remembered once nothing more is missed for it.
	lossSpan = 5 * time.Second
	// oneLoss is how close two losses are taken for one, of which the larger names it.
	oneLoss = 3 * time.Second

	// leastStall is about where applications give up on Redis.
	leastStall = 200 * time.Millisecond
	stallSpan  = time.Minute
)

// ColdSince notes a cache that was found cold at the launch.
func (o *Observer) ColdSince(how triage.Cause, recent signal.Window) {
	o.loss = &Loss{How: how, At: recent[0].At, until: recent.Newest().Clock + lossSpan}
	if i := slices.IndexFunc(recent.Newest().Nodes, func(n triage.Node) bool { return n.Source == triage.Redis && !n.Replica }); i >= 0 {
		node := recent.Newest().Nodes[i]
		o.loss.Node, o.loss.At = node.Addr, recent.Newest().At.Add(-node.Uptime)
	}
}

func (l *Loss) emptied() bool { return l.How == triage.Restart || l.How == triage.Flush }

func (o *Observer) noteLoss(f *Facts, p *profile.Profile) *Loss {
	now, old := f.Recent.Newest(), o.loss
	keepUntil := now.Clock + max(lossSpan, 2*now.Span)
	if old != nil && now.Clock > old.until {
		old = nil
	}
	loss := lossIn(f.Recent, p)
	switch {
	case loss == nil && old == nil:
	case loss == nil || old != nil && !supersedes(loss, old):
		kept := *old
		// A cache that was emptied while idle is still cold when the traffic returns.
		idle := now.Values[signal.Lookups].V < pauseShare*p.Level(signal.Lookups).Median()
		if loss != nil && loss.How == old.How || idle || f.Later.Work().Clear(3, 0) || f.Later.Misses.Clear(3, 0) && !piledUp(f.Recent.Polls(1)) {
			kept.until = keepUntil
		}
		loss = &kept
	default:
		loss.until = keepUntil
	}
	if loss != nil && loss.How == triage.Eviction {
		loss.Crowding = largestFamily(p.Survey())
	}
	o.loss = loss
	return loss
}

func supersedes(fresh, old *Loss) bool {
	near := fresh.At.Sub(old.At) <= oneLoss
	switch {
	case fresh.How == old.How:
		return false
	case fresh.emptied():
		return !near || old.How != triage.Restart
	}
	return !old.emptied() && fresh.Keys > 2*old.Keys && (near || fresh.How != triage.Invalidation)
}

// lossIn returns the loss that the newest reading shows, or nil.
func lossIn(recent signal.Window, p *profile.Profile) *Loss {
	now, w := recent.Newest(), recent.Last(time.Second)
	loss := &Loss{At: now.Began()}
	many := max(leastLoss, lossShare*p.Level(signal.Keys).Median()) / w.Seconds()
	expired, evicted, deleted := p.Rise(signal.Expired, w), p.Rise(signal.Evicted, w), -w.Mean(signal.NewKeys).V
	restarted := slices.IndexFunc(now.Nodes, func(n triage.Node) bool { return n.Source == triage.Redis && n.Restarted && !n.Replica })
	switch {
	case restarted >= 0:
		node := now.Nodes[restarted]
		loss.How, loss.Node, loss.At = triage.Restart, node.Addr, now.At.Add(-node.Uptime)
	case now.Values[signal.Flushes].V > 0:
		loss.How, loss.Keys = triage.Flush, max(0, deleted)
	case deleted >= many && w.Mean(signal.Deletes).V > 0:
		loss.How, loss.Keys = triage.Invalidation, deleted
	case evicted.Clear(4, many) && evicted.Extra() > expired.Extra():
		loss.How, loss.Keys = triage.Eviction, evicted.Extra()
	case expired.Clear(4, many):
		loss.How, loss.Keys = triage.MassExpiry, expired.Extra()
	default:
		return nil
	}
	loss.Keys *= w.Seconds()
	return loss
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
