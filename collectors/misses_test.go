package collectors

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func missedKey(s triage.Sample, key string) (triage.MissedKey, bool) {
	if s.Detail.Misses != nil {
		if i := slices.IndexFunc(s.Detail.Misses.Top, func(k triage.MissedKey) bool { return k.Key == key }); i >= 0 {
			return s.Detail.Misses.Top[i], true
		}
	}
	return triage.MissedKey{}, false
}

func (r *rig) untilMissed(c redis.Cmdable, key string) {
	r.t.Helper()
	r.until("misses of "+key, func(s triage.Sample) bool {
		c.Get(r.t.Context(), key)
		_, heard := missedKey(s, key)
		return heard
	})
}

func (r *rig) untilOptional(evidence triage.Evidence, words string) {
	r.t.Helper()
	r.until(words, func(s triage.Sample) bool {
		return slices.ContainsFunc(s.Optional, func(g triage.Gap) bool {
			return g.Evidence == evidence && strings.Contains(english(g.Why)+english(g.Remedy), words)
		})
	})
}

func TestMissEventsAreUsedWhileTheyAreOn(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	r := watch(t, server.URL())
	r.untilOptional(triage.EvidenceMisses, "fix trace")
	if r.last.Detail.Misses != nil || r.last.Lacks(triage.EvidenceMisses) {
		t.Errorf("while they are off: %s", describe(r.last))
	}
	must(c.ConfigSet(t.Context(), "notify-keyspace-events", "Emxe").Result())
	r.untilMissed(c, "product:1")
	must(c.ConfigSet(t.Context(), "notify-keyspace-events", "").Result())
	r.untilOptional(triage.EvidenceMisses, "fix trace")
	r.until("no count of misses", func(s triage.Sample) bool { return s.Detail.Misses == nil })
}

func TestMissesWithTheEventsOffOpenNoConnections(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	r := watch(t, server.URL())
	connections := func() string { return c.InfoMap(t.Context(), "stats").Item("Stats", "total_connections_received") }
	before, steady := "", 0
	r.until("ten polls of many misses with no new connection", func(triage.Sample) bool {
		c.Exists(t.Context(), slices.Repeat([]string{"product:1"}, 500)...)
		steady++
		if connections() != before {
			before, steady = connections(), 0
		}
		return steady == 10
	})
	r.untilOptional(triage.EvidenceMisses, "fix trace")
}

func TestAStampedeIsCountedFromItsMisses(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t, "--notify-keyspace-events", "Emxe")
	options := server.Options()
	options.DB = 2
	c := redis.NewClient(options)
	defer c.Close()
	c.Set(t.Context(), "setting:1", "v", 0)
	r := watch(t, server.URL())
	r.untilMissed(c, "warm:1")
	r.untilHeard(c, "warm:2", "warm:*")
	// Renewing a lease can lose a change, and then the stampede is played again.
	for round := 0; ; round++ {
		key := fmt.Sprint("product:", round)
		r.want.Keys = []string{key} // our own lookups of it are no misses
		c.Set(t.Context(), key, "v", 100*time.Millisecond)
		bedtest.Eventually(t, "the key to expire", func() bool { return c.Get(t.Context(), key).Err() != nil })
		for range 11 {
			c.Get(t.Context(), key)
		}
		r.until("twelve misses", func(s triage.Sample) bool { k, _ := missedKey(s, key); return k.Misses >= 12 })
		r.poll()
		time.Sleep(60 * time.Millisecond) // the rebuild
		c.Set(t.Context(), key, "v", time.Hour)
		var got triage.MissedKey
		polls := 0
		r.until("the fill", func(s triage.Sample) bool {
			got, _ = missedKey(s, key)
			polls++
			return !got.Filled.IsZero() || polls > 50
		})
		if got.Misses == 12 && got.Loss == triage.LostToExpiry && got.Filled.Sub(got.First) >= 60*time.Millisecond {
			return
		}
		if round == 3 {
			t.Fatalf("%+v", got)
		}
	}
}

func TestMissesAreHeardOnAClustersReplica(t *testing.T) {
	t.Parallel()
	cluster := bedtest.Cluster(t, testbed.ClusterOptions{Replicas: 1})
	replica := bedtest.Client(t, cluster.Replicas[0]).Conn()
	defer replica.Close()
	must(replica.ConfigSet(t.Context(), "notify-keyspace-events", "Em").Result())
	must(replica.ReadOnly(t.Context()).Result())
	key := "product:0"
	for i := 1; !errors.Is(replica.Get(t.Context(), key).Err(), redis.Nil); i++ {
		key = fmt.Sprint("product:", i)
	}
	r := watch(t, cluster.URL())
	r.untilMissed(replica, key)
	bedtest.Eventually(t, "a lease on the replica", func() bool { return strings.Contains(replica.ClientList(t.Context()).Val(), "cmd=xread") })
	r.untilGap(triage.EvidenceMisses, "gap.misses-off") // on the other nodes
	quiet := 0
	r.until("ten intervals without a miss", func(s triage.Sample) bool {
		if misses := s.Totals()[triage.Misses]; misses.V > 0 {
			quiet = 0
		} else if misses.OK {
			quiet++
		}
		return quiet == 10
	})
}

func TestTheReleasedACLIsToldWhatMoreItCouldSee(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t, "--notify-keyspace-events", "Em")
	c := bedtest.Client(t, server)
	fill(t, c, "product:", 300, lasts(time.Hour))
	must(c.ACLSetUser(t.Context(), "u", releasedACL...).Result())
	r := watch(t, "redis://u:pw@"+server.Addr)
	r.untilOptional(triage.EvidenceMisses, "&__keyevent@*__:*")
	r.untilOptional(triage.EvidenceSizes, "+memory|usage")
	survey := r.until("a survey", func(s triage.Sample) bool { return s.Detail.Survey != nil }).Detail.Survey
	if survey.Families[0].Bytes.OK {
		t.Errorf("%+v", survey.Families[0])
	}
}
