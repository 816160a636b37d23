package mitigate

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestShedNeverOverwritesAFlag(t *testing.T) {
	l := newLab(t)
	l.tap.before(claiming, func() { l.do("SET " + flagKey + " 0") })
	l.apply(l.plan(triage.Shed), triage.NoEffect, "set by someone else")
	l.blocked(l.plan(triage.Shed), "never overwritten")
	same(t, "their flag", l.value(flagKey), "0")
	l.lives(flagKey, -1, -1)

	l.do("DEL " + flagKey)
	l.apply(l.plan(triage.Shed, "ttl", "10m"), applied)
	same(t, "the flag", l.value(flagKey), "1")
	l.lives(flagKey, 8*time.Minute, 10*time.Minute)
	l.blocked(l.plan(triage.Shed), "set already")
	l.apply(l.plan(triage.Undo), triage.Worked)
	l.absent(flagKey)

	l.Config.Shed.Key = ""
	l.blocked(l.plan(triage.Shed), "no flag is configured")
}

func TestShedCountsDownAndNoticesTheFlagGo(t *testing.T) {
	l := newLab(t)
	l.Observe(triage.Frame{})
	plan := l.plan(triage.Shed, "ttl", "10m")
	l.apply(plan, triage.CannotTell, "no extra load")
	l.says(plan, "min left")
	l.do("DEL " + flagKey)
	l.says(plan, "deleted or evicted")
	same(t, "the last event", l.eventKinds()[len(l.eventKinds())-1], triage.Noted)
}

func TestUndoDeletesOnlyWhatIsAsWritten(t *testing.T) {
	l := newLab(t)
	l.blocked(l.plan(triage.Undo), "nothing to undo")
	l.cache(1, 3, time.Hour)
	marked := l.plan(triage.Null, "keys", key(9000), "ttl", "10m")
	l.apply(marked, applied)
	l.apply(l.plan(triage.Warm, "keys", JoinKeys(keysOf(20, 24))), applied)
	l.redis.Set(l.ctx, key(21), "newer", -1) // keeps the deadline
	l.cache(22, 22, time.Hour)               // the same bytes
	l.do("DEL product:23")
	l.do("PERSIST product:24")

	other := l.colleague()
	plan := other.plan(triage.Undo)
	l.holds(sheet(plan), "Undo the warm", "starts a breakdown", "run undo "+marked.ID)
	other.apply(plan, triage.Worked, "Took back 1 key", "3 rewritten since", "1 gone already")
	l.absent(key(20))
	same(t, "keys left", l.redis.Exists(l.ctx, keysOf(20, 24)...).Val(), 3)

	l.blocked(l.plan(triage.Undo), "undone already")
	same(t, "the earlier cure's marker", l.value(key(9000)), marker)
	l.blocked(l.plan(triage.Undo, "entry", "nosuch"), "no entry nosuch")
	l.apply(l.plan(triage.Undo, "entry", marked.ID), triage.Worked)
	l.absent(key(9000))
}

func TestNothingIsWrittenAfterARestart(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	l := labWith(t, sharedDB(t), bedtest.Client(t, server), server.URL())
	l.apply(l.plan(triage.Shed), applied)
	plan := l.plan(triage.Null, "keys", key(9000))
	server.Kill()
	l.blocked(l.plan(triage.Hold, "keys", key(1)), "connection refused")
	get(0, server.Restart(l.ctx))(t)
	l.apply(plan, triage.Failed, "restarted")
	l.absent(key(9000))
	l.blocked(l.plan(triage.Undo), "none of its keys")
}

func TestUndoAfterARestartFromASnapshotOnAFullRedis(t *testing.T) {
	t.Parallel()
	for _, redact := range []bool{false, true} {
		t.Run(fmt.Sprint("redact=", redact), func(t *testing.T) {
			t.Parallel()
			server := bedtest.Redis(t, "--dbfilename", "kept.rdb")
			l := labWith(t, sharedDB(t), bedtest.Client(t, server), server.URL())
			l.Config.Redact = redact
			l.cache(1, 3, time.Hour)
			written := map[string]triage.Plan{
				key(20):   l.plan(triage.Warm, "keys", key(20)),
				key(9000): l.plan(triage.Null, "keys", key(9000), "ttl", "10m"),
				flagKey:   l.plan(triage.Shed, "ttl", "10m"),
			}
			for _, plan := range written {
				l.apply(plan, applied)
			}
			l.do("SAVE")
			for range 2 { // The second restart brings back what was undone.
				get(0, server.Restart(l.ctx))(t)
				l.redis = bedtest.Client(t, server)
				l.do("CONFIG SET maxmemory 1")
				for k, plan := range written {
					l.apply(l.plan(triage.Undo, "entry", plan.ID), triage.Worked, "Took back 1 key")
					l.absent(k)
				}
				same(t, "the application's keys", l.redis.DBSize(l.ctx).Val(), 3)
			}
		})
	}
}

// The address that the cure was given is gone, and so the journal is another.
func TestUndoAfterAClusterFailover(t *testing.T) {
	t.Parallel()
	cluster := bedtest.Cluster(t, testbed.ClusterOptions{Primaries: 1, Replicas: 1, Node: testbed.RedisOptions{Args: []string{"--cluster-node-timeout", "60000"}}})
	old, heir := bedtest.Client(t, cluster.Primaries[0]), bedtest.Client(t, cluster.Replicas[0])
	l := labWith(t, sharedDB(t), old, cluster.URL())
	shed := l.plan(triage.Shed, "ttl", "10m")
	l.apply(shed, applied)
	bedtest.Eventually(t, "the flag on the replica", func() bool { return heir.DBSize(l.ctx).Val() == 1 })
	cluster.Primaries[0].Kill()
	do(t, heir, "CLUSTER FAILOVER TAKEOVER")
	l.redis = heir
	bedtest.Eventually(t, "the new primary", func() bool { return l.value(flagKey) == "1" })

	l.Targets.Redis[0] = get(conn.ParseRedis(cluster.Replicas[0].URL()))(t)
	l.blocked(l.plan(triage.Undo), "nothing to undo", "undo "+shed.ID)
	l.apply(l.plan(triage.Undo, "entry", shed.ID), triage.Worked)
	l.absent(flagKey)
}

func TestUndoTakesBackWhatItCanReach(t *testing.T) {
	t.Parallel()
	cluster := bedtest.Cluster(t, testbed.ClusterOptions{Primaries: 2, Node: testbed.RedisOptions{Args: []string{"--cluster-node-timeout", "60000"}}})
	client := cluster.NewClient()
	defer client.Close()
	l := labWith(t, sharedDB(t), client, cluster.URL())
	l.apply(l.plan(triage.Null, "keys", JoinKeys(keysOf(9000, 9019)), "ttl", "10m"), applied, "Wrote 20 markers")
	cluster.Primaries[1].Kill()
	l.apply(l.plan(triage.Undo), triage.CannotTell, "1 node did not answer", "Took back")
	same(t, "markers on the node that answers", bedtest.Client(t, cluster.Primaries[0]).DBSize(l.ctx).Val(), 0)
	l.blocked(l.plan(triage.Undo), "1 node did not answer")
}

func (l *lab) journal() []string {
	paths, _ := filepath.Glob(filepath.Join(l.Config.StateDir, "journal", "*", "*"))
	return paths
}

func TestTheJournalComesFirstAndHoldsNoValue(t *testing.T) {
	l := newLab(t)
	l.Config.Name = "PROD"
	l.cache(1, 3, time.Hour)
	written := make(chan []byte, 1)
	l.tap.before(placing, func() {
		data, _ := os.ReadFile(l.journal()[0])
		written <- data
	})
	plan := l.plan(triage.Warm, "keys", key(20))
	l.holds(english.Msg(plan.Server), "PROD: redis 127.0.0.1", "mysql 127.0.0.1")
	l.apply(plan, applied)
	l.holds(string(bedtest.Receive(t, "the first write", written)), `"version":1`, "@"+get(os.Hostname())(t)+`"`, `"when":"20`, `"name":"PROD"`, "redis 127.0.0.1", `"action":"warm"`, key(20))
	data := string(get(os.ReadFile(l.journal()[0]))(t))
	l.holds(data, keyspace.StringValue(row(20, 100)).Digest(), `"writes":1`)
	l.printable(data)
	same(t, "the file's mode", get(os.Stat(l.journal()[0]))(t).Mode(), 0o600)

	plan = l.plan(triage.Shed)
	l.Config.StateDir = l.journal()[0] // a file, in which no folder can be made
	l.apply(plan, triage.Failed, "journal cannot be written")
	l.absent(flagKey)
}

// store puts an entry in the journal, as another release would have left it.
func (l *lab) store(entry string) {
	dir := get(l.Config.JournalDir(l.Targets))(l.t)
	get(0, os.MkdirAll(dir, 0o700))(l.t)
	get(0, os.WriteFile(filepath.Join(dir, "20260105T140219.000000Z-stored.jsonl"), []byte(entry), 0o600))(l.t)
}

func TestEachStoredJournalOpensAndIsUndone(t *testing.T) {
	l := newLab(t)
	deadline := time.Now().Add(time.Hour).UnixMilli()
	here := strings.NewReplacer("cache1:6379", l.Targets.Redis[0].String(), "1767621799000", fmt.Sprint(deadline),
		"5f1d0c6e0b7a4c8f9e2d3b1a6c7d8e9f0a1b2c3d", bedtest.Client(t, l.server).InfoMap(l.ctx, "server").Item("Server", "run_id"))
	var stored string
	for _, sample := range []string{"journal-v1.jsonl", "journal-v2.jsonl"} { // The first ends in a line that was cut short.
		stored = here.Replace(string(get(os.ReadFile("../journal/testdata/" + sample))(t)))
		l.store(stored)
		l.do(fmt.Sprint("SET product:99999 ", marker, " PXAT ", deadline))
		plan := l.plan(triage.Undo)
		l.holds(sheet(plan), "Undo the null", "ops@bastion", "Deletes product:99999")
		l.apply(plan, triage.Worked, "Took back 1 key")
		l.absent("product:99999")
		l.blocked(l.plan(triage.Undo), "undone already")
	}
	l.store(strings.Replace(stored, `"version":2`, `"version":3`, 1))
	l.blocked(l.plan(triage.Undo), "a later release")
}
