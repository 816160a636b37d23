package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// hashSample keys of a family are looked at, found in at most hashPages pages of SCAN, and fieldSample fields of each.
	hashSample  = 100
	hashPages   = 20
	fieldSample = 5
)

// errFields marks a failure to read the TTLs of fields, which servers that lack them have no grant for.
var errFields = errors.New("the TTLs of hash fields")

// ttlGrants are the commands that a search for keys with no TTL lacked.
func ttlGrants(err error) string {
	if errors.Is(err, errFields) {
		return "+type +hrandfield +hpttl"
	}
	return "+scan +pttl ~*"
}

// hasExpiringFields reports whether some hash has a field with a TTL. Redis and Valkey each have a name for their count.
func (p primary) hasExpiringFields(ctx context.Context) (bool, error) {
	info, err := p.Info(ctx, "keyspace").Bytes()
	for _, db := range stats.Info(info).Fields() {
		if db.Item("subexpiry").Number().N > 0 || db.Item("keys_with_volatile_items").Number().N > 0 {
			return true, nil
		}
	}
	return false, err
}

// endlessShare is the share of a family's keys that have no TTL, on themselves or on their fields.
// It is unknown if fields may have TTLs and no key of the family was found.
func (a *auditor) endlessShare(ctx context.Context, f triage.Family) (triage.Value, error) {
	if f.Type != "" && f.Type != "hash" {
		return triage.Of(f.NoTTL), nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*callTimeout)
	defer cancel()
	primaries, err := a.servers.redis(ctx)
	if err != nil {
		return triage.Value{}, err
	}
	inUse := false
	for _, p := range primaries {
		has, err := p.hasExpiringFields(ctx)
		if err != nil {
			return triage.Value{}, p.explain(err)
		}
		inUse = inUse || has
	}
	if !inUse {
		return triage.Of(f.NoTTL), nil
	}
	var found ttlCount
	inFamily := func(key string) bool { return a.familyOf(key) == f.Pattern }
	for _, p := range primaries {
		want := max(hashSample/len(primaries), 1)
		keys, _, err := sampleKeys(ctx, p, f.Pattern, inFamily, want, max(hashPages/len(primaries), 1))
		if err == nil {
			err = found.add(ctx, p, keys[:min(len(keys), want)])
		}
		if err != nil {
			return triage.Value{}, p.explain(err)
		}
	}
	return triage.Of(float64(len(found.endless))).Over(triage.Of(float64(found.keys))), nil
}

// ttlCount is how many keys were found, and which of them never expire.
type ttlCount struct {
	keys    int
	endless []string
}

func (c *ttlCount) add(ctx context.Context, p primary, keys []string) error {
	for batch := range slices.Chunk(keys, keyspace.BatchSize) {
		pipe := p.Pipeline()
		ttls := make([]*redis.DurationCmd, len(batch))
		for i, key := range batch {
			ttls[i] = pipe.PTTL(ctx, key)
		}
		if _, err := pipe.Exec(ctx); err != nil {
			return err
		}
		var noTTL []string
		for i, ttl := range ttls {
			if ttl.Val() == noKey {
				continue
			}
			c.keys++
			if ttl.Val() < 0 {
				noTTL = append(noTTL, batch[i])
			}
		}
		endless, err := p.withoutFieldTTLs(ctx, noTTL)
		if err != nil {
			return err
		}
		c.endless = append(c.endless, endless...)
	}
	return nil
}

// withoutFieldTTLs leaves out the hashes whose sampled fields all expire. It reads no value.
func (p primary) withoutFieldTTLs(ctx context.Context, keys []string) (endless []string, err error) {
	if len(keys) == 0 {
		return nil, nil
	}
	if inUse, err := p.hasExpiringFields(ctx); !inUse {
		return keys, err
	}
	for _, key := range keys {
		expires, err := p.fieldsExpire(ctx, key)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errFields, err)
		}
		if !expires {
			endless = append(endless, key)
		}
	}
	return endless, nil
}

func (p primary) fieldsExpire(ctx context.Context, key string) (bool, error) {
	if kind, err := p.Type(ctx, key).Result(); kind != "hash" {
		return kind == "none", err
	}
	fields, err := p.HRandField(ctx, key, fieldSample).Result()
	if len(fields) == 0 {
		return true, err
	}
	const noTTL = -1
	left, err := p.HPTTL(ctx, key, fields...).Result()
	return !slices.Contains(left, noTTL), err
}
