package audit

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// These tests take each check that needs only frames through each of its outcomes.

type values map[triage.Metric]float64

func node(source triage.Source, policy string, v values) triage.Node {
	n := triage.Node{Source: source, Addr: "server:1", Status: triage.Up, Policy: policy}
	for m, value := range v {
		n.Metrics[m] = triage.Of(value)
	}
	return n
}

func surveyed(families ...triage.Family) *auditor {
	a := seeing(node(triage.Redis, "", nil))
	a.seen.survey = &triage.Survey{At: a.seen.frame.Sample.At, Keys: 1000, Families: families}
	return a
}

func family(keys float64, shortest, longest time.Duration) triage.Family {
	return triage.Family{Pattern: "product:*", Example: "product:1", Keys: keys, Sampled: 50, MinTTL: shortest, MedianTTL: (shortest + longest) / 2, MaxTTL: longest}
}

func configure(a *auditor) *auditor {
	a.cfg.Caches = []config.Cache{{Key: "product:{id}"}}
	return a
}

func seenFilled(a *auditor, patterns ...string) *auditor {
	a.seen.frame.Verdict.Caches = patterns
	return a
}

func TestTTLSpread(t *testing.T) {
	const hour = time.Hour
	want(t, surveyed(family(5000, hour, hour+5*time.Second)).ttlSpread(), Fail, "within 5 s of one another")
	want(t, seenFilled(surveyed(family(500, hour, hour)), "product:*").ttlSpread(), Warn, "fix jitter 'product:*'")
	want(t, configure(surveyed(family(50, hour, hour))).ttlSpread(), Fail, "about 50 keys")
	want(t, surveyed(family(50, hour, hour)).ttlSpread(), Pass, "No family")
	want(t, surveyed(family(5000, time.Second, time.Second)).ttlSpread(), Pass, "too briefly")
	want(t, surveyed(family(5000, hour, hour*21/20)).ttlSpread(), Pass, "gradually")

	a := surveyed(family(5000, time.Second, hour))
	fresh := func(ttls ...time.Duration) []Line {
		a.seen.fresh = map[string][]freshTTL{}
		for _, ttl := range ttls {
			a.seen.fresh["product:*"] = append(a.seen.fresh["product:*"], freshTTL{left: ttl, age: time.Second})
		}
		return a.ttlSpread()
	}
	want(t, fresh(hour, hour-time.Second, time.Minute, hour, hour), Warn, "all 4 newly written keys got the same TTL")
	want(t, fresh(hour, hour-time.Minute, hour-2*time.Minute, hour), Pass, "differ by up to 2 min")
	due := a.seen.survey.At.Add(hour)
	a.seen.survey.Cohorts = []triage.Cohort{{Family: "product:*", From: due, To: due, Keys: 3000, Sampled: 30}}
	want(t, a.ttlSpread(), Fail, "about 3,000 keys")

	a.seen.survey.Keys = 0
	want(t, a.ttlSpread(), NotCheckable, "holds no keys")
	a.seen.survey = nil
	a.seen.frame.Sample.Missing = []triage.Gap{{Evidence: triage.EvidenceSurvey, Remedy: triage.M("remedy.run", triage.Name("+scan"))}}
	want(t, a.ttlSpread(), NotCheckable, "+scan")
	want(t, a.waves(), NotCheckable, "+scan")
	want(t, a.noTTL(t.Context()), NotCheckable, "+scan")
}

func TestFreshKeysAreTimedOnceEach(t *testing.T) {
	t.Parallel()
	cache := bedtest.Redis(t)
	fill(t, bedtest.Client(t, cache), "product:", 2, "row", fixed(time.Hour))
	a := direct(t, cache.URL(), "")
	a.seen.fresh = map[string][]freshTTL{}
	bedtest.Eventually(t, "two keys timed", func() bool {
		for _, id := range []int{1, 1, 2, 3} {
			a.seen.frame.Sample.Detail = &triage.Detail{Writes: &triage.Writes{Families: []triage.FamilyWrites{{Family: "product:*", Example: "product:" + strconv.Itoa(id)}}}}
			a.seen.timeFreshKeys(t.Context(), a.servers)
		}
		return len(a.seen.fresh["product:*"]) >= 2
	})
	if got := a.seen.fresh["product:*"]; len(got) != 2 || got[0].left < 50*time.Minute {
		t.Errorf("timed %+v", got)
	}
}

func TestWavesAndFaults(t *testing.T) {
	a := surveyed()
	want(t, a.waves(), Pass, "No wave")
	want(t, a.faults(), NotCheckable, "both servers")
	a.seen.frame.Verdict.Findings = []triage.Finding{{Kind: triage.ExpiryWave, Wave: &triage.Cohort{Family: "product:*"}}}
	want(t, a.waves(), Fail, "not known to be a cache")
	want(t, seenFilled(a, "product:*").waves(), Fail, "fix jitter 'product:*'")

	a = seeing(node(triage.Redis, "", nil), node(triage.MySQL, "", nil))
	want(t, a.faults(), Pass, "No fault")
	calm := a.seen.frame
	a.seen.evicted = map[string]float64{}
	a.seen.add(triage.Frame{Verdict: triage.Verdict{Findings: []triage.Finding{{Kind: triage.Breakdown}}}})
	calm.Sample.Nodes = append(calm.Sample.Nodes, triage.Node{Source: triage.Redis, Addr: "gone:1", Status: triage.Down})
	a.seen.add(calm)
	want(t, a.faults(), Fail, "breakdown")
	want(t, a.faults(), Warn, "gone:1")
}

func TestHotKeys(t *testing.T) {
	a := surveyed()
	in := a.seen.frame.Sample.At.Add
	want(t, a.hotKeys(), NotCheckable, "LFU")
	a.seen.hot = []triage.HotKey{{Key: "product:1", Freq: triage.Of(5), Expires: in(time.Minute)}}
	want(t, a.hotKeys(), Pass, "No key is read much more")
	a.seen.hot = []triage.HotKey{{Key: "product:1", Freq: triage.Of(40), Expires: in(time.Hour)}, {Key: "product:2", Share: triage.Of(0.2)}}
	want(t, a.hotKeys(), Pass, "2 hot keys")
	a.seen.hot[1].Expires = in(3 * time.Minute)
	want(t, a.hotKeys(), Warn, "product:2 is hot and expires in 3 min")
	want(t, configure(a).hotKeys(), Fail, "fix hold 'product:2'")
	a.seen.frame.Verdict.Watched = []triage.WatchedKey{{Key: "feed:it's", Expires: in(time.Second)}}
	want(t, seenFilled(a, a.familyOf("feed:it's")).hotKeys(), Fail, `fix hold 'feed:it'"'"'s'`)
}

func TestOneCommandOnAQuietServerMakesNoKeyHot(t *testing.T) {
	a := surveyed()
	a.seen.hot = []triage.HotKey{{Key: "product:1", Share: triage.Of(0.02), Expires: a.seen.frame.Sample.At.Add(time.Minute)}}
	ops := &a.seen.leastOps
	*ops = triage.Of(90)
	want(t, a.hotKeys(), NotCheckable, "too quiet")
	*ops = triage.Of(9000)
	want(t, a.hotKeys(), Warn, "product:1 is hot")
}

// A longer TTL on a lock, a login or a limit is a security bug.
func TestNoLongerTTLIsAdvisedUnlessTheFamilyIsKnownToBeACache(t *testing.T) {
	for name, guarded := range map[string]bool{"orderLock": true, "loginFail": true, "smsOtp": true, "apiLimit": true, "session": true, "password_reset": false, "2fa": false, "sms:code": false, "rack::attack": false} {
		for _, configured := range []bool{false, true} {
			f := family(5000, time.Hour, time.Hour)
			f.Pattern, f.Example = name+":*", name+":7"
			a := surveyed(f)
			if configured {
				a.cfg.Caches = []config.Cache{{Key: name + ":{id}"}}
			}
			a.seen.frame.Verdict.Findings = []triage.Finding{{Kind: triage.ExpiryWave, Wave: &triage.Cohort{Family: f.Pattern}}}
			a.seen.hot = []triage.HotKey{{Key: f.Example, Freq: triage.Of(40), Expires: a.seen.frame.Sample.At.Add(time.Minute)}}
			for _, lines := range [][]Line{a.ttlSpread(), a.waves(), a.hotKeys()} {
				advised := strings.Contains(say(lines[0]), "cachetriage fix")
				if advised != configured || !advised && guarded && lines[0].Status == Fail {
					t.Errorf("configured %t: %s", configured, say(lines[0]))
				}
			}
		}
	}
	a := surveyed()
	a.seen.frame.Verdict.Watched = []triage.WatchedKey{{Key: "creditLimit:7", Expires: a.seen.frame.Sample.At.Add(time.Second)}}
	want(t, seenFilled(a, "creditLimit:*").hotKeys(), Fail, "fix hold") // It was seen to be rebuilt from MySQL, so it is a cache.
}

func TestNoTTL(t *testing.T) {
	f := family(5000, time.Second, time.Hour)
	f.Type, f.NoTTL = "string", 0.02
	want(t, surveyed(f).noTTL(t.Context()), Pass, "has TTLs")
	f.NoTTL = 0.5
	want(t, surveyed(f).noTTL(t.Context()), Warn, "50% of about 5,000")
	want(t, configure(surveyed(f)).noTTL(t.Context()), Fail, "product:*")
}

func TestRedisNodes(t *testing.T) {
	policy := func(name string, volatile float64) []Line {
		return seeing(node(triage.Redis, name, values{triage.Keys: 100, triage.VolatileKeys: volatile})).eachPrimary(evictionPolicy)
	}
	want(t, policy("allkeys-lru", 0), Pass, "allkeys-lru")
	want(t, policy("volatile-lfu", 90), Pass, "volatile-lfu")
	want(t, policy("volatile-lru", 5), Fail, "only 5%")
	want(t, policy("allkeys-random", 0), Warn, "hot key")
	want(t, policy("noeviction", 0), Warn, "noeviction")
	want(t, policy("", 0), NotCheckable, "console")

	memory := func(name string, used, limit, evicted float64) []Line {
		a := seeing(node(triage.Redis, name, values{triage.Memory: used, triage.MaxMemory: limit}))
		a.seen.evicted = map[string]float64{"server:1": evicted}
		return a.eachPrimary(a.memory)
	}
	want(t, memory("noeviction", 50, 100, 0), Pass, "(50%)")
	want(t, memory("allkeys-lru", 95, 100, 0), Warn, "(95%)")
	want(t, memory("allkeys-lru", 99, 100, 30), Warn, "30/s")
	want(t, memory("noeviction", 95, 100, 0), Fail, "about to fail")
	want(t, memory("noeviction", 95, 0, 0), Warn, "no limit")
	want(t, memory("volatile-lru", 95, 0, 30), Warn, "does not give its memory limit. It is evicting")
	a := seeing(node(triage.Redis, "", values{triage.Memory: 95}))
	want(t, a.eachPrimary(a.memory), NotCheckable, "memory limit")
	a.seen.evicted = map[string]float64{"server:1": 30}
	want(t, a.eachPrimary(a.memory), Warn, "It is evicting")

	n := &a.seen.frame.Sample.Nodes[0]
	want(t, a.eachPrimary(replica), Fail, "no replica")
	n.Replicas = 1
	want(t, a.eachPrimary(replica), Pass, "promote")
	n.Shard, n.Replicas = "cache", 2
	want(t, a.eachPrimary(replica), Pass, "2 replicas")
	n.Replica = true
	want(t, a.eachPrimary(replica), NotCheckable, "Only a replica")
}

func TestAFilterIsSafeFromEvictionOnlyWhereThatIsKnown(t *testing.T) {
	lasts := func(policy string, v values) []Line {
		return []Line{seeing(node(triage.Redis, policy, v)).filterLasts(primary{addr: "server:1"}, "bloom:product", -1)}
	}
	want(t, lasts("allkeys-lru", values{triage.MaxMemory: 0}), Pass, "bloom:product")
	want(t, lasts("volatile-lru", nil), Pass, "bloom:product")
	want(t, lasts("allkeys-lru", nil), Warn, "allkeys-lru")
	want(t, lasts("", nil), NotCheckable, "console")
}

func TestConnections(t *testing.T) {
	with := func(connected, largest int) []Line {
		a := seeing(node(triage.MySQL, "", values{triage.Connected: float64(connected), triage.MaxConnected: 100}))
		a.seen.processes = &triage.Processes{Hosts: []triage.Host{{Name: "app1", Count: largest}, {Name: "app2", Count: connected - largest}}}
		return a.connections()
	}
	want(t, with(30, 20), Pass, "30 of 100")
	want(t, with(30, 20), Pass, "app1 (20), app2 (10)")
	want(t, with(60, 50), Warn, "would need 110 of 100")
	want(t, with(75, 40), Warn, "(75%)")
	want(t, with(95, 50), Fail, "(95%)")
	want(t, seeing(node(triage.MySQL, "", nil)).connections(), NotCheckable, "max_connections")
	want(t, seeing().connections(), NotCheckable, "--mysql")
}

func TestEvidence(t *testing.T) {
	want(t, seeing().evidence(), NotCheckable, "both servers")
	a := seeing(node(triage.Redis, "", nil), node(triage.MySQL, "", nil))
	a.seen.frame.Sample.Missing = []triage.Gap{{Evidence: triage.EvidenceProbe}, {Evidence: triage.EvidenceKeyWrites, Partial: true}}
	want(t, a.evidence(), Pass, "all the evidence")
	a.seen.frame.Sample.Missing = []triage.Gap{{Evidence: triage.EvidenceSlowLog}}
	want(t, a.evidence(), Warn, "Redis slow log")
}
