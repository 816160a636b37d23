package score

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// traced are the metrics that a trace prints, under short names.
var traced = []struct {
	name   string
	metric triage.Metric
}{
	{"hits", triage.Hits}, {"miss", triage.Misses}, {"fill", triage.Fills}, {"del", triage.Deletes}, {"exp", triage.Expired},
	{"evic", triage.Evicted}, {"born", triage.Born}, {"keys", triage.Keys}, {"reads", triage.DBReads}, {"wr", triage.DBWrites},
	{"empty", triage.DBEmpty}, {"sent", triage.DBRowsSent}, {"look", triage.DBKeyLookups}, {"rows", triage.DBRowsRead},
	{"prep", triage.DBPrepared}, {"run", triage.Running}, {"conn", triage.Connected}, {"refu", triage.DBRefused},
}

// Trace prints a run sample by sample, for tuning. Times are seconds since the disturbance began.
// Each list of evidence is cut to its first few entries; with few = 0 none is printed.
func Trace(out io.Writer, truth Truth, frames []triage.Frame, few int) {
	t := tracer{out: out, zero: truth.Played, few: few}
	fmt.Fprintf(out, "%s: %s\n", truth.Name(), truth.Setup)
	for _, f := range truth.Faults {
		fmt.Fprintf(out, "due: %s key=%+q table=%s onset=%s remedy=%s recovery=%s (%s)\n",
			title(triage.Finding{Kind: f.Kind, Cause: f.Cause, Variant: f.Variant}), f.Key, f.Table, t.at(f.Onset), t.at(f.Remedy), t.at(f.Recovery), f.Measured)
	}
	for _, n := range truth.Neighbours {
		for _, job := range n.Jobs {
			fmt.Fprintf(out, "job: %s from %s to %s\n", n.Kind, t.at(job.From), t.at(job.Until))
		}
	}
	for _, h := range truth.Harms {
		fmt.Fprintf(out, "harm: %s from %s to %s grave=%t\n", h.Sign, t.at(h.From), t.at(h.Until), h.Grave)
	}
	fmt.Fprintf(out, "%6s", "t")
	for _, c := range traced {
		fmt.Fprintf(out, " %5s", c.name)
	}
	fmt.Fprintln(out)
	for _, frame := range frames {
		t.totals(frame)
		if few > 0 {
			t.evidence(frame)
		}
	}
	r := Judge(truth, frames)
	for _, line := range slices.Concat(r.Failures(), r.Flaws(), []string{truth.Void, truth.Strained}) {
		if line != "" {
			fmt.Fprintln(out, "!", line)
		}
	}
}

var english text.Printer

type tracer struct {
	out  io.Writer
	zero time.Time
	few  int
	gaps string // as last printed
}

func (t *tracer) at(when time.Time) string {
	if when.IsZero() {
		return "-"
	}
	return fmt.Sprintf("%+.1f", when.Sub(t.zero).Seconds())
}

func (t *tracer) totals(frame triage.Frame) {
	fmt.Fprintf(t.out, "%6s", t.at(frame.Sample.At))
	totals := frame.Sample.Totals()
	for _, c := range traced {
		if v := totals[c.metric]; v.OK {
			fmt.Fprintf(t.out, " %5.0f", v.V)
		} else {
			fmt.Fprintf(t.out, " %5s", "-")
		}
	}
	fmt.Fprint(t.out, "  ", frame.Verdict.State)
	for _, n := range frame.Sample.Nodes {
		if n.Restarted {
			fmt.Fprintf(t.out, " [%s restarted]", n.Source)
		} else if n.Status != triage.Up {
			fmt.Fprintf(t.out, " [%s %s]", n.Source, n.Status)
		}
	}
	if totals[triage.Flushes].V > 0 {
		fmt.Fprint(t.out, " [flush]")
	}
	for _, f := range frame.Verdict.Findings {
		fmt.Fprintf(t.out, " {%s %s}", title(f), f.Confidence)
		if f.Ledger != nil && f.Until.Equal(frame.Sample.At) {
			fmt.Fprintf(t.out, " %s", accounts(f.Ledger))
		}
	}
	fmt.Fprintln(t.out)
}

func (t *tracer) evidence(frame triage.Frame) {
	var gaps []string
	for _, g := range frame.Sample.Missing {
		gaps = append(gaps, string(g.Evidence)+": "+g.Why.ID)
	}
	if now := strings.Join(gaps, ", "); now != t.gaps {
		t.gaps = now
		fmt.Fprintf(t.out, "%8s%-9s%s\n", "", "missing", now)
	}
	for _, f := range frame.Verdict.Findings {
		if f.Until.Equal(frame.Sample.At) {
			line(t, "signs", f.Table, func(c triage.Check) string { return english.Msg(c.Question) + " (" + english.Msg(c.Seen) + ")" })
		}
	}
	d := frame.Sample.Detail
	if d == nil {
		return
	}
	if w := d.Writes; w != nil {
		line(t, "families", w.Families, func(f triage.FamilyWrites) string { return fmt.Sprintf("%+q %d/%d", f.Family, f.Events, f.Distinct) })
		line(t, "written", w.Top, func(k triage.KeyWrites) string { return fmt.Sprintf("%+q %d", k.Key, k.Events) })
	}
	if c := d.Commands; c != nil {
		line(t, "read", c.Hot, func(k triage.ReadKey) string { return fmt.Sprintf("%+q %.0f/s absent=%t", k.Key, k.Reads, k.Absent) })
		line(t, "roles", c.Families, func(f triage.FamilyCommands) string {
			return fmt.Sprintf("%+q %s, %.0f unasked", f.Family, f.Role, f.Unasked.Or(-1))
		})
		line(t, "stampedes", c.Stampedes, func(s triage.Stampede) string { return fmt.Sprintf("%+q %d/%d", s.Key, s.Reads, s.Writes) })
	}
	line(t, "lookups", d.Lookups, func(l triage.Lookup) string { return fmt.Sprintf("%+q exists=%t", l.Key, l.Exists) })
	line(t, "hot", d.Hot, func(h triage.HotKey) string { return fmt.Sprintf("%+q", h.Key) })
	if s := d.Survey; s != nil {
		line(t, "cohorts", s.Cohorts, func(c triage.Cohort) string {
			return fmt.Sprintf("%+q %.0f at %s (around %.0f)", c.Family, c.Keys, t.at(c.From), c.Around)
		})
	}
	if s := d.Statements; s != nil {
		line(t, "sql", s.List, func(s triage.Statement) string {
			return fmt.Sprintf("%s %.0f calls %.0f rows %v", tail(s.Shape), s.Calls, s.Rows, s.Latency.Round(100*time.Microsecond))
		})
	}
	if a := d.Activity; a != nil {
		line(t, "senders", a.Shapes, func(s triage.ShapeActivity) string {
			return fmt.Sprintf("%s seen %d on %d", tail(s.Shape), s.Sightings, s.Connections)
		})
	}
	line(t, "ran", d.Executions, func(e triage.Execution) string {
		return fmt.Sprintf("%s %q %v", tail(e.Shape), e.Values, e.Rows.Or(-1))
	})
	if p := d.Processes; p != nil {
		line(t, "running", p.Running, func(p triage.Pile) string {
			return fmt.Sprintf("%s %q %d of %d, %d locked, %v", tail(p.Shape), p.Values, p.Count, p.ShapeCount, p.Locked, p.Oldest)
		})
	}
}

func line[T any](t *tracer, label string, items []T, show func(T) string) {
	var parts []string
	for _, item := range items[:min(len(items), t.few)] {
		parts = append(parts, show(item))
	}
	if len(parts) > 0 {
		fmt.Fprintf(t.out, "%8s%-9s%s\n", "", label, strings.Join(parts, " | "))
	}
}

func accounts(l *triage.Ledger) string {
	words := []string{fmt.Sprintf("+%.0f/s +%.0f running:", l.Extra.Reads, l.Extra.Running)}
	for _, e := range l.Entries {
		words = append(words, fmt.Sprintf("%s %.0f/s %.0f", e.Account, e.Reads, e.Running))
	}
	return strings.Join(words, " ")
}

// tail drops a statement's columns.
func tail(shape string) string {
	if _, rest, ok := strings.Cut(shape, " FROM "); ok {
		return rest
	}
	return shape
}
