package drill

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// callTimeout bounds one call to a server.
	callTimeout = 5 * time.Second
	// maxScans bounds the search for a family's keys, at 1,000 keys a call, over all nodes.
	maxScans = 2000
	// valuesAtOnce bounds the values that Redis must buffer for us, even if we freeze.
	valuesAtOnce = 10
)

// key is a key, and what was last seen of it.
type key struct {
	keyspace.Location
	keyspace.TTL
	id     string
	digest string // of the value that was shown to be a copy
}

// pin notes the primaries that keys will be removed from. A penetration drill needs none, nor the grants for it.
func (d *Drill) pin(ctx context.Context) error {
	d.fleet = keyspace.Pin(ctx, d.env.Targets.Redis, keyspace.FleetOptions{Patience: callTimeout, NoEvalSHA: true})
	if len(d.fleet.Reachable()) == 0 {
		return d.fleet.Caches[0].Problem()
	}
	return nil
}

// find looks for a key on each primary that could hold it. With several targets only a key that exists has a known home.
func (d *Drill) find(ctx context.Context, name, id string) (key, error) {
	locations, err := d.fleet.Locate(name)
	if err != nil {
		return key{}, err
	}
	homes := make([]key, len(locations))
	for i, at := range locations {
		homes[i] = key{Location: at, id: id}
	}
	homes, err = d.look(ctx, homes)
	if err != nil {
		return key{}, err
	}
	return homes[max(0, slices.IndexFunc(homes, func(k key) bool { return k.Exists }))], nil
}

// sample returns up to n keys of the family that have a TTL, from every primary, and how many had none.
func (d *Drill) sample(ctx context.Context, family config.Cache, n int) (keys []key, noTTL int, err error) {
	primaries, seen := d.fleet.Reachable(), map[string]bool{}
	for _, primary := range primaries {
		enough, scansLeft := len(keys)+n, maxScans/len(primaries)
		_, err := primary.Scan(ctx, family.Glob(), func(page []keyspace.Location) error {
			var found []key
			for _, at := range page {
				if id, ok := family.ID(at.Key); ok && !seen[at.Key] && !d.guarded(at.Key) && id != "." && id != ".." {
					seen[at.Key] = true
					found = append(found, key{Location: at, id: id})
				}
			}
			found, err := d.look(ctx, found)
			for _, k := range found {
				if !k.Expires.IsZero() {
					keys = append(keys, k)
				} else if k.Exists {
					noTTL++
				}
			}
			scansLeft--
			if err == nil && (len(keys) >= enough || scansLeft <= 0 || noTTL >= maxCount) {
				return keyspace.ErrEnough
			}
			return err
		})
		if err != nil {
			return nil, 0, err
		}
	}
	rand.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] }) // so that the cut favours no primary
	return keys[:min(len(keys), n)], noTTL, nil
}

// look returns the keys as they are now.
func (d *Drill) look(ctx context.Context, keys []key) ([]key, error) {
	ttls, err := d.fleet.TTLs(ctx, locationsOf(keys))
	now := slices.Clone(keys)
	for i, ttl := range ttls {
		now[i].TTL = ttl
	}
	return now, err
}

func (d *Drill) write(ctx context.Context, calls ...keyspace.Call) (keyspace.Answers, error) {
	answers, err := d.fleet.Write(ctx, calls...)
	// A cure's words for these would tell the user to plan again.
	if refusal, ok := errors.AsType[triage.Refusal](err); ok && errors.Is(refusal, keyspace.ErrReplaced) {
		err = triage.Refuse("drill.stop.failover", refusal.Why.Args...)
	}
	return answers, err
}

// longAgo is a deadline that deletes a key.
func longAgo() time.Time { return time.Now().Add(-time.Hour) }

// remove deletes a key, and refuses if it is no longer what was shown to be a copy.
func (d *Drill) remove(ctx context.Context, k key) (keyspace.Answer, error) {
	answers, err := d.write(ctx, d.expiry(k, longAgo()))
	switch answers[0] {
	case keyspace.Mismatch:
		err = triage.Refuse("drill.stop.changed", triage.Key(k.Key))
	case keyspace.NoTTL:
		err = triage.Refuse("drill.stop.lost-ttl", triage.Key(k.Key))
	default:
	}
	return answers[0], err
}
