package cli

import (
	"math"
	"strconv"
	"strings"

	"github.com/cachetriage/cachetriage/internal/act/drill"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// drillPlanPage is what a drill will do, shown before it asks. Long keys are abridged; the JSON has them whole.
func drillPlanPage(p text.Printer, kind triage.Kind, plan drill.Plan) string {
	const indent = 10
	var b strings.Builder
	b.WriteString(p.T("drill.title", triage.Sub(triage.Term(kind))) + "\n\n")
	b.WriteString(hang(p.T("drill.label.server"), indent, p.Msg(plan.Server)))
	b.WriteString(hang(p.T("drill.label.page"), indent, "GET "+p.Words(plan.URL)))
	label := p.T("drill.label.steps")
	for i, step := range plan.Steps {
		b.WriteString(hang(padded(label, indent)+strconv.Itoa(i+1)+".", indent+3, p.Msg(p.Brief(step))))
		label = ""
	}
	b.WriteString(hang(p.T("drill.label.passes"), indent, p.Msg(plan.Passes)))
	b.WriteString(hang(p.T("drill.label.stops"), indent, p.Msg(plan.Stops)))
	b.WriteString(hang(p.T("drill.label.risks"), indent, strings.Join(lists.Map(lists.Map(plan.Risks, p.Brief), p.Msg), " ")))
	b.WriteString(hang(p.T("drill.label.back"), indent, p.Msg(plan.WayBack)))
	return b.String()
}

func unitOf(p text.Printer, kind triage.Kind) string {
	switch kind {
	case triage.Penetration:
		return p.T("drill.unit.penetration")
	case triage.Breakdown:
		return p.T("drill.unit.breakdown")
	default:
		return p.T("drill.unit.avalanche")
	}
}

func drillColumns(cells ...string) string {
	var b strings.Builder
	for i, width := range []int{7, 11, 8, 12, 19} {
		b.WriteString(rightAligned(cells[i], width))
	}
	return b.String()
}

// drillHeading stands over the rows of drillRow.
func drillHeading(p text.Printer, kind triage.Kind) string {
	counted, by := p.T("drill.column.reads"), ""
	if kind == triage.Breakdown {
		counted, by = p.T("drill.column.rebuilds"), "  "+p.T("drill.column.counted-by")
	}
	return drillColumns(p.T("drill.column.callers"), p.T("drill.column.requests"), p.T("drill.column.wrong"), counted, unitOf(p, kind)) + by + "\n"
}

// figuresOf is a step's rebuilds in a breakdown drill, and otherwise its DB reads.
func figuresOf(s drill.Step) (total float64, each drill.Estimate) {
	if by, _ := s.CountedBy(); by != "" {
		return math.Round(max(s.Rebuilds().Value, 0)), s.RebuildsPerDeletion()
	}
	return readsOf(s), s.PerUnit()
}

// drillRow is one step of the load.
func drillRow(p text.Printer, s drill.Step) string {
	total, e := figuresOf(s)
	by, atLeast := s.CountedBy()
	each := drill.Figure(e.Value)
	switch {
	case s.Units == 0:
		each, by = p.T("unit.none"), ""
	case atLeast:
		each = p.T("drill.at-least", triage.Name(each))
	case e.Margin >= 0.005:
		each += p.T("drill.margin", triage.Name(drill.Figure(e.Margin)))
	}
	row := drillColumns(text.Number(float64(s.Concurrency)), text.Number(float64(s.Requests)), text.Number(float64(s.Wrong)), text.Number(total), each)
	if by != "" {
		row += "  " + p.Msg(by.Word())
	}
	if s.Cut {
		row += "  " + p.T("drill.cut")
	}
	return row + "\n"
}

func readsOf(s drill.Step) float64 { return math.Round(max(s.Reads.Value, 0)) }

// judgedBar draws no bar for a figure that cannot be told from other traffic.
func judgedBar(p text.Printer, s drill.Step, limit float64) (value float64, label string) {
	_, each := figuresOf(s)
	switch _, atLeast := s.CountedBy(); {
	case s.Units == 0 || each.Margin > max(each.Value, limit):
		return 0, "?"
	case atLeast:
		return each.Value, p.T("drill.at-least", triage.Name(drill.Figure(each.Value)))
	default:
		return each.Value, drill.Figure(each.Value)
	}
}

// drillPlot draws three bar charts side by side, each from zero, with a row for each concurrency.
func drillPlot(p text.Printer, r drill.Result) string {
	const barWidth, chartWidth = 13, 22
	glyph := "█"
	if p.ASCII {
		glyph = "#"
	}
	judged, limit := p.T("drill.column.reads-per", triage.Name(unitOf(p, r.Kind))), r.Limit
	if r.Kind == triage.Breakdown {
		judged, limit = p.T("drill.column.rebuilds-per"), r.RebuildLimit
	}
	charts := []struct {
		title string
		bar   func(drill.Step) (value float64, label string)
		least float64 // a full bar stands for at least this, so that a harmless figure looks small
	}{
		{p.T("drill.column.connected"), func(s drill.Step) (float64, string) { return s.Connected, text.Number(s.Connected) }, r.MaxConnected.V},
		{judged, func(s drill.Step) (float64, string) { return judgedBar(p, s, limit) }, 2 * limit},
		{p.T("drill.column.p99"), func(s drill.Step) (float64, string) { return float64(s.P99), p.Duration(s.P99) }, 1},
	}
	rows := []string{rightAligned(p.T("drill.column.callers"), 7)}
	for _, s := range r.Steps {
		rows = append(rows, rightAligned(text.Number(float64(s.Concurrency)), 7))
	}
	for _, chart := range charts {
		full := chart.least
		for _, s := range r.Steps {
			v, _ := chart.bar(s)
			full = max(full, v)
		}
		rows[0] += "  " + padded(chart.title, chartWidth)
		for i, s := range r.Steps {
			v, label := chart.bar(s)
			bar := strings.Repeat(glyph, int(math.Round(triage.Of(barWidth*v/full).V)))
			rows[i+1] += "  " + padded("|"+padded(bar, barWidth)+" "+label, chartWidth)
		}
	}
	for i := range rows {
		rows[i] = strings.TrimRight(rows[i], " ")
	}
	return strings.Join(rows, "\n") + "\n"
}

// drillResultPage is the charts and the verdict.
func drillResultPage(p text.Printer, r drill.Result) string {
	const indent = 15
	var b strings.Builder
	if len(r.Steps) > 0 {
		b.WriteString("\n" + drillPlot(p, r) + "\n")
		b.WriteString(hang("", 0, p.T("drill.background", triage.Rate(r.Background), triage.Count(r.Connected), triage.Count(r.MaxConnected.V))))
	}
	b.WriteString("\n" + hang(p.Msg(r.Verdict.Word()), indent, p.Msg(r.Summary)))
	if !r.Stopped.Empty() && !r.Stopped.SamePhrase(r.Summary) {
		b.WriteString(hang("", indent, p.T("drill.stopped", triage.Sub(r.Stopped))))
	}
	for _, note := range r.Notes {
		b.WriteString(hang("", indent, p.Msg(note)))
	}
	if !r.Fix.Empty() {
		b.WriteString(hang(p.T("drill.label.fix"), indent, p.Msg(r.Fix)))
	}
	return b.String()
}
