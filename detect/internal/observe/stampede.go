package observe

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Stampede is the key that most requests may have rebuilt at once, as Redis saw it.
type Stampede struct {
	Key string // empty if fills were lost and the key was not seen
	// Fills counts the writes of the key in one burst, or the fills that lost to the first. Missed counts its miss events.
	Fills, Missed int
	// Went is when it vanished, and Back when it was first filled. Either is zero if it was not seen.
	Went, Back time.Time
	// Silence says that the key had one event, none for much longer than the burst's own gaps, and then the burst.
	Silence bool
	// Gaps is the length of that silence, in the burst's mean gaps. A key that is written at random has one of n gaps once in eⁿ writes.
	Gaps float64
	Loss triage.Loss
	// The extra reads, misses and writes to MySQL since it went, in all and not a second.
	Reads, Misses, DBWrites signal.Excess
	Seconds                 float64
}

// Rebuilders is how many requests set out to rebuild it.
func (s *Stampede) Rebuilders() int { return max(s.Fills, s.Missed) }

const (
	// leastBurst is the fewest fills that are followed; the rules ask for more.
	leastBurst = 4
	// burstGap is the longest pause inside one burst. A small pool works through its queue in waves.
	burstGap = 700 * time.Millisecond
	// A silence is this many of the burst's mean gaps, and no shorter than leastSilence.
	silenceGaps = 5
	// A small pool takes its rebuilds in turns, but a burst that lasts this many silences is a habit.
	longestBurst = 8
	leastSilence = 30 * time.Millisecond
	// longestRebuild is how far back a key's last event can be its loss.
	longestRebuild = 30 * time.Second
	// overHabit is how many times its habit, or its family's, a key must be written.
	overHabit = 3
	// habitMemory is how long a key is remembered to be written all the time, as a counter is.
	habitMemory = 10 * time.Second
	maxHabits   = 256
	// A key that is written in habitPolls polls running has a habit, whatever its pauses look like.
	habitPolls = 3
	// habitSpan is needed before a key that is always busy can be told from one that has just become so.
	habitSpan = 3 * time.Second
)

// bursts follows the keys that are written again and again.
type bursts struct {
	keys     signal.Table[busyKey]
	listened time.Duration
}

type busyKey struct {
	habit   float64       // its writes a second of late, leaving out stampedes
	habitAt time.Duration // by the time listened
	polls   int           // running, in which it was written again and again
	burst   Stampede
	last    time.Time
	before  float64 // its habit when the burst began
}

func (b *bursts) stampede(recent signal.Window, p *profile.Profile) *Stampede {
	now := recent.Newest()
	candidates := slices.Concat(b.note(now, p, recent), missedKeys(now), lostFills(recent, p))
	if len(candidates) == 0 {
		return nil
	}
	for i := range candidates {
		for _, other := range candidates {
			if c := &candidates[i]; other.Key == c.Key || other.Key == "" && c.Missed > 0 {
				c.Fills, c.Missed, c.Silence = max(c.Fills, other.Fills), max(c.Missed, other.Missed), c.Silence || other.Silence
				c.Gaps = max(c.Gaps, other.Gaps)
				c.Went, c.Back, c.Loss = cmp.Or(c.Went, other.Went), cmp.Or(c.Back, other.Back), cmp.Or(c.Loss, other.Loss)
			}
		}
	}
	s := slices.MaxFunc(candidates, func(a, b Stampede) int { return cmp.Or(a.Fills-b.Fills, a.Missed-b.Missed, len(a.Key)-len(b.Key)) })
	// The reads began while it was away, which may have been in the poll before.
	w := recent.Last(2 * time.Second)
	if s.Silence || s.Missed > 0 {
		w = recent.Since(s.Went)
	}
	if p.Learned() && len(w) > 0 {
		s.Reads, s.Misses, s.DBWrites = total(p.Rise(signal.Reads, w), w), total(p.Rise(signal.Misses, w), w), total(p.Rise(signal.DBWrites, w), w)
		s.Seconds = w.Seconds()
		// Callers that wait for the rebuild ask for nothing else.
		idle := max(0, p.Fall(signal.Lookups, w).Extra()/max(1, p.Level(signal.Lookups).Median()))
		s.Reads.Usual, s.Misses.Usual = s.Reads.Usual*(1-idle), s.Misses.Usual*(1-idle)
	}
	return &s
}

func total(e signal.Excess, w signal.Window) signal.Excess {
	e.Now, e.Usual, e.Sigma = e.Now*w.Seconds(), e.Usual*w.Seconds(), e.Sigma*w.Seconds()
	return e
}

// note returns the bursts that stand out from their keys' habits.
func (b *bursts) note(now *signal.Reading, p *profile.Profile, recent signal.Window) (found []Stampede) {
	writes := now.Detail.Writes
	if writes == nil || writes.Span <= 0 {
		return nil
	}
	for _, k := range writes.Top {
		if len(k.Times) < 2 {
			continue
		}
		key := b.keys.Touch(k.Key, maxHabits)
		key.habit *= math.Exp(-(b.listened - key.habitAt).Seconds() / habitMemory.Seconds())
		key.follow(k)
		key.burst.Silence = key.burst.Silence && wasRebuilding(recent, key.burst.Went, key.burst.Back)
		if key.polls++; b.listened-key.habitAt > now.Span {
			key.polls = 1
		}
		if key.habitAt = b.listened + now.Span; !key.burst.Silence || !p.Learned() || key.polls >= habitPolls {
			rate := float64(k.Events) / writes.Span.Seconds()
			key.habit += (rate - key.habit) * min(1, now.Span.Seconds()/habitSpan.Seconds())
		}
		usual := key.before
		if pattern, _ := recent.Patterns().Of(k.Key); p.Family(pattern) != nil {
			// A burst after a silence needs less to stand out from the family's busiest key, and nothing if MySQL saw it too.
			busiest := p.Family(pattern).Busiest.Median()
			if key.burst.Silence {
				busiest *= 0.7
			}
			if piledUp(recent.Polls(2)) && key.burst.Silence {
				busiest = 0
			}
			usual = max(usual, p.Family(pattern).Repeats.Median(), busiest)
		}
		lasted := max(time.Second, key.last.Sub(key.burst.Back)).Seconds()
		if s := key.burst; s.Fills >= leastBurst && float64(s.Fills) >= overHabit*usual*lasted && b.listened >= habitSpan && p.Learned() {
			if s.Silence {
				s.Gaps = s.Back.Sub(s.Went).Seconds() * float64(s.Fills-1) / max(time.Millisecond, key.last.Sub(s.Back)).Seconds()
			}
			found = append(found, s)
		}
	}
	b.listened += now.Span
	return found
}

// wasRebuilding reports whether each poll that fell well inside a key's silence found reads running that began with it.
func wasRebuilding(recent signal.Window, went, back time.Time) bool {
	const began, gathered = 300 * time.Millisecond, time.Second
	for _, r := range recent.Since(went.Add(min(back.Sub(went)/2, gathered))) {
		if r.At.Before(back) && r.Detail.Processes != nil && !slices.ContainsFunc(r.Detail.Processes.Running, func(p triage.Pile) bool {
			return IsRead(p.Shape) && p.ShapeCount > 1 && (p.Began.IsZero() || p.Began.After(went.Add(-began)))
		}) {
			return false
		}
	}
	return true
}

// follow adds a poll's events to the key's burst, or begins another.
func (key *busyKey) follow(k triage.KeyWrites) {
	defer func() { key.last = k.Last }()
	silent := func(from, to time.Time, events int) bool {
		gap := to.Sub(from)
		lasted := k.Last.Sub(to)
		return gap >= leastSilence && gap <= longestRebuild && gap*time.Duration(max(1, events-1)) >= silenceGaps*lasted && lasted <= longestBurst*gap
	}
	s := Stampede{Key: k.Key, Fills: k.Events, Back: k.Times[0]}
	continues := k.Times[0].Sub(key.last) <= burstGap
	switch {
	case !continues && k.Events > 2 && silent(k.Times[0], k.Times[1], k.Events-1):
		s.Fills, s.Went, s.Back, s.Silence = k.Events-1, k.Times[0], k.Times[1], true
	case continues && key.burst.Silence:
		key.burst.Fills += k.Events
		key.burst.Silence = k.Last.Sub(key.burst.Back) <= longestBurst*key.burst.Back.Sub(key.burst.Went)
		return
	case continues && key.burst.Fills <= 2 && key.burst.Fills > 0: // its loss and first fill came at the end of the poll before
		s.Fills, s.Went, s.Back = k.Events+1, key.burst.Back, key.last
		s.Silence = silent(s.Went, s.Back, s.Fills)
	case silent(k.Before, k.Times[0], k.Events) && k.Before.After(key.last):
		s.Went, s.Silence = k.Before, true
	}
	key.burst, key.before = s, key.habit
}

// missedKeys returns the keys that many missed before one filled them.
func missedKeys(now *signal.Reading) (found []Stampede) {
	if now.Detail.Misses == nil {
		return nil
	}
	for _, k := range now.Detail.Misses.Top {
		if k.Misses >= leastBurst && !k.Filled.IsZero() && k.Filled.Sub(k.First) <= longestRebuild {
			found = append(found, Stampede{Key: k.Key, Missed: k.Misses, Went: k.First, Back: k.Filled, Loss: k.Loss})
		}
	}
	return found
}

// lostFills is a burst of SET NX that changed nothing. Its key shows only by going and coming back.
func lostFills(recent signal.Window, p *profile.Profile) []Stampede {
	w := recent.Last(2 * time.Second)
	lost := total(p.Rise(signal.LostFills, w), w)
	if !p.Learned() || !lost.Clear(3, leastBurst) || !p.Rise(signal.LostFills, recent.Last(time.Second)).Clear(2, 0) {
		return nil
	}
	s := Stampede{Fills: int(lost.Extra()) + 1}
	if k, ok := returnedKey(w); ok {
		s.Key, s.Went, s.Back = k.Key, k.Went, k.Back
	}
	return []Stampede{s}
}

// returnedKey returns the one key that went and came back between two polls, if no pile-up was seen to tell more by.
func returnedKey(w signal.Window) (key triage.KeyReturn, ok bool) {
	var returns []triage.KeyReturn
	for _, r := range w {
		if r.Detail.Writes != nil {
			returns = append(returns, r.Detail.Writes.Returns...)
		}
	}
	returns = slices.DeleteFunc(returns, func(k triage.KeyReturn) bool {
		return keyname.Guarded(k.Key) || !wasRebuilding(w, k.Went, k.Back) || k.Back.Sub(k.Went) > 2*w.Newest().Span
	})
	if len(returns) != 1 || piledUp(w) {
		return key, false
	}
	return returns[0], true
}

// piledUp reports whether a poll of the window found identical reads running.
func piledUp(w signal.Window) bool {
	return slices.ContainsFunc(w, func(r *signal.Reading) bool {
		return r.Detail.Processes != nil && slices.ContainsFunc(r.Detail.Processes.Running, func(p triage.Pile) bool { return p.Count >= leastPile && IsRead(p.Shape) })
	})
}
