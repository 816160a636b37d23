package detect

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
)

// breakdown is the state of two rules: a burst of fills of one key, and a pile of reads for a key that stays absent.
type breakdown struct {
	bursts  *table[burst]
	watched *table[watchedKey]
	early   *table[struct{}] // keys with a burst before the families were known
	hunt    hunt
}

// One finding spans stampedes that come every few seconds, and still clears within ten.
const stampedeHold = 6 * time.Second

func (d *Detector) judgeBreakdown() {
	d.followWatched()
	for key, b := range d.breakdown.bursts.all() {
		if s, ok := d.weigh(key, b); ok {
			d.reportStampede(key, b, s)
		}
	}
	d.judgeStarved()
	d.endStampedes()
}

// stampede is the evidence round a burst.
type stampede struct {
	w        window
	vanished time.Time
	rebuild  time.Duration // 0 without the signature
	misses   float64       // extra, in all
	signs    []bool
}

// weigh decides whether a burst is many rebuilds of one key, and not a counter, a lock or write-through.
func (d *Detector) weigh(key string, b *burst) (stampede, bool) {
	v, n := d.against(lately), float64(b.events)
	vanished, rebuild, silent := b.silence()
	signature := b.signature()
	// A hiccup makes a few duplicates in a busy application that is well.
	fewest := min(25, max(15, 0.006*v.level(hits)))
	pattern, id := triage.FamilyOf(key)
	edited := d.usual.families.oftenEdited(key)
	// Fewer will do if the silence can well have been a rebuild.
	telling := !edited && d.usual.families.holdsRows(pattern) && !d.idleDuring(vanished, rebuild)
	if telling && signature && rebuild >= 30*time.Millisecond || d.breakdown.watched.get(key) != nil {
		fewest = min(fewest, max(leastStampede, 0.004*v.level(hits)))
	}
	// A small pool of workers caps the duplicates, however long each waits.
	if telling && (b.clean() || b.lone()) && rebuild >= 80*time.Millisecond {
		fewest = min(fewest, max(leastStampede-2, 0.004*v.level(hits)))
	}
	if !d.knowsFamilies() || float64(b.lately) < fewest || b.counted && b.latest < 6 {
		return stampede{}, false
	}
	s := stampede{vanished: vanished, rebuild: rebuild}
	if !silent {
		s.vanished = b.last.Add(-time.Second)
		if b.first().Before(s.vanished) {
			s.vanished = b.first()
		}
	}
	if s.w = d.recent.since(s.vanished).last(maxRebuild); len(s.w) == 0 {
		s.w = d.recent.polls(1)
	}
	rate := n / max(s.w.seconds(), b.last.Sub(s.vanished).Seconds())
	local := func(f func(window) excess) excess { return v.stalled(d.overLocal(f, s.w), s.w) }
	of := func(sig signal) excess { return local(func(w window) excess { return v.excess(sig, w) }) }
	m := local(func(w window) excess { return d.missesWithRows(v, w) })
	r, f := of(reads), of(fills)
	s.misses = m.rate() * s.w.seconds()

	stands := func(e excess, share float64) bool { return e.ok && e.rate() >= max(3*e.sigma, share*rate) }
	// One statement's count is far less noisy than all reads.
	for _, x := range v.statementExcesses(s.w) {
		if found := x.calls.less(max(0, x.empty.rate())); !stands(r, 0.3) && stands(found, 0.6) && found.rate() <= 1.5*rate {
			r = found
		}
	}
	// Workers that all block at once also fill at once, as a job that rewrites a key does: the reads must show.
	signature = signature || b.lone() && stands(r, 0.5) && m.rate() >= 0.3*rate
	piled := slices.Contains(d.breakdown.hunt.values, id) || slices.ContainsFunc(d.piles(), func(p triage.Pile) bool { return p.Count >= 3 && slices.Contains(p.Values, id) })
	known := d.breakdown.watched.get(key) != nil
	s.signs = []bool{signature, stands(m, 0.3), stands(r, 0.3) || piled}

	switch {
	case !m.ok || !m.atLeast(0.3*rate) || !r.atLeast(0.3*rate) && !piled || !f.atLeast(0.3*rate):
		return s, false
	case !stands(f, 0.3) && stands(of(increments), 0.6) && !signature && !piled:
		return s, false
	case (stands(of(deletes), 0.3) || stands(of(dbWrites), 0.5)) && (!signature || !stands(m, 0.3)) && !piled:
		return s, false
	case d.insideAvalanche(s, n), d.cases.any(triage.Avalanche) && !piled && !known && !b.clean():
		return s, false
	case d.cases.any(triage.Database) && !piled && !known && n < 0.3*v.excess(fills, d.recent.polls(1)).rate()*d.now().span.Seconds():
		return s, false // a stall is over, and every key that waited is filled at once
	case stands(m, 0.3):
		return s, signature || piled || known || m.rate() <= 4*rate && (stands(r, 0.3) || stands(f, 0.3))
	}
	// The misses drown in the noise, so the signature must carry it.
	sigmas := m.rate()/m.sigma + triage.Of(r.rate()/r.sigma).V + triage.Of(f.rate()/f.sigma).V
	// A key that is edited many times a second makes that signature by chance.
	peak := d.usual.families.of(pattern).peak
	signature = signature && (!edited || n >= max(25, 4*(peak.median+peak.spread)))
	return s, piled || signature && (known || sigmas >= 2 || n >= 25) && d.usual.families.holdsRows(pattern)
}

// idleDuring reports whether a poll in the later half of a supposed rebuild found nothing piled up in MySQL.
func (d *Detector) idleDuring(vanished time.Time, rebuild time.Duration) bool {
	return slices.ContainsFunc(d.recent.since(vanished.Add(rebuild/2)), func(r *reading) bool {
		return r.at.Before(vanished.Add(rebuild*9/10)) && r.v[running].OK && r.v[running].V < 3
	})
}

// missesWithRows is the extra misses, less those for rows that do not exist.
func (d *Detector) missesWithRows(v view, w window) excess {
	m := v.excess(misses, w)
	if e := d.empties(v, w); m.ok && e.clear(3, 0) {
		return m.less(min(e.rate(), max(0, m.rate()-v.refilled(w)-w.repeats())))
	}
	return m
}

// overLocal discounts an excess that was already there in the seconds before w.
func (d *Detector) overLocal(f func(window) excess, w window) excess {
	var before []float64
	for _, r := range d.recent.without(w).last(6 * time.Second) {
		if e := f(window{r}); e.ok {
			before = append(before, e.rate())
		}
	}
	if len(before) == 0 {
		return f(w)
	}
	slices.Sort(before)
	return f(w).less(max(0, quantile(before, 0.25)))
}

// insideAvalanche reports whether a stampede is just the hottest of many keys lost together.
func (d *Detector) insideAvalanche(s stampede, events float64) bool {
	if o := d.cases.get(triage.Avalanche, ""); o != nil {
		total := d.against(lately).excess(misses, s.w).rate() * s.w.seconds()
		return s.vanished.Before(o.Since.Add(3*time.Second)) || s.rebuild < 50*time.Millisecond && events < 0.3*total
	}
	return d.avalanche.suspected
}

func (d *Detector) reportStampede(key string, b *burst, s stampede) {
	v := d.against(lately)
	k := d.watch(key)
	if !b.counted {
		k.countStampede(s.vanished, s.w)
	}
	b.counted = true
	k.clock, k.Missing = d.now().clock, false
	// A fill may be two events, as HSET and EXPIRE are, but is only one miss.
	k.Rebuilders = b.events - 1
	if s.signs[1] && s.misses < 0.65*float64(b.events) {
		k.Rebuilders = b.events / 2
	}
	if s.rebuild > 0 {
		k.rebuild = s.rebuild
	}
	k.query.Running, k.query.Oldest = 0, 0
	if q := d.queryFor(key, s.w); q.Shape != "" && (k.query.Table == "" || q.Running > 0) {
		k.query = q
	}

	f := d.breakdownOf(k, s.vanished)
	f.ExtraReads = float64(k.Rebuilders) / s.w.seconds()
	// The reads all land within one rebuild, however short that is.
	f.Felt = k.Rebuilders >= 10 || v.felt(f.ExtraReads, s.w)
	f.Confidence = confidence(s.signs...)
	f.Summary = triage.M("breakdown.summary", triage.Sub(k.lost()), triage.Count(k.Rebuilders))
	hold := k.series(&f)
	f.Evidence = []triage.Msg{triage.M("evidence.burst", triage.Count(b.events), triage.Duration(b.last.Sub(s.vanished)))}
	if k.rebuild > 0 {
		f.Evidence = append(f.Evidence, triage.M("evidence.rebuild", triage.Duration(k.rebuild)))
	}
	if s.signs[1] && s.misses >= 0.5*float64(k.Rebuilders) {
		f.Evidence = append(f.Evidence, triage.M("evidence.extra-misses", triage.About(s.misses)))
	}
	f.Evidence = append(f.Evidence, d.loadEvidence(v, s.w)...)
	d.want.Keys = append(d.want.Keys, key)
	d.want.Executions = d.want.Executions || k.query.Shape == ""
	d.reportBreakdown(f, key, hold)
}

// reportBreakdown also withdraws a database finding about the same reads, which are now explained.
func (d *Detector) reportBreakdown(f triage.Finding, key string, hold time.Duration) {
	d.report(f, key, lately, hold)
	d.cases.close(func(o *openCase) bool {
		return o.Kind == triage.Database && o.Variant != triage.Locked && firstShape(o.Finding) == firstShape(f) && f.Since.Sub(o.Since) < 2*time.Second
	})
}

func (d *Detector) breakdownOf(k *watchedKey, since time.Time) triage.Finding {
	pattern, _ := triage.FamilyOf(k.Key)
	f := triage.Finding{
		Kind: triage.Breakdown, Since: since, Keys: []string{k.Key}, Families: []string{pattern},
		Rebuilders: k.Rebuilders, Rebuild: k.rebuild, Earlier: d.beganEarlier(k),
	}
	if k.query.Shape != "" {
		f.Queries = []triage.Query{k.query}
	}
	return f
}

// beganEarlier reports whether a series of stampedes was caught as soon as it could be.
func (d *Detector) beganEarlier(k *watchedKey) bool {
	return d.now().clock < earlierWithin && (k.Last.Before(d.recent[0].at) || d.breakdown.early.get(k.Key) != nil)
}

// queryFor names the statement that rebuilds key: the one seen with its id, else the one that jumped in w.
func (d *Detector) queryFor(key string, w window) triage.Query {
	pattern, id := triage.FamilyOf(key)
	if p, ok := find(d.piles(), func(p triage.Pile) bool { return isSelect(p.Shape) && p.Count > 1 && slices.Contains(p.Values, id) }); ok {
		return queryOfPile(p)
	}
	if e, ok := find(d.detail.Executions, func(e triage.Execution) bool { return slices.Contains(e.Values, id) }); ok {
		return queryOf(e.Shape, "", "")
	}
	var jumped []triage.Query
	for _, x := range d.against(lately).statementExcesses(w) {
		// A series of stampedes that was there from the start has widened the statement's usual spread.
		extra := x.calls.less(max(0, x.empty.rate()))
		if q := queryOf(x.Shape, "", x.Schema); q.Table != "" && (extra.clear(3, 2) || extra.clear(1, max(5, 0.4*x.Calls))) {
			jumped = append(jumped, q)
		}
	}
	if q, ok := find(jumped, func(q triage.Query) bool { return namesAgree(pattern, q.Table) }); ok {
		return q
	}
	if len(jumped) > 0 {
		return jumped[0]
	}
	return d.queryNamedLike([]triage.Family{{Pattern: pattern}})
}
