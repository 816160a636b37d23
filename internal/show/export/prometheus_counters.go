package export

import (
	"maps"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// counters add up every poll, since a scrape sees only one poll in many.
type counters struct {
	totals   triage.Metrics // not OK while the rate is not measured: a counter that stood still would read as no traffic
	states   StateTimes
	opened   map[findingClass]float64
	openedAs map[string][]findingClass // for each open finding, so that one which wavers counts once in a class
}

func newCounters() counters {
	return counters{states: StateTimes{}, opened: map[findingClass]float64{}}
}

func (c *counters) add(f *triage.Frame) {
	for m, rate := range f.Sample.Totals() {
		// The keys created are worked out from a difference, and are negative in a flush.
		if m := triage.Metric(m); m.Unit() == triage.PerSecond && m != triage.Born {
			c.totals[m] = triage.Value{V: c.totals[m].V + max(rate.Or(0), 0)*f.Sample.Span.Seconds(), OK: rate.OK}
		}
	}
	c.states[f.Verdict.State] += f.Sample.Span

	openedAs := map[string][]findingClass{}
	for _, found := range f.Verdict.Findings {
		classes, class := c.openedAs[found.ID], classOf(found)
		if !slices.Contains(classes, class) {
			classes = append(classes, class)
			c.opened[class]++
		}
		openedAs[found.ID] = classes
	}
	c.openedAs = openedAs
}

// clone copies what is served.
func (c *counters) clone() counters {
	return counters{totals: c.totals, states: maps.Clone(c.states), opened: maps.Clone(c.opened)}
}

func (e exposition) counters(c *counters) {
	for _, class := range findingClasses {
		e.put(prometheus.CounterValue, "findings_opened_total", "Findings that opened as this kind and severity, or changed to it.", c.opened[class], class.labels()...)
	}
	for _, s := range States {
		e.put(prometheus.CounterValue, "state_seconds_total", "The time spent in this state.", c.states[s].Seconds(), "state", string(s))
	}
	for m, total := range c.totals {
		if name := triage.Metric(m).Name(); total.OK {
			e.put(prometheus.CounterValue, name+"_total", "The "+name+" of every poll, over all nodes; absent while not measured.", total.V)
		}
	}
}
