package score

import (
	"slices"
	"strings"
)

// Name is something that a finding named.
type Name struct{ Sort, Text string }

// The sorts of name.
const (
	KeyName    = "key"
	TableName  = "table"
	FamilyName = "family"
)

func (r *Result) noteInnocent(names []Name) {
	for _, name := range names {
		if !slices.Contains(r.Innocent, name) {
			r.Innocent = append(r.Innocent, name)
		}
	}
}

// names lists the keys, tables and families that the finding blames.
func (s sighting) names() (names []Name) {
	for _, key := range s.Keys {
		names = append(names, Name{KeyName, key})
	}
	for _, q := range s.Queries {
		if q.Table != "" {
			names = append(names, Name{TableName, q.Table[strings.LastIndexByte(q.Table, '.')+1:]})
		}
	}
	for _, pattern := range s.Families {
		names = append(names, Name{FamilyName, pattern})
	}
	return names
}

// innocentIn returns what the findings of a fault name, although it had no part in it.
func (t Truth) innocentIn(f Fault, seen []sighting) (innocent []Name) {
	for _, s := range seen {
		innocent = append(innocent, except(s.names(), func(name Name) bool { return t.isGuilty(f, name) })...)
	}
	return innocent
}

// innocentInNeighboursLoad is innocentIn for a load finding that a neighbour's job opened. It may name the tables of the
// jobs that it has outlasted, and take in a fault that spans the poll in which its signs were last seen. Its families are not judged, since a job may write any.
func (t Truth) innocentInNeighboursLoad(seen []sighting) (innocent []Name) {
	var tables []string
	for _, s := range seen {
		for _, n := range t.atWork(s.at) {
			tables = append(tables, n.Tables...)
		}
		innocent = append(innocent, except(s.names(), func(name Name) bool {
			return name.Sort == FamilyName || name.Sort == TableName && slices.Contains(tables, name.Text) ||
				slices.ContainsFunc(t.Faults, func(f Fault) bool { return f.spans(s.Until, t.Launch) && t.isGuilty(f, name) })
		})...)
	}
	return innocent
}

func (t Truth) isGuilty(f Fault, name Name) bool {
	switch name.Sort {
	case KeyName:
		return slices.Contains(slices.Concat(f.Guilty.Keys, f.Stampedes, []Bytes{f.Key}), Bytes(name.Text))
	case TableName:
		return name.Text == f.Table || slices.Contains(f.Guilty.Tables, name.Text)
	}
	matchesAny := func(keys []Bytes) bool {
		return slices.ContainsFunc(keys, func(key Bytes) bool { return matchStars(name.Text, string(key)) })
	}
	return matchesAny(f.Guilty.Members) && !matchesAny(f.Guilty.Spared) &&
		!slices.ContainsFunc(t.Neighbours, func(n Neighbour) bool { return matchesAny(n.Keys) })
}
