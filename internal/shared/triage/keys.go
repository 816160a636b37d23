package triage

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
)

// Writes counts key events in one interval. Redis reports a write, a delete,
// a new TTL, an expiry and an eviction alike, and merges those of one loop.
type Writes struct {
	Span     time.Duration // how much of the interval was listened to
	Prefixes []string      `holds:"family"` // if narrowed to these
	Families []FamilyWrites
	Top      []KeyWrites // of keys with 2 events or more: the 3 busiest of each family, at most 48
	Returns  []KeyReturn // the quickest 6 of each family, at most 24
}

// Merged has nothing to add, since the events of every node are counted in one log.
func (w *Writes) Merged(*Writes) *Writes { return w }

func (w *Writes) Thinned() *Writes {
	return &Writes{Span: w.Span, Prefixes: w.Prefixes, Families: head(w.Families, thinRows)}
}

func (w *Writes) lists(family string) bool {
	return w != nil && slices.ContainsFunc(w.Families, func(f FamilyWrites) bool { return f.Family == family })
}

// KeyReturn is a quiet key that had an event, a silence, and another event: it may have vanished and been rebuilt.
type KeyReturn struct {
	Key        string `holds:"key"`
	Went, Back time.Time
}

// FamilyWrites counts one family's events. The 48 busiest families are kept.
type FamilyWrites struct {
	Family   string `holds:"family"`
	Events   int
	Distinct int    // keys
	Example  string `holds:"key"` // one key
}

// KeyWrites counts one key's events.
type KeyWrites struct {
	Key    string `holds:"key"`
	Events int
	Times  []time.Time // of the first 4
	Last   time.Time
	Before time.Time // its latest event before this interval; zero if none is remembered
}

// Lookup is the state of one key.
type Lookup struct {
	Key       string `holds:"key"`
	Exists    bool
	Type      string    `holds:"name"`
	Expires   time.Time // zero without a TTL
	LastEvent time.Time // zero if none is remembered
}

// HotKey is a key that is read often, whether or not it exists.
type HotKey struct {
	Key     string `holds:"key"`
	Share   Value  // of the work on keys, from HOTKEYS
	Freq    Value  // from OBJECT FREQ
	Bytes   Value  // from MEMORY USAGE
	Expires time.Time
}

// MaxHot is how many hot keys a sample holds.
const MaxHot = 16

// Hottest adds up a key's shares on a primary and its replicas, and keeps the hottest keys.
func Hottest(hot []HotKey) []HotKey {
	hot = lists.MergeBy(hot, func(h *HotKey) string { return h.Key }, func(into, h *HotKey) {
		into.Share.V += h.Share.V
		into.Expires = cmp.Or(into.Expires, h.Expires)
		into.Bytes = cmp.Or(into.Bytes, h.Bytes)
	})
	slices.SortStableFunc(hot, func(a, b HotKey) int {
		return cmp.Or(cmp.Compare(b.Share.V, a.Share.V), cmp.Compare(b.Freq.V, a.Freq.V))
	})
	return lists.First(hot, MaxHot)
}

// Capture is what a short MONITOR saw: key names and commands, never values.
type Capture struct {
	At       time.Time
	Span     time.Duration
	Commands int
	Skipped  int           // lines that did not parse, or were dropped
	Keys     []CapturedKey // busiest first, at most 64
}

// CapturedKey counts the commands on one key.
type CapturedKey struct {
	Key           string
	Reads, Writes int
	Expires       time.Time
}
