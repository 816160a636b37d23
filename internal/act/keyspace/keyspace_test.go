package keyspace

import (
	"fmt"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestShortenNeverAddsOrLengthensATTLNorRunsLate(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	client, ctx := bedtest.Client(t, server), t.Context()
	must(t, client.Set(ctx, "kept", 1, 0).Err())
	must(t, client.Set(ctx, "brief", 1, time.Hour).Err())
	target, err := conn.ParseRedis(server.URL())
	must(t, err)
	defer target.Close()
	fleet := Pin(ctx, []*conn.Redis{target}, FleetOptions{Patience: bedtest.Patience})
	defer fleet.Close()
	node := fleet.Reachable()[0]
	day, past := node.Millis(time.Now().Add(24*time.Hour)), node.Millis(time.Now().Add(-time.Hour))
	kept, brief := Location{node, "kept"}, Location{node, "brief"}

	answers, err := fleet.Write(ctx, Shorten(kept, past), Shorten(kept, day), Shorten(brief, day))
	must(t, err)
	if want := (Answers{NoTTL, NoTTL, Unchanged}); fmt.Sprint(answers) != fmt.Sprint(want) {
		t.Errorf("got the answers %v, want %v", answers, want)
	}
	fleet.Patience = -10 * time.Millisecond
	if answer, err := fleet.WriteOne(ctx, Shorten(brief, past)); answer != Late || err == nil {
		t.Errorf("a write past its deadline gave %v and %v", answer, err)
	}
	if kept, brief := client.PTTL(ctx, "kept").Val(), client.PTTL(ctx, "brief").Val(); kept != -1 || brief <= 0 || brief > time.Hour {
		t.Errorf("the TTLs are %v and %v", kept, brief)
	}
}

func TestScanPassesEveryMatchingKeyOrSaysThatItDidNot(t *testing.T) {
	t.Parallel()
	client, ctx := bedtest.Client(t, bedtest.Redis(t)), t.Context()
	const each = 3 * ScanCount
	pipe := client.Pipeline()
	for id := range each {
		pipe.MSet(ctx, fmt.Sprint("product:", id), 1, fmt.Sprint("user:", id), 1)
	}
	_, err := pipe.Exec(ctx)
	must(t, err)

	seen := map[string]bool{}
	whole, err := Scan(ctx, client, "product:*", func(keys []string) error {
		for _, key := range keys {
			seen[key] = true
		}
		return nil
	})
	if !whole || err != nil || len(seen) != each {
		t.Errorf("saw %d of %d keys; whole %v, error %v", len(seen), each, whole, err)
	}
	if whole, err := Scan(ctx, client, "", func([]string) error { return ErrEnough }); whole || err != nil {
		t.Errorf("a scan that ended early gave %v and %v", whole, err)
	}
}
