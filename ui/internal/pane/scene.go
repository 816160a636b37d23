package pane

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
)

// Scene is all that one frame is drawn from. Make one with NewScene.
type Scene struct {
	*triage.Snapshot
	text.Printer
	*themes.Theme

	View         *View
	Tabs         []*View // the views that the digits open
	Height       int     // of the screen
	Now          time.Time
	Window       time.Duration  // of the charts
	Stale        time.Duration  // how long the snapshot is overdue, or 0
	Subject      triage.Episode // the selected finding, if it has an ID
	Item         string         // the ID of the selected item of advice
	Scrolled     bool           // by hand, away from that item
	KeyHelp      []KeyHelp
	Notice       Notice
	Capture      Capture
	HasControls  bool // the operator can mark, acknowledge, capture and sample
	RunElsewhere bool // Run is another process's, which this one cannot stop
	Covered      bool // by a dialog

	// Each of these is nil where it does not apply.
	Curer    Offers
	Run      *triage.Run // the cure whose progress or outcome is on show
	Paused   *Pause
	Playback *triage.Playback
	Demo     *triage.Msg // what the demo is playing

	// NewScene takes these from the snapshot.
	Sample  *triage.Sample
	Verdict *triage.Verdict
	At      time.Time // of the sample, to which ages and countdowns refer
}

// Offers is the part of a triage.Curer that a pane may use: it can list cures, and apply none.
type Offers interface {
	Actions() []triage.Offer
	Offers(triage.Finding) []triage.Offer
}

// NewScene returns the scene of a snapshot. The caller fills in what the operator has chosen.
func NewScene(shown *triage.Snapshot, p text.Printer, theme *themes.Theme) *Scene {
	frame := &shown.Frame
	p.Families = shown.Detail.Patterns
	return &Scene{Snapshot: shown, Printer: p, Theme: theme, Sample: &frame.Sample, Verdict: &frame.Verdict, At: frame.Sample.At}
}

// InPast reports whether the moment shown is not the present.
func (s *Scene) InPast() bool { return s.Paused != nil || s.Playback != nil }

// Started reports whether the first sample has come.
func (s *Scene) Started() bool { return !s.At.IsZero() }

// TimeOfDay prints t, with its date unless it is the day of the sample.
func (s *Scene) TimeOfDay(t time.Time) string {
	if t := s.In(t); t.Year() != s.In(s.At).Year() || t.YearDay() != s.In(s.At).YearDay() {
		return t.Format("01-02 15:04:05")
	}
	return s.Clock(t)
}

// Lasted is a span to the second: a finding is never "0.3 ms" old.
func (s *Scene) Lasted(from, to time.Time) string {
	return s.Duration(max(to.Sub(from).Round(time.Second), 0))
}

// BriefMsg renders m with its long keys abridged. The finding's own view has them whole.
func (s *Scene) BriefMsg(m triage.Msg) string { return s.Msg(s.Brief(m)) }

// Capture is the state of the short MONITOR that a key press starts.
type Capture struct {
	Running bool
	Result  triage.Capture
	Err     error
}

// KeyHelp is a row of the help.
type KeyHelp struct {
	Label string
	Does  triage.Msg
}

// Probe returns the node that times a page, or nil without --probe.
func (s *Scene) Probe() *triage.Node {
	if i := slices.IndexFunc(s.Sample.Nodes, func(n triage.Node) bool { return n.Source == triage.Probe }); i >= 0 {
		return &s.Sample.Nodes[i]
	}
	return nil
}
