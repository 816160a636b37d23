package audit

import (
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestTheLoadWithoutTheCacheIsGivenOnlyFromSampledHits(t *testing.T) {
	a := seeing(node(triage.Redis, "", values{triage.Hits: 5000}), node(triage.MySQL, "", nil))
	a.seen.dbReads, a.seen.advice = []float64{90, 110}, &triage.Advice{}
	judge := func(peak float64, span time.Duration) []Line {
		return a.withoutCache(a.seen.uncached(Peak{peak, span}))
	}
	want(t, judge(0, 0), NotCheckable, "--sample-commands")
	a.seen.frame.Sample.Sampling = true
	want(t, judge(0, 0), NotCheckable, "Too few hits")

	a.seen.advice.Earnings = []triage.Earnings{
		{Family: "session:*", Reads: triage.Of(4000)}, {Family: "user:*", Saved: triage.Of(300)}, {Family: "product:*", Saved: triage.Of(600)},
	}
	want(t, judge(1200, time.Minute), Pass, "about 1,000 reads/s")
	want(t, judge(400, time.Minute), NotCheckable, "(product:* +600/s, user:* +300/s)")
	want(t, judge(400, 2*time.Hour), Warn, "Load-test")
}
