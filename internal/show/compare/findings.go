package compare

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// findingRow is a kind of finding in both runs. Their ids mean nothing across runs.
type findingRow struct {
	kind          triage.Kind
	before, after occurrences
}

// occurrences are a run's findings of one kind.
type occurrences struct {
	count int // of those that outlasted the warm-up
	worst triage.Finding
}

func (c *Comparison) compareFindings() (rows []findingRow) {
	for _, ep := range slices.Concat(c.after.episodes.List, c.before.episodes.List) {
		kind := ep.Worst.Kind
		row := findingRow{kind, c.before.occurrences(kind), c.after.occurrences(kind)}
		if row.before.count+row.after.count > 0 && !slices.ContainsFunc(rows, func(r findingRow) bool { return r.kind == kind }) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (r *run) occurrences(kind triage.Kind) (o occurrences) {
	for _, ep := range r.episodes.List {
		if ep.Worst.Kind != kind || !ep.To.After(r.from) {
			continue
		}
		if o.count == 0 || !triage.Milder(ep.Worst, o.worst) {
			o.worst = ep.Worst
		}
		o.count++
	}
	return o
}

// isFault leaves out what a load test brings by itself: its load, and the wave to come of the keys that it filled.
func (o occurrences) isFault() bool {
	return o.worst.Kind.BlamesCache() || o.worst.Kind == triage.Database && o.worst.HasImpact
}

func (f findingRow) isNew() bool { return f.before.count == 0 && f.after.isFault() }

// latest is the finding to name.
func (f findingRow) latest() triage.Finding {
	if f.after.count > 0 {
		return f.after.worst
	}
	return f.before.worst
}
