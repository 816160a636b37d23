package detect

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

const calm = 15 * time.Second

func TestAFindingKeepsItsIDAndEndsWithTheFault(t *testing.T) {
	for _, interval := range []time.Duration{200 * time.Millisecond, time.Second, 5 * time.Second} {
		m := newModel(t)
		m.interval = interval
		m.quiet(m.hold(30*time.Second, usualLoad))
		m.state(triage.Healthy)
		began := m.at
		m.hold(max(3*time.Second, 2*interval), attack(900))
		first := m.only(triage.Penetration)
		m.state(triage.Incident)
		m.hold(20*time.Minute, attack(900))
		if f := m.only(triage.Penetration); f.ID != first.ID || f.Since.Sub(began).Abs() > time.Second {
			t.Errorf("every %s: %s since %s became %s since %s", interval, first.ID, began, f.ID, f.Since)
		}
		if usual := m.last.Verdict.Usual[triage.Misses].V; math.Abs(usual-103) > 15 {
			t.Errorf("every %s: the incident moved the usual misses to %.0f", interval, usual)
		}
		m.hold(10*time.Second, usualLoad)
		m.state(triage.Healthy)
	}
}

func TestACreepDoesNotBecomeTheNewNormal(t *testing.T) {
	creeps := map[triage.Kind]func(float64) load{
		triage.Penetration: func(part float64) load { return attack(400 * part) },
		triage.Avalanche: func(part float64) load {
			l := usualLoad
			l.hits, l.refills, l.evicted = l.hits-800*part, l.refills+800*part, 800*part
			return l
		},
	}
	for kind, creep := range creeps {
		for _, over := range []time.Duration{10 * time.Minute, time.Hour} {
			m := newModel(t)
			m.hold(calm, usualLoad)
			ids := map[string]bool{}
			verdicts := m.play(over, creep)
			for _, v := range verdicts {
				for _, f := range v.Findings {
					ids[f.ID] = true
				}
			}
			if half := verdicts[len(verdicts)/2]; len(half.Findings) != 1 || len(ids) != 1 {
				t.Errorf("%s over %s: %d findings at half way, and in all %v", kind, over, len(half.Findings), ids)
			}
			if f := m.only(kind); kind == triage.Avalanche && f.Cause != triage.Eviction {
				t.Errorf("cause %q", f.Cause)
			}
			m.hold(10*time.Second, usualLoad)
			m.state(triage.Healthy)
		}
	}
}

func TestSurgesThatMerelyOverlapAreNoPenetration(t *testing.T) {
	m := newModel(t)
	m.hold(calm, usualLoad)
	l := usualLoad
	l.blacklist = 500
	m.quiet(m.hold(10*time.Second, l))
	l.batch = 4000
	m.onlyLoad(m.hold(5*time.Minute, l))
}

func TestAPenetrationOutlastsMarkersThatNobodyHeeds(t *testing.T) {
	m := newModel(t)
	m.hold(calm, usualLoad)
	m.hold(5*time.Second, attack(400))
	marked := usualLoad
	marked.unheeded = 400
	m.hold(time.Minute, marked)
	m.only(triage.Penetration)
	m.hold(10*time.Second, usualLoad)
	m.state(triage.Healthy)
}

func TestAnApplicationThatWaitsOnASilentRedisIsAnIncident(t *testing.T) {
	m := newModel(t)
	m.hold(calm, usualLoad)
	m.hold(2*time.Second, load{redis: triage.Silent, bypassing: 120})
	if f := m.only(triage.Avalanche); f.Cause != triage.RedisDown {
		t.Errorf("the cause is %q", f.Cause)
	}
	m.state(triage.Incident)
}

func TestSilentRedisIsAFaultOnlyIfMySQLFeelsIt(t *testing.T) {
	m := newModel(t)
	m.hold(calm, usualLoad)
	l := usualLoad
	l.redis = triage.Silent
	m.quiet(m.hold(time.Minute, l))
	m.state(triage.Blind)

	l.bypassing = 1900
	m.hold(2*time.Second, l)
	if f := m.only(triage.Avalanche); f.Cause != triage.RedisDown {
		t.Errorf("cause %q", f.Cause)
	}
}

func TestAFailoverSaysHowLongMySQLWasExposed(t *testing.T) {
	m := newModel(t)
	play := func(seconds int, l load, promoted bool) {
		for range seconds {
			s := m.sample(l)
			s.Nodes[0].Shard = "main"
			if promoted {
				s.Nodes[0].Addr = "cache2:6379"
				s.Nodes = append(s.Nodes, triage.Node{Source: triage.Redis, Addr: "cache1:6379", Shard: "main", Status: triage.Down})
			}
			m.step(s)
		}
	}
	play(15, usualLoad, false)
	play(4, load{redis: triage.Down, bypassing: 2000}, false)
	outage := m.only(triage.Avalanche)
	play(3, usualLoad, true)
	f := m.only(triage.Avalanche)
	want := "Redis main failed over from cache1:6379 to cache2:6379; MySQL was exposed for 5 s."
	if got := (text.Printer{}).Msg(f.Summary); f.ID != outage.ID || f.Cause != triage.Failover || got != want {
		t.Errorf("%s, cause %s: %s", f.ID, f.Cause, got)
	}
	play(7, usualLoad, true)
	m.state(triage.Healthy)
}

func TestResumeCarriesAnIncidentOverFromTheHistory(t *testing.T) {
	m := newModel(t)
	m.hold(calm, usualLoad)
	m.hold(3*time.Minute, attack(100))
	before := m.only(triage.Penetration)
	m.d = New(triage.Thresholds{})
	m.d.Resume(m.last)
	m.hold(3*time.Second, attack(100))
	if f := m.only(triage.Penetration); !f.Since.Equal(before.Since) {
		t.Errorf("since %s, want %s", f.Since, before.Since)
	}
}

func TestRelearnAcceptsThePresentAsUsual(t *testing.T) {
	m := newModel(t)
	m.hold(calm, usualLoad)
	m.hold(calm, attack(900))
	m.d.Relearn()
	m.quiet(m.hold(time.Second, attack(900)))
	m.state(triage.Learning)
	m.quiet(m.hold(time.Minute, attack(900)))
	m.state(triage.Healthy)
}

func TestAnIdleStartLearnsFromTheFirstTraffic(t *testing.T) {
	m := newModel(t)
	m.quiet(m.hold(time.Minute, load{}))
	m.state(triage.Learning)
	if v := m.last.Verdict; !v.Idle || v.Usual[triage.HitRate].OK {
		t.Errorf("idle %v, usual hit rate %v", v.Idle, v.Usual[triage.HitRate])
	}
	m.quiet(m.hold(calm, usualLoad))
	m.quiet(m.hold(10*time.Minute, load{}))
	m.quiet(m.hold(calm, usualLoad))
	m.hold(3*time.Second, attack(300))
	m.only(triage.Penetration)
}

func TestThresholdsWarn(t *testing.T) {
	m := newModel(t)
	m.d = New(triage.Thresholds{MinHitRate: 0.9, MaxDBReads: 500})
	m.hold(calm, usualLoad)
	m.state(triage.Healthy)
	l := usualLoad
	l.batch = 550
	m.hold(3*time.Second, l)
	m.state(triage.Warning)
	if a := m.last.Verdict.Alerts; len(a) != 1 || a[0].Metric != triage.DBReads {
		t.Errorf("alerts %+v", a)
	}
	m.hold(3*time.Second, usualLoad)
	m.state(triage.Healthy)
}

func TestOneServerSaysWhatItCannotTell(t *testing.T) {
	for i, want := range []triage.State{triage.Healthy, triage.Blind} {
		m := newModel(t)
		for range 15 {
			s := m.sample(usualLoad)
			s.Nodes = s.Nodes[i : i+1]
			m.step(s)
		}
		if m.state(want); m.last.Verdict.Why.Empty() {
			t.Errorf("%s without a reason", want)
		}
	}
}

func TestStepIsDeterministic(t *testing.T) {
	m, again := newModel(t), New(triage.Thresholds{})
	for i := range 60 {
		s := m.sample(attack(float64(i/20%2) * 500))
		if a, b := m.step(s), again.Step(s); !reflect.DeepEqual(a, b) {
			t.Fatalf("poll %d: %+v, then %+v", i, a, b)
		}
	}
}

func TestARestartThatTheCacheGotOverExplainsNoLaterBlip(t *testing.T) {
	m := newModel(t)
	m.hold(calm, usualLoad)
	restart := m.sample(usualLoad)
	restart.Nodes[0].Restarted = true
	m.step(restart)
	m.quiet(m.hold(time.Minute, usualLoad))
	blip := usualLoad
	blip.blacklist, blip.bypassing = 150, 150
	m.quiet(m.hold(time.Second, blip))
}

func TestAStampedeSoonAfterAFlushHasPassedIsABreakdown(t *testing.T) {
	m := newModel(t)
	m.hold(calm, load{hits: 80})
	flush := m.sample(load{hits: 30, refills: 50})
	flush.Nodes[0].Metrics[triage.Flushes] = triage.Of(1)
	m.step(flush)
	m.play(15*time.Second, func(part float64) load { return load{hits: 30 + 46*part, refills: 50 - 46*part} })
	m.only(triage.Avalanche)
	for polls := 0; len(m.last.Verdict.Findings) > 0 && polls < 60; polls++ {
		m.hold(time.Second, load{hits: 76, refills: 4}) // the last keys are still coming back
	}
	m.state(triage.Healthy)
	for second := 1; second <= 4; second++ {
		s := m.sample(load{hits: 56, refills: 4, blacklist: 20, bypassing: 20})
		s.Nodes[1].Metrics[triage.Running] = triage.Of(float64(20 * second))
		s.Detail = &triage.Detail{Processes: &triage.Processes{Running: []triage.Pile{{
			Shape: "SELECT name FROM products WHERE id = ?", Values: []string{"7"}, Column: "id", ID: "7",
			Count: 20 * second, ShapeCount: 20 * second, Oldest: time.Duration(second) * time.Second,
		}}}}
		m.step(s)
	}
	m.only(triage.Breakdown)
}

func TestTheFadingOfAWarmingJobIsNoAvalanche(t *testing.T) {
	m := newModel(t)
	m.hold(time.Minute, usualLoad)
	warmed := usualLoad
	warmed.hits, warmed.refills = 1980, 20
	m.quiet(m.hold(2*time.Minute, warmed))
	m.quiet(m.hold(time.Minute, usualLoad))
}

func TestAStallIsPutDownToItsCommand(t *testing.T) {
	m := newModel(t)
	m.hold(calm, usualLoad)
	m.hold(2*time.Second, load{redis: triage.Silent, bypassing: 2000, batch: 300})
	back := m.sample(usualLoad)
	// The server's clock is an hour off.
	back.Detail = &triage.Detail{SlowRedis: []triage.SlowCommand{
		{At: m.at.Add(time.Hour), Node: "cache1:6379", Client: "10.0.0.7", Command: "SMEMBERS", Key: "tags:all", Took: 1900 * time.Millisecond},
	}}
	m.step(back)
	if summary := (text.Printer{}).Msg(m.only(triage.Avalanche).Summary); !strings.Contains(summary, "SMEMBERS tags:all, sent by 10.0.0.7") {
		t.Error(summary)
	}
}

func TestALoadTestThatRaisesEverythingTogetherIsHealthy(t *testing.T) {
	m := newModel(t)
	m.hold(time.Minute, usualLoad)
	m.quiet(m.play(2*time.Minute, func(part float64) load { return usualLoad.times(1 + 9*part) }))
	m.state(triage.Healthy)
}

func TestDoubledReadsAreNeverHealthyUntilAnEventAcceptsThem(t *testing.T) {
	m := newModel(t)
	m.hold(time.Minute, usualLoad)
	l := usualLoad
	l.batch = 900
	m.hold(3*time.Second, l)
	if f := m.only(triage.Load); f.Variant != triage.Uncached {
		t.Errorf("the variant is %q", f.Variant)
	}
	verdicts := m.hold(acceptAfter+time.Minute, l)
	healthy := slices.IndexFunc(verdicts, func(v triage.Verdict) bool { return v.State == triage.Healthy })
	if time.Duration(healthy+3)*time.Second < acceptAfter || verdicts[healthy].Accepted.Empty() {
		t.Fatalf("healthy after %d polls", healthy)
	}
	m.quiet(verdicts[healthy:])
}

func TestReadsThatCreepToTwiceTheirLevelAreLoad(t *testing.T) {
	m := newModel(t)
	m.hold(time.Minute, usualLoad)
	m.onlyLoad(m.play(20*time.Minute, func(part float64) load {
		l := usualLoad
		l.batch += 600 * part
		return l
	}))
	m.only(triage.Load)
}

func TestAPenetrationIsNamedAtAnyRate(t *testing.T) {
	for _, requests := range []float64{10, 100, 5000} {
		m := newModel(t)
		l := load{hits: 0.95 * requests, refills: 0.05 * requests}
		m.quiet(m.hold(time.Minute, l))
		l.absent = max(15, requests/10)
		m.hold(10*time.Second, l)
		m.only(triage.Penetration)
	}
}
