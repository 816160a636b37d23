package export

import (
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// Result is how a gated run ended.
type Result int

// The results, numbered as the exit codes are.
const (
	Passed Result = iota
	Failed
	CouldNotJudge
)

// Gate sums up a run of watch, and judges it by --fail-on. It is for one goroutine.
type Gate struct {
	failOn   triage.State
	interval time.Duration

	total, unseen, busy time.Duration
	withBoth            time.Duration
	times               StateTimes
	extremes            Extremes
	episodes            Episodes
	met                 triage.Msg // the first thing that met failOn
	whyBlind            triage.Msg
	noCalm, underWay    bool         // the run began with reads that find no row; and they were a penetration
	gaps                []triage.Gap // of the latest frame
	families            keyname.Set  // the latest
}

// NewGate fails on triage.Incident, on triage.Warning and worse, or, given no state, never.
func NewGate(failOn triage.State, interval time.Duration) *Gate {
	return &Gate{failOn: failOn, interval: interval, times: StateTimes{}, episodes: Episodes{Limit: 20}}
}

// Add counts a frame.
func (g *Gate) Add(f triage.Frame) {
	totals, v := f.Sample.Totals(), &f.Verdict
	g.extremes.Add(&totals)
	g.episodes.Add(&f, &totals)
	g.gaps = f.Sample.Missing
	if learned := f.Sample.Patterns(); learned != nil {
		g.families = learned
	}
	g.noCalm = g.noCalm || v.NoCalm
	g.underWay = g.underWay || v.NoCalm && slices.ContainsFunc(v.Findings, func(f triage.Finding) bool { return f.Kind == triage.Penetration })
	if g.met.Empty() {
		g.met = g.meets(v)
	}

	// Time in which no poll was made, as when the process was suspended, was not seen.
	span := min(f.Sample.Span, 3*g.interval)
	g.total += f.Sample.Span
	g.unseen += f.Sample.Span - span
	g.times[v.State] += span
	lookups := totals[triage.Hits].Plus(totals[triage.Misses])
	if v.State == triage.Blind || !lookups.OK && !totals[triage.DBReads].OK {
		g.unseen += span
		if !v.Why.Empty() {
			g.whyBlind = v.Why
		}
		return
	}
	if lookups.OK && totals[triage.DBReads].OK {
		g.withBoth += span
	}
	if !v.Idle && lookups.Or(totals[triage.DBReads].V) > 0 {
		g.busy += span
	}
}

func (g *Gate) meets(v *triage.Verdict) triage.Msg {
	if g.failOn == "" {
		return triage.Msg{}
	}
	for _, found := range v.Findings {
		if found.HasImpact || g.failOn == triage.Warning {
			return found.Title()
		}
	}
	if g.failOn == triage.Warning && len(v.Alerts) > 0 {
		return v.Alerts[0].Text
	}
	if v.State == triage.Incident || v.State == g.failOn {
		return triage.Term(v.State)
	}
	return triage.Msg{}
}

// Result judges the run so far, and says why. Without a state to fail on, it passes and says nothing.
func (g *Gate) Result() (Result, triage.Msg) {
	level := triage.Name(string(g.failOn))
	switch {
	case g.failOn == "":
		return Passed, triage.Msg{}
	case !g.met.Empty():
		return Failed, triage.M("gate.failed", level, triage.Sub(g.met))
	case g.total == 0:
		return CouldNotJudge, triage.M("gate.short")
	case g.unseen*2 >= g.total && g.whyBlind.Empty():
		return CouldNotJudge, triage.M("gate.unseen", triage.Duration(g.unseen), triage.Duration(g.total))
	case g.unseen*2 >= g.total:
		return CouldNotJudge, triage.M("gate.blind", triage.Duration(g.unseen), triage.Duration(g.total), triage.Sub(g.whyBlind))
	case g.failOn == triage.Incident && g.withBoth*2 < g.total:
		return CouldNotJudge, triage.M("gate.one-server")
	case g.busy == 0:
		return CouldNotJudge, triage.M("gate.idle")
	case g.underWay:
		return CouldNotJudge, triage.M("gate.no-calm")
	case g.noCalm:
		return Passed, triage.M("gate.passed.no-calm", level)
	}
	return Passed, triage.M("gate.passed", level)
}

// Summary is the lines that end a run, the result last.
func (g *Gate) Summary(p text.Printer) string {
	p.Families = g.families
	var b strings.Builder
	line := func(indent, s string) { b.WriteString(indent + s + "\n") }
	line("", p.T("gate.watched", triage.Duration(g.total), g.times.Arg()))
	for i, m := range Headline {
		if s := g.extremes[i]; s.Count > 0 {
			line("  ", p.T("gate.metric", triage.Sub(Titles[m]), triage.Measure(m, s.Mean().V), triage.Measure(m, s.Worst(m).V)))
		}
	}
	for _, ep := range g.episodes.List {
		f := ep.Worst
		if !ep.StillOpen {
			f.Summary = text.Past(f.Summary)
		}
		line("  ", p.T("gate.finding", triage.Clock(ep.From), triage.Sub(f.Title()), triage.Sub(triage.Term(f.Severity())),
			triage.Duration(ep.To.Sub(ep.From)), triage.Sub(f.Summary)))
	}
	if n := g.episodes.Dropped; n > 0 {
		line("  ", p.T("out.dropped", triage.Count(n)))
	}
	for _, gap := range g.gaps {
		if !gap.Partial && gap.Evidence != triage.EvidenceProbe {
			line("  ", gapLine(p, gap))
		}
	}
	if g.times[triage.Learning]*2 > g.total {
		line("  ", p.T("gate.learning"))
	}
	if _, why := g.Result(); !why.Empty() {
		line("", p.Msg(why))
	}
	return b.String()
}
