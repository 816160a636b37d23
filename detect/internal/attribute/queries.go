package attribute

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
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

// risingQueries are the statements that the extra reads went to: by the digests, or else the one most often caught running.
func (s scene) risingQueries(extra float64) (list []triage.Query) {
	for _, st := range s.Statements {
		if len(list) < maxQueries && st.More.Clear(2, namedShare*extra) {
			list = append(list, s.queryOf(st.Shape))
		}
	}
	if len(list) > 0 {
		return list
	}
	if shape := s.mostCaught(func(triage.Execution) bool { return true }); shape != "" {
		return []triage.Query{s.queryOf(shape)}
	}
	return s.earlierQueries()
}

func (s scene) earlierQueries() []triage.Query {
	if s.earlier == nil {
		return nil
	}
	return s.earlier.Queries
}

// mostCaught returns the read that most of the last seconds' samples show, if one has half of them.
func (s scene) mostCaught(counts func(triage.Execution) bool) string {
	var shapes []string
	for _, r := range s.Recent.Last(4 * time.Second) {
		for _, e := range r.Detail.Executions {
			if counts(e) {
				shapes = append(shapes, e.Shape)
			}
		}
		if r.Detail.Processes != nil {
			for _, p := range r.Detail.Processes.Running {
				if observe.IsRead(p.Shape) && s.profile.Statement(p.Shape).Running.Median() < 1 && counts(triage.Execution{Shape: p.Shape, Values: p.Values, ID: p.ID}) {
					shapes = append(shapes, p.Shape)
				}
			}
		}
	}
	shape, count := commonest(shapes)
	if count < 2 || 5*count < 2*len(shapes) {
		return ""
	}
	return shape
}

func commonest(items []string) (best string, most int) {
	counts := map[string]int{}
	for _, item := range items {
		if counts[item]++; counts[item] > most {
			best, most = item, counts[item]
		}
	}
	return best, most
}

// risingFamilies are those whose misses or writes rose most.
func (s scene) risingFamilies() (patterns []string) {
	var all float64
	for _, f := range s.Families {
		all += f.Extra()
	}
	for _, f := range s.Families {
		rose := f.Written.Clear(3, 0) || f.Missed.Clear(3, 0)
		flood := s.Loss != nil && s.Loss.How == triage.Eviction && (f.New || f.Pattern == s.Loss.Crowding)
		if len(patterns) < maxFamilies && rose && !flood && f.Extra() >= namedShare*all/2 && !keyname.Guarded(f.Pattern) {
			patterns = append(patterns, f.Pattern)
		}
	}
	return patterns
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

// orEarlier keeps what a finding has named, while nothing new is seen.
func (s scene) orEarlier(families []string) []string {
	if len(families) == 0 && s.earlier != nil {
		return s.earlier.Families
	}
	return families
}
