package drill

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// readInBursts sends other SELECTs until the test ends, so unevenly that the server's total says nothing of a few rebuilds.
func (b *bed) readInBursts() {
	ctx, stop := context.WithCancel(context.Background())
	var reader sync.WaitGroup
	reader.Go(func() {
		for pause(ctx, rand.N(100*time.Millisecond)) == nil {
			for range rand.N(100) {
				_, _ = b.db.DB.Exec("SELECT COUNT(*) FROM products WHERE id < 0")
			}
		}
	})
	b.t.Cleanup(func() {
		stop()
		bedtest.Await(b.t, "the reader to end", reader.Wait)
	})
}

func TestRebuildsAreToldFromOtherReads(t *testing.T) {
	t.Parallel()
	for by, args := range map[Method][]string{ByStatement: {"--performance-schema=ON"}, ByProcessList: nil} {
		t.Run(string(by), func(t *testing.T) {
			t.Parallel()
			server := bedtest.MariaDB(t, args...)
			for verdict, protect := range map[Verdict]demo.Protections{NotProtected: {}, Protected: {Singleflight: true}} {
				t.Run(string(verdict), func(t *testing.T) {
					b := newBed(t, server, demo.Options{Protect: protect, Rebuild: 400 * time.Millisecond})
					b.readInBursts()
					o := b.quick(triage.Breakdown)
					// The shop rebuilds its hot key by a statement of its own, which a fixed address makes the drill learn.
					o.Concurrency, o.URL = 10, b.ProductURL(demo.HotID)
					r := b.run(o)
					if want(t, r, verdict); r.CountedBy == ByServerReads || verdict == Protected && r.CountedBy != by {
						t.Errorf("counted by %s", r.CountedBy)
					}
				})
			}
		})
	}
}

func TestWritesOfTheKeyAreCounted(t *testing.T) {
	t.Parallel()
	b := newBed(t, bedtest.MariaDB(t), demo.Options{})
	writes := trackKey(t.Context(), b.prepare(b.quick(triage.Breakdown)).hot)
	defer writes.close()
	// A write can be lost as a lease is renewed, so they are repeated until three are heard.
	sent := 0.0
	bedtest.Eventually(t, "three writes", func() bool {
		for _, key := range []string{demo.HotKey + "0", demo.HotKey} {
			must(t, b.cache.Set(t.Context(), key, "row", time.Hour).Err())
		}
		sent++
		return writes.count() >= 3
	})
	if got := writes.count(); got > sent {
		t.Errorf("counted %v of %v writes", got, sent)
	}
}

func TestAFloorShowsAStampedeButNotTheLackOfOne(t *testing.T) {
	for writes, want := range map[float64]Method{39: ByKeyWrites, 1: ByServerReads} {
		r := run{Drill: &Drill{opts: Options{Kind: triage.Breakdown}}, rebuildCost: 1}
		r.result.Steps = []Step{{Units: 1, counts: rebuildCounts{
			server: count{by: ByServerReads, rebuilds: Estimate{0, 99}},
			writes: count{by: ByKeyWrites, rebuilds: Estimate{Value: writes}, atLeast: true},
			piles:  count{by: ByProcessList, atLeast: true},
		}}}
		r.countRebuilds()
		if by, _ := r.result.Steps[0].CountedBy(); by != want {
			t.Errorf("%v writes: counted by %s, want %s", writes, by, want)
		}
	}
}

func TestAFloorDoesNotDisplaceTheCountThatItBearsOut(t *testing.T) {
	r := run{Drill: &Drill{opts: Options{Kind: triage.Breakdown}}, rebuildCost: 1}
	r.result.Steps = []Step{{Units: 1, counts: rebuildCounts{
		writes: count{by: ByKeyWrites, rebuilds: Estimate{Value: 4}, atLeast: true},
		piles:  count{by: ByProcessList, rebuilds: Estimate{4, 0.1}},
	}}}
	r.countRebuilds()
	if by, atLeast := r.result.Steps[0].CountedBy(); by != ByProcessList || atLeast {
		t.Errorf("counted by %s", by)
	}
}

func TestAVisitorsLateRebuildIsNotTakenForAStatementThatRunsOnAHit(t *testing.T) {
	const rebuild = "SELECT name FROM products WHERE id = 7"
	w := &pileWatch{id: "7", onHit: map[uint64]bool{}, piles: map[uint64]pile{}}
	look := func(copies int) { w.note(map[string]int{rebuild: copies}, w.moves) }
	w.enter(keyMissing)
	look(10)
	w.enter(keyBack)
	look(1)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if w.drain(ended, time.Hour) == nil {
		t.Error("did not wait for a rebuild that is running")
	}
	w.note(nil, w.moves)
	must(t, w.drain(ended, time.Hour))
	if got := w.take(); got.rebuilds.Value != 10 {
		t.Errorf("counted %+v", got)
	}

	look(1)
	w.enter(keyMissing)
	look(10)
	if got := w.take(); got.rebuilds.Value != 0 {
		t.Errorf("counted %+v of a statement that runs on a hit", got)
	}
}

func TestOneRebuildInEachInstanceIsToldFromAStampede(t *testing.T) {
	for name, c := range map[string]struct {
		first, last count
		capped      bool
	}{
		"four instances":   {count{rebuilds: Estimate{4, 0.1}}, count{rebuilds: Estimate{4, 0.1}}, true},
		"a stampede":       {count{rebuilds: Estimate{Value: 4}}, count{rebuilds: Estimate{Value: 20}}, false},
		"only a floor":     {count{rebuilds: Estimate{Value: 4}}, count{rebuilds: Estimate{Value: 4}, atLeast: true}, false},
		"drowned in noise": {count{rebuilds: Estimate{Value: 4}}, count{rebuilds: Estimate{4, 30}}, false},
	} {
		r := run{Drill: &Drill{opts: Options{Kind: triage.Breakdown}}, rebuildCost: 1}
		for i, counted := range []count{c.first, c.last} {
			r.result.Steps = append(r.result.Steps, Step{Concurrency: 10 + 40*i, Units: 1, Requests: 1, calls: Estimate{Value: 1}, count: counted, Reads: counted.rebuilds})
		}
		r.judge()
		if want(t, r.result, NotProtected); strings.Contains(say(r.result.Notes...), "near 4 while the callers rose from 10 to 50") != c.capped {
			t.Errorf("%s: %s", name, say(r.result.Notes...))
		}
	}
}

// No rule could tell from product_lamp alone where its id begins.
func TestTheFamilyIsLearnedFromManyKeys(t *testing.T) {
	t.Parallel()
	b := newBed(t, bedtest.MariaDB(t), demo.Options{})
	must(t, b.cache.FlushAll(t.Context()).Err())
	const letters = "bcdfghklmnprstvz"
	for i := range 600 {
		slug := fmt.Sprintf("%ca%ce-%co%cu%ci", letters[i%16], letters[i/16%16], letters[(i/256+i+i/16)%16], letters[i*7%16], letters[i/3%16])
		must(t, b.cache.Set(t.Context(), "shop:1:product_"+slug, "row", time.Hour+rand.N(time.Hour)).Err())
	}
	o := b.quick(triage.Avalanche)
	o.Allow = []string{AllowUnverified}
	o.Key, o.Calm = "shop:1:product_babe-bobubi", learningTime
	d := b.prepare(o)
	if said := say(d.Plan.Steps...); len(d.cohort) != o.Count || !strings.Contains(said, "to be babe-bobubi, and its family to be shop:1:product_{id}") {
		t.Errorf("%d keys: %s", len(d.cohort), said)
	}
}
