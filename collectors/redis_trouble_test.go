package collectors

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestRefusedWritesAreCountedByError(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	r := watch(t, server.URL())
	for word, setting := range map[string]string{"OOM": "maxmemory", "NOREPLICAS": "min-replicas-to-write"} {
		must(c.ConfigSet(t.Context(), setting, "1").Result())
		totals := r.across(triage.RefusedWrites, func() {
			c.Get(t.Context(), "product:1")
			c.Set(t.Context(), "product:1", "v", 0)
		})
		if refusals := r.last.Nodes[0].Refusals; len(refusals) != 1 || refusals[0].Error != word || refusals[0].Rate != totals[triage.RefusedWrites].V || totals[triage.Fills].V != 0 {
			t.Errorf("%s: %+v, of %v", word, refusals, totals[triage.RefusedWrites])
		}
		must(c.ConfigSet(t.Context(), setting, "0").Result())
	}
}

func TestFillsThatLoseAndBytesSent(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	c.Set(t.Context(), "page:1", strings.Repeat("v", 1<<20), 0)
	r := watch(t, server.URL())
	totals := r.across(triage.LostFills, func() {
		c.Del(t.Context(), "absent:1")
		c.Incr(t.Context(), "rate:1")
		c.Set(t.Context(), "product:1", "v", 0)
		for range 9 {
			c.SetNX(t.Context(), "product:1", "v", time.Hour)
		}
		c.Get(t.Context(), "page:1")
	})
	if fills := totals[triage.Fills].V; !near(totals[triage.LostFills].V, 0.9*fills, 1e-9) || !near(totals[triage.BytesSent].V, fills/10*(1<<20), 0.01) || totals[triage.RedisMaxClients].V < 100 {
		t.Errorf("of %v fills %v lost; %v bytes; %v clients", fills, totals[triage.LostFills], totals[triage.BytesSent], totals[triage.RedisMaxClients])
	}
}

func TestSurveyLearnsFamiliesAndTheirSizes(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	letters := strings.NewReplacer("0", "k", "1", "l", "2", "m", "3", "n", "4", "o", "5", "p", "6", "q", "7", "r", "8", "s", "9", "t")
	pipe := c.Pipeline()
	for i := range 400 {
		pipe.Set(t.Context(), "user:"+letters.Replace(fmt.Sprint(1000+i))+":feed", strings.Repeat("v", 1000), time.Hour)
	}
	pipe.Set(t.Context(), "catalogue", strings.Repeat("v", 2<<20), 0)
	must(pipe.Exec(t.Context()))
	r := watch(t, server.URL())
	r.until("the feeds as one family, and the big key", func(s triage.Sample) bool {
		v := s.Detail.Survey
		if v == nil || len(v.Big) != 1 || v.Big[0].Key != "catalogue" || v.Big[0].Bytes < 2<<20 {
			return false
		}
		f := v.Families[0]
		return f.Pattern == "user:*:feed" && s.Detail.Patterns.Knows(f.Pattern) && f.Type == "string" && near(f.Bytes.V, 400*1100, 0.2)
	})
}

// Sessions are written to a new key each time, so only MySQL's rate tells them from a cache.
func TestFamiliesThatOutrunMySQLAreLeftOutUntilAPileUp(t *testing.T) {
	t.Parallel()
	server, db := bedtest.Redis(t), stock(t, bedtest.MariaDB(t))
	c := bedtest.Client(t, server)
	fill(t, c, "product:", 200, lasts(time.Hour))
	r := watch(t, server.URL(), db.URLAs(db.Watcher(t)))
	r.until("a survey", func(s triage.Sample) bool { return s.Detail.Survey != nil })
	next := 0
	sessionsHeard := func(s triage.Sample) bool {
		next++
		fill(t, c, fmt.Sprint("visit:", next, "000"), 500, lasts(time.Second))
		return s.Detail.Writes != nil && slices.ContainsFunc(s.Detail.Writes.Families, func(f triage.FamilyWrites) bool { return f.Family == "visit:*" })
	}
	r.until("the sessions to be left out", func(s triage.Sample) bool {
		return !sessionsHeard(s) && s.Detail.Writes != nil && s.Detail.Writes.Prefixes != nil
	})
	r.untilHeard(c, "product:1", "product:*")

	c.Del(t.Context(), "product:7")
	for range 6 {
		go func() { _, _ = db.DB.ExecContext(t.Context(), "SELECT SLEEP(30) FROM products WHERE id = 1") }()
	}
	r.until("every key, once statements pile up", sessionsHeard)
	r.until("the sessions to be left out again", func(s triage.Sample) bool {
		return !sessionsHeard(s) && s.Detail.Writes != nil && s.Detail.Writes.Prefixes != nil
	})
}
