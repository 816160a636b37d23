package recipes

import (
	"bytes"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"pgregory.net/rapid"

	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// deletableOf returns a finished filter at 1% that holds the ids 1 to n.
func deletableOf(t *testing.T, n int) (Bloom, []byte) {
	t.Helper()
	b, err := SizeDeletableBloom(uint64(n), 0.01)
	if err != nil {
		t.Fatal(err)
	}
	b.Ready, b.Removes, b.Built = true, true, time.Unix(1767621739, 0)
	stored := b.Empty()
	for id := 1; id <= n; id++ {
		b.Add(stored, []byte(strconv.Itoa(id)))
	}
	return b, stored
}

func sampleFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// onFilter runs a script on the filter "f".
func onFilter(t *testing.T, rdb *redis.Client, script, id string) int {
	t.Helper()
	answer, err := rdb.Eval(t.Context(), script, []string{"f"}, id).Int()
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestAStoredDeletableFilter(t *testing.T) {
	stored := sampleFile(t, "filter-deletable-v1.bin")
	want, built := deletableOf(t, 100)
	if got, err := ParseBloom([]byte(stored)); err != nil || got != want || string(built) != stored {
		t.Fatalf("the sample reads as %+v, %v; want %+v and the same counters", got, err, want)
	}
	eachServer(t, func(t *testing.T, rdb *redis.Client) {
		rdb.Set(t.Context(), "f", stored, 0)
		for n := 1; n <= 100; n++ {
			if id := strconv.Itoa(n); check(t, rdb, id) != 1 || onFilter(t, rdb, BloomRemoveLua, id) != 1 {
				t.Fatalf("id %s is refused, or cannot be removed", id)
			}
		}
		if !bytes.Equal([]byte(rdb.Get(t.Context(), "f").Val()), want.Empty()) || check(t, rdb, "7") != 0 {
			t.Error("something is left after every id was removed")
		}
	})
}

// The filters are so small that counters saturate, and that an id meets one counter twice.
func TestNoMixOfWritersLosesAnID(t *testing.T) {
	t.Parallel()
	rdb, olderAdd := bedtest.Client(t, bedtest.Redis(t)), sampleFile(t, "add-v1.lua")
	rapid.Check(t, func(r *rapid.T) {
		b := Bloom{Deletable: true, Ready: true, Removes: true, Hashes: rapid.IntRange(1, 12).Draw(r, "k"), Bits: rapid.Uint64Range(1, 60).Draw(r, "m")}
		rdb.Set(t.Context(), "f", b.Empty(), 0)
		rows := map[string]bool{}
		for _, n := range rapid.SliceOfN(rapid.IntRange(0, 15), 30, 30).Draw(r, "ids") {
			id, script := strconv.Itoa(n), BloomAddLua
			if rows[id] {
				script = BloomRemoveLua
			} else if rapid.IntRange(0, 4).Draw(r, "writer") == 0 {
				script = olderAdd
			}
			onFilter(t, rdb, script, id)
			rows[id] = !rows[id]
			stored := []byte(rdb.Get(t.Context(), "f").Val())
			for row, exists := range rows {
				if exists && !b.Has(stored, []byte(row)) {
					r.Fatalf("after a change of %s, row %s is refused", id, row)
				}
			}
			if passes := check(t, rdb, id) == 1; passes != b.Has(stored, []byte(id)) {
				r.Fatalf("Lua and Go differ about %s", id)
			}
		}
	})
}

func TestASaturatedCounterStays(t *testing.T) {
	t.Parallel()
	rdb := bedtest.Client(t, bedtest.Redis(t))
	b := Bloom{Deletable: true, Ready: true, Removes: true, Hashes: 3, Bits: 999}
	stored := b.Empty()
	rdb.Set(t.Context(), "f", stored, 0)
	for range 20 {
		b.Add(stored, []byte("7"))
		onFilter(t, rdb, BloomAddLua, "7")
	}
	for range 19 {
		onFilter(t, rdb, BloomRemoveLua, "7")
	}
	if check(t, rdb, "7") != 1 || rdb.Get(t.Context(), "f").Val() != string(stored) {
		t.Error("a counter wrapped around, or was lowered from its ceiling")
	}
}

func TestTheScriptsOfVersion1MeetADeletableFilter(t *testing.T) {
	olderCheck, olderAdd := sampleFile(t, "check-v1.lua"), sampleFile(t, "add-v1.lua")
	eachServer(t, func(t *testing.T, rdb *redis.Client) {
		_, stored := deletableOf(t, 100)
		rdb.Set(t.Context(), "f", stored, 0)
		if held, absent := onFilter(t, rdb, olderCheck, "7"), onFilter(t, rdb, olderCheck, "5000"); held != 2 || absent != 2 {
			t.Errorf("the older check answers %d and %d, and should see no usable filter", held, absent)
		}
		if check(t, rdb, "5000") != 0 || onFilter(t, rdb, olderAdd, "5000") != 1 || check(t, rdb, "5000") != 1 {
			t.Error("an id that the older script added is refused")
		}
	})
}

func TestRemoveChangesNothingUnlessItIsSafe(t *testing.T) {
	eachServer(t, func(t *testing.T, rdb *redis.Client) {
		_, finished := deletableOf(t, 100)
		_, plain := filterOf(t, 100)
		inState := func(state byte) []byte {
			stored := bytes.Clone(finished)
			stored[DeletableStateOffset] = state
			return stored
		}
		for name, c := range map[string]struct {
			stored []byte
			id     string
			check  int
		}{
			"a filter that is off": {inState('0'), "7", 2},
			"an unfinished build":  {inState('1'), "7", 1},
			"a plain filter":       {plain, "7", 1},
			"a foreign value":      {[]byte("hello C2"), "7", 2},
		} {
			rdb.Set(t.Context(), "f", c.stored, 0)
			if onFilter(t, rdb, BloomRemoveLua, c.id) != 0 || rdb.Get(t.Context(), "f").Val() != string(c.stored) || check(t, rdb, c.id) != c.check {
				t.Errorf("%s: something changed, or the check answers %d", name, check(t, rdb, c.id))
			}
		}
		rdb.Del(t.Context(), "f")
		if err := (&Filter{Redis: rdb, Key: "f"}).Remove(t.Context(), "7"); err != nil || rdb.Exists(t.Context(), "f").Val() != 0 {
			t.Errorf("removing from no filter failed (%v) or made one", err)
		}
	})
}

func TestRemovingAbsentIDsGetsNoRowRefused(t *testing.T) {
	eachServer(t, func(t *testing.T, rdb *redis.Client) {
		b, stored := deletableOf(t, 100)
		rdb.Set(t.Context(), "f", stored, 0)
		lookPresent := 0
		for n := 5000; n < 5500; n++ {
			id := strconv.Itoa(n)
			if b.Has(stored, []byte(id)) {
				lookPresent++
			}
			onFilter(t, rdb, BloomRemoveLua, id)
		}
		if lookPresent == 0 || check(t, rdb, "5000") != 0 {
			t.Errorf("%d absent ids look present, and one that does not gets the answer %d", lookPresent, check(t, rdb, "5000"))
		}
		for n := 1; n <= 100; n++ {
			if check(t, rdb, strconv.Itoa(n)) != 1 {
				t.Errorf("row %d is refused", n)
			}
		}
	})
}

func TestADeletableFilterMustFitInAString(t *testing.T) {
	if _, err := SizeDeletableBloom(100_000_000, 0.001); err == nil {
		t.Error("900 MB were accepted")
	}
}
