//go:build fixes

package fixes

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
	"github.com/cachetriage/cachetriage/tools/lab"
)

// A fault is brought on an application. It returns what was measured, and whether that shows the fault.
type fault func(r rig) (seen string, holds bool)

var faults = map[recipes.Kind]fault{
	recipes.KindLock: stampede, recipes.KindNull: absentRow, recipes.KindJitter: fillTogether,
	recipes.KindBreaker: coldCache, recipes.KindTimeout: redisAway, recipes.KindLogical: expiry,
}

// readsPerSecond is the breaker's cap.
const readsPerSecond = 10

func TestFaultsGo(t *testing.T) {
	db := startDatabase(t)
	for _, fix := range recipes.Fixes() {
		// The Go runs in the tests of its own package, and nginx and Rails have tests of their own here.
		if fix.Check != recipes.Ran || slices.Contains([]recipes.Target{recipes.Go, recipes.Nginx, recipes.Rails}, fix.Target) {
			continue
		}
		t.Run(string(fix.Target)+"/"+string(fix.Kind), func(t *testing.T) {
			app, bring := applications[fix.Target], faults[fix.Kind]
			if app.site == nil || bring == nil {
				t.Fatal("it is said to have been run, but has no trial")
			}
			for _, with := range []struct{ name, text string }{{"before", ""}, {"after", render(t, fix, recipes.Params{Rate: readsPerSecond})}} {
				t.Run(with.name, func(t *testing.T) {
					sources := copyOf(t, app.site.Framework)
					app.paste(sources, fix.Kind, with.text)
					r := startRig(t, db, app.site, sources.path)
					if app.calls && with.text != "" {
						r.tryCalls()
					}
					seen, holds := bring(r)
					if t.Log(seen); holds != (with.text == "") {
						t.Errorf("the fault holds: %t", holds)
					}
				})
			}
		})
	}
}

func stampede(r rig) (string, bool) {
	const requests, row = 24, 7
	must(r.t, r.site.SetRebuild(r.t.Context(), r.db.Admin, row, time.Second))
	defer func() { must(r.t, r.site.ResetRebuilds(r.t.Context(), r.db.Admin)) }()
	reads := r.reads(func() { r.visitAll(requests, requests, sameRow(row)) })
	must(r.t, r.cache.ConfigResetStat(r.t.Context()).Err())
	r.visitAll(requests, 1, sameRow(row))
	if stats := r.cache.InfoMap(r.t.Context(), "stats").Item("Stats", "keyspace_misses"); stats != "0" {
		r.t.Errorf("%d hits counted as %s misses", requests, stats)
	}
	// An absent row fills nothing in some frameworks, and must still free its lock.
	if answered := r.visit(3, 1, sameRow(lab.FirstAbsent), 3*time.Second); answered != 3 {
		r.t.Errorf("%d of 3 requests for an absent row were answered", answered)
	}
	return fmt.Sprintf("%d requests at once: %d reads", requests, reads), reads != 1
}

func expiry(r rig) (string, bool) {
	const requests, row = 24, 7
	r.visitAll(1, 1, sameRow(row))
	// One TTL passes.
	for _, key := range r.mainKeys() {
		must(r.t, r.cache.PExpire(r.t.Context(), key, r.cache.PTTL(r.t.Context(), key).Val()-ttl).Err())
	}
	must(r.t, r.site.SetRebuild(r.t.Context(), r.db.Admin, row, time.Second))
	defer func() { must(r.t, r.site.ResetRebuilds(r.t.Context(), r.db.Admin)) }()
	reads := r.reads(func() { r.visitAll(requests, requests, sameRow(row)) })
	return fmt.Sprintf("%d requests at once: %d reads", requests, reads), reads != 1
}

// A marker that lasts as long as a row is a fault too: it hides the row once it is inserted.
func absentRow(r rig) (string, bool) {
	const requests = 30
	reads := r.reads(func() { r.visitAll(requests, 1, sameRow(lab.FirstAbsent)) })
	marker := slices.Max(append(r.ttls(), 0))
	if r.visitAll(2, 1, sameRow(7)); slices.Max(r.ttls()) < ttl-time.Minute {
		r.t.Error("a row's TTL was cut")
	}
	return fmt.Sprintf("%d requests: %d reads, a marker for %s", requests, reads, marker.Round(time.Second)), reads != 1 || marker > time.Minute
}

func fillTogether(r rig) (string, bool) {
	const pages, window = 100, 10 * time.Second
	r.visitAll(pages, 4, eachRow)
	left, most := r.ttls(), 0
	slices.Sort(left)
	if len(left) != pages || left[0] < ttl-time.Minute || left[pages-1] > ttl+ttl/10 {
		r.t.Fatalf("the TTLs are %v", left)
	}
	for i, from := range left {
		end, _ := slices.BinarySearch(left, from+window)
		most = max(most, end-i)
	}
	if reads := r.reads(func() { r.visitAll(pages, 4, eachRow) }); reads > 0 {
		r.t.Errorf("%d cached pages were read again", reads)
	}
	return fmt.Sprintf("%d of %d keys expire within %s", most, pages, window), most > pages/4
}

func coldCache(r rig) (string, bool) {
	const pages, cached = 300, 1000
	bedtest.Eventually(r.t, "a cached page", func() bool { return r.visit(1, 1, sameRow(cached), time.Minute) == 1 })
	var took time.Duration
	reads := r.reads(func() {
		start := time.Now()
		r.visit(pages, 8, eachRow, time.Minute)
		took = time.Since(start)
	})
	r.visitAll(5*readsPerSecond, 8, sameRow(cached))
	bedtest.Eventually(r.t, "a miss to pass again", func() bool { return r.visit(1, 1, sameRow(cached+1), time.Minute) == 1 })
	// The traffic may reach into one more second at each end.
	allowed := readsPerSecond * (took.Seconds() + 2)
	return fmt.Sprintf("%d cold pages in %.1f s: %d reads", pages, took.Seconds(), reads), float64(reads) > allowed
}

func redisAway(r rig) (string, bool) {
	const requests, patience = 4, 3 * time.Second
	r.redis.Freeze()
	frozen := r.visit(requests, requests, eachRow, patience)
	r.redis.Kill()
	dead := r.visit(requests, requests, eachRow, patience)
	return fmt.Sprintf("of %d requests, %d answered with Redis frozen and %d with it dead", requests, frozen, dead), min(frozen, dead) < requests
}
