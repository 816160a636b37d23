package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/export"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// writer lays a report out on a page.
type writer struct {
	*Report
	page page
	p    text.Printer
}

// msg renders m with what came from the servers as code.
func (w writer) msg(m triage.Msg) string {
	m.Args = w.coded(m.Args)
	return w.p.Msg(m)
}

// brief is msg with long keys abridged. A finding's own section lists them whole.
func (w writer) brief(m triage.Msg) string {
	m.Args = w.coded(m.Args)
	return w.p.Msg(w.p.Brief(m))
}

func (w writer) coded(args []triage.Arg) []triage.Arg {
	return lists.Map(args, func(a triage.Arg) triage.Arg {
		switch a.Kind {
		case triage.ArgKey, triage.ArgFamily, triage.ArgSQL, triage.ArgID, triage.ArgError:
			return triage.Sub(triage.M("report.code", a))
		default:
			a.List = w.coded(a.List)
			return a
		}
	})
}

func (w writer) t(id triage.Phrase, args ...triage.Arg) string { return w.msg(triage.M(id, args...)) }

func (w writer) tag(s triage.State) string {
	return tagSpan + string(s) + " " + text.Word(w.p, s) + spanEnd
}

// stamp has the date if the period has several, and the offset if it changes within the period.
func (r *Report) stamp(t time.Time) string {
	from, to, t := r.Printer.In(r.From), r.Printer.In(r.To), r.Printer.In(t)
	layout := time.TimeOnly
	if day := from.Format(time.DateOnly); day != to.Format(time.DateOnly) || day != t.Format(time.DateOnly) {
		layout = time.DateTime
	}
	if from.Format("-07:00") != to.Format("-07:00") {
		layout += " -07:00"
	}
	return t.Format(layout)
}

func (r *Report) title() string {
	if r.Name == "" {
		return r.Printer.T("report.title")
	}
	return r.Printer.T("report.title.named", triage.Name(r.Name))
}

func (r *Report) layOut(on page) {
	w := writer{r, on, r.Printer}
	on.heading(1, "", r.title())
	on.list(lists.Map(r.summary(), w.brief))
	w.lead()
	w.findings()
	w.overview()
	for _, ep := range r.detailed() {
		w.finding(ep)
	}
	w.cures()
	w.worthFixing()
	w.runTable()
	w.timeline()
	w.limits()
}

func (w writer) lead() {
	from, to := w.p.In(w.From), w.p.In(w.To)
	zone := "UTC" + from.Format("-07:00")
	if name, _ := from.Zone(); name != "UTC" && !strings.ContainsAny(name, "+-") {
		zone = name + ", " + zone
	}
	facts := []string{
		w.t("report.period", triage.Name(from.Format(time.DateTime)), triage.Name(to.Format(time.DateTime)), triage.Name(zone)),
		w.t("report.servers", triage.List(triage.Name, lists.Distinct(w.nodes, func(n triage.Node) string {
			if n.Product == "" {
				return string(n.Source) + " " + n.Addr
			}
			return n.Product + " " + n.Addr
		}))),
	}
	var watched time.Duration
	for _, d := range w.times {
		watched += d
	}
	if watched > 0 {
		facts = append(facts, w.t("gate.watched", triage.Duration(watched), w.times.Arg()))
	}
	if w.p.Redact {
		facts = append(facts, w.t("report.redacted"))
	}
	for _, err := range w.damage {
		facts = append(facts, w.t("report.fault", triage.Name(err.Error())))
	}
	w.page.heading(2, "", w.t("report.watched"))
	w.page.list(facts)
}

func (w writer) number(ep *export.Episode) int { return slices.Index(w.episodes.List, ep) + 1 }

func (w writer) lasted(ep *export.Episode) string {
	if ep.StillOpen {
		return w.t("report.still-open", triage.Duration(ep.To.Sub(ep.From)))
	}
	return w.p.Duration(ep.To.Sub(ep.From))
}

func (w writer) findings() {
	w.page.heading(2, "", w.t("report.findings"))
	if len(w.episodes.List) == 0 {
		w.page.paragraph(w.t("report.no-findings"))
		return
	}
	detailed := w.detailed()
	head := []string{"#", w.t("report.began"), w.t("report.lasted"), w.t("report.severity"), w.t("report.what"), w.t("report.where"), w.t("report.peak")}
	w.page.table(head, lists.Map(w.episodes.List, func(ep *export.Episode) []string {
		f := ep.Worst
		number := fmt.Sprint(w.number(ep))
		if slices.Contains(detailed, ep) {
			number = linkSpan + number + spanEnd
		}
		var where string
		switch {
		case len(f.Keys) > 0:
			where = w.brief(triage.M("table.value", triage.Key(f.Keys[0])))
		case len(f.Families) > 0:
			where = w.brief(triage.M("table.value", triage.Pattern(f.Families[0])))
		case len(f.Nodes) > 0:
			where = code(w.p.Words(f.Nodes[0]))
		case len(f.Queries) > 0 && f.Queries[0].Table != "":
			where = code(w.p.Words(f.Queries[0].Table))
		}
		peak := ep.Extremes[slices.Index(export.Headline[:], triage.DBReads)].Worst(triage.DBReads)
		return []string{number, w.stamp(ep.From), w.lasted(ep), w.tag(f.Severity()), w.p.Title(f), where, w.p.Measure(triage.DBReads, peak)}
	}))
	if n := w.episodes.Dropped; n > 0 {
		w.page.paragraph(w.t("out.dropped", triage.Count(n)))
	}
	if len(detailed) < len(w.episodes.List) {
		w.page.paragraph(w.t("report.some-detailed", triage.Count(len(detailed))))
	}
}

func (w writer) overview() {
	w.page.heading(2, "", w.t("report.overview"))
	w.page.charts(w.plot, export.Headline[:], w.events)
	var rows [][]string
	for i, s := range w.plot.overall() {
		if m := export.Headline[i]; s.Count > 0 {
			rows = append(rows, []string{w.msg(export.Titles[m]), w.p.Measure(m, triage.Of(s.Low)), w.p.Measure(m, s.Mean()), w.p.Measure(m, triage.Of(s.High))})
		}
	}
	w.page.table([]string{w.t("report.metric"), w.t("report.lowest"), w.t("report.mean"), w.t("report.highest")}, rows)
}

func (w writer) finding(ep *export.Episode) {
	f := ep.Worst
	w.page.heading(2, fmt.Sprint("finding-", w.number(ep)), fmt.Sprintf("%d. %s", w.number(ep), w.p.Title(f)))
	when := w.t("report.when", triage.Name(w.stamp(ep.From)), triage.Name(w.stamp(ep.To)), triage.Name(w.lasted(ep)), triage.Sub(triage.Term(f.Confidence)))
	if f.Earlier {
		when += " " + w.t("report.earlier")
	}
	w.page.paragraph(w.tag(f.Severity()) + " " + when)
	if !ep.StillOpen {
		f.Summary = text.Past(f.Summary)
	}
	w.page.paragraph(w.brief(f.Summary))
	if zoom := w.zooms[ep]; zoom != nil {
		w.page.charts(zoom, export.Headline[:2], w.events)
	}
	w.section(w.t("report.evidence.at-worst"), lists.Distinct(f.Evidence, w.msg))
	w.section(w.t("report.named"), w.named(f))
	w.queries(f.Queries)
	w.section(w.t("report.cures"), w.curesOf(ep))

	var impact [][]string
	for i, m := range export.Headline {
		if s := ep.Extremes[i]; s.Count > 0 {
			impact = append(impact, []string{w.msg(export.Titles[m]), w.p.Measure(m, ep.Usual[m]), w.p.Measure(m, s.Worst(m))})
		}
	}
	if len(impact) > 0 && f.Kind != triage.ExpiryWave {
		w.page.heading(3, "", w.t("report.impact"))
		w.page.table([]string{w.t("report.metric"), w.t("report.usual"), w.t("report.worst")}, impact)
	}
	w.section(w.t("report.reasons", triage.Sub(triage.Term(f.Kind))), w.reasons(f))
}

// reasons gives the ledger, the signs that decided, and what is suspected.
func (w writer) reasons(f triage.Finding) []string {
	items := lists.Map(text.LedgerLines(f.Ledger), func(l text.LedgerLine) string { return w.t("ledger.line", triage.Sub(l.Amount), triage.Sub(l.What)) })
	items = append(items, lists.Map(text.WithoutRepeats(f.Table), w.reason)...)
	if f.Suspect != nil {
		items = append(items, "? "+strings.TrimSpace(w.msg(f.Suspect.Why)+" "+w.msg(text.Settles(f.Suspect))))
	}
	return items
}

func (w writer) reason(c triage.Check) string {
	r := text.ReasonOf(c)
	mark := map[triage.Support]string{triage.For: "✓ ", triage.Against: "✗ ", triage.Unknown: "? "}[c.Support]
	return mark + w.msg(r.Seen) + w.brief(r.Figures) + w.msg(r.So)
}

func (w writer) section(title string, items []string) {
	if len(items) > 0 {
		w.page.heading(3, "", title)
		w.page.list(items)
	}
}

func (w writer) named(f triage.Finding) (items []string) {
	add := func(m triage.Msg) {
		if len(m.Args[0].List) > 0 {
			items = append(items, w.msg(m))
		}
	}
	add(triage.M("report.keys", triage.List(triage.Key, f.Keys)))
	add(triage.M("report.families", triage.List(triage.Pattern, f.Families)))
	if !w.p.Redact {
		add(triage.M("report.ids", triage.List(triage.ID, f.IDs)))
	}
	add(triage.M("report.nodes", triage.List(triage.Name, f.Nodes)))
	add(triage.M("report.hosts", triage.List(triage.Name, lists.Map(f.Hosts, func(h triage.Host) string { return fmt.Sprintf("%s (%d)", h.Name, h.Count) }))))
	return items
}

func (w writer) queries(queries []triage.Query) {
	if len(queries) > 0 {
		w.page.heading(3, "", w.t("report.queries"))
	}
	for _, q := range queries {
		shape := w.p.SQL(q.Shape)
		w.page.sql(shape)
		var facts []string
		if example := w.p.SQL(q.Example); example != "" && example != shape {
			facts = append(facts, w.t("report.example", triage.SQLText(q.Example)))
		}
		if q.Running > 0 {
			facts = append(facts, w.t("report.running", triage.Count(q.Running), triage.Duration(q.Oldest)))
		}
		w.page.list(facts)
	}
}

func (w writer) runTable() {
	if len(w.runs) == 0 {
		return
	}
	w.page.heading(2, "", w.t("report.laps"))
	w.page.paragraph(w.t("report.laps.key"))
	head := []string{w.t("report.mark"), w.t("report.began"), w.t("report.lasted")}
	rows := lists.Map(w.runs, func(l *markedRun) []string {
		return []string{w.p.Words(l.label), w.stamp(l.from), w.p.Duration(l.to.Sub(l.from))}
	})
	overall := w.plot.overall()
	for i, m := range export.Headline {
		if overall[i].Count == 0 {
			continue
		}
		head = append(head, w.msg(export.Titles[m]))
		for row, l := range w.runs {
			rows[row] = append(rows[row], fmt.Sprintf("%s (%s)", w.p.Measure(m, l.extremes[i].Mean()), w.p.Measure(m, l.extremes[i].Worst(m))))
		}
	}
	for row, l := range w.runs {
		rows[row] = append(rows[row], strings.Join(lists.Map(l.kinds, func(k triage.Kind) string { return text.Word(w.p, k) }), ", "))
	}
	w.page.table(append(head, w.t("report.findings")), rows)
}

func (w writer) timeline() {
	if len(w.events) == 0 {
		return
	}
	w.page.heading(2, "", w.t("report.timeline"))
	zone := triage.Name("UTC" + w.p.In(w.From).Format("-07:00"))
	w.page.table([]string{w.t("report.time.zone", zone), w.t("report.event")}, lists.Map(w.events, func(e triage.Event) []string {
		return []string{w.stamp(e.At), w.brief(e.Signed())}
	}))
	if w.droppedEvents > 0 {
		w.page.paragraph(w.t("report.more-events", triage.Count(w.droppedEvents)))
	}
}

func (w writer) limits() {
	rows := lists.Map(w.lastingGaps(), func(l *gapTime) []string {
		return []string{text.Word(w.p, l.gap.Evidence), w.p.Duration(l.time), w.msg(l.gap.Why), w.msg(l.gap.Remedy)}
	})
	if len(rows) > 0 {
		w.page.heading(2, "", w.t("report.limits"))
		w.page.table([]string{w.t("report.evidence"), w.t("report.missing-for"), w.t("report.why"), w.t("report.remedy")}, rows)
	}
}
