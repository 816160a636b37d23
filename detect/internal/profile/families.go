package profile

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	maxFamilies    = 128
	leastKeysInUse = 20
	// linkedAbove is how closely a family's events must follow a statement's calls for the one to be filled by the other.
	linkedAbove = 0.6
)

// Family is what the keys of one pattern usually do.
type Family struct {
	Pattern, Example string
	// InUse says that it has more than the few keys which a standby release or a health check leaves. Since is from when, by the readings' clock.
	InUse           bool
	Since           time.Duration
	Written, Missed signal.Level // distinct keys changed, and misses, a second
	Busiest         signal.Level // how often its busiest key is written in a second
	Keys            float64      // by the last survey in calm
	Type            string       // of one of its keys; empty until one has been seen
	Role            triage.Role  // as the sampled commands last showed

	cache bool
	fills []fillLesson // until it is known for a cache
}

// Family returns what is usual for a pattern, or nil if it was not seen in calm.
func (p *Profile) Family(pattern string) *Family { return p.families.Get(pattern) }

// Families lists those that were seen in calm.
func (p *Profile) Families() (list []*Family) {
	for _, f := range p.families.All() {
		list = append(list, f)
	}
	return list
}

// Survey returns the latest survey, or nil.
func (p *Profile) Survey() *triage.Survey { return p.survey }

// Surveyed returns the latest survey's entry for a pattern.
func (p *Profile) Surveyed(pattern string) (f triage.Family) {
	if p.survey != nil {
		if i := slices.IndexFunc(p.survey.Families, func(f triage.Family) bool { return f.Pattern == pattern }); i >= 0 {
			return p.survey.Families[i]
		}
	}
	return f
}

// Follow keeps up with the survey and with the patterns, which change as they are learned. Call it for every reading, calm or not.
func (p *Profile) Follow(r *signal.Reading) {
	if r.Detail.Survey != nil {
		p.survey = r.Detail.Survey
	}
	p.noteTypes(&r.Detail)
	if r.Detail.Patterns == nil {
		return
	}
	for old, f := range p.families.All() {
		pattern, _ := r.Detail.Patterns.Of(f.Example)
		if pattern == old {
			continue
		}
		p.families.Remove(old)
		if now := p.families.Touch(pattern, maxFamilies); !now.InUse || f.InUse && f.Since < now.Since {
			*now, now.Pattern = *f, pattern
		}
	}
}

func (p *Profile) touchFamily(pattern, example string) *Family {
	f := p.families.Touch(pattern, maxFamilies)
	if f.Pattern == "" {
		f.Pattern, f.Example = pattern, example
		for range min(p.familyLessons, int(LearnFor/lesson)) {
			f.Written.Learn(0, p.traffic(), lesson)
		}
	}
	return f
}

func (p *Profile) learnFamilies(w signal.Window, span time.Duration) {
	now := w.Newest()
	if p.survey != nil {
		for _, f := range p.survey.Families {
			pattern, _ := now.Detail.Patterns.Of(f.Example)
			p.touchFamily(pattern, f.Example).Keys = f.Keys
		}
	}
	heard := map[string]signal.FamilyRates{}
	for _, f := range w.Families() {
		p.touchFamily(f.Pattern, f.Example)
		heard[f.Pattern] = f
	}
	writes, busiest := now.Detail.Writes, busiestKeys(&now.Detail)
	for pattern, f := range p.families.All() {
		if writes != nil && Covers(writes, f.Example) {
			f.Written.Learn(heard[pattern].Written.V, p.traffic(), span)
			p.learnFills(f, w, heard[pattern].Written)
			f.Keys = max(f.Keys, p.unsampled(f))
			f.Busiest.Learn(busiest[pattern], 0, span)
		}
		if now.Detail.Misses != nil {
			f.Missed.Learn(heard[pattern].Missed.V, p.traffic(), span)
		}
		if !f.InUse && (f.Written.Median() > 0 || p.Surveyed(pattern).Keys >= leastKeysInUse) {
			f.InUse, f.Since = true, now.Clock
		}
	}
	if writes != nil {
		p.familyLessons++
	}
}

// unsampled is how many keys a family may have that the survey of a large cache has missed, if several change every second.
func (p *Profile) unsampled(f *Family) float64 {
	const several = 3
	if p.survey == nil || f.Written.Median() < several {
		return 0
	}
	return several * p.survey.Keys / float64(max(1, p.survey.Sampled))
}

// Covers reports whether the key was listened for.
func Covers(writes *triage.Writes, key string) bool {
	return len(writes.Prefixes) == 0 || slices.ContainsFunc(writes.Prefixes, func(p string) bool { return strings.HasPrefix(key, p) })
}

// busiestKeys returns, by family, how often its busiest key was written in a second.
func busiestKeys(d *triage.Detail) map[string]float64 {
	if d.Writes == nil {
		return nil
	}
	rates := map[string]float64{}
	for _, k := range d.Writes.Top {
		pattern, _ := d.Patterns.Of(k.Key)
		rates[pattern] = max(rates[pattern], float64(k.Events)/d.Writes.Span.Seconds())
	}
	return rates
}

// Restless reports whether each of the family's keys changes every few seconds, as those of a queue or a counter do. The family may be nil.
func (f *Family) Restless() bool {
	const changesPerKey, leastLessons = 0.15, 3
	if f == nil {
		return false
	}
	var changes, lessons float64
	for _, written := range f.Written.Lessons() {
		changes += written
		lessons += min(1, written)
	}
	return lessons >= leastLessons && changes >= changesPerKey*max(1, f.Keys)*float64(len(f.Written.Lessons()))
}

// OftenWritten reports whether some of its keys changed in a good part of the calm seconds. The family may be nil.
func (f *Family) OftenWritten() bool {
	if f == nil {
		return false
	}
	var busy float64
	for _, written := range f.Written.Lessons() {
		busy += min(1, written)
	}
	return busy >= least.Part*float64(len(f.Written.Lessons()))
}

// HoldsOther reports whether the family was seen to be something else than a cache, by its type or its commands. It may be nil.
func (f *Family) HoldsOther() bool {
	return f != nil && (f.Type == "list" || f.Type == "stream" || f.Role != triage.RoleUnknown && f.Role != triage.RoleCache)
}

// Large reports whether a family, which may be nil, held many keys in calm.
func (f *Family) Large() bool { return f != nil && f.Keys >= least.Many(0) }

// MayBeCache reports whether a family, which may be nil, held many keys in calm, and was not seen or named to be something else.
func (f *Family) MayBeCache() bool {
	return f.Large() && !f.HoldsOther() && !keyname.Guarded(f.Pattern)
}

// Filled returns the large family that a statement fills: the one whose events followed its calls in calm, or that is named after its table.
func (p *Profile) Filled(shape string) (best *Family) {
	calls, table, most := p.Statement(shape).Calls.Lessons(), sqltext.Parse(shape).Table, 0.0
	for pattern, f := range p.families.All() {
		if !f.MayBeCache() {
			continue
		}
		score := max(0, p.follows(calls, f.Written.Lessons()), p.follows(calls, f.Missed.Lessons()))
		if keyname.NamesTable(pattern, table) {
			score += linkedAbove
		}
		if score >= linkedAbove && score > most {
			best, most = f, score
		}
	}
	return best
}

// follows is the correlation of two rates, beyond what comes of their both following the traffic. It is 0 if chance could give it.
func (p *Profile) follows(a, b []float64) float64 {
	traffic := p.levels[signal.Hits].Lessons()
	both, at, bt := signal.Correlation(a, b), signal.Correlation(a, traffic), signal.Correlation(b, traffic)
	r := triage.Of((both - at*bt) / math.Sqrt((1-at*at)*(1-bt*bt))).V
	if r*math.Sqrt(float64(min(len(a), len(b)))) < least.Likely {
		return 0
	}
	return r
}
