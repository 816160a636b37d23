package keyspace

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// batches yields the indices of the keys on each primary, size at a time.
func batches(locations []Location, size int) iter.Seq2[*Primary, []int] {
	return func(yield func(*Primary, []int) bool) {
		var nodes []*Primary
		indices := map[*Primary][]int{}
		for i, s := range locations {
			if indices[s.Node] == nil {
				nodes = append(nodes, s.Node)
			}
			indices[s.Node] = append(indices[s.Node], i)
		}
		for _, n := range nodes {
			for batch := range slices.Chunk(indices[n], size) {
				if !yield(n, batch) {
					return
				}
			}
		}
	}
}

// read sends one read for each key. A key that is absent, or of another type, is the command's error and not ask's.
func read[C redis.Cmder](ctx context.Context, f *Fleet, locations []Location, queue func(redis.Pipeliner, Location) C) ([]C, error) {
	replies := make([]C, len(locations))
	for n, batch := range batches(locations, ScanCount) {
		pipe := n.Client().Pipeline()
		for _, i := range batch {
			replies[i] = queue(pipe, locations[i])
		}
		ctx, cancel := context.WithTimeout(ctx, ReadLimit)
		cmds, err := pipe.Exec(ctx)
		cancel()
		if _, isReply := errors.AsType[redis.Error](err); err != nil && !isReply {
			return nil, n.Explain(err)
		}
		misses := 0
		for _, cmd := range cmds {
			if err := cmd.Err(); err != nil && !errors.Is(err, redis.Nil) && !redis.HasErrorPrefix(err, "WRONGTYPE") {
				return nil, n.Explain(err)
			}
			if missed(cmd) {
				misses++
			}
		}
		f.Footprint.Commands(n.Addr, footprint.Counts{triage.RedisOps: len(cmds), triage.Hits: len(cmds) - misses, triage.Misses: misses})
	}
	return replies, nil
}

func missed(cmd redis.Cmder) bool {
	switch cmd := cmd.(type) {
	case *redis.IntCmd:
		return cmd.Val() == -2
	case *redis.StatusCmd:
		return cmd.Val() == "none"
	}
	return errors.Is(cmd.Err(), redis.Nil)
}

// TTL is whether a key exists, and until when.
type TTL struct {
	Exists  bool
	Expires time.Time // by our clock; zero without a TTL
}

// TTLs looks keys up without making them look read.
func (f *Fleet) TTLs(ctx context.Context, locations []Location) ([]TTL, error) {
	ttls := make([]TTL, 0, len(locations))
	for batch := range slices.Chunk(locations, ScanCount) { // so that each TTL is counted from when it was read
		replies, err := read(ctx, f, batch, func(p redis.Pipeliner, s Location) *redis.IntCmd {
			left := redis.NewIntCmd(ctx, "pttl", s.Key)
			_ = p.Process(ctx, left) // It is only queued.
			return left
		})
		if err != nil {
			return nil, err
		}
		const century = 100 * 365 * 24 * 3600 * 1000 // A Duration holds three.
		now := time.Now()
		for _, reply := range replies {
			l := TTL{Exists: reply.Val() != -2}
			if reply.Val() >= 0 {
				l.Expires = now.Add(time.Duration(min(reply.Val(), century)) * time.Millisecond)
			}
			ttls = append(ttls, l)
		}
	}
	return ttls, nil
}

// Existing returns the places in which the keys are now.
func (f *Fleet) Existing(ctx context.Context, keys ...string) ([]Location, []TTL, error) {
	locations, err := f.Locate(keys...)
	if err != nil {
		return nil, nil, err
	}
	ttls, err := f.TTLs(ctx, locations)
	n := 0
	for i, l := range ttls {
		if l.Exists {
			locations[n], ttls[n] = locations[i], l
			n++
		}
	}
	return locations[:n], ttls[:n], err
}

// Usage is what Redis remembers of a key's reads: under LFU a counter that grows with them, otherwise the seconds since the last.
type Usage struct {
	Exists bool
	Count  int64
}

// Usages asks OBJECT, which does not count as a read itself.
func (f *Fleet) Usages(ctx context.Context, locations []Location) ([]Usage, error) {
	replies, err := read(ctx, f, locations, func(p redis.Pipeliner, s Location) *redis.Cmd {
		if s.Node.LFU {
			return p.Do(ctx, "object", "freq", s.Key)
		}
		return p.Do(ctx, "object", "idletime", s.Key)
	})
	uses := make([]Usage, len(replies))
	for i, reply := range replies {
		n, err := reply.Int64()
		uses[i] = Usage{Exists: err == nil, Count: n}
	}
	return uses, err
}

// Entry is a key and what it holds.
type Entry struct {
	Location
	Kind  string // as TYPE says it
	Value Value  // of a string or a hash
}

// Values reads strings and hashes, which makes them look read. Of any other key it gives only the kind.
func (f *Fleet) Values(ctx context.Context, locations []Location) ([]Entry, error) {
	kinds, err := read(ctx, f, locations, func(p redis.Pipeliner, s Location) *redis.StatusCmd { return p.Type(ctx, s.Key) })
	if err != nil {
		return nil, err
	}
	entries, readers := make([]Entry, len(locations)), map[Location]string{}
	var wanted []Location
	for i, s := range locations {
		entries[i] = Entry{Location: s, Kind: kinds[i].Val()}
		readers[s] = map[string]string{"string": "get", "hash": "hgetall"}[entries[i].Kind]
		if readers[s] != "" {
			wanted = append(wanted, s)
		}
	}
	replies, err := read(ctx, f, wanted, func(p redis.Pipeliner, s Location) *redis.Cmd { return p.Do(ctx, readers[s], s.Key) })
	for j, reply := range replies {
		e := &entries[slices.Index(locations, wanted[j])]
		if text, ok := reply.Val().(string); ok {
			e.Value = StringValue(text)
		} else if parts, _ := reply.StringSlice(); len(parts) > 0 {
			e.Value = Value{Hash: true, Parts: parts}
		} else { // It has gone since.
			e.Kind = "none"
		}
	}
	return entries, err
}

// Without returns the keys that are in none of these places.
func Without(keys []string, locations []Location) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		return slices.ContainsFunc(locations, func(s Location) bool { return s.Key == key })
	})
}
