package pane

import (
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// Scene is all that one frame is drawn from. Make one with NewScene.
type Scene struct {
	*triage.Snapshot
	text.Printer
	*themes.Theme

	View        View
	Now         time.Time
	Window      time.Duration  // of the charts
	Stale       time.Duration  // how long the snapshot is overdue, or 0
	Subject     triage.Episode // the selected finding, if it has an ID
	KeyHelp     []KeyHelp
	Notice      Notice
	Capture     Capture
	HasControls bool // the operator can mark, acknowledge and capture
	Covered     bool // by a dialog

	// Each of these is nil where it does not apply.
	Curer    Offers
	Run      *triage.Run // the cure whose progress or outcome is on show
	Paused   *Pause
	Playback *triage.Playback
	Demo     *triage.Msg // what the demo is playing

	sample  *triage.Sample
	verdict *triage.Verdict
	at      time.Time // of the sample, to which ages and countdowns refer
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
	return &Scene{Snapshot: shown, Printer: p, Theme: theme, sample: &frame.Sample, verdict: &frame.Verdict, at: frame.Sample.At}
}

// past reports whether the moment shown is not the present.
func (s *Scene) past() bool { return s.Paused != nil || s.Playback != nil }

func (s *Scene) started() bool { return !s.at.IsZero() }

func (s *Scene) dot() grid.Line { return grid.Muted(" " + s.Glyphs.Dot + " ") }

// Hint is a key and what it does: "[w] warm it".
func Hint(key, does string) grid.Line {
	return grid.Concat(grid.Styled(themes.Accent, "["+key+"]"), grid.Plain(" "+does))
}

// heading is a title with a rule to the right edge.
func (s *Scene) heading(title, remark string, w int) grid.Line {
	l := grid.Join(grid.Space(2), grid.Strong(title), grid.Muted(remark))
	return grid.Concat(l, grid.Space(1), grid.Faint(strings.Repeat(s.Glyphs.Rule, max(w-l.Width()-1, 0)))).Cut(w, s.Glyphs.Cut)
}

// timeOfDay prints t, with its date unless it is the day of the sample.
func (s *Scene) timeOfDay(t time.Time) string {
	if t := s.In(t); t.Year() != s.In(s.at).Year() || t.YearDay() != s.In(s.at).YearDay() {
		return t.Format("01-02 15:04:05")
	}
	return s.Clock(t)
}

// lasted is a span to the second: a finding is never "0.3 ms" old.
func (s *Scene) lasted(from, to time.Time) string {
	return s.Duration(max(to.Sub(from).Round(time.Second), 0))
}

// brief renders m with its long keys abridged. The finding's own view has them whole.
func (s *Scene) brief(m triage.Msg) string { return s.Msg(s.Brief(m)) }

func (s *Scene) none() grid.Line { return grid.Muted(s.T("unit.none")) }

func (s *Scene) orNone(l grid.Line) grid.Line {
	if l.Width() == 0 {
		return s.none()
	}
	return l
}

func (s *Scene) hosts(hosts []triage.Host) grid.Line {
	items := make([]grid.Line, len(hosts))
	for i, h := range hosts {
		items[i] = grid.Concat(grid.Plain(s.Words(h.Name)), grid.Muted(" ("+text.Number(float64(h.Count))+")"))
	}
	return grid.Join(grid.Plain(", "), items...)
}

// meter is a bar of w cells, filled to share.
func (s *Scene) meter(share float64, w int, role themes.Role) grid.Line {
	n := grid.Clamp(int(share*float64(w)+0.5), 0, max(w, 0))
	return grid.Concat(grid.Styled(role, strings.Repeat(s.Glyphs.Done, n)), grid.Faint(strings.Repeat(s.Glyphs.ToDo, max(w-n, 0))))
}

// KindsOf is "breakdown + penetration".
func KindsOf(p text.Printer, findings []triage.Finding) string {
	var kinds []string
	for _, f := range findings {
		if kind := text.Word(p, f.Kind); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return strings.Join(kinds, " + ")
}

func severityRole(f *triage.Finding) themes.Role {
	if f.HasImpact {
		return themes.Critical
	}
	return themes.Caution
}
