package ui

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// wallRig drives a wall on a clock of its own. Each stack has a world, which notes what is done to it.
type wallRig struct {
	*wall
	terminal *world
	worlds   []*world
	clock    time.Time
}

func newWallRig(w, h int, names []string, amend ...func(*Options, *world)) *wallRig {
	r := &wallRig{terminal: &world{}, clock: noon}
	var all []Options
	for _, name := range names {
		own := &world{}
		o := Options{Name: name, Printer: text.Printer{Zone: time.UTC}, Theme: theme("dark"), Controls: own, Curer: own}
		for _, f := range amend {
			f(&o, own)
		}
		all, r.worlds = append(all, o), append(r.worlds, own)
	}
	r.wall = newWall(context.Background(), all, r.terminal)
	r.now = func() time.Time { return r.clock }
	for _, s := range r.stacks {
		s.now, s.after = r.now, func(time.Duration, tea.Msg) tea.Cmd { return nil }
	}
	r.send(tea.WindowSizeMsg{Width: w, Height: h})
	return r
}

func (r *wallRig) send(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.QuitMsg:
		r.terminal.note("quit")
	case tea.BatchMsg:
		for _, cmd := range msg {
			r.send(cmd())
		}
	default:
		_, cmd := r.Update(msg)
		r.View()
		if cmd != nil {
			r.send(cmd())
		}
	}
}

func (r *wallRig) show(stack int, s triage.Snapshot) *wallRig {
	s.Name = r.stacks[stack].Name
	r.send(forStack{r.stacks[stack], &s})
	return r
}

func (r *wallRig) keys(names ...string) *wallRig {
	for _, name := range names {
		r.send(keyMsg(name))
	}
	return r
}

func (r *wallRig) screen() string { return trimmed(r.draw()) }

func (r *wallRig) order() (names []string) {
	for _, row := range r.view() {
		names = append(names, row.Stack)
	}
	return names
}

// inState is a snapshot without findings, past or present.
func inState(state triage.State) triage.Snapshot {
	s := *snapshot(false, 120)
	s.Past, s.Frame.Verdict.State = nil, state
	switch state {
	case triage.Blind:
		s.Frame.Verdict.Why = say("Neither Redis nor MySQL answers.")
	case triage.Warning:
		s.Frame.Verdict.Alerts = []triage.Alert{{Metric: triage.HitRate, Text: say("The hit rate is 95%, below 99%.")}}
	default:
	}
	return s
}

func threeStacks(w, h int, amend ...func(*Options, *world)) *wallRig {
	return newWallRig(w, h, []string{"accounts", "blog", "shop"}, amend...).
		show(0, inState(triage.Healthy)).show(1, inState(triage.Warning)).show(2, *snapshot(true, 120))
}

func manyStacks(n, w, h int) *wallRig {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("site-%02d", i)
	}
	r, healthy := newWallRig(w, h, names), inState(triage.Healthy)
	r.show(1, healthy)
	r.clock = r.clock.Add(12 * time.Second)
	for i := 2; i < n; i++ {
		r.show(i, healthy)
	}
	return r.show(n-1, *snapshot(true, 120)).show(n-2, inState(triage.Blind)).show(n-3, inState(triage.Warning)).show(n-4, *snapshot(false, 120))
}

func TestGoldenWalls(t *testing.T) {
	for name, r := range map[string]*wallRig{
		"wall-200x50":        threeStacks(200, 50),
		"wall-80x24":         threeStacks(80, 24).keys("down"),
		"wall-chinese-80x24": threeStacks(80, 24, inChinese),
		"wall-ascii-80x24":   threeStacks(80, 24, inASCII),
		"wall-eight-200x50":  manyStacks(8, 200, 50),
		"wall-fifty-200x50":  manyStacks(50, 200, 50),
		"wall-fifty-80x24":   manyStacks(50, 80, 24),
	} {
		got, path := r.screen(), filepath.Join("testdata", name+".txt")
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || got != string(want) {
			t.Errorf("%s changed (%v); if that is right, run go test ./ui -run Golden -update\n%s", name, err, got)
		}
	}
}

func TestTheWallFitsAnyScreen(t *testing.T) {
	for _, r := range []*wallRig{threeStacks(0, 0), manyStacks(50, 0, 0).keys("end"), threeStacks(0, 0).keys("enter")} {
		for _, w := range []int{1, 20, 71, 72, 160} {
			for _, h := range []int{1, 2, 5, 6, 17, 29, 60} {
				r.send(tea.WindowSizeMsg{Width: w, Height: h})
				if got := r.screen(); w > 70 && h > 5 && !strings.Contains(got, "INCIDENT") {
					t.Errorf("%dx%d hides the incident:\n%s", w, h, got)
				}
			}
		}
	}
}

func TestAStackThatIsNotSeenNeverLooksHealthy(t *testing.T) {
	r := newWallRig(80, 12, []string{"fine", "new", "frozen", "gone", "dark"}).show(2, inState(triage.Healthy))
	r.clock = r.clock.Add(5 * time.Second)
	r.show(0, inState(triage.Healthy)).show(4, inState(triage.Blind))
	deserted := inState(triage.Healthy)
	deserted.Team.Lost = r.clock
	r.show(3, deserted)
	got := strings.Join(strings.Fields(r.screen()), " ")
	for _, want := range []string{"BLIND dark", "STALE gone no collector", "STALE frozen no data", "starting new", "healthy fine", "1 healthy"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, r.screen())
		}
	}
	if want := []string{"dark", "frozen", "gone", "new", "fine"}; !slices.Equal(r.order(), want) {
		t.Errorf("the order is %q, want %q", r.order(), want)
	}
}

func TestTheSelectionStaysWithItsStack(t *testing.T) {
	r := threeStacks(80, 24).keys("down", "down")
	r.show(2, inState(triage.Healthy)).show(0, *snapshot(true, 60)).show(1, inState(triage.Healthy)).show(2, inState(triage.Blind))
	if r.keys("enter"); r.opened.Name != "blog" || r.order()[2] != "blog" {
		t.Errorf("%s is open, of %q", r.opened.Name, r.order())
	}
}

func TestAWallThatIsLeftScrolledReturnsToTheWorst(t *testing.T) {
	r := manyStacks(50, 80, 24).keys("end")
	if got := r.screen(); strings.Contains(got, "site-49") || !strings.Contains(got, "1 INCIDENT") {
		t.Errorf("scrolled to the end:\n%s", got)
	}
	r.clock = r.clock.Add(2 * selectionStays)
	r.show(49, *snapshot(true, 60)).send(tick{})
	if got := r.screen(); !strings.Contains(got, "site-49") {
		t.Errorf("left alone:\n%s", got)
	}
}

func TestKeysGoToTheOpenStackAlone(t *testing.T) {
	r := threeStacks(100, 30).keys("a", "R", "w", "y", "end", "enter", "R", "m", "0", "enter")
	if got := fmt.Sprint(r.worlds[0].calls, r.worlds[1].calls, r.worlds[2].calls); got != "[relearn mark 0] [] []" {
		t.Errorf("got %s", got)
	}
	if strip, _, _ := strings.Cut(r.screen(), "\n"); !strings.Contains(strip, "INCIDENT shop") || !strings.Contains(strip, "WARNING blog") {
		t.Errorf("the others' trouble is not in %q", strip)
	}
	for _, back := range [][]string{{"3", "0"}, {"3", "esc", "esc"}, {" ", "esc", "esc"}} {
		if r.keys(back[:len(back)-1]...); r.opened == nil {
			t.Fatalf("%q left too soon", back)
		}
		if r.keys(back[len(back)-1]); r.opened != nil || r.selected.Name != "accounts" {
			t.Fatalf("%q did not lead back to its row", back)
		}
		r.keys("enter")
	}
}

func TestAnIncidentInAnotherStackRingsAndTakesTheTitle(t *testing.T) {
	r := newWallRig(80, 24, []string{"a", "b"}).show(0, inState(triage.Healthy)).show(1, inState(triage.Healthy)).keys("enter")
	r.terminal.sent = ""
	if r.show(1, *snapshot(true, 60)); r.terminal.sent != "\a"+setTitle+"INCIDENT b - cachetriage\a" {
		t.Errorf("sent %q", r.terminal.sent)
	}
}

func TestACureInAnyStackHoldsUpQuittingAndSuspending(t *testing.T) {
	r := threeStacks(80, 24)
	r.worlds[1].runs = []triage.Run{{ID: "r", Action: triage.Warm, Began: noon, Outcome: triage.Applying}}
	r.show(1, inState(triage.Warning)).keys("ctrl+z", "0", "home", "enter", "q")
	if len(r.terminal.calls) > 0 || r.opened.Name != "blog" {
		t.Fatalf("did %q, with %s open", r.terminal.calls, r.opened.Name)
	}
	if r.keys("q"); !slices.Equal(r.terminal.calls, []string{"quit"}) {
		t.Errorf("the second q did %q", r.terminal.calls)
	}
}

func TestAHealthyRowCountsWhatIsWorthFixing(t *testing.T) {
	s := inState(triage.Healthy)
	s.Frame.Advice = &triage.Advice{Items: []triage.Item{{}, {Dismissed: true}, {}}}
	if got := threeStacks(80, 24).show(0, s).screen(); !strings.Contains(got, "accounts  2 things to fix") {
		t.Error(got)
	}
}

func TestHelpNamesTheWayBackOnlyBehindAWall(t *testing.T) {
	const want = "Back to the wall"
	if r := newWallRig(80, 24, []string{"shop", "blog"}).show(0, inState(triage.Healthy)).keys("enter", "?"); !strings.Contains(r.screen(), want) {
		t.Errorf("no %q in:\n%s", want, r.screen())
	}
	if slices.ContainsFunc(incident()(80, 24).keyHelp(), func(k pane.KeyHelp) bool { return k.Label == wallKey }) {
		t.Error("a lone dashboard has a key for the wall")
	}
}

func TestOnlyWhatHasEndedIsAcknowledged(t *testing.T) {
	r := newWallRig(100, 24, []string{"shop", "blog"}).show(0, inState(triage.Blind)).keys("enter", "a")
	if !strings.Contains(r.screen(), "Nothing to acknowledge") {
		t.Errorf("the screen is:\n%s", r.screen())
	}
}

// accountless is the Curer of a viewer that has no accounts.
type accountless struct{ triage.Curer }

func (a accountless) Offers(f triage.Finding) []triage.Offer {
	offers := a.Curer.Offers(f)
	for i := range offers {
		offers[i].Unavailable, offers[i].NeedsAccounts = say("no accounts"), true
	}
	return offers
}

func TestAViewerWithoutAccountsIsToldHowToCure(t *testing.T) {
	r := newWallRig(120, 40, []string{"shop", "blog"}, func(o *Options, _ *world) { o.Curer = accountless{o.Curer} }).show(0, *snapshot(true, 120))
	for _, view := range []string{"the overview", "the finding"} {
		got := r.keys("enter").screen()
		if !strings.Contains(got, "To cure, open") || strings.Contains(got, "No cure here") || strings.Contains(got, "no accounts") {
			t.Errorf("%s is:\n%s", view, got)
		}
	}
}
