package detect

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
)

// empties is the extra SELECTs that find nothing, by the best witness that the server has.
type empties struct {
	excess
	statement *statementExcess // the one responsible, where statements are counted
	exact     bool             // counted, not inferred
}

func (d *Detector) empties(v view, w window) empties {
	var best empties
	consider := func(e empties) {
		// A count may be of the few prepared statements that were caught open.
		more := !best.exact && e.rate() > best.rate() || e.rate() > 10*best.rate()
		if e.ok && (!best.ok || e.clear(3, 0) && (!best.clear(3, 0) || more)) {
			best = e
		}
	}
	statement := d.emptiestStatement(v, w)
	if statement != nil {
		consider(empties{excess: statement.empty, exact: true})
	}
	consider(empties{excess: v.excess(empty, w), exact: true})
	if share, ok := d.penetration.hiddenEmptyShare(d.now().clock); ok {
		e := v.excess(hidden, w)
		consider(empties{excess: e.less(e.rate() * (1 - share))})
	}
	consider(empties{excess: d.unfoundReads(v, w)})
	if statement != nil && statement.empty.rate() >= 0.3*best.rate() {
		best.statement = statement
	}
	return best
}

// unfoundReads infers the empty results from index lookups that read no row.
// A scan that ends raises that signal too, so something else must vouch for it.
func (d *Detector) unfoundReads(v view, w window) excess {
	e, r, m := v.excess(unfound, w), v.excess(reads, w), v.excess(misses, w)
	switch {
	case e.now <= 0 && d.cases.any(triage.Avalanche): // its reads crowd out the scans
		return excess{}
	case r.clear(3, 0) && e.clear(4, 0.6*r.rate()) && e.rate() < 4*r.rate():
		return e.less(max(0, e.rate()-r.rate()))
	// Reads swing more than their empty results do. As many extra misses vouch as well, if the reads leave room for them.
	case r.ok && m.clear(3, 0.5*e.rate()) && e.clear(3, 0.5*m.rate()) && r.atLeast(0.7*min(e.rate(), m.rate())):
		return e.less(max(0, e.rate()-m.rate()))
	}
	return excess{}
}

func (d *Detector) emptiestStatement(v view, w window) *statementExcess {
	if len(w) == 0 {
		return nil
	}
	list := v.statementExcesses(w)
	if len(list) == 0 && w[len(w)-1] == d.now() { // a large digest table is not read in every poll
		list = v.statementExcesses(d.recent.last(10 * time.Second))
	}
	var best *statementExcess
	extra := v.excess(misses, w).rate()
	for i := range list {
		x := &list[i]
		// With no usual level for it, only a match with the misses ties a statement to the cache.
		if v.statements.lessons == 0 && (x.empty.rate() < 0.6*extra || x.empty.rate() > 1.6*extra) {
			continue
		}
		if best == nil || x.empty.sure()-2*x.empty.sigma > best.empty.sure()-2*best.empty.sigma {
			best = x
		}
	}
	return best
}

// noteHiddenEmpties looks, among sampled executions, for a statement that has
// begun to find nothing. It stands in for digests, which leave out a prepared
// statement that is closed after each use.
func (d *Detector) noteHiddenEmpties() {
	p, best := &d.penetration, 0.0
	for shape, t := range tallies(d.detail.Executions) {
		usual := 0.0
		if u := d.usual.statements.sampled.get(shape); u != nil && u.all >= 2 {
			usual = u.empty / u.all
		}
		if surprise := t.empty - usual*t.all; t.empty >= 4 && surprise >= 0.3*t.all && surprise > best {
			best = surprise
			p.emptyShape, p.emptyShare, p.emptyAt = shape, triage.Of(t.empty/t.all), d.now().clock
		}
	}
}

func (p *penetration) hiddenEmptyShare(clock time.Duration) (float64, bool) {
	return p.emptyShare.V, p.emptyShare.OK && clock-p.emptyAt <= 3*time.Second
}
