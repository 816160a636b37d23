package observe

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// FamilyRise is how one family's events differ from its usual ones.
type FamilyRise struct {
	Pattern, Example string
	Written, Missed  signal.Excess
	// New says that it was not in use until lately. Replaces is then the old family that it most resembles, if any.
	New      bool
	Replaces string
	// ReplacesMany says that the old family held a real part of the cache.
	ReplacesMany bool
}

// Extra is its extra misses where those are heard, and otherwise its extra keys written.
func (f FamilyRise) Extra() float64 { return max(f.Missed.Extra(), f.Written.Extra()) }

func familyRises(w signal.Window, p *profile.Profile) (rises []FamilyRise) {
	clock, traffic := w.Newest().Clock, w.Mean(signal.Hits).V
	old := func(f *profile.Family) bool {
		return f != nil && f.InUse && (f.Since <= profile.LearnFor || clock-f.Since > newFamilyAge)
	}
	rise := func(l *signal.Level, now triage.Value) signal.Excess {
		if !now.OK {
			return signal.Excess{}
		}
		return l.Rise(now.V, trafficIf(l.Known(), traffic), w.Seconds())
	}
	for _, now := range w.Families() {
		known := p.Family(now.Pattern)
		usual := cmp.Or(known, &profile.Family{})
		f := FamilyRise{Pattern: now.Pattern, Example: now.Example, New: !old(known), Written: rise(&usual.Written, now.Written), Missed: rise(&usual.Missed, now.Missed)}
		if f.Extra() > 0 {
			rises = rank(rises, f, maxRises, FamilyRise.Extra)
		}
	}
	for i := range rises {
		best := 0.5 // they must have more than half in common
		for _, other := range p.Families() {
			if share := max(resemblance(rises[i].Pattern, other.Pattern), sharedWords(rises[i].Pattern, other.Pattern)); rises[i].New && old(other) && share > best {
				rises[i].Replaces, best = other.Pattern, share
				rises[i].ReplacesMany = other.Keys >= least.Many(p.Level(signal.Keys).Median())
			}
		}
	}
	return rises
}

// rewritten looks in the families whose keys are seldom written twice in a second. One key alone would be a stampede.
func rewritten(recent signal.Window, p *profile.Profile) (rate float64) {
	const polls, seldom = 3, 2
	for _, r := range recent.Polls(polls) {
		if r.Detail.Writes == nil {
			return 0
		}
		var keys, events, most float64
		for _, k := range r.Detail.Writes.Top {
			pattern, _ := r.Detail.Patterns.Of(k.Key)
			if f := p.Family(pattern); k.Events > seldom && f.MayBeCache() && f.Busiest.Known() && f.Busiest.Median() <= seldom {
				keys, events, most = keys+1, events+float64(k.Events), max(most, float64(k.Events))
			}
		}
		if keys < 2 || most > (1-least.Part)*events {
			return 0
		}
		rate += events / r.Span.Seconds() / polls
	}
	return rate
}

// sharedWords is the share of words that two long patterns have in the same places. A name may stand in a key many times, as it does in SQL.
func sharedWords(a, b string) float64 {
	const leastWords, shortestHash = 5, 16
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	ours, theirs := strings.FieldsFunc(a, separates), strings.FieldsFunc(b, separates)
	if len(ours) != len(theirs) || len(ours) < leastWords {
		return 0
	}
	changes, same := map[[2]string]bool{}, 0
	for i, word := range ours {
		if word == theirs[i] || len(word) >= shortestHash && len(word) == len(theirs[i]) { // a hash of the name changes with it
			same++
		} else {
			changes[[2]string{word, theirs[i]}] = true
		}
	}
	if len(changes) != 1 {
		return 0
	}
	return float64(same) / float64(len(ours))
}

// resemblance is the share of the shorter pattern that the two have in common at their ends.
func resemblance(a, b string) float64 {
	shorter := min(len(a), len(b))
	head, tail := 0, 0
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	// A deploy changes a prefix and keeps the words that follow, or changes a number. Siblings differ in their last word.
	const word, version = 4, 4
	letters := len(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return r
		}
		return -1
	}, a[len(a)-tail:]))
	changed := a[head : len(a)-tail]
	if strings.Contains(changed+b[head:len(b)-tail], "*") || letters < word && (len(changed) > version || !strings.ContainsAny(changed, "0123456789")) {
		return 0
	}
	return float64(head+tail) / float64(shorter)
}

// Named reports whether a pattern has a word in it. One such as *:* matches anyone's keys.
func Named(pattern string) bool { return strings.ContainsFunc(pattern, unicode.IsLetter) }
