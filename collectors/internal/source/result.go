package source

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Report is what one node adds to a sample.
type Report struct {
	Node   triage.Node
	Detail triage.Detail
	Posted triage.Detail // what its worker has held since the last sample
	Gaps   []triage.Gap
	// Blind says that the node may hold keys which it could not look up.
	Blind bool
	RunID string // of a Redis that gives one
	Twin  bool   // the same process as an earlier report's
}

// Result is what the backends give for one round.
type Result struct {
	Reports []Report
	// Detail and Gaps are those that are no one node's.
	Detail *triage.Detail
	Gaps   []triage.Gap
	// Sampling is whether sampled commands are asked for.
	Sampling bool
}

// Fill merges the result into a sample.
func (res *Result) Fill(sample *triage.Sample) {
	sample.Nodes = make([]triage.Node, len(res.Reports))
	for i := range res.Reports {
		r := &res.Reports[i]
		sample.Nodes[i] = r.Node
		res.Detail.Add(&r.Detail)
		res.Detail.Add(&r.Posted)
	}
	res.Detail.Trim()
	if !res.Detail.Empty() {
		sample.Detail = res.Detail
	}
	for row := range triage.EvidenceRows() {
		if !row.Optional {
			sample.Missing = res.addGaps(sample.Missing, row)
		}
	}
	sample.Missing = append(sample.Missing, res.Gaps...)
	for row := range triage.EvidenceRows() {
		switch {
		case !row.Optional, row.Evidence == triage.EvidenceCommands && !res.Sampling:
		case row.Evidence == triage.EvidenceCommands:
			sample.Missing = res.addGaps(sample.Missing, row)
		case res.Detail.Has(row.Evidence) && res.Supplies(row): // it is in use, so what it leaves out matters
			sample.Missing = res.addGaps(sample.Missing, row)
		default:
			sample.Optional = res.addGaps(sample.Optional, row)
		}
	}
}

// Supplies reports whether any node gives the evidence, if only in part.
func (res *Result) Supplies(row triage.EvidenceRow) bool {
	for i := range res.Reports {
		if r := &res.Reports[i]; r.couldSupply(row) {
			if g, withheld := gapOf(r, row.Evidence); !withheld || g.Partial {
				return true
			}
		}
	}
	return false
}

func (r *Report) couldSupply(row triage.EvidenceRow) bool {
	return r.Node.Source == row.From && !(row.PrimariesOnly && r.Node.Replica)
}

// addGaps gives each reason once. Evidence is wholly missing only if every node that could supply it withholds it.
func (res *Result) addGaps(gaps []triage.Gap, row triage.EvidenceRow) []triage.Gap {
	from, supplied := len(gaps), res.Supplies(row)
	configured := false
	for i := range res.Reports {
		r := &res.Reports[i]
		configured = configured || r.Node.Source == row.From
		if !r.couldSupply(row) {
			continue
		}
		g, withheld := gapOf(r, row.Evidence)
		if withheld && !slices.ContainsFunc(gaps[from:], func(seen triage.Gap) bool { return seen.Why.SamePhrase(g.Why) }) {
			g.Partial = supplied
			gaps = append(gaps, g)
		}
	}
	switch {
	case !configured:
		gaps = append(gaps, triage.Gap{Evidence: row.Evidence, Why: triage.M("gap.not-given"), Remedy: triage.M("remedy.flag", triage.Name("--"+string(row.From)))})
	case !supplied && len(gaps) == from:
		gaps = append(gaps, triage.Gap{Evidence: row.Evidence, Why: triage.M("gap.no-primary"), Remedy: triage.M("remedy.primary")})
	}
	return gaps
}

func gapOf(r *Report, evidence triage.Evidence) (triage.Gap, bool) {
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
