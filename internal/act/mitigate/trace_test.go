package mitigate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
	"github.com/cachetriage/cachetriage/internal/testbed/manual"
)

const (
	notify      = "notify-keyspace-events"
	traceGrants = "+info +config|get +config|set +pubsub"
)

// traceLab's account has only the grants of trace.
func traceLab(t *testing.T, flags string) *lab {
	l := newLab(t)
	l.holds(manual.Reference(t, "servers.md"), manual.Code(strings.ReplaceAll(traceGrants, "|", `\|`)))
	l.do("ACL SETUSER cachetriage -@all " + traceGrants)
	get(l.redis.ConfigSet(l.ctx, notify, flags).Result())(t)
	return l
}

func (l *lab) flagsAre(client redis.UniversalClient, want string) {
	l.t.Helper()
	got := get(client.ConfigGet(l.ctx, notify).Result())(l.t)[notify]
	same(l.t, "the flags", string(slices.Sorted(slices.Values([]byte(got)))), string(slices.Sorted(slices.Values([]byte(want)))))
}

func (l *lab) subscribe(channels ...string) *redis.PubSub {
	s := l.redis.Subscribe(l.ctx, channels...)
	l.t.Cleanup(func() { _ = s.Close() })
	for range channels {
		get(s.Receive(l.ctx))(l.t)
	}
	return s
}

func (l *lab) hears(s *redis.PubSub, key string) {
	l.t.Helper()
	message, _ := get(s.ReceiveTimeout(l.ctx, bedtest.Patience))(l.t).(*redis.Message)
	same(l.t, "the key of the event", message.Payload, key)
}

func TestTraceAddsFlagsAndUndoTakesBackOnlyThose(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ before, traced, meanwhile, undone string }{
		{"", "Emxe", "", ""},
		{"Egx", "Egxme", "", "Egx"},
		{"KA", "KAEm", "", "KA"},
		{"Kg$lshztd", "KAEm", "", "Kg$lshztd"}, // With x and e, Redis shows these as A.
		{"", "Emxe", "EmxeKl", "Kl"},
		{"", "Emxe", "AEm", "A"},
	} {
		t.Run(c.before+"+"+c.meanwhile, func(t *testing.T) {
			l := traceLab(t, c.before)
			if strings.Contains(c.before, "$") && l.redis.ConfigSet(l.ctx, notify, c.before+"a").Err() == nil {
				c.before, c.undone = c.before+"a", c.undone+"a" // On newer servers A holds this class too.
			}
			watcher := l.subscribe("__keyevent@0__:keymiss", "__keyevent@0__:expired", "__keyevent@0__:evicted")
			plan := l.plan(triage.Trace, "hidden", "none")
			l.holds(sheet(plan), "CONFIG SET "+notify, "No other subscriber")
			l.flagsAre(l.redis, c.before)
			l.apply(plan, triage.Worked, "1 node")
			l.flagsAre(l.redis, c.traced)
			l.value(key(7))
			l.hears(watcher, key(7))
			again := l.plan(triage.Trace)
			l.blocked(again, "on already")
			same(t, "tracing twice is no failure", again.Needless, true)

			if c.meanwhile != "" {
				l.do("CONFIG SET " + notify + " " + c.meanwhile)
			}
			undo := l.plan(triage.Undo)
			if strings.Contains(c.meanwhile, "A") && l.hidesFlags() {
				l.blocked(undo, "does not show")
				undo = l.plan(triage.Undo, "hidden", "none")
			}
			l.apply(undo, triage.Worked)
			l.flagsAre(l.redis, c.undone)
			l.blocked(l.plan(triage.Undo), "undone already")
		})
	}
}

func TestTraceRefusesARedisTooFullToBeListenedTo(t *testing.T) {
	l := traceLab(t, "")
	l.do("CONFIG SET maxmemory 60mb")
	for _, policy := range []string{"noeviction", "allkeys-lru"} {
		l.do("CONFIG SET maxmemory-policy " + policy)
		l.blocked(l.plan(triage.Trace), "would not listen", "64 MB", "maxmemory")
	}
	l.do("CONFIG SET maxmemory 100mb")
	l.apply(l.plan(triage.Trace), triage.Worked)
	l.do("CONFIG SET maxmemory 60mb")
	l.apply(l.plan(triage.Undo), triage.Worked)
	l.flagsAre(l.redis, "")
}

// hidesFlags is false of Redis 6.2, which has none of the flags that later ones hide.
func (l *lab) hidesFlags() bool {
	return !strings.HasPrefix(bedtest.Client(l.t, l.server).InfoMap(l.ctx, "server").Item("Server", "redis_version"), "6.")
}

// hearsNewKeys checks that the flag n is on, which CONFIG GET may not show.
func (l *lab) hearsNewKeys() {
	l.t.Helper()
	newKeys := l.subscribe("__keyevent@0__:new")
	l.do("DEL product:1")
	l.do("SET product:1 x")
	l.hears(newKeys, key(1))
}

func TestTraceDropsNoFlagThatRedisDoesNotShow(t *testing.T) {
	l := traceLab(t, "AE")
	if !l.hidesFlags() {
		l.apply(l.plan(triage.Trace), triage.Worked)
		return
	}
	l.do("CONFIG SET " + notify + " AEn")
	plan := l.plan(triage.Trace)
	l.blocked(plan, "does not show", "set hidden")
	same(t, "the field asked for", plan.Asks, "hidden")
	l.blocked(l.plan(triage.Trace, "hidden", "none of them"), "set hidden")
	l.apply(l.plan(triage.Trace, "hidden", "n"), triage.Worked)
	l.apply(l.plan(triage.Undo), triage.Worked)
	l.hearsNewKeys()
}

func TestEachStoredTraceIsUndone(t *testing.T) {
	l := traceLab(t, "")
	here := strings.NewReplacer("cache1:6379", l.Targets.Redis[0].String())
	for _, sample := range []string{"journal-v2-trace.jsonl", "journal-v2-trace-hidden.jsonl"} {
		l.store(here.Replace(string(get(os.ReadFile("../journal/testdata/" + sample))(t))))
		traced := "AEm"
		if l.hidesFlags() {
			traced += "n"
		}
		l.do("CONFIG SET " + notify + " " + traced)
		l.apply(l.plan(triage.Undo), triage.Worked)
		same(t, "m is left", strings.Contains(l.redis.ConfigGet(l.ctx, notify).Val()[notify], "m"), false)
		if l.hidesFlags() {
			l.hearsNewKeys()
		}
	}
}

func TestTraceFloodsNoOtherSubscriber(t *testing.T) {
	l := traceLab(t, "Kg")
	l.subscribe("__keyevent@0__:keymiss", "__keyevent@0__:expired", "__keyevent@0__:evicted") // a watcher
	early := l.plan(triage.Trace)
	l.subscribe("__keyevent@0__:expired", "__keyevent@0__:del", "__keyspace@0__:product:7", "chat")
	l.blocked(l.plan(triage.Trace), "__keyevent@0__:del", "set despite-subscribers")
	l.apply(early, triage.Failed, "__keyevent@0__:del")
	l.flagsAre(l.redis, "Kg")
	patterns := l.redis.PSubscribe(l.ctx, "__keyevent@*")
	defer patterns.Close()
	get(patterns.Receive(l.ctx))(t)
	l.blocked(l.plan(triage.Trace), "1 pattern")

	told := l.plan(triage.Trace, "despite-subscribers", Yes)
	l.holds(sheet(told), "1 pattern", "__keyevent@0__:del, __keyevent@0__:expired, __keyspace@0__:product:7",
		"keymiss, expired, evicted", "classes g", "each key's own channel")
	for _, unaffected := range []string{"chat", "__:keymiss", "No other subscriber"} {
		same(t, "the plan names "+unaffected, strings.Contains(sheet(told), unaffected), false)
	}
	l.do("ACL SETUSER cachetriage -pubsub")
	l.blocked(l.plan(triage.Trace), "cannot be listed", "+pubsub")
	l.apply(told, triage.Worked)
}

func TestTraceRefusals(t *testing.T) {
	l := traceLab(t, "")
	plan := l.plan(triage.Trace)
	l.do("CONFIG SET " + notify + " Kl")
	l.apply(plan, triage.Failed, "changed since the plan")
	l.flagsAre(l.redis, "Kl")

	plan = l.plan(triage.Trace)
	l.do("ACL SETUSER cachetriage -config")
	l.apply(plan, triage.Failed, "add E, m, x and e to "+notify)
	l.blocked(l.plan(triage.Trace), "add E, m, x and e to "+notify, "ACL SETUSER cachetriage +config|get")

	managed := bedtest.Redis(t, "--rename-command", "CONFIG", "hidden")
	l = labWith(t, sharedDB(t), bedtest.Client(t, managed), managed.URL())
	l.blocked(l.plan(triage.Trace), "add E, m, x and e to "+notify)
}

// withConfigFile returns a Redis program whose data nodes each have a file for Sentinel to rewrite.
func withConfigFile(t *testing.T) string {
	program, path := get(testbed.FindRedis())(t), filepath.Join(t.TempDir(), "redis-server")
	script := fmt.Sprintf("#!/bin/sh\n[ \"$3\" = --dir ] && touch \"$4/redis.conf\" && set -- \"$4/redis.conf\" \"$@\"\nexec %q \"$@\"\n", program)
	syscall.ForkLock.RLock() // A child that inherited the open file would make it "text file busy".
	defer syscall.ForkLock.RUnlock()
	get(0, os.WriteFile(path, []byte(script), 0o700))(t)
	return path
}

func TestUndoAfterASentinelFailover(t *testing.T) {
	t.Parallel()
	set := bedtest.Sentinel(t, testbed.SentinelOptions{Node: testbed.RedisOptions{Program: withConfigFile(t)}})
	old, heir := bedtest.Client(t, set.Primary), bedtest.Client(t, set.Replicas[0])
	l := labWith(t, sharedDB(t), old, set.URL())
	shed := l.plan(triage.Shed, "ttl", "10m")
	l.apply(shed, applied)
	l.apply(l.plan(triage.Trace), triage.Worked)
	l.flagsAre(old, "Emxe")
	l.flagsAre(heir, "Emxe")
	bedtest.Eventually(t, "the flag on the replica", func() bool { return heir.DBSize(l.ctx).Val() == 1 })

	get(0, set.Failover(l.ctx))(t)
	bedtest.Eventually(t, "the failover to end", func() bool {
		topology, err := l.Targets.Redis[0].Discover(l.ctx)
		return err == nil && len(topology.Nodes) == 2 && topology.Nodes[0].Addr == set.Replicas[0].Addr && !topology.Nodes[0].Failed
	})
	file := heir.InfoMap(l.ctx, "server").Item("Server", "config_file")
	saved := func() bool { return strings.Contains(string(get(os.ReadFile(file))(t)), "xeEm") }
	same(t, "Sentinel saved the flags", saved(), true)
	l.apply(l.plan(triage.Undo, "entry", shed.ID), triage.Worked)
	same(t, "keys on the new primary", heir.DBSize(l.ctx).Val(), 0)
	l.apply(l.plan(triage.Undo), triage.Worked)
	l.flagsAre(old, "")
	l.flagsAre(heir, "")
	same(t, "the file keeps the flags", saved(), false)
}

func TestUndoOfTraceLooksAtARestartedNode(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	l := labWith(t, sharedDB(t), bedtest.Client(t, server), server.URL())
	restartWith := func(flags string) { // as its file might have them
		get(0, server.Restart(l.ctx))(t)
		l.redis = bedtest.Client(t, server)
		l.do("CONFIG SET " + notify + " " + flags)
	}
	l.apply(l.plan(triage.Trace), triage.Worked)
	restartWith("Ex")
	l.blocked(l.plan(triage.Undo), "no node")
	for range 2 { // The second time the journal says that it is undone.
		restartWith("Emxel")
		l.apply(l.plan(triage.Undo), triage.Worked, "config file")
		l.flagsAre(l.redis, "l")
	}
}
