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
	hunt    hunt
}

// watchedKey is a key that has had a stampede.
type watchedKey struct {
	triage.WatchedKey
	clock   time.Duration // of the last stampede
	period  time.Duration // between the last two; 0 after the first
	loss    loss
	rebuild time.Duration
	query   triage.Query
}

// loss is how a key vanished.
type loss uint8

const (
	lossUnknown loss = iota
	lossExpired
	lossDeleted
)

const (
	maxWatched = 16
	watchFor   = time.Hour
	// One finding spans stampedes that come every few seconds, and still clears within ten.
	stampedeHold = 7 * time.Second
	// Stampedes further apart than this are not a series.
	seriesWithin = 2 * time.Minute
)

func (b *breakdown) isID(id string) bool {
	for key, k := range b.watched.all() {
		if _, own := triage.FamilyOf(key); own == id && k.Missing {
			return true
		}
	}
	return false
}

func (d *Detector) judgeBreakdown() {
	d.followWatched()
	for key, b := range d.breakdown.bursts.all() {
		if s, ok := d.weigh(key, b); ok {
			d.reportStampede(key, b, s)
		}
	}
	d.judgeStarved()
}

// followWatched keeps each watched key's countdown.
func (d *Detector) followWatched() {
	r := d.now()
	for key, k := range d.breakdown.watched.all() {
		if l, ok := find(d.detail.Lookups, func(l triage.Lookup) bool { return l.Key == key }); ok {
			if k.Missing = !l.Exists; l.Exists {
				k.Expires = l.Expires
			}
		}
		switch age := r.clock - k.clock; {
		case age > watchFor:
			d.breakdown.watched.remove(key)
		case age < seriesWithin || r.clock/(5*time.Second) != (r.clock-r.span)/(5*time.Second):
			d.want.Keys = append(d.want.Keys, key)
		}
		o := d.cases.get(triage.Breakdown, key)
		if o != nil && o.Variant == triage.Starved && !k.Missing {
			o.Summary = triage.M("breakdown.back", triage.Key(key), triage.Count(o.Rebuilders))
			o.Actions = []triage.Action{triage.Hold, triage.Code}
		}
		if o != nil && len(o.Queries) == 0 {
			d.want.Executions = true
			if k.query = d.queryFor(key, nil); k.query.Shape != "" {
				o.Queries = []triage.Query{k.query}
			}
		}
	}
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
	// A job that writes one key in spurts has silences too, but far longer than the spurts.
	signature := silent && rebuild <= 3*b.last.Sub(vanished.Add(rebuild))+20*time.Millisecond
	// A hiccup makes a few duplicates in a busy application that is well.
	fewest := min(25, max(15, 0.006*v.level(hits)))
	if signature && rebuild >= 30*time.Millisecond || d.breakdown.watched.get(key) != nil {
		fewest = min(fewest, max(9, 0.004*v.level(hits)))
	}
	if float64(b.densest) < fewest {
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
	local := func(f func(window) excess) excess { return d.overLocal(f, s.w) }
	of := func(sig signal) excess { return local(func(w window) excess { return v.excess(sig, w) }) }
	m := local(func(w window) excess { return d.missesWithRows(v, w) })
	r, f := of(reads), of(fills)
	s.misses = m.rate() * s.w.seconds()

	stands := func(e excess, share float64) bool { return e.ok && e.rate() >= max(3*e.sigma, share*rate) }
	_, id := triage.FamilyOf(key)
	piled := slices.Contains(d.breakdown.hunt.values, id) || slices.ContainsFunc(d.piles(), func(p triage.Pile) bool { return p.Count >= 3 && slices.Contains(p.Values, id) })
	known := d.breakdown.watched.get(key) != nil
	s.signs = []bool{signature, stands(m, 0.3), stands(r, 0.3) || piled}

	switch {
	case !m.ok || !m.atLeast(0.3*rate) || !r.atLeast(0.3*rate) && !piled || !f.atLeast(0.3*rate):
		return s, false
	case !stands(f, 0.3) && stands(of(increments), 0.6) && !signature:
		return s, false
	case (stands(of(deletes), 0.3) || stands(of(dbWrites), 0.5)) && !signature:
		return s, false
	case d.insideAvalanche(s, n):
		return s, false
	case stands(m, 0.3):
		return s, signature || piled || known || m.rate() <= 4*rate && (stands(r, 0.3) || stands(f, 0.3))
	}
	// The misses drown in the noise, so the signature must carry it.
	pattern, _ := triage.FamilyOf(key)
	sigmas := m.rate()/m.sigma + triage.Of(r.rate()/r.sigma).V + triage.Of(f.rate()/f.sigma).V
	return s, piled || signature && (known || sigmas >= 2 || n >= 25) && d.usual.families.holdsRows(pattern)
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
	if o := d.cases.get(triage.Breakdown, key); !b.counted && (o == nil || o.Variant != triage.Starved) {
		d.countStampede(k, s.vanished, s.w)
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
	if q := d.queryFor(key, s.w); q.Shape != "" && (k.query.Shape == "" || q.Running > 0) {
		k.query = q
	}

	f := d.breakdownOf(k, s.vanished)
	f.ExtraReads = float64(k.Rebuilders) / s.w.seconds()
	// The reads all land within one rebuild, however short that is.
	f.Felt = k.Rebuilders >= 10 || v.felt(f.ExtraReads, s.w)
	f.Confidence = confidence(s.signs...)
	f.Summary = triage.M("breakdown.summary", triage.Sub(lost(k)), triage.Count(k.Rebuilders))
	if k.period > 0 {
		f.Variant = map[loss]triage.Variant{lossExpired: triage.Recurring, lossDeleted: triage.Deleted}[k.loss]
		f.Summary = triage.M("finding.both", triage.Sub(f.Summary), triage.Sub(triage.M("breakdown.again", triage.Count(k.Stampedes), triage.Duration(k.period))))
	}
	f.Evidence = []triage.Msg{triage.M("evidence.burst", triage.Count(b.events), triage.Duration(b.last.Sub(s.vanished)))}
	if k.rebuild > 0 {
		f.Evidence = append(f.Evidence, triage.M("evidence.rebuild", triage.Duration(k.rebuild)))
	}
	if s.signs[1] {
		f.Evidence = append(f.Evidence, triage.M("evidence.extra-misses", triage.About(s.misses)))
	}
	f.Evidence = append(f.Evidence, d.loadEvidence(v, s.w)...)
	d.want.Keys = append(d.want.Keys, key)
	d.want.Executions = d.want.Executions || k.query.Shape == ""
	d.report(f, key, lately, stampedeHold)
}

// watch starts to follow a key. A breakdown whose key was unknown becomes this key's.
func (d *Detector) watch(key string) *watchedKey {
	if o := d.cases.get(triage.Breakdown, ""); o != nil && d.cases.get(triage.Breakdown, key) == nil {
		o.subject = key
	}
	return d.breakdown.watched.touch(key, func(k *watchedKey) { k.Key = key })
}

func (d *Detector) countStampede(k *watchedKey, vanished time.Time, w window) {
	k.period = 0
	if apart := vanished.Sub(k.Last); k.Stampedes > 0 && apart < seriesWithin {
		k.period = max(apart, time.Millisecond)
	}
	// A key that is read constantly is seen to expire at once.
	switch ahead := k.Expires.Sub(vanished); {
	case !k.Expires.IsZero() && ahead.Abs() < 300*time.Millisecond:
		k.loss = lossExpired
	case w.mean(deletes).V == 0 && w.mean(evicted).V == 0 && w.mean(expired).V > 0:
		k.loss = lossExpired
	case w.mean(deletes).V > 0 && (w.mean(expired).V == 0 && w.mean(evicted).V == 0 || k.Expires.After(vanished) && !d.refilledSince(k, vanished)):
		k.loss = lossDeleted
	}
	k.Stampedes++
	k.Last = vanished
}

// refilledSince reports whether the key's known deadline already belongs to the value written after it vanished.
func (d *Detector) refilledSince(k *watchedKey, vanished time.Time) bool {
	l, ok := find(d.detail.Lookups, func(l triage.Lookup) bool { return l.Key == k.Key })
	return ok && l.Exists && d.now().at.After(vanished) && l.Expires.Equal(k.Expires)
}

func lost(k *watchedKey) triage.Msg {
	key, at := triage.Key(k.Key), triage.Clock(k.Last)
	switch k.loss {
	case lossExpired:
		return triage.M("breakdown.expired", key, at)
	case lossDeleted:
		return triage.M("breakdown.deleted", key, at)
	default:
		return triage.M("breakdown.vanished", key, at)
	}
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
	return d.now().clock < earlierWithin && k.Last.Before(d.recent[0].at)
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
		if x.calls.less(max(0, x.empty.rate())).clear(3, 2) {
			jumped = append(jumped, queryOf(x.Shape, "", x.Schema))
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

func (d *Detector) watchedKeys() []triage.WatchedKey {
	var list []triage.WatchedKey
	for _, k := range d.breakdown.watched.all() {
		list = append(list, k.WatchedKey)
	}
	slices.SortStableFunc(list, func(a, b triage.WatchedKey) int { return b.Last.Compare(a.Last) })
	return list
}
