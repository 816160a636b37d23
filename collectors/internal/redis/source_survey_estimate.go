package redis

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// surveyEvery is how often the estimate is renewed while nothing calls for a fresh one.
	surveyEvery = 4 * time.Second
	cohortSpan  = 10 * time.Second
	// leastCohort keeps chance pairs of sampled keys from being listed.
	leastCohort       = 3
	cohortsPerFamily  = 2
	maxCohorts        = 8
	leastBig          = 10 << 10
	maxBig            = 8
	maxListedFamilies = 48
)

// surveyor turns the primaries' samples into estimates.
type surveyor struct {
	last    time.Time
	waiting time.Time // since when a fresh sample has waited for the other primaries'
}

// familySample is the sampled keys of one family, on every node.
type familySample struct {
	triage.Family
	lasting      float64 // keys without a TTL
	expiries     []expiry
	sized, bytes float64 // keys whose size is known, and their sum
}

// expiry is a sampled key with a TTL, which stands for weight keys.
type expiry struct {
	at     int64
	left   time.Duration // when it was seen
	weight float64
	key    string
	from   *survey
}

// renew returns an estimate if one is due.
func (s *surveyor) renew(nodes []*node, patterns keyname.Set, now time.Time) *triage.Survey {
	var ready, fresh, behind bool
	for _, n := range nodes {
		n.survey.mu.Lock()
		ready, fresh = ready || n.survey.ready, fresh || n.survey.ready && n.survey.fresh
		behind = behind || !n.survey.ready && !n.place.replica
		n.survey.mu.Unlock()
	}
	if !ready || !fresh && now.Sub(s.last) < surveyEvery {
		return nil
	}
	// An estimate without one of the primaries would look like a loss of keys.
	s.waiting = cmp.Or(s.waiting, now)
	if behind && now.Sub(s.waiting) < 2*time.Second {
		return nil
	}
	s.last, s.waiting = now, time.Time{}
	result := &triage.Survey{At: now.Round(0)}
	families := map[string]*familySample{}
	versions := versionSample{}
	for _, n := range nodes {
		n.survey.addTo(result, families, versions, patterns)
	}
	estimate(result, families)
	result.Versioned = versions.estimate()
	followExpiries(result, families)
	return result
}

func (s *survey) addTo(result *triage.Survey, families map[string]*familySample, versions versionSample, patterns keyname.Set) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fresh = false
	if !s.ready {
		return
	}
	result.Refills = append(result.Refills, s.refills...)
	s.refills = nil
	now := result.At.UnixNano()
	for _, space := range s.spaces {
		result.Keys, result.Sampled = result.Keys+space.keys, result.Sampled+space.sampled.Len()
		weight := space.keys / float64(space.sampled.Len())
		for i := range space.sampled.Len() {
			k := space.sampled.At(i)
			if minute := (k.expires - now) / int64(time.Minute); k.expires > now && minute < int64(len(result.Minutes)) {
				result.Minutes[minute] += weight
			}
			pattern, _ := patterns.Of(k.key)
			if families[pattern] == nil {
				families[pattern] = &familySample{Family: triage.Family{Pattern: pattern}}
			}
			families[pattern].add(k, weight, s)
			versions.add(k, weight)
			if k.bytes.V >= leastBig {
				result.Big = append(result.Big, triage.BigKey{Key: k.key, Bytes: k.bytes.V})
			}
		}
	}
	for _, t := range s.typed {
		if pattern, _ := patterns.Of(t.key); families[pattern] != nil {
			families[pattern].Type = cmp.Or(families[pattern].Type, t.kind)
		}
	}
}

func (f *familySample) add(k *sampledKey, weight float64, from *survey) {
	f.Keys += weight
	f.Sampled++
	f.Example = k.key
	if k.bytes.OK {
		f.sized, f.bytes = f.sized+weight, f.bytes+weight*k.bytes.V
	}
	if k.expires == 0 {
		f.lasting += weight
	} else {
		f.expiries = append(f.expiries, expiry{at: k.expires, left: time.Duration(max(0, k.expires-k.seen)), weight: weight, key: k.key, from: from})
	}
}

func estimate(result *triage.Survey, families map[string]*familySample) {
	now := result.At.UnixNano()
	for _, f := range families {
		f.NoTTL, f.Bytes = f.lasting/f.Keys, triage.Of(f.bytes/f.sized*f.Keys)
		if n := len(f.expiries); n > 0 {
			slices.SortFunc(f.expiries, func(a, b expiry) int { return cmp.Compare(a.left, b.left) })
			f.MinTTL, f.MedianTTL, f.MaxTTL = f.expiries[0].left, f.expiries[n/2].left, f.expiries[n-1].left
		}
		result.Families = append(result.Families, f.Family)
		f.expiries = slices.DeleteFunc(f.expiries, func(e expiry) bool { return e.at <= now })
		result.Cohorts = append(result.Cohorts, cohorts(f.Pattern, f.expiries, now)...)
	}
	slices.SortFunc(result.Families, func(a, b triage.Family) int {
		return cmp.Or(cmp.Compare(b.Keys, a.Keys), cmp.Compare(a.Pattern, b.Pattern))
	})
	slices.SortFunc(result.Cohorts, func(a, b triage.Cohort) int {
		return cmp.Or(cmp.Compare(b.Keys, a.Keys), cmp.Compare(a.Family, b.Family), a.From.Compare(b.From))
	})
	slices.SortFunc(result.Big, func(a, b triage.BigKey) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Key, b.Key)) })
	result.Big = lists.First(slices.Compact(result.Big), maxBig)
	result.Families, result.Cohorts = lists.First(result.Families, maxListedFamilies), lists.First(result.Cohorts, maxCohorts)
}

// cohorts finds the densest windows among the expiries to come, which it sorts.
func cohorts(family string, expiries []expiry, now int64) (found []triage.Cohort) {
	slices.SortFunc(expiries, func(a, b expiry) int { return cmp.Compare(a.at, b.at) })
	rest := expiries
	for range cohortsPerFamily {
		from, to, keys := densest(rest)
		if to-from < leastCohort {
			break
		}
		c := triage.Cohort{Family: family, From: source.TimeOf(rest[from].at), To: source.TimeOf(rest[to-1].at), Keys: keys, Sampled: to - from}
		c.Around = around(expiries, rest[from].at, rest[to-1].at, now)
		found = append(found, c)
		rest = slices.Concat(rest[:from], rest[to:])
	}
	return found
}

func densest(expiries []expiry) (from, to int, keys float64) {
	var sum float64
	start := 0
	for i, e := range expiries {
		for sum += e.weight; e.at-expiries[start].at > int64(cohortSpan); start++ {
			sum -= expiries[start].weight
		}
		if sum > keys+e.weight/2 { // rounding must not break a tie
			from, to, keys = start, i+1, sum
		}
	}
	return from, to, keys
}

// around is the mean for a cohort's length of time over the minute on either side, as far as that is still to come.
func around(expiries []expiry, from, to, now int64) float64 {
	const minute = int64(time.Minute)
	var keys float64
	for _, e := range expiries {
		if e.at >= from-minute && e.at < from || e.at > to && e.at <= to+minute {
			keys += e.weight
		}
	}
	return keys * float64(cohortSpan) / float64(minute+min(minute, from-now))
}
