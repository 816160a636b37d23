package advice

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// The process list gives a rough figure, so a statement must take more of the database's time than one with a digest.
	leastBusy      = 0.1
	leastBusyShare = 0.3
	leastSightings = 12
	// Visitors' statements are seen again within sightingGap, and are younger than jobAge.
	sightingGap = 15 * time.Second
	jobAge      = 2 * time.Second
)

// running is what the process list shows of the database's time. It stands in for the digests that a server lacks.
type running struct {
	all      subjects[runningShape]
	total    mean // statements that run at once
	lookedAt time.Duration
	reads    demand // all of the database's
}

type runningShape struct {
	query     triage.Query
	seenAt    time.Duration
	sightings int // looks that caught it
	count     mean
	lately    mean // above zero within sightingGap of a sighting
}

func (r *running) learn(s *triage.Sample, totals *triage.Metrics, calm time.Duration) {
	if totals[triage.DBReads].OK && totals[triage.Misses].OK {
		r.reads.add(totals[triage.DBReads].V, totals[triage.Misses].V, totals[triage.Hits].V, s.Span)
	}
	if s.Detail == nil || s.Detail.Processes == nil {
		return
	}
	span := min(calm-r.lookedAt, sightingGap)
	r.lookedAt = calm
	counts, total := map[*runningShape]float64{}, float64(s.Detail.Processes.Unread)
	for _, shape := range s.Detail.Processes.Shapes {
		total += float64(shape.Count)
		if shape.Oldest < jobAge {
			counts[r.seen(shape.Shape, calm)] = float64(shape.Count - shape.Locked)
		}
	}
	r.total.add(total, span)
	for _, one := range r.all {
		one.count.add(counts[one], span)
		one.lately.add(max(0, (one.seenAt+sightingGap-calm).Seconds()), span)
	}
	r.all.forget(func(one *runningShape) bool { return calm-one.seenAt > forgetAfter })
}

func (r *running) seen(shape string, calm time.Duration) *runningShape {
	one := r.all.of(shape)
	if one.query.Shape == "" {
		one.query = cacheable(triage.Statement{Shape: shape})
	}
	one.seenAt = calm
	one.sightings++
	return one
}

// uncountedReads are those that no digest names.
func (f *facts) uncountedReads() float64 {
	reads := f.dbReads.rate()
	for _, name := range f.statements.all.names() {
		if s := f.statements.all[name]; s.query.Table != "" {
			reads -= s.calls.rate()
		}
	}
	return reads
}

// someReadsPassTheCache is false where each miss runs several statements, since they then vary together.
func (f *facts) someReadsPassTheCache() bool {
	_, most := f.running.reads.misses.shared()
	return f.misses.known() && f.uncountedReads() > moreThanMisses*f.misses.rate() && (most < 1 || f.running.reads.followsHits())
}

// busyStatements have no digest, and so no count of calls to compare with the misses. Their words claim no more than that.
func busyStatements(f *facts) (found []proposal) {
	if !f.someReadsPassTheCache() {
		return nil
	}
	for shape, s := range f.running.all {
		part := min(1, share(s.count.rate(), f.running.total.rate()))
		steady := s.sightings >= leastSightings && s.lately.steady() && f.calm-s.seenAt < stillRuns
		if s.query.Table == "" || f.statements.all[shape] != nil || !steady || s.count.rate() < leastBusy || part < leastBusyShare {
			continue
		}
		found = append(found, proposal{shape, triage.Item{
			Summary: triage.M("advice.busy", triage.Name(s.query.Table)),
			Saves:   triage.M("advice.busy.saves"),
			Evidence: []triage.Msg{
				triage.M("advice.busy.seen", triage.Count(s.sightings), triage.Percent(part)),
				triage.M("advice.busy.reads", triage.Rate(f.dbReads.rate()), triage.Rate(f.misses.rate())),
			},
			Fix:     triage.M("advice.busy.fix"),
			Weight:  20 + 30*part + 10*min(1, s.count.rate()),
			Queries: []triage.Query{s.query},
		}})
	}
	return found
}
