package ui

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/testbed/manual"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
	"github.com/cachetriage/cachetriage/ui/internal/views"
)

func TestNoKeyIsTakenTwice(t *testing.T) {
	for _, r := range []*rig{newRig(nil, 0, 0, asDemo), newRig(nil, 0, 0, asReplay)} {
		taken := map[string]bool{"y": true}
		for _, o := range r.world.Actions() {
			taken[o.Key] = true
		}
		for _, b := range bindings {
			for _, key := range b.keys {
				if b.applies(r.model) && taken[key] {
					t.Errorf("%q is taken twice", key)
				}
				taken[key] = taken[key] || b.applies(r.model)
			}
		}
	}
}

func TestTheManualIsCurrentOnKeys(t *testing.T) {
	table := manual.Table{{"Key", "Does"}}
	for i, b := range bindings {
		if i > 0 && b.label == bindings[i-1].label { // the same keys, in a replay
			continue
		}
		table.Add(manual.Code(strings.Fields(b.label)...), text.Printer{}.Msg(b.help))
	}
	manual.Generate(t, "dashboard keys", table.String())
}

func TestControls(t *testing.T) {
	r := incident("a", "R", "m", "wax", " ", "q", "enter", "m", "enter", "m", "x", "esc")(80, 24)
	r.asked(t, "acknowledge", "relearn", "mark wax q", "mark 14:02:31")
}

func TestCaptureRunsOnlyFromTheKeysView(t *testing.T) {
	r := incident("M")(120, 50)
	r.shows(t, "slows a busy Redis")
	r.asked(t)
	r.keys("M").shows(t, "product:777")
}

func TestSuspendCallsTheHookAroundIt(t *testing.T) {
	r := incident()(80, 24)
	r.Suspend = func() func() { r.world.note("before"); return func() { r.world.note("after") } }
	r.keys("ctrl+z").asked(t, "before", "suspend", "after")
}

func TestStrayTextPressesNoKey(t *testing.T) {
	for name, keys := range map[string][]string{
		"a colour reply":         {"alt+]", "11;rgb:1e1e/1e1e/bbbb", "ctrl+g"},
		"one byte at a time":     append([]string{"esc"}, append(strings.Split("]11;rgb:cab1/2b3c/aaaa", ""), "esc", `\`)...),
		"cut after its escape":   {"esc", "]11;rg", "b", ":00/00/0", "c", `alt+\`},
		"a version reply":        {"alt+P", ">|tmux", " ", "3", `alt+\`},
		"a paste":                {"paste:w"},
		"a paste, not bracketed": {"show", "processlist;"},
	} {
		r := incident(keys...)(80, 24)
		if r.dialog != nil || r.view != views.Overview || r.paused != nil || len(r.world.calls) > 0 {
			t.Errorf("%s did %v:\n%s", name, r.world.calls, r.screen())
		}
		if r.keys("3"); r.view != views.Queries {
			t.Errorf("after %s, keys are dead", name)
		}
	}
}

func TestKeysBunchedByASlowLinkStillMove(t *testing.T) {
	if r := incident("--2")(80, 24); r.view != views.Keys || r.window() != time.Hour {
		t.Errorf("view %v, range %v", r.view.Tab, r.window())
	}
}

func TestPauseAndStep(t *testing.T) {
	r := incident(" ")(80, 24)
	r.send(advance(advance(r.live)))
	r.shows(t, "PAUSED", "at 14:02:31")
	r.keys("left", "left").shows(t, "at 14:02:29")
	r.keys("shift+left", "shift+left", "shift+left", "shift+left").shows(t, "at 14:00:29", "HEALTHY", "live: INCIDENT", "not began")
	for range 8 {
		r.keys("shift+left")
	}
	r.shows(t, "at 13:57:31", "Nothing earlier")
	for range 11 {
		r.keys("shift+right")
	}
	r.shows(t, "not PAUSED", "BREAKDOWN")
}

func TestASpikeOfOneSecondSurvivesADay(t *testing.T) {
	s := snapshot(false, 0)
	ring := monitor.NewRing(time.Second)
	for i := 20 * 3600; i >= 0; i-- {
		f, totals := triage.Frame{Sample: triage.Sample{At: ago(i)}, Verdict: triage.Verdict{State: triage.Healthy}}, s.Totals
		if i == 9*3600 {
			totals[triage.DBReads] = triage.Of(7500)
		}
		ring.Add(f, totals)
	}
	s.History = ring
	r := newRig(s, 80, 24).keys("------")
	r.shows(t, "-24 h")
	_, top, _ := strings.Cut(r.screen(), "8k┤")
	if top, _, _ = strings.Cut(top, "\n"); strings.Trim(top, " ┊") == "" {
		t.Errorf("the spike is lost:\n%s", r.screen())
	}
	r.keys("shift+left").shows(t, "Only the state and the totals")
}

func TestBellAndTitleOnEachNewIncident(t *testing.T) {
	r := newRig(snapshot(false, 1), 80, 24)
	faulty := snapshot(true, 1)
	for _, step := range []struct {
		s    *triage.Snapshot
		want string
	}{
		{faulty, "\a\x1b]2;INCIDENT breakdown + penetration - PROD - cachetriage\a"},
		{faulty, ""},
		{snapshot(false, 1), "\x1b]2;HEALTHY - PROD - cachetriage\a"},
	} {
		r.world.sent = ""
		if r.send(step.s); r.world.sent != step.want {
			t.Errorf("sent %q, want %q", r.world.sent, step.want)
		}
	}
}

func TestAPastIncidentStaysUntilAcknowledged(t *testing.T) {
	s := snapshot(false, 30)
	r := newRig(s, 80, 24)
	r.shows(t, "avalanche (mass expiry)", "[a] acknowledge")
	r.keys("enter").shows(t, "ended after 48 s")
	s.Past[0].Acknowledged = true
	r.keys("1").shows(t, "not avalanche")
	r.keys("6", "enter").shows(t, "ended after 48 s")
}

func TestANewIncidentTakesThePlaceOfOneThatHasEnded(t *testing.T) {
	calm, faulty := snapshot(false, 30), snapshot(true, 30)
	faulty.Past = calm.Past
	r := newRig(calm, 80, 24)
	r.keys("enter").shows(t, "ended after 48 s")
	r.send(faulty)
	r.shows(t, "BREAKDOWN", "not ended after")
}

func TestFiftyNodesScroll(t *testing.T) {
	r := screens["nodes"](80, 24)
	r.shows(t, "connection refused", "not 10.0.1.50:")
	r.keys("end").shows(t, "10.0.1.50:", "db1:3306")
}

func TestReplayKeys(t *testing.T) {
	r := screens["replay"](80, 24).keys(" ", ">", "<", "right", "shift+left", "i", "I", "w", "m", "a", "R")
	r.asked(t, "pause true", "speed 2", "speed 0.5", "seek 25s", "seek -5m0s", "incident true", "incident false")
	r.wait(time.Minute)
	if r.shows(t, "REPLAY", "not STALE", "not [w]"); r.dialog != nil || strings.HasPrefix(r.world.sent, "\a") {
		t.Error("a replay opened a dialog or rang")
	}
}

func TestDemoMenu(t *testing.T) {
	r := screens["demo"](80, 24).keys("2", "d", "enter", "d", "t", "d", "up", "enter", "d", "esc")
	r.asked(t, `play "redis-down"`, `play "flush"`, "tour", `play ""`)
}

func TestRedactionHidesIDsInEveryView(t *testing.T) {
	s := snapshot(true, 30)
	s.Events, s.Frame.Verdict.Findings[0].Summary, s.Frame.Verdict.Findings[0].Table = nil, triage.Msg{}, nil
	r := newRig(s, 200, 70, func(o *Options, w *world) {
		o.Printer.Redact = true
		w.amend = func(p *triage.Plan) { p.Title, p.Commands = triage.Msg{}, nil }
	})
	for _, key := range strings.Fields("1 2 M 3 4 5 6 enter tab w") {
		r.keys(key).shows(t, "not 10086", "not 99999", "not :777", "not :881")
	}
}

func TestRedactionHidesNamesInFamiliesAndFields(t *testing.T) {
	const family = "user:zelda:*"
	s := snapshot(true, 30)
	s.Detail.Survey.Families[0].Pattern, s.Detail.Survey.Cohorts[0].Family = family, family
	r := newRig(s, 200, 70, func(o *Options, w *world) {
		o.Printer.Redact = true
		w.amend = func(p *triage.Plan) {
			p.Fields = []triage.Field{{Name: "family", Value: family, Choices: []string{family}}, {Name: "query", Value: "SELECT 1 FROM users WHERE name = 'zelda'"},
				{Name: "url", Value: "http://shop/{id}?key=zelda"}}
		}
	})
	for _, key := range strings.Fields("2 4 w e") {
		r.keys(key).shows(t, "user:", "not zelda")
	}
}

func TestACommandThatStalledRedisNeedsNoScrolling(t *testing.T) {
	for _, faulty := range []bool{false, true} {
		s := snapshot(faulty, 30)
		s.Detail.SlowRedis = slices.Insert(s.Detail.SlowRedis, 0,
			triage.SlowCommand{At: ago(3600), Node: "cache1:6379", Command: "KEYS", Took: 9 * time.Second},
			triage.SlowCommand{At: ago(90), Node: "cache1:6379", Client: "10.0.3.17", Command: "SMEMBERS", Key: "tags:7", Took: 1600 * time.Millisecond})
		r := newRig(s, 80, 24)
		r.shows(t, "Redis stalled for 1.6 s at 14:01:01: SMEMBERS tags:7  [2] slow log", "not KEYS", "not HGETALL")
		r.keys("2").shows(t, "Commands that stalled Redis", "SMEMBERS tags:7", "10.0.3.17", "KEYS", "not HGETALL")
		r.keys("end").shows(t, "HGETALL cart:881")
	}
}
