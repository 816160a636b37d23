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

// Column is the runs as they were judged with some evidence, and the bars for that.
type Column struct {
	Heading string
	Results []Result
	Bars    Bars
}

// row is one figure of a column.
type row struct {
	label, figure string
	bar           string // empty if it has none
	missed        bool
}

func share(label string, r Ratio, least float64) row {
	if least == 0 {
		return row{label: label, figure: r.String()}
	}
	return row{label, r.String(), fmt.Sprintf("%.0f%%", 100*least), !r.AtLeast(least)}
}

func none(label string, n int) row { return row{label, fmt.Sprint(n), "0", n > 0} }

// rows are the figures that decide, and a few that sum them up.
func (c Column) rows() []row {
	s := Summarise(c.Results)
	calm := none("Incidents in calm runs", s.CalmIncidents)
	calm.figure += " in " + s.CalmTime.Round(time.Second).String()
	return []row{
		share("Right kind and cause in time", s.Cause, c.Bars.Cause),
		share("Right on the worst application", worstApplication(c.Results), c.Bars.CauseOnEach),
		share("Breakdowns whose key is named", s.Key, c.Bars.Key),
		share("Keys named while still missing", s.KeyInTime, c.Bars.KeyInTime),
		none("Cache faults that were not there", s.FalseFaults),
		none("Innocent keys, tables or families", s.Innocent),
		calm,
		none("Red without harm, in all runs", s.Harmless),
		none("Neighbours called more than they are", s.Overcalls),
		none("One trouble with two ids", s.Split),
		{label: "False alarms an hour", figure: fmt.Sprintf("%.1f", s.AlarmsAnHour())},
		share("Runs with no failure", s.Runs, 0),
	}
}

func worstApplication(results []Result) (worst Ratio) {
	for _, app := range grouping(byApplication).names(results) {
		r := grouping(byApplication).summarise(app, results).Cause
		if worst.Of == 0 || r.Right*worst.Of < worst.Right*r.Of {
			worst = r
		}
	}
	return worst
}

// lesserRows are the figures that have no bar.
func (c Column) lesserRows() (rows []row) {
	s := Summarise(c.Results)
	for _, kind := range []triage.Kind{triage.Penetration, triage.Breakdown, triage.Avalanche, triage.Database, triage.ExpiryWave, triage.Load} {
		rows = append(rows, share("Right in time: "+string(kind), s.ByKind[kind], 0))
	}
	return append(rows,
		share("Right where the machine kept up", s.Unstrained, 0),
		share("Query named", s.Query, 0),
		share("Right family", s.Family, 0),
		share("Right variant", s.Variant, 0),
		share("Facts that a case asks for", s.Facts, 0),
		share("Red where the harm was grave", s.Paged, 0),
		share("Open while the fault lasted", s.Held, 0),
		share("Cleared within 10 s", s.Cleared, 0),
		row{label: "Delay of sudden faults: median, worst", figure: spread(s.Delays)},
	)
}

func spread(sorted []time.Duration) string {
	if len(sorted) == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f, %.1f s", sorted[len(sorted)/2].Seconds(), sorted[len(sorted)-1].Seconds())
}

// Compare prints the figures of the columns side by side, each beside its bar. If full, those with no bar follow.
func Compare(out io.Writer, full bool, columns ...Column) {
	s := Summarise(columns[0].Results)
	fmt.Fprintf(out, "%d runs with faults and %d calm ones, %v in all. %d were strained, and %d more were void.\n",
		s.FaultRuns, s.QuietRuns, s.Watched.Round(time.Second), s.StrainedRuns, s.VoidRuns)
	lines := []string{""}
	for _, c := range columns {
		lines[0] += "\t" + c.Heading + "\tbar"
		rows := c.rows()
		if full {
			rows = append(rows, c.lesserRows()...)
		}
		for i, r := range rows {
			if len(lines) == i+1 {
				lines = append(lines, r.label)
			}
			lines[i+1] += "\t" + r.figure + "\t" + r.bar
			if r.missed {
				lines[i+1] += " missed"
			}
		}
	}
	PrintTable(out, lines)
}

// ByGroup prints the main figures of each application and each database, with the columns side by side.
func ByGroup(out io.Writer, columns ...Column) {
	lines := []string{"", ""}
	for _, c := range columns {
		lines[0] += "\t" + c.Heading + "\t\t\t\t"
		lines[1] += "\tright in time\tkeys\tinnocent\ttwo ids\tfalse/h"
	}
	for _, g := range []grouping{byApplication, byDatabase} {
		for _, name := range g.names(columns[0].Results) {
			line := name
			for _, c := range columns {
				s := g.summarise(name, c.Results)
				line += fmt.Sprintf("\t%s\t%d/%d\t%d\t%d\t%.1f", s.Cause, s.Key.Right, s.Key.Of, s.Innocent, s.Split, s.AlarmsAnHour())
			}
			lines = append(lines, line)
		}
	}
	PrintTable(out, lines)
}

// PrintTable lines up the cells between tabs, and ends with a blank line.
func PrintTable(out io.Writer, lines []string) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer w.Flush()
	fmt.Fprint(w, strings.Join(lines, "\n"), "\n\n")
}

// List prints the runs that failed, with their first mistakes, and the void ones. Of the later columns it
// prints only the runs that differ from the first. If full, it prints every mistake, and the strained runs.
func List(out io.Writer, full bool, columns ...Column) {
	first := map[string]string{}
	section(out, "Wrong "+columns[0].Heading, columns[0].Results, func(r Result) string {
		first[r.Truth.Name()] = r.Line(full)
		return r.Line(full)
	})
	for _, c := range columns[1:] {
		section(out, "Different "+c.Heading, c.Results, func(r Result) string {
			switch line := r.Line(full); line {
			case first[r.Truth.Name()]:
				return ""
			case "":
				return "right"
			default:
				return line
			}
		})
	}
	section(out, "Not counted, since the case did not play as described", columns[0].Results, func(r Result) string { return r.Truth.Void })
	if full {
		section(out, "Counted, although the machine did not keep up", columns[0].Results, func(r Result) string { return r.Truth.Strained })
	}
}

// Line gives the run's first failures, or if full every failure and flaw. It is empty for a void run.
func (r Result) Line(full bool) string {
	const few = 2
	list := r.Failures()
	switch {
	case r.Truth.Void != "":
		return ""
	case full:
		list = append(list, r.Flaws()...)
	case len(list) > few+1:
		list = append(list[:few], fmt.Sprintf("%d more", len(list)-few))
	}
	return strings.Join(list, "; ")
}

func section(out io.Writer, heading string, results []Result, lineOf func(Result) string) {
	var lines []string
	for _, r := range results {
		if line := lineOf(r); line != "" {
			lines = append(lines, fmt.Sprintf("  %s: %s\n", r.Truth.Name(), line))
		}
	}
	slices.Sort(lines)
	if len(lines) > 0 {
		fmt.Fprintf(out, "%s (%d):\n%s\n", heading, len(lines), strings.Join(lines, ""))
	}
}
