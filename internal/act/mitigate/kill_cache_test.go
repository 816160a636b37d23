package mitigate

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// emptyResult is PHP's empty array, in an envelope that makes it no usual marker.
const emptyResult = `a:1:{s:5:"posts";a:0:{}}`

// rebuilding starts six requests that read product 7, and that call ended when their read does.
func (l *lab) rebuilding(ended func()) []int64 {
	ids := l.pileUpThen(6, ended, l.slowRead(7))
	l.age(ids)
	return ids
}

func (l *lab) planWatchedKill(fields ...string) triage.Plan {
	l.t.Helper()
	return l.plan(triage.Kill, append(fields, "match", " "+l.db.Name+".")...)
}

func TestKillStopsWhereTheApplicationCachesFailures(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		key     string
		prepare func(*lab) triage.Plan
		write   string
	}{
		"the config's key": {key(7), func(l *lab) triage.Plan { return l.planWatchedKill() }, "SET %s %s EX 600"},
		"the finding's key, added with no TTL": {"posts:9f2c", func(l *lab) triage.Plan {
			f := &triage.Finding{Kind: triage.Breakdown, Keys: []string{"posts:9f2c"}, Queries: []triage.Query{{Shape: sqltext.Parse(l.slowRead(7)).Shape}}}
			return l.planFor(f, triage.Kill, "match", " "+l.db.Name+".")
		}, "SET %s %s NX"},
		"a named key, over a good value": {"page:7", func(l *lab) triage.Plan {
			l.do("HSET page:7 body good")
			return l.planWatchedKill("keys", "page:7")
		}, "HSET %s body %s"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			pile := l.rebuilding(func() { l.do(fmt.Sprintf(c.write, c.key, emptyResult)) })
			l.apply(c.prepare(l), triage.Failed, "caches a failed read", c.key, "Killed 1 read")
			l.absent(c.key)
			l.left("the pile", pile, 5)
			l.blocked(l.plan(triage.Kill), "has cached a killed read")
		})
	}
}

func TestKillTakesOutAFailureThatIsCachedLate(t *testing.T) {
	l := newLab(t)
	var killed atomic.Int32
	l.rebuilding(func() {
		if killed.Add(1) == 3 { // The first request's client had gone.
			l.do("SET product:7 " + emptyResult)
		}
	})
	l.apply(l.planWatchedKill(), triage.CannotTell, "may be a cached failure", "Killed 3 reads")
	l.absent(key(7))
}

func TestKillGoesOnWhenASparedReadFillsTheKey(t *testing.T) {
	l := newLab(t)
	var started atomic.Pointer[[]int64]
	var ended atomic.Int32
	pile := l.rebuilding(func() {
		switch ended.Add(1) {
		case 1: // As the first is killed, the oldest finishes.
			l.exec(fmt.Sprint("KILL QUERY ", (*started.Load())[0]))
		case 2:
			l.redis.Set(context.Background(), key(7), row(7, 100), time.Hour)
		}
	})
	started.Store(&pile)
	l.apply(l.planWatchedKill("spare", "1"), applied, "Killed 4 reads")
	l.left("the pile", pile, 1)
}

func TestKillRefusesWhereItCannotWatchTheKey(t *testing.T) {
	l := newLab(t)
	pile := l.rebuilding(func() {})

	// Redis 6.2 cannot be asked for its grants, so it is tried before the first kill.
	plan := l.planWatchedKill()
	l.holds(sheet(plan), "watches product:7")
	l.do("ACL SETUSER cachetriage -unlink")
	l.apply(plan, triage.Failed)
	l.do("ACL SETUSER cachetriage +unlink -type")
	l.blocked(l.planWatchedKill(), "set unwatched")
	l.do("ACL SETUSER cachetriage +type")

	l.cache(7, 7, time.Hour) // So this pile is not for lack of it.
	plan = l.planWatchedKill()
	l.blocked(plan, "set keys", "set unwatched")
	same(t, "the field asked for", plan.Asks, "keys")
	l.do("RPUSH feed:7 x")
	l.blocked(l.planWatchedKill("keys", "feed:7"), "neither a string nor a hash")

	l.server.Kill()
	l.blocked(l.planWatchedKill("keys", key(7)), "set unwatched")
	l.Targets.Redis = nil
	l.blocked(l.planWatchedKill("keys", key(7)), "--redis", "set unwatched")
	l.left("the pile", pile, 6)
}

func TestKillHasWorkedOnlyIfItsKeyIsFilled(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fields []string
		value  string
		want   triage.Outcome
	}{
		"filled":    {[]string{"keys", key(7)}, row(7, 100), triage.Worked},
		"a marker":  {[]string{"keys", key(7)}, marker, triage.CannotTell},
		"a typo":    {[]string{"keys", "prodcut:7"}, row(7, 100), triage.CannotTell},
		"unwatched": {[]string{"unwatched", Yes}, row(7, 100), triage.CannotTell},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.Config.Caches = []config.Cache{{Key: "product:{id}", Null: new(marker)}}
			var running atomic.Int32
			running.Store(6)
			l.rebuilding(func() { running.Add(-1) })
			l.redis.Set(l.ctx, key(7), c.value, time.Hour)
			l.meanwhile(func() {
				l.Observe(runningFrame(float64(running.Load())))
				time.Sleep(100 * time.Millisecond)
			})
			bedtest.Eventually(t, "a frame", l.Frames.Watched)
			plan := l.planWatchedKill(append(c.fields, "spare", "1")...)
			l.apply(plan, c.want, "running threads 6 → 1")
			same(t, "it says why", strings.Contains(english.Msg(l.runOf(plan).Text), "cached failure"), c.want != triage.Worked)
		})
	}
}

func runningFrame(threads float64) triage.Frame {
	node := triage.Node{Source: triage.MySQL, Status: triage.Up}
	node.Metrics[triage.Running] = triage.Of(threads)
	return triage.Frame{Sample: triage.Sample{At: time.Now(), Span: 100 * time.Millisecond, Nodes: []triage.Node{node}}}
}

func TestKillStopsWhenItLosesSightOfTheKey(t *testing.T) {
	l := newLab(t)
	pile := l.rebuilding(l.server.Kill)
	l.apply(l.planWatchedKill(), triage.Failed, "broke off", "Killed 1 read")
	l.left("the pile", pile, 5)
}
