package collectors

import (
	"slices"

	"github.com/cachetriage/cachetriage/collectors/internal/keylog"
	"github.com/cachetriage/cachetriage/collectors/internal/mysql"
	"github.com/cachetriage/cachetriage/collectors/internal/redis"
	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// reports are the nodes' reports on one round, to be merged into a sample.
type reports []source.Report

func (all reports) nodes() []triage.Node {
	nodes := make([]triage.Node, 0, len(all))
	for i := range all {
		if !all[i].Twin {
			nodes = append(nodes, all[i].Node)
		}
	}
	return nodes
}

// provider says which nodes supply a kind of evidence.
func provider(evidence triage.Evidence) (kind triage.Source, primariesOnly bool) {
	switch evidence {
	case triage.EvidenceKeyWrites, triage.EvidenceSurvey, triage.EvidenceSizes:
		return triage.Redis, true
	case triage.EvidenceRedis, triage.EvidenceSlowLog, triage.EvidenceMisses:
		return triage.Redis, false
	case triage.EvidenceProbe:
		return triage.Probe, false
	default:
		return triage.MySQL, false
	}
}

// gaps gives each reason once. Evidence is wholly missing only if every node that could supply it withholds it.
func (all reports) gaps(kinds []triage.Evidence) []triage.Gap {
	var gaps []triage.Gap
	for _, evidence := range kinds {
		kind, primariesOnly := provider(evidence)
		from, configured, supplied := len(gaps), false, false
		for i := range all {
			r := &all[i]
			configured = configured || r.Node.Source == kind
			if r.Node.Source != kind || primariesOnly && r.Node.Replica {
				continue
			}
			g, ok := gapOf(r, evidence)
			supplied = supplied || !ok || g.Partial
			if ok && !slices.ContainsFunc(gaps[from:], func(seen triage.Gap) bool { return seen.Why.SamePhrase(g.Why) }) {
				gaps = append(gaps, g)
			}
		}
		for i := from; i < len(gaps); i++ {
			gaps[i].Partial = supplied
		}
		switch {
		case !configured:
			gaps = append(gaps, triage.Gap{Evidence: evidence, Why: triage.M("gap.not-given"), Remedy: triage.M("remedy.flag", triage.Name("--"+string(kind)))})
		case !supplied && len(gaps) == from:
			gaps = append(gaps, triage.Gap{Evidence: evidence, Why: triage.M("gap.no-primary"), Remedy: triage.M("remedy.primary")})
		}
	}
	return gaps
}

func gapOf(r *source.Report, evidence triage.Evidence) (triage.Gap, bool) {
	for _, g := range r.Gaps {
		if g.Evidence == evidence {
			return g, true
		}
	}
	n := &r.Node
	counters := string(evidence) == string(n.Source)
	switch {
	case n.Status == triage.Up, n.Status == triage.Loading && counters, n.Source == triage.Probe:
		return triage.Gap{}, false
	case counters && !n.Problem.Empty():
		return triage.Gap{Evidence: evidence, Why: triage.M("gap.node-problem", triage.Name(n.Addr), triage.Sub(n.Problem))}, true
	case n.Status == triage.NoStats && r.Gaps != nil: // it has said what else it lacks
		return triage.Gap{}, false
	}
	return triage.Gap{Evidence: evidence, Why: triage.M("gap.node", triage.Name(n.Addr), triage.Sub(triage.Term(n.Status)))}, true
}

func (all reports) detail(asked []triage.Lookup, events keylog.Interval, survey *triage.Survey) *triage.Detail {
	d := &triage.Detail{Patterns: events.Patterns, Writes: events.Writes, Misses: events.Misses, Survey: survey, Lookups: all.lookups(asked)}
	for i := range all {
		part := &all[i].Detail
		d.Hot = append(d.Hot, all.weighted(i)...)
		d.Executions = append(d.Executions, part.Executions...)
		d.SlowRedis = append(d.SlowRedis, part.SlowRedis...)
		d.SlowSQL = append(d.SlowSQL, part.SlowSQL...)
		d.Processes = mysql.MergeProcesses(d.Processes, part.Processes)
		d.Statements = mysql.MergeStatements(d.Statements, part.Statements)
	}
	d.Hot = redis.Hottest(d.Hot)
	d.Executions = mysql.BalanceShapes(d.Executions)
	d.SlowRedis = source.Slowest(d.SlowRedis)
	d.SlowSQL = lists.First(d.SlowSQL, source.MaxSlow)
	if d.Writes == nil && d.Misses == nil && d.Survey == nil && d.Statements == nil && d.Processes == nil &&
		len(d.Lookups)+len(d.Hot)+len(d.Executions)+len(d.SlowRedis)+len(d.SlowSQL) == 0 {
		return nil
	}
	return d
}

// lookups calls a key absent only if every node that might hold it says so.
func (all reports) lookups(asked []triage.Lookup) (answers []triage.Lookup) {
	for _, ask := range asked {
		var best *triage.Lookup
		doubt := false
		for i := range all {
			r := &all[i]
			doubt = doubt || r.Blind
			at := slices.IndexFunc(r.Detail.Lookups, func(l triage.Lookup) bool { return l.Key == ask.Key })
			if at >= 0 && (best == nil || !best.Exists) {
				best = &r.Detail.Lookups[at]
			}
		}
		if best != nil && (best.Exists || !doubt) {
			answers = append(answers, *best)
		}
	}
	return answers
}

// weighted turns a node's shares of its own work into shares of all the work.
func (all reports) weighted(i int) []triage.HotKey {
	hot := slices.Clone(all[i].Detail.Hot)
	if len(hot) == 0 {
		return nil
	}
	var total float64
	for j := range all {
		if len(all[j].Detail.Hot) > 0 {
			total += all[j].Node.Metrics[triage.RedisOps].V
		}
	}
	if own := all[i].Node.Metrics[triage.RedisOps].V; total > 0 {
		for k := range hot {
			hot[k].Share.V *= own / total
		}
	}
	return hot
}
