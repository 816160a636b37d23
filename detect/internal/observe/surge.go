package observe

import (
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// A window is two of these halves. The longer ones are for low rates, where a second holds too little to judge by.
var halves = []time.Duration{time.Second, 2 * time.Second, 4 * time.Second}

const (
	// newFamilyAge is how long a family counts as new. It is longer than a finding takes to open.
	newFamilyAge = 12 * time.Second
	maxRises     = 8
)

// Surge is how a window differs from the usual.
type Surge struct {
	Window signal.Window

	Reads, IndexLookups, DBWrites signal.Excess
	// Empties are the reads that found nothing, by the best witness that the server has.
	Empties Empties
	// Statements are the reads that rose, by most first.
	Statements []StatementRise

	Misses, Lookups, Fills, NewKeys            signal.Excess
	Expired, Evicted                           signal.Excess
	Written, Repeats, Changes                  signal.Excess
	RedisRejected, RefusedWrites, FailedWrites signal.Excess

	// How far these have fallen.
	LostHits, LostLookups, LostReads signal.Excess
}

// Work is the extra reads, or the extra rows that they look up if those stand out more: one IN list may stand for many keys.
func (s *Surge) Work() signal.Excess {
	if s.Reads.Extra() > 0 && s.IndexLookups.Z() > s.Reads.Z() {
		return s.IndexLookups
	}
	return s.Reads
}

// Queued is the extra writes to a few keys that no new entry goes with, as a queue gets for each job. A tag's set gets one for each entry.
func (s *Surge) Queued() float64 {
	switch {
	case !s.Repeats.OK && s.Changes.Clear(least.Likely, 0):
		return max(0, s.Changes.Extra()-2*max(0, s.Fills.Extra())) // a fill may set a TTL too
	case !s.Repeats.Clear(least.Likely, 0):
		return 0
	}
	entries := max(0, s.NewKeys.Extra())
	if s.Written.Clear(least.Likely, 0) { // keys that expire are heard too
		entries = max(entries, min(s.Written.Extra(), s.Fills.Extra()))
	}
	return max(0, s.Repeats.Extra()-entries)
}

// Chores is the extra reads a second of the statements that are a job's, and find their rows.
func (s *Surge) Chores() (reads float64) {
	for _, st := range s.Statements {
		if st.Chore && st.FindsRows {
			reads += st.More.Extra()
		}
	}
	return reads
}

func measure(w signal.Window, p *profile.Profile) Surge {
	rise, fall := func(s signal.Signal) signal.Excess { return p.Rise(s, w) }, func(s signal.Signal) signal.Excess { return p.Fall(s, w) }
	s := Surge{
		Window: w, Reads: rise(signal.Reads), IndexLookups: rise(signal.IndexLookups), DBWrites: rise(signal.DBWrites),
		Misses: rise(signal.Misses), Lookups: rise(signal.Lookups), Fills: rise(signal.Fills), NewKeys: rise(signal.Created),
		Expired: rise(signal.Expired), Evicted: rise(signal.Evicted), RedisRejected: rise(signal.RedisRejected), RefusedWrites: rise(signal.RefusedWrites),
		Written: rise(signal.Written), Repeats: rise(signal.Repeats), Changes: rise(signal.Changes), FailedWrites: rise(signal.FailedWrites),
		Statements: statementRises(w, p),
		LostHits:   fall(signal.Hits), LostLookups: fall(signal.Lookups), LostReads: fall(signal.Reads),
	}
	s.Empties = empties(&s, p)
	if s.Reads.Crept || s.Misses.Crept || s.Empties.Crept {
		s.sinceLongAgo(p)
	}
	return s
}

// sinceLongAgo measures a creep. The signs compare signals with each other, so all must start from the same time.
func (s *Surge) sinceLongAgo(p *profile.Profile) {
	for _, e := range []*signal.Excess{&s.Reads, &s.IndexLookups, &s.DBWrites, &s.Misses, &s.Lookups, &s.Fills, &s.NewKeys, &s.Expired, &s.Evicted, &s.Empties.Excess} {
		*e = e.SinceLongAgo()
	}
	if hits := s.Window.Mean(signal.Hits); s.Misses.Crept && hits.OK {
		s.LostHits = p.Level(signal.Hits).LongFall(hits.V, s.Window.Seconds())
	}
}

// lead is the excess that stands out most, of MySQL's if that is watched.
func (s *Surge) lead() func(*Surge) signal.Excess {
	switch {
	case !s.Reads.OK || s.Window.Newest().Unwatched:
		return func(s *Surge) signal.Excess { return s.Misses }
	case s.Empties.Z() > s.Reads.Z():
		return func(s *Surge) signal.Excess { return s.Empties.Excess }
	}
	return func(s *Surge) signal.Excess { return s.Reads }
}

// surge looks no further back than a loss of all keys, which may be nil.
func surge(recent signal.Window, p *profile.Profile, loss *Loss) (whole, earlier, later Surge) {
	var first, second signal.Window
	var shortest Surge
	for i, half := range halves {
		a, b := recent.Halves(half)
		if i > 0 && loss.Emptied() && len(recent.Since(loss.At)) < len(a)+len(b) {
			break
		}
		s := measure(recent.Polls(len(a)+len(b)), p)
		lead := s.lead()
		if i == 0 {
			shortest = s
		} else if lead(&shortest).Under(lead(&s).Extra()) || lead(&s).Z() <= whole.lead()(&whole).Z() {
			continue // what the longer window shows is over, or is no clearer
		}
		whole, first, second = s, a, b
		if lead(&s).Z() >= least.Sure {
			break
		}
	}
	return whole, measure(first, p), measure(second, p)
}

// StatementRise is how one kind of SELECT differs from its usual self.
type StatementRise struct {
	triage.Statement
	More, Empties signal.Excess // of its calls
	// Familiar says that it runs all the time in calm, and FindsRows that it has ever been seen to send a row.
	Familiar, FindsRows bool
	// Senders is how many connections were seen to send it.
	Senders triage.Value
	// Chore says that it rose on a job's few connections, and is not known to fill the cache.
	Chore bool
}

func statementRises(w signal.Window, p *profile.Profile) (rises []StatementRise) {
	if !p.CountsStatements() {
		return nil
	}
	list, seconds := w.Statements()
	traffic := w.Mean(signal.Hits).V
	for _, now := range list {
		if !signal.IsRead(now.Shape) {
			continue
		}
		usual := p.Statement(now.Shape)
		rise := StatementRise{
			Statement: now, Familiar: usual.Calls.Median() > 0, FindsRows: usual.FindsRows() || now.Rows > 0,
			Senders: w.Newest().Detail.Activity.Of(now.Shape).Senders(),
			More:    usual.Calls.Rise(now.Calls, trafficIf(usual.Calls.Known(), traffic), seconds), Empties: usual.Empty.Rise(usual.EmptyCalls(now), trafficIf(usual.Empty.Known(), traffic), seconds),
		}
		rise.Chore = rise.FromJob() && rise.More.Clear(least.Likely, least.Extra) && p.Filled(now.Shape) == nil
		rises = rank(rises, rise, maxRises, StatementRise.extra)
	}
	return rises
}

func (s StatementRise) extra() float64 { return max(s.More.Extra(), s.Empties.Extra()) }

// trafficIf keeps a level that was never learned, and so is 0 at any traffic, from being scaled.
func trafficIf(known bool, traffic float64) float64 {
	if known {
		return traffic
	}
	return 0
}

// FromJob reports whether it was seen to come on too few connections to be the visitors'.
func (s StatementRise) FromJob() bool { return s.Senders.OK && s.Senders.V < least.Senders }
