// Package outage estimates the reads that MySQL would get without the cache, from what both servers do with it.
package outage

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// The traffic is the mean of the last trafficSpan, and the cost of a miss is learned over the last costSpan.
	trafficSpan, costSpan = time.Minute, 10 * time.Minute
	// PeakSpan is how far back the highest load is looked for.
	PeakSpan = 24 * time.Hour
	// minHits a second are needed to call it traffic.
	minHits = 1
	// The size of a family of fewer than minKeys says nothing of its hits: one key may be on every page.
	minKeys = 100
)

// Estimate is in DB reads a second.
type Estimate struct {
	Now      float64
	Hits     float64  // a second, each of which would be a miss
	PerMiss  float64  // DB reads
	Measured bool     // PerMiss was learned from the traffic, not assumed
	Families []Family // the costliest first
	Peak     Peak
}

// Family is what the loss of one family would add.
type Family struct {
	Pattern string
	Extra   float64
}

// Peak is the most DB reads that one poll has seen in the last Span.
type Peak struct {
	Reads float64
	Span  time.Duration
}

// Of estimates as of a moment of the history. It reports false if the servers were not both seen, or Redis was idle.
func Of(history triage.History, at time.Time, detail triage.Detail) (e Estimate, ok bool) {
	if history == nil {
		return e, false
	}
	polls, recent := pollsBefore(history, at), 0.0
	for _, p := range polls {
		if p.age < trafficSpan {
			e.Now, e.Hits, recent = e.Now+p.reads, e.Hits+p.hits, recent+1
		}
	}
	if e.Hits < minHits*max(recent, 1) {
		return Estimate{}, false
	}
	e.Now, e.Hits = e.Now/recent, e.Hits/recent
	e.PerMiss, e.Measured = readsPerMiss(polls)
	e.Families = split(e.Hits*e.PerMiss, detail)
	first, _ := history.Span()
	e.Peak = Peak{history.Series(triage.DBReads, at.Add(-PeakSpan), at, 1)[0].Max.V, min(at.Sub(first), PeakSpan)}
	return e, true
}

// WithoutRedis is the reads that MySQL would get with the whole cache gone.
func (e Estimate) WithoutRedis() float64 { return e.Now + e.Hits*e.PerMiss }

// WithinPeak reports whether MySQL has been seen to serve that many.
func (e Estimate) WithinPeak() bool { return e.WithoutRedis() <= e.Peak.Reads }

// ExtraFor returns what the loss of a family would add, if there is a guess at that.
func (e Estimate) ExtraFor(pattern string) (float64, bool) {
	if i := slices.IndexFunc(e.Families, func(f Family) bool { return f.Pattern == pattern }); i >= 0 {
		return e.Families[i].Extra, true
	}
	return 0, false
}

// Summary puts the estimate beside the present load and the peak.
func (e Estimate) Summary() triage.Msg {
	return triage.M("no-cache.summary", triage.About(e.WithoutRedis()), triage.About(e.Now), triage.About(e.Peak.Reads), triage.Duration(e.Peak.Span.Round(time.Second)))
}

// Caveat says what the estimate rests on.
func (e Estimate) Caveat() triage.Msg {
	if e.Measured {
		return triage.M("no-cache.measured", triage.About(e.Hits), triage.Count(math.Round(e.PerMiss*10)/10))
	}
	return triage.M("no-cache.assumed", triage.About(e.Hits))
}

// split shares the extra reads out. Redis counts no hits by family, so a family gets the measured share of its hot
// keys, and a part of the rest by its number of keys. Locks, logins and limits are not rebuilt from MySQL, and get none.
func split(extra float64, detail triage.Detail) (families []Family) {
	if detail.Survey == nil {
		return nil
	}
	caches := slices.DeleteFunc(slices.Clone(detail.Survey.Families), func(f triage.Family) bool { return keyname.Guarded(f.Pattern) })
	var keys float64
	for _, f := range caches {
		keys += f.Keys
	}
	hotShare, rest := map[string]float64{}, 1.0
	for _, k := range detail.Hot {
		pattern, _ := detail.Patterns.Of(k.Key)
		share := min(k.Share.V, rest)
		hotShare[pattern], rest = hotShare[pattern]+share, rest-share
	}
	for _, f := range caches {
		if f.Keys >= minKeys || hotShare[f.Pattern] > 0 {
			families = append(families, Family{f.Pattern, extra * (hotShare[f.Pattern] + rest*f.Keys/max(keys, 1))})
		}
	}
	slices.SortStableFunc(families, func(a, b Family) int { return cmp.Compare(b.Extra, a.Extra) })
	return families
}
