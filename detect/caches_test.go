package detect

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Every rate here follows traffic that swings threefold, and no name is in a list of guarded words.
func TestOnlyAFamilyThatIsFilledAfterMissesAndReadsIsKnownForACache(t *testing.T) {
	t.Parallel()
	m := newModel(t)
	for second := range 600 {
		swing := 1 + math.Sin(float64(second)/20)/2
		vouchers, visitors := m.draw(20*swing), m.draw(300*swing)
		s := m.sample(usualLoad.times(swing))
		redis, mysql := &s.Nodes[0].Metrics, &s.Nodes[1].Metrics
		redis[triage.Hits].V += visitors
		mysql[triage.DBReads].V += vouchers
		writes, survey := &triage.Writes{Span: time.Second}, &triage.Survey{At: s.At}
		for example, distinct := range map[string]float64{
			"article:7": redis[triage.Fills].V + m.draw(100*swing), // expiries are heard too
			"outbox:7":  redis[triage.Fills].V + m.draw(100*swing), // alike, but a list
			"visitor:7": visitors,
			"voucher:7": vouchers,
			"views:7":   (redis[triage.Hits].V + redis[triage.Misses].V) / 2,
		} {
			writes.Families = append(writes.Families, triage.FamilyWrites{Example: example, Events: int(distinct), Distinct: int(distinct)})
			survey.Families = append(survey.Families, triage.Family{Example: example, Type: map[bool]string{true: "list", false: "string"}[example == "outbox:7"]})
		}
		s.Detail = &triage.Detail{Writes: writes, Survey: survey}
		m.step(s)
	}
	if got := m.last.Verdict.Caches; !slices.Equal(got, []string{"article:*"}) {
		t.Errorf("got %q", got)
	}
}
