package triage

import "time"

// KeyMisses counts the miss events of one interval, and the expiries and evictions where the server publishes those too.
// A missing field of a hash that exists is no miss.
type KeyMisses struct {
	Span     time.Duration  // how much of the interval was listened to
	Families []FamilyMisses // most missed first, at most 48
	Top      []MissedKey    // of keys missed twice or more since they were last written: the 4 most missed of each family, at most 32
}

// Merged has nothing to add, since the events of every node are counted in one log.
func (m *KeyMisses) Merged(*KeyMisses) *KeyMisses { return m }

func (m *KeyMisses) Thinned() *KeyMisses {
	thin := &KeyMisses{Span: m.Span, Families: head(m.Families, thinRows)}
	for i := range thin.Families {
		thin.Families[i].Examples = nil
	}
	return thin
}

// FamilyMisses counts one family's events. A fill is heard only while Writes covers the family.
type FamilyMisses struct {
	Family   string   `holds:"family"`
	Examples []string `holds:"key"` // of keys that were missed and not filled, or failing that of any missed; at most 4
	Misses   int
	Distinct int           // keys missed
	Filled   int           // keys written after a miss
	Wait     time.Duration // the median time from such a key's first miss to its fill
	Expired  int
	Evicted  int
}

// MissedKey is one key's absence.
type MissedKey struct {
	Key    string    `holds:"key"`
	Misses int       // since it was last written, which may be before this interval
	Recent int       // of those, in this interval
	First  time.Time // of those misses
	Filled time.Time // zero while it is absent
	Loss   Loss
}

// Loss is how a key was seen to go; empty if it was not.
type Loss string

// The losses.
const (
	LostToExpiry   Loss = "expired"
	LostToEviction Loss = "evicted"
	LostToChange   Loss = "changed" // it had an event just before, which was a delete if the server publishes the other two
)
