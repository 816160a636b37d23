package recipes

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

var errKilled = errors.New("query killed")

// table stands where the application's query does. It has every id but "absent", and counts its reads.
type table struct {
	reads atomic.Int64
	gate  chan struct{} // if set, a read waits for it to close
}

func (tb *table) load(ctx context.Context, id string) ([]byte, error) {
	n := tb.reads.Add(1)
	if tb.gate != nil {
		select {
		case <-tb.gate:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	switch id {
	case "absent":
		return nil, ErrNotFound
	case "killed":
		return nil, errKilled
	}
	return strconv.AppendInt(nil, n, 10), nil
}

func newCache(t *testing.T) Cache {
	t.Parallel()
	return Cache{Redis: bedtest.Client(t, bedtest.Redis(t)), Store: Strings{}, Prefix: "p:", TTL: Fixed(time.Hour)}
}

func expect(t *testing.T, read Load, id, want string, wantErr error) {
	t.Helper()
	if got, err := read(t.Context(), id); string(got) != want || !errors.Is(err, wantErr) {
		t.Errorf("id %s gave %q, %v; want %q, %v", id, got, err, want, wantErr)
	}
}

func TestCacheAside(t *testing.T) {
	cache, db := newCache(t), &table{}
	read := cache.Read(cache.Fill(db.load))
	expect(t, read, "7", "1", nil)
	expect(t, read, "7", "1", nil)
	if ttl := cache.Redis.TTL(t.Context(), "p:7").Val(); ttl < 50*time.Minute {
		t.Errorf("filled with a TTL of %v", ttl)
	}
}

func TestEveryRecipeStillAnswersWithoutRedis(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	cache := Cache{Redis: bedtest.Client(t, server), Store: Strings{}, Prefix: "p:", TTL: Fixed(time.Hour)}
	server.Kill()
	for name, wrap := range map[string]func(Load) Load{
		"aside":   func(db Load) Load { return cache.Read(cache.Fill(db)) },
		"filter":  (&Filter{Redis: cache.Redis, Key: "f"}).Guard,
		"lock":    RebuildLock{Cache: cache, Lease: time.Second}.Guard,
		"logical": (&LogicalExpiry{Cache: cache, Limit: time.Second}).Read,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expect(t, wrap(new(table).load), "7", "1", nil)
		})
	}
}

func TestValidIDs(t *testing.T) {
	read := ValidIDs(100, new(table).load)
	for _, id := range []string{"", "0", "-1", "101", "007", "+7", "7.0", "7abc", " 7", "99999999999999999999"} {
		expect(t, read, id, "", ErrNotFound)
	}
	expect(t, read, "100", "1", nil)
}

func TestAnIDPassesTheCheckOfItsOwnFormAlone(t *testing.T) {
	const uuid = "f5338f19-294a-4d48-ae4e-ac63e5a20836"
	found := func(context.Context, string) ([]byte, error) { return nil, nil }
	checks := map[IDForm]Load{Numbers: ValidIDs(1<<63-1, found), UUIDs: ValidUUIDs(found)}
	for id, want := range map[string]IDForm{
		"7": Numbers, "1790000000000000001": Numbers, uuid: UUIDs,
		"007": AnyText, "0": AnyText, "": AnyText, "red-shoes": AnyText, strings.ToUpper(uuid): AnyText, uuid + "\n": AnyText,
	} {
		if got := FormOf(id); got != want {
			t.Errorf("FormOf(%q) = %s", id, got)
		}
		for form, check := range checks {
			if _, err := check(t.Context(), id); (err == nil) != (form == want) {
				t.Errorf("the check for a %s gave %v for %q", form, err, id)
			}
		}
	}
}

func TestAFamilyOfHashesStaysOne(t *testing.T) {
	cache, ctx, reads := newCache(t), t.Context(), 0
	cache.Store = Hashes{}
	read := cache.Read(RebuildLock{Cache: cache, Lease: time.Minute}.Guard(cache.Fill(func(context.Context, string) ([]byte, error) {
		reads++
		return []byte(`{"name":"new"}`), nil
	})))
	cache.Redis.HSet(ctx, "p:1", "name", "old")
	expect(t, read, "1", `{"name":"old"}`, nil)
	expect(t, read, "2", `{"name":"new"}`, nil)
	expect(t, read, "2", `{"name":"new"}`, nil)
	if name := cache.Redis.HGet(ctx, "p:2", "name").Val(); name != "new" || reads != 1 || cache.Redis.TTL(ctx, "p:2").Val() <= 0 {
		t.Errorf("name %q after %d reads, or no TTL", name, reads)
	}
}

func TestNullMarkers(t *testing.T) {
	cache, db, ctx := newCache(t), &table{}, t.Context()
	nulls := NullMarkers{Cache: cache, Marker: "__NULL__", TTL: time.Hour}
	read := nulls.Honour(cache.Read(nulls.Write(cache.Fill(db.load))))
	expect(t, read, "absent", "", ErrNotFound)
	expect(t, read, "absent", "", ErrNotFound)
	if db.reads.Load() != 1 || cache.Redis.TTL(ctx, "p:absent").Val() <= 0 {
		t.Errorf("%d reads, or a marker with no TTL", db.reads.Load())
	}
	if expect(t, read, "killed", "", errKilled); cache.Redis.Exists(ctx, "p:killed").Val() != 0 {
		t.Error("a failed query left a marker")
	}
	cache.Redis.Set(ctx, "p:absent", "inserted meanwhile", 0)
	expect(t, nulls.Write(db.load), "absent", "", ErrNotFound)
	expect(t, read, "absent", "inserted meanwhile", nil)
}

func TestTheLockAdmitsOneRebuildAndTheOthersWaitForIt(t *testing.T) {
	cache, db, ctx := newCache(t), &table{gate: make(chan struct{})}, t.Context()
	lock := RebuildLock{Cache: cache, Lease: 6 * time.Second, Pause: time.Millisecond}
	read := cache.Read(lock.Guard(cache.Fill(db.load)))
	var holder sync.WaitGroup
	holder.Go(func() { expect(t, read, "7", "1", nil) })
	bedtest.Eventually(t, "the first rebuild", func() bool { return db.reads.Load() == 1 })
	// These wait through the renewal below, which comes after seconds.
	for range 3 {
		holder.Go(func() { expect(t, read, "7", "1", nil) })
	}

	cache.Redis.Persist(ctx, "lock:p:7")
	bedtest.Eventually(t, "a renewal", func() bool { return cache.Redis.PTTL(ctx, "lock:p:7").Val() > 0 })
	close(db.gate)
	bedtest.Await(t, "the lock's holder", holder.Wait)
	if cache.Redis.Exists(ctx, "lock:p:7").Val() != 0 {
		t.Error("the lock was not freed")
	}
	// A request that missed before the fill and wins the lock after it.
	expect(t, lock.Guard(db.load), "7", "1", nil)
}

func TestAWaiterGivesUpOnRebuildsThatLeaveNoValue(t *testing.T) {
	cache := newCache(t)
	ctx, stop := context.WithCancel(t.Context())
	var holders sync.WaitGroup
	cache.Redis.Set(ctx, "lock:p:7", 0, 0)
	holders.Go(func() {
		for ctx.Err() == nil {
			cache.Redis.Incr(ctx, "lock:p:7")
		}
	})
	expect(t, RebuildLock{Cache: cache, Lease: time.Millisecond, Pause: time.Millisecond}.Guard(new(table).load), "7", "", ErrRebuilding)
	stop()
	bedtest.Await(t, "the lock's holders", holders.Wait)
}

func TestAKeyOfAnotherTypeIsNotWrittenOver(t *testing.T) {
	cache, ctx := newCache(t), t.Context()
	cache.Redis.HSet(ctx, "p:7", "name", "kept")
	if _, err := cache.Read(cache.Fill(new(table).load))(ctx, "7"); err == nil || cache.Redis.HGet(ctx, "p:7", "name").Val() != "kept" {
		t.Errorf("the read gave %v, and the key is a %s", err, cache.Redis.Type(ctx, "p:7").Val())
	}
}

func TestALostLockIsNotFreedForItsNextHolder(t *testing.T) {
	cache := newCache(t)
	expect(t, RebuildLock{Cache: cache, Lease: time.Minute}.Guard(func(ctx context.Context, _ string) ([]byte, error) {
		return []byte("row"), cache.Redis.Set(ctx, "lock:p:7", "theirs", 0).Err()
	}), "7", "row", nil)
	if got := cache.Redis.Get(t.Context(), "lock:p:7").Val(); got != "theirs" {
		t.Errorf("the lock holds %q", got)
	}
}

func TestLogicalExpiryServesStaleWhileOneRefreshes(t *testing.T) {
	cache, db, ctx := newCache(t), &table{gate: make(chan struct{})}, t.Context()
	cache.Redis.Set(ctx, "p:7", "old", time.Minute)
	cache.Redis.Set(ctx, "p:absent", "old", time.Minute)
	instance := func() Load { return (&LogicalExpiry{Cache: cache, Stale: time.Hour, Limit: time.Hour}).Read(db.load) }
	one, other := instance(), instance()
	for range 5 {
		expect(t, one, "7", "old", nil)
		expect(t, other, "7", "old", nil)
	}
	close(db.gate)
	bedtest.Eventually(t, "the refresh, as other code reads it", func() bool { return cache.Redis.Get(ctx, "p:7").Val() == "1" })
	expect(t, one, "7", "1", nil)
	if ttl := cache.Redis.TTL(ctx, "p:7").Val(); db.reads.Load() != 1 || ttl <= time.Hour {
		t.Errorf("%d reads, and a TTL of %v", db.reads.Load(), ttl)
	}
	cache.Redis.Set(ctx, "p:8", `{"freshUntil":1,"value":"of any age"}`, 0)
	expect(t, one, "8", "2", nil)
	expect(t, one, "absent", "old", nil)
	bedtest.Eventually(t, "the deleted row to go", func() bool { return cache.Redis.Exists(ctx, "p:absent").Val() == 0 })
}

func TestSingleflightSurvivesItsFirstCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := &table{gate: make(chan struct{})}
		read := Singleflight(time.Minute, db.load)
		first, hangUp := context.WithCancel(t.Context())
		var callers sync.WaitGroup
		callers.Go(func() { _, _ = read(first, "7") })
		synctest.Wait()
		for range 20 {
			callers.Go(func() { expect(t, read, "7", "1", nil) })
		}
		synctest.Wait()
		hangUp()
		synctest.Wait()
		close(db.gate)
		callers.Wait()
	})
}

func TestJitteredSpreadsAndNeverShortens(t *testing.T) {
	ttl, minutes := Jittered(time.Hour, 6*time.Minute), map[int]bool{}
	for range 1000 {
		minutes[int((ttl() - 1).Minutes())] = true
	}
	if len(minutes) != 6 || !minutes[60] || !minutes[65] {
		t.Errorf("TTLs fell in the minutes %v, want 60 to 65", minutes)
	}
}

func TestLocalCacheIsBoundedInTimeAndSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := &table{}
		read := LocalCache(1, 10*time.Second, db.load)
		expect(t, read, "7", "1", nil)
		expect(t, read, "7", "1", nil)
		time.Sleep(10 * time.Second)
		expect(t, read, "7", "2", nil)
		expect(t, read, "8", "3", nil)
		expect(t, read, "7", "4", nil)
	})
}

func TestBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		read := Breaker(20, 5*time.Second, new(table).load)
		for range 20 {
			expect(t, read, "absent", "", ErrNotFound)
		}
		expect(t, read, "7", "", ErrShed) // over the rate

		time.Sleep(11 * time.Second)
		for range 10 {
			expect(t, read, "killed", "", errKilled)
		}
		expect(t, read, "7", "", ErrShed) // open
		time.Sleep(6 * time.Second)
		expect(t, read, "7", "31", nil)
	})
}
