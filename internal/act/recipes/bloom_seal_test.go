package recipes

import (
	"bytes"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// The sample is of a server that is long gone, so only the scripts that know no seal still refuse ids.
func TestAStoredSealedFilter(t *testing.T) {
	stored := sampleFile(t, "filter-sealed-v1.bin")
	b, built := filterOf(t, 100)
	want := Seal{Tenure: strings.Repeat("5e", 20), NewFrom: 101, NewTo: 1101}
	if got := ParseSeal(stored[b.Len():]); got != want || !bytes.Equal(append(built, want.Bytes()...), []byte(stored)) {
		t.Fatalf("the sample's seal reads as %+v; want %+v and the same bytes", got, want)
	}
	eachServer(t, func(t *testing.T, rdb *redis.Client) {
		rdb.Set(t.Context(), "f", stored, 0)
		for script, absent := range map[string]int{sampleFile(t, "check-v1.lua"): 0, sampleFile(t, "check-v2.lua"): 0, BloomCheckLua: 2} {
			if held, other := onFilter(t, rdb, script, "7"), onFilter(t, rdb, script, "5000"); held != 1 || other != absent {
				t.Errorf("answers %d and %d, want 1 and %d", held, other, absent)
			}
		}
	})
}

func TestAnAddThatNeverArrivesTakesTheFilterAway(t *testing.T) {
	t.Parallel()
	server, ctx := bedtest.Redis(t), t.Context()
	rdb, link := bedtest.Client(t, server), bedtest.Proxy(t, server.Addr)
	_, stored := filterOf(t, 100)
	rdb.Set(ctx, "f", stored, 0)
	client := redis.NewClient(&redis.Options{Addr: link.Addr, MaxRetries: -1, DialerRetries: 1})
	defer client.Close()
	writer := &Filter{Redis: client, Key: "f", Building: "{f}:new"}
	link.Refuse()
	if writer.Add(ctx, "5000") == nil {
		t.Fatal("the add got through")
	}
	link.Restore()
	bedtest.Eventually(t, "the row to pass for every reader", func() bool { return check(t, rdb, "5000") == 2 })
	bedtest.Eventually(t, "the writer to ask the next filter", func() bool {
		rdb.Set(ctx, "f", stored, 0)
		return !writer.MayExist(ctx, "5000")
	})
}

func TestASealHasAMarkForEachNewID(t *testing.T) {
	for _, largest := range []float64{0, 7, 985, 9_949, 98_600} {
		var seal Seal
		seal.AdmitAfter(largest)
		items := map[string]bool{}
		for _, item := range seal.Items() {
			items[item] = true
		}
		for id := largest + 1; id < seal.NewTo; id++ {
			if !items[MarkItems(strconv.FormatFloat(id, 'e', 1, 64))[0]] {
				t.Fatalf("after %v, %v has no mark", largest, id)
			}
		}
	}
}
