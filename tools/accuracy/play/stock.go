package play

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/tools/accuracy/forum"
)

// stock is a copy of what a framework left in Redis after each of its pages was read once.
// Restoring it is far cheaper than reading the pages again.
type stock struct {
	// own has the keys that one id's page alone names, and shared the others.
	own    map[int][]stockedKey
	shared []stockedKey
}

type stockedKey struct {
	name, dump string
	ttl        time.Duration // as it was set; 0 for none
}

// Depot keeps the stocks, so that the lanes warm each cache only once.
type Depot struct {
	stocks sync.Map // *stock by stockID
}

type stockID struct {
	cache string
	seed  uint64
}

// takeStock reads the page of each id, with nothing else going on, and copies the cache.
func (s *stage) takeStock(ids []int, readPage func(id int) error) (*stock, error) {
	readers, since := map[string][]int{}, map[string]time.Time{}
	for _, id := range ids {
		var (
			keys []string
			err  error
		)
		// A framework serves a page without its cache while it is still connecting to Redis, or when that is slow.
		if !s.await(10*time.Second, func() bool {
			keys = s.keys.namedDuring(func() { err = readPage(id) })
			return err != nil || len(keys) > 0 && s.cache.Exists(s.ctx, keys...).Val() > 0
		}) {
			err = errors.New("a page left no key")
		}
		if err != nil {
			return nil, fmt.Errorf("warm the cache: %w", err)
		}
		for _, key := range keys {
			if readers[key] = append(readers[key], id); len(readers[key]) == 1 {
				since[key] = time.Now()
			}
		}
	}
	copied := &stock{own: map[int][]stockedKey{}}
	for name, ids := range readers {
		dump, err := s.cache.Dump(s.ctx, name).Result()
		if errors.Is(err, redis.Nil) {
			continue
		} else if err != nil {
			return nil, err
		}
		key := stockedKey{name: name, dump: dump}
		if left := s.cache.PTTL(s.ctx, name).Val(); left > 0 {
			key.ttl = left + time.Since(since[name])
		}
		if len(ids) == 1 {
			copied.own[ids[0]] = append(copied.own[ids[0]], key)
		} else {
			copied.shared = append(copied.shared, key)
		}
	}
	return copied, nil
}

// names returns the keys of an id's page that hold the marker.
func (k *stock) names(id int, marker string) (names []string) {
	for _, key := range k.own[id] {
		if strings.Contains(key.name, marker) {
			names = append(names, key.name)
		}
	}
	return names
}

// restore puts the cache in the state that hours of so many reads a second of each id would leave it in.
// The ordinary pages' keys get the TTL, unless it is 0.
func (k *stock) restore(ctx context.Context, c *redis.Client, r *rand.Rand, ttl time.Duration, reads func(id int) float64) error {
	pipe := c.Pipeline()
	put := func(key stockedKey, reads, phase float64) {
		if reads == 0 {
			pipe.Del(ctx, key.name)
		} else if key.ttl == 0 {
			pipe.RestoreReplace(ctx, key.name, 0, key.dump)
		} else if left := forum.TimeLeft(key.ttl, reads, phase); left > time.Millisecond {
			pipe.RestoreReplace(ctx, key.name, left.Truncate(time.Millisecond), key.dump)
		} else {
			pipe.Del(ctx, key.name)
		}
	}
	for _, key := range k.shared {
		put(key, math.Inf(1), r.Float64())
	}
	for id, keys := range k.own {
		phase := r.Float64()
		hot := math.IsInf(reads(id), 1)
		if hot {
			phase = 0
		}
		for _, key := range keys {
			if !hot {
				key.ttl = cmp.Or(ttl, key.ttl)
			}
			put(key, reads(id), phase)
		}
	}
	_, err := pipe.Exec(ctx)
	return err
}
