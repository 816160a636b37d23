package demo

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// logbook notes when the player starts and stops each scenario.
type logbook struct {
	began time.Time
	lines []string
}

func (l *logbook) note(what string) error {
	l.lines = append(l.lines, fmt.Sprintf("%.0f %s", time.Since(l.began).Seconds(), what))
	return nil
}

func (l *logbook) Start(_ context.Context, name Scenario) error { return l.note("+" + string(name)) }
func (l *logbook) Stop(_ context.Context, name Scenario) error  { return l.note("-" + string(name)) }
func (l *logbook) forgetCures(context.Context) error            { return nil }

func TestThePlayerLeavesCalmAroundEachFault(t *testing.T) {
	type timedCue struct {
		after time.Duration
		cue   Cue
	}
	for name, c := range map[string]struct {
		first Cue
		later []timedCue
		want  []string
	}{
		"the tour": {
			first: Cue{Tour: true},
			want:  []string{"18 +penetration", "63 -penetration", "88 +breakdown"},
		},
		"one scenario lasts": {
			first: Cue{Scenario: Flush},
			want:  []string{"18 +flush"},
		},
		"an ordinary day needs no calm before it": {
			first: Cue{Scenario: OrdinaryDay},
			want:  []string{"0 +ordinary-day"},
		},
		"a key ends the tour": {
			first: Cue{Tour: true},
			later: []timedCue{{20 * time.Second, Cue{Scenario: RedisDown}}, {20 * time.Second, Cue{}}},
			want:  []string{"18 +penetration", "20 -penetration", "32 +redis-down", "40 -redis-down"},
		},
		"after a long calm it starts at once, and the tour goes on from there": {
			later: []timedCue{{time.Minute, Cue{Scenario: SlowQuery}}, {time.Second, Cue{Tour: true}}},
			want:  []string{"60 +slow-query", "61 -slow-query", "86 +penetration"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				log, cues := &logbook{began: time.Now()}, make(chan Cue)
				ctx, cancel := context.WithTimeout(t.Context(), 100*time.Second)
				defer cancel()
				go func() {
					for _, next := range c.later {
						time.Sleep(next.after)
						cues <- next.cue
					}
				}()
				if err := (player{log, usualPauses, cues, func(status) {}}).run(ctx, c.first); err != nil {
					t.Fatal(err)
				}
				if !slices.Equal(log.lines, c.want) {
					t.Errorf("played %q, want %q", log.lines, c.want)
				}
			})
		})
	}
}
