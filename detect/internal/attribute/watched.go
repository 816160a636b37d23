package attribute

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// watchedKey is a key that has had a stampede.
type watchedKey struct {
	triage.WatchedKey
	clock     time.Duration // of the last sign of one
	back      bool          // it has been filled since the last one began
	period    time.Duration // between the last two; 0 after the first
	loss      loss
	deadlines []deadline // the latest that were seen
}

type deadline struct{ seen, expires time.Time }

// loss is how a key vanished.
type loss uint8

const (
	lostSomehow loss = iota
	lostToExpiry
	lostToDelete
)

const (
	maxWatched   = 16
	maxDeadlines = 8
	watchFor     = time.Hour
	// Stampedes further apart than seriesWithin are no series, and closer than oneStampede are the same one.
	seriesWithin = 2 * time.Minute
	oneStampede  = 700 * time.Millisecond
	// A key that is read all the time is seen to go as it expires.
	punctual = 400 * time.Millisecond
	// lookUpEvery is how often a key's countdown is renewed once it is no longer in a series.
	lookUpEvery = 5 * time.Second
)

// watch notes a sign of a stampede on a key. It is another if the key has been back in between.
func (a *Attributor) watch(key string, st *observe.Stampede, recent signal.Window) *watchedKey {
	k, went := a.watched.Touch(key, maxWatched), st.Went
	k.Key, k.clock = key, recent.Newest().Clock
	apart := went.Sub(k.Last)
	if k.Stampedes > 0 && (!k.back || apart < oneStampede || went.Before(k.backAt())) {
		return k
	}
	if k.period = 0; k.Stampedes > 0 && apart < seriesWithin {
		k.period = apart.Round(100 * time.Millisecond)
	}
	k.Stampedes, k.Last, k.Rebuilders, k.back = k.Stampedes+1, went, 0, false
	k.loss = k.howLost(recent.Since(went.Add(-punctual)).Last(3*time.Second), st.Loss)
	return k
}

// backAt is when the key was first seen to exist after its last stampede began.
func (k *watchedKey) backAt() time.Time {
	if i := slices.IndexFunc(k.deadlines, func(d deadline) bool { return d.seen.After(k.Last) }); i >= 0 {
		return k.deadlines[i].seen.Add(-time.Second)
	}
	return k.Last
}

// howLost needs evidence: an event, the key's own deadline, or counters that leave only one way.
func (k *watchedKey) howLost(w signal.Window, heard triage.Loss) loss {
	before := slices.DeleteFunc(slices.Clone(k.deadlines), func(d deadline) bool { return !d.seen.Before(k.Last) })
	none := func(s signal.Signal) bool { return w.Mean(s) == triage.Of(0) }
	expiredEvent := heard == triage.LostToExpiry
	for _, r := range w {
		if r.Detail.Misses != nil {
			expiredEvent = expiredEvent || slices.ContainsFunc(r.Detail.Misses.Top, func(m triage.MissedKey) bool { return m.Key == k.Key && m.Loss == triage.LostToExpiry })
		}
	}
	switch n := len(before); {
	case expiredEvent, n > 0 && !before[n-1].expires.IsZero() && before[n-1].expires.Sub(k.Last) < punctual:
		return lostToExpiry
	case !none(signal.Deletes) && none(signal.Evicted) && none(signal.Expired), !none(signal.Deletes) && n > 0:
		return lostToDelete
	case none(signal.Deletes) && none(signal.Evicted) && !none(signal.Expired):
		return lostToExpiry
	}
	return lostSomehow
}

func (k *watchedKey) lost() triage.Msg {
	key, at := triage.Key(k.Key), triage.Clock(k.Last)
	switch k.loss {
	case lostToExpiry:
		return triage.M("breakdown.expired", key, at)
	case lostToDelete:
		return triage.M("breakdown.deleted", key, at)
	default:
		return triage.M("breakdown.vanished", key, at)
	}
}

// followWatched keeps each watched key's countdown.
func (a *Attributor) followWatched(f *observe.Facts) {
	now := f.Recent.Newest()
	for key, k := range a.watched.All() {
		if i := slices.IndexFunc(now.Detail.Lookups, func(l triage.Lookup) bool { return l.Key == key }); i >= 0 {
			l := now.Detail.Lookups[i]
			if k.Missing = !l.Exists; l.Exists {
				k.Expires, k.back = l.Expires, true
				k.deadlines = append(k.deadlines[max(0, len(k.deadlines)-maxDeadlines+1):], deadline{now.At, l.Expires})
			}
		}
		switch age := now.Clock - k.clock; {
		case age > watchFor:
			a.watched.Remove(key)
		case age < seriesWithin || now.Clock/lookUpEvery != (now.Clock-now.Span)/lookUpEvery:
			a.want.Keys = append(a.want.Keys, key)
		}
	}
}

// Watched lists the keys that have had stampedes, latest first.
func (a *Attributor) Watched() (list []triage.WatchedKey) {
	for _, k := range a.watched.All() {
		list = append(list, k.WatchedKey)
	}
	slices.SortStableFunc(list, func(a, b triage.WatchedKey) int { return b.Last.Compare(a.Last) })
	return list
}

// Period is the time between a key's last two stampedes, or 0.
func (a *Attributor) Period(key string) time.Duration {
	if k := a.watched.Get(key); k != nil {
		return k.period
	}
	return 0
}
