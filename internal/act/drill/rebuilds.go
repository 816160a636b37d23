package drill

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Method is what a breakdown drill counted rebuilds by.
type Method string

// The methods.
const (
	ByStatement   Method = "statement"    // the runs of the rebuild's own statement, from performance_schema
	ByProcessList Method = "process-list" // its copies that were seen running
	ByKeyWrites   Method = "key-writes"   // the writes of the key
	ByServerReads Method = "server-reads" // all SELECTs, less the other traffic
)

// Word names the method in a table.
func (m Method) Word() triage.Msg { return triage.M("drill.by." + triage.Phrase(m)) }

// count is the rebuilds of some deletions, by one method.
type count struct {
	by        Method
	rebuilds  Estimate
	atLeast   bool   // it is a floor, which can show a stampede but not the lack of one
	statement string // the shape, if the method gives it
}

func (c count) floor() float64   { return c.rebuilds.Value - c.rebuilds.Margin }
func (c count) ceiling() float64 { return c.rebuilds.Value + c.rebuilds.Margin }

func (c count) plus(d count) count {
	return count{d.by, c.rebuilds.plus(d.rebuilds), c.atLeast || d.atLeast, cmp.Or(c.statement, d.statement)}
}

// rebuildCounts is one step's count by each method.
type rebuildCounts struct {
	server, writes, piles count
	statements            map[string]count // by digest: the candidates that ran at every deletion, and not on a hit
}

// perRebuild turns what one refill caused into what one rebuild does. Where other traffic hides that, it is 1.
func perRebuild(caused Estimate, rebuilds float64) float64 {
	return max(1, math.Round(math.Ceil(caused.Value-caused.Margin)/rebuilds))
}

// rebuildStatement picks the digest that the deletions surely caused to run, and that other traffic hides least.
func rebuildStatement(steps []Step) (digest string, found bool) {
	var best Estimate
	for candidate := range steps[0].counts.statements {
		var total Estimate
		deletions, always := 0, true
		for _, s := range steps {
			c, ran := s.counts.statements[candidate]
			total = total.plus(c.rebuilds)
			deletions += s.Units
			always = always && ran
		}
		if !always || !total.above(0) || total.Value < float64(deletions)/2 {
			continue
		}
		if !found || cmp.Or(cmp.Compare(total.Margin, best.Margin), cmp.Compare(best.Value, total.Value), cmp.Compare(candidate, digest)) < 0 {
			digest = candidate
			found = true
			best = total
		}
	}
	return digest, found
}

// countRebuilds settles each step's figure. A later step can single out the statement by which the earlier ones are counted.
func (r *run) countRebuilds() {
	counted := slices.DeleteFunc(slices.Clone(r.result.Steps), func(s Step) bool { return s.Units == 0 })
	if r.opts.Kind != triage.Breakdown || len(counted) == 0 {
		return
	}
	digest, found := rebuildStatement(counted)
	for i := range r.result.Steps {
		s := &r.result.Steps[i]
		t := s.counts
		overLimit := func(c count) bool { return c.rebuilds.per(s.Units).above(r.rebuildLimit()) }
		// The whole server's reads are the last resort.
		c := t.server
		if found {
			c = t.statements[digest]
		}
		if !t.piles.atLeast && (!found || t.piles.rebuilds.Margin < c.rebuilds.Margin) {
			c = t.piles
		}
		// A floor wins if it is over the limit, and higher than the other count can vouch for. One that only bears out
		// a count of the key's own statement adds nothing.
		for _, floor := range []count{t.piles, t.writes} {
			bearsOut := c.by != ByServerReads && !c.atLeast && overLimit(c) && c.ceiling() >= floor.floor()
			if overLimit(floor) && floor.floor() > c.floor() && !bearsOut {
				c = floor
			}
		}
		s.count, s.Reads = c, c.rebuilds.times(r.rebuildCost)
	}
}

// cappedRebuilds reports whether more callers surely brought no more rebuilds, and the most that a deletion may have had.
func cappedRebuilds(steps []Step) (most float64, capped bool) {
	const leeway = 1.5 // Not every instance joins in every rebuild.
	for _, s := range steps {
		if s.count.atLeast || s.Cut || s.Units == 0 {
			return 0, false
		}
		each := s.RebuildsPerDeletion()
		most = max(most, each.Value+each.Margin)
	}
	first, last := steps[0], steps[len(steps)-1]
	return most, last.Concurrency >= 2*first.Concurrency && most <= leeway*first.RebuildsPerDeletion().Value && most < float64(first.Concurrency)
}

func (r *run) rebuildLimit() float64 { return r.limit(r.rebuildCost) / r.rebuildCost }

// Rebuilds is, in a breakdown drill, how often the key was rebuilt in this step.
func (s Step) Rebuilds() Estimate { return s.count.rebuilds }

// RebuildsPerDeletion is the step's figure in a breakdown drill.
func (s Step) RebuildsPerDeletion() Estimate { return s.count.rebuilds.per(s.Units) }

// CountedBy says what counted the rebuilds, and whether there may have been more. It is empty in the other drills.
func (s Step) CountedBy() (by Method, atLeast bool) { return s.count.by, s.count.atLeast }

// countNote says how a step's rebuilds were counted.
func (s Step) countNote() triage.Msg {
	statement := triage.SQLText(withoutColumns(s.count.statement))
	switch s.count.by {
	case ByStatement:
		return triage.M("drill.note.by-statement", statement)
	case ByProcessList:
		return triage.M("drill.note.by-process-list", statement)
	case ByKeyWrites:
		return triage.M("drill.note.by-key-writes")
	default:
		return triage.M("drill.note.by-server-reads")
	}
}

// withoutColumns shortens a statement to what tells it from others.
func withoutColumns(shape string) string {
	const longList, longest = 40, 200
	if columns, rest, found := strings.Cut(shape, " FROM "); found && len(columns) > longList {
		shape = "SELECT ... FROM " + rest
	}
	if len(shape) > longest {
		shape = shape[:longest] + " ..."
	}
	return shape
}
