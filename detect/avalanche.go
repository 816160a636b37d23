package detect

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
)

// avalanche is the state of the rule: hits turn into misses on many keys, and the misses reach MySQL.
type avalanche struct {
	blow      blow // the latest
	cause     blow // of the open finding
	families  *table[float64]
	suspected bool // one may be confirmed by the next poll
}

const (
	avalancheHold  = 4 * time.Second
	maxFamiliesHit = 4
)

// slide is the measure of an avalanche in one window.
type slide struct {
	lost     excess // extra misses of rows that exist, less a stampede's
	hits     excess // their fall
	reads    excess
	refilled float64
	floor    float64
	reaches  bool // MySQL
}

func (d *Detector) slide(v view, w window) slide {
	s := slide{lost: d.missesWithRows(v, w), hits: v.fall(hits, w), reads: v.excess(reads, w), refilled: v.refilled(w)}
	s.lost = s.lost.less(min(w.repeats(), max(0, v.excess(fills, w).rate()-s.refilled)))
	// Half as many misses again; less where most lookups miss anyway.
	s.floor = max(12, 0.02*v.level(hits), min(0.5*v.level(misses), 0.2*v.level(hits)))
	if v.on == longAgo {
		s.floor = max(3*s.floor, 0.1*v.level(hits))
	}
	if e := d.empties(v, w); e.clear(3, 0) && s.refilled < 0.5*s.lost.rate() {
		s.reads = s.reads.less(e.rate())
	}
	// One query may serve ten misses. Where other reads drown these, the fills show that rows came back.
	s.reaches = !s.reads.ok || s.reads.clear(2.5, 0.05*s.lost.rate()) || v.strained(w) || s.refills() && s.reads.atLeast(0.3*s.lost.rate())
	return s
}

func (s slide) clear(strength float64) bool {
	return s.lost.clear(4*strength, s.floor*strength) && s.reaches
}

func (s slide) refills() bool { return s.refilled >= 0.3*s.lost.rate() }

// hitsFell tells lost keys from new traffic for cold ones, which takes no hits away.
func (s slide) hitsFell() bool { return s.hits.rate() >= max(2*s.hits.sigma, 0.4*s.lost.rate()) }

func (d *Detector) judgeAvalanche() {
	a := &d.avalanche
	a.suspected = false
	d.noteBlow()
	if d.judgeOutage() || !d.usual.learned() {
		return
	}
	if o := d.cases.get(triage.Avalanche, ""); o != nil {
		v, w := d.against(o.on), d.recent.last(2*time.Second)
		s := d.slide(v, w)
		if !s.lost.clear(2.5, 0.8*s.floor) || !s.reaches || d.oneKeyExplains(s) && o.Variant == triage.NotRefilling {
			return
		}
		// The first cause stands, but Redis may come back empty, and a cause may show late.
		if b := d.causeOf(v, w, s.lost.rate()); o.Cause != a.cause.cause || o.Cause == "" && o.Variant == "" || b.cause == triage.Restart || b.cause == triage.Flush {
			a.cause = b
		}
		d.reportSlide(v, w, s, o.Since, o.Variant == triage.NotRefilling && !s.refills())
		return
	}
	for _, on := range []basis{lately, longAgo} {
		for _, pace := range paces {
			if (on == lately || pace == 10*time.Second) && d.findSlide(d.against(on), pace) {
				return
			}
		}
	}
}

func (d *Detector) findSlide(v view, pace time.Duration) bool {
	a := &d.avalanche
	before, w := d.recent.halves(pace)
	if !v.excess(misses, w).clear(2, 5) {
		return false
	}
	s := d.slide(v, w)
	b := d.causeOf(v, w, s.lost.rate())
	if pace == time.Second && s.clear(0.5) {
		a.suspected = b.cause != "" && s.refills() || b.cause == triage.Flush || b.cause == triage.Restart
		d.want.Executions = d.want.Executions || !s.refills()
	}
	latest := d.slide(v, d.recent.last(time.Second))
	if !s.clear(1) || latest.lost.rate() < 0.4*s.lost.rate() || !latest.reaches {
		return false
	}
	// A blow whose avalanche has ended is no proof of another.
	b.sudden = b.sudden && !b.at.Before(d.cases.endOfAvalanche)
	// Only a new blow counts while the application works off the backlog of another fault.
	if d.cases.settling(before) && (!b.sudden || pace > time.Second) {
		return false
	}
	emptied := b.sudden && (b.cause == triage.Flush || b.cause == triage.Restart)
	if !emptied && (d.oneKeyExplains(s) || !b.sudden && (!v.colderThanOfLate(w) || d.catchesUp(v, w))) {
		return false
	}
	earlier := d.slide(v, before)
	lasting := earlier.clear(0.5)
	var sure bool
	switch {
	case emptied:
		sure = true
	case b.sudden: // unread keys also expire in bulk, so the misses must have come with it
		sure = d.overLocal(func(p window) excess { return d.missesWithRows(v, p) }, d.recent.since(b.at)).clear(3, s.floor/2) &&
			(s.refills() && s.hits.atLeast(0.3*s.lost.rate()) || s.hitsFell() && (lasting || s.refills()) || s.refills() && lasting && b.cause == triage.MassExpiry)
	case b.cause != "":
		sure = lasting && s.hits.atLeast(0.5*s.lost.rate()) && (s.refills() || s.hitsFell())
	case s.refills():
		sure = lasting && s.hitsFell() && earlier.hitsFell() && s.clear(2)
	}
	unfilled := !sure && lasting && d.unfilled(v, w, s, earlier)
	if !sure && !unfilled {
		return false
	}
	a.cause, a.families = b, nil
	since := onset(d.recent, func(p window) bool { return d.slide(v, p).lost.clear(2, s.floor/2) })[0].began()
	d.reportSlide(v, w, s, since, unfilled || !b.sudden && v.lacksRefills(w, s) && !v.strained(w))
	// The hottest key's stampede may have shown a poll sooner.
	d.cases.close(func(o *openCase) bool { return o.Kind == triage.Breakdown && o.Since.After(since) })
	return true
}

// colderThanOfLate tells lost keys from a cache that goes back to its old hit rate, as after a warming job.
func (v view) colderThanOfLate(w window) bool {
	usual := 1 - v.level(hitRate)
	if v.on == lately {
		usual = max(usual, v.coldest)
	}
	return 1-w.mean(hitRate).V-usual >= min(0.6*usual, 0.2*(1-usual))
}

// catchesUp reports whether traffic is just back from a pause, and refills the few keys that expired meanwhile.
func (d *Detector) catchesUp(v view, w window) bool {
	paused := func(r *reading) bool { return r.v[lookups].OK && r.v[lookups].V < 0.3*v.level(lookups) }
	return w.mean(hitRate).V > 0.75*v.level(hitRate) && slices.ContainsFunc(d.recent.last(10*time.Second), paused)
}

// oneKeyExplains reports whether the misses are a crowd waiting for a single key.
func (d *Detector) oneKeyExplains(s slide) bool {
	_, crowd := d.crowd()
	return !s.refills() && (crowd || d.breakdown.hunt.key != "")
}

func (d *Detector) reportSlide(v view, w window, s slide, since time.Time, unfilled bool) {
	a := &d.avalanche
	if a.families == nil {
		a.families = newTable[float64](maxFamilies)
	}
	// Old scores fade, so that the families being refilled outrank those that merely expired.
	for _, score := range a.families.all() {
		*score /= 4
	}
	d.usual.families.risen(d.detail.Writes, a.families)

	f := triage.Finding{Kind: triage.Avalanche, Cause: a.cause.cause, Since: since, Families: leaders(a.families)}
	f.Earlier = d.now().clock < earlierWithin && !since.After(d.recent[0].at)
	f.ExtraReads = max(0, s.reads.rate())
	f.Felt = v.felt(max(f.ExtraReads, s.refilled), w)
	f.Queries = d.surgingQueries(v, w)
	if len(f.Families) == 0 && len(f.Queries) > 0 {
		if family, ok := d.usual.families.forTable(f.Queries[0].Table); ok {
			f.Families = []string{family.Pattern}
		}
	}
	if a.cause.node != "" {
		f.Nodes = []string{a.cause.node}
	}
	what := triage.M("avalanche.keys")
	if len(f.Families) > 0 {
		what = triage.M("avalanche.keys.of", triage.List(triage.Pattern, f.Families))
	}
	missing := triage.Rate(s.lost.rate())
	f.Summary = triage.M("avalanche.summary", triage.Sub(describeBlow(a.cause, what, since)), missing)
	if s.reads.ok {
		f.Summary = triage.M("avalanche.summary.reads", triage.Sub(describeBlow(a.cause, what, since)), missing, triage.Rate(f.ExtraReads))
	}
	if unfilled {
		f.Cause, f.Variant = "", triage.NotRefilling
		f.Summary = triage.M("avalanche.not-refilling", missing)
		a.cause = blow{}
		d.want.Executions = true
	}
	f.Confidence = confidence(f.Cause != "", s.reads.clear(3, 0), s.hitsFell() && s.refills())

	f.Evidence = hitRateEvidence(v, w)
	if !a.cause.evidence.Empty() {
		f.Evidence = append(f.Evidence, a.cause.evidence)
	}
	if s.refills() {
		f.Evidence = append(f.Evidence, triage.M("evidence.refills", triage.Rate(s.refilled)))
	} else if unfilled {
		f.Evidence = append(f.Evidence, d.whyUnfilled())
	}
	f.Evidence = append(f.Evidence, d.loadEvidence(v, w)...)
	d.report(f, "", v.on, avalancheHold)
}

func describeBlow(b blow, what triage.Msg, since time.Time) triage.Msg {
	lost, at := triage.Sub(what), triage.Clock(since.Add(time.Second/2))
	switch b.cause {
	case triage.MassExpiry:
		return triage.M("avalanche.expired", lost, at)
	case triage.Eviction:
		return triage.M("avalanche.evicted", lost, at)
	case triage.Flush:
		return triage.M("avalanche.flushed", lost, triage.Clock(b.at.Add(time.Second/2)))
	case triage.Restart:
		return triage.M("avalanche.restarted", lost, triage.Name(b.node))
	default:
		return triage.M("avalanche.gone", lost)
	}
}

// leaders lists the names that score at least a fifth of the best.
func leaders(scores *table[float64]) []string {
	var names []string
	for name := range scores.all() {
		names = append(names, name)
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(*scores.get(b), *scores.get(a)) })
	for i, name := range names {
		if i == maxFamiliesHit || *scores.get(name) < *scores.get(names[0])/5 {
			return names[:i]
		}
	}
	return names
}

// surgingQueries names the statements that carry the extra reads.
func (d *Detector) surgingQueries(v view, w window) []triage.Query {
	var list []triage.Query
	rising := v.statementExcesses(w)
	for _, x := range rising[:min(len(rising), 3)] {
		if x.calls.clear(4, max(5, 0.3*rising[0].calls.rate())) {
			list = append(list, queryOf(x.Shape, "", x.Schema))
		}
	}
	if len(list) > 0 {
		return list
	}
	if o := d.cases.get(triage.Avalanche, ""); o != nil && len(o.Queries) > 0 {
		return o.Queries
	}
	d.want.Executions = true
	if q := d.likeliestQuery(v); q.Shape != "" {
		return []triage.Query{q}
	}
	return nil
}
