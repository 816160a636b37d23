package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// Amounts are shown for perUnits of traffic.
const perUnits = 1000

// Page is a comparison in words, for the terminal and Markdown to lay out.
type Page struct {
	Headline string // holds nothing from a server
	Tables   []Table
	Notes    []string
}

// Table has a row for each thing that is compared.
type Table struct {
	Head []string
	Rows [][]string
	// Named says that the last column is someone's own text: a key, a statement or a file's name.
	Named bool
}

// Page words the comparison.
func (c *Comparison) Page(p text.Printer) Page {
	p = c.printer(p)
	tables := []Table{c.runsTable(p), c.measuresTable(p), c.findingsTable(p), c.statementsTable(p), c.familiesTable(p)}
	return Page{
		Headline: p.Msg(c.headline()),
		Tables:   slices.DeleteFunc(tables, func(t Table) bool { return len(t.Rows) == 0 }),
		Notes:    lists.Map(c.notes(), p.Msg),
	}
}

func (c *Comparison) printer(p text.Printer) text.Printer {
	p.Families = c.after.patterns
	return p
}

func (c *Comparison) headline() triage.Msg {
	var clauses []triage.Msg
	if c.Verdict == Unchanged {
		clauses = append(clauses, triage.M("compare.same", c.units()))
	} else {
		clauses = append(clauses, c.Why)
	}
	for _, f := range c.findings {
		switch kind := triage.Sub(triage.Term(f.kind)); {
		case c.Verdict == Inconclusive || !f.before.isFault():
		case f.after.count > 0:
			clauses = append(clauses, triage.M("compare.remains", kind))
		case c.Verdict == Improved: // Else the detector may only have taken it for usual.
			clauses = append(clauses, triage.M("compare.gone", kind))
		}
	}
	if c.Verdict == Unchanged || c.Verdict == Improved {
		clauses = append(clauses, c.untested())
	}
	return triage.M("compare.verdict."+triage.Phrase(c.Verdict), triage.Sub(joined(clauses)))
}

func (c *Comparison) side(r *run) triage.Arg {
	if r == c.before {
		return triage.Name("BEFORE")
	}
	return triage.Name("AFTER")
}

func (c *Comparison) units() triage.Arg {
	return triage.Sub(triage.M("compare.unit." + triage.Phrase(c.unit)))
}

func (c *Comparison) sayChange(m measured) triage.Msg {
	if m.Measure == Failures {
		return triage.M("compare.went", m.name(), amount(m.Measure, m.before), amount(m.Measure, m.after))
	}
	return triage.M("compare.went.per", m.name(), amount(m.Measure, m.before), amount(m.Measure, m.after), c.units())
}

func amount(m Measure, perUnit float64) triage.Arg {
	switch m {
	case HitRate:
		return triage.Name(fmt.Sprintf("%.1f%%", 100*(1-perUnit)))
	case Failures:
		return triage.Percent(perUnit)
	case Time:
		return triage.Arg{Kind: triage.ArgDuration, N: perUnit * perUnits}
	}
	return triage.Count(perUnit * perUnits)
}

// rise is the difference with its noise: in points for a share, and else in percent of what it was.
func rise(p text.Printer, m measured) string {
	signed := func(v float64, format string) triage.Arg { return triage.Name(fmt.Sprintf(format, v)) }
	switch {
	case math.IsInf(m.noise, 1):
		return ""
	case m.Measure == HitRate:
		return p.T("compare.points", signed(100*(m.before-m.after), "%+.1f"), signed(100*m.noise, "%.1f"))
	case m.Measure == Failures:
		return p.T("compare.points", signed(100*m.rise(), "%+.1f"), signed(100*m.noise, "%.1f"))
	case m.before == 0:
		return ""
	}
	return p.T("compare.percent", signed(100*m.rise()/m.before, "%+.0f"), signed(100*m.noise/m.before, "%.0f"))
}

func word(p text.Printer, change Change) string {
	return p.T("compare.change." + triage.Phrase(change))
}

func (c *Comparison) runsTable(p text.Printer) Table {
	t := Table{Named: true, Head: []string{"", p.T("compare.began"), p.T("compare.lasted"), p.T("compare.rate." + triage.Phrase(c.unit)), p.T("compare.run")}}
	for _, r := range c.runs() {
		began, rate := p.T("unit.none"), p.T("unit.none")
		if r.load.length() > 0 {
			began = p.In(r.load.from).Format("2006-01-02 15:04:05")
		}
		if r.rate().OK {
			rate = text.Rate(r.rate().V)
		}
		t.Rows = append(t.Rows, []string{p.Arg(c.side(r)), began, p.Duration(r.load.length()), rate, p.Words(r.Name)})
	}
	return t
}

func (c *Comparison) measuresTable(p text.Printer) Table {
	t := Table{Head: []string{p.T("compare.per", c.units()), p.T("compare.before"), p.T("compare.after"), p.T("compare.rise"), ""}}
	for _, m := range c.measures {
		name := p.Arg(m.name())
		if m.estimated {
			name = p.T("compare.estimated", m.name())
		}
		t.Rows = append(t.Rows, []string{name, p.Arg(amount(m.Measure, m.before)), p.Arg(amount(m.Measure, m.after)), rise(p, m), word(p, m.shown())})
	}
	return t
}

func (c *Comparison) findingsTable(p text.Printer) Table {
	cell := func(o occurrences) string {
		if o.count == 0 {
			return p.T("unit.none")
		}
		return p.T("compare.times", triage.Sub(triage.Term(o.worst.Severity())), triage.Count(o.count))
	}
	t := Table{Named: true, Head: []string{p.T("report.findings"), p.T("compare.before"), p.T("compare.after"), p.T("report.where")}}
	for _, f := range c.findings {
		t.Rows = append(t.Rows, []string{text.Word(p, f.kind), cell(f.before), cell(f.after), strings.Join(where(p, f.latest()), ", ")})
	}
	return t
}

func where(p text.Printer, f triage.Finding) []string {
	const most = 3
	if len(f.Keys) > 0 {
		return lists.First(lists.Distinct(f.Keys, p.Key), most)
	}
	return lists.First(lists.Distinct(f.Families, p.Pattern), most)
}

func fromTo(p text.Printer, m Measure, d *difference) string {
	if d == nil {
		return p.T("unit.none")
	}
	return p.T("compare.from-to", amount(m, d.before), amount(m, d.after))
}

func (c *Comparison) statementsTable(p text.Printer) Table {
	t := Table{Named: true, Head: []string{p.T("compare.calls"), p.T("compare.time"), "", p.T("compare.statements")}}
	for _, s := range c.statements {
		t.Rows = append(t.Rows, []string{fromTo(p, Reads, s.calls), fromTo(p, Time, s.time), word(p, s.verdict().direction()), p.SQL(s.shape)})
	}
	return t
}

func (c *Comparison) familiesTable(p text.Printer) Table {
	t := Table{Named: true, Head: []string{p.T("compare.events"), p.T("compare.ttl"), "", p.T("compare.families")}}
	for _, f := range c.families {
		ttl := p.T("unit.none")
		if f.ttlBefore > 0 && f.ttlAfter > 0 {
			ttl = p.T("compare.from-to", triage.Duration(f.ttlBefore), triage.Duration(f.ttlAfter))
		}
		change := word(p, f.verdict().direction())
		if f.cut {
			change = p.T("compare.change.cut")
		}
		t.Rows = append(t.Rows, []string{fromTo(p, Reads, f.writes), ttl, change, p.Pattern(f.pattern)})
	}
	return t
}

func (c *Comparison) notes() (notes []triage.Msg) {
	if len(c.measures) == 0 {
		return nil
	}
	notes = append(notes, triage.M("compare.note.window", triage.Duration(c.window), triage.Duration(c.warmUp), c.units()))
	if c.unit == Lookups {
		notes = append(notes, triage.M("compare.note.lookups"))
	}
	switch {
	case !c.hasDigests():
		notes = append(notes, triage.M("compare.note.no-digests"))
	case c.measure(Time).estimated:
		notes = append(notes, triage.M("compare.note.sampled"))
	}
	return notes
}
