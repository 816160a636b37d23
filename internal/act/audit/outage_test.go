package audit

import (
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/outage"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestWithoutCache(t *testing.T) {
	a := seeing(node(triage.Redis, "", nil), node(triage.MySQL, "", nil))
	against := func(peak float64, span time.Duration) []Line {
		return a.withoutCache(&outage.Estimate{
			Now: 100, Hits: 900, PerMiss: 1, Peak: outage.Peak{Reads: peak, Span: span},
			Families: []outage.Family{{Pattern: "product:*", Extra: 600}, {Pattern: "user:*", Extra: 300}},
		})
	}
	want(t, against(1200, time.Minute), Pass, "about 1,000 reads/s, against 100 in")
	want(t, against(400, 24*time.Hour), Warn, "product:* +600/s, user:* +300/s")
	want(t, against(110, 10*time.Second), NotCheckable, "not watched for long enough")
	want(t, a.withoutCache(nil), NotCheckable, "too few hits")
	want(t, seeing(node(triage.Redis, "", nil)).withoutCache(nil), NotCheckable, "--mysql")
}
