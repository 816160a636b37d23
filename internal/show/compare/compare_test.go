package compare

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/testbed/exporttest"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

func expect(t *testing.T, c *Comparison, verdict Verdict, words string) {
	t.Helper()
	if page := c.Page(text.Printer{}); c.Verdict != verdict || !strings.Contains(page.Headline, words) {
		t.Fatalf("want %s with %q, got %+v", verdict, words, page)
	}
}

func TestVerdictsOnAModel(t *testing.T) {
	bare := site.with(func(m *model) { m.bare = true })
	lasting := site.with(func(m *model) { m.ttl, m.keys = 1800, 8000 })
	for _, c := range []struct {
		name    string
		before  model
		change  func(*model)
		verdict Verdict
		words   string
	}{
		{"same", site, func(*model) {}, Unchanged, "per 1,000 requests"},
		{"same by lookups", bare, func(*model) {}, Unchanged, "per 1,000 cache lookups"},
		{"same while warming", lasting, func(*model) {}, Unchanged, ""},
		{"same with few reads", lasting.with(func(m *model) { m.keys, m.rate = 200, 60 }), func(*model) {}, Unchanged, ""},
		{"slower machine", site, func(m *model) { m.slowness = 3 }, Unchanged, ""},
		{"removed lock", site, func(m *model) { m.unlocked = true }, Regressed, "DB time"},
		{"halved TTL", site, func(m *model) { m.ttl /= 2 }, Regressed, "DB reads"},
		{"halved TTL by lookups", bare, func(m *model) { m.ttl /= 2 }, Regressed, "DB reads"},
		{"new query", site, func(m *model) { m.queryShare = 0.1 }, Regressed, "DB reads"},
		{"new query that slows the load", site, func(m *model) { m.queryShare, m.rate = 1, 100 }, Regressed, "DB reads"},
		{"failing site", site, func(m *model) { m.failShare, m.ttl = 0.3, 20 }, Regressed, "5xx"},
		{"cached query", site.with(func(m *model) { m.queryShare = 1 }), func(m *model) { m.queryShare = 0 }, Improved, "DB reads"},
		{"cached query by lookups", bare.with(func(m *model) { m.queryShare = 1 }), func(m *model) { m.queryShare, m.lookups = 0, 1 }, Improved, "DB reads"},
		{"lock that adds lookups", bare.with(func(m *model) { m.unlocked = true }), func(m *model) { m.unlocked, m.lookups = false, 0.35 }, Improved, "DB time"},
		{"lighter load", site, func(m *model) { m.rate /= 2 }, Inconclusive, "requests went from"},
		{"heavier load", site, func(m *model) { m.rate *= 2 }, Inconclusive, "requests went from"},
		{"lookups that hide a query", bare, func(m *model) { m.lookups, m.queryShare = 1, 0.1 }, Inconclusive, "--access-log"},
		{"warmed for free", lasting, func(m *model) { m.warm = true }, Inconclusive, "only BEFORE began with a cold cache"},
		{"short", site, func(m *model) { m.seconds = 15 }, Inconclusive, "for longer"},
		{"cut off", site, func(m *model) { m.seconds = 35 }, Inconclusive, "lasted"},
		{"no load", site, func(m *model) { m.seconds = 0 }, Inconclusive, "AFTER shows no load"},
	} {
		t.Run(c.name, func(t *testing.T) {
			for seed := range uint64(20) {
				expect(t, compared(t, c.before.frames(2*seed), c.before.with(c.change).frames(2*seed+1)), c.verdict, c.words)
			}
		})
	}
}

// A test that took polls for independent would be wrong here in one pair of four.
func TestTheNoiseCoversAutocorrelatedPolls(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	drifting := func() *ratio {
		r, drift := &ratio{}, 0.0
		for slot := range slots {
			drift = 0.7*drift + random.NormFloat64()
			r.add(slot, 100+10*drift, 1000)
		}
		return r
	}
	const pairs = 1000
	beyond := 0
	for range pairs {
		if d, _ := differ(drifting(), drifting()); math.Abs(d.rise()) > d.noise {
			beyond++
		}
	}
	if beyond == 0 || beyond > pairs/20 {
		t.Errorf("%d of %d equal pairs differ beyond their noise", beyond, pairs)
	}
}

func edited(frames []triage.Frame, from, to int, edit func(*triage.Frame)) []triage.Frame {
	for i := from; i < min(to, len(frames)); i++ {
		edit(&frames[i])
	}
	return frames
}

func TestBlindRunsNeverPass(t *testing.T) {
	silence := func(f *triage.Frame) { f.Sample.Nodes[1].Status = triage.Silent }
	expect(t, compared(t, site.frames(1), edited(site.frames(2), 0, 100, silence)), Inconclusive, "AFTER saw both")
	// Servers that fall over do not make an idle end.
	collapse := func(f *triage.Frame) { f.Sample.Nodes = nil }
	expect(t, compared(t, site.frames(1), edited(site.frames(2), 52, 100, collapse)), Inconclusive, "AFTER saw both")
}

func TestAJamIsNoIdleEnd(t *testing.T) {
	dwindle := func(f *triage.Frame) {
		redis, mysql := &f.Sample.Nodes[0].Metrics, &f.Sample.Nodes[1].Metrics
		redis[triage.Hits], redis[triage.Misses], mysql[triage.DBReads] = triage.Of(5), triage.Of(5), triage.Of(5)
	}
	jam := func(f *triage.Frame) { f.Sample.Nodes[1].Metrics[triage.Running] = triage.Of(60) }
	bare := site.with(func(m *model) { m.bare = true })
	c := compared(t, bare.frames(1), edited(edited(bare.frames(2), 52, 68, dwindle), 58, 68, jam))
	if c.Verdict != Regressed && c.Verdict != Inconclusive {
		t.Errorf("a run that jammed near its end is %s", c.Verdict)
	}
}

func TestOneBurstIsTooLittleToGoOn(t *testing.T) {
	burst := func(f *triage.Frame) { f.Sample.Nodes[1].Metrics[triage.DBReads] = triage.Of(900) }
	expect(t, compared(t, site.frames(1), edited(site.frames(2), 40, 41, burst)), Inconclusive, "noise in DB reads")
}

func withBreakdown(frames []triage.Frame, from, to int, key string) []triage.Frame {
	return edited(frames, from, to, func(f *triage.Frame) {
		found := exporttest.Breakdown("b", from, key)
		found.Until = f.Sample.At
		f.Verdict.Findings = []triage.Finding{found}
	})
}

func TestFindings(t *testing.T) {
	faulty := func(m model, seed uint64) []triage.Frame { return withBreakdown(m.frames(seed), 30, 35, "product:1") }
	unlocked := site.with(func(m *model) { m.unlocked = true })
	expect(t, compared(t, site.frames(1), faulty(site, 2)), Regressed, "breakdown finding is new")
	expect(t, compared(t, faulty(site, 1), faulty(site, 2)), Unchanged, "still there")
	overloaded := edited(faulty(site, 1), 30, 35, func(f *triage.Frame) { f.Verdict.Findings[0].Kind = triage.Database })
	expect(t, compared(t, overloaded, faulty(site, 2)), Inconclusive, "BEFORE had other faults")
	expect(t, compared(t, faulty(unlocked, 1), site.frames(2)), Improved, "is gone")
	expect(t, compared(t, faulty(site, 1), site.frames(2)), Unchanged, "requests; a stampede")
	expect(t, compared(t, site.frames(1), withBreakdown(site.frames(2), idle, idle+4, "product:1")), Unchanged, "requests; a stampede")
}

func TestATTLThatOutlastsTheRun(t *testing.T) {
	surveyed := func(seed uint64, left time.Duration, caches []string, fills bool) []triage.Frame {
		return edited(site.frames(seed), 0, 100, func(f *triage.Frame) {
			f.Verdict.Caches = caches
			f.Sample.Detail.Survey = &triage.Survey{Families: []triage.Family{{Pattern: "product:*", Keys: 200, Sampled: 100, MedianTTL: left, MaxTTL: left}}}
			if !fills {
				f.Sample.Nodes[0].Metrics[triage.Fills] = triage.Of(0)
			}
		})
	}
	caches := []string{"product:*"}
	expect(t, compared(t, surveyed(1, time.Hour, caches, true), surveyed(2, 30*time.Minute, caches, true)), Regressed, "TTL was cut from 60 min to 30 min")
	// Keys that have aged, and sessions.
	expect(t, compared(t, surveyed(1, time.Hour, caches, true), surveyed(2, 30*time.Minute, caches, false)), Unchanged, "")
	expect(t, compared(t, surveyed(1, time.Hour, nil, true), surveyed(2, 30*time.Minute, nil, true)), Unchanged, "")
}

// The reads are the same in both runs, as they may seem to be under a light load.
func TestATTLThatIsShorterThanTheRun(t *testing.T) {
	surveyed := func(seed uint64, left time.Duration, writesEvery int) []triage.Frame {
		poll := 0
		return edited(site.frames(seed), 0, 100, func(f *triage.Frame) {
			f.Verdict.Caches = []string{"product:*"}
			f.Sample.Detail.Survey = &triage.Survey{Families: []triage.Family{{Pattern: "product:*", Keys: 200, Sampled: 200, MedianTTL: left / 2, MaxTTL: left}}}
			poll++
			if poll%writesEvery != 0 {
				f.Sample.Detail.Writes.Families[0].Events = 0
			}
		})
	}
	expect(t, compared(t, surveyed(1, 20*time.Second, 1), surveyed(2, 10*time.Second, 1)), Regressed, "TTL was cut from 20 s to 10 s")
	expect(t, compared(t, surveyed(1, 20*time.Second, 1), surveyed(2, 18*time.Second, 1)), Unchanged, "")
	// The surveys fell late in each wave.
	expect(t, compared(t, surveyed(1, 20*time.Second, 20), surveyed(2, 10*time.Second, 20)), Unchanged, "")
}

func TestTheNewStatementComesFirst(t *testing.T) {
	doc := compared(t, site.frames(1), site.with(func(m *model) { m.queryShare = 0.5 }).frames(2)).Document(false)
	first := doc.Statements[0]
	if first.Statement != extraQuery || first.Calls.Change != Up || first.Calls.Before != 0 || math.Abs(first.Calls.After-0.5) > 0.03 {
		t.Errorf("first is %s with %+v", first.Statement, *first.Calls)
	}
}

func throughHistory(t *testing.T, frames []triage.Frame) []triage.Frame {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "history")
	h, err := record.KeepHistory(dir, record.Info{Interval: time.Second})
	for _, f := range frames {
		if err == nil {
			err = h.Write(f)
		}
	}
	if err != nil || h.Close() != nil {
		t.Fatal("cannot write the history:", err)
	}
	thinned, err := record.ReadFile(dir)
	if err != nil {
		t.Fatal(err)
	}
	return thinned
}

func TestAThinnedHistory(t *testing.T) {
	before := throughHistory(t, site.frames(1))
	expect(t, compared(t, before, throughHistory(t, site.frames(2))), Unchanged, "")
	c := compared(t, before, throughHistory(t, site.with(func(m *model) { m.queryShare = 0.5 }).frames(2)))
	expect(t, c, Regressed, "DB reads")
	doc := c.Document(false)
	if first := doc.Statements[0]; first.Statement != extraQuery || first.Calls.Change != Unjudged || !doc.Measures[Time].Estimated {
		t.Errorf("one reading of the digests gave %+v", doc)
	}
	if _, err := json.Marshal(doc); err != nil {
		t.Error(err)
	}
}

func TestAPassSaysWhatItDidNotTest(t *testing.T) {
	lasting := func(f *triage.Frame) { f.Sample.Nodes[0].Metrics[triage.Expired] = triage.Of(0) }
	expect(t, compared(t, site.frames(1), edited(site.frames(2), 0, 100, lasting)), Unchanged, "no stampede was tested")
	expect(t, compared(t, site.with(func(m *model) { m.queryShare = 1 }).frames(1), edited(site.frames(2), 0, 100, lasting)), Improved, "no stampede was tested")
	expect(t, compared(t, site.frames(1), site.frames(2)), Unchanged, "only on the keys that expired")
	expect(t, compared(t, site.frames(1), edited(site.frames(2), 0, 100, holdHotKey)), Unchanged, "up to 30 min left outlived the run")
}

// holdHotKey shows a family that is never written, beside the model's own.
func holdHotKey(f *triage.Frame) {
	f.Sample.Detail.Survey = &triage.Survey{Families: []triage.Family{{Pattern: "home", Keys: 1, Sampled: 1, MaxTTL: 30 * time.Minute}}}
}

func TestAStampedeIsNotCuredByAKeyThatNeverExpired(t *testing.T) {
	stampeding := func(variant triage.Variant) []triage.Frame {
		frames := withBreakdown(site.with(func(m *model) { m.unlocked = true }).frames(1), 30, 35, "home")
		return edited(frames, 30, 35, func(f *triage.Frame) {
			f.Verdict.Findings[0].Families, f.Verdict.Findings[0].Variant = []string{"home"}, variant
		})
	}
	held := func() []triage.Frame { return edited(site.frames(2), 0, 100, holdHotKey) }
	rebuilt := func(f *triage.Frame) { f.Sample.Detail.Writes.Families[0].Family = "home" }
	unheard := func(f *triage.Frame) { f.Sample.Detail.Writes = nil }
	expect(t, compared(t, stampeding(""), held()), Inconclusive, "never rebuilt in AFTER")
	expect(t, compared(t, stampeding(""), edited(held(), 40, 41, rebuilt)), Improved, "is gone")
	expect(t, compared(t, stampeding(""), edited(held(), 0, 100, unheard)), Improved, "outlived the run")
	expect(t, compared(t, stampeding(triage.Deleted), held()), Improved, "is gone")
}

func TestWaitingOnALockIsNotTakenForTheWholeLoad(t *testing.T) {
	bare := site.with(func(m *model) { m.bare = true })
	waiting := bare.frames(2)
	for from := idle + 5; from < idle+bare.seconds; from += 10 {
		edited(waiting, from, from+2, func(f *triage.Frame) { f.Sample.Nodes[0].Metrics[triage.Misses] = triage.Of(4000) })
	}
	expect(t, compared(t, bare.with(func(m *model) { m.unlocked = true }).frames(1), waiting), Improved, "DB time")
}
