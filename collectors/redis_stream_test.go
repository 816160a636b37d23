package collectors

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// releasedACL is the least that the first release documented, with the optional +monitor.
var releasedACL = strings.Fields(`on >pw ~* resetchannels &__redis__:invalidate -@all +info +ping +select +scan +pttl +type
	+object|freq +slowlog|get +client|id +client|tracking +subscribe +unsubscribe +cluster|nodes +monitor`)

func clientsShow(t *testing.T, c *redis.Client, text string) bool {
	return strings.Contains(c.Info(t.Context(), "clients").Val()+c.ClientList(t.Context()).Val(), text)
}

func (r *rig) untilHeard(c *redis.Client, key, family string) {
	r.t.Helper()
	r.until("a write of "+key, func(s triage.Sample) bool {
		c.Set(r.t.Context(), key, "v", 0)
		return s.Detail.Writes != nil && slices.ContainsFunc(s.Detail.Writes.Families, func(f triage.FamilyWrites) bool { return f.Family == family })
	})
}

func TestRedisEndsStreamsWhoseTunnelHasStalled(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c, tunnel := bedtest.Client(t, server), bedtest.Proxy(t, server.Addr)
	r := watch(t, tunnel.Addr)
	r.untilHeard(c, "k:1", "k:*")
	go func() { _, _ = r.Capture(t.Context()) }()
	bedtest.Eventually(t, "MONITOR to begin", func() bool { return clientsShow(t, c, "flags=O") })
	tunnel.Silence()
	bedtest.Eventually(t, "both streams to end", func() bool { return clientsShow(t, c, "tracking_clients:0") && !clientsShow(t, c, "flags=O") })
	tunnel.Restore()
	r.untilHeard(c, "k:1", "k:*")
}

func TestWithoutALeaseNoStreamRuns(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	must(c.ACLSetUser(t.Context(), "u", releasedACL...).Result())
	r := watch(t, "redis://u:pw@"+server.Addr)
	gap, told := r.untilGap(triage.EvidenceKeyWrites, "gap.stream-needs-lease")
	contains(t, told, "ACL SETUSER u +wait")
	if gap.Partial || !clientsShow(t, c, "tracking_clients:0") {
		t.Errorf("%+v: %s", gap, c.ClientList(t.Context()).Val())
	}
	contains(t, r.whyNoCapture(), "ACL SETUSER u", "+wait")

	must(c.ACLSetUser(t.Context(), "u", "+wait").Result())
	r = watch(t, "redis://u:pw@"+server.Addr)
	r.untilHeard(c, "k:1", "k:*")
	if slices.ContainsFunc(r.last.Missing, func(g triage.Gap) bool { return g.Evidence == triage.EvidenceKeyWrites }) {
		t.Error(describe(r.last))
	}
	must(r.Capture(t.Context()))
}

func TestAWaitThatReturnsAtOnceIsNoLeaseHoweverSlowTheLink(t *testing.T) {
	t.Parallel()
	const info = "keyspace_hits:0\r\nmaxmemory:0\r\n"
	tunnel := bedtest.Proxy(t, fakeRedis(t, func(command string) string {
		switch command {
		case "INFO":
			return "$" + strconv.Itoa(len(info)) + "\r\n" + info
		case "HELLO", "CLIENT", "PING":
			return "+OK"
		case "WAIT":
			return ":0"
		}
		return "-ERR unknown command"
	}))
	tunnel.Delay(16 * time.Millisecond)
	// A starved machine can make one trial look like a lease, so each poll starts another watcher.
	var watchers []*rig
	bedtest.Eventually(t, "WAIT to be found wanting", func() bool {
		if len(watchers) < 5 {
			watchers = append(watchers, watch(t, tunnel.Addr))
		}
		return slices.ContainsFunc(watchers, func(r *rig) bool { return strings.Contains(describe(r.poll()), "does not offer WAIT") })
	})
}

func TestWatchersShareTheBudgetButAClientSideCacheTakesNone(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	cachers := make([]*redis.Client, 5)
	for i := range cachers {
		cachers[i] = bedtest.Client(t, server)
		must(cachers[i].Do(t.Context(), "CLIENT", "TRACKING", "ON").Result())
	}
	r := watch(t, server.URL())
	untilWindowed := func(why string, others ...*rig) {
		r.until(why, func(s triage.Sample) bool {
			fill(t, c, "product:", 5000, lasts(time.Hour))
			for _, other := range others {
				other.poll()
			}
			return strings.Contains(describe(s), why)
		})
	}
	untilWindowed("part of the time, to keep Redis's cost within budget")
	for _, cacher := range cachers {
		cacher.Close()
	}
	untilWindowed("3 watchers share", watch(t, server.URL()), watch(t, server.URL()))
}

// A broadcast costs Redis on every write, whatever its prefixes.
func TestBetweenWindowsNothingIsBroadcast(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	tracksWithoutBroadcast := regexp.MustCompile(` flags=[^B ]*t[^B ]* `)
	r := watch(t, server.URL())
	r.until("a rest", func(triage.Sample) bool {
		fill(t, c, "product:", 5000, lasts(time.Hour))
		return tracksWithoutBroadcast.MatchString(c.ClientList(t.Context()).Val())
	})
	r.untilHeard(c, "k:1", "k:*")
}

func TestCommandsKeepWithinTheQuota(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	fill(t, c, "product:", 5000, lasts(time.Hour))
	const perSecond, interval = 20, 200 * time.Millisecond
	r := watchWith(t, Options{Interval: interval, MaxCommands: perSecond}, server.URL())
	r.want = triage.Wanted{Keys: []string{"product:1", "product:2", "product:3"}, HotKeys: true, Survey: true}
	c.ConfigResetStat(t.Context())
	began := time.Now()
	for range 15 {
		r.poll()
		time.Sleep(interval)
	}
	sent := must(strconv.ParseFloat(c.InfoMap(t.Context(), "stats").Item("Stats", "total_commands_processed"), 64))
	// A stream may run the quota short by half of what can be saved.
	if most := perSecond * (time.Since(began) + 5*time.Second).Seconds(); sent > most {
		t.Errorf("%v commands, where %v were allowed", sent, most)
	}
	_, told := r.untilGap(triage.EvidenceSurvey, "gap.quota")
	contains(t, told, "20 commands a second", "--redis-max-commands")
	r.untilMeasured(triage.Fills)
}
