package observe

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Stampede is many reads of one thing that both servers show.
type Stampede struct {
	Key  string // empty if it was not seen
	Clue Clue
	// Pile is nil if no poll saw the reads. Running says that this one did.
	Pile       *Pile
	Running    bool
	Rebuilders int
	// Went is when the key vanished, or else when the reads began. Back is when it was first filled; zero if that has not been seen.
	Went, Back time.Time
	Loss       triage.Loss
}

// Rebuild returns how long the first rebuild took, or 0 if that was not seen.
// If the reads began before the key seemed to go, its loss went unheard, and the silence was only a gap between two fills.
func (s *Stampede) Rebuild() time.Duration {
	if !s.Back.After(s.Went) || s.Pile != nil && s.Went.Sub(s.Pile.Copies.Since) > clockSlack {
		return 0
	}
	return s.Back.Sub(s.Went)
}

// stampedes pairs the piles with what the cache shows. It also returns how many reads a second went into either.
func (o *Observer) stampedes(f *Facts, p *profile.Profile) (list []*Stampede, held float64) {
	bursts := o.bursts.note(f, p)
	for _, pile := range o.piles {
		if pile.Copies == nil {
			continue
		}
		if pile.Copies.Peak >= least.Pile {
			held += max(pile.Copies.arrivals(), float64(pile.drained)/max(1, f.Window.Seconds()))
		}
		if s := o.ofPile(pile, bursts, f, p); s != nil {
			list = append(list, s)
			bursts = slices.DeleteFunc(bursts, func(b burst) bool { return b.key == s.Key })
		}
	}
	for _, b := range bursts {
		paired := slices.ContainsFunc(list, func(s *Stampede) bool { return s.Key == b.key })
		switch {
		case paired:
		case f.Loss.Emptied() && o.endsSomePile(b): // all keys went at once, so timing cannot tell whose pile is whose
			list = append(list, &Stampede{Key: b.key, Clue: ByRewrite, Rebuilders: b.fills, Went: f.Loss.At, Back: b.back})
		case wasRebuilt(b, f, p):
			list = append(list, &Stampede{Key: b.key, Clue: ByFills, Rebuilders: b.fills, Went: b.went, Back: b.back, Loss: b.loss})
			held += float64(b.fills) / max(1, f.Window.Seconds())
		}
	}
	for _, s := range list {
		o.bursts.confirm(s.Key)
	}
	slices.SortStableFunc(list, func(a, b *Stampede) int { return cmp.Or(cmp.Compare(b.Clue, a.Clue), b.Rebuilders-a.Rebuilders) })
	return list, held
}

// endsSomePile reports whether the burst came late enough to be the fills of one of the piles. A tag's set is written from the first moment.
func (o *Observer) endsSomePile(b burst) bool {
	return !b.common && !keyname.Guarded(b.key) && slices.ContainsFunc(o.piles, func(p *Pile) bool {
		return p.Copies != nil && p.Copies.Peak >= least.Pile && b.back.Sub(p.Copies.Since) >= max(least.Slow, p.Copies.longest/2)
	})
}

// ofPile returns nil unless the cache shows something of the pile, and this poll has news of it.
func (o *Observer) ofPile(pile *Pile, bursts []burst, f *Facts, p *profile.Profile) *Stampede {
	c := pile.Copies
	s, known := search{c, pile, f, p, &o.bursts, f.Recent.Patterns(), &f.Recent.Newest().Detail}, c.Clue
	if c.Clue == NoClue && c.Peak >= least.Pile {
		s.amongCounters()
	}
	s.amongLookups(o.Recalled)
	s.amongReads()
	s.amongMisses()
	s.amongReturns()
	b := s.amongBursts(bursts)
	found := &Stampede{Key: c.Key, Clue: c.Clue, Pile: pile, Running: !pile.ended, Rebuilders: c.Peak, Went: c.Since}
	if b != nil {
		found.Rebuilders, found.Back, found.Loss = max(c.Peak, b.fills), b.back, b.loss
		if b.went.After(c.Since.Add(-lossToRead - c.vague)) {
			found.Went = b.went
		}
	}
	if c.Clue == NoClue || c.Peak < least.Pile && found.Rebuilders < least.Rebuilders || pile.ended && b == nil && c.Clue == known {
		return nil
	}
	return found
}

// wasRebuilt reports whether the database shows the reads for a burst that was over between two polls.
// When a jam lets go, the requests behind it rebuild other keys together, and that is the jam's doing.
func wasRebuilt(b burst, f *Facts, p *profile.Profile) bool {
	const (
		// sureSilence, in the mean gaps of the burst after it, comes by chance once in 160,000 writes.
		sureSilence = 12
		// A small pool takes its rebuilds in turns, but a burst that lasts this many silences is other work.
		longestBurst = 8
	)
	w := f.Recent.Since(b.went)
	if b.fills < least.Rebuilders || b.common || b.went.IsZero() || len(w) == 0 || !f.Learned || f.Jammed || keyname.Guarded(b.key) {
		return false
	}
	silence, lasted, fills := b.back.Sub(b.went), b.last.Sub(b.back), float64(b.fills)
	if lasted > longestBurst*silence || !ranMeanwhile(w, b) {
		return false
	}
	reads := total(p.Rise(signal.Reads, w), w)
	// Callers that wait for the rebuild ask for nothing else.
	reads.Usual *= 1 - max(0, p.Fall(signal.Lookups, w).Extra()/max(1, p.Level(signal.Lookups).Median()))
	// The reads that filled other keys are not its own: a tag's set is written with each of them.
	if others := total(p.Rise(signal.Written, w), w); others.Clear(least.Likely, 0) {
		reads = reads.Less(others.Extra())
	}
	if f.Empties.Clear(least.Apparent, 0) {
		reads = reads.Less(f.Empties.Extra() * w.Seconds())
	}
	if b.asked || fills > sureSilence && silence.Seconds()*(fills-1) >= sureSilence*lasted.Seconds() {
		return !reads.OK || reads.Extra()+least.Apparent*reads.Sigma >= least.Half*fills
	}
	return reads.Clear(least.Likely, least.Half*fills)
}

// ranMeanwhile reports whether each poll that fell well inside a key's silence, or among its writes, found reads running that began with it.
// A queue that gets busy after a pause has no such reads.
func ranMeanwhile(w signal.Window, b burst) bool {
	gap := b.last.Sub(b.back) / time.Duration(b.fills)
	for _, r := range w.Since(b.went.Add(min(b.back.Sub(b.went)/2, time.Second))) {
		writing := !b.asked && r.At.Before(b.last.Add(3*gap)) && r.At.Sub(b.back) > least.Slow
		if (r.At.Before(b.back) || writing) && r.Detail.Processes != nil && !slices.ContainsFunc(r.Detail.Processes.Running, func(p triage.Pile) bool {
			return signal.IsRead(p.Shape) && p.ShapeCount > 1 && (p.Began.IsZero() || p.Began.After(b.went.Add(-lossToRead)))
		}) {
			return false
		}
	}
	return true
}
