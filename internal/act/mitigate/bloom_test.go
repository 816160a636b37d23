package mitigate

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/act/backfill"
	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// kvrocksLab has BF.*, and no ACLs.
func kvrocksLab(t testing.TB, db *bedtest.Database, args ...string) *lab {
	server := bedtest.Kvrocks(t, args...)
	tap := newTap(t, server.Addr)
	l := labWith(t, db, bedtest.Client(t, server), tap.Addr().String())
	l.server, l.tap = server, tap
	return l
}

func eachFormat(t *testing.T, test func(t *testing.T, l *lab)) {
	t.Parallel()
	t.Run("bitmap", func(t *testing.T) { test(t, newLab(t)) })
	t.Run("Kvrocks", func(t *testing.T) {
		t.Parallel()
		test(t, kvrocksLab(t, bedtest.Shared(t, testbed.AnyFlavor)))
	})
}

func (l *lab) planBloom(fields ...string) triage.Plan {
	l.t.Helper()
	return l.plan(triage.Bloom, append(fields, "pattern", "product:*")...)
}

// filterSays counts the applications' check's answers about a range of ids. An id that passes only as new is not counted.
func (l *lab) filterSays(from, to int) (rejected, passed, unusable int) {
	l.t.Helper()
	script := redis.NewScript(recipes.BloomCheckLua)
	get(script.Load(l.ctx, l.redis).Result())(l.t)
	var answers [4]int
	for _, cmd := range get(l.redis.Pipelined(l.ctx, func(p redis.Pipeliner) error {
		for id := from; id <= to; id++ {
			script.EvalSha(l.ctx, p, []string{filterKey}, id)
		}
		return nil
	}))(l.t) {
		answers[get(cmd.(*redis.Cmd).Int())(l.t)]++
	}
	return answers[0], answers[1], answers[2]
}

func (l *lab) allPass(from, to int) {
	l.t.Helper()
	_, passed, _ := l.filterSays(from, to)
	same(l.t, fmt.Sprintf("ids from %d to %d that pass", from, to), passed, to-from+1)
}

func (l *lab) filterIsOff() {
	l.t.Helper()
	_, _, unusable := l.filterSays(900_000, 900_000)
	same(l.t, "the filter is off", unusable, 1)
}

func (l *lab) addID(id int, keys ...string) {
	if err := l.redis.Eval(context.Background(), recipes.BloomAddLua, keys, id).Err(); err != nil {
		l.t.Error(err)
	}
}

func TestBloomBuildsRebuildsAndIsUndone(t *testing.T) {
	eachFormat(t, func(t *testing.T, l *lab) {
		l.insert(products+1, backfill.IDPage+500)
		plan := l.planBloom()
		l.holds(sheet(plan), "KB in Redis: 10,500 ids", "just above the largest pass", "unless the application checks it")
		same(t, "the format is BF.*", field(plan, "format") == "bf", strings.HasSuffix(t.Name(), "Kvrocks"))
		l.tap.before(swapping, func() { l.absent(filterKey) })
		l.apply(plan, applied, "with 10,500 ids")
		l.lives(filterKey, -1, -1)
		l.absent(buildingKey)
		l.allPass(backfill.IDPage-500, backfill.IDPage+500)
		if rejected, _, _ := l.filterSays(50_001, 51_000); rejected < 990 {
			t.Errorf("only %d of 1,000 absent ids are rejected", rejected)
		}

		l.exec("DELETE FROM products WHERE id > 500")
		l.apply(l.planBloom("every-writer-adds", Yes), applied, "with 500 ids")
		if rejected, _, _ := l.filterSays(501, 1500); rejected < 990 {
			t.Errorf("only %d of 1,000 deleted ids are rejected", rejected)
		}
		l.apply(l.plan(triage.Undo), triage.Worked)
		l.filterIsOff()
		same(t, "the key is still there", l.redis.Exists(l.ctx, filterKey).Val(), 1)
		l.apply(l.planBloom(), applied)
		l.allPass(1, 500)
	})
}

func TestBloomLosesNoRowInsertedDuringTheBuild(t *testing.T) {
	eachFormat(t, func(t *testing.T, l *lab) {
		l.exec("DELETE FROM products WHERE id IN (5, 6)")
		l.apply(l.planBloom(), applied)
		next := 1000
		stop := l.meanwhile(func() {
			if next < 1800 {
				l.insert(next, next)
				l.addID(next, filterKey, buildingKey)
				next++
			}
		})
		// Low ids that commit after the scan: one writer adds only to the live filter, and one id is only added.
		l.tap.before(swapping, func() {
			l.insert(5, 5)
			l.addID(5, filterKey)
			l.addID(6, filterKey, buildingKey)
		})
		l.apply(l.planBloom(), applied)
		stop()
		l.allPass(1, products)
		l.allPass(1000, next-1)
	})
}

// removeID reports whether the applications' script removed the id.
func (l *lab) removeID(id int) bool {
	removed, err := l.redis.Eval(context.Background(), recipes.BloomRemoveLua, []string{filterKey}, id).Bool()
	if err != nil {
		l.t.Error(err)
	}
	return removed
}

func TestADeletableFilterForgetsIDs(t *testing.T) {
	eachFormat(t, func(t *testing.T, l *lab) {
		l.blocked(l.planBloom("deletable", Yes, "format", "bf"), "choose from bitmap")
		plan := l.planBloom("deletable", Yes, "every-writer-adds", Yes)
		l.holds(sheet(plan), "ends all removes", "0.1% of such ids")
		l.apply(plan, applied, "with 100 ids")
		l.lives(filterKey, -1, -1)
		l.addID(101, filterKey, buildingKey)
		for id := 51; id <= 101; id++ {
			same(t, fmt.Sprint("removing ", id), l.removeID(id), true)
		}
		l.allPass(1, 50)
		rejected, _, _ := l.filterSays(51, 101)
		same(t, "removed ids that are refused", rejected, 51)

		same(t, "a rebuild is deletable", field(l.planBloom(), "deletable"), Yes)
		l.apply(l.plan(triage.Undo), triage.Worked)
		l.filterIsOff()
		l.apply(l.planBloom("deletable", No), applied)
		same(t, "removing from a plain filter", l.removeID(1), false)
		l.allPass(1, products)
	})
}

func TestADeletableFilterLosesNoRowDuringARebuild(t *testing.T) {
	l := newLab(t)
	l.apply(l.planBloom("deletable", Yes), applied)
	l.tap.before(uploading, func() {
		l.insert(200, 200) // after the scan
		l.addID(200, filterKey, buildingKey)
		l.insert(201, 201)
		l.addID(201, filterKey) // by a writer that does not know the building key
		l.exec("DELETE FROM products WHERE id = 1")
		l.removeID(1)
		l.tap.before("at, at) == '1'", func() { same(t, "a remove before the build has ended", l.removeID(2), false) })
	})
	l.apply(l.planBloom(), applied)
	l.allPass(2, products)
	for id := 2; id <= products; id++ {
		same(t, fmt.Sprint("removing ", id), l.removeID(id), true)
	}
	l.allPass(200, 201)
}

func TestBloomKeepsBitsAddedBeforeItsUpload(t *testing.T) {
	l := newLab(t)
	l.tap.before(uploading, func() {
		for id := 2000; id <= 2300; id++ {
			l.addID(id, filterKey, buildingKey)
		}
	})
	l.apply(l.planBloom(), applied)
	l.allPass(1, products)
	l.allPass(2000, 2300)
}

func TestBloomExposesNothingHalfBuilt(t *testing.T) {
	eachFormat(t, func(t *testing.T, l *lab) {
		for _, moment := range []string{readying, swapping} {
			l.tap.before(moment, func() {
				l.lives(buildingKey, 0, 30*time.Second)
				l.do("DEL " + buildingKey)
			})
			l.apply(l.planBloom(), triage.Failed, "nothing was swapped in")
			l.absent(filterKey)
			l.absent(buildingKey)
		}
		other := l.colleague()
		theirs := other.planBloom()
		l.tap.before(swapping, func() { other.apply(theirs, triage.Failed, "another build is running") })
		l.apply(l.planBloom(), applied)
		l.allPass(1, products)

		// Without the second pass it may lack rows.
		l.tap.before(swapping, func() { l.exec("RENAME TABLE products TO gone") })
		l.apply(l.planBloom(), triage.Failed, "switched off")
		l.filterIsOff()
	})
}

func TestBloomIsCheckedBeforeTheSwap(t *testing.T) {
	l := newLab(t)
	l.tap.before(readying, func() { l.redis.SetRange(l.ctx, buildingKey, recipes.BloomHeaderLen, string(make([]byte, 500))) })
	l.apply(l.planBloom(), triage.Failed, "failed its check")
	plan := l.planBloom()
	l.insert(products+1, 9000) // It outgrows its size.
	l.apply(plan, triage.Failed, "failed its check")
	l.absent(filterKey)
	l.absent(buildingKey)
}

func TestBloomReplacesNoFilterButItsOwn(t *testing.T) {
	eachFormat(t, func(t *testing.T, l *lab) {
		theirs := []string{"SETBIT " + filterKey + " 999 1", "SADD " + filterKey + " 1"}
		if field(l.planBloom(), "format") == "bf" {
			theirs = []string{"BF.ADD " + filterKey + " 1"}
		}
		for _, command := range theirs {
			l.tap.before(swapping, func() { l.do(command) })
			l.apply(l.planBloom(), triage.Failed, "not built by cachetriage")
			l.blocked(l.planBloom(), "not built by cachetriage")
			l.apply(l.plan(triage.Undo), triage.NoEffect)
			l.do("DEL " + filterKey)
		}
	})
}

func TestBloomRefusals(t *testing.T) {
	eachFlavor(t, func(t *testing.T, l *lab) {
		l.blocked(l.planBloom("ids", "SELECT id FROM products WHERE id < 0"), "refuse every request")
		l.blocked(l.planBloom("ids", "SELECT id, name FROM products"), "one column")
		l.blocked(l.planBloom("error-rate", "90%"), "at most 20%")
		l.blocked(l.planBloom("format", "bf"), "choose from bitmap")
		l.blocked(l.planBloom("filter", "a{}b"), "cluster slot")
		l.blocked(l.planBloom("ids", "SELECT name FROM products"), "any case or accent")
		l.blocked(l.planBloom("ids", "SELECT name COLLATE utf8mb4_bin AS name FROM (SELECT CONVERT(name USING utf8mb4) AS name FROM products) p"), "no live key shows")
		l.blocked(l.planBloom("ids", "SELECT name FROM products", "normalised", Yes), "set every-writer-adds")
		l.apply(l.planBloom("ids", "SELECT name FROM products", "normalised", Yes, "every-writer-adds", Yes), applied, "100 ids")
		l.apply(l.planBloom("ids", "SELECT name FROM products", "normalised", Yes), applied, "100 ids") // a rebuild
		l.cache(1, 5, time.Hour)
		l.blocked(l.planBloom("ids", "SELECT id FROM products WHERE id > 50"), "wrong table or column")
		l.exec("CREATE TABLE users (id INT PRIMARY KEY)")
		l.blocked(l.planBloom("ids", "SELECT id FROM users"), "GRANT SELECT ON `"+l.db.Name+"`.users")

		// With no config, the table and the column come from the finding. Long ids keep every digit.
		const long = 1<<53 + 1
		l.insert(long, long)
		l.Config.Caches = nil
		plan := l.planFor(&triage.Finding{Kind: triage.Penetration, Queries: []triage.Query{{Shape: productQuery, Table: "products", Column: "id"}}}, triage.Bloom)
		same(t, "the ids", field(plan, "ids"), "SELECT id FROM products")
		l.apply(plan, applied)
		l.allPass(long, long)
	})
}

// BenchmarkBloomMillion plans, loads, checks, swaps and rescans a million ids.
func BenchmarkBloomMillion(b *testing.B) {
	db := bedtest.Shared(b, testbed.AnyFlavor)
	l := labOn(b, db)
	l.insert(products+1, 1_000_000)
	servers := map[string]*lab{"bitmap": l, "bf": kvrocksLab(b, bedtest.Shared(b, testbed.AnyFlavor))}
	servers["bf"].Targets.MySQL = l.Targets.MySQL
	for _, format := range []string{"bitmap", "bf"} {
		b.Run(format, func(b *testing.B) {
			l := servers[format]
			for b.Loop() {
				l.apply(l.planBloom(), applied, "1,000,000 ids")
			}
			b.ReportMetric(1e6*float64(b.N)/b.Elapsed().Seconds(), "ids/s")
		})
	}
}
