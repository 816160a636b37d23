package detect

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
)

// database is the state of the rule: MySQL is in trouble, and no cache fault explains it.
type database struct {
	since time.Time
	polls int
}

const (
	databaseHold = 4 * time.Second
	// Quick statements come and go in bursts, so it takes many more of them than of stuck ones.
	manyRunning = 15
)

func (d *Detector) judgeDatabase() {
	state, r, v := &d.database, d.now(), d.against(lately)
	over := func(s signal, least float64) bool {
		l := d.usual.levels[s]
		if !d.usual.learned() {
			return r.v[s].V >= 1.5*least
		}
		return r.v[s].V >= l.median+max(least, l.median/2, 4*l.spread)
	}
	p, piled := d.unexplainedPile()
	full := r.v[refused].V > v.level(refused) && r.v[connected].V >= 0.9*r.v[signal(triage.MaxConnected)].V
	jammed := piled && p.Oldest >= time.Second && p.Count >= minCrowd && over(stuck, minCrowd)
	crowded := over(running, manyRunning)
	if d.cases.any(triage.Penetration, triage.Breakdown) {
		full, crowded = false, false
	}
	if d.cases.any(triage.Avalanche) || len(d.shards.down()) > 0 || !full && !jammed && !crowded && !(piled && p.Count >= minCrowd) {
		*state = database{}
		return
	}
	if state.polls == 0 {
		state.since = r.began()
		if began := r.at.Add(-p.Oldest); piled && began.Before(state.since) {
			state.since = began
		}
	}
	// A crowd's key takes a poll to look up, and more while the families are still being surveyed.
	wait := 2
	if _, crowd := d.crowd(); crowd && r.clock < learnFor+2*time.Second {
		wait = 6
	}
	if state.polls++; state.polls < wait || !full && !jammed && !crowded || d.avalanche.suspected {
		return
	}

	f := triage.Finding{Kind: triage.Database, Since: state.since, Felt: true, Earlier: r.clock < earlierWithin && !state.since.After(d.recent[0].at)}
	w := d.recent.last(2 * time.Second)
	m := v.excess(misses, w)
	f.Confidence = confidence(piled || full, m.ok && !m.clear(4, 10))
	switch {
	case piled && 2*max(float64(p.Locked), r.v[signal(triage.DBLockWaits)].V) >= float64(p.Count):
		f.Variant = triage.Locked
		f.Summary = triage.M("database.locked", triage.Count(p.Count), triage.Duration(p.Oldest))
	case jammed:
		f.Summary = triage.M("database.slow", triage.Count(p.Count), triage.Duration(p.Oldest))
	case full:
		f.Variant = triage.Unreachable
		f.Summary = triage.M("database.full", triage.Count(r.v[connected].V), triage.Count(r.v[signal(triage.MaxConnected)].V))
	default:
		f.Summary = triage.M("database.crowded", triage.Count(r.v[running].V))
	}
	if piled {
		f.Queries, f.Hosts = []triage.Query{queryOfPile(p)}, slices.Clone(p.Hosts)
	}
	if piled && p.State != "" {
		f.Evidence = append(f.Evidence, triage.M("evidence.state", triage.Name(p.State)))
	}
	f.Evidence = append(append(f.Evidence, d.loadEvidence(v, w)...), hitRateEvidence(v, w)...)
	if f.Earlier && !d.cases.any(triage.Database) {
		d.usual.levels[running], d.usual.levels[stuck] = level{}, level{}
	}
	d.report(f, "", lately, databaseHold)
}

// unexplainedPile returns the commonest running statement, whatever its values, that no cache finding names.
func (d *Detector) unexplainedPile() (triage.Pile, bool) {
	shapes := newTable[triage.Pile](maxStatements)
	for _, p := range d.piles() {
		if slices.ContainsFunc(d.cases.open, func(o *openCase) bool { return o.Kind != triage.Database && firstShape(o.Finding) == p.Shape }) {
			continue
		}
		all := shapes.touch(p.Shape, func(first *triage.Pile) { *first = p; first.Locked = 0 })
		all.Count, all.Oldest = max(p.Count, p.ShapeCount), max(all.Oldest, p.Oldest)
		if p.Locked > 0 { // only the largest piles are listed, so one that waits speaks for the shape
			all.Locked = all.Count * p.Locked / p.Count
		}
	}
	var best triage.Pile
	for _, p := range shapes.all() {
		if p.Count > best.Count {
			best = *p
		}
	}
	return best, best.Count > 1
}
