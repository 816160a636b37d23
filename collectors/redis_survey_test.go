package collectors

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestTheSurveyFollowsKeysToTheirNextFill(t *testing.T) {
	t.Parallel()
	const ttl = 8 * time.Second
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	r := watchEvery(t, 250*time.Millisecond, server.URL())
	var seen []triage.Refill
	var made int
	// The keys begin at every age. Those of product:* are filled again as soon as they go, and the others never.
	r.until("a key that came back, and one that did not", func(s triage.Sample) bool {
		pipe := c.Pipeline()
		for i := range 40 {
			life := ttl
			if made == 0 {
				life = ttl * time.Duration(i+1) / 40
			}
			pipe.SetNX(t.Context(), fmt.Sprint("product:", i), "x", life)
			if made == 0 || i == 0 {
				pipe.Set(t.Context(), fmt.Sprint("search:", 100*made+i), "x", life)
			}
		}
		made++
		must(pipe.Exec(t.Context()))
		if s.Detail.Survey != nil {
			seen = append(seen, s.Detail.Survey.Refills...)
		}
		has := func(family string) bool {
			return slices.ContainsFunc(seen, func(r triage.Refill) bool { return r.Family == family })
		}
		return has("product:*") && has("search:*")
	})
	for _, refill := range seen {
		back := refill.Cycle > ttl-time.Second
		if back != (refill.Family == "product:*") || !back && refill.Cycle != 0 || refill.TTL > ttl {
			t.Errorf("%+v", refill)
		}
	}
}

func TestTheSurveyCountsOlderVersionsWithoutATTL(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	fill(t, c, "menu:v8:", 100, lasts(time.Hour))
	fill(t, c, "menu:v9:", 300, lasts(0))
	fill(t, c, "menu:v10:", 100, lasts(0))
	whole := func(s triage.Sample) bool { return s.Detail.Survey != nil && s.Detail.Survey.Sampled == 500 }
	found := watch(t, server.URL()).until("a survey of every key", whole).Detail.Survey.Versioned
	if len(found) != 1 || found[0].Versions != 2 || !near(found[0].Older, 300, 0.2) || found[0].OlderBytes.V < found[0].Older {
		t.Fatalf("%+v", found)
	}
	contains(t, found[0].Newest, "menu:v10:")
}
