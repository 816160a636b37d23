package demo

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/time/rate"

	"github.com/cachetriage/cachetriage/internal/act/recipes"
)

type product struct {
	ID    int    `json:"id"`
	Name  string `json:"name"`
	Price int    `json:"price"`
}

// readPath puts the recipes that are switched on around the query.
func (s *Shop) readPath() recipes.Load {
	on := s.opts.Protect
	fromDB := s.fromDB
	if on.Breaker {
		fromDB = recipes.Breaker(max(s.opts.Rate/8, 20), 2*time.Second, fromDB)
	}
	fromDB = s.unlessDegraded(fromDB)

	ttl := recipes.Fixed(s.opts.TTL)
	if on.Jitter {
		ttl = recipes.Jittered(s.opts.TTL, s.opts.TTL/10)
	}
	cache := recipes.Cache{Redis: s.cache, Store: recipes.Strings{}, Prefix: KeyPrefix, TTL: ttl}
	hotCache := cache
	hotCache.TTL = func() time.Duration {
		if s.hot.shortLived.Load() {
			return shortTTL
		}
		return ttl()
	}

	ordinary, hot := s.cacheAside(cache, fromDB), s.cacheAside(hotCache, fromDB)
	if on.Logical {
		hot = (&recipes.LogicalExpiry{Cache: hotCache, Stale: s.opts.TTL, Limit: 3 * time.Second}).Read(fromDB)
	}
	read := func(ctx context.Context, id string) ([]byte, error) {
		if id == HotID {
			return hot(ctx, id)
		}
		return ordinary(ctx, id)
	}
	if on.Local {
		read = recipes.LocalCache(10_000, 10*time.Second, read)
	}
	if on.Validate {
		read = recipes.ValidIDs(10*int64(s.opts.largestID()), read)
	}
	return read
}

func (s *Shop) cacheAside(cache recipes.Cache, fromDB recipes.Load) recipes.Load {
	nulls := recipes.NullMarkers{Cache: cache, Marker: NullMarker, TTL: time.Minute}
	miss := cache.Fill(fromDB)
	if s.opts.Protect.Null {
		miss = nulls.Write(miss)
	}
	if s.opts.Protect.Lock {
		miss = recipes.RebuildLock{Cache: cache, Lease: 3 * time.Second, Pause: 50 * time.Millisecond}.Guard(miss)
	}
	if s.opts.Protect.Singleflight {
		miss = recipes.Singleflight(requestTimeout, miss)
	}
	if s.opts.Honour.Filter {
		miss = (&recipes.Filter{Redis: s.cache, Key: FilterKey, Building: recipes.SameSlotKey(FilterKey, ":new")}).Guard(miss)
	}
	read := cache.Read(miss)
	if s.opts.Honour.Null {
		return nulls.Honour(read)
	}
	// To an application that knows no markers, one is a value that it cannot decode.
	return func(ctx context.Context, id string) ([]byte, error) {
		value, err := read(ctx, id)
		if string(value) == NullMarker {
			return miss(ctx, id)
		}
		return value, err
	}
}

func (s *Shop) fromDB(ctx context.Context, id string) ([]byte, error) {
	s.dbReads.Add(1)
	if id == HotID && (s.opts.Rebuild > 0 || s.hot.costly()) {
		return s.rebuildHot(ctx)
	}
	var row *sql.Row
	if s.statement != nil {
		row = s.statement.QueryRowContext(ctx, bindID(id))
	} else {
		row = s.db.QueryRowContext(ctx, Query, bindID(id))
	}
	var p product
	if err := row.Scan(&p.ID, &p.Name, &p.Price); errors.Is(err, sql.ErrNoRows) {
		return nil, recipes.ErrNotFound
	} else if err != nil {
		return nil, err
	}
	return json.Marshal(p)
}

// bindID sends a number as a number, as an application with typed ids does.
func bindID(id string) any {
	if n, err := json.Number(id).Int64(); err == nil {
		return n
	}
	return id
}

// unlessDegraded lets only about the calm rate of reads through while the degrade flag is set.
func (s *Shop) unlessDegraded(fromDB recipes.Load) recipes.Load {
	trickle := rate.NewLimiter(rate.Limit(max(s.opts.Rate/25, 5)), 5)
	return func(ctx context.Context, id string) ([]byte, error) {
		if s.degraded.Load() && !trickle.Allow() {
			return nil, recipes.ErrShed
		}
		return fromDB(ctx, id)
	}
}

func (s *Shop) watchShedFlag(ctx context.Context) {
	every(ctx, time.Second, func() {
		if value, err := s.cache.Get(ctx, ShedKey).Result(); err == nil || errors.Is(err, redis.Nil) {
			s.degraded.Store(value == ShedValue)
		}
	})
}
