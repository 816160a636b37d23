package outage

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
)

var start = time.Date(2026, 1, 5, 14, 0, 0, 0, time.UTC)

// estimate plays so many seconds of traffic. A poll with negative reads is one in which MySQL was not seen.
func estimate(seconds int, detail triage.Detail, traffic func(second int) poll) (Estimate, bool) {
	ring := monitor.NewRing(time.Second)
	for i := 1; i <= seconds; i++ {
		var totals triage.Metrics
		p := traffic(i)
		totals[triage.Hits], totals[triage.Misses] = triage.Of(p.hits), triage.Of(p.misses)
		totals[triage.DBReads] = triage.Value{V: p.reads, OK: p.reads >= 0}
		ring.Add(triage.Frame{Sample: triage.Sample{At: start.Add(time.Duration(i) * time.Second)}}, totals)
	}
	return Of(ring, start.Add(time.Duration(seconds)*time.Second), detail)
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > want/10 {
		t.Errorf("%s: got %.2f, want about %.2f", what, got, want)
	}
}

func TestTheCostOfAMissIsToldFromReadsThatNoCacheCovers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	e, _ := estimate(600, triage.Detail{}, func(second int) poll {
		requests := 1000 + 400*math.Sin(float64(second)*math.Pi/30)
		misses := requests/20 + 7*random.NormFloat64()
		return poll{hits: requests - misses, misses: misses, reads: 3*misses + requests/2 + 10*random.NormFloat64()}
	})
	if !e.Measured || e.WithinPeak() {
		t.Errorf("%+v", e)
	}
	near(t, "reads per miss", e.PerMiss, 3)
	near(t, "reads without Redis", e.WithoutRedis(), 3500)
}

func TestAMissThatIsNeverSeenIsTakenToCostOneRead(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, misses := range map[string]func() float64{
		"no misses":        func() float64 { return 0 },
		"unrelated misses": func() float64 { return 50 * random.Float64() },
	} {
		e, ok := estimate(60, triage.Detail{}, func(int) poll { return poll{hits: 900, misses: misses(), reads: 50 + 100*random.Float64()} })
		if !ok || e.Measured || e.Caveat().ID != "no-cache.assumed" {
			t.Errorf("%s: %+v", name, e)
		}
		near(t, name, e.WithoutRedis(), 1000)
	}
}

func TestThePeakIsRemembered(t *testing.T) {
	e, _ := estimate(7200, triage.Detail{}, func(second int) poll {
		if second == 100 {
			return poll{hits: 100, reads: 5000}
		}
		return poll{hits: 100, reads: 10}
	})
	if e.Peak.Reads != 5000 || e.Peak.Span.Round(time.Minute) != 2*time.Hour || !e.WithinPeak() {
		t.Errorf("%+v", e)
	}
}

func TestNoEstimateWithoutTrafficOrWithoutMySQL(t *testing.T) {
	for _, p := range []poll{{reads: 10}, {hits: 100, reads: -1}} {
		if e, ok := estimate(60, triage.Detail{}, func(int) poll { return p }); ok {
			t.Errorf("%+v gave %+v", p, e)
		}
	}
}

func TestFamiliesShareTheReadsByHotKeysAndThenBySize(t *testing.T) {
	e, _ := estimate(60, triage.Detail{
		Survey: &triage.Survey{Families: []triage.Family{{Pattern: "session:*", Keys: 90_000}, {Pattern: "user:*", Keys: 9000}, {Pattern: "product:*", Keys: 1000}, {Pattern: "menu", Keys: 1}}},
		Hot:    []triage.HotKey{{Key: "product:7", Share: triage.Of(0.5)}},
	}, func(int) poll { return poll{hits: 1000} })
	if _, counted := e.ExtraFor("session:*"); counted || len(e.Families) != 2 || e.Families[0].Pattern != "product:*" {
		t.Fatalf("%+v", e.Families)
	}
	near(t, "product:*", e.Families[0].Extra, 550)
	near(t, "user:*", e.Families[1].Extra, 450)
}
