package mysql

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// MergeStatements adds up two servers' statements, and changes neither.
func MergeStatements(a, b *triage.Statements) *triage.Statements {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return &triage.Statements{Span: max(a.Span, b.Span), List: busiest(slices.Concat(a.List, b.List))}
}

// MergeProcesses adds up two servers' lists, and changes neither.
func MergeProcesses(a, b *triage.Processes) *triage.Processes {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	shapes := map[string]int{}
	for _, list := range [...][]triage.Pile{a.Running, b.Running} {
		for i, p := range list {
			if slices.IndexFunc(list, func(q triage.Pile) bool { return q.Shape == p.Shape }) == i {
				shapes[p.Shape] += p.ShapeCount
			}
		}
	}
	piles := lists.MergeBy(slices.Concat(a.Running, b.Running), pileKey, func(into, p *triage.Pile) {
		into.Count, into.Locked, into.Oldest = into.Count+p.Count, into.Locked+p.Locked, max(into.Oldest, p.Oldest)
		into.Began, into.Hosts = earliest(into.Began, p.Began), mergeHosts(into.Hosts, p.Hosts, maxPileHosts)
	})
	for i := range piles {
		piles[i].ShapeCount = shapes[piles[i].Shape]
	}
	slices.SortStableFunc(piles, comparePiles)
	return &triage.Processes{Running: lists.First(piles, maxPiles), Hosts: mergeHosts(a.Hosts, b.Hosts, maxHosts)}
}

func mergeHosts(a, b []triage.Host, limit int) []triage.Host {
	name := func(h *triage.Host) string { return h.Name }
	return largestHosts(lists.MergeBy(slices.Concat(a, b), name, func(into, h *triage.Host) { into.Count += h.Count }), limit)
}

// BalanceShapes keeps as many of each shape as it can, so that a busy statement does not crowd out the rest.
func BalanceShapes(list []triage.Execution) []triage.Execution {
	if len(list) <= maxExecutions {
		return list
	}
	type ranked struct {
		triage.Execution
		rank int
	}
	seen := map[string]int{}
	order := make([]ranked, len(list))
	for i, e := range list {
		order[i] = ranked{e, seen[e.Shape]}
		seen[e.Shape]++
	}
	slices.SortStableFunc(order, func(a, b ranked) int { return a.rank - b.rank })
	kept := make([]triage.Execution, maxExecutions)
	for i := range kept {
		kept[i] = order[i].Execution
	}
	return kept
}

func pileKey(p *triage.Pile) string { return p.Shape + "\x00" + strings.Join(p.Values, "\x00") }

// busiest merges the statements of one shape, and keeps those with the most calls and those with the most time.
func busiest(list []triage.Statement) []triage.Statement {
	spent := func(s triage.Statement) float64 { return s.Calls * float64(s.Latency) }
	list = lists.MergeBy(list, func(s *triage.Statement) string { return s.Shape }, func(into, s *triage.Statement) {
		into.Latency = time.Duration((spent(*into) + spent(*s)) / (into.Calls + s.Calls))
		into.Calls, into.Rows, into.Prepared = into.Calls+s.Calls, into.Rows+s.Rows, into.Prepared || s.Prepared
		into.Example, into.Schema = cmp.Or(into.Example, s.Example), cmp.Or(into.Schema, s.Schema)
	})
	slices.SortFunc(list, func(a, b triage.Statement) int {
		return cmp.Or(cmp.Compare(b.Calls, a.Calls), strings.Compare(a.Shape, b.Shape))
	})
	if len(list) > maxStatements {
		slices.SortStableFunc(list[maxStatements*2/3:], func(a, b triage.Statement) int { return cmp.Compare(spent(b), spent(a)) })
	}
	return lists.First(list, maxStatements)
}
