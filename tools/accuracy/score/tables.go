package score

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Column is the same runs, judged in one way.
type Column struct {
	Heading string
	Results []Result
}

// Compare prints the figures of the columns side by side.
func Compare(out io.Writer, columns ...Column) {
	first := Summarise(columns[0].Results)
	lines := []string{fmt.Sprintf("%d runs with faults, %d quiet (%v)", first.FaultRuns, first.QuietRuns, first.QuietTime.Round(time.Second))}
	for _, row := range first.rows() {
		lines = append(lines, row[0])
	}
	for _, c := range columns {
		lines[0] += "\t" + c.Heading
		for i, row := range Summarise(c.Results).rows() {
			lines[i+1] += "\t" + row[1]
		}
	}
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	defer w.Flush()
	fmt.Fprintln(w, strings.Join(lines, "\n"))
}

// ByApplication prints the main figures of each application, with a line for each column.
func ByApplication(out io.Writer, columns ...Column) {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	defer w.Flush()
	fmt.Fprintln(w, "Application\tEvidence\tKind and cause in time\tKeys named\tKeys that never existed\tFalse alarms: quiet, other\tVoid")
	for _, app := range applications(columns[0].Results) {
		for _, c := range columns {
			s := Summarise(playedOn(app, c.Results))
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%d\t%d, %d\t%d\n", app, c.Heading, s.Cause, s.Key, s.Invented, s.QuietAlarms, s.FaultAlarms, s.VoidRuns)
		}
	}
}

func (s Summary) rows() [][2]string {
	rows := [][2]string{{"Right kind in time", s.Kind.String()}, {"Right kind and cause in time", s.Cause.String()}}
	for _, kind := range []triage.Kind{triage.Penetration, triage.Breakdown, triage.Avalanche, triage.Database, triage.ExpiryWave, triage.Load} {
		rows = append(rows, [2]string{"  " + string(kind), s.ByKind[kind].String()})
	}
	return append(rows, [][2]string{
		{"  where the machine kept up", s.Unstrained.String()},
		{"Key named", s.Key.String()},
		{"Keys named that never existed", fmt.Sprint(s.Invented)},
		{"Query named", s.Query.String()},
		{"Right family", s.Family.String()},
		{"Right ids, where any were named", s.IDs.String()},
		{"Right variant", s.Variant.String()},
		{"Said to have begun earlier", s.Earlier.String()},
		{"Open while the fault lasted", s.Held.String()},
		{"Delay of sudden faults: median, P95, worst", spread(s.Delays)},
		{"Cleared within 10 s", s.Cleared.String()},
		{"Time to clear: median, P95, worst", spread(s.Clears)},
		{"False alarms in quiet runs", fmt.Sprint(s.QuietAlarms)},
		{"False alarms in runs with faults", fmt.Sprint(s.FaultAlarms)},
		{"Stray database, load or expiry-wave findings", fmt.Sprint(s.Strays)},
	}...)
}

func spread(sorted []time.Duration) string {
	if len(sorted) == 0 {
		return "-"
	}
	n := len(sorted)
	return fmt.Sprintf("%.1f, %.1f, %.1f s", sorted[n/2].Seconds(), sorted[n*95/100].Seconds(), sorted[n-1].Seconds())
}

// List prints each run that failed or had flaws in a column, and each that was void or strained the machine.
func List(out io.Writer, columns ...Column) {
	counted := func(of func(Result) []string) func(Result) string {
		return func(r Result) string {
			if r.Truth.Void != "" {
				return ""
			}
			return strings.Join(of(r), "; ")
		}
	}
	for _, c := range columns {
		section(out, "Failed, "+c.Heading, c.Results, counted(Result.Failures))
		section(out, "Lesser flaws, "+c.Heading, c.Results, counted(Result.Flaws))
	}
	section(out, "Not counted, since the case did not play as described", columns[0].Results, func(r Result) string { return r.Truth.Void })
	section(out, "Counted, although the machine did not keep up", columns[0].Results, func(r Result) string { return r.Truth.Strained })
}

func section(out io.Writer, heading string, results []Result, lineOf func(Result) string) {
	var lines []string
	for _, r := range results {
		if line := lineOf(r); line != "" {
			lines = append(lines, fmt.Sprintf("  %s: %s\n", r.Truth.Name(), line))
		}
	}
	if slices.Sort(lines); len(lines) > 0 {
		fmt.Fprintf(out, "%s (%d):\n%s\n", heading, len(lines), strings.Join(lines, ""))
	}
}
