package detect

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
)

// burst is a run of polls in which one key is written far more often than any of its family usually is.
type burst struct {
	events  int
	latest  int         // events in the latest poll
	lately  int         // events in the latest two polls
	times   []time.Time // the first few, led by the event before the run if that was recent
	last    time.Time
	clock   time.Duration // of the latest poll that added to it
	counted bool          // as a stampede
}

const (
	maxBursts = 32
	// The longest silence between a key's vanishing and its first fill that links the two.
	maxRebuild = 10 * time.Second
	// The families' levels must be known, or every counter would be a burst.
	familyLessons = 4
)

func (d *Detector) noteBursts() {
	b, r, w := &d.breakdown, d.now(), d.detail.Writes
	if b.bursts == nil {
		b.bursts, b.watched = newTable[burst](maxBursts), newTable[watchedKey](maxWatched)
	}
	if w != nil && w.Span > 0 && (d.usual.families.lessons >= familyLessons || d.usual.trusted) {
		for _, k := range w.Top {
			pattern, _ := triage.FamilyOf(k.Key)
			peak := d.usual.families.of(pattern).peak
			if float64(k.Events) < 3 || float64(k.Events) < (2*peak.median+4*peak.spread)*w.Span.Seconds() {
				continue
			}
			b.bursts.touch(k.Key, nil).add(k, r.clock)
			r.repeats += float64(k.Events-1) / w.Span.Seconds()
		}
	}
	for key, one := range b.bursts.all() {
		if one.clock != r.clock {
			b.bursts.remove(key)
		}
	}
}

func (b *burst) add(k triage.KeyWrites, clock time.Duration) {
	// A pause as long as the run so far parts two stampedes in neighbouring polls.
	if b.events > 0 && len(k.Times) > 0 && k.Times[0].Sub(b.last) > max(300*time.Millisecond, b.last.Sub(b.first())) {
		*b = burst{}
	}
	if b.events == 0 {
		b.times = slices.Clone(k.Times)
		if len(k.Times) > 0 && !k.Before.IsZero() && k.Times[0].Sub(k.Before) < maxRebuild {
			b.times = slices.Insert(b.times, 0, k.Before)
		}
	}
	b.lately, b.latest = b.latest+k.Events, k.Events
	b.events, b.last, b.clock = b.events+k.Events, k.Last, clock
}

func (b *burst) first() time.Time {
	if len(b.times) == 0 {
		return b.last
	}
	return b.times[0]
}

// silence finds a stampede's signature: a lone event as the key vanishes, a
// silence of one rebuild, then the fills, close together and for about as long.
func (b *burst) silence() (vanished time.Time, rebuild time.Duration, ok bool) {
	for i := min(len(b.times)-2, 2); i >= 0; i-- {
		gap, rest := b.times[i+1].Sub(b.times[i]), b.last.Sub(b.times[i+1])
		if spacing := rest / time.Duration(b.events); gap >= 5*spacing && gap >= 3*time.Millisecond && gap >= rest/8 {
			return b.times[i], gap, true
		}
	}
	return time.Time{}, 0, false
}
