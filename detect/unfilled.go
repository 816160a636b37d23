package detect

import "github.com/cachetriage/cachetriage/internal/triage"

// unfilled reports whether the extra misses find their rows, and still nothing is cached.
func (d *Detector) unfilled(v view, w window, s, earlier slide) bool {
	if !v.lacksRefills(w, s) || !s.reads.clear(3, 0.1*s.lost.rate()) || !earlier.reads.clear(1.5, 0) || v.strained(w) ||
		d.cases.any(triage.Breakdown, triage.Database) || !d.findsRows(v, w, s) {
		return false
	}
	// Lookups that never reach MySQL and a batch job look the same, unless something ties the reads to the misses.
	tied := s.hitsFell() && earlier.hitsFell() || v.fall(kept, w).clear(3, 0.3*v.level(kept))
	if rising := v.statementExcesses(w); v.statements.lessons > 0 && len(rising) > 0 && rising[0].calls.rate() >= 0.25*s.reads.rate() {
		tied = tied || rising[0].familiar
	} else if perMiss := s.reads.rate() / s.lost.rate(); v.on == lately {
		tied = tied || perMiss >= 0.7 && perMiss <= 4.5
	}
	return tied && together(d.recent, func(p window) excess { return v.excess(misses, p) }, func(p window) excess { return v.excess(reads, p) })
}

// lacksRefills tells refills that are missing from refills that other writes drown.
func (v view) lacksRefills(w window, s slide) bool {
	f, most := v.excess(fills, w), 0.7*s.lost.rate()
	drowned := f.ok && f.atLeast(most) && v.excess(kept, w).atLeast(most)
	return !s.refills() && !drowned
}

// findsRows needs a sign of rows, since a server may not count empty results at all.
func (d *Detector) findsRows(v view, w window, s slide) bool {
	if e := d.empties(v, w); e.clear(3, 0.75*s.reads.rate()) {
		return false
	}
	for _, sig := range []signal{signal(triage.DBRowsSent), signal(triage.DBRowsRead)} {
		if e := v.excess(sig, w); e.ok {
			return e.rate() >= 0.5*s.reads.rate()
		}
	}
	return false
}

func (d *Detector) whyUnfilled() triage.Msg {
	for _, n := range d.sample.Nodes {
		if limit := n.Metrics[triage.MaxMemory].V; limit > 0 && n.Metrics[triage.Memory].V >= 0.98*limit && n.Metrics[triage.Evicted].V == 0 {
			return triage.M("evidence.full", triage.Name(n.Addr), triage.Name(n.Policy))
		}
	}
	return triage.M("evidence.rows-unfilled")
}
