package footprint

import (
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Load is what a ledger held, on its way to the ledger of a collector in another process.
type Load struct {
	Nodes      map[string]Counts // by address
	Statements map[string]Counts // by shape
	Writes     map[string]int    // by key
}

// Relay returns a second ledger that is told all that this one is, and a channel that is ready when it has news.
func (f *Ledger) Relay() (relay *Ledger, news <-chan struct{}) {
	relay = &Ledger{news: make(chan struct{}, 1)}
	f.relay.Store(relay)
	return relay, relay.news
}

// Take empties the ledger. It returns nil if there was nothing.
func (f *Ledger) Take() *Load {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.nodes)+len(f.writes) == 0 {
		return nil
	}
	load := &Load{f.nodes, f.statements, f.writes}
	f.nodes, f.statements, f.writes, f.keyBytes = nil, nil, nil, 0
	return load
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
