package compare

import (
	"context"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/export"
)

const (
	maxNames    = 1000 // of statements, and of families
	maxEpisodes = 200
	serverError = 5 // the class of status
)

// run is one side of a comparison, and what its window held.
type run struct {
	Source
	load     load
	from, to time.Time // of the window

	seconds, traffic float64 // in the polls that saw both servers
	// The keys in the first and the last quarter. One poll would catch a wave of expiries.
	firstKeys, lastKeys ratio
	expired             triage.Value // keys

	misses, reads, rows, failures ratio
	// The database's time is known from digests, and estimated from how many statements were running at each poll.
	timed, running ratio
	// Of each statement: its calls and time from digests, and its time as the process list showed it.
	calls, spent, sighted byName
	writes                byName // the key events of each family

	// These take in the warm-up too.
	episodes export.Episodes
	families map[string]*family
	fills    float64
	caches   []string
	patterns keyname.Set
}

func newRun(s Source) *run {
	r := &run{Source: s, episodes: export.Episodes{Limit: maxEpisodes}, families: map[string]*family{}}
	for _, counted := range []*ratio{&r.misses, &r.reads, &r.failures, &r.calls.all, &r.writes.all} {
		counted.grain = 1
	}
	r.running.grain, r.sighted.all.grain = s.Interval.Seconds(), s.Interval.Seconds()
	return r
}

// byName is a ratio for each statement or family. One that a reading does not list had none.
type byName struct {
	all     ratio // without amounts
	amounts map[string]*series
}

func (b *byName) add(name string, slot int, amount float64) {
	if b.amounts == nil {
		b.amounts = map[string]*series{}
	}
	if b.amounts[name] == nil && len(b.amounts) < maxNames {
		b.amounts[name] = &series{}
	}
	if s := b.amounts[name]; s != nil {
		s[slot] += amount
	}
}

func (b *byName) of(name string) *ratio {
	r := b.all
	if s := b.amounts[name]; s != nil {
		r.amount = *s
	}
	return &r
}

func (r *run) tally(ctx context.Context, unit Unit, warmUp, window time.Duration) error {
	if r.load.length() <= 0 {
		return nil
	}
	r.from = r.load.from.Add(warmUp)
	r.to = r.from.Add(window)
	// A fault that ends the load is named a few polls later.
	end := slices.MinFunc([]time.Time{r.To, r.load.to.Add(sustained * r.Interval)}, time.Time.Compare)
	return r.read(ctx, r.load.from, end, func(f *triage.Frame) {
		totals := f.Sample.Totals()
		r.episodes.Add(f, &totals)
		r.noteFamilies(f, &totals)
		if since := f.Sample.At.Sub(r.from); since > 0 && since <= window {
			r.count(&f.Sample, &totals, unit, min(int(slots*since.Seconds()/window.Seconds()), slots-1))
		}
	})
}

func (r *run) count(s *triage.Sample, totals *triage.Metrics, unit Unit, slot int) {
	lookups, seconds := lookupsIn(totals), s.Span.Seconds()
	if !lookups.OK || !totals[triage.DBReads].OK {
		return
	}
	rate := lookups.V
	if unit == Requests {
		rate = 0
		if s.Pages != nil {
			rate = s.Pages.Rate().V
			r.failures.add(slot, s.Pages.Share(serverError).V*rate*seconds, rate*seconds)
		}
	}
	r.seconds += seconds
	r.traffic += rate * seconds
	if expired := totals[triage.Expired]; expired.OK {
		r.expired = triage.Of(r.expired.V + expired.V*seconds)
	}
	r.countKeys(totals[triage.Keys], slot)
	add := func(to *ratio, m triage.Metric) {
		if totals[m].OK {
			to.add(slot, totals[m].V*seconds, rate*seconds)
		}
	}
	add(&r.reads, triage.DBReads)
	add(&r.rows, triage.DBRowsRead)
	add(&r.running, triage.Running)
	r.misses.add(slot, totals[triage.Misses].V*seconds, lookups.V*seconds)
	if s.Detail != nil {
		r.countStatements(s.Detail.Statements, slot, rate)
		r.countSightings(s.Detail.Activity, slot, rate, seconds)
		r.countWrites(s.Detail.Writes, slot, rate)
	}
}

func (r *run) countKeys(keys triage.Value, slot int) {
	switch {
	case !keys.OK:
	case slot < slots/4:
		r.firstKeys.add(slot, keys.V, 1)
	case slot >= slots*3/4:
		r.lastKeys.add(slot, keys.V, 1)
	}
}

func (r *run) countStatements(s *triage.Statements, slot int, rate float64) {
	if s == nil {
		return
	}
	seconds, spent := s.Span.Seconds(), s.Rest.Time
	for _, statement := range s.List {
		r.calls.add(statement.Shape, slot, statement.Calls*seconds)
		r.spent.add(statement.Shape, slot, statement.Time()*seconds)
		spent += statement.Time()
	}
	r.timed.add(slot, spent*seconds, rate*seconds)
	r.calls.all.add(slot, 0, rate*seconds)
	r.spent.all.add(slot, 0, rate*seconds)
}

func (r *run) countSightings(a *triage.Activity, slot int, rate, seconds float64) {
	if a == nil || a.Looks == 0 {
		return
	}
	for _, seen := range a.Shapes {
		r.sighted.add(seen.Shape, slot, seen.Time*seconds)
	}
	r.sighted.all.add(slot, 0, rate*seconds)
}

func (r *run) countWrites(w *triage.Writes, slot int, rate float64) {
	if w == nil || len(w.Prefixes) > 0 {
		return
	}
	for _, f := range w.Families {
		r.writes.add(f.Family, slot, float64(f.Events))
	}
	r.writes.all.add(slot, 0, rate*w.Span.Seconds())
}

// rate is the units of traffic a second.
func (r *run) rate() triage.Value { return triage.Of(r.traffic / r.seconds) }
