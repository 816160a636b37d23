package compare

import (
	"math"
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	leastPolls   = 20
	leastTraffic = 300
	// Both servers must have been seen in seenShare of the window.
	seenShare = 0.75

	// Rates within sameLoad of each other count as equal, and those beyond likeLoad as unlike.
	sameLoad, likeLoad = 1.05, 1.25
	likeLength         = 1.5
)

// For a run to pass, the noise must rule out a hiddenRise in reads, and there must be no likelyRise.
var (
	hiddenRise = floor{share: 0.5, least: 0.02, most: math.Inf(1)}
	likelyRise = floor{share: 0.2, least: 0.01, most: 1}
)

// unusable says why the runs cannot be measured, if they cannot.
func (c *Comparison) unusable() triage.Msg {
	for _, r := range c.runs() {
		if r.load.length() <= 0 {
			return triage.M("compare.idle", c.side(r))
		}
	}
	for _, r := range c.runs() {
		switch {
		case c.window < leastPolls*r.Interval:
			return triage.M("compare.short", triage.Count(int(c.window/r.Interval)), triage.Count(leastPolls))
		case r.seconds < seenShare*c.window.Seconds():
			return triage.M("compare.blind", c.side(r), triage.Percent(r.seconds/c.window.Seconds()))
		case r.traffic < leastTraffic:
			return triage.M("compare.light", c.side(r), triage.Count(math.Round(r.traffic)), c.units(), triage.Count(leastTraffic))
		}
	}
	return triage.Msg{}
}

// judge lets a result stand in spite of unlike runs only if their unlikeness worked against it.
func (c *Comparison) judge() (Verdict, triage.Msg) {
	harder, easier := c.harderFor(c.after, c.before), c.harderFor(c.before, c.after)
	worse, better := c.changed(Worse), c.changed(Better)
	worse = append(worse, c.cutTTLs()...)
	// In a run that is already in trouble, which other findings open is partly chance.
	faults, wasCalm := c.newFaults(), !slices.ContainsFunc(c.findings, func(f findingRow) bool { return f.before.isFault() })
	if wasCalm || len(worse) > 0 {
		worse = append(worse, faults...)
	}
	doubtful := slices.IndexFunc(c.measures, measured.isDoubtful)
	switch {
	case len(worse) > 0 && harder.Empty():
		return Regressed, joined(worse)
	case !easier.Empty():
		return Inconclusive, easier
	case !harder.Empty() && (len(worse) > 0 || len(better) == 0):
		return Inconclusive, harder
	case len(faults) > 0:
		return Inconclusive, triage.M("compare.both-faulty", triage.Sub(joined(faults)))
	case c.loadMayExplain():
		return Inconclusive, c.unlikeLoads()
	case c.unlikeLengths():
		return Inconclusive, triage.M("compare.lengths", triage.Duration(c.before.load.length()), triage.Duration(c.after.load.length()))
	case doubtful >= 0:
		return Inconclusive, triage.M("compare.noisy", c.measures[doubtful].name())
	case len(better) > 0 && c.stampedeWasNotRepeated():
		return Inconclusive, triage.M("compare.not-rebuilt")
	case len(better) > 0:
		return Improved, joined(better)
	}
	return Unchanged, triage.Msg{}
}

// isDoubtful reports that the noise may hide a large rise, or a likely one. Only reads are counted closely enough to rule one out;
// of the others it is asked that they did not rise by several times their floor.
func (m measured) isDoubtful() bool {
	const several = 3
	switch m.Measure {
	case HitRate:
		return false
	case Reads:
		least, most := m.likely()
		return most > hiddenRise.of(m.difference) || least > 0 && m.rise() > likelyRise.of(m.difference)
	}
	return m.rise() > several*floors[m.Measure].of(m.difference)
}

// harderFor says how one run had it harder than the other, if it had.
func (c *Comparison) harderFor(r, other *run) triage.Msg {
	if r.rate().V > likeLoad*other.rate().V {
		return c.unlikeLoads()
	}
	const muchEmptier, stillFilling = 0.5, 0.7
	if other.fullness(other.load.keys)-r.fullness(r.load.keys) > muchEmptier && r.fullness(triage.Of(r.firstKeys.value())) < stillFilling {
		return triage.M("compare.cold", c.side(r))
	}
	return triage.Msg{}
}

// fullness is a number of keys as a share of those at the end.
func (r *run) fullness(keys triage.Value) float64 {
	return min(1, keys.Over(triage.Of(r.lastKeys.value())).Or(1))
}

func (c *Comparison) unlikeLengths() bool {
	before, after := c.before.load.length().Seconds(), c.after.load.length().Seconds()
	return max(before, after) > likeLength*min(before, after)
}

func (c *Comparison) unlikeLoads() triage.Msg {
	return triage.M("compare.loads."+triage.Phrase(c.unit), triage.Rate(c.before.rate().V), triage.Rate(c.after.rate().V))
}

// bySecond is a measure for each second. Misses that TTLs cause do not grow with the load, and others do,
// so under another load the truth lies between this and the change for each unit.
func (c *Comparison) bySecond(m measured) measured {
	if load := c.after.rate().V / c.before.rate().V; max(load, 1/load) > sameLoad && m.Measure != Failures {
		m.noise *= triage.Of((m.before + m.after*load) / (m.before + m.after)).Or(1)
		m.after *= load
	}
	return m
}

// holds asks that a change is sure for each unit, and at least likely for each second.
func (c *Comparison) holds(m measured, change Change) bool {
	second := c.bySecond(m)
	second.noise *= oneSidedT / studentT
	return m.Measure != HitRate && m.verdict() == change && second.verdict() == change
}

// loadMayExplain finds a measure that is worse in one view only. More requests rightly cost more a second; more lookups may be the code's doing.
func (c *Comparison) loadMayExplain() bool {
	return slices.ContainsFunc(c.measures, func(m measured) bool {
		return m.Measure != HitRate && (m.verdict() == Worse || c.unit == Lookups && c.bySecond(m).verdict() == Worse)
	})
}

// changed says each measure that has changed so.
func (c *Comparison) changed(change Change) (said []triage.Msg) {
	for _, m := range c.measures {
		if c.holds(m, change) {
			said = append(said, c.sayChange(m))
		}
	}
	return said
}

func (c *Comparison) newFaults() (said []triage.Msg) {
	for _, f := range c.findings {
		if f.isNew() {
			said = append(said, triage.M("compare.new", triage.Sub(triage.Term(f.kind))))
		}
	}
	return said
}

// cutTTLs says the first, since the table has them all.
func (c *Comparison) cutTTLs() (said []triage.Msg) {
	if i := slices.IndexFunc(c.families, func(f familyRow) bool { return f.cut }); i >= 0 {
		said = append(said, triage.M("compare.cut", triage.Duration(c.families[i].ttlBefore), triage.Duration(c.families[i].ttlAfter)))
	}
	return said
}

func joined(clauses []triage.Msg) triage.Msg {
	if len(clauses) == 1 {
		return clauses[0]
	}
	return triage.M("compare.and", triage.Sub(clauses[0]), triage.Sub(joined(clauses[1:])))
}
