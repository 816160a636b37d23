package footprint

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
