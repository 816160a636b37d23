package detect

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
)

// baseline is every usual level. It learns from calm polls only.
type baseline struct {
	levels     [numSignals]level
	statements statements
	families   families
	// coldest is the highest usual share of misses of late. It sinks towards the present one.
	coldest float64
	taught  time.Duration // how much traffic it has seen
	last    time.Duration // the clock at the last lesson
	// trusted means that the start was not mid-fault: the history or the operator vouches for it.
	trusted bool
	// guessed means that the watching began mid-fault, so the levels are estimates at best.
	guessed bool
}

const (
	learnFor = 5 * time.Second
	// Below this many lookups a second there is nothing to learn from.
	idleRate = 0.5
	// coldestMemory outlasts the boost that a warming job gives.
	coldestMemory = 30 * time.Minute
)

func newBaseline() baseline {
	return baseline{statements: newStatements(), families: newFamilies()}
}

func (b *baseline) learned() bool { return b.taught >= learnFor-learnFor/10 }

func (b *baseline) learn(r *reading, detail *triage.Detail) {
	// One lesson a second keeps the memory a minute long at any interval.
	step := min(r.clock-b.last, max(r.span, time.Second))
	if step < 900*time.Millisecond {
		return
	}
	// A pause in the traffic must not make its return look like a surge.
	if l := r.v[lookups]; l.OK && l.V < idleRate && r.v[reads].V < b.levels[reads].median+10 && b.levels[reads].known() {
		return
	}
	b.last = r.clock
	for s, v := range r.v {
		if v.OK {
			b.levels[s].add(v.V, step)
		}
	}
	if l := &b.levels[hitRate]; l.seen > anchorPolls {
		missing := 1 - l.median
		b.coldest = max(missing, b.coldest-(b.coldest-missing)*min(1, step.Seconds()/coldestMemory.Seconds()))
	}
	b.statements.learn(r, detail, step)
	b.families.learn(detail.Writes, step)
	if r.v[lookups].V >= idleRate || !r.v[lookups].OK && r.v[reads].OK && !b.levels[lookups].known() {
		b.taught += min(step, learnFor/3)
	}
}

// forget drops levels that were learned during a fault.
func (b *baseline) forget() {
	b.levels, b.statements, b.coldest, b.taught, b.guessed = [numSignals]level{}, newStatements(), 0, 0, true
}

// restart replaces guessed levels with those of the seconds since the fault ended.
func (b *baseline) restart(calm window) {
	b.forget()
	b.last = 0
	for _, r := range calm {
		b.learn(r, &triage.Detail{})
	}
	b.taught, b.guessed = learnFor, false
}

func (b *baseline) seed(usual triage.Metrics) {
	if !usual[triage.Hits].OK {
		return
	}
	var r reading
	r.derive(usual)
	for s, v := range r.v {
		for i := 0; v.OK && i < int(learnFor.Seconds()); i++ {
			b.levels[s].add(v.V, time.Second)
		}
	}
	b.taught, b.trusted = learnFor, true
}

func (b *baseline) metrics(on basis) triage.Metrics {
	var m triage.Metrics
	for i := range m {
		if l := &b.levels[i]; l.known() && b.learned() {
			m[i] = triage.Of(l.at(on))
		}
	}
	return m
}
