package proof

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// otherCause looks for a reason, other than the cure, why the load fell. With none, the outcome is empty.
func (t trial) otherCause(down, recent []Poll) (triage.Outcome, triage.Msg) {
	quick := down[0].at.Sub(t.ended) <= promptFall+down[0].span
	switch {
	case t.reading == unread:
		return triage.EndedByItself, triage.M("cure.why.unread", triage.Key(t.witness))
	case !t.aimed:
		return triage.EndedByItself, triage.M("cure.why.unrelated")
	case t.action == triage.Bloom || t.action == triage.Shed:
		return t.otherCauseThanShield(recent, quick)
	case !quick:
		return triage.EndedByItself, triage.M("cure.why.late")
	case t.action == triage.Null:
		return t.doubtNull()
	case t.action == triage.Kill:
		return t.doubtKill(recent)
	case t.action == triage.Warm:
		return t.otherCauseThanWarm(down)
	}
	return "", triage.Msg{}
}

// otherCauseThanShield is for a filter or a flag. They stop reads of MySQL, not the requests or their misses: if those stopped too, so did the fault.
func (t trial) otherCauseThanShield(recent []Poll, quick bool) (triage.Outcome, triage.Msg) {
	misses, was := mean(recent, triage.Misses), mean(t.before, triage.Misses)
	usual := last(t.before).Verdict.Usual[triage.Misses].Or(0)
	spared := mean(t.before, triage.DBReads).Minus(mean(recent, triage.DBReads))
	switch {
	case !misses.OK || !was.OK || !spared.OK:
		return triage.CannotTell, triage.M("cure.proof.blind")
	case was.V-misses.V > spared.V/2 && misses.V-usual < (was.V-usual)/2:
		return triage.EndedByItself, triage.M("cure.why.misses", triage.Count(int(was.V)), triage.Rate(misses.V))
	case t.reading == readUnknown && !quick:
		return triage.CannotTell, triage.M("cure.why.late")
	}
	return "", triage.Msg{}
}

func (t trial) doubtNull() (triage.Outcome, triage.Msg) {
	switch t.reading {
	case readBefore:
		return triage.EndedByItself, triage.M("cure.why.unasked", triage.Key(t.witness))
	case readUnknown:
		return triage.CannotTell, triage.M("cure.why.unknown", triage.Key(t.witness))
	default:
		return "", triage.Msg{}
	}
}

func (t trial) doubtKill(recent []Poll) (triage.Outcome, triage.Msg) {
	if gone := mean(t.before, triage.Running).Minus(mean(recent, triage.Running)); float64(2*t.landed) < gone.V {
		return triage.EndedByItself, triage.M("cure.why.few-killed", triage.Count(t.landed))
	}
	return "", triage.Msg{}
}

// otherCauseThanWarm asks whether the application may have filled the keys itself.
func (t trial) otherCauseThanWarm(down []Poll) (triage.Outcome, triage.Msg) {
	lasted, rivals := t.ended.Sub(t.began), Rebuilding(t.finding)
	long := lasted > longCure
	switch {
	case t.finding.ID == "":
		return triage.CannotTell, triage.M("cure.why.no-finding")
	case t.asked && rivals > 0:
		return triage.CannotTell, triage.M("cure.why.rivals", triage.Count(rivals))
	case long && t.fellEarly(down):
		return triage.CannotTell, triage.M("cure.why.early")
	case long && t.unaccounted && down[0].at.After(t.ended):
		return triage.CannotTell, triage.M("cure.why.masked", triage.Duration(lasted.Round(time.Second)))
	}
	if refilled := t.refilled(down); t.finding.Kind != triage.Breakdown && float64(t.landed) < refilled/2 {
		return triage.EndedByItself, triage.M("cure.why.refilled", triage.About(refilled), triage.Count(t.landed))
	}
	return "", triage.Msg{}
}

// refilled estimates the keys that the application filled until the load fell, at one read each.
func (t trial) refilled(down []Poll) (keys float64) {
	usual := last(t.before).Verdict.Usual[triage.DBReads]
	for _, p := range t.after[:len(t.after)-len(down)+1] {
		keys += max(p.totals[triage.DBReads].Minus(usual).Or(0), 0) * p.span.Seconds()
	}
	return max(keys, mean(t.before, triage.DBReads).Minus(usual).Or(0))
}

// fellEarly reports whether the load fell in the first fifth of the cure, or before the oldest poll that is still kept.
func (t trial) fellEarly(down []Poll) bool {
	took, left := down[0].at.Sub(t.began), t.ended.Sub(down[0].at)
	unseen := len(down) == len(t.after) && took > steadyPolls*down[0].span
	return left > promptFall && (left > 4*took || unseen)
}

// Rebuilding counts the reads that are rebuilding a breakdown's key. A request for its page only joins them.
func Rebuilding(f triage.Finding) int {
	if f.Kind != triage.Breakdown || len(f.Queries) == 0 {
		return 0
	}
	return f.Queries[0].Running
}
