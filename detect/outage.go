package detect

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
)

// judgeOutage reports the avalanches in which Redis is not serving, or not asked. It says whether one holds.
func (d *Detector) judgeOutage() bool {
	if down := d.shards.down(); len(down) > 0 {
		return d.judgeDown(down)
	}
	return d.judgeFailover() || d.judgeBypass()
}

// judgeDown needs MySQL to bear witness: Redis alone not answering may be our own link.
func (d *Detector) judgeDown(down []shard) bool {
	v, w, s := d.against(lately), d.recent.last(time.Second), down[0]
	r, o := v.load(w), d.cases.get(triage.Avalanche, "")
	share := float64(len(down)) / float64(len(d.shards.list))
	// A surge that was there before Redis went quiet says nothing about Redis.
	if before := d.recent.without(d.recent.since(s.lostAt.Add(-time.Second))).last(3 * time.Second); len(before) > 0 && o == nil {
		r = r.less(max(0, v.load(before).rate()))
	}
	surge := r.clear(4, max(10, 0.05*share*v.level(hits)))
	// Callers that wait for Redis send MySQL less in all, though more of it is the cache's statement.
	fell := func(w window) bool { return v.fall(reads, w).clear(3, 0.5*v.level(reads)) }
	stalled := share == 1 && s.polls >= 2 && v.level(reads) >= 10 && fell(w) && (fell(d.recent.polls(2)) || v.fall(reads, w).clear(5, 0)) &&
		!fell(d.recent.without(d.recent.since(s.lostAt.Add(-time.Second))).last(time.Second))
	if rising := v.statementExcesses(w); len(rising) > 0 && rising[0].familiar && v.statements.lessons > 0 {
		surge = surge || rising[0].calls.clear(5, max(15, rising[0].calls.usual))
	}
	strained := v.strained(w) && !d.cases.any(triage.Database, triage.Breakdown)
	earlier := !s.seen && !d.usual.trusted
	if earlier {
		surge, stalled, strained = s.polls >= 3 && d.overLifetime(), false, s.polls >= 3 && d.recent.polls(3).mean(running).V >= 15
	}
	if !surge && !stalled && !strained && (o == nil || o.Cause != triage.RedisDown) {
		return false
	}
	f := triage.Finding{Kind: triage.Avalanche, Cause: triage.RedisDown, Since: s.lostAt, Earlier: earlier, Felt: surge || strained || stalled, ExtraReads: max(0, v.excess(reads, w).rate())}
	f.Confidence = confidence(!earlier && f.Felt, s.polls >= 2 && !earlier)
	for _, one := range down {
		f.Nodes = append(f.Nodes, one.primary.Addr)
	}
	state := triage.Sub(triage.M("outage.silent", triage.Sub(s.title())))
	switch s.primary.Status {
	case triage.Loading:
		f.Cause, state = triage.Restart, triage.Sub(triage.M("outage.loading", triage.Sub(s.title())))
	case triage.Down:
		state = triage.Sub(triage.M("outage.down", triage.Sub(s.title())))
	default:
	}
	switch {
	case earlier:
		f.Summary = triage.M("outage.summary.earlier", state, triage.Rate(w.mean(reads).V))
	case stalled && !strained:
		f.Summary = triage.M("outage.summary.stalled", state, triage.Clock(s.lostAt))
	default:
		f.Summary = triage.M("outage.summary", state, triage.Clock(s.lostAt))
	}
	f.Evidence = []triage.Msg{triage.M("evidence.shards", triage.Count(len(down)), triage.Count(len(d.shards.list)))}
	if !s.primary.Problem.Empty() {
		f.Evidence = append(f.Evidence, s.primary.Problem)
	}
	f.Evidence = append(f.Evidence, d.loadEvidence(v, w)...)
	for _, family := range d.usual.families.cached() {
		if len(f.Families) < maxFamiliesHit && family.Keys >= 0.1*v.level(keys) {
			f.Families = append(f.Families, family.Pattern)
		}
	}
	f.Queries = d.surgingQueries(v, w)
	d.report(f, "", lately, avalancheHold)
	return true
}

// overLifetime reports whether MySQL reads far more than it has on average since it started.
func (d *Detector) overLifetime() bool {
	mean := 0.0
	for _, n := range d.sample.Nodes {
		if n.Source == triage.MySQL && !n.Lifetime.DBReads.OK {
			return false
		}
		mean += n.Lifetime.DBReads.V
	}
	return d.recent.polls(2).mean(reads).V >= max(200, 4*mean)
}

// judgeFailover reports a change of primary, for as long as MySQL stays exposed.
func (d *Detector) judgeFailover() bool {
	v, w, now := d.against(lately), d.recent.last(time.Second), d.now()
	s, ok := d.shards.failedOver(now.clock, lookBack)
	if !ok {
		return false
	}
	r := v.excess(reads, w)
	exposed := r.clear(4, max(10, 0.05*v.level(hits)/float64(len(d.shards.list)))) || v.strained(w)
	o := d.cases.get(triage.Avalanche, "")
	if fresh := now.clock == s.tookOver; !fresh && (!exposed || o == nil || o.Cause != triage.Failover) {
		return false
	}
	f := triage.Finding{Kind: triage.Avalanche, Cause: triage.Failover, Since: s.began, Confidence: triage.High, ExtraReads: max(0, r.rate())}
	f.Felt, f.Nodes = exposed || o != nil && o.Felt, []string{s.former, s.primary.Addr}
	if o != nil {
		f.Families, f.Queries = o.Families, o.Queries
	}
	change := triage.Sub(triage.M("failover.change", triage.Name(s.name), triage.Name(s.former), triage.Name(s.primary.Addr)))
	f.Summary = triage.M("failover.unfelt", change)
	if f.Felt {
		f.Summary = triage.M("failover.exposed", change, triage.Duration(now.at.Sub(s.began).Round(time.Second)))
	}
	f.Evidence = append([]triage.Msg{triage.M("evidence.headless", triage.Duration(s.headless.Round(time.Second)))}, d.loadEvidence(v, w)...)
	d.report(f, "", lately, stampedeHold)
	return true
}

// judgeBypass finds an application that has given up on a Redis that still answers: its lookups have turned into reads.
func (d *Detector) judgeBypass() bool {
	if !d.usual.learned() {
		return false
	}
	v := d.against(lately)
	o := d.cases.get(triage.Avalanche, "")
	turned := func(w window, strength float64) bool {
		lost, r := v.fall(lookups, w), v.load(w)
		return lost.clear(5*strength, max(20, 0.3*v.level(lookups))*strength) && r.clear(4*strength, 0.2*strength*lost.rate()) &&
			!v.excess(misses, w).clear(3, 0.3*r.rate())
	}
	before, w := d.recent.halves(time.Second)
	lost, r := v.fall(lookups, w), v.excess(reads, w)
	if o != nil && o.Variant == triage.Bypassed {
		if !turned(w, 0.5) {
			return false
		}
	} else {
		// A batch job that slows the application down runs a statement of its own.
		rising := v.statementExcesses(w)
		stranger := len(rising) > 0 && v.statements.lessons > 0 && rising[0].calls.rate() >= 0.5*r.rate() && !rising[0].familiar
		// An application that waits on a pile-up also stops looking things up, and then sends the reads that it held back.
		if d.cases.any(triage.Breakdown) || o != nil || !turned(w, 1) || !turned(before, 0.5) || stranger || r.rate() > 5*lost.rate() ||
			!together(d.recent, func(p window) excess { return v.fall(lookups, p) }, v.load) {
			return false
		}
	}
	f := triage.Finding{Kind: triage.Avalanche, Variant: triage.Bypassed, Since: before[0].began(), Felt: true, ExtraReads: r.rate()}
	f.Queries = d.surgingQueries(v, w)
	f.Confidence = confidence(true, len(f.Queries) > 0)
	f.Summary = triage.M("avalanche.bypassed", triage.Percent(lost.rate()/lost.now))
	f.Evidence = append([]triage.Msg{triage.M("evidence.lookups", triage.Rate(lost.now), triage.Rate(lost.usual))}, d.loadEvidence(v, w)...)
	if len(f.Queries) > 0 {
		if family, ok := d.usual.families.forTable(f.Queries[0].Table); ok {
			f.Families = []string{family.Pattern}
		}
	}
	d.report(f, "", lately, avalancheHold)
	return true
}
