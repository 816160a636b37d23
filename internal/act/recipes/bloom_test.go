package recipes

import (
	"bytes"
	"errors"
	"math"
	"math/bits"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"pgregory.net/rapid"

	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// filterOf returns a ready filter at 1% that holds the ids 1 to n.
func filterOf(t testing.TB, n int) (Bloom, []byte) {
	t.Helper()
	b, err := SizeBloom(uint64(n), 0.01)
	if err != nil {
		t.Fatal(err)
	}
	b.Ready, b.Built = true, time.Unix(1767621739, 0)
	stored := b.Empty()
	for id := 1; id <= n; id++ {
		b.Add(stored, []byte(strconv.Itoa(id)))
	}
	return b, stored
}

func TestSizeBloom(t *testing.T) {
	for p, want := range map[float64]Bloom{0.01: {Hashes: 7, Bits: 9_585_059}, 0.001: {Hashes: 10, Bits: 14_377_588}} {
		if got, err := SizeBloom(1_000_000, p); err != nil || got != want {
			t.Errorf("a million ids at %v: %+v, %v; want %+v", p, got, err, want)
		}
	}
	for _, p := range []float64{0, 1, -1, math.NaN(), 1e-300} {
		if _, err := SizeBloom(100_000_000, p); err == nil {
			t.Errorf("an error rate of %v was accepted", p)
		}
	}
}

func TestTheFilterKeepsItsErrorRate(t *testing.T) {
	const n, absent = 20_000, 100_000
	b, stored := filterOf(t, n)
	passed := 0
	for id := 1; id <= n+absent; id++ {
		switch has := b.Has(stored, []byte(strconv.Itoa(id))); {
		case id <= n && !has:
			t.Fatalf("id %d was added and is refused", id)
		case id > n && has:
			passed++
		}
	}
	var set uint64
	for _, octet := range stored[BloomHeaderLen:] {
		set += uint64(bits.OnesCount8(octet))
	}
	ids, rate := b.Estimate(set)
	if measured := float64(passed) / absent; math.Abs(measured-0.01) > 0.0015 || math.Abs(rate-0.01) > 0.001 || math.Abs(ids-n) > n/50 {
		t.Errorf("%v of absent ids pass; the estimate is %v, of %.0f ids", measured, rate, ids)
	}
}

// Filters live in users' Redis, so a stored one must answer the same in every later release.
func TestAStoredFilterOfVersion1(t *testing.T) {
	t.Parallel()
	stored, err := os.ReadFile("testdata/filter-v1.bin")
	if err != nil {
		t.Fatal(err)
	}
	want, built := filterOf(t, 100)
	if got, err := ParseBloom(stored); err != nil || got != want || !bytes.Equal(built, stored) {
		t.Fatalf("the sample reads as %+v, %v; want %+v and the same bits", got, err, want)
	}
	rdb := bedtest.Client(t, bedtest.Redis(t))
	rdb.Set(t.Context(), "f", stored, 0)
	for id := 1; id <= 100; id++ {
		if got := check(t, rdb, strconv.Itoa(id)); got != 1 {
			t.Errorf("id %d: the script answers %d", id, got)
		}
	}
}

func check(t *testing.T, rdb *redis.Client, id string) int {
	t.Helper()
	answer, err := bloomCheck.Run(t.Context(), rdb, []string{"f"}, id).Int()
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func eachServer(t *testing.T, test func(*testing.T, *redis.Client)) {
	t.Parallel()
	t.Run("Redis", func(t *testing.T) { test(t, bedtest.Client(t, bedtest.Redis(t))) })
	t.Run("Kvrocks", func(t *testing.T) { test(t, bedtest.Client(t, bedtest.Kvrocks(t))) })
}

func TestLuaAndGoSetTheSameBits(t *testing.T) {
	eachServer(t, func(t *testing.T, rdb *redis.Client) {
		ctx, filter := t.Context(), &Filter{Redis: rdb, Key: "f", Building: "{f}:new"}
		id := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"9007199254740993", "007", "\x00\xff"}))
		rapid.Check(t, func(r *rapid.T) {
			b := Bloom{Ready: true, Hashes: rapid.IntRange(1, 30).Draw(r, "k"), Bits: rapid.Uint64Range(1, 5000).Draw(r, "m")}
			stored, added, other := b.Empty(), id.Draw(r, "added"), id.Draw(r, "other")
			rdb.Set(ctx, "f", stored, 0)
			if err := filter.Add(ctx, added); err != nil {
				r.Fatal(err)
			}
			if b.Add(stored, []byte(added)); rdb.Get(ctx, "f").Val() != string(stored) {
				r.Fatal("the script set other bits")
			}
			if !filter.MayExist(ctx, added) || filter.MayExist(ctx, other) != b.Has(stored, []byte(other)) {
				r.Fatal("the script answers otherwise")
			}
		})
	})
}

func TestAnUnusableFilterLetsEverythingThrough(t *testing.T) {
	eachServer(t, func(t *testing.T, rdb *redis.Client) {
		ctx := t.Context()
		for name, prepare := range map[string]func(){
			"missing":      func() {},
			"half built":   func() { rdb.Set(ctx, "f", Bloom{Hashes: 7, Bits: 999}.Empty(), 0) },
			"foreign":      func() { rdb.Set(ctx, "f", "hello", 0) },
			"newer":        func() { rdb.Set(ctx, "f", "CTBF2 1 07 0000000999 0000000000", 0) },
			"another type": func() { rdb.HSet(ctx, "f", "a", 1) },
		} {
			rdb.Del(ctx, "f")
			if prepare(); check(t, rdb, "7") != 2 {
				t.Errorf("a filter that is %s answers %d", name, check(t, rdb, "7"))
			}
		}
	})
}

func TestAddCreatesNoFilterAndFeedsTheNextOne(t *testing.T) {
	eachServer(t, func(t *testing.T, rdb *redis.Client) {
		ctx, filter := t.Context(), &Filter{Redis: rdb, Key: "f", Building: "{f}:new"}
		next := Bloom{Hashes: 7, Bits: 999}
		rdb.Set(ctx, filter.Building, next.Empty(), 0)
		if err := filter.Add(ctx, "7"); err != nil || rdb.Exists(ctx, "f").Val() != 0 {
			t.Errorf("adding to no filter failed (%v) or made one", err)
		}
		if !next.Has([]byte(rdb.Get(ctx, filter.Building).Val()), []byte("7")) {
			t.Error("the filter being built lacks the id")
		}
	})
}

func TestANativeFilterOnKvrocks(t *testing.T) {
	t.Parallel()
	rdb, ctx := bedtest.Client(t, bedtest.Kvrocks(t)), t.Context()
	filter := &Filter{Redis: rdb, Key: "f", Building: "{f}:new"}
	if err := rdb.Do(ctx, "BF.RESERVE", "f", 0.001, 20, "NONSCALING").Err(); err != nil {
		t.Fatal(err)
	}
	if err := filter.Add(ctx, "7"); err != nil || check(t, rdb, "8") != 2 {
		t.Fatalf("before it is ready: %v, and the answer %d", err, check(t, rdb, "8"))
	}
	rdb.Do(ctx, "BF.ADD", "f", BloomReadyItem)
	if present, absent := check(t, rdb, "7"), check(t, rdb, "8"); present != 1 || absent != 0 {
		t.Errorf("answers %d and %d, want 1 and 0", present, absent)
	}
	for id := range 100 {
		if err := filter.Add(ctx, strconv.Itoa(id)); err != nil || check(t, rdb, strconv.Itoa(id)) == 0 {
			t.Fatalf("a full filter refuses id %d, or fails: %v", id, err)
		}
	}
}

func TestTheBuildingKeySharesTheLiveKeysSlot(t *testing.T) {
	t.Parallel()
	rdb := bedtest.Client(t, bedtest.Redis(t, "--cluster-enabled", "yes"))
	rapid.Check(t, func(r *rapid.T) {
		live := rapid.StringMatching(`[ab{}:]{0,6}`).Draw(r, "live")
		building, err := BloomBuildingKey(live)
		if err != nil {
			return
		}
		slot, err := rdb.ClusterKeySlot(t.Context(), live).Result()
		if err != nil || slot != rdb.ClusterKeySlot(t.Context(), building).Val() {
			r.Fatalf("%q is in another slot (%v)", building, err)
		}
	})
}

func FuzzParseBloom(f *testing.F) {
	for _, seed := range []string{"CTBF1 1 07 0009585059 1767621739", "CTBF1 0 00 9999999999 0000000000", "CTBF1 0 07 0009585059 C2695bc46b", "CTBF2", ""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		b, err := ParseBloom(stored)
		if err != nil {
			if newer := len(stored) > 4 && string(stored[:4]) == "CTBF" && stored[4] > '1' && stored[4] <= '9'; newer != errors.Is(err, ErrBloomVersion) {
				t.Fatalf("%q: %v", stored, err)
			}
			return
		}
		if !bytes.HasPrefix(stored, b.Header()) {
			t.Fatalf("%q is written back as %q", stored, b.Header())
		}
		b.Has(stored, []byte("7"))
	})
}
