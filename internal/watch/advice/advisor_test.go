package advice

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

type habit = func(*site, *triage.Frame)

const ordersShape = "SELECT SUM ( total ) FROM orders WHERE shop = ?"

func uncached(s *site, f *triage.Frame) {
	n := s.arrivals(12)
	query(f, ordersShape, n, n, 20*time.Millisecond)
}

// pages each hit four keys, and half of them miss a fifth.
func pages(callsEachPage, callsEachMiss float64) habit {
	return func(s *site, f *triage.Frame) {
		missed := s.arrivals(20)
		all := missed + s.arrivals(20)
		add(f, triage.Hits, 5*all-missed)
		add(f, triage.Misses, missed)
		calls := callsEachPage*all + callsEachMiss*missed
		query(f, ordersShape, calls, calls, 20*time.Millisecond)
	}
}

// undigested is a statement that only the process list shows. Unless it is uncached, each miss runs it twice.
func undigested(uncached bool) habit {
	return func(s *site, f *triage.Frame) {
		n := s.arrivals(8)
		add(f, triage.DBReads, 2*n)
		if !uncached {
			add(f, triage.Misses, n)
		}
		f.Sample.Detail.Processes = &triage.Processes{}
		if running := int(s.arrivals(0.4)); running > 0 {
			f.Sample.Detail.Processes.Shapes = []triage.RunningShape{{Shape: ordersShape, Count: running}}
		}
	}
}

func big(_ *site, f *triage.Frame) {
	f.Sample.Detail.Survey.Big = []triage.BigKey{{Key: "export:7", Bytes: 3 << 20}}
}

// reviews has so many keys of a 10 s TTL, each of which is read at that rate.
func reviews(keys, rate float64) habit {
	const ttl = 10 * time.Second
	return func(s *site, f *triage.Frame) {
		misses := keys * rate / (1 + rate*ttl.Seconds())
		fill(f, "review:*", "review:1", "SELECT * FROM reviews WHERE id = ?", s.arrivals(misses))
		add(f, triage.Hits, s.arrivals(keys*rate-misses))
		survey(f, triage.Family{Pattern: "review:*", Keys: misses * ttl.Seconds(), MedianTTL: ttl / 2, MaxTTL: ttl})
		for range 2 {
			refill := triage.Refill{Family: "review:*", TTL: ttl}
			if gap := time.Duration(s.random.ExpFloat64() / rate * float64(time.Second)); gap < ttl*7/8 {
				refill.Cycle = ttl + gap
			}
			f.Sample.Detail.Survey.Refills = append(f.Sample.Detail.Survey.Refills, refill)
		}
	}
}

// menus has keys of three versions, of which those given are filled.
func menus(written ...int) habit {
	return func(s *site, f *triage.Frame) {
		example := fmt.Sprintf("menu:v%d:5", written[s.random.IntN(len(written))])
		fill(f, "menu:*:*", example, "SELECT * FROM menus WHERE id = ?", s.arrivals(3))
		f.Sample.Detail.Survey.Versioned = []triage.Versioned{{
			Stem: "menu:*:*", Newest: "menu:v3:1", Versions: 3, Sampled: 900, Keys: 900, Older: 600, OlderBytes: triage.Of(6 << 20),
		}}
	}
}

func cohort(family string, at func(*site) time.Time) habit {
	return func(s *site, f *triage.Frame) {
		survey(f, triage.Family{Pattern: family, Keys: 1000})
		f.Sample.Detail.Survey.Cohorts = []triage.Cohort{{Family: family, From: at(s), To: at(s), Keys: 900, Sampled: 900}}
	}
}

func sessions(policy string, full bool, noTTL float64) habit {
	return func(_ *site, f *triage.Frame) {
		f.Sample.Nodes[0].Policy = policy
		survey(f, triage.Family{Pattern: "session:*", NoTTL: noTTL})
		if full {
			add(f, triage.Memory, 75<<20)
		}
	}
}

func slow(command string) habit {
	return func(s *site, f *triage.Frame) {
		if s.now.Second()%20 == 0 {
			f.Sample.Detail.SlowRedis = []triage.SlowCommand{{At: s.now, Command: command, Took: 80 * time.Millisecond}}
		}
	}
}

func previews(reads float64) habit {
	return func(_ *site, f *triage.Frame) {
		survey(f, triage.Family{Pattern: "preview:*", Type: "string", Keys: 500, Bytes: triage.Of(8 << 20)})
		hear(f, triage.FamilyCommands{Family: "preview:*", Reads: reads, Writes: 3, Fills: triage.Of(0)})
	}
}

func evicting(rate float64) habit {
	return func(s *site, f *triage.Frame) {
		add(f, triage.Evicted, s.arrivals(rate))
		add(f, triage.Misses, s.arrivals(rate))
	}
}

func TestEachFaultIsListedAndItsLookalikesAreNot(t *testing.T) {
	for name, c := range map[string]struct {
		habit habit
		want  triage.Topic
	}{
		"a well-run site":       {func(*site, *triage.Frame) {}, ""},
		"an uncached statement": {uncached, triage.UncachedSQL},
		"ten statements for each miss": {func(s *site, f *triage.Frame) {
			n := s.arrivals(2)
			add(f, triage.Misses, n)
			query(f, ordersShape, 10*n, 10*n, 10*time.Millisecond)
		}, ""},
		"a statement on each page, where half miss": {pages(1, 0), triage.UncachedSQL},
		"two statements for each page's miss":       {pages(0, 2), ""},
		"a statement that has no digest":            {undigested(true), triage.UncachedSQL},
		"a cached statement that has no digest":     {undigested(false), ""},
		"a long report that has no digest": {func(s *site, f *triage.Frame) {
			add(f, triage.DBReads, s.arrivals(30))
			f.Sample.Detail.Processes = &triage.Processes{Shapes: []triage.RunningShape{{Shape: ordersShape, Count: 1, Oldest: time.Minute}}}
		}, ""},
		"old versions among many misses": {func(s *site, f *triage.Frame) {
			menus(3)(s, f)
			add(f, triage.Misses, s.arrivals(500))
		}, triage.OldVersions},
		"a locking read": {func(s *site, f *triage.Frame) {
			query(f, "SELECT * FROM jobs WHERE queue = ? FOR UPDATE", s.arrivals(40), 0, 10*time.Millisecond)
		}, ""},
		"another monitor": {func(s *site, f *triage.Frame) {
			query(f, "SELECT * FROM information_schema . processlist", s.arrivals(10), 99, 40*time.Millisecond)
		}, ""},
		"a job": {func(s *site, f *triage.Frame) {
			if s.now.Minute()%5 == 1 && s.now.Second() < 8 {
				query(f, ordersShape, s.arrivals(200), 0, 10*time.Millisecond)
			}
		}, ""},
		"reads of no row":          {func(s *site, f *triage.Frame) { query(f, ordersShape, s.arrivals(30), 1, time.Millisecond) }, triage.EmptyReads},
		"a short TTL":              {reviews(400, 0.2), triage.ShortTTL},
		"a short TTL, often read":  {reviews(100, 5), ""},
		"keys that are read once":  {reviews(10_000, 0.004), ""},
		"old versions":             {menus(3), triage.OldVersions},
		"versions that are in use": {menus(1, 2, 3), ""},
		"a wave":                   {cohort(products, func(s *site) time.Time { return s.now.Truncate(time.Hour).Add(time.Hour) }), triage.AlikeTTLs},
		"TTLs that are renewed":    {cohort("cart:*", func(s *site) time.Time { return s.now.Add(time.Hour) }), ""},
		"a worker's heartbeat": {func(s *site, f *triage.Frame) {
			const key = "worker:1"
			f.Sample.Detail.Writes.Top = []triage.KeyWrites{{Key: key, Events: 40}}
			f.Verdict.Watched = []triage.WatchedKey{{Key: key, Rebuilders: 40, Last: s.now.Truncate(time.Minute), Expires: s.now.Truncate(time.Hour).Add(time.Hour)}}
			f.Verdict.Findings = []triage.Finding{{Kind: triage.Breakdown, Keys: []string{key}, Rebuild: time.Second}}
		}, ""},
		"unread keys":             {previews(0), triage.NeverRead},
		"keys that are read":      {previews(1), ""},
		"costly evictions":        {evicting(40), triage.Evictions},
		"a few evictions":         {evicting(2), ""},
		"sessions, when full":     {sessions("allkeys-lru", true, 0), triage.Evictable},
		"sessions, with room":     {sessions("allkeys-lru", false, 0), ""},
		"sessions, never evicted": {sessions("noeviction", true, 0), ""},
		"sessions without a TTL":  {sessions("volatile-lru", true, 1), ""},
		"a big key":               {big, triage.BigKeys},
		"KEYS":                    {slow("KEYS"), triage.SlowCommands},
		"a busy machine":          {slow("GET"), ""},
		"an incident": {func(s *site, f *triage.Frame) {
			uncached(s, f)
			f.Verdict.Findings = []triage.Finding{{Kind: triage.Load, HasImpact: true}}
		}, ""},
		"an old warning": {func(s *site, f *triage.Frame) {
			uncached(s, f)
			f.Verdict.Findings = []triage.Finding{{Kind: triage.Load, Since: s.now.Add(-time.Hour)}}
		}, triage.UncachedSQL},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, c.habit)
			ever := s.run(15 * time.Minute)
			if want := slices.DeleteFunc([]triage.Topic{c.want}, func(t triage.Topic) bool { return t == "" }); !slices.Equal(ever, want) {
				t.Fatalf("listed %v, want %v", ever, want)
			}
			if c.want == "" {
				return
			}
			if item := s.only(); item.Summary.Empty() || item.Saves.Empty() || item.Fix.Empty() || len(item.Evidence) == 0 || !slices.Contains(item.Actions, triage.Code) || s.now.Sub(item.Since) < 12*time.Minute {
				t.Errorf("it is not whole, or has not stayed: %+v", item)
			}
			s.habits = nil
			if s.run(15 * time.Minute); len(s.frame.Advice.Items) > 0 {
				t.Errorf("it stays after it is mended: %+v", s.frame.Advice.Items)
			}
		})
	}
}

func TestTheMissesAtTwiceTheTTL(t *testing.T) {
	for _, rate := range []float64{0.1, 0.2, 0.4} {
		s := newSite(t, reviews(600, rate))
		s.run(3 * time.Minute)
		if got, want := s.only().Misses.V, 600*rate/(1+rate*20); math.Abs(got/want-1) > 0.1 {
			t.Errorf("at %v reads a key: %.1f misses a second, want %.1f", rate, got, want)
		}
	}
}

func TestAHitRateIsGivenOnlyIfTheFillsAccountForTheMisses(t *testing.T) {
	for unfilled, want := range map[float64]triage.Value{0: rounded(0.97), 30: {}} {
		s := newSite(t, func(s *site, f *triage.Frame) {
			add(f, triage.Misses, s.arrivals(unfilled))
			hear(f, triage.FamilyCommands{Family: products, Role: triage.RoleCache, Reads: 100, Writes: 3, Fills: triage.Of(3)})
		})
		s.run(2 * time.Minute)
		if e := s.frame.Advice.EarningsOf(products); e.HitRate != want || e.Saved.OK != want.OK || e.Reads.V != 100 {
			t.Errorf("with %v unfilled misses a second: %+v", unfilled, e)
		}
	}
}

func TestAFamilyThatIsNeverFilledHasAHitRateIfNoMissIsLeftOver(t *testing.T) {
	for unfilled, want := range map[float64]triage.Value{0: triage.Of(1), 10: {}} {
		s := newSite(t, func(s *site, f *triage.Frame) {
			add(f, triage.Misses, s.arrivals(unfilled))
			hear(f, triage.FamilyCommands{Family: products, Role: triage.RoleCache, Reads: 100, Writes: 3, Fills: triage.Of(3)},
				triage.FamilyCommands{Family: "tag:*", Reads: 50, Fills: triage.Of(0)})
		})
		s.run(2 * time.Minute)
		if e := s.frame.Advice.EarningsOf("tag:*"); e.HitRate != want || e.Saved.OK {
			t.Errorf("with %v unfilled misses a second: %+v", unfilled, e)
		}
	}
}

// trending expires on each minute. It is read 50 times a second, takes a second to rebuild, and is then rebuilt by so many.
func trending(rebuilders *int) habit {
	return func(s *site, f *triage.Frame) {
		expired := s.now.Truncate(time.Minute)
		heard := hear(f)
		heard.Hot = []triage.ReadKey{{Key: "home:trending", Reads: 50, Checked: s.now, Expires: expired.Add(time.Minute), Rebuild: time.Second}}
		if s.now.Sub(expired) < 10*time.Second && *rebuilders >= leastRebuilders {
			heard.Stampedes = []triage.Stampede{{Key: "home:trending", Writes: *rebuilders, Began: expired, Filled: expired.Add(time.Second)}}
		}
	}
}

func TestAStampedeIsForecastUntilItsKeyIsProtected(t *testing.T) {
	for rebuilders, want := range map[int]float64{44: 51, 10: 10} { // a pool of 10 holds the second
		s := newSite(t, trending(&rebuilders))
		s.run(150 * time.Second)
		if item := s.only(); item.Requests.V != want || item.Due != s.now.Add(30*time.Second) || item.Finding().Keys[0] != "home:trending" {
			t.Errorf("after %d rebuilders: %+v", rebuilders, item)
		}
		rebuilders = 1
		s.run(50 * time.Second)
		if ever := s.run(5 * time.Minute); len(ever) > 0 {
			t.Errorf("a protected key has %v", ever)
		}
	}
}

func TestAStampedeThatGoesUnheardDoesNotClearItsForecast(t *testing.T) {
	for name, expiresIn := range map[string]time.Duration{"it expires": 0, "it is deleted long before that": time.Hour} {
		rebuilders, heard := 44, time.Second
		s := newSite(t, trending(&rebuilders), func(_ *site, f *triage.Frame) {
			d := f.Sample.Detail
			d.Writes.Span, d.Commands.Heard = heard, heard
			d.Commands.Hot[0].Expires = d.Commands.Hot[0].Expires.Add(expiresIn)
		})
		s.run(150 * time.Second)
		rebuilders, heard = 0, 300*time.Millisecond
		if s.run(5 * time.Minute); len(s.frame.Advice.Items) != 1 {
			t.Errorf("%s unheard, and the list is %+v", name, s.frame.Advice.Items)
		}
		heard = time.Second
		if s.run(3 * time.Minute); len(s.frame.Advice.Items) > 0 {
			t.Errorf("%s with no stampede, and the list is %+v", name, s.frame.Advice.Items)
		}
	}
}

func TestTheListHoldsStill(t *testing.T) {
	s := newSite(t, uncached, big, reviews(400, 0.2))
	s.run(10 * time.Minute)
	ids := func(a *triage.Advice) (ids []string) {
		for _, item := range a.Items {
			ids = append(ids, item.ID)
		}
		return ids
	}
	first, changes := ids(s.frame.Advice), 0
	for range 600 {
		before := s.frame.Advice
		if s.poll(); s.frame.Advice != before {
			changes++
		}
		if now := ids(s.frame.Advice); len(now) != 3 || !slices.Equal(now, first) {
			t.Fatalf("%v became %v", first, now)
		}
	}
	if changes != 10 {
		t.Errorf("it was renewed %d times in 10 minutes", changes)
	}
}

func TestTheListAndItsDismissalsSurviveARestart(t *testing.T) {
	s := newSite(t, uncached)
	s.run(3 * time.Minute)
	item := s.only()
	s.poll(triage.Event{Kind: triage.Dismissed, Item: item.ID})
	restart := func(after time.Duration) {
		s.advisor, s.now = New(), s.now.Add(after)
		s.advisor.Resume(s.frame)
		s.poll()
	}
	restart(time.Hour)
	if again := s.only(); again.ID != item.ID || again.Since != item.Since || !again.Dismissed || !s.frame.Advice.Settled {
		t.Errorf("after an hour: %+v", s.frame.Advice)
	}
	restart(72 * time.Hour)
	if a := s.frame.Advice; len(a.Items) > 0 || a.Settled {
		t.Errorf("after three days: %+v", a)
	}
	if s.run(3 * time.Minute); !s.only().Dismissed {
		t.Error("it is no longer dismissed")
	}
	if s.poll(triage.Event{Kind: triage.Restored, Item: item.ID}); s.only().Dismissed {
		t.Error("it is not restored")
	}
	s.habits = nil
	restart(time.Minute)
	if s.run(restoredFor + time.Minute); len(s.frame.Advice.Items) > 0 {
		t.Error("it stays though it was mended meanwhile")
	}
}

func TestAForecastIsRestoredOnlyWithItsKey(t *testing.T) {
	for stored, want := range map[string]int{"home:trending": 1, "home:*": 0} {
		s := newSite(t, trending(new(44)))
		s.run(80 * time.Second)
		s.only().Keys[0] = stored
		s.advisor, s.habits = New(), nil
		s.advisor.Resume(s.frame)
		if s.run(10 * time.Second); len(s.frame.Advice.Items) != want {
			t.Errorf("from %s: %+v", stored, s.frame.Advice.Items)
		}
	}
}

func TestAWaveOfKeysThatNobodyMissesWaitsForItsJob(t *testing.T) {
	renewed := newSite(t, cohort("price:*", func(s *site) time.Time { return s.now.Truncate(15 * time.Minute).Add(time.Hour) }))
	if ever := renewed.run(2 * time.Hour); len(ever) > 0 {
		t.Errorf("keys that a job renews have %v", ever)
	}
	s := newSite(t, cohort("price:*", func(s *site) time.Time { return s.now.Truncate(time.Hour).Add(time.Hour) }))
	if ever := s.run(44 * time.Minute); len(ever) > 0 {
		t.Errorf("while a job may yet come: %v", ever)
	}
	s.run(2 * time.Minute)
	s.only()
	if s.run(16 * time.Minute); s.only().Due.Sub(s.now) < 55*time.Minute {
		t.Errorf("the wave after one that fell: %+v", s.only())
	}
}

func TestASiteThatStampedesEveryMinuteIsStillHeard(t *testing.T) {
	s := newSite(t, previews(0), func(s *site, f *triage.Frame) {
		if began := s.now.Truncate(45 * time.Second); s.now.Sub(began) < 8*time.Second {
			f.Verdict.Findings = []triage.Finding{{Kind: triage.Breakdown, Since: began, HasImpact: true}}
		}
	})
	if s.run(4 * time.Minute); s.only().Topic != triage.NeverRead {
		t.Errorf("listed %+v", s.only())
	}
}

func TestASlowCommandNamesItsKeyIfItHasOnlyOne(t *testing.T) {
	for keys, want := range map[int]triage.Arg{1: triage.Key("log:0"), 2: triage.Pattern("log:*")} {
		s := newSite(t, slow("SORT"), func(s *site, f *triage.Frame) {
			for i := range f.Sample.Detail.SlowRedis {
				f.Sample.Detail.SlowRedis[i].Key = fmt.Sprint("log:", s.now.Minute()%keys)
			}
		})
		s.run(3 * time.Minute)
		if got := s.only().Summary.Args[2]; got.Kind != want.Kind || got.S != want.S {
			t.Errorf("with %d keys it names %+v", keys, got)
		}
	}
}

func TestDismissalsAreGatheredFromListsAndFromEvents(t *testing.T) {
	a := New()
	a.Resume(triage.Frame{Advice: &triage.Advice{Dismissed: []string{"a", "b"}}})
	a.Resume(triage.Frame{Events: []triage.Event{{Kind: triage.Dismissed, Item: "by another process"}}})
	a.Resume(triage.Frame{Advice: &triage.Advice{Dismissed: []string{"b", "c"}}})
	if got, want := a.Step(triage.Frame{}).Dismissed, []string{"b", "by another process", "c"}; !slices.Equal(got, want) {
		t.Errorf("dismissed %q, want %q", got, want)
	}
}
