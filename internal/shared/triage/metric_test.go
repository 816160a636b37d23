package triage

import "testing"

func TestTotals(t *testing.T) {
	node := func(status Status, replica bool, hits, fills Value) Node {
		n := Node{Source: Redis, Status: status, Replica: replica}
		n.Metrics[Hits], n.Metrics[Misses], n.Metrics[Fills] = hits, Of(10), fills
		return n
	}
	primary, replica := node(Up, false, Of(50), Of(10)), node(Up, true, Of(30), Of(10))
	got := Sample{Nodes: []Node{primary, replica, node(Down, false, Value{}, Value{})}}.Totals()
	if got[Hits] != Of(80) || got[Fills] != Of(10) || got[HitRate] != Of(0.8) || got[DBReads].OK {
		t.Errorf("hits %v, fills %v, hit rate %v, reads %v", got[Hits], got[Fills], got[HitRate], got[DBReads])
	}
	if got := (Sample{Nodes: []Node{primary, node(Up, false, Value{}, Value{})}}).Totals(); got[Hits].OK || got[HitRate].OK {
		t.Errorf("one node's gap gave a partial sum: %v", got[Hits])
	}
}

func TestEachMetricHasItsOwnName(t *testing.T) {
	seen := map[string]bool{"": true}
	for m := range NumMetrics {
		if seen[m.Name()] {
			t.Errorf("metric %d is named %q", m, m.Name())
		}
		seen[m.Name()] = true
	}
}
