package detect

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// Below quietRate lookups a second, a small fault cannot be told from chance.
	quietRate = 20
	// connectPatience is how long a server may take to answer first, before we are blind.
	connectPatience = 3 * time.Second
	// pollsWithoutCounters in a row are no passing gap.
	pollsWithoutCounters = 4
)

func (d *Detector) verdict(facts *observe.Facts) triage.Verdict {
	v := triage.Verdict{
		Findings: d.tracker.Findings(), Alerts: d.alerts.check(d.recent.Newest()), Usual: d.profile.Usual(),
		Shapes: facts.Curves.Shapes, Watched: d.tracker.Attributor.Watched(), Caches: d.profile.Caches(),
	}
	v.NoCalm = facts.Standing != nil || facts.Doubt != nil
	if d.noCalm {
		v.Usual = triage.Metrics{}
	}
	traffic := d.recent.Last(profile.LearnFor).Mean(signal.Lookups)
	v.Idle = traffic.OK && traffic.V < profile.IdleRate
	// The poll that ends the learning has not been judged by it. Nor is all well while a fault of the history has yet to be found again.
	learning := !facts.Learned || !d.tracker.Calm()

	switch blind := d.blindness(facts); {
	case len(v.Findings) > 0 && v.Findings[0].HasImpact:
		v.State = triage.Incident
	case !blind.Empty():
		v.State, v.Why = triage.Blind, blind
	case len(v.Findings) > 0 || len(v.Alerts) > 0:
		v.State = triage.Warning
	case facts.Doubt != nil && !facts.Doubt.Elsewhere && facts.Clock < acceptAfter:
		v.State, v.Why = triage.Warning, triage.M("why.doubt", triage.Rate(facts.Doubt.Empties))
	case learning && v.Idle:
		v.State, v.Why = triage.Learning, triage.M("why.no-traffic")
	case learning:
		v.State, v.Why = triage.Learning, triage.M("why.learning")
	case v.Idle:
		v.State, v.Why = triage.Healthy, triage.M("why.idle")
	case facts.Doubt != nil:
		v.State, v.Why = triage.Healthy, triage.M("why.no-calm", triage.Rate(facts.Doubt.Empties))
	case !d.has(triage.MySQL):
		v.State, v.Why = triage.Healthy, triage.M("why.no-mysql")
	case traffic.OK && traffic.V < quietRate:
		v.State, v.Why = triage.Healthy, triage.M("why.quiet", triage.Rate(traffic.V))
	default:
		v.State = triage.Healthy
	}
	return v
}

func (d *Detector) has(source triage.Source) bool {
	return slices.ContainsFunc(d.recent.Newest().Nodes, func(n triage.Node) bool { return n.Source == source })
}

// blindness says why too little can be seen to judge, or nothing.
func (d *Detector) blindness(facts *observe.Facts) triage.Msg {
	if !d.has(triage.Redis) {
		return triage.M("why.no-redis")
	}
	now := d.recent.Newest()
	starting := func(n triage.Node) bool { return n.Status == triage.Connecting && now.Clock < connectPatience }
	problem := func(n triage.Node) triage.Arg {
		if n.Problem.Empty() {
			return triage.Sub(triage.M("why.node", triage.Name(n.Addr), triage.Sub(triage.Term(n.Status))))
		}
		return triage.Sub(n.Problem)
	}
	for _, s := range d.observer.Shards() {
		switch {
		case s.Serves() || starting(s.Primary):
		case now.Values[signal.Reads].OK && s.Seen && facts.Outage != nil:
			return triage.M("why.own-link", problem(s.Primary))
		default:
			return triage.M("why.redis", problem(s.Primary))
		}
	}
	// One read replica out of sight leaves the rest to judge by.
	if i := slices.IndexFunc(now.Nodes, func(n triage.Node) bool { return n.Source == triage.MySQL }); i >= 0 && !now.Nodes[i].Status.Answers() && !starting(now.Nodes[i]) {
		return triage.M("why.mysql", problem(now.Nodes[i]))
	}
	if w := d.recent.Polls(pollsWithoutCounters); len(w) == pollsWithoutCounters && !w.Mean(signal.Lookups).OK {
		return triage.M("why.no-counters")
	}
	return triage.Msg{}
}
