package mitigate

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// farID is too far above the products to pass as new.
const farID = 900_000

// eachForm runs a test on a filter of each form, on a server that keeps its data over a restart. build builds it again.
func eachForm(t *testing.T, test func(t *testing.T, l *lab, build func())) {
	t.Parallel()
	run := func(t *testing.T, l *lab, deletable string) {
		build := func() { l.apply(l.planBloom("deletable", deletable), applied) }
		build()
		test(t, l, build)
	}
	t.Run("bitmap", func(t *testing.T) { run(t, newLab(t, "--dbfilename", "kept.rdb"), No) })
	t.Run("deletable", func(t *testing.T) { run(t, newLab(t, "--dbfilename", "kept.rdb"), Yes) })
	t.Run("Kvrocks", func(t *testing.T) {
		t.Parallel()
		run(t, kvrocksLab(t, bedtest.Shared(t, testbed.AnyFlavor), "--dir", t.TempDir()), No)
	})
}

func (l *lab) onKvrocks() bool { return strings.HasSuffix(l.t.Name(), "Kvrocks") }

// restart brings Redis back from its last SAVE, and Kvrocks from its disk.
func (l *lab) restart() {
	l.t.Helper()
	get(0, l.server.Restart(l.ctx))(l.t)
	if !l.onKvrocks() {
		grant(l.t, bedtest.Client(l.t, l.server))
	}
}

func (l *lab) ask(client redis.Cmdable, script string, id int) int {
	l.t.Helper()
	return get(client.Eval(l.ctx, script, []string{filterKey}, id).Int())(l.t)
}

// olderScript is as applications have deployed it.
func olderScript(t *testing.T, name string) string {
	return string(get(os.ReadFile("../recipes/testdata/" + name + ".lua"))(t))
}

func TestAFilterRefusesNothingAfterARestart(t *testing.T) {
	eachForm(t, func(t *testing.T, l *lab, build func()) {
		same(t, "an absent id", l.ask(l.redis, recipes.BloomCheckLua, farID), 0)
		if !l.onKvrocks() {
			l.do("SAVE")
			l.addID(farID, filterKey, buildingKey)
		}
		l.restart()
		same(t, "the filter is back", l.redis.Exists(l.ctx, filterKey).Val(), 1)
		l.filterIsOff()
		build()
		same(t, "an absent id, after the next build", l.ask(l.redis, recipes.BloomCheckLua, farID), 0)

		l.apply(l.planBloom("untied", Yes), applied)
		if !l.onKvrocks() {
			l.do("SAVE")
		}
		l.restart()
		same(t, "an absent id, to a filter that is not tied", l.ask(l.redis, recipes.BloomCheckLua, farID), 0)
	})
}

func TestAFilterRefusesNothingOnAReplicaOrAfterAFailover(t *testing.T) {
	l := newLab(t, "--repl-diskless-sync-delay", "0")
	l.apply(l.planBloom(), applied)
	other := bedtest.Redis(t, "--repl-diskless-sync-delay", "0")
	replica := bedtest.Client(t, other)
	follow := func(client redis.UniversalClient, primary *testbed.Redis) {
		do(t, client, fmt.Sprint("REPLICAOF 127.0.0.1 ", primary.Port))
		bedtest.Eventually(t, "the copy", func() bool {
			return strings.Contains(client.Info(l.ctx, "replication").Val(), "master_link_status:up")
		})
	}
	follow(replica, l.server)
	same(t, "on a primary that has gained a replica", l.ask(l.redis, recipes.BloomCheckLua, farID), 0)
	same(t, "on the replica, which may lag", l.ask(replica, recipes.BloomCheckLua, farID), 2)
	same(t, "a real id on the replica", l.ask(replica, recipes.BloomCheckLua, 7), 1)
	do(t, replica, "REPLICAOF NO ONE")
	l.addID(farID, filterKey, buildingKey) // The old primary still takes writes.
	same(t, "on the promoted replica", l.ask(replica, recipes.BloomCheckLua, farID), 2)
	follow(l.redis, other)
	l.do("REPLICAOF NO ONE")
	same(t, "on the first process, which leads again", l.ask(l.redis, recipes.BloomCheckLua, farID), 2)
}

func TestAFilterRefusesNothingToAnAccountWithoutINFO(t *testing.T) {
	l := newLab(t)
	l.apply(l.planBloom(), applied)
	l.do("ACL SETUSER app on >pw ~* +@all -@dangerous")
	app := redis.NewClient(&redis.Options{Addr: l.server.Addr, Username: "app", Password: "pw"})
	defer app.Close()
	same(t, "without INFO", l.ask(app, recipes.BloomCheckLua, farID), 2)
	l.do("ACL SETUSER app +info")
	same(t, "with it", l.ask(app, recipes.BloomCheckLua, farID), 0)

	l.tap.rewrite("\nrun_id:", "\nrun_xx:") // as behind a proxy, whose INFO is not what a script sees
	l.apply(l.planBloom(), triage.Failed, "set untied")
	l.apply(l.planBloom("untied", Yes), applied)
}

func TestAFullRedisGetsNoRowRefused(t *testing.T) {
	for _, deletable := range []string{No, Yes} {
		t.Run("deletable="+deletable, func(t *testing.T) {
			l := newLab(t)
			for _, act := range []func(){
				func() { l.addID(farID, filterKey, buildingKey) },
				func() { l.apply(l.plan(triage.Undo), triage.Worked) },
			} {
				l.apply(l.planBloom("deletable", deletable), applied)
				l.do("CONFIG SET maxmemory 1")
				act()
				l.filterIsOff()
				l.do("CONFIG SET maxmemory 0")
			}
		})
	}
}

func TestUndoSwitchesOffAFilterThatARestartBroughtBack(t *testing.T) {
	l, older := newLab(t, "--dbfilename", "kept.rdb"), olderScript(t, "check-v2")
	l.apply(l.planBloom(), applied)
	l.do("SAVE")
	l.apply(l.plan(triage.Undo), triage.Worked)
	l.restart()
	same(t, "the older check, before undo", l.ask(l.redis, older, farID), 0)
	l.apply(l.plan(triage.Undo), triage.Worked)
	same(t, "after it", l.ask(l.redis, older, farID), 2)
}

func TestRowsThatNoWriterAddsAreNotRefused(t *testing.T) {
	eachForm(t, func(t *testing.T, l *lab, _ func()) {
		rejected, _, _ := l.filterSays(1, products+1000)
		same(t, "new ids that are refused", rejected, 0)
		filter := &recipes.Filter{Redis: l.redis, Key: filterKey, Building: buildingKey}
		read := filter.Guard(func(context.Context, string) ([]byte, error) { return []byte("row"), nil })
		// The table grows far beyond the first margin, and a few of its new rows are read.
		for id := products + 900; id < 10_000; id += 900 {
			if _, err := read(l.ctx, strconv.Itoa(id)); err != nil {
				t.Fatalf("row %d: %v", id, err)
			}
		}
		rejected, _, _ = l.filterSays(9000, 10_000)
		same(t, "later ids that are refused", rejected, 0)
		if rejected, _, _ := l.filterSays(20_001, 21_000); rejected < 990 {
			t.Errorf("only %d of 1,000 ids far above the largest are refused", rejected)
		}
	})
}

func TestDeployedScriptsWorkOnASealedFilter(t *testing.T) {
	eachForm(t, func(t *testing.T, l *lab, _ func()) {
		check, deletable := olderScript(t, "check-v2"), strings.HasSuffix(t.Name(), "deletable")
		same(t, "a real id", l.ask(l.redis, check, 7), 1)
		for i, add := range []string{olderScript(t, "add-v2"), olderScript(t, "add-v1"), recipes.BloomAddLua} {
			same(t, "an absent id", l.ask(l.redis, check, farID+i), 0)
			same(t, "filters that took it", l.ask(l.redis, add, farID+i), 1)
			same(t, "then, to the older check", l.ask(l.redis, check, farID+i), 1)
			same(t, "and to the current one", l.ask(l.redis, recipes.BloomCheckLua, farID+i), 1)
		}
		same(t, "the older script removes", l.ask(l.redis, olderScript(t, "remove-v2"), 7) == 1, deletable)
	})
}
