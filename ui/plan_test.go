package ui

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func (r *rig) shows(t *testing.T, want ...string) {
	t.Helper()
	screen := r.screen()
	for _, w := range want {
		if text, absent := strings.CutPrefix(w, "not "); strings.Contains(screen, text) == absent {
			t.Errorf("want %q:\n%s", w, screen)
		}
	}
}

func (r *rig) asked(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(r.world.calls, want) {
		t.Errorf("asked for %q, want %q", r.world.calls, want)
	}
}

func TestOnlyADeliberateYApplies(t *testing.T) {
	for _, c := range []struct {
		name, keys string
		applied    bool
	}{
		{"read, then y", "w ... y", true},
		{"after scrolling", "w ... down ... y", true},
		{"after a y that came too soon", "w y ... y", true},
		{"typed ahead", "w y", false},
		{"bunched with the cure's key", "wy", false},
		{"pasted", "w ... paste:y", false},
		{"pasted without brackets", "w ... yes", false},
		{"pasted with its newline", "w ... y enter", false},
		{"pasted after a tab", "w ... tab enter y", false},
		{"twice", "w ... y y", false},
		{"capital", "w ... Y", false},
		{"enter", "w ... enter", false},
		{"after cancelling", "w ... n ... y", false},
		{"typed into a field", "w ... e y", false},
		{"in a terminal's reply", "w ... alt+P y alt+\\", false},
		{"in a reply that trickles in", "w ... alt+] ... y", false},
		{"ending a status report", "w ... alt+[ ?2026;2$ y", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := incident(strings.Fields(c.keys+" ... ...")...)(80, 24)
			if c.applied {
				r.asked(t, "apply plan1")
			} else {
				r.asked(t)
			}
		})
	}
}

func TestAHeldYNeverApplies(t *testing.T) {
	r := incident("w", "y")(80, 24)
	r.wait(660 * time.Millisecond) // X11's wait before it repeats
	for range 100 {
		r.keys("y").wait(100 * time.Millisecond)
	}
	r.shows(t, "Too soon", "not [y]")
	r.keys("...").shows(t, "[y] apply")
	r.asked(t)
}

func TestAPlanTheTerminalHasNotTakenCannotBeApplied(t *testing.T) {
	r := incident("w", "...")(80, 24)
	r.world.stalled = true
	r.keys("y", "...").asked(t)
}

func TestAnEditIsPlannedAgain(t *testing.T) {
	r := incident("w", "e", "ctrl+u", `paste:a\xac\\b`, "tab", "right", "enter")(80, 24)
	r.shows(t, `a\xac\\b`, "hash")
	fields := r.world.requests[2].Fields
	if len(fields) != 2 || fields[0].Value != "a\xac\\b" || fields[1].Value != "hash" {
		t.Errorf("the edits are %+v", fields)
	}
	r.keys("y").asked(t) // the new plan needs reading too
	r.keys("...", "y", "...").asked(t, "apply plan3")
}

func TestAFailedEditLeavesNothingToApply(t *testing.T) {
	r := incident("w", "e", "ctrl+u", "bad", "enter", "...", "y", "...")(80, 24)
	r.shows(t, "that is no key", "not [y]")
	r.asked(t)
	r.keys("e", "ge", "enter", "...", "y", "...").asked(t, "apply plan3")
}

func TestABlockedPlanSaysWhy(t *testing.T) {
	r := incident()(80, 24)
	r.world.amend = func(p *triage.Plan) { p.Blocked = say("It needs a query.") }
	r.keys("w", "...", "y", "...").shows(t, "It needs a query.", "not [y]")
	r.asked(t)
}

func TestAPlanThatLacksOneThingTakesItAsTyped(t *testing.T) {
	r := incident()(80, 24)
	r.world.amend = func(p *triage.Plan) {
		if len(r.world.requests) == 1 {
			p.Fields[0].Value, p.Asks, p.Blocked = "", p.Fields[0].Name, say("Give the key.")
		}
	}
	r.keys("w", "...").shows(t, "Give the key.", "not [y]")
	r.keys("paste:yes:7", "enter", "...").shows(t, "yes:7", "[y] apply")
	r.asked(t)
}

func TestAPlanStandsStill(t *testing.T) {
	r := incident("w", "...")(80, 24)
	dialog := func() string { s := r.screen(); return s[strings.Index(s, "╭"):strings.Index(s, "╯")] }
	before := dialog()
	r.send(snapshot(false, 10))
	if r.shows(t, "HEALTHY"); dialog() != before || len(r.world.requests) != 1 {
		t.Errorf("the plan changed to\n%s", dialog())
	}
}

func TestALatePlanDoesNotOpenACancelledDialog(t *testing.T) {
	r := incident()(80, 24)
	_, ask := r.Update(keyMsg("w"))
	r.keys("esc").send(ask())
	r.keys("...", "y", "...").shows(t, "not Way back")
	r.asked(t)
}

func TestACureGoesToTheFindingThatItFits(t *testing.T) {
	for keys, want := range map[string]string{"w": "b1", "b": "p1", "c": "b1", "tab c": "p1", "tab w": "b1", "j": "none"} {
		r := incident(strings.Fields(keys)...)(80, 24)
		got := "none"
		if f := r.world.requests[0].Finding; f != nil {
			got = f.ID
		}
		if got != want {
			t.Errorf("%s planned for %s, want %s", keys, got, want)
		}
	}
}

func TestARefusedKeyExplainsItself(t *testing.T) {
	incident("s")(80, 24).shows(t, "No degrade flag is configured.")
	incident(" ", "w")(80, 24).shows(t, "Press space to go live", "not Way back")
}

func TestWithNothingToPressItNamesTheHosts(t *testing.T) {
	s := snapshot(true, 30)
	s.Frame.Verdict.Findings[0].Actions = []triage.Action{triage.Shed, triage.Code}
	newRig(s, 80, 24).shows(t, "No cure here can ease this now.", "10.0.3.17 (71 connections)")
}

func TestProgressStopAndOutcome(t *testing.T) {
	r := screens["curing"](80, 24)
	r.keys("q").shows(t, "Press q again")
	r.keys("ctrl+z", "S").asked(t, "stop")
	r.world.runs[0].Outcome, r.world.runs[0].Text = triage.Worked, say("worked: DB reads 2,900 to 380/s in 2 s")
	r.keys("...").shows(t, "✓ bloom  worked: DB reads", "not [S]")
	r.wait(2 * triage.OutcomeStays)
	r.shows(t, "not worked")
}

func TestARefusedFixKeepsItsPlaceAndGivesNoCode(t *testing.T) {
	r := incident("c", "end")(80, 24)
	r.keys("e", "right", "enter").shows(t, "func Load")
	r.world.amend = func(p *triage.Plan) { p.Blocked = say("these keys are hashes") }
	r.keys("e", "right", "enter").shows(t, "✗ these keys are hashes", "[e] another fix", "not func Load", "not [y]", "not Helps")
	r.world.amend = func(p *triage.Plan) { p.Blocked, p.Needless, p.Source = say("go-zero does it"), true, "" }
	r.keys("e", "right", "enter").shows(t, "Nothing to do: go-zero does it.", "not ✗ go-zero")
	if r.keys("y"); strings.Contains(r.world.sent, "\x1b]52;") {
		t.Errorf("something was copied: %q", r.world.sent)
	}
}

func TestUnderGNUScreenCopyingPointsToPrinting(t *testing.T) {
	for _, c := range []struct {
		env    map[string]string
		copies bool
	}{
		{map[string]string{"TERM": "xterm-256color", "STY": "7.pts-0"}, false},
		{map[string]string{"TERM": "screen.xterm-256color"}, false},
		{map[string]string{"TERM": "screen", "TMUX": "/tmp/tmux-0/default"}, true},
	} {
		r := incident("c")(80, 24)
		r.noClipboard = isGNUScreen(func(name string) string { return c.env[name] })
		r.keys("y").shows(t, map[bool]string{true: "Sent to the clipboard", false: "Press p"}[c.copies])
		if strings.Contains(r.world.sent, "\x1b]52;") != c.copies {
			t.Errorf("with %v it sent %q", c.env, r.world.sent)
		}
	}
}

func TestCodeScrollsAndGetsOut(t *testing.T) {
	r := incident("c", "end", "p", "p", "y")(80, 24)
	r.shows(t, "│ }", "not func Load")
	if code := r.keptCode(); strings.Count(code, "func Load() {\n\tstep()\n") != 1 {
		t.Errorf("kept %q", code)
	}
	if !strings.Contains(r.world.sent, "\x1b]52;") {
		t.Errorf("nothing was copied: %q", r.world.sent)
	}
	r.keys("...", "y", "...").asked(t)
}

func TestACureThatWasNotOfferedStartsFromTheKeyOnTheScreen(t *testing.T) {
	s := snapshot(true, 60)
	stampede := s.Frame.Verdict.Findings[slices.IndexFunc(s.Frame.Verdict.Findings, func(f triage.Finding) bool { return len(f.Keys) > 0 })]
	stampede.Actions = []triage.Action{triage.Code}
	s.Frame.Verdict.Findings = []triage.Finding{stampede}
	for _, key := range []string{"w", "x"} {
		r := newRig(s, 80, 24)
		r.keys(key)
		if got := r.world.requests[0].Finding; got == nil || got.ID != stampede.ID {
			t.Errorf("%s was planned for %v", key, got)
		}
	}
}
