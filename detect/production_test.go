package detect

import (
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// What a site with several endpoints, small pools and neighbours meets.

const (
	noticesQuery = "SELECT body FROM notices WHERE level >= ?"
	menuQuery    = "SELECT label FROM menu_items WHERE zone = ?"
)

// edited plays so many polls, each changed by edit.
func (m *model) edited(polls int, l load, edit func(s *triage.Sample)) (verdicts []triage.Verdict) {
	for range polls {
		s := m.sample(l)
		s.Detail = &triage.Detail{Processes: &triage.Processes{}}
		edit(&s)
		verdicts = append(verdicts, m.step(s))
	}
	return verdicts
}

func unchanged(*triage.Sample) {}

func pileUp(s *triage.Sample, pile triage.Pile) {
	pile.ShapeCount = max(pile.ShapeCount, pile.Count)
	s.Detail.Processes.Running = append(s.Detail.Processes.Running, pile)
	s.Nodes[1].Metrics[triage.Running].V += float64(pile.ShapeCount)
}

func kindsOf(v triage.Verdict) (kinds []triage.Kind) {
	for _, f := range v.Findings {
		kinds = append(kinds, f.Kind)
	}
	return kinds
}

func TestAPoolFullOfOneSlowQueryIsADatabaseFaultThatOnlySuspectsTheCache(t *testing.T) {
	m := newModel(t)
	m.edited(20, usualLoad, unchanged)
	verdicts := m.edited(120, usualLoad, func(s *triage.Sample) {
		pileUp(s, triage.Pile{Shape: noticesQuery, Values: []string{"1"}, Count: 10, Began: s.At.Add(-900 * time.Millisecond)})
	})
	f := m.only(triage.Database)
	if len(verdicts[1].Findings) != 1 || verdicts[1].Findings[0].ID != f.ID || !f.HasImpact {
		t.Errorf("in the second poll %+v, and at the end %+v", verdicts[1].Findings, f)
	}
	if f.Suspect == nil || f.Suspect.Kind != triage.Breakdown || f.Suspect.SettledBy != triage.EvidenceCommands || len(f.Keys) > 0 || slices.Contains(f.Actions, triage.Warm) {
		t.Errorf("suspects %+v, names %q and offers %q", f.Suspect, f.Keys, f.Actions)
	}
	if e := f.Ledger.Entries; len(e) != 1 || e[0].Account != triage.AccountSlow || e[0].Running != 10 {
		t.Errorf("the ledger is %+v", f.Ledger)
	}
}

func TestAStampedeBesideWaitingInsertsIsTwoFindingsAndNamesItsKeyWhileItIsMissing(t *testing.T) {
	m := newModel(t)
	m.edited(20, usualLoad, unchanged)
	began := m.at.Add(200 * time.Millisecond)
	m.edited(2, usualLoad, func(s *triage.Sample) {
		pileUp(s, triage.Pile{Shape: "INSERT INTO audit_log VALUES (?)", Count: 45, Locked: 45, Began: began})
		pileUp(s, triage.Pile{Shape: menuQuery, Values: []string{"top"}, Count: 40, Began: began})
		s.Detail.Lookups = []triage.Lookup{{Key: "menu:main", LastEvent: began.Add(-50 * time.Millisecond)}}
	})
	v := m.last.Verdict
	if !slices.Equal(kindsOf(v), []triage.Kind{triage.Breakdown, triage.Database}) || !slices.Equal(v.Findings[0].Keys, []string{"menu:main"}) {
		t.Fatalf("got %+v", v.Findings)
	}
	if got := v.Findings[0].Families; !slices.Equal(got, []string{"menu:main"}) {
		t.Errorf("the family of a key with no id is %q", got)
	}
}

func TestAStampedeAsOtherKeysExpireIsAnAvalancheOnlyIfThoseAreMissedToo(t *testing.T) {
	const rebuilds = 50
	for refills, want := range map[float64]triage.Kind{0: triage.Breakdown, 120: triage.Avalanche} {
		m, small := newModel(t), load{hits: 480, refills: 10}
		m.edited(30, small, unchanged)
		began := m.at.Add(700 * time.Millisecond)
		expiring := load{hits: small.hits - 2*(rebuilds+refills), refills: small.refills + rebuilds + refills}
		m.edited(1, expiring, func(s *triage.Sample) {
			s.Nodes[0].Metrics[triage.Expired] = triage.Of(small.refills + 30 + refills)
			pileUp(s, triage.Pile{Shape: menuQuery, Values: []string{"top"}, Count: rebuilds, Began: began})
			s.Detail.Lookups = []triage.Lookup{{Key: "menu:main", LastEvent: began.Add(-50 * time.Millisecond)}}
		})
		m.only(want)
	}
}

func TestStrainIsNeverLearnedAsUsual(t *testing.T) {
	m := newModel(t)
	m.edited(60, usualLoad, unchanged)
	l := usualLoad
	l.batch = 4000
	ids := map[string]bool{}
	for _, v := range m.edited(20*60, l, func(s *triage.Sample) {
		pileUp(s, triage.Pile{Shape: "SELECT status FROM shipments WHERE id = ?", Count: 1, ShapeCount: 13, Began: s.At.Add(-50 * time.Millisecond)})
	})[2:] {
		if v.State != triage.Incident || len(v.Findings) != 1 {
			t.Fatalf("%s: %+v", v.State, v.Findings)
		}
		ids[v.Findings[0].ID] = true
	}
	if len(ids) != 1 {
		t.Errorf("it had the ids %v", ids)
	}
}

func TestASecondApplicationThatAlwaysMissesAndFindsNoRowIsHealthy(t *testing.T) {
	m := newModel(t)
	m.quiet(m.edited(120, load{hits: 150, refills: 8, absent: 50}, func(s *triage.Sample) {
		s.Detail.Activity = &triage.Activity{Shapes: []triage.ShapeActivity{{Shape: "SELECT owner FROM likes WHERE id = ?", Sightings: 2}}}
	}))
	m.state(triage.Healthy)
	if v := m.last.Verdict; !v.NoCalm || v.Why.Empty() || math.Abs(v.Usual[triage.Misses].V-58) > 6 {
		t.Errorf("it says %v, with %.0f usual misses", v.Why, v.Usual[triage.Misses].V)
	}
}

func TestJobsAreAtMostLoadAndNeverAnIncident(t *testing.T) {
	for name, job := range map[string]func(redis, mysql *triage.Metrics, d *triage.Detail){
		"a cron job refreshes rows": func(redis, _ *triage.Metrics, d *triage.Detail) {
			redis[triage.Fills].V += 600
			d.Writes.Families[0].Distinct += 600
		},
		"a worker checks a key for each task": func(redis, _ *triage.Metrics, d *triage.Detail) {
			redis[triage.Misses].V += 600
			d.Writes.Top = []triage.KeyWrites{{Key: "queue:default", Events: 1200}}
		},
		"an import creates rows": func(_, mysql *triage.Metrics, _ *triage.Detail) {
			mysql[triage.DBEmpty].V += 600
			mysql[triage.DBWrites].V += 600
		},
		"a monitor finds nothing wrong": func(_, mysql *triage.Metrics, _ *triage.Detail) { mysql[triage.DBEmpty].V += 600 },
	} {
		t.Run(name, func(t *testing.T) {
			m := newModel(t)
			heard := func(s *triage.Sample) {
				s.Nodes[1].Metrics[triage.DBWrites] = triage.Of(1)
				s.Detail.Writes = &triage.Writes{Span: time.Second, Families: []triage.FamilyWrites{{Example: "product:7", Distinct: 100}}}
			}
			m.edited(30, usualLoad, heard)
			m.onlyLoad(m.edited(60, usualLoad, func(s *triage.Sample) {
				heard(s)
				s.Nodes[1].Metrics[triage.DBReads].V += 600
				job(&s.Nodes[0].Metrics, &s.Nodes[1].Metrics, s.Detail)
			}))
			m.state(triage.Warning)
		})
	}
}

func TestACrawlerStaysLoadThroughADipInTheVisitors(t *testing.T) {
	m := newModel(t)
	m.hold(calm, load{hits: 300, refills: 15})
	m.onlyLoad(m.hold(2*time.Second, load{hits: 300, refills: 115, expired: -100}))
	m.onlyLoad(m.hold(2*time.Second, load{hits: 120, refills: 106, expired: -100}))
	m.onlyLoad(m.hold(9*time.Second, load{hits: 300, refills: 115, expired: -100}))
	if f := m.only(triage.Load); f.Variant != triage.ColdKeys {
		t.Errorf("the variant is %q", f.Variant)
	}
}

func TestAFlushIsAnIncidentOnlyWhileItMultipliesTheReads(t *testing.T) {
	m := newModel(t)
	m.hold(calm, load{hits: 300, refills: 4, batch: 30})
	m.edited(1, load{hits: 100, refills: 200, batch: 30}, func(s *triage.Sample) {
		s.Nodes[0].Metrics[triage.Flushes] = triage.Of(1)
		s.Detail.SlowRedis = []triage.SlowCommand{{Command: "FLUSHALL", Client: "10.0.0.9"}}
	})
	m.hold(3*time.Second, load{hits: 100, refills: 200, batch: 30})
	first := m.only(triage.Avalanche)
	m.state(triage.Incident)
	if !slices.ContainsFunc(first.Evidence, func(e triage.Msg) bool { return e.Args[0].S == "10.0.0.9" }) {
		t.Errorf("who flushed is not among %v", first.Evidence)
	}
	m.hold(70*time.Second, load{hits: 275, refills: 30, batch: 30})
	m.state(triage.Warning)
	if f := m.only(triage.Avalanche); f.ID != first.ID || f.Cause != triage.Flush {
		t.Errorf("%s became %s, by %q", first.ID, f.ID, f.Cause)
	}
}

func TestKeysThatLiveAMomentAreNoMassExpiry(t *testing.T) {
	const life = 300 * time.Millisecond
	m := newModel(t)
	surveyed := func(s *triage.Sample) {
		s.Detail.Survey = &triage.Survey{Families: []triage.Family{{Pattern: "product:*", Example: "product:7", Keys: 5000}}}
	}
	m.edited(20, usualLoad, surveyed)
	m.edited(5, load{hits: 1200, refills: 800, batch: 300}, func(s *triage.Sample) {
		surveyed(s)
		s.Detail.Lookups = []triage.Lookup{{Key: "product:7", Exists: true, LastEvent: s.At, Expires: s.At.Add(life)}}
	})
	if f := m.only(triage.Avalanche); f.Variant != triage.ShortLived || f.Summary.Args[0].N != life.Seconds() || slices.Contains(f.Actions, triage.Jitter) {
		t.Errorf("got %+v", f)
	}
}

func TestEmptyReadsFromTheStartAreSuspectedUntilTheirStatementIsSeen(t *testing.T) {
	m := newModel(t)
	m.quiet(m.hold(10*time.Second, load{hits: 150, refills: 8, absent: 50}))
	m.state(triage.Warning)
	if m.last.Verdict.Why.Empty() {
		t.Error("it does not say what it suspects")
	}
}

func TestSampledCommandsSettleWhoseMissesWereThereFromTheStart(t *testing.T) {
	for want, other := range map[triage.State]float64{triage.Healthy: 50, triage.Incident: 2} {
		m := newModel(t)
		m.edited(10, load{hits: 150, refills: 8, absent: 50}, func(s *triage.Sample) {
			s.Detail.Commands = &triage.Commands{Families: []triage.FamilyCommands{
				{Family: "product:*", Role: triage.RoleCache, Reads: 208 - other}, {Family: "banned:*", Reads: other},
			}}
		})
		m.state(want)
	}
}

func TestACacheThatIsColdAtLaunchIsARestartUntilItIsWarm(t *testing.T) {
	m := newModel(t)
	keys, uptime := 3000.0, 4*time.Second
	for misses := 900.0; misses > 20; misses *= 0.93 {
		keys, uptime = keys+misses, uptime+time.Second
		m.edited(1, load{hits: 1000 - misses, refills: misses}, func(s *triage.Sample) {
			s.Nodes[0].Uptime, s.Nodes[0].Metrics[triage.Keys] = uptime, triage.Of(keys)
		})
		if uptime == 20*time.Second {
			if f := m.only(triage.Avalanche); f.Cause != triage.Restart || !f.Earlier || m.last.Verdict.Usual[triage.Misses].OK {
				t.Errorf("got %+v, with usual levels %v", f, m.last.Verdict.Usual)
			}
		}
	}
	m.state(triage.Healthy)
}

func TestAFlushDuringAPileUpKeepsItsOwnTimeInTheNextWatch(t *testing.T) {
	warm, cold := load{hits: 300, refills: 4, batch: 30}, load{hits: 100, refills: 200, batch: 30}
	m := newModel(t)
	m.hold(calm, warm)
	began := m.at
	m.edited(6, warm, func(s *triage.Sample) {
		pileUp(s, triage.Pile{Shape: menuQuery, Values: []string{"top"}, Count: 40, Began: began})
	})
	pile := m.only(triage.Database)

	m.edited(1, cold, func(s *triage.Sample) { s.Nodes[0].Metrics[triage.Flushes] = triage.Of(1) })
	m.hold(2*time.Second, cold)
	first := m.only(triage.Avalanche)

	m.d = New(triage.Thresholds{})
	m.d.Resume(m.last)
	m.hold(4*time.Second, cold)
	later := m.only(triage.Avalanche)
	if later.ID != pile.ID || !reflect.DeepEqual(later.Summary.Args[0], first.Summary.Args[0]) {
		t.Errorf("%s became %s, which said %v and then %v", pile.ID, later.ID, first.Summary, later.Summary)
	}
}

func TestAFlushIsCarriedOnByTheNextWatch(t *testing.T) {
	cold := load{hits: 100, refills: 200, batch: 30}
	m := newModel(t)
	m.hold(calm, load{hits: 300, refills: 4, batch: 30})
	m.edited(1, cold, func(s *triage.Sample) { s.Nodes[0].Metrics[triage.Flushes] = triage.Of(1) })
	m.hold(5*time.Second, cold)
	before := m.only(triage.Avalanche)

	m.d = New(triage.Thresholds{})
	m.d.Resume(m.last)
	m.edited(1, cold, func(s *triage.Sample) { s.Nodes[0].Metrics, s.Nodes[1].Metrics = triage.Metrics{}, triage.Metrics{} })
	m.state(triage.Learning)
	m.hold(3*time.Second, cold)
	if f := m.only(triage.Avalanche); f.ID != before.ID || f.Cause != triage.Flush {
		t.Errorf("%s became %s, by %q", before.ID, f.ID, f.Cause)
	}
}

func TestAServiceThatStartsBesideAMonitorIsNoPenetration(t *testing.T) {
	m := newModel(t)
	heard := func(s *triage.Sample) { s.Detail.Writes = &triage.Writes{Span: time.Second} }
	m.edited(30, load{hits: 300, refills: 5}, heard)
	m.onlyLoad(m.edited(8, load{hits: 300, refills: 65}, func(s *triage.Sample) {
		heard(s)
		s.Detail.Writes.Families = []triage.FamilyWrites{{Example: "settings:7", Distinct: 60}}
		s.Nodes[0].Metrics[triage.Expired].V = 5
		s.Nodes[1].Metrics[triage.DBReads].V += 60
		s.Nodes[1].Metrics[triage.DBEmpty].V += 60
	}))
}

func TestAStampedeAfterARestartIsNotThePenetrationOfTheHistory(t *testing.T) {
	m := newModel(t)
	m.hold(calm, usualLoad)
	m.hold(5*time.Second, attack(300))
	m.only(triage.Penetration)

	m.d = New(triage.Thresholds{})
	m.d.Resume(m.last)
	m.edited(4, usualLoad, unchanged)
	began, l := m.at.Add(200*time.Millisecond), usualLoad
	l.blacklist = 80
	for _, v := range m.edited(4, l, func(s *triage.Sample) {
		pileUp(s, triage.Pile{Shape: menuQuery, Values: []string{"top"}, Count: 40, Began: began})
	}) {
		if slices.Contains(kindsOf(v), triage.Penetration) {
			t.Fatalf("got %+v", v.Findings)
		}
	}
}

func TestAWaveClosesOnceAJobHasPutItOffAndReturnsIfTheJobStops(t *testing.T) {
	const ttl = 10 * time.Minute
	m := newModel(t)
	writtenAt := func(at time.Time) func(*triage.Sample) {
		return func(s *triage.Sample) {
			s.Detail.Survey = &triage.Survey{
				At: s.At, Keys: 3000, Sampled: 1000,
				Families: []triage.Family{{Pattern: "tags:*", Example: "tags:7", Keys: 900, MaxTTL: ttl}},
				Cohorts:  []triage.Cohort{{Family: "tags:*", Keys: 900, Sampled: 300, From: at.Add(ttl), To: at.Add(ttl + time.Second)}},
			}
		}
	}
	quiet := load{hits: 300, refills: 4}
	m.edited(60, quiet, writtenAt(m.at))
	m.only(triage.ExpiryWave)
	renewed := writtenAt(m.at)
	m.quiet(m.edited(60, quiet, renewed)[10:])
	m.edited(300, quiet, renewed)
	m.only(triage.ExpiryWave)
}

func TestAFewKeysThatAreRewrittenForEmptyReadsAreAPenetrationThoughRedisHits(t *testing.T) {
	m := newModel(t)
	heard := func(s *triage.Sample) {
		s.Detail.Writes = &triage.Writes{Span: time.Second}
		s.Detail.Survey = &triage.Survey{Families: []triage.Family{{Pattern: "product:*", Example: "product:7", Keys: 5000}}}
	}
	m.edited(30, load{hits: 150, refills: 8, batch: 20}, heard)
	m.edited(4, load{hits: 300, refills: 8, batch: 20, unheeded: 24}, func(s *triage.Sample) {
		heard(s)
		for _, key := range []string{"product:901", "product:902", "product:903", "product:904"} {
			s.Detail.Writes.Top = append(s.Detail.Writes.Top, triage.KeyWrites{Key: key, Events: 6})
		}
	})
	if f := m.only(triage.Penetration); f.Variant != triage.FewIDs {
		t.Errorf("the variant is %q", f.Variant)
	}
}
