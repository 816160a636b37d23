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
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func sample(t testing.TB, addresses ...string) *rig {
	r := watch(t, addresses...)
	r.SampleCommands(true)
	return r
}

// untilRead returns the key once it is hot, and has been looked up.
func (r *rig) untilRead(c *redis.Client, key string) (hot triage.ReadKey) {
	r.t.Helper()
	r.until("reads of "+key, func(s triage.Sample) bool {
		c.Get(r.t.Context(), key)
		if s.Detail.Commands == nil {
			return false
		}
		at := slices.IndexFunc(s.Detail.Commands.Hot, func(k triage.ReadKey) bool { return k.Key == key && !k.Checked.IsZero() })
		if at >= 0 {
			hot = s.Detail.Commands.Hot[at]
		}
		return at >= 0
	})
	return hot
}

// whyNoCapture is the refusal in English.
func (r *rig) whyNoCapture() string {
	r.t.Helper()
	_, err := r.Capture(r.t.Context())
	refusal, refused := errors.AsType[triage.Refusal](err)
	if !refused {
		r.t.Fatalf("capture: %v", err)
	}
	return english(refusal.Why)
}

func TestSamplingIsOffUntilAskedAndThenHearsASmallSiteWhole(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	must(c.Set(t.Context(), "home", "secret", time.Hour).Result())
	r := watch(t, server.URL())
	r.untilHeard(c, "k:1", "k:*")
	if r.last.Sampling || strings.Contains(c.Info(t.Context(), "commandstats").Val(), "monitor") {
		t.Fatal("it sampled unasked")
	}

	r.SampleCommands(true)
	if hot := r.untilRead(c, "home"); hot.Absent || time.Until(hot.Expires).Round(time.Hour) != time.Hour {
		t.Errorf("%+v", hot)
	}
	if hot := r.untilRead(c, "nowhere"); !hot.Absent {
		t.Errorf("%+v", hot)
	}
	r.until("several leases without a break", func(s triage.Sample) bool { return s.Detail.Commands.Families[0].Unasked.OK })
	if heard := r.last.Detail.Commands; heard.Share().V != 1 || heard.Count != 0 || len(heard.Families) != 2 {
		t.Errorf("%+v\n%s", heard, describe(r.last))
	}
	must(c.FlushAll(t.Context()).Result())
	flush := r.until("the flush", func(s triage.Sample) bool { return len(s.Detail.Commands.Removals) > 0 }).Detail.Commands.Removals[0]
	contains(t, c.ClientList(t.Context()).Val(), "addr="+flush.Client+" ")

	r.SampleCommands(false)
	r.until("the end of sampling", func(s triage.Sample) bool {
		return !s.Sampling && s.Detail.Commands == nil && !clientsShow(t, c, "flags=O")
	})
}

func TestEachRefusalOfSamplingIsNamedAndLeavesNoMonitor(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	for _, command := range []string{"monitor", "subscribe", "wait"} {
		must(c.ACLSetUser(t.Context(), command, "on", ">pw", "~*", "&*", "+@all", "-"+command).Result())
		r := sample(t, "redis://"+command+":pw@"+server.Addr)
		var gap triage.Gap
		r.until("a gap", func(s triage.Sample) bool {
			at := slices.IndexFunc(s.Missing, func(g triage.Gap) bool { return g.Evidence == triage.EvidenceCommands && !g.Remedy.Empty() })
			if at >= 0 {
				gap = s.Missing[at]
			}
			return at >= 0
		})
		contains(t, english(gap.Why), strings.ToUpper(command))
		contains(t, english(gap.Remedy), "ACL SETUSER "+command, "+"+command)
		if gap.Partial || clientsShow(t, c, "flags=O") {
			t.Errorf("without %s: %+v", command, gap)
		}
	}
}

func TestSamplingLogsInAgainAfterEachSliceWithTheGrantsThatItNames(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	must(c.ACLSetUser(t.Context(), "u", append(slices.Clip(releasedACL), "-monitor")...).Result())
	r := sample(t, "redis://u:pw@"+server.Addr)
	_, told := r.untilGap(triage.EvidenceCommands, "gap.forbidden")
	_, rules, _ := strings.Cut(told, "ACL SETUSER u ")
	must(c.ACLSetUser(t.Context(), "u", strings.Fields(rules)...).Result())
	r.SampleCommands(false)
	r.until("the gap to go", func(s triage.Sample) bool { return !s.Lacks(triage.EvidenceCommands) })
	r.untilMeasured(triage.Hits)
	r.SampleCommands(true)
	r.untilRead(c, "home")
	begun := waits(t, c)
	r.until("a later slice", func(triage.Sample) bool { return waits(t, c) > begun+4 })
	for client := range strings.Lines(c.ClientList(t.Context()).Val()) {
		if strings.Contains(client, "flags=O") {
			contains(t, client, "user=u ", "sub=1 ")
			return
		}
	}
	t.Error("no client monitors")
}

func TestABusySiteIsHeardInSlicesUntilAPileUp(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	costly := strings.Repeat("\xff", 20<<10)
	hammer(t, func() {
		c.Set(t.Context(), "page:1", costly, 0)
		time.Sleep(20 * time.Millisecond)
	})
	r := sample(t, server.URL())
	// lasting is a condition that holds once the intervals have been heard whole, or not at all, for so long.
	lasting := func(share float64, span time.Duration) func(triage.Sample) bool {
		var run time.Duration
		return func(s triage.Sample) bool {
			run += s.Span
			if s.Detail.Commands == nil || s.Detail.Commands.Share().V != share {
				run = 0
			}
			return run >= span
		}
	}
	r.until("a rest between slices", lasting(0, 300*time.Millisecond))
	whole, piledAt := lasting(1, 1500*time.Millisecond), time.Time{}
	r.until("every command, once statements pile up", func(s triage.Sample) bool {
		if time.Since(piledAt) > triage.FillWait {
			piledAt = time.Now()
			for _, piles := range [][]triage.Pile{nil, {{Count: 9}}} {
				r.cache.Follow(&triage.Sample{At: piledAt, Detail: &triage.Detail{Processes: &triage.Processes{Running: piles}}})
			}
		}
		return whole(s)
	})
}

func TestReadsOnAReplicaAreNamedAsUnheard(t *testing.T) {
	t.Parallel()
	primary := bedtest.Redis(t)
	replica := bedtest.Redis(t, append([]string{"--replicaof"}, strings.Split(primary.Addr, ":")...)...)
	c := bedtest.Client(t, replica)
	hammer(t, func() { c.Get(t.Context(), "home") })
	r := sample(t, primary.URL(), replica.URL())
	if gap, _ := r.untilGap(triage.EvidenceCommands, "gap.sampling-replicas"); !gap.Partial || clientsShow(t, c, "flags=O") {
		t.Error(describe(r.last))
	}
}

func TestAFloodOfLargeValuesCostsNothingWhenTheSamplerCannotKeepUp(t *testing.T) {
	t.Parallel()
	const keys, passes, free = 100, 20, 132 << 20 // 200 MB of lines
	value := strings.Repeat("v", 100<<10)
	for _, policy := range []string{"allkeys-lru", "noeviction"} {
		for link, spoil := range spoiledLinks {
			t.Run(policy+" "+link, func(t *testing.T) {
				t.Parallel()
				server := bedtest.Redis(t, "--maxmemory-policy", policy)
				c, tunnel := bedtest.Client(t, server), bedtest.Proxy(t, server.Addr)
				rewrite := func() (refused int) {
					for i := range keys {
						if c.Set(t.Context(), fmt.Sprint("page:", i), value, 0).Err() != nil {
							refused++
						}
					}
					return refused
				}
				rewrite()
				leaveFree(t, c, free)
				r := sample(t, tunnel.Addr)
				r.until("leases that have had time to grow", func(s triage.Sample) bool { return s.Detail.Commands != nil && waits(t, c) >= 12 })
				spoil(tunnel)
				refused := 0
				for range passes {
					refused += rewrite()
				}
				if evicted := infoNumber(t, c, "Stats", "evicted_keys"); evicted > 0 || refused > 0 {
					t.Errorf("%d keys were evicted, and %d writes refused", evicted, refused)
				}
			})
		}
	}
}

func TestSamplingStopsWhereOneLineCouldFillTheRoom(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t, "--maxmemory-policy", "allkeys-lru")
	c := bedtest.Client(t, server)
	// So much that the value and its line do not use the room up by themselves, which would stop the sampling only for a moment.
	leaveFree(t, c, 160<<20)
	r := sample(t, server.URL())
	r.untilRead(c, "home")
	must(c.Set(t.Context(), "page:1", strings.Repeat("\x01", 4<<20), 0).Result())
	if gap, _ := r.untilGap(triage.EvidenceCommands, "gap.tracking-memory"); gap.Partial || gap.Remedy.Empty() {
		t.Error(describe(r.last))
	}
	bedtest.Eventually(t, "MONITOR to end", func() bool { return !clientsShow(t, c, "flags=O") })
}
