package footprint

import (
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestCommandsSentDuringAPollAreTakenOutOfTheNext(t *testing.T) {
	var ledger Ledger
	hitsLeft := func(counted float64, meanwhile int) float64 {
		return ledger.Without(func() triage.Sample {
			node := triage.Node{Addr: "cache"}
			node.Metrics[triage.Hits] = triage.Of(counted)
			ledger.Commands("cache", Counts{triage.Hits: meanwhile})
			return triage.Sample{Span: time.Second, Nodes: []triage.Node{node}}
		}).Nodes[0].Metrics[triage.Hits].V
	}
	if first, second := hitsLeft(300, 750), hitsLeft(1050, 0); first != 300 || second != 300 {
		t.Errorf("of the application's 300 hits a second, %v and then %v are left", first, second)
	}
}
