package report

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/export"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// The charts of a period are rows of one picture, with one time axis. These are its measures.
const (
	svgWidth    = 960
	svgLeft     = 68
	svgRight    = svgWidth - 48 // room for half of the last label of the time axis
	flagsHeight = 34            // two rows of labels for marks and cures
	stripHeight = 10
	rowTitle    = 32
	rowHeight   = 84
	axisHeight  = 24
	maxFlags    = 40
)

type figure struct {
	*htmlPage
	*plot
}

func (h *htmlPage) charts(p *plot, metrics []triage.Metric, events []triage.Event) {
	f, overall := figure{h, p}, p.overall()
	var rows []int
	for i := range metrics {
		if overall[i].Count > 0 {
			rows = append(rows, i)
		}
	}
	if len(rows) == 0 {
		return
	}
	flags := slices.DeleteFunc(slices.Clone(events), func(e triage.Event) bool {
		return e.Kind != triage.Marked && e.Kind != triage.Cured || e.At.Before(p.from) || e.At.After(p.to)
	})
	top := 2
	if len(flags) > 0 {
		top = flagsHeight
	}
	bottom := top + stripHeight + len(rows)*(rowTitle+rowHeight)
	titles := lists.Map(rows, func(i int) string { return h.Printer.Msg(export.Titles[metrics[i]]) })
	h.printf("<figure>\n<div class=\"scroll\"><svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">\n", svgWidth, bottom+axisHeight, html.EscapeString(strings.Join(titles, ", ")))
	f.states(top, bottom)
	f.timeAxis(top+stripHeight, bottom)
	for n, i := range rows {
		f.row(i, titles[n], top+stripHeight+n*(rowTitle+rowHeight)+rowTitle)
	}
	f.flags(flags[max(0, len(flags)-maxFlags):], bottom)
	h.printf("</svg></div>\n")
	f.legend()
	h.printf("</figure>\n")
}

func (f figure) x(place float64) float64 { return svgLeft + min(max(place, 0), 1)*(svgRight-svgLeft) }

func (f figure) bucketX(i float64) float64 { return f.x(i / float64(len(f.buckets)-1)) }

// states draws the strip of states, and shades the charts where something was wrong.
func (f figure) states(top, bottom int) {
	var to int
	for from := 0; from < len(f.buckets); from = to + 1 {
		state := f.buckets[from].state
		to = from
		for next := from + 1; next < len(f.buckets) && f.bridges(to, next); next++ {
			if s := f.buckets[next].state; s == state {
				to = next
			} else if s != "" {
				break
			}
		}
		if state == "" {
			continue
		}
		left, right := f.bucketX(float64(from)-0.5), f.bucketX(float64(to)+0.5)
		f.printf(`<rect class="state %s" x="%.1f" y="%d" width="%.1f" height="%d"><title>%s</title></rect>`+"\n",
			state, left, top, right-left, stripHeight, text.Word(f.Printer, state))
		if state != triage.Healthy && state != triage.Learning {
			f.printf(`<rect class="shade %s" x="%.1f" y="%d" width="%.1f" height="%d"/>`+"\n", state, left, top+stripHeight, right-left, bottom-top-stripHeight)
		}
	}
}

var tickSteps = []time.Duration{
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 15 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, 24 * time.Hour,
}

func (f figure) timeAxis(top, bottom int) {
	const most = 9
	span := f.to.Sub(f.from)
	step := (span / most).Truncate(24*time.Hour) + 24*time.Hour
	if i := slices.IndexFunc(tickSteps, func(step time.Duration) bool { return span/step < most }); i >= 0 {
		step = tickSteps[i]
	}
	layout := time.TimeOnly
	switch {
	case step >= 2*time.Hour:
		layout = "01-02 15:04"
	case step >= time.Minute:
		layout = "15:04"
	}
	_, seconds := f.Printer.In(f.from).Zone()
	offset := time.Duration(seconds) * time.Second
	for t, n := f.from.Add(offset).Truncate(step).Add(-offset), 0; !t.After(f.to) && n <= most+1; t, n = t.Add(step), n+1 {
		if x := f.x(f.place(t)); !t.Before(f.from) {
			f.printf(`<path class="grid" d="M%.1f %dV%d"/><text x="%.1[1]f" y="%[4]d" text-anchor="middle">%s</text>`+"\n",
				x, top, bottom+4, bottom+18, f.Printer.In(t).Format(layout))
		}
	}
}

func (f figure) row(i int, title string, top int) {
	m := export.Headline[i]
	var high float64
	for _, b := range f.buckets {
		high = max(high, b.values[i].High, b.usual[i].High)
	}
	limit := axisTop(m, high)
	y := func(v float64) float64 { return float64(top) + rowHeight*(1-min(max(v/limit, 0), 1)) }
	f.printf(`<text class="name" x="%d" y="%d">%s</text>`+"\n", svgLeft, top-8, html.EscapeString(title))
	for _, v := range []float64{0, limit / 2, limit} {
		f.printf(`<path class="grid" d="M%d %.1fH%d"/><text x="%d" y="%.1f" text-anchor="end">%s</text>`+"\n",
			svgLeft, y(v), svgRight, svgLeft-6, y(v)+4, f.Printer.Measure(m, triage.Of(v)))
	}
	var band, line, usual strings.Builder
	point := func(path *strings.Builder, bucket int, v float64) {
		fmt.Fprintf(path, " %.1f %.1f", f.bucketX(float64(bucket)), y(v))
	}
	trace := func(path *strings.Builder, run []int, of func(bucket) float64) {
		path.WriteByte('M')
		for _, b := range run {
			point(path, b, of(f.buckets[b]))
		}
		path.WriteString("h0") // a lone point shows as a dot
	}
	for _, run := range f.runs(func(b bucket) bool { return b.usual[i].Count > 0 }) {
		trace(&usual, run, func(b bucket) float64 { return b.usual[i].Mean().V })
	}
	for _, run := range f.runs(func(b bucket) bool { return b.values[i].Count > 0 }) {
		trace(&line, run, func(b bucket) float64 { return b.values[i].Mean().V })
		trace(&band, run, func(b bucket) float64 { return b.values[i].High })
		band.WriteByte('L')
		for _, b := range slices.Backward(run) {
			point(&band, b, f.buckets[b].values[i].Low)
		}
		band.WriteByte('Z')
	}
	f.printf("<path class=\"band\" d=\"%s\"/>\n<path class=\"usual\" d=\"%s\"/>\n<path class=\"line\" d=\"%s\"/>\n", &band, &usual, &line)
}

// runs lists the buckets that a line joins. What was not measured is a break, never a zero.
func (f figure) runs(measured func(bucket) bool) (runs [][]int) {
	last := -1
	for i, b := range f.buckets {
		switch {
		case measured(b) && last >= 0 && f.bridges(last, i):
			runs[len(runs)-1], last = append(runs[len(runs)-1], i), i
		case measured(b):
			runs, last = append(runs, []int{i}), i
		case b.state != "":
			last = -1
		}
	}
	return runs
}

// flags draws a line for each mark and cure, and its label where there is room.
func (f figure) flags(events []triage.Event, bottom int) {
	var taken [2]float64
	for _, e := range events {
		x, label := f.x(f.place(e.At)), text.Shorten(f.Printer.Words(e.Label), 30)
		top, width := flagsHeight, 7*float64(len(label))
		left := min(x+4, svgWidth-width)
		f.printf(`<g class="flag %s"><title>%s %s</title>`, e.Kind, f.Printer.Clock(e.At), html.EscapeString(f.Printer.Msg(e.Text)))
		if row := slices.IndexFunc(taken[:], func(end float64) bool { return end <= left }); row >= 0 {
			taken[row], top = left+width+4, 3+15*row
			f.printf(`<text x="%.1f" y="%d">%s</text>`, left, top+10, html.EscapeString(label))
		}
		f.printf("<path d=\"M%.1f %dV%d\"/></g>\n", x, top, bottom)
	}
}

func (f figure) legend() {
	f.printf("<figcaption>")
	for _, s := range export.States {
		if slices.ContainsFunc(f.buckets, func(b bucket) bool { return b.state == s }) {
			f.printf(`<span><i class="swatch %s"></i>%s</span> `, s, text.Word(f.Printer, s))
		}
	}
	f.printf(`<span><i class="swatch dashed"></i>%s</span>`, f.Printer.T("report.legend.usual"))
	if each := f.to.Sub(f.from) / time.Duration(len(f.buckets)-1); each > 3*f.interval/2 {
		f.printf(` <span><i class="swatch range"></i>%s</span>`, f.Printer.T("report.legend.range", triage.Duration(each)))
	}
	f.printf("</figcaption>\n")
}
