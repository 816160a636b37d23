package calm

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	surveyEvery = 10 * time.Second
	surveySize  = 1000
	rateWindow  = time.Minute
)

// keyDetail is the evidence from Redis.
func (s *Site) keyDetail(want triage.Wanted) *triage.Detail {
	d := &triage.Detail{Patterns: patterns, Writes: s.writes(), Misses: s.misses(), Commands: s.commands(), Lookups: s.lookUp(want)}
	if s.now.Sub(s.surveyed) >= surveyEvery || want.Survey {
		d.Survey, s.surveyed = s.survey(), s.now
	}
	if want.HotKeys {
		for _, k := range d.Commands.Hot {
			d.Hot = append(d.Hot, triage.HotKey{Key: k.Key, Freq: triage.Of(math.Round(10 * math.Log1p(k.Reads))), Expires: k.Expires})
		}
	}
	return d
}

func (s *Site) anyKey(f family) string {
	return families[f].key(1 + s.answers.IntN(int(families[f].ids)))
}

// moment is a time in this interval, from 0 at its start to 1 at its end.
func (s *Site) moment(part float64) time.Time {
	return s.now.Add(-time.Duration((1 - part) * float64(s.interval)))
}

func (s *Site) writes() *triage.Writes {
	w := &triage.Writes{Span: s.interval, Families: make([]triage.FamilyWrites, 0, numFamilies)}
	for f := range numFamilies {
		k := s.work.keys[f]
		events := int(k.writes() + k.expired)
		if events == 0 {
			continue
		}
		w.Families = append(w.Families, triage.FamilyWrites{Family: families[f].pattern, Events: events, Distinct: min(events, int(families[f].ids)), Example: s.anyKey(f)})
		if families[f].ids == 1 && events > 1 {
			w.Top = append(w.Top, s.busyKey(f, events))
		}
	}
	if sold := s.work.keys[products]; sold.deleted > 0 && sold.fills > 0 {
		w.Returns = []triage.KeyReturn{{Key: s.anyKey(products), Went: s.moment(0.2), Back: s.moment(0.7)}}
	}
	slices.SortStableFunc(w.Families, func(a, b triage.FamilyWrites) int { return b.Events - a.Events })
	return w
}

// busyKey spreads a lone key's events evenly over the interval.
func (s *Site) busyKey(f family, events int) triage.KeyWrites {
	const timesKept = 4
	at := func(i int) time.Time { return s.moment((float64(i) + 0.5) / float64(events)) }
	key := triage.KeyWrites{Key: families[f].pattern, Events: events, Last: at(events - 1), Before: s.lately[f].written}
	for i := range min(events, timesKept) {
		key.Times = append(key.Times, at(i))
	}
	return key
}

func (s *Site) misses() *triage.KeyMisses {
	m := &triage.KeyMisses{Span: s.interval, Families: make([]triage.FamilyMisses, 0, numFamilies)}
	for f := range numFamilies {
		k := s.work.keys[f]
		if k.misses+k.expired == 0 {
			continue
		}
		missed := triage.FamilyMisses{
			Family: families[f].pattern, Misses: int(k.misses), Distinct: int(min(k.misses, families[f].ids)),
			Filled: int(min(k.misses, k.born)), Expired: int(k.expired),
		}
		if missed.Misses > 0 {
			missed.Examples = []string{s.anyKey(f)}
		}
		if missed.Filled > 0 {
			missed.Wait = 5 * byKey
		}
		m.Families = append(m.Families, missed)
	}
	if recent := s.work.keys[pauseFlag].misses; recent > 0 {
		s.flagMisses += int(recent)
		m.Top = []triage.MissedKey{{Key: families[pauseFlag].pattern, Misses: s.flagMisses, Recent: int(recent), First: Start}}
	}
	slices.SortStableFunc(m.Families, func(a, b triage.FamilyMisses) int { return b.Misses - a.Misses })
	return m
}

// rates are a family's commands a second, over the rateWindow.
type rates struct {
	reads, writes, fills float64
	written              time.Time // the poll that saw its latest write
}

func (s *Site) commands() *triage.Commands {
	c := &triage.Commands{Span: s.interval, Heard: s.interval, Window: min(s.polled, rateWindow), Families: make([]triage.FamilyCommands, 0, numFamilies)}
	weight := min(1, s.interval.Seconds()/c.Window.Seconds())
	follow := func(rate *float64, count float64) { *rate += weight * (count/s.interval.Seconds() - *rate) }
	for f := range numFamilies {
		k, r := s.work.keys[f], &s.lately[f]
		follow(&r.reads, k.hits+k.misses)
		follow(&r.writes, k.writes())
		follow(&r.fills, k.fills)
		if k.writes() > 0 {
			r.written = s.now
		}
		c.Count += int(k.hits + k.misses + k.writes())
		use := triage.FamilyCommands{
			Family: families[f].pattern, Role: families[f].role, Reads: r.reads, Writes: r.writes, Fills: triage.Of(r.fills),
			Unfilled: triage.Of(max(0, min(k.misses-k.fills, families[f].ids-1))), Unasked: triage.Of(k.unasked),
		}
		if use.Role == triage.RoleCache {
			use.HitRate = triage.Of(1 - r.fills/r.reads)
		}
		c.Families = append(c.Families, use)
	}
	slices.SortStableFunc(c.Families, func(a, b triage.FamilyCommands) int { return cmp.Compare(b.Reads+b.Writes, a.Reads+a.Writes) })
	c.Hot = s.mostRead()
	return c
}

func (s *Site) mostRead() []triage.ReadKey {
	read := func(f family, id int, share float64) triage.ReadKey {
		return triage.ReadKey{Key: families[f].key(id), Reads: share * s.lately[f].reads, Checked: s.now, Absent: s.keys[f] == 0, Expires: s.expiry(f)}
	}
	hot := []triage.ReadKey{read(trending, 0, 1), read(pauseFlag, 0, 1), read(products, 1, 0.02), read(products, 2, 0.01), read(reviews, 1, 0.02)}
	slices.SortStableFunc(hot, func(a, b triage.ReadKey) int { return cmp.Compare(b.Reads, a.Reads) })
	return hot
}

// expiry is when a key of the family will expire, unless it is written again.
func (s *Site) expiry(f family) time.Time {
	switch ttl := families[f].ttl; {
	case s.keys[f] == 0:
		return time.Time{}
	case f == prices:
		return s.now.Truncate(pricesEvery).Add(ttl)
	case f == trending:
		return s.now.Truncate(trendingEvery).Add(ttl)
	default:
		return s.now.Truncate(ttl).Add(ttl)
	}
}

// lookUp answers for the keys that are wanted. Among those that changed at a given time is the queue, which is absent whenever it is empty.
func (s *Site) lookUp(want triage.Wanted) (lookups []triage.Lookup) {
	state := func(key string, f family) triage.Lookup {
		l := triage.Lookup{Key: key, Exists: s.keys[f] > 0, Expires: s.expiry(f)}
		if l.Exists {
			l.Type = "string"
		}
		if families[f].ids == 1 {
			l.LastEvent = s.lately[f].written
		}
		return l
	}
	for _, key := range want.Keys {
		pattern, _ := patterns.Of(key)
		if f := slices.IndexFunc(families[:], func(k keyKind) bool { return k.pattern == pattern || k.pattern == key }); f >= 0 {
			lookups = append(lookups, state(key, family(f)))
		} else {
			lookups = append(lookups, triage.Lookup{Key: key})
		}
	}
	if want.VanishedAt.IsZero() {
		return lookups
	}
	for _, f := range []family{products, sessions} {
		l := state(s.anyKey(f), f)
		l.LastEvent = want.VanishedAt
		lookups = append(lookups, l)
	}
	if l := state(families[queue].pattern, queue); l.LastEvent.Sub(want.VanishedAt).Abs() <= time.Second && !slices.Contains(want.Keys, l.Key) {
		lookups = append(lookups, l)
	}
	return lookups
}

func (s *Site) survey() *triage.Survey {
	v := &triage.Survey{At: s.now, Sampled: surveySize}
	for _, keys := range s.keys {
		v.Keys += keys
	}
	for f := range numFamilies {
		k, keys := families[f], s.keys[f]
		sampled := int(surveySize * keys / v.Keys)
		if sampled == 0 {
			continue
		}
		seen := triage.Family{Pattern: k.pattern, Example: s.anyKey(f), Type: "string", Keys: keys, Sampled: sampled, Bytes: triage.Of(keys * k.bytes)}
		seen.MinTTL, seen.MedianTTL, seen.MaxTTL = k.ttl/time.Duration(sampled+1), k.ttl/2, k.ttl
		if f == prices { // They were written together.
			due := s.expiry(f)
			left := due.Sub(s.now)
			seen.MinTTL, seen.MedianTTL, seen.MaxTTL = left, left+2*time.Second, left+4*time.Second
			v.Cohorts = append(v.Cohorts, triage.Cohort{Family: k.pattern, From: due, To: due.Add(4 * time.Second), Keys: keys, Sampled: sampled})
			v.Minutes[min(int(left.Minutes()), len(v.Minutes)-1)] += keys
		} else {
			for minute := range min(int(k.ttl.Minutes()), len(v.Minutes)) {
				v.Minutes[minute] += keys / k.ttl.Minutes()
			}
		}
		v.Families = append(v.Families, seen)
	}
	slices.SortStableFunc(v.Families, func(a, b triage.Family) int { return cmp.Compare(b.Keys, a.Keys) })
	return v
}
