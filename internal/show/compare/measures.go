package compare

import (
	"math"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Measure is a quantity that is compared.
type Measure string

// The measures. Each but the hit rate can fail a comparison: caching one thing more may lower it, and spare the database.
const (
	HitRate  Measure = "hit_rate"
	Reads    Measure = "db_reads"
	Rows     Measure = "db_rows_read"
	Time     Measure = "db_seconds"
	Failures Measure = "failed_requests"
)

var floors = map[Measure]floor{
	HitRate:  {share: 0.1, least: 0.001, most: 1}, // of the misses
	Reads:    {share: 0.1, least: 0.001, most: 0.5},
	Rows:     {share: 0.5, least: 1, most: math.Inf(1)},
	Time:     {share: 1, least: 0.001, most: math.Inf(1)}, // a shared machine alone can make every statement slower by half
	Failures: {share: 0.5, least: 0.01, most: 0.1},
}

// measured is a row of the comparison. For the hit rate its difference is that of the misses.
type measured struct {
	Measure
	difference
	estimated bool
}

func (m measured) verdict() Change { return m.change(floors[m.Measure]) }

// shown is the verdict, or for the hit rate its direction.
func (m measured) shown() Change {
	if m.Measure == HitRate {
		m.before, m.after = m.after, m.before
		return m.verdict().direction()
	}
	return m.verdict()
}

func (m measured) name() triage.Arg {
	return triage.Sub(triage.M("compare.measure." + triage.Phrase(m.Measure)))
}

func (c *Comparison) compareMeasures() (list []measured) {
	add := func(m Measure, before, after *ratio, estimated bool) {
		if d, ok := differ(before, after); ok {
			list = append(list, measured{m, d, estimated})
		}
	}
	b, a := c.before, c.after
	add(HitRate, &b.misses, &a.misses, false)
	add(Reads, &b.reads, &a.reads, false)
	add(Rows, &b.rows, &a.rows, false)
	if b.isTimed() && a.isTimed() {
		add(Time, &b.timed, &a.timed, false)
	} else {
		add(Time, &b.running, &a.running, true)
	}
	add(Failures, &b.failures, &a.failures, false)
	return list
}

// isTimed is false for a history, which keeps the digests of a few polls, and those mostly of its incidents.
func (r *run) isTimed() bool {
	return r.timed.readings >= leastReadings && r.timed.traffic.sum() >= seenShare*r.traffic
}

func (c *Comparison) measure(wanted Measure) measured {
	for _, m := range c.measures {
		if m.Measure == wanted {
			return m
		}
	}
	return measured{Measure: wanted}
}
