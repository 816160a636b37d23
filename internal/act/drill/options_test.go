package drill

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestCheck(t *testing.T) {
	const page = "http://127.0.0.1:1/product/{id}"
	both := config.Targets{Redis: make([]*conn.Redis, 1), MySQL: make([]*conn.MySQL, 1)}
	for text, o := range map[string]Options{
		"name one drill":            {Kind: "stampede", URL: page},
		"name the page":             {Kind: triage.Penetration},
		"needs {id}":                {Kind: triage.Penetration, URL: "http://127.0.0.1:1/"},
		"http or https":             {Kind: triage.Penetration, URL: "127.0.0.1/{id}"},
		"only in its path or query": {Kind: triage.Penetration, URL: "http://127.0.0.1:{id}/"},
		"one hot key":               {Kind: triage.Breakdown, URL: page, Key: "product:*"},
		"name the family":           {Kind: triage.Avalanche, URL: page, Key: "*"},
		"--concurrency":             {Kind: triage.Penetration, URL: page, Concurrency: 1001},
		"--step":                    {Kind: triage.Penetration, URL: page, Step: time.Hour},
		"--count must":              {Kind: triage.Penetration, URL: page, Count: 10_001},
		"--first-id must":           {Kind: triage.Penetration, URL: page, FirstID: math.MaxInt64},
		"--allow takes":             {Kind: triage.Penetration, URL: page, Allow: []string{"all"}},
		"--status":                  {Kind: triage.Penetration, URL: page, Status: []int{0}},
		"--max-reads":               {Kind: triage.Penetration, URL: page, MaxReads: math.NaN()},
	} {
		wantError(t, Check(&config.Config{}, both, o), text)
	}
	readOnly := &config.Config{ReadOnly: true}
	wantError(t, Check(readOnly, both, Options{Kind: triage.Breakdown, URL: page, Key: "product:1"}), "--read-only")
	wantError(t, Check(readOnly, both, Options{Kind: triage.Avalanche, URL: page, Key: "product:*"}), "--read-only")
	must(t, Check(readOnly, both, Options{Kind: triage.Penetration, URL: page}))
	wantError(t, Check(readOnly, config.Targets{}, Options{Kind: triage.Penetration, URL: page}), "both servers")
}

func TestSubject(t *testing.T) {
	cfg := &config.Config{Caches: []config.Cache{{Key: "user:{id}:profile", URL: "http://127.0.0.1:1/u/{id}"}}}
	for key, want := range map[string][2]string{
		"product::10086": {"product::{id}", "10086"},
		"product:*":      {"product:{id}", ""},
		"user:7:profile": {"user:{id}:profile", "7"},
		"user:*:profile": {"user:{id}:profile", ""},
	} {
		s := subjectOfKey(cfg, key)
		if s.family.Key == "" {
			must(t, s.placeIn(nil, triage.Breakdown))
		}
		if [2]string{s.family.Key, s.id} != want {
			t.Errorf("%s: got %+v, want %v", key, s, want)
		}
	}
	banner := subject{key: "banner", family: config.Cache{URL: "http://127.0.0.1:1/{id}"}}
	wantError(t, banner.placeIn(nil, triage.Breakdown), "holds no id")
	wantError(t, banner.placeIn(nil, triage.Avalanche), "name the family")
	s := subject{family: config.Cache{URL: "https://me:secret@127.0.0.1/a@b?token=secret&id={id}&secret#secret"}}
	if got := s.shownURL(false); got != "https://127.0.0.1/a@b?token=***&id={id}&***" {
		t.Errorf("shown as %s", got)
	}
	s.family.URL = "https://me:secret@127.0.0.1/product/10086/xKqTzB7nWv?xavier=secret{id}#secret"
	if got := s.shownURL(true); got != "https://127.0.0.1/product/*/*" {
		t.Errorf("redacted as %s", got)
	}
}

func TestSteps(t *testing.T) {
	for top, want := range map[int][]int{10: {10}, 60: {10, 25, 50, 60}, 1000: ladder} {
		if got := (Options{Concurrency: top}).steps(); !slices.Equal(got, want) {
			t.Errorf("up to %d: %v", top, got)
		}
	}
}

func TestAbsentIDsAreFarAboveTheLargestAndFitItsType(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		largest := rapid.Int64Range(0, math.MaxInt64-1_000_000).Draw(t, "largest")
		first := farAbove(largest)
		if first-largest < nextRows || first > lastFirstID || largest < math.MaxInt32-100_000 && first+maxCount > math.MaxInt32 {
			t.Fatalf("%d after %d", first, largest)
		}
	})
}

// Whatever the other traffic's rate and burstiness, the true figure lies within the margin all but rarely.
func TestMarginCoversTheTruth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct{ bursts, size float64 }{{5, 1}, {400, 1}, {10, 50}} {
		traffic := func(seconds float64) window {
			w := window{seconds: seconds}
			for at := random.ExpFloat64() / c.bursts; at < seconds; at += random.ExpFloat64() / c.bursts {
				w.reads += c.size
			}
			return w
		}
		const trials, caused = 500, 35
		missed := 0
		for range trials {
			var quiet background
			for range 100 {
				quiet = append(quiet, traffic(0.1))
			}
			if e := quiet.excess(traffic(3).plus(window{reads: caused}), reads); math.Abs(e.Value-caused) > e.Margin {
				missed++
			}
		}
		if missed > trials/100 {
			t.Errorf("%+v: the margin missed %d times in %d", c, missed, trials)
		}
	}
}

func TestNoVerdictFromAFigureThatNoiseCouldExplain(t *testing.T) {
	for verdict, reads := range map[Verdict]Estimate{Protected: {50, 40}, CannotTell: {50, 60}, NotProtected: {900, 700}} {
		r := &run{Drill: &Drill{opts: Options{Kind: triage.Penetration}}}
		r.result.Steps = []Step{{Requests: 1000, Units: 1000, Reads: reads, calls: Estimate{Value: 1000}}}
		r.judge()
		want(t, r.result, verdict)
	}
}

func TestP99(t *testing.T) {
	var l latencies
	for i := range 1000 {
		l.add(time.Duration(i+1) * time.Millisecond)
	}
	if got := l.p99(); got < 940*time.Millisecond || got > 1040*time.Millisecond {
		t.Errorf("got %v, want 990 ms within 5%%", got)
	}
}
