package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestTheManualsGrantsAreEnoughToWatchAndToCure(t *testing.T) {
	t.Parallel()
	s := newSiteOn(t, bedtest.MariaDB(t, "--performance-schema=ON"), demo.Options{Honour: demo.HonourAll()})
	tour := &tour{site: s}
	for _, step := range tourSteps {
		if !t.Run(step.name, func(t *testing.T) { step.check(tour.in(t)) }) {
			return
		}
	}
}

// The least grants that the first release documented lack WAIT, which costs only the events.
func TestTheFirstReleasesACLStillWatches(t *testing.T) {
	t.Parallel()
	const released = "ACL SETUSER first on >pw ~* resetchannels &__redis__:invalidate -@all +info +ping +select +scan +pttl +type " +
		"+object|freq +slowlog|get +client|id +client|tracking +subscribe +unsubscribe +cluster|nodes"
	s := newSiteOn(t, bedtest.MariaDB(t, "--performance-schema=ON"), demo.Options{})
	runRedisLine(t, s.cache, released)
	w := newUser(t).watch("--redis", "redis://first:pw@"+s.cache.Addr, "--mysql", s.db.URLAs(s.db.Watcher(t)))
	w.waitState("healthy")
	w.waitLine("the newer grant to be named", func(l watchLine) bool { return strings.Contains(l.raw, "+wait") })
}

func TestTheManualsACLGivesSizesAndTheMissEventsOfEveryNode(t *testing.T) {
	t.Parallel()
	cluster := bedtest.Cluster(t, testbed.ClusterOptions{Primaries: 1, Replicas: 1, Node: testbed.RedisOptions{Args: []string{"--notify-keyspace-events", "Emxe"}}})
	for _, node := range cluster.Nodes() {
		runRedisLine(t, node, manualBlock(t, "acl-watch")[0])
		runRedisLine(t, node, manualBlock(t, "acl-replica")[0])
	}
	primary, replica := bedtest.Client(t, cluster.Primaries[0]), bedtest.Client(t, cluster.Replicas[0])
	must(t, primary.Set(t.Context(), "product:1", "v", time.Hour).Err())
	newUser(t).watch("--redis", "redis://cachetriage:PASSWORD@"+cluster.Primaries[0].Addr)

	for lease, node := range map[string]*redis.Client{"wait": primary, "xread": replica} {
		subscriber := regexp.MustCompile(` sub=3 .* cmd=` + lease + ` `)
		bedtest.Eventually(t, "a subscriber held by "+lease, func() bool { return subscriber.MatchString(node.ClientList(t.Context()).Val()) })
	}
	bedtest.Eventually(t, "a key to be sized", func() bool {
		return strings.Contains(primary.Info(t.Context(), "commandstats").Val(), "cmdstat_memory")
	})
	wantNothingDenied(t, primary)
	wantNothingDenied(t, replica)
}

// wantNothingDenied lets the optional HOTKEYS pass, which is tried once where the server has it.
func wantNothingDenied(t *testing.T, node *redis.Client) {
	t.Helper()
	denials, err := node.Do(t.Context(), "ACL", "LOG").Slice()
	must(t, err)
	for _, denial := range denials {
		if entry := fmt.Sprint(denial); !strings.Contains(entry, "hotkeys") {
			t.Errorf("watching was denied something: %s", entry)
		}
	}
}

func wantAllEvidence(t *testing.T, line watchLine) {
	t.Helper()
	var calm struct {
		Missing []struct {
			Evidence, Why string
			Partial       bool
		}
	}
	must(t, json.Unmarshal([]byte(line.raw), &calm))
	for _, gap := range calm.Missing {
		if !gap.Partial && gap.Evidence != "probe" {
			t.Errorf("%s is missing: %s", gap.Evidence, gap.Why)
		}
	}
}

// tour watches and cures one site with only the manual's grants. make compat takes it on each server.
type tour struct {
	*site
	u     *user
	redis *redis.Client
	login []string
}

// tourSteps run in order.
var tourSteps = []struct {
	name  string
	check func(*tour)
}{
	{"watch", (*tour).watch}, {"kill", (*tour).kill}, {"warm", (*tour).warm}, {"hold", (*tour).hold}, {"jitter", (*tour).jitter},
	{"null", (*tour).null}, {"bloom", (*tour).bloom}, {"shed", (*tour).shed}, {"undo", (*tour).undo},
}

// in hands the tour to a step's test. The user's home lasts, for the journal.
func (o *tour) in(t *testing.T) *tour {
	if o.u == nil {
		o.u, o.redis = newUser(o.t), bedtest.Client(o.t, o.cache)
		o.u.configure(o.ConfigTOML())
	}
	o.t, o.u.t = t, t
	return o
}

func (o *tour) watch() {
	o.login = o.grant("watch", o.cache)
	w := o.u.watch(o.login...)
	wantAllEvidence(o.t, w.waitState("healthy"))
	o.begin(demo.Penetration)
	w.waitFinding("penetration", "")
	o.end(demo.Penetration)
	o.begin(demo.Breakdown)
	w.waitLine("a breakdown of "+demo.HotKey, func(l watchLine) bool {
		f, _ := l.finding("breakdown", "")
		return slices.Contains(f.Keys, demo.HotKey)
	})
	w.stop().expect(0)
	wantNothingDenied(o.t, o.redis)
}

func (o *tour) fix(args ...string) {
	o.t.Helper()
	o.u.run(slices.Concat([]string{"fix"}, args, o.login, []string{"--yes"})...).expect(0)
}

func (o *tour) ttl(key string) time.Duration { return o.redis.PTTL(o.t.Context(), key).Val() }

func (o *tour) wantValue(key, part string) {
	o.t.Helper()
	if got := o.redis.Get(o.t.Context(), key).Val(); !strings.Contains(got, part) || o.ttl(key) <= 0 {
		o.t.Errorf("%s holds %q for %s, want %q with a TTL", key, got, o.ttl(key), part)
	}
}

// kill ends the breakdown that watch left. The other cures go on without visitors, who would fill the keys themselves.
func (o *tour) kill() {
	o.login = o.grant("cure", o.cache)
	defer o.SetRate(0)
	defer o.end(demo.Breakdown)
	o.awaitOldPile()
	o.fix("kill")
	bedtest.Eventually(o.t, "the hot key is filled again", func() bool { return o.ttl(demo.HotKey) > 0 })
}

func (o *tour) warm() {
	must(o.t, o.redis.Del(o.t.Context(), "product:7").Err())
	o.fix("warm", "product:7")
	o.wantValue("product:7", `"id":7,`)
}

func (o *tour) hold() {
	must(o.t, o.redis.Expire(o.t.Context(), "product:7", 5*time.Minute).Err())
	o.fix("hold", "product:7", "--by", "10m")
	if ttl := o.ttl("product:7"); ttl < 10*time.Minute {
		o.t.Errorf("the key has %s left", ttl)
	}
}

func (o *tour) jitter() {
	const cohort = 200
	at := time.Now().Add(10 * time.Minute)
	for id := range cohort {
		must(o.t, o.redis.SetArgs(o.t.Context(), fmt.Sprint("page:", id), "v", redis.SetArgs{ExpireAt: at}).Err())
	}
	o.fix("jitter", "page:*")
	moved := 0
	for id := range cohort {
		if o.ttl(fmt.Sprint("page:", id)) > time.Until(at)+2*time.Second {
			moved++
		}
	}
	if moved < cohort/2 {
		o.t.Errorf("%d of %d keys expire later", moved, cohort)
	}
}

func (o *tour) null() {
	o.fix("null", "product:99999")
	o.wantValue("product:99999", demo.NullMarker)
}

func (o *tour) bloom() {
	o.fix("bloom", "product:*")
	if ttl := o.ttl(demo.FilterKey); ttl != -1 {
		o.t.Errorf("the filter's PTTL is %d, want it to exist for good", ttl)
	}
}

func (o *tour) shed() {
	o.fix("shed")
	o.wantValue(demo.ShedKey, demo.ShedValue)
}

func (o *tour) undo() {
	o.u.run(append([]string{"undo", "--yes"}, o.login...)...).expect(0)
	if ttl := o.ttl(demo.ShedKey); ttl != -2 {
		o.t.Errorf("the flag is still set, for %s", ttl)
	}
}
