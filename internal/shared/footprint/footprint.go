// Package footprint keeps account of the commands that the cures send, so that the
// monitor can take them out of each sample before it is judged.
package footprint

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// These bound what is remembered between two samples; the rest goes unrecorded.
const (
	maxOwnKeys  = 50_000
	maxKeyBytes = 8 << 20 // of them all
	maxShapes   = 64
	maxNodes    = 1024
	maxName     = 8 << 10 // of a shape or an address
)

// Counts counts what the cures added to a server's counters.
type Counts map[triage.Metric]int

// Ledger is the cures' own load since the last sample. The zero value is empty, and it is safe for concurrent use.
type Ledger struct {
	mu     sync.Mutex
	nodes  map[string]Counts // by address
	writes map[string]int    // by key
	// earlier is the writes of the interval before, whose events may arrive late.
	earlier    map[string]int
	statements map[string]Counts // by shape
	keyBytes   int               // of writes

	relay atomic.Pointer[Ledger]
	news  chan struct{} // of a ledger that is a relay
}

// Add records a load, within the ledger's bounds. A nil ledger records nothing.
func (f *Ledger) Add(load Load) {
	if f == nil {
		return
	}
	f.relay.Load().Add(load)
	f.mu.Lock()
	defer f.mu.Unlock()
	for addr, counts := range load.Nodes {
		addTo(&f.nodes, maxNodes, Address(addr), counts)
	}
	for shape, counts := range load.Statements {
		addTo(&f.statements, maxShapes, shape, counts)
	}
	for key, n := range load.Writes {
		if f.writes == nil {
			f.writes = map[string]int{}
		}
		if len(f.writes) < maxOwnKeys && f.keyBytes < maxKeyBytes {
			f.writes[key] += max(n, 0)
			f.keyBytes += len(key)
		}
	}
	select {
	case f.news <- struct{}{}:
	default:
	}
}

func addTo(tallies *map[string]Counts, limit int, name string, t Counts) {
	if *tallies == nil {
		*tallies = map[string]Counts{}
	}
	if (*tallies)[name] == nil {
		if len(*tallies) >= limit || len(name) > maxName {
			return
		}
		(*tallies)[name] = Counts{}
	}
	for m, n := range t {
		if m < triage.NumMetrics { // a later release may count more
			(*tallies)[name][m] += n
		}
	}
}

// Address spells the loopback one way, since two people may name one server in two.
func Address(addr string) string {
	if port, ok := strings.CutPrefix(strings.ToLower(addr), "localhost:"); ok {
		return "127.0.0.1:" + port
	}
	return addr
}

// Commands records commands that were sent to a server. A nil ledger records nothing.
func (f *Ledger) Commands(addr string, t Counts) { f.Add(Load{Nodes: map[string]Counts{addr: t}}) }

// KeyWritten records a write, which Redis reports as an event on that key.
func (f *Ledger) KeyWritten(key string) { f.Add(Load{Writes: map[string]int{key: 1}}) }

// Select records a SELECT that returned so many rows.
func (f *Ledger) Select(addr, shape string, rows int) {
	t := Counts{triage.DBReads: 1, triage.DBKeyLookups: 1, triage.DBRowsSent: rows, triage.DBRowsRead: rows}
	if rows == 0 {
		t[triage.DBEmpty] = 1
	}
	f.Add(Load{Nodes: map[string]Counts{addr: t}, Statements: map[string]Counts{shape: t}})
}

// Without polls, and takes the cures' own commands out of the sample,
// so that warming a family does not read as an avalanche, nor a held key as a rebuilt one.
func (f *Ledger) Without(poll func() triage.Sample) triage.Sample {
	if f == nil {
		return poll()
	}
	// A poll reads the counters first and the key events last, so commands sent meanwhile are in the next one's counters.
	f.mu.Lock()
	nodes, statements := f.nodes, f.statements
	f.nodes, f.statements = nil, nil
	f.mu.Unlock()
	s := poll()
	f.subtract(&s, nodes, statements)
	return s
}

func (f *Ledger) subtract(s *triage.Sample, nodes, statements map[string]Counts) {
	f.mu.Lock()
	writes, earlier := f.writes, f.earlier
	f.writes, f.earlier, f.keyBytes = nil, writes, 0
	f.mu.Unlock()
	if s.Span <= 0 {
		return
	}
	for i := range s.Nodes {
		n := &s.Nodes[i]
		sent := nodes[Address(n.Addr)]
		for m, own := range sent {
			if m == triage.Hits {
				own = max(0, own-n.Surveyed) // to the collector, a cure's scan is another client's
			}
			if v := &n.Metrics[m]; v.OK {
				v.V = less(v.V, own, s.Span)
			}
		}
		if m := &n.Metrics; sent != nil && m[triage.HitRate].OK {
			m[triage.HitRate] = m[triage.Hits].Over(m[triage.Hits].Plus(m[triage.Misses]))
		}
	}
	if s.Detail == nil {
		return
	}
	if seen := s.Detail.Statements; seen != nil && statements != nil {
		list := slices.Clone(seen.List)
		for i := range list {
			own := statements[list[i].Shape]
			list[i].Calls = less(list[i].Calls, own[triage.DBReads], s.Span)
			list[i].Rows = less(list[i].Rows, own[triage.DBRowsSent], s.Span)
		}
		s.Detail.Statements = &triage.Statements{Span: seen.Span, List: list, Rest: seen.Rest}
	}
	if seen := s.Detail.Writes; seen != nil && len(writes)+len(earlier) > 0 {
		s.Detail.Writes = withoutOwn(*seen, s.Detail.Patterns, writes, earlier)
	}
}

// less takes own commands out of a rate. It never makes one negative, which would read as a flush.
func less(perSecond float64, own int, span time.Duration) float64 {
	return max(min(perSecond, 0), perSecond-float64(own)/span.Seconds())
}

func withoutOwn(w triage.Writes, patterns keyname.Set, writes, earlier map[string]int) *triage.Writes {
	w.Top, w.Families = slices.Clone(w.Top), slices.Clone(w.Families)
	for i := range w.Top {
		w.Top[i].Events -= writes[w.Top[i].Key] + earlier[w.Top[i].Key]
	}
	w.Top = slices.DeleteFunc(w.Top, func(k triage.KeyWrites) bool { return k.Events < 2 })
	w.Returns = slices.DeleteFunc(slices.Clone(w.Returns), func(k triage.KeyReturn) bool { return writes[k.Key]+earlier[k.Key] > 0 })
	for key, events := range writes {
		family, _ := patterns.Of(key)
		if i := slices.IndexFunc(w.Families, func(f triage.FamilyWrites) bool { return f.Family == family }); i >= 0 {
			f := &w.Families[i]
			f.Distinct = max(f.Distinct-1, 0)
			f.Events = max(f.Events-events, f.Distinct)
		}
	}
	w.Families = slices.DeleteFunc(w.Families, func(f triage.FamilyWrites) bool { return f.Events == 0 })
	return &w
}
