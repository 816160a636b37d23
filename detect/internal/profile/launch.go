package profile

import (
	"math"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// A fault that is under way at the launch is learned as usual. So the first levels are held against what no
// healthy cache does, and the fault is taken out of them. The ordinary rules then find it, and follow it to its end.

const (
	// LaunchSpan is how long after the launch the levels are doubted.
	LaunchSpan = 15 * time.Second
	// leastLaunchRate, a second, and leastLaunchShare of the lookups make a standing fault worth naming.
	leastLaunchRate  = 10
	leastLaunchShare = 0.04
	// mostEmptyPerMiss allows for a request that repeats its query.
	mostEmptyPerMiss = 1.25
	// faultShare of the empty results is put down to the fault. Some are usual, and must not keep its finding open.
	faultShare = 0.8
	// youngServer is the age up to which a cache that is filling is put down to a restart.
	youngServer = 10 * time.Minute
)

// DoubtLaunch looks once a poll, until it finds a fault or the launch is over. It returns the cause of a cold cache, if that is what it found.
func (p *Profile) DoubtLaunch(recent signal.Window) (cold triage.Cause) {
	if p.Trusted || p.Guessed || !p.Learned() {
		return ""
	}
	w := recent[1:] // the first has no rates
	p.Trusted = recent.Newest().Clock > LaunchSpan
	// What began after the first poll is for the ordinary rules.
	if p.Trusted || len(w) == 0 || w[0].Values[signal.Misses].V < w.Mean(signal.Misses).V/2 {
		return ""
	}
	if rate := p.standingEmpties(w); rate > 0 {
		p.discount(faultShare*rate, signal.Misses, signal.Lookups, signal.Reads, signal.Empty, signal.Unsent, signal.Unfound)
		return ""
	}
	rate, cause := coldCache(w)
	if cause != "" {
		p.discount(rate, signal.Misses, signal.Fills, signal.NewKeys, signal.Reads, signal.IndexLookups)
		p.discount(-rate, signal.Hits)
	}
	return cause
}

func (p *Profile) discount(rate float64, signals ...signal.Signal) {
	p.Guessed = true
	for _, s := range signals {
		if l := &p.levels[s]; s == signal.Unsent || s == signal.Unfound {
			l.Shift(-rate)
		} else {
			l.Shift(-min(rate, l.Median()))
		}
	}
	hits, misses := p.levels[signal.Hits].Median(), p.levels[signal.Misses].Median()
	p.levels[signal.HitRate].Shift(triage.Of(hits/(hits+misses)).V - p.levels[signal.HitRate].Median())
}

// standingEmpties returns the rate of empty results that go with the misses, if those are a large part of both the
// misses and the cache's query. An application may well have some of each that have nothing to do with one another.
func (p *Profile) standingEmpties(w signal.Window) float64 {
	misses := w.Mean(signal.Misses).V
	matches := func(empty float64) bool {
		return empty >= max(leastLaunchRate, leastLaunchShare*w.Mean(signal.Lookups).V, 0.35*misses) && empty <= mostEmptyPerMiss*misses
	}
	list, _ := w.Statements()
	for _, s := range list {
		if empty := s.Calls - s.Rows; matches(empty) && s.Empty().V >= 0.4 && s.Calls >= 0.6*misses && s.Calls <= mostEmptyPerMiss*misses && follows(w, s.Shape) {
			usual := p.Statement(s.Shape)
			usual.Calls.Shift(-min(faultShare*empty, usual.Calls.Median()))
			usual.Empty.Shift(-faultShare * usual.Empty.Median())
			return empty
		}
	}
	// A count for the whole server holds other work too. So it must be much of the traffic, or rise and fall closely with the misses.
	const plainShare, pollsToCorrelate = 0.1, 7
	for _, s := range []signal.Signal{signal.Empty, signal.Unsent, signal.Unfound} {
		empty := w.Mean(s)
		together := signal.Correlation(w.Series(signal.Misses), w.Series(s))
		plain := empty.V >= max(plainShare*w.Mean(signal.Lookups).V, 0.45*misses, 0.35*w.Mean(signal.Reads).V) && together > -0.3
		if matches(empty.V) && (plain || len(w) >= pollsToCorrelate && together >= 0.85) {
			return min(empty.V, misses)
		}
		if s == signal.Empty && empty.OK {
			return 0
		}
	}
	// Where the rows of other reads hide them, misses that fill nothing and a query that is caught finding nothing remain.
	if unfilled := misses - max(0, w.Mean(signal.NewKeys).V); matches(unfilled) && unfilled >= 0.5*misses && w.Mean(signal.Reads).V >= misses && caughtEmpty(w) {
		return unfilled
	}
	return 0
}

// caughtEmpty reports whether a statement that finds rows at other times found nothing in most of the calls that the server showed.
func caughtEmpty(w signal.Window) bool {
	const leastEmpty = 3
	calls, empty := map[string]float64{}, map[string]float64{}
	list, seconds := w.Statements()
	for _, s := range list {
		calls[s.Shape], empty[s.Shape] = s.Calls*seconds, (s.Calls-s.Rows)*seconds
	}
	for _, r := range w {
		for _, e := range r.Detail.Executions {
			if e.Rows.OK {
				calls[e.Shape], empty[e.Shape] = calls[e.Shape]+1, empty[e.Shape]+1-min(1, e.Rows.V)
			}
		}
	}
	for shape, all := range calls {
		if n := math.Round(empty[shape]); n >= leastEmpty && n >= all/2 && n < math.Round(all) {
			return true
		}
	}
	return false
}

// follows reports whether a statement's calls do not run against the misses.
func follows(w signal.Window, shape string) bool {
	var calls, misses []float64
	for i, r := range w {
		list, seconds := w[i : i+1].Statements()
		if at := slices.IndexFunc(list, func(s triage.Statement) bool { return s.Shape == shape }); seconds > 0 && at >= 0 {
			calls, misses = append(calls, list[at].Calls), append(misses, r.Values[signal.Misses].V)
		}
	}
	return signal.Correlation(calls, misses) >= 0
}

// coldCache sees a young server filling up: its share of misses falls as its keys multiply.
func coldCache(w signal.Window) (rate float64, cause triage.Cause) {
	missShare := func(part signal.Window) float64 { return part.Mean(signal.Misses).Over(part.Mean(signal.Lookups)).V }
	misses, lookups, keys := w.Mean(signal.Misses).V, w.Mean(signal.Lookups).V, w.Newest().Values[signal.Keys].V
	first, last := missShare(w[:min(2, len(w))]), missShare(w.Polls(2))
	growth := (keys - w[0].Values[signal.Keys].V) / w.Seconds()
	filling := last < 0.85*first && (first-last)*lookups > 3*math.Sqrt(misses) && growth >= 0.4*misses
	young := slices.ContainsFunc(w.Newest().Nodes, func(n triage.Node) bool {
		return n.Source == triage.Redis && !n.Replica && n.Uptime > 0 && n.Uptime < youngServer && keys < 2*growth*n.Uptime.Seconds()
	})
	if !filling || !young || misses < max(2*leastLaunchRate, 0.1*lookups) || growth*time.Minute.Seconds() < keys {
		return 0, ""
	}
	return misses - 0.4*last*lookups, triage.Restart
}
