package export

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
)

// episode is one finding from its opening to its end.
type episode struct {
	worst    triage.Finding // as it stood at its worst
	from, to time.Time
	open     bool
	usual    triage.Metrics // when it opened
	extremes extremes
}

// episodes follows findings through frames.
type episodes struct {
	limit   int // past it the oldest closed warning is dropped, or else the oldest closed incident
	list    []*episode
	open    []*episode
	dropped int
}

func (e *episodes) add(f *triage.Frame, totals *triage.Metrics) {
	e.open = slices.DeleteFunc(e.open, func(ep *episode) bool {
		ep.open = slices.ContainsFunc(f.Verdict.Findings, func(found triage.Finding) bool { return found.ID == ep.worst.ID })
		return !ep.open
	})
	for _, found := range f.Verdict.Findings {
		i := slices.IndexFunc(e.open, func(ep *episode) bool { return ep.worst.ID == found.ID })
		if i < 0 {
			i = len(e.open)
			e.begin(&episode{worst: found, open: true, usual: f.Verdict.Usual})
		}
		ep := e.open[i]
		if !milder(found, ep.worst) {
			ep.worst = found
		}
		ep.from, ep.to = found.Since, found.Until
		if ep.to.IsZero() {
			ep.to = f.Sample.At
		}
		if ep.from.IsZero() || ep.from.After(ep.to) {
			ep.from = ep.to
		}
		ep.extremes.add(totals)
	}
}

func (e *episodes) begin(ep *episode) {
	if len(e.list) >= e.limit {
		drop := slices.IndexFunc(e.list, func(ep *episode) bool { return !ep.open && !ep.worst.Felt })
		if drop < 0 {
			drop = slices.IndexFunc(e.list, func(ep *episode) bool { return !ep.open })
		}
		if drop >= 0 {
			e.list = slices.Delete(e.list, drop, drop+1)
			e.dropped++
		}
	}
	e.list, e.open = append(e.list, ep), append(e.open, ep)
}

// milder prefers the finding that is felt, then the one that names more, then the one that costs more.
func milder(f, than triage.Finding) bool {
	if f.Felt != than.Felt {
		return than.Felt
	}
	if a, b := named(f), named(than); a != b {
		return a < b
	}
	return f.ExtraReads < than.ExtraReads
}

func named(f triage.Finding) (n int) {
	for _, has := range []int{len(f.Cause), len(f.Variant), len(f.Keys), len(f.Families), len(f.Queries)} {
		n += min(has, 1)
	}
	return n
}

// spread sums up one metric over some frames.
type spread struct {
	low, high, sum float64
	n              int
}

func (s *spread) add(v triage.Value) {
	if v.OK {
		s.merge(spread{v.V, v.V, v.V, 1})
	}
}

func (s *spread) merge(t spread) {
	switch {
	case s.n == 0:
		*s = t
	case t.n > 0:
		*s = spread{min(s.low, t.low), max(s.high, t.high), s.sum + t.sum, s.n + t.n}
	}
}

func (s spread) mean() triage.Value { return triage.Of(s.sum / float64(s.n)) }

// worst is the lowest hit rate, and the highest of anything else.
func (s spread) worst(m triage.Metric) triage.Value {
	if m == triage.HitRate {
		return triage.Value{V: s.low, OK: s.n > 0}
	}
	return triage.Value{V: s.high, OK: s.n > 0}
}

// headline is the metrics that summaries and reports show.
var headline = [...]triage.Metric{triage.HitRate, triage.DBReads, triage.Connected, triage.Running, triage.RedisOps, triage.ProbeP99}

func metricTitle(m triage.Metric) triage.Msg {
	switch m {
	case triage.HitRate:
		return triage.M("out.hit-rate")
	case triage.DBReads:
		return triage.M("out.db-reads")
	case triage.Connected:
		return triage.M("out.connections")
	case triage.Running:
		return triage.M("out.running")
	case triage.RedisOps:
		return triage.M("out.redis-ops")
	default:
		return triage.M("out.probe-p99")
	}
}

// extremes has a spread for each headline metric.
type extremes [len(headline)]spread

func (e *extremes) add(totals *triage.Metrics) {
	for i, m := range headline {
		e[i].add(totals[m])
	}
}

// stateTimes adds up the time spent in each state.
type stateTimes map[triage.State]time.Duration

var states = []triage.State{triage.Incident, triage.Warning, triage.Blind, triage.Learning, triage.Healthy}

func (t stateTimes) msg() triage.Arg {
	list := triage.Arg{Kind: triage.ArgList}
	for _, s := range states {
		if t[s] > 0 {
			list.List = append(list.List, triage.Sub(triage.M("out.state-time", triage.Sub(triage.Term(s)), triage.Duration(t[s]))))
		}
	}
	return list
}
