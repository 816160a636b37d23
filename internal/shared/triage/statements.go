package triage

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
)

// The most of each that a sample holds.
const (
	MaxStatements = 48
	MaxExecutions = 64
)

// Statements is what each kind of statement did in one interval, from digests and open prepared statements.
type Statements struct {
	Span time.Duration
	List []Statement // those that ran, at most 48: the busiest by calls and by time
	Rest Remainder
}

// Remainder is the rates of the statements that are not listed, because they are less busy or the server does not name them.
type Remainder struct{ Calls, Rows, Time float64 }

// Add takes in more.
func (r *Remainder) Add(more Remainder) {
	r.Calls += more.Calls
	r.Rows += more.Rows
	r.Time += more.Time
}

// keepFirst leaves the statements beyond the first n in Rest.
func (s *Statements) keepFirst(n int) {
	for _, dropped := range s.List[min(len(s.List), n):] {
		s.Rest.Add(Remainder{dropped.Calls, dropped.Rows, dropped.Time()})
	}
	s.List = lists.First(s.List, n)
}

func (s *Statements) Merged(other *Statements) *Statements {
	both := &Statements{Span: max(s.Span, other.Span), List: slices.Concat(s.List, other.List), Rest: s.Rest}
	both.Rest.Add(other.Rest)
	both.KeepBusiest()
	return both
}

func (s *Statements) Thinned() *Statements {
	thin := &Statements{Span: s.Span, List: slices.Clone(s.List), Rest: s.Rest}
	thin.keepFirst(thinRows)
	for i := range thin.List {
		row := &thin.List[i]
		row.Example = ""
		row.Calls, row.Rows = float64(float32(row.Calls)), float64(float32(row.Rows))
	}
	return thin
}

// KeepBusiest merges the statements of one shape, and keeps those with the most calls and those with the most time.
func (s *Statements) KeepBusiest() {
	spent := func(s Statement) float64 { return s.Calls * float64(s.Latency) }
	list := lists.MergeBy(s.List, func(s *Statement) string { return s.Shape }, func(into, s *Statement) {
		into.Latency = time.Duration((spent(*into) + spent(*s)) / (into.Calls + s.Calls))
		into.Calls += s.Calls
		into.Rows += s.Rows
		into.Prepared = into.Prepared || s.Prepared
		into.Example = cmp.Or(into.Example, s.Example)
		into.Schema = cmp.Or(into.Schema, s.Schema)
	})
	slices.SortFunc(list, func(a, b Statement) int {
		return cmp.Or(cmp.Compare(b.Calls, a.Calls), strings.Compare(a.Shape, b.Shape))
	})
	if len(list) > MaxStatements {
		slices.SortStableFunc(list[MaxStatements*2/3:], func(a, b Statement) int { return cmp.Compare(spent(b), spent(a)) })
	}
	s.List = list
	s.keepFirst(MaxStatements)
}

// Statement is one shape's rates.
type Statement struct {
	Shape    string `holds:"name"` // from sqltext.Parse
	Schema   string `holds:"name"`
	Example  string `holds:"sql"`  // with values, where the server keeps one
	Column   string `holds:"name"` // whose value was seen to vary; empty until then
	Prepared bool
	Calls    float64       // finished per second
	Rows     float64       // sent per second
	Latency  time.Duration // mean
}

// Time is the database's seconds a second. A statement counts whole, in the interval in which it ends.
func (s Statement) Time() float64 { return s.Calls * s.Latency.Seconds() }

// Empty is the share of calls that found nothing: a lower bound, since one call may send many rows.
func (s Statement) Empty() Value {
	if s.Calls <= 0 {
		return Value{}
	}
	return Of(max(0, 1-s.Rows/s.Calls))
}

// Execution is one recent SELECT of the application's, reported once.
type Execution struct {
	Shape  string   `holds:"name"`
	Values []string `holds:"value"` // SQL.Values; empty where the server shows only ?
	Rows   Value    // unknown if it was caught running
	Column string   `holds:"name"`  // the one whose value was seen to vary, or else the likeliest by its name
	ID     string   `holds:"value"` // its value
}

// BalanceShapes keeps as many of each shape as it can, so that a busy statement does not crowd out the rest.
func BalanceShapes(list []Execution) []Execution {
	if len(list) <= MaxExecutions {
		return list
	}
	type ranked struct {
		Execution
		rank int
	}
	seen := map[string]int{}
	order := make([]ranked, len(list))
	for i, e := range list {
		order[i] = ranked{e, seen[e.Shape]}
		seen[e.Shape]++
	}
	slices.SortStableFunc(order, func(a, b ranked) int { return a.rank - b.rank })
	kept := make([]Execution, MaxExecutions)
	for i := range kept {
		kept[i] = order[i].Execution
	}
	return kept
}
