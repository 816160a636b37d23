package profile

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// A family's writes are judged over at least leastFillLessons, and at most mostFillLessons, of calm.
	leastFillLessons = 8
	mostFillLessons  = 120
	// leastPerWrite is how many misses, and how many reads, must come with each further write. A cache has
	// about a half, since the expiry of a key is heard as a write too.
	leastPerWrite = 0.25
	// mostMissesPerWrite keeps out a family of a few keys, such as a queue, whose one extra write fell on a busy second.
	mostMissesPerWrite = 5
	// leastCertainty is in standard errors. The test is made every second for every family, so chance must be rare.
	leastCertainty = 5
	// leastIfNamed is enough for a family that is named after a table which the application reads.
	leastIfNamed = 3
)

// fillLesson is one second of a family's writes, beside what the servers did.
type fillLesson struct{ written, lookups, misses, reads float64 }

// Caches returns the sorted patterns that are known to hold what was read from the database.
func (p *Profile) Caches() (patterns []string) {
	for pattern, f := range p.families.All() {
		if f.cache && f.Type != "" && !f.HoldsOther() {
			patterns = append(patterns, pattern)
		}
	}
	slices.Sort(patterns)
	return patterns
}

// noteTypes tells values from queues and counters, which also vanish and come back while rows are read.
func (p *Profile) noteTypes(d *triage.Detail) {
	note := func(key, redisType string) {
		pattern, _ := d.Patterns.Of(key)
		if f := p.families.Get(pattern); f != nil && redisType != "" {
			f.Type = redisType
		}
	}
	if p.survey != nil {
		for _, seen := range p.survey.Families {
			note(seen.Example, seen.Type)
		}
	}
	for _, l := range d.Lookups {
		if l.Exists {
			note(l.Key, l.Type)
		}
	}
	if d.Commands == nil {
		return
	}
	for _, heard := range d.Commands.Families {
		if f := p.families.Get(heard.Family); f != nil && heard.Role != triage.RoleUnknown {
			f.Role = heard.Role
		}
	}
}

// SawRefilled notes that a finding showed this key's family being filled from the database.
func (p *Profile) SawRefilled(pattern, example string) {
	p.touchFamily(pattern, example).cache = true
}

// learnFills takes a family for a cache once its writes are seen to come with misses and with reads of the database.
// A login or a token comes with a read but no miss, and a counter with neither.
func (p *Profile) learnFills(f *Family, w signal.Window, written triage.Value) {
	lookups, misses, reads := w.Mean(signal.Lookups), w.Mean(signal.Misses), w.Mean(signal.Reads)
	// In the first second of a fault everything rises together, and a batch job's writes come with no miss.
	surge := p.Rise(signal.Misses, w).Clear(4, 0) || f.Written.Rise(written.V, p.traffic(), w.Seconds()).Clear(6, 0)
	if f.cache || surge || !lookups.OK || !reads.OK || keyname.Guarded(f.Pattern) {
		return
	}
	f.fills = append(f.fills[max(0, len(f.fills)+1-mostFillLessons):], fillLesson{written.V, lookups.V, misses.V, reads.V})
	if len(f.fills) < leastFillLessons || written.V == 0 {
		return
	}
	if p.isTheTablesCache(f) {
		f.cache, f.fills = true, nil
		return
	}
	writes := beyondTraffic(f.fills, func(l fillLesson) float64 { return l.written })
	extraMisses := beyondTraffic(f.fills, func(l fillLesson) float64 { return l.misses })
	if slope(writes, extraMisses) > mostMissesPerWrite {
		return
	}
	certainty := min(comesWith(writes, extraMisses), comesWith(writes, beyondTraffic(f.fills, func(l fillLesson) float64 { return l.reads })))
	if certainty >= leastCertainty || certainty >= leastIfNamed && p.namesReadTable(f.Pattern) {
		f.cache, f.fills = true, nil
	}
}

// isTheTablesCache spares the plainest case the wait for certainty: a family whose whole name is that of a table
// which is read, and which is written about as often as Redis misses, with a read of the database for each.
func (p *Profile) isTheTablesCache(f *Family) bool {
	const mostWritesPerMiss = 3 // a delete or an expiry is heard too
	words := strings.FieldsFunc(f.Pattern, func(r rune) bool { return !unicode.IsLetter(r) })
	written, misses, reads := f.Written.Median(), p.levels[signal.Misses].Median(), p.levels[signal.Reads].Median()
	inStep := misses >= 1 && 2*written >= misses && written <= mostWritesPerMiss*misses && 2*reads >= misses
	return len(words) == 1 && inStep && p.namesReadTable(f.Pattern)
}

// namesReadTable reports whether the pattern's last word is that of a table which the application reads: user:* is, user:2fa:* is not.
func (p *Profile) namesReadTable(pattern string) bool {
	for shape := range p.statements.All() {
		if keyname.EndsInTable(pattern, sqltext.Parse(shape).Table) {
			return true
		}
	}
	return false
}

// beyondTraffic returns a rate less what the lookups explain of it, since nearly every rate follows those.
func beyondTraffic(lessons []fillLesson, rate func(fillLesson) float64) []float64 {
	var meanRate, meanLookups float64
	for _, l := range lessons {
		meanRate += rate(l) / float64(len(lessons))
		meanLookups += l.lookups / float64(len(lessons))
	}
	rates, lookups := make([]float64, len(lessons)), make([]float64, len(lessons))
	for i, l := range lessons {
		rates[i], lookups[i] = rate(l)-meanRate, l.lookups-meanLookups
	}
	perLookup := slope(lookups, rates)
	for i := range rates {
		rates[i] -= perLookup * lookups[i]
	}
	return rates
}

// comesWith says how sure it is, in standard errors, that more writes bring their share of the events. Both series have a mean of 0.
func comesWith(writes, events []float64) float64 {
	const fitted = 3 // a mean and two slopes
	if slope(writes, events) < leastPerWrite {
		return 0
	}
	r := signal.Correlation(writes, events)
	return r * math.Sqrt(float64(len(writes)-fitted)/max(1-r*r, math.SmallestNonzeroFloat32))
}

// slope is that of the best line through the origin, or 0 if x is flat.
func slope(x, y []float64) float64 {
	var xx, xy float64
	for i := range x {
		xx += x[i] * x[i]
		xy += x[i] * y[i]
	}
	return triage.Of(xy / xx).V
}
