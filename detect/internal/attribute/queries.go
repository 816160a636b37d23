package attribute

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	maxQueries  = 3
	maxFamilies = 4
	// A statement or a family is named if it has this share of the extra work.
	namedShare = 0.15
)

func query(shape, example, schema, column string) triage.Query {
	sql := sqltext.Parse(shape)
	return triage.Query{Shape: shape, Example: example, Schema: schema, Table: sql.Table, Column: cmp.Or(column, sql.Column)}
}

func pileQuery(p *observe.Pile, running int) triage.Query {
	q := query(p.Shape, p.Example, p.Schema, p.Column)
	q.Running, q.Oldest = running, p.Longest()
	return q
}

// queryOf fills in what the server has lately shown of a shape.
func (s scene) queryOf(shape string) triage.Query {
	var example, schema, column string
	for _, r := range s.Recent.Last(5 * time.Second) {
		if r.Detail.Statements != nil {
			if i := slices.IndexFunc(r.Detail.Statements.List, func(st triage.Statement) bool { return st.Shape == shape }); i >= 0 {
				st := r.Detail.Statements.List[i]
				example, schema, column = cmp.Or(st.Example, example), cmp.Or(st.Schema, schema), cmp.Or(st.Column, column)
			}
		}
		if i := slices.IndexFunc(r.Detail.Executions, func(e triage.Execution) bool { return e.Shape == shape }); i >= 0 {
			column = cmp.Or(column, r.Detail.Executions[i].Column)
		}
	}
	return query(shape, example, schema, column)
}

// loadQueries are the statements that the extra reads went to, by the digests.
func (s scene) loadQueries(extra float64) (list []triage.Query) {
	for _, st := range s.Later.Statements {
		if len(list) < maxQueries && st.More.Clear(least.Likely, least.Half*extra) && s.profile.Filled(st.Shape) == nil {
			list = append(list, s.queryOf(st.Shape))
		}
	}
	return orElse(list, s.earlierQueries())
}

// cacheQueries are those of the rising statements that fill the cache. Once named they stay, since a job may come at any time.
func (s scene) cacheQueries(extra float64) (list []triage.Query) {
	if earlier := s.earlierQueries(); len(earlier) > 0 {
		return earlier
	}
	for _, st := range s.Statements {
		dominant := st.Familiar && st.More.Extra() >= least.Most*s.Reads.Extra() && !s.Repeats.Clear(least.Likely, least.Half*st.More.Extra())
		fills := dominant || s.profile.Filled(st.Shape) != nil
		if len(list) < maxQueries && fills && st.More.Clear(least.Likely, namedShare*extra) {
			list = append(list, s.queryOf(st.Shape))
		}
	}
	return orElse(list, s.caught())
}

func orElse[T any](list, fallback []T) []T {
	if len(list) > 0 {
		return list
	}
	return fallback
}

func (s scene) earlierQueries() []triage.Query {
	if s.earlier == nil {
		return nil
	}
	return s.earlier.Queries
}

// caught returns the read that was lately caught most among those that fill the cache, as a list of one or none.
func (s scene) caught() []triage.Query {
	fills := map[string]bool{}
	shape := observe.MostCaught(s.Recent.Last(4*time.Second), func(e triage.Execution) bool {
		if _, seen := fills[e.Shape]; !seen {
			fills[e.Shape] = s.profile.Filled(e.Shape) != nil
		}
		return fills[e.Shape]
	})
	if shape == "" {
		return nil
	}
	return []triage.Query{s.queryOf(shape)}
}

// cacheFamilies are those whose misses or writes rose most, or else the one that the query fills. Once named they stay.
func (s scene) cacheFamilies(queries []triage.Query) (patterns []string) {
	const settled = 4 * time.Second
	if s.earlier != nil {
		patterns = slices.Clone(s.earlier.Families)
	}
	if len(patterns) > 0 && s.At.Sub(s.earlier.Since) > settled {
		return patterns
	}
	var all float64
	for _, f := range s.Families {
		all += f.Extra()
	}
	for _, f := range s.Families {
		// A family that is written only now and then is a job's, which may come at any time.
		refilled := f.Written.Clear(least.Likely, 0) && (f.Replaces != "" || s.profile.Family(f.Pattern).OftenWritten())
		rose := (refilled || f.Missed.Clear(least.Likely, 0)) && f.Extra() >= namedShare*all
		pattern := cmp.Or(f.Replaces, f.Pattern) // a tag that is lost renames its keys
		if len(patterns) < maxFamilies && rose && s.mayBeCache(f) && !slices.Contains(patterns, pattern) {
			patterns = append(patterns, pattern)
		}
	}
	return orElse(patterns, s.filledBy(queries))
}

// filledBy returns the family that a query was seen to fill in calm, as a list of one or none.
func (s scene) filledBy(queries []triage.Query) []string {
	if len(queries) > 0 {
		if f := s.profile.Filled(queries[0].Shape); f != nil {
			return []string{f.Pattern}
		}
	}
	return nil
}

// mayBeCache reports whether a family held many entries before, or has taken the place of one that did.
func (s scene) mayBeCache(f observe.FamilyRise) bool {
	usual := s.profile.Family(f.Pattern)
	named := observe.Named(f.Pattern) && !keyname.Guarded(f.Pattern)
	return named && !usual.HoldsOther() && (f.ReplacesMany || usual.Large() || usual != nil && usual.Type == "hash")
}
