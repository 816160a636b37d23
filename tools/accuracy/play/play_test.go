package play

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9/logging"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/record"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

func TestCasesAreWhole(t *testing.T) {
	seen := map[string]bool{}
	for _, c := range Cases() {
		if seen[c.Name] || c.About == "" || c.play == nil {
			t.Errorf("case %q is repeated or incomplete", c.Name)
		}
		seen[c.Name] = true
	}
}

// The least hot key that can be drawn must still be one that stampedes, and the hottest must let a pool of 10 recover.
func TestDrawnStampedesAreRealAndEnd(t *testing.T) {
	for seed := range uint64(2000) {
		for name, tune := range map[string]func(*profile, *source){"once": stampede, "short": shortStampede, "recurring": recurring} {
			r := rand.New(rand.NewPCG(seed, 0))
			p := draw(r, Forum, MaxRate)
			tune(&p, r)
			rebuilders := p.hotShare * p.rate * p.rebuild.Seconds()
			drain := seconds(rebuilders / float64(p.pool) * p.rebuild.Seconds())
			if p.rate < MinRate || p.rate > MaxRate || rebuilders < 2*fewestRebuilds || drain > 3100*time.Millisecond {
				t.Fatalf("%s, seed %d: %.0f rebuilders drain in %v: %s", name, seed, rebuilders, drain, &p)
			}
		}
	}
}

// A run takes over half a minute, so this one is cut short: no calm, and no finding to wait for.
func TestStampedeIsMeasuredOnTheWireAndRecorded(t *testing.T) {
	logging.Disable()
	for _, app := range []App{Forum, Shop} {
		t.Run(string(app), func(t *testing.T) {
			t.Parallel()
			lane := Lane{Depot: new(Depot)}
			defer lane.Close()
			var hot rebuilds
			var guilty score.Guilty
			brief := Case{
				Name: "brief",
				tune: func(p *profile, _ *source) {
					p.calm, p.crowded, p.background = 0, true, background{outside: 30}
					p.heatUp(40, time.Second)
				},
				play: func(s *stage) {
					s.deleteHot()
					s.await(time.Minute, func() bool { hot = s.tap.rebuilds(s.profile.hot); return hot.ended > 0 && hot.running == 0 })
					guilty = s.guilty(score.Fault{Kind: triage.Breakdown})
				},
			}
			path := filepath.Join(t.TempDir(), "run.rec")
			truth, err := lane.Play(t.Context(), Run{Case: brief, App: app, DB: MariaDB, Seed: 1, MaxRate: MinRate}, path)
			if err != nil {
				t.Fatal(err)
			}
			if hot.ended < 2 || hot.first.Before(truth.Played) || !hot.last.After(hot.first) {
				t.Errorf("%s: rebuilds = %+v after a delete at %v", app, hot, truth.Played)
			}
			if !truth.Strict || len(truth.Neighbours) != len(NeighbourKinds()) ||
				len(guilty.Keys) != 1 || truth.Keys.Lacks(string(guilty.Keys[0])) {
				t.Errorf("%s: guilty = %+v, neighbours = %+v", app, guilty, truth.Neighbours)
			}
			frames, err := record.ReadFile(path)
			if err != nil || !slices.ContainsFunc(frames, func(f triage.Frame) bool {
				totals := f.Sample.Totals()
				return totals[triage.Hits].V > 0 && totals[triage.DBReads].V > 0
			}) {
				t.Errorf("%s: %d frames show no traffic: %v", app, len(frames), err)
			}
		})
	}
}
