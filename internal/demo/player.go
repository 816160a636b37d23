package demo

import (
	"context"
	"slices"
	"time"
)

// pauses are the stretches of calm that a player leaves.
type pauses struct {
	learn   time.Duration // before the first fault, for the dashboard to learn what is usual
	settle  time.Duration // the least between two faults, for the first one's finding to clear
	between time.Duration // between two faults of the tour
}

var usualPauses = pauses{learn: 18 * time.Second, settle: 12 * time.Second, between: 25 * time.Second}

// Cue tells the player what to play. The zero value calms the shop.
type Cue struct {
	Tour     bool     // each scenario in turn, without end
	Scenario Scenario // or this one, until the next cue
}

// status is what the player is doing.
type status struct {
	Scenario Scenario  // empty when the shop is to stay calm
	Playing  bool      // if not, the scenario is still to come
	Until    time.Time // when that changes; zero if it waits for a cue
	Failure  string
}

// scenarioRunner is the part of a Shop that the player uses.
type scenarioRunner interface {
	Start(context.Context, Scenario) error
	Stop(context.Context, Scenario) error
	forgetCures(context.Context) error
}

// player plays one scenario at a time.
type player struct {
	shop   scenarioRunner
	pauses pauses
	cues   <-chan Cue
	report func(status)
}

// run follows the cues until the context ends or the shop fails.
func (p player) run(ctx context.Context, cue Cue) error {
	tour := toured()
	earliest := time.Now().Add(p.pauses.learn)
	due, next := earliest, tour[0]
	for ctx.Err() == nil {
		name, start := cue.Scenario, earliest
		if cue.Tour {
			name, start = next, due
		}
		switch name {
		case "":
			start = time.Time{}
		case OrdinaryDay: // Its flaws are part of what is usual.
			start = time.Now()
		}
		if p.await(ctx, status{Scenario: name, Until: start}, &cue) {
			continue
		}
		if err := p.play(ctx, name, &cue); err != nil {
			return err
		}
		earliest, due = time.Now().Add(p.pauses.settle), time.Now().Add(p.pauses.between)
		next = tour[(slices.Index(tour, name)+1)%len(tour)]
	}
	return nil
}

func (p player) play(ctx context.Context, name Scenario, cue *Cue) error {
	sc, err := scriptOf(name)
	if err != nil {
		return err
	}
	if err := p.shop.Start(ctx, name); err != nil {
		return err
	}
	playing := status{Scenario: name, Playing: true}
	if cue.Tour {
		playing.Until = time.Now().Add(sc.length)
	}
	p.await(ctx, playing, cue)
	if ctx.Err() != nil {
		return nil
	}
	if err := p.shop.Stop(ctx, name); err != nil {
		return err
	}
	return p.shop.forgetCures(ctx)
}

// await reports the status and waits out its time. It returns true if a new cue, which it stores, or the context's end came first.
func (p player) await(ctx context.Context, now status, cue *Cue) (interrupted bool) {
	p.report(now)
	var over <-chan time.Time
	if !now.Until.IsZero() {
		over = time.After(time.Until(now.Until))
	}
	select {
	case <-over:
		return false
	case *cue = <-p.cues:
	case <-ctx.Done():
	}
	return true
}

// forgetCures removes what would stop the next scenario from showing its fault.
func (s *Shop) forgetCures(ctx context.Context) error {
	keys := []string{FilterKey, ShedKey}
	for i := range fewIDs {
		keys = append(keys, key(s.absentID(i)))
	}
	return s.adminRedis.Del(ctx, keys...).Err()
}
