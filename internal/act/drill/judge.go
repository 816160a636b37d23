package drill

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// readsPerRequest is well above a filter's false positives, and well below one read for each miss.
	readsPerRequest = 0.1
	// rebuildsAllowed leaves room for a lock that is won twice, or a few instances that each rebuild once.
	rebuildsAllowed = 3
	// readsPerExpiredKey is half of what a cohort costs with no protection.
	readsPerExpiredKey = 0.5
	// minCacheCalls for each request shows that the load reached Redis. Cache-aside makes at least one.
	minCacheCalls = 0.5
)

// Verdict is the drill's answer.
type Verdict string

// The verdicts.
const (
	Protected    Verdict = "protected"
	NotProtected Verdict = "not-protected"
	CannotTell   Verdict = "cannot-tell"
)

// Word is the verdict as a report prints it.
func (v Verdict) Word() triage.Msg { return triage.M("drill." + triage.Phrase(v)) }

// Result is what a drill found.
type Result struct {
	Kind    triage.Kind
	Verdict Verdict
	Summary triage.Msg
	Fix     triage.Msg
	Notes   []triage.Msg

	Figure *Estimate // the DB reads per unit that the verdict rests on; nil if none were counted
	Limit  float64
	// Rebuilds is Figure in rebuilds for each deletion, and CountedBy what counted them. Only a breakdown drill has them.
	Rebuilds     *Estimate
	CountedBy    Method
	RebuildLimit float64
	FirstVisits  *Estimate // penetration: DB reads for each id that is asked for the first time

	Steps        []Step
	Background   float64 // other DB reads a second
	Connected    float64 // before the load
	MaxConnected triage.Value
	Stopped      triage.Msg // why it ended early; empty if it did not
	Interrupted  bool
}

func (r *run) note(m triage.Msg) { r.result.Notes = append(r.result.Notes, m) }

func (d *Drill) limit(rebuildCost float64) float64 {
	switch d.opts.Kind {
	case triage.Penetration:
		return cmp.Or(d.opts.MaxReads, readsPerRequest)
	case triage.Breakdown:
		return cmp.Or(d.opts.MaxReads, rebuildsAllowed*rebuildCost)
	default:
		return cmp.Or(d.opts.MaxReads, readsPerExpiredKey)
	}
}

// cacheCalls is the application's Redis commands for each of the drill's requests.
func (r *run) cacheCalls() Estimate {
	var total Estimate
	requests := 0
	for _, s := range r.result.Steps {
		total, requests = total.plus(s.calls), requests+s.Requests
	}
	return total.per(requests)
}

// judge says "protected" only of a drill that ran to its end. One that was stopped can still have shown the opposite.
func (r *run) judge() {
	res := &r.result
	res.Verdict = CannotTell
	res.Summary = res.Stopped
	res.Limit = r.limit(r.rebuildCost)
	if r.opts.Kind == triage.Breakdown {
		res.RebuildLimit = r.rebuildLimit()
	}
	counted := slices.DeleteFunc(slices.Clone(res.Steps), func(s Step) bool { return s.Units == 0 })
	if len(counted) == 0 || res.Interrupted {
		if res.Summary.Empty() {
			res.Summary = triage.M("drill.nothing-counted")
		}
		return
	}
	value, step := r.decisive(counted)
	res.Figure = &value
	if r.opts.Kind == triage.Breakdown {
		res.Rebuilds, res.CountedBy = new(value.times(1/r.rebuildCost)), step.count.by
		r.note(step.countNote())
	}
	stopped := !res.Stopped.Empty()
	switch reach := r.cacheCalls(); {
	case reach.within(minCacheCalls) && !stopped:
		res.Summary = triage.M("drill.never-reached", figure(reach.Value))
	case value.above(res.Limit) && !reach.within(minCacheCalls):
		res.Verdict = NotProtected
		r.explainFailure(value, step)
	case stopped:
	case reach.Value < minCacheCalls || !reach.above(0):
		res.Summary = triage.M("drill.noisy-redis")
	case !value.within(res.Limit):
		r.explainDoubt(value)
	default:
		res.Verdict = Protected
		r.explainSuccess(value, step)
	}
}

// decisive returns the figure to hold against the limit, and the step that stands for it.
func (r *run) decisive(steps []Step) (Estimate, Step) {
	last := steps[len(steps)-1]
	if r.opts.Kind == triage.Avalanche {
		// A limiter rightly lets a light load through, so only the heaviest step tells.
		// One that was cut short has no TTLs to show, and may have been cut before its reads arrived.
		if last.Cut && len(steps) > 1 {
			last = steps[len(steps)-2]
		}
		if last.Cut {
			return Estimate{last.PerUnit().Value, last.PerUnit().Value + last.PerUnit().Margin}, last
		}
		return last.PerUnit().times(last.Together.Or(1)), last
	}
	if r.opts.Random {
		return r.firstVisits, last
	}
	worst := slices.MaxFunc(steps, func(a, b Step) int {
		return cmp.Compare(a.PerUnit().Value-a.PerUnit().Margin, b.PerUnit().Value-b.PerUnit().Margin)
	})
	if worst.PerUnit().above(r.result.Limit) {
		return worst.PerUnit(), worst
	}
	var total Estimate
	units := 0
	for _, s := range steps {
		total, units = total.plus(s.Reads), units+s.Units
	}
	// The vaguest step stands for the count, since it is the one that can leave the verdict open.
	last.count = slices.MaxFunc(steps, func(a, b Step) int { return cmp.Compare(a.Reads.Margin, b.Reads.Margin) }).count
	return total.per(units), last
}

func (r *run) explainDoubt(value Estimate) {
	res := &r.result
	if res.Rebuilds == nil {
		res.Summary = triage.M("drill.noisy", figure(value.Value), figure(value.Margin), figure(res.Limit))
		return
	}
	res.Summary = triage.M("drill.noisy-rebuilds", figure(res.Rebuilds.Value), figure(res.Rebuilds.Margin), figure(res.RebuildLimit))
	if res.CountedBy == ByServerReads {
		r.note(triage.M("drill.note.no-digests"))
	}
}

func (r *run) explainFailure(value Estimate, s Step) {
	res := &r.result
	each, limit, callers := figure(value.Value), figure(res.Limit), triage.Count(s.Concurrency)
	switch {
	case r.opts.Random:
		res.Summary, res.Fix = triage.M("drill.failed.random", each, limit), triage.M("drill.fix.random")
	case r.opts.Kind == triage.Penetration:
		res.Summary, res.Fix = triage.M("drill.failed.penetration", each, limit, callers), triage.M("drill.fix.penetration")
	case r.opts.Kind == triage.Breakdown:
		each, limit = figure(res.Rebuilds.Value), figure(res.RebuildLimit)
		res.Summary, res.Fix = triage.M("drill.failed.breakdown", each, limit, callers), triage.M("drill.fix.breakdown")
		if s.count.atLeast {
			res.Summary = triage.M("drill.failed.breakdown-floor", each, limit, callers)
		}
		if most, capped := cappedRebuilds(res.Steps); capped {
			r.note(triage.M("drill.note.capped", triage.Count(math.Round(res.Rebuilds.Value)), triage.Count(res.Steps[0].Concurrency),
				triage.Count(res.Steps[len(res.Steps)-1].Concurrency), triage.Name(strconv.Itoa(int(math.Ceil(most)*r.rebuildCost)))))
			return
		}
	default:
		res.Summary = triage.M("drill.failed.avalanche", figure(s.PerUnit().Value), limit, callers, triage.Percent(s.Together.Or(1)))
		res.Fix = triage.M("drill.fix.avalanche")
	}
	if n := len(res.Steps); n > 1 {
		before, last := res.Steps[n-2], res.Steps[n-1]
		if last.Connected-before.Connected < 0.1*float64(last.Concurrency-before.Concurrency) {
			r.note(triage.M("drill.note.flat", triage.Count(last.Connected)))
		}
	}
}

func (r *run) explainSuccess(value Estimate, s Step) {
	res := &r.result
	each, limit, callers := figure(value.Value), figure(res.Limit), triage.Count(s.Concurrency)
	switch {
	case r.opts.Kind == triage.Penetration:
		res.Summary = triage.M("drill.passed.penetration", each, limit, callers)
		if r.firstVisits.above(res.Limit) {
			r.note(triage.M("drill.note.markers", figure(r.firstVisits.Value)))
		} else if r.firstVisits.within(res.Limit) {
			r.note(triage.M("drill.note.filter"))
		}
	case r.opts.Kind == triage.Breakdown:
		res.Summary = triage.M("drill.passed.breakdown", figure(res.Rebuilds.Value), figure(res.RebuildLimit), callers)
	case s.PerUnit().within(res.Limit):
		res.Summary = triage.M("drill.passed.shed", figure(s.PerUnit().Value), limit, callers)
	default:
		res.Summary = triage.M("drill.passed.jitter", each, limit, triage.Percent(s.Together.V))
		r.note(triage.M("drill.note.jitter", figure(s.PerUnit().Value)))
	}
}

// Figure prints reads per unit, which matter from a thousandth to a thousand.
func Figure(n float64) string {
	if n >= 10 {
		return strconv.FormatFloat(n, 'f', 0, 64)
	}
	return strconv.FormatFloat(math.Round(n*1000)/1000, 'g', 2, 64)
}

func figure(n float64) triage.Arg { return triage.Name(Figure(n)) }
