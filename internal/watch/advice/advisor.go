// Package advice works out what is worth fixing on an ordinary day. It is a fold over frames, with no I/O and no clock.
//
// Calm samples go into the facts, which fade. Each check in the table reads the facts and proposes items, and the board
// holds them still. Only the size and the rebuild time of a stampede are learned from an incident, since nothing else shows them.
package advice

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// A sample is calm if no finding is open within margin of it: a fault is named a few seconds late.
	margin = 4 * time.Second
	// Sampled rates remember about so long.
	commandsMargin = 40 * time.Second
	// A briefStampede of one key hardly moves them. A site that has one every minute would else never be heard.
	briefStampede = 20 * time.Second
	checkEvery    = 2 * time.Second
	// rewordEvery is how often the figures are brought up to date.
	rewordEvery = time.Minute
	settledIn   = 2 * time.Minute
	// Advice from a history that ends longer ago than this is dropped. What was dismissed stays so.
	staleAfter = 24 * time.Hour
)

// Advisor is for one goroutine.
type Advisor struct {
	facts     *facts
	board     board
	waiting   []triage.Sample // for their margin to pass
	troubleAt time.Time
	skewedAt  time.Time // the latest trouble that moves sampled rates
	checkedAt time.Time
	wordedAt  time.Time
	earlier   triage.Frame // the latest of the history that has advice
	advice    *triage.Advice
}

// New returns an advisor that has seen nothing.
func New() *Advisor { return &Advisor{facts: newFacts()} }

// Resume takes a frame of the history. Call it oldest first, before Step.
func (a *Advisor) Resume(f triage.Frame) {
	if f.Advice != nil {
		a.board.follow(a.earlier.Advice, f.Advice)
		a.earlier = f
	}
	a.board.obey(f.Events)
}

// Step takes the next frame, whose events may dismiss items. It returns the same pointer for as long as nothing changes.
func (a *Advisor) Step(f triage.Frame) *triage.Advice {
	now := f.Sample.At
	if a.advice == nil {
		a.restore(now)
	}
	changed := a.board.obey(f.Events) || a.advice == nil
	a.learn(f)

	reword := now.Sub(a.wordedAt).Abs() >= rewordEvery
	if reword {
		a.wordedAt = now
	}
	if reword || now.Sub(a.checkedAt).Abs() >= checkEvery {
		a.checkedAt = now
		changed = a.board.update(a.facts, reword) || changed
	}
	watched := a.facts.calm
	if a.earlier.Advice != nil {
		watched += a.earlier.Advice.Watched
	}
	settled := watched >= settledIn
	if changed || reword || settled != a.advice.Settled || a.earningsCameOrWent() {
		a.advice = &triage.Advice{
			Watched: watched.Round(time.Second), Settled: settled,
			Items: a.board.items(), Earnings: a.facts.earnings(), Dismissed: a.board.dismissed,
		}
	}
	return a.advice
}

func (a *Advisor) earningsCameOrWent() bool {
	return a.checkedAt.Equal(a.facts.now) && (len(a.advice.Earnings) == 0) != (len(a.facts.earnings()) == 0)
}

func (a *Advisor) restore(now time.Time) {
	if a.earlier.Advice == nil || now.Sub(a.earlier.Sample.At) > staleAfter {
		a.earlier = triage.Frame{}
		return
	}
	for _, item := range a.earlier.Advice.Items {
		if item.Topic != triage.NextStampede || a.facts.hotKeys.restore(item) {
			a.board.restore(item)
		}
	}
}

func (a *Advisor) learn(f triage.Frame) {
	now := f.Sample.At
	a.facts.follow(f)
	faulty := slices.ContainsFunc(f.Verdict.Findings, func(found triage.Finding) bool { return disturbs(found, now) })
	if faulty || f.Verdict.State == triage.Incident {
		a.troubleAt, a.waiting = now, nil
	}
	if slices.ContainsFunc(f.Verdict.Findings, func(found triage.Finding) bool { return skewsRates(found, now) }) {
		a.skewedAt = now
	}
	if now.Sub(a.troubleAt).Abs() >= margin {
		a.waiting = append(a.waiting, f.Sample)
	}
	for len(a.waiting) > 0 && now.Sub(a.waiting[0].At).Abs() >= margin {
		s := &a.waiting[0]
		a.facts.learn(s, s.At.Sub(a.skewedAt).Abs() >= commandsMargin)
		a.waiting = slices.Delete(a.waiting, 0, 1)
	}
}

func skewsRates(f triage.Finding, now time.Time) bool {
	return disturbs(f, now) && (f.Kind != triage.Breakdown || now.Sub(f.Since) > briefStampede)
}

// disturbs is false for a coming wave, which has done nothing yet, and for a warning that has become part of the site's day.
func disturbs(f triage.Finding, now time.Time) bool {
	return f.HasImpact || f.Kind != triage.ExpiryWave && now.Sub(f.Since) < memory
}
