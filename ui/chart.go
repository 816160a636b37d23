package ui

import (
	"strconv"
	"strings"

	"github.com/cachetriage/cachetriage/internal/text"
	"github.com/cachetriage/cachetriage/internal/triage"
	"github.com/cachetriage/cachetriage/themes"
)

const axisWidth = 6 // a label of five cells, and the axis

func (s *scene) chart(b box, m triage.Metric) {
	s.chartTitle(b.top(1), m)
	axis := b.bottom(1).part(axisWidth, 0, b.w, 1)
	plot := b.part(axisWidth, 0, b.w, b.h)
	if plot.w < 2 || plot.h < 1 {
		return
	}
	series := s.series(m, 2*plot.w)
	low, high := series.scale(m)
	for y := range b.h {
		b.put(axisWidth-1, y, faint(s.g.Wall))
	}
	label := func(y int, v float64) {
		b.part(0, 0, axisWidth, b.h).putRight(y, cat(muted(axisLabel(m, v)), faint(s.g.Tick)))
	}
	if b.h >= 5 && b.h%2 == 1 {
		label(b.h/2, (low+high)/2)
	}
	label(b.h-1, low)
	label(0, high)

	s.timeAxis(axis)
	s.marks(plot, axis, &series)
	s.curve(plot, &series, low, high)
}

func (s *scene) chartTitle(b box, m triage.Metric) {
	var shape triage.Shape
	switch m {
	case triage.HitRate:
		shape = s.verdict.Shapes.HitRate
	case triage.DBReads:
		shape = s.verdict.Shapes.DBReads
	}
	title := cat(plain(s.metricName(m)), gap(2), s.reading(m))
	var usual line
	if v := s.verdict.Usual[m]; v.OK {
		usual = muted(s.p.T("screen.usual", triage.Measure(m, v.V)))
	}
	word := in(stateRole(s.verdict.State, themes.Caution), text.Word(s.p, shape))
	switch full := join(gap(2), title, usual); {
	case full.width()+word.width() < b.w:
		b.put(0, 0, full)
		b.putRight(0, word)
	default: // the dotted line still shows the usual level
		b.put(0, 0, join(gap(2), title, word))
	}
}

// reading is a metric's value now, against its limit if it has one.
func (s *scene) reading(m triage.Metric) line {
	v := s.Totals[m]
	if !v.OK {
		return s.none()
	}
	role := themes.Strong
	for _, a := range s.verdict.Alerts {
		if a.Metric == m {
			role = themes.Caution
		}
	}
	var after line
	switch limit, n := s.Totals[triage.MaxConnected], s.Totals[triage.ProbeRequests]; {
	case m == triage.Connected && limit.V > 0:
		if after = muted("/" + text.Number(limit.V)); v.V >= 0.9*limit.V {
			role = themes.Critical
		}
	case m == triage.ProbeP99 && n.OK:
		after = muted(" n=" + text.Number(n.V))
		if failed := s.Totals[triage.ProbeErrors]; failed.V > 0 {
			after = cat(after, in(themes.Critical, " "+s.g.No+text.Percent(failed.V)))
		}
	}
	return cat(in(role, s.p.Measure(m, v)), after)
}

func (s *scene) timeAxis(b box) {
	b.put(0, 0, muted("-"+s.p.Duration(s.window)))
	end := s.p.T("screen.now")
	if s.past || s.stale > 0 {
		end = s.when(s.at)
	}
	b.putRight(0, muted(end))
}

// marks draws the operator's marks and cures: an upright line, and a label on the axis.
func (s *scene) marks(plot, axis box, series *series) {
	free := axis.w
	for i := len(s.Events) - 1; i >= 0 && s.Events[i].At.After(series.from); i-- {
		e := &s.Events[i]
		sign, role := s.g.Mark, themes.Accent
		if e.Kind == triage.Cured {
			sign, role = s.g.Cure, themes.Good
		} else if e.Kind != triage.Marked {
			continue
		}
		x := clamp(int(float64(plot.w)*e.At.Sub(series.from).Seconds()/series.to.Sub(series.from).Seconds()), 0, plot.w-1)
		plot.part(x, 0, 1, plot.h).fill(s.g.Dashed, themes.Muted)
		if x >= free {
			continue
		}
		name := in(role, s.p.Words(e.Label)).cut(16, s.g.Cut)
		label := cat(in(role, sign), name)
		if x+label.width() > free && x >= name.width() {
			x, label = x-name.width(), cat(name, in(role, sign))
		}
		// The label takes the place of a time that it would run into.
		axis.wipeWords(x-1, min(x+label.width(), free-1))
		axis.part(0, 0, free, 1).put(x, 0, label)
		free = x - 1
	}
}

// wipeWords blanks a time label that touches the columns from to to.
func (b box) wipeWords(from, to int) {
	if b.h == 0 {
		return
	}
	row := b.g.row(b.y)[b.x : b.x+b.w]
	for _, half := range [][2]int{{0, b.w / 2}, {b.w / 2, b.w}} {
		touched := false
		for x := max(from, half[0]); x <= to && x < half[1]; x++ {
			touched = touched || row[x].role == themes.Muted
		}
		for x := half[0]; touched && x < half[1]; x++ {
			if row[x].role == themes.Muted {
				b.set(x, 0, ' ', themes.Text)
			}
		}
	}
}

// axisLabel prints v in five cells at most.
func axisLabel(m triage.Metric, v float64) string {
	short := func(v float64) string { return strconv.FormatFloat(v, 'g', 3, 64) }
	switch {
	case m.Unit() == triage.Share:
		return short(v*100) + "%"
	case v == 0:
		return "0"
	case m.Unit() == triage.Seconds && v < 1:
		return short(v*1000) + "ms"
	case m.Unit() == triage.Seconds:
		return short(v) + "s"
	case m.Unit() == triage.Size:
		return strings.TrimSuffix(strings.ReplaceAll(text.Bytes(v), " ", ""), "B")
	}
	units := []string{"", "k", "M", "G", "T"}
	for v >= 1000 && len(units) > 1 {
		v, units = v/1000, units[1:]
	}
	return short(v) + units[0]
}
