package compare

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// A TTL was cut if no more than cutShare of it is left.
	cutShare = 0.7
	// leastFresh keys that were written during the load must be expected in a survey, for it to show their TTL.
	leastFresh = 10
	// Where surelyOne are expected by chance, there is at least one 99 times in 100.
	surelyOne = 4.6
)

// family is what a whole load showed of one pattern.
type family struct {
	// The longest that any key had left, and the highest median of a survey.
	longest, median time.Duration
	events          float64
	sampledShare    float64 // of its keys, in the latest survey
	// How far into the load it was last written, and the longest pause before a write.
	writtenAfter, pause time.Duration
}

func (f *family) noteWrites(events int, sinceStart time.Duration) {
	if events > 0 {
		f.events += float64(events)
		f.pause = max(f.pause, sinceStart-f.writtenAfter)
		f.writtenAfter = sinceStart
	}
}

func (r *run) noteFamilies(f *triage.Frame, totals *triage.Metrics) {
	r.fills += totals[triage.Fills].V * f.Sample.Span.Seconds()
	if len(f.Verdict.Caches) > 0 {
		r.caches = f.Verdict.Caches
	}
	d := f.Sample.Detail
	if d == nil {
		return
	}
	if d.Patterns != nil {
		r.patterns = d.Patterns
	}
	if d.Writes != nil {
		for _, written := range d.Writes.Families {
			r.family(written.Family).noteWrites(written.Events, f.Sample.At.Sub(r.load.from))
		}
	}
	if d.Survey != nil {
		for _, seen := range d.Survey.Families {
			known := r.family(seen.Pattern)
			known.longest, known.median = max(known.longest, seen.MaxTTL), max(known.median, seen.MedianTTL)
			known.sampledShare = min(1, triage.Of(float64(seen.Sampled)/seen.Keys).V)
		}
	}
}

// family returns the entry of a pattern. Past maxNames a new one is not kept.
func (r *run) family(pattern string) *family {
	f := r.families[pattern]
	if f == nil {
		f = &family{}
	}
	if len(r.families) < maxNames {
		r.families[pattern] = f
	}
	return f
}

// familyRow is one pattern in both runs.
type familyRow struct {
	pattern             string
	writes              *difference   // nil if key events were not heard
	ttlBefore, ttlAfter time.Duration // the longest seen; 0 for none
	cut                 bool
}

func (f familyRow) verdict() Change {
	switch {
	case f.cut:
		return Worse
	case f.writes == nil:
		return Unjudged
	}
	return f.writes.change(floors[Reads])
}

func (c *Comparison) compareFamilies() (rows []familyRow) {
	var all float64
	for _, pattern := range namesIn(c.before.families, c.after.families) {
		row := familyRow{
			pattern: pattern, writes: differByName(&c.before.writes, &c.after.writes, pattern),
			ttlBefore: c.before.family(pattern).longest, ttlAfter: c.after.family(pattern).longest, cut: c.wasCut(pattern),
		}
		if row.cut || row.writes.larger() > 0 {
			rows = append(rows, row)
			all += row.writes.larger()
		}
	}
	return mostChanged(rows, familyRow.verdict, func(f familyRow) float64 {
		if f.cut {
			return 1
		}
		return f.writes.partOf(all)
	})
}

// wasCut finds a cache's shorter TTL where the run is too short, or too light, to show it in the reads.
func (c *Comparison) wasCut(pattern string) bool {
	before, after := c.before.family(pattern), c.after.family(pattern)
	isCache := slices.Contains(c.before.caches, pattern) || slices.Contains(c.after.caches, pattern)
	shorter := func(was, is time.Duration) bool { return is.Seconds() <= cutShare*was.Seconds() }
	age, known := c.after.youngestAge(after)
	return isCache && known && after.median > 0 && shorter(before.longest, after.longest+age) && shorter(before.median, after.median)
}

// youngestAge bounds the age of the youngest key in a survey, since keys that have merely aged also have less time left.
// Keys that are written in waves may all be as old as the pause between two.
func (r *run) youngestAge(f *family) (age time.Duration, known bool) {
	fresh := min(f.events, r.fills) * f.sampledShare
	if fresh < leastFresh {
		return 0, false
	}
	length := r.load.length()
	pause := max(f.pause, length-f.writtenAfter)
	return min(length, pause+time.Duration(float64(length)*surelyOne/fresh)), true
}
