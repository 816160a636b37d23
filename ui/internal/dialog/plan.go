package dialog

import (
	"context"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// A y confirms only if a person could have pressed it, alone, after seeing the plan.
const (
	readingTime = 500 * time.Millisecond // from the plan's appearing: an earlier y was typed ahead
	quietBefore = 150 * time.Millisecond // from any other key: a y on its heels was pasted
	quietAfter  = 80 * time.Millisecond  // likewise for a key on the heels of the y
	repeatPause = time.Second            // from a refused y: longer than a keyboard waits before it repeats

	planLimit = 30 * time.Second
)

// planDialog shows what a cure would do. It changes only when the operator edits it.
type planDialog struct {
	ctx   context.Context // the dashboard's lifetime
	host  Host
	curer triage.Curer

	label   triage.Msg
	request triage.Request
	asked   int                // counts requests, so that the answer to an old one is dropped
	abandon context.CancelFunc // set while an answer is awaited
	plan    *triage.Plan
	err     error

	form   form
	scroll pane.Scroller
	said   triage.Msg // what became of the code

	armed      time.Time // when y starts to count
	tooSoon    bool      // a y was refused, and the foot says so
	pending    bool      // a y was taken, and awaits quietAfter
	confirming int       // counts those y, so that an earlier one's timer applies nothing
}

// NewPlan opens the plan of a cure for a finding, which may be nil. The command asks the curer for that plan.
func NewPlan(ctx context.Context, h Host, curer triage.Curer, cure triage.Offer, finding *triage.Finding) (Dialog, tea.Cmd) {
	d := &planDialog{ctx: ctx, host: h, curer: curer, label: cure.Label, request: triage.Request{Action: cure.Action, Finding: finding}}
	return d, d.ask()
}

func (d *planDialog) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		return d.key(msg)
	case planned:
		return d.receive(msg)
	case settled:
		d.apply(msg)
	}
	return nil
}

// redraw comes when y starts to count, so that its hint appears.
type redraw struct{}

// planned is the curer's answer.
type planned struct {
	dialog *planDialog
	asked  int
	plan   triage.Plan
	err    error
}

// settled says that the quiet after a y is over.
type settled struct {
	dialog     *planDialog
	confirming int
}

func (d *planDialog) ask() tea.Cmd {
	d.stopAsking()
	ctx, cancel := context.WithTimeout(d.ctx, planLimit)
	d.asked, d.abandon = d.asked+1, cancel
	asked, request := d.asked, d.request
	request.Fields = slices.Clone(d.form.edits)
	return d.host.Background(func() tea.Msg {
		plan, err := d.curer.Plan(ctx, request)
		return planned{d, asked, plan, err}
	})
}

func (d *planDialog) stopAsking() {
	if d.abandon != nil {
		d.abandon()
		d.abandon = nil
	}
}

func (d *planDialog) receive(answer planned) tea.Cmd {
	if answer.dialog != d || answer.asked != d.asked {
		return nil
	}
	d.stopAsking()
	d.err = answer.err
	if d.err == nil {
		d.plan = &answer.plan
		if d.plan.Action.Prints() { // other code is read from its notes on, and has not been copied
			d.scroll, d.said = pane.Scroller{}, triage.Msg{}
		}
		d.form.show(answer.plan.Fields)
		d.form.prompt(d.host.Printer, answer.plan.Asks)
	}
	return d.armIn(readingTime)
}

func (d *planDialog) armIn(wait time.Duration) tea.Cmd {
	if at := d.host.Now().Add(wait); at.After(d.armed) {
		d.armed = at
	}
	return d.host.After(d.armed.Sub(d.host.Now()), redraw{})
}

// applicable reports whether the plan on the screen is whole, current and allowed.
func (d *planDialog) applicable() bool {
	return d.plan != nil && d.err == nil && d.abandon == nil && d.plan.Blocked.Empty() && d.plan.Source == "" && !d.form.active
}

func (d *planDialog) close() {
	d.stopAsking()
	d.host.Close()
	if !d.request.Action.Prints() {
		d.host.Tell(triage.M("screen.plan.cancelled"))
	}
}

func (d *planDialog) key(k tea.KeyMsg) tea.Cmd {
	key := k.String() // "[y]" if pasted, "yy" if bunched, "alt+y" after an escape
	if d.pending && key != "y" {
		d.close()
		return nil
	}
	var cmd tea.Cmd
	switch {
	case d.form.active:
		if d.form.key(d.host.Printer, k) {
			cmd = d.ask()
		}
	case d.scroll.Key(key):
	case len(d.form.fields) > 0 && slices.Contains([]string{"e", "tab", "shift+tab"}, key):
		d.form.begin(d.host.Printer, key == "shift+tab")
	case d.plan != nil && d.plan.Action.Prints():
		d.codeKey(key)
	case key == "y":
		return d.confirm()
	default:
		d.close()
	}
	return tea.Batch(cmd, d.armIn(quietBefore))
}

func (d *planDialog) confirm() tea.Cmd {
	// With the terminal behind, the operator may be looking at something else.
	if d.pending || !d.applicable() || d.host.Now().Before(d.armed) || d.host.Behind() {
		d.pending, d.tooSoon = false, true
		return d.armIn(repeatPause)
	}
	d.pending, d.confirming = true, d.confirming+1
	return d.host.After(quietAfter, settled{d, d.confirming})
}

func (d *planDialog) apply(quiet settled) {
	if quiet.dialog != d || !d.pending || quiet.confirming != d.confirming {
		return
	}
	d.host.Close()
	if err := d.curer.Apply(d.plan.ID); err != nil {
		d.host.Refuse(triage.WhyFailed(err, "screen.plan.refused"))
	}
}
