package observe

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Clue is what the cache shows of many identical reads.
type Clue uint8

// The clues, weakest first.
const (
	NoClue       Clue = iota
	ByCount           // as many more misses or lost fills came with them, of a key that was not seen
	ByReturn          // one key alone went as they began, and stayed away for as long as they ran
	ByAbsence         // a key that stands alone went as they began, and is absent
	ByRewrite         // a key was written many times as they ended
	ByFills           // that, and it went as they began
	ByDemand          // a key that is known to be asked for went as they began, and is absent
	ByID              // the key spells the id that they ask for, and is absent or has just been
	ByIDAndFills      // that, and it was written many times as they ended
)

const (
	// A hot key goes this long before the first read for it at most, with a connection to open. Two clocks may differ by clockSlack.
	lossToRead = 500 * time.Millisecond
	clockSlack = 60 * time.Millisecond
	// absentFor is how long a key must have stayed away to be told from the many that are refilled at once.
	absentFor = 30 * time.Millisecond
)

// search looks in one poll for what the cache shows of a pile's copies.
type search struct {
	*Copies
	pile     *Pile
	facts    *Facts
	profile  *profile.Profile
	bursts   *bursts
	patterns keyname.Set
	now      *triage.Detail
}

func (s search) consider(key string, clue Clue) {
	if clue > s.Clue {
		s.Key, s.Clue = key, clue
	}
}

func (s search) beganWith(loss time.Time) bool {
	return loss.After(s.Since.Add(-lossToRead-s.vague)) && loss.Before(s.Since.Add(clockSlack+s.vague))
}

// underWay reports whether the pile was there at the first poll, so that its start was not seen.
func (s search) underWay() bool {
	return s.facts.Recent[0].Clock == 0 && s.Since.Before(s.facts.Recent[0].At)
}

func (s search) family(key string) *profile.Family {
	pattern, _ := s.patterns.Of(key)
	return s.profile.Family(pattern)
}

// standsAlone reports whether a key is outside every large or busy family, in which some key is always going.
func (s search) standsAlone(key string) bool {
	if s.family(key).Large() {
		return false
	}
	return s.now.Writes == nil || !slices.ContainsFunc(s.now.Writes.Families, func(f triage.FamilyWrites) bool {
		return f.Distinct >= least.Pile && s.patterns.Has(f.Family, key)
	})
}

// isHottest reports whether Redis lately named the key as the one that is asked for most.
func (s search) isHottest(key string) bool {
	return slices.ContainsFunc(s.facts.Recent.Last(lossSpan), func(r *signal.Reading) bool { return len(r.Detail.Hot) > 0 && r.Detail.Hot[0].Key == key })
}

func (s search) spells(key string) bool {
	return s.pile.Value != "" && s.patterns.HasID(key, []string{s.pile.Value}) && s.mayFill(key)
}

// mayFill leaves out the keys of locks, queues and counters, and those that spell another id than the pile asks for.
func (s search) mayFill(key string) bool {
	_, id := s.patterns.Of(key)
	otherID := keyname.IsNumber(id) && keyname.IsNumber(s.pile.Value) && id != s.pile.Value && s.family(key).Large()
	return !otherID && !keyname.Guarded(key) && !s.family(key).HoldsOther() && !s.family(key).Restless()
}

func (s search) clueOf(b burst) Clue {
	switch {
	case s.spells(b.key) && (!b.common || s.Peak >= least.Pile || s.beganWith(b.went)):
		return ByIDAndFills
	case b.key == s.Key:
		return max(s.Clue, ByRewrite)
	case b.common || keyname.Guarded(b.key) || !s.endedIn(b):
		return NoClue
	case s.beganWith(b.went) && b.back.Sub(b.went)+s.vague >= s.longest/2:
		return ByFills
	case !s.family(b.key).Large() && b.went.Before(s.Since) && b.back.Sub(s.Since)+s.vague >= s.longest/2:
		return ByRewrite
	}
	return NoClue
}

// someEnded reports whether the first of the copies may be over.
func (s search) someEnded() bool {
	return s.pile.ended || s.vague > 0 || s.facts.At.Sub(s.Since) > s.pile.Age+clockSlack
}

// endedIn reports whether the burst came as the first of the copies ended, and is large enough for them.
func (s search) endedIn(b burst) bool {
	tookAsLong := s.beganWith(b.went) && b.back.Sub(b.went) >= s.longest-clockSlack
	inTime := b.last.After(s.Since) && b.back.Sub(s.Since) <= s.longest+s.facts.Recent.Newest().Span+lossToRead+s.vague
	return (s.someEnded() || tookAsLong) && inTime && float64(b.fills) >= least.Part*float64(min(s.Peak, 2*least.Crowd))
}

// amongBursts returns the burst that the copies ended in, or nil.
func (s search) amongBursts(bursts []burst) (found *burst) {
	var best Clue
	for i, b := range bursts {
		if clue := s.clueOf(b); clue > best {
			found, best = &bursts[i], clue
		}
	}
	if found == nil || best < s.Clue {
		return nil
	}
	s.consider(found.key, best)
	return found
}

// amongLookups takes recalled for a key that is asked for.
func (s search) amongLookups(recalled string) {
	var alone, among []string // absent, and went as the copies began
	likely := LikelyKey(s.pile.Shape, s.pile.Value, s.profile, s.patterns)
	for _, l := range s.now.Lookups {
		if !l.Exists && l.Key == likely && likely != "" {
			s.AbsentFrom, _ = s.patterns.Of(likely)
			s.consider("", ByCount)
		}
		went := s.beganWith(l.LastEvent) && !s.bursts.busy(l.Key)
		s.consider(l.Key, s.clueOfLookup(l, went, l.Key == recalled || l.Key == likely && !l.LastEvent.IsZero()))
		switch {
		case l.Exists || !went || !s.mayFill(l.Key):
		case s.standsAlone(l.Key):
			alone = append(alone, l.Key)
		default:
			among = append(among, l.Key)
		}
	}
	switch {
	case len(alone) == 1 && s.facts.Learned:
		s.consider(alone[0], ByAbsence)
	case len(alone) == 0 && len(among) == 1 && s.Clue == ByCount && !s.pile.ended:
		s.consider(among[0], ByReturn)
	}
}

// clueOfLookup is what a key shows by itself, whatever other keys went. Known says that it has been seen to exist.
func (s search) clueOfLookup(l triage.Lookup, went, known bool) Clue {
	wanted := !l.Exists && s.mayFill(l.Key) && (known || s.isHot(l.Key))
	switch {
	case s.spells(l.Key) && (went || wanted):
		return ByID
	case wanted && went:
		return ByDemand
	case !l.Exists && s.underWay() && s.Clue == ByCount && s.isHottest(l.Key) && s.mayFill(l.Key):
		return ByAbsence
	}
	return NoClue
}

// isHot reports whether the key is seen to be read often enough to have made the pile.
func (s search) isHot(key string) bool {
	return slices.ContainsFunc(s.now.Hot, func(h triage.HotKey) bool { return h.Key == key }) || s.now.Commands != nil && slices.ContainsFunc(s.now.Commands.Hot, func(k triage.ReadKey) bool {
		return k.Key == key && k.Reads >= least.Part*s.arrivals()
	})
}

// amongReads looks for the one key that the sampled commands show to be read enough, and to have gone as the copies began.
func (s search) amongReads() {
	if s.now.Commands == nil {
		return
	}
	var keys []string
	for _, k := range s.now.Commands.Hot {
		if k.Absent && s.isHot(k.Key) && s.mayFill(k.Key) && s.wentAsTheyBegan(k.Key) {
			keys = append(keys, k.Key)
		}
	}
	if len(keys) == 1 && s.pile.Polls > 1 && !s.pile.ended {
		s.consider(keys[0], ByDemand)
	}
}

// wentAsTheyBegan reports whether a much-read key was last seen to exist about when the copies began, and has been absent for two polls.
func (s search) wentAsTheyBegan(key string) bool {
	for at, r := range slices.Backward(s.facts.Recent) {
		if r.Detail.Commands == nil {
			break
		}
		hot := r.Detail.Commands.Hot
		if slices.ContainsFunc(hot, func(k triage.ReadKey) bool { return k.Key == key && !k.Absent && !k.Checked.IsZero() }) {
			return len(s.facts.Recent)-at > 2 && r.At.Sub(s.Since).Abs() <= r.Span+lossToRead+s.vague
		}
	}
	return false
}

func (s search) amongReturns() {
	if s.now.Writes == nil {
		return
	}
	var keys []string
	for _, k := range s.now.Writes.Returns {
		if !s.beganWith(k.Went) || !s.mayFill(k.Key) {
			continue
		}
		if s.spells(k.Key) {
			s.consider(k.Key, ByID)
		}
		// It was away for as long as any was seen to run.
		if away := k.Back.Sub(k.Went); away >= s.longest-clockSlack && away <= s.longest+k.Back.Sub(s.pile.seenAt).Abs()+lossToRead {
			keys = append(keys, k.Key)
		}
	}
	// Timing alone picks a key of a large family only once the counters have shown that there is one.
	if len(keys) == 1 && (s.Clue > NoClue || s.standsAlone(keys[0])) {
		s.consider(keys[0], ByReturn)
	}
}

func (s search) amongMisses() {
	if s.now.Misses == nil {
		return
	}
	for _, k := range s.now.Misses.Top {
		waits := k.Filled.IsZero() && s.facts.At.Sub(k.First) >= absentFor && s.mayFill(k.Key)
		switch {
		case k.Misses < max(triage.LeastPile, s.pile.Same/2):
		case s.spells(k.Key):
			s.consider(k.Key, ByID)
		case waits && (s.beganWith(k.First) || s.underWay() && k.Misses >= 2*s.pile.Same):
			s.consider(k.Key, ByDemand)
		}
	}
}

// amongCounters looks for misses that began with the copies and cached nothing, or for fills that lost to the first as they ended.
func (s search) amongCounters() {
	recent, p := s.facts.Recent, s.profile
	since := recent.Since(s.Since.Add(recent.Newest().Span / 4)) // without a poll that had only their first moment
	if s.underWay() {
		w := recent.Last(2 * time.Second)
		if unfilled := w.Mean(signal.Misses).Minus(w.Mean(signal.Fills)); s.Peak >= 2*least.Crowd && s.pile.Polls > 2 && unfilled.V >= least.Half*s.arrivals() {
			s.consider("", ByCount)
		}
		return
	}
	if !s.facts.Learned || len(since) == 0 {
		return
	}
	start := measure(since.First(3*time.Second), p)
	misses := total(start.Misses.Less(start.Queued()+max(0, start.NewKeys.Extra())), start.Window)
	stepped := recent.Step(signal.Misses, since).V*since.First(2*time.Second).Seconds() >= least.Part*misses.Extra()
	copies, ending := float64(s.Peak), since.Last(time.Second)
	lost := total(p.Rise(signal.LostFills, ending), ending)
	raced := s.someEnded() && lost.Clear(least.Likely, least.Half*copies) && lost.Extra() <= 2*copies*float64(len(since))
	missed := misses.Clear(least.Sure, least.Half*copies) || misses.Clear(least.Likely, max(least.Most*copies, least.Plenty))
	if stepped && missed || raced {
		s.consider("", ByCount)
	}
}

// total turns an excess a second into one for the whole window.
func total(e signal.Excess, w signal.Window) signal.Excess {
	e.Now, e.Usual, e.Sigma = e.Now*w.Seconds(), e.Usual*w.Seconds(), e.Sigma*w.Seconds()
	return e
}

// LikelyKey is the key that an id would have in the family that the statement fills. It is for looking up, and is never named.
func LikelyKey(shape, id string, p *profile.Profile, patterns keyname.Set) string {
	if id == "" {
		return ""
	}
	family := p.Filled(shape)
	if family == nil {
		return ""
	}
	key, _ := patterns.WithID(family.Example, id)
	_, usualID := patterns.Of(family.Example)
	if !patterns.Has(family.Pattern, key) || keyname.IsNumber(id) != keyname.IsNumber(usualID) || !keyname.IsNumber(usualID) && len(id) != len(usualID) && !p.Statement(shape).Varies {
		return ""
	}
	return key
}
