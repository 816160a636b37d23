package drill

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// minRefilled keys are needed to say how their TTLs are spread.
const minRefilled = 10

func (r *run) beginAvalanche(ctx context.Context) (err error) {
	if err := r.checkExisting(ctx); err != nil {
		return err
	}
	if err := r.tryPage(ctx, cmp.Or(r.existing, coldKeys(r.cohort)[0].id)); err != nil {
		return err
	}
	planned := len(r.cohort)
	r.cohort, err = r.servedKeys(ctx)
	if err != nil {
		return err
	}
	if len(r.cohort) < minCount {
		return triage.Refuse("drill.stop.few-served", triage.Count(len(r.cohort)), triage.Count(planned))
	}
	r.cold = coldKeys(r.cohort)
	// A page that counts its visits in the key changes it here, and so saves it from removal.
	if err := r.tryPage(ctx, r.cold[0].id); err != nil {
		return err
	}
	return r.proveRefill(ctx)
}

// servedKeys asks for each key's page, and keeps those that answer well: the rest are null markers, or not this URL's.
// It takes a few at a time, so that no visitor has long to write to a key between its fill and the look at its value.
func (r *run) servedKeys(ctx context.Context) (served []key, err error) {
	from, err := r.read(ctx)
	if err != nil {
		return nil, err
	}
	end, requests := time.Now().Add(r.opts.Step+r.opts.MaxP99), 0
	for batch := range slices.Chunk(r.cohort, valuesAtOnce) {
		if time.Now().After(end) {
			break
		}
		more, err := r.serve(ctx, batch)
		if err != nil {
			return served, err
		}
		served = append(served, more...)
		requests += len(batch)
		w, err := r.since(ctx, from)
		if err := cmp.Or(err, r.checkWrites(w, requests)); err != nil {
			return served, err
		}
	}
	return served, nil
}

func (r *run) serve(ctx context.Context, keys []key) (served []key, err error) {
	if r.uncached {
		keys, err = r.absentOf(ctx, keys)
		if err != nil {
			return nil, err
		}
	}
	statuses, err := r.visit(ctx, idsOf(keys), r.opts.requestTimeout())
	if err != nil {
		return nil, err
	}
	for i, status := range statuses {
		if r.plausible(status) {
			served = append(served, keys[i])
		}
	}
	if !r.uncached {
		return served, nil
	}
	r.touched = true
	return r.noteFills(ctx, served)
}

// removeCohort deletes the keys together. Any that the application has changed stays, and leaves the cohort.
func (r *run) removeCohort(ctx context.Context) error {
	answers, err := r.write(ctx, lists.Map(r.cohort, func(k key) keyspace.Call { return r.expiry(k, longAgo()) })...)
	if err != nil {
		return err
	}
	var removed, spared []key
	for i, answer := range answers {
		if answer == keyspace.Done || answer == keyspace.Absent {
			removed = append(removed, r.cohort[i])
		} else {
			spared = append(spared, r.cohort[i])
		}
	}
	r.cohort = removed
	if len(removed) < minCount {
		return triage.Refuse("drill.stop.changed", triage.Key(spared[0].Key))
	}
	return nil
}

// restoreExpiries undoes the wave that keys refilled together would make. Those that the drill had filled go again.
func (r *run) restoreExpiries(ctx context.Context) error {
	var calls []keyspace.Call
	for _, k := range r.cohort {
		if r.uncached {
			calls = append(calls, r.expiry(k, longAgo()))
		} else if time.Until(k.Expires) >= time.Second {
			calls = append(calls, r.expiry(k, k.Expires))
		}
	}
	_, err := r.write(ctx, calls...)
	return err
}

// avalancheStep lets the load loose as soon as the cohort is gone. It counts until
// each key has been asked for once, or the step's time is up: later requests are hits, or retries.
func (r *run) avalancheStep(ctx context.Context, s *Step) error {
	if err := r.removeCohort(ctx); err != nil {
		return err
	}
	began := time.Now()
	whole, err := r.underLoad(ctx, s, idsOf(r.cohort), func(l *load) error {
		for l.sent.Load() < int64(max(len(r.cohort), s.Concurrency)) && time.Since(began) < r.opts.Step {
			if err := pause(ctx, time.Millisecond); err != nil {
				return err
			}
		}
		return nil
	})
	s.Reads, s.Units = r.quiet.excess(whole, reads), min(s.Requests, len(r.cohort))
	if err != nil {
		return err
	}
	refilled, err := r.look(ctx, r.cohort[:s.Units])
	// With one fixed TTL, the new deadlines lie no further apart than the refills did.
	s.Together = densestShare(refilled, time.Since(began)+time.Second)
	if err != nil {
		return err
	}
	return r.restoreExpiries(ctx) // Now, since a drill that is killed has no end.
}

// densestShare is the largest share of the existing keys that expire within width of one another.
func densestShare(keys []key, width time.Duration) triage.Value {
	var deadlines []time.Time
	for _, k := range keys {
		if !k.Expires.IsZero() {
			deadlines = append(deadlines, k.Expires)
		}
	}
	if len(deadlines) < minRefilled {
		return triage.Value{}
	}
	slices.SortFunc(deadlines, time.Time.Compare)
	most, from := 0, 0
	for to, deadline := range deadlines {
		for deadline.Sub(deadlines[from]) > width {
			from++
		}
		most = max(most, to-from+1)
	}
	return triage.Of(float64(most) / float64(len(deadlines)))
}

func idsOf(keys []key) []string { return lists.Map(keys, func(k key) string { return k.id }) }
