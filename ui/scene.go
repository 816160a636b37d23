package ui

import (
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/text"
	"github.com/cachetriage/cachetriage/internal/triage"
	"github.com/cachetriage/cachetriage/themes"
)

// scene is what the panes draw one frame from.
type scene struct {
	*triage.Snapshot
	p     text.Printer
	g     *themes.Glyphs
	ascii bool

	sample  *triage.Sample
	verdict *triage.Verdict
	now     time.Time
	at      time.Time     // of the sample, to which ages and countdowns refer
	window  time.Duration // of the charts
	stale   time.Duration
	held    bool // paused
	past    bool // paused, or a replay

	subject triage.Episode // the selected finding, if it has an ID
	curer   triage.Curer   // may be nil
	live    bool           // the operator can mark, acknowledge and capture
	capture capture
}

func (m *model) scene() *scene {
	shown := m.shown()
	s := &scene{
		Snapshot: shown, p: m.Printer, g: &m.Theme.Glyphs, ascii: m.Theme.ASCII,
		sample: &shown.Frame.Sample, verdict: &shown.Frame.Verdict,
		now: m.now(), at: shown.Frame.Sample.At, window: m.window(),
		held: m.held != nil, past: m.held != nil || m.Player != nil,
		curer: m.Curer, live: m.Controls != nil, capture: m.capture,
	}
	if m.held == nil {
		s.stale = m.staleFor()
	}
	s.subject, _ = m.subject()
	return s
}

func (s *scene) started() bool { return !s.at.IsZero() }

func (s *scene) dot() line { return muted(" " + s.g.Dot + " ") }

// hint is a key and what it does: "[w] warm it".
func hint(key, does string) line { return cat(in(themes.Accent, "["+key+"]"), plain(" "+does)) }

// heading is a title with a rule to the right edge.
func (s *scene) heading(title, remark string, w int) line {
	l := join(gap(2), strong(title), muted(remark))
	return cat(l, gap(1), faint(strings.Repeat(s.g.Rule, max(w-l.width()-1, 0)))).cut(w, s.g.Cut)
}

// when is a time of day, with the date unless it is the day of the sample.
func (s *scene) when(t time.Time) string {
	if t := s.p.In(t); t.Year() != s.p.In(s.at).Year() || t.YearDay() != s.p.In(s.at).YearDay() {
		return t.Format("01-02 15:04:05")
	}
	return s.p.Clock(t)
}

// lasted is a span to the second: a finding is never "0.3 ms" old.
func (s *scene) lasted(from, to time.Time) string {
	return s.p.Duration(max(to.Sub(from).Round(time.Second), 0))
}

func (s *scene) none() line { return muted(s.p.T("unit.none")) }

func (s *scene) hosts(hosts []triage.Host) line {
	items := make([]line, len(hosts))
	for i, h := range hosts {
		items[i] = cat(plain(s.p.Words(h.Name)), muted(" ("+text.Number(float64(h.Count))+")"))
	}
	return join(plain(", "), items...)
}

// meter is a bar of w cells, filled to share.
func (s *scene) meter(share float64, w int, role themes.Role) line {
	n := clamp(int(share*float64(w)+0.5), 0, max(w, 0))
	return cat(in(role, strings.Repeat(s.g.Done, n)), faint(strings.Repeat(s.g.ToDo, max(w-n, 0))))
}

func kindsOf(p text.Printer, findings []triage.Finding) string {
	var kinds []string
	for _, f := range findings {
		if kind := text.Word(p, f.Kind); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return strings.Join(kinds, " + ")
}

func gravity(f *triage.Finding) themes.Role {
	if f.Felt {
		return themes.Critical
	}
	return themes.Caution
}

// stateRole is the ink of a state, or calm for one that needs no attention.
func stateRole(state triage.State, calm themes.Role) themes.Role {
	switch state {
	case triage.Incident:
		return themes.Critical
	case triage.Warning:
		return themes.Caution
	case triage.Blind:
		return themes.Unsure
	default:
		return calm
	}
}
