package kill

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/act/proof"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Waits are counted in looks (one poll of the keys and the process list), so that they grow when the servers are slow.
const (
	lookEvery = 100 * time.Millisecond
	// controlLooks show what the keys hold while nothing is killed.
	controlLooks = 3
	// settleLooks are how long a request is given to write its key, once its read has ended.
	settleLooks = 10
	// maxLooks bound the wait for a killed read to end.
	maxLooks = 100
	// maxTrials allow for one read that finishes just as another is killed.
	maxTrials = 2
	// maxRemovals of one value outlast the killed requests that write it. One that still comes back is a real read's.
	maxRemovals = 10
)

// watch tells what killed requests write from what the others do. Redis does not say who wrote a key, so it goes by which reads have ended.
type watch struct {
	watched
	*round
	trusted map[stamp]bool // values that no killed request wrote
	largest map[string]int // of each key's trusted values, in bytes
	filled  bool           // at the last look a key held a value that is no marker
	doubted map[stamp]int  // how often each value has been taken out after the round
}

// stamp is one value of one key.
type stamp struct {
	keyspace.Location
	digest string
}

// value is what a key was seen to hold.
type value struct {
	stamp
	size   int
	marker bool
}

func newWatch(keys watched, k *round) *watch {
	return &watch{watched: keys, round: k, trusted: map[stamp]bool{}, largest: map[string]int{}, doubted: map[stamp]int{}}
}

// look returns the values that are not trusted. It reads the keys first, so that a read that led to one has been seen to end.
func (w *watch) look(ctx context.Context) (untrusted []value, err error) {
	if err := cure.Pause(ctx, lookEvery); err != nil {
		return nil, err
	}
	entries, err := w.run.Fleet.Values(ctx, w.places)
	if err != nil {
		return nil, err
	}
	w.filled = false
	for _, e := range entries {
		v := value{stamp: stamp{e.Location, e.Kind}, size: e.Value.Size()}
		switch e.Kind {
		case "none":
			continue
		case "string":
			v.digest, v.marker = e.Value.Digest(), slices.Contains(w.markers, e.Value.Parts[0])
		case "hash":
			v.digest = e.Value.Digest()
		}
		w.filled = w.filled || !v.marker
		if !w.trusted[v.stamp] {
			untrusted = append(untrusted, v)
		}
	}
	return untrusted, w.follow(ctx)
}

func (w *watch) trust(v value) {
	w.trusted[v.stamp] = true
	w.largest[v.Key] = max(w.largest[v.Key], v.size)
}

// explained reports whether a read that was not killed has ended lately, and so may have written a key.
func (w *watch) explained() bool { return w.sinceFinish <= settleLooks }

func (w *watch) takeOut(ctx context.Context, v value) error {
	_, err := w.run.Fleet.WriteOne(ctx, keyspace.Discard(v.Location, v.digest))
	return err
}

// checkReach makes sure that a value could be taken out, and that the nodes being watched are still the primaries.
func (w *watch) checkReach(ctx context.Context) error {
	for _, at := range w.places {
		absent, err := at.Node.Cache.Locate(at.Key + "\x00")
		if err != nil {
			return err
		}
		if _, err := w.run.Fleet.Write(ctx, keyspace.TryDiscard(absent), keyspace.Discard(at, "no such digest")); err != nil {
			return err
		}
	}
	return nil
}

// try kills one read of each pile, and fails unless the keys are then left alone.
func (w *watch) try(ctx context.Context) error {
	if err := w.checkReach(ctx); err != nil {
		return triage.Refuse("cure.no.watch", triage.Sub(w.run.Explain(err)))
	}
	var written string
	for range maxTrials {
		if err := w.control(ctx); err != nil {
			return err
		}
		killErr := w.killYoungest(ctx)
		var err error
		// Not even a stop may leave a failure in the cache.
		written, err = w.afterTrial(context.WithoutCancel(ctx))
		if err != nil {
			return err
		}
		if killErr != nil || written == "" {
			return killErr
		}
	}
	return triage.Refuse("cure.no.writer-unknown", triage.Key(written))
}

// control trusts what the keys hold while nothing is killed. Values that keep changing would hide a failure.
func (w *watch) control(ctx context.Context) error {
	changes := map[string]int{}
	for range controlLooks {
		untrusted, err := w.look(ctx)
		if err != nil {
			return err
		}
		for _, v := range untrusted {
			w.trust(v)
			changes[v.Key]++
			if changes[v.Key] == controlLooks {
				return triage.Refuse("cure.no.refilling", triage.Key(v.Key))
			}
		}
	}
	return nil
}

// afterTrial takes out what is written while the killed requests end. It returns a key that
// either they or another request wrote, and fails if it can only have been they.
func (w *watch) afterTrial(ctx context.Context) (written string, err error) {
	var verdict error
	takenOut := map[stamp]bool{}
	err = w.settle(ctx, func(ctx context.Context, v value) error {
		if takenOut[v.stamp] && w.explained() { // Only one request was killed, so another wrote it this time.
			w.trust(v)
			return nil
		}
		if !w.explained() {
			w.run.CachesFailures.Store(true)
			verdict = triage.Refuse("cure.no.caches-failures", triage.Key(v.Key))
		}
		takenOut[v.stamp], written = true, v.Key
		return w.takeOut(ctx, v)
	})
	if err != nil {
		return "", err
	}
	return written, verdict
}

// settle looks until the killed reads have ended and their requests have had time to write.
func (w *watch) settle(ctx context.Context, handle func(context.Context, value) error) error {
	for looks, quiet := 0, 0; quiet < settleLooks; looks++ {
		if looks == maxLooks {
			return triage.Refuse("cure.no.kill-lingers", cure.SomeKeys(w.keys))
		}
		if err := w.lookAnd(ctx, handle); err != nil {
			return triage.Refuse("cure.no.watch-lost", cure.SomeKeys(w.keys), triage.Sub(w.run.Explain(err)))
		}
		if len(w.dying) == 0 {
			quiet++
		}
	}
	return nil
}

// lookAnd handles the values that it has seen even if the database then fails to answer.
func (w *watch) lookAnd(ctx context.Context, handle func(context.Context, value) error) error {
	untrusted, err := w.look(ctx)
	for _, v := range untrusted {
		if err := handle(ctx, v); err != nil {
			return err
		}
	}
	return err
}

// sift trusts or takes out a value that is written after the round. The trial may
// have missed a failure, as when its request was slow or its client had gone.
func (w *watch) sift(ctx context.Context, v value) error {
	looksWhole := !v.marker && 2*v.size >= w.largest[v.Key]
	switch {
	case w.explained() && looksWhole && w.doubted[v.stamp] == 0:
		w.trust(v)
	case w.doubted[v.stamp] < maxRemovals:
		w.doubted[v.stamp]++
		return w.takeOut(ctx, v)
	}
	return nil
}

// judge goes on watching while the load is measured. A kill has worked only if a key then holds a value that is trusted.
func (w *watch) judge(load proof.Judge) proof.Judge {
	return func(ctx context.Context) (outcome triage.Outcome, text triage.Msg) {
		var measured atomic.Bool
		var measuring sync.WaitGroup
		measuring.Go(func() {
			outcome, text = load(ctx)
			measured.Store(true)
		})
		var err error
		for err == nil && !measured.Load() {
			err = w.lookAnd(ctx, w.sift)
		}
		measuring.Wait()
		if err == nil {
			err = w.checkReach(ctx)
		}
		switch {
		case len(w.doubted) > 0:
			return triage.CannotTell, triage.M("cure.proof.kill-doubted", cure.SomeKeys(w.keys))
		case outcome != triage.Worked:
			return outcome, text
		case err != nil:
			return triage.CannotTell, triage.M("cure.no.watch-lost", cure.SomeKeys(w.keys), triage.Sub(w.run.Explain(err)))
		case !w.filled:
			return triage.CannotTell, triage.M("cure.proof.kill-unfilled", triage.Sub(text), cure.SomeKeys(w.keys))
		}
		return outcome, text
	}
}

// judgeUnwatched never says "worked", since the load also falls when a failure is cached.
func judgeUnwatched(load proof.Judge) proof.Judge {
	return func(ctx context.Context) (triage.Outcome, triage.Msg) {
		outcome, text := load(ctx)
		if outcome == triage.Worked {
			return triage.CannotTell, triage.M("cure.proof.kill-unwatched", triage.Sub(text))
		}
		return outcome, text
	}
}
