package audit

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// markerSample keys of a family are looked at, found in at most markerPages pages of SCAN.
	markerSample, markerPages = 2000, 100
	// A marker hides a new row until it expires.
	maxMarkerTTL = 5 * time.Minute
	// Past maxMarkers, or once they outnumber the rows, markers are eating memory for ids that never repeat.
	maxMarkers     = 1_000_000
	maxMarkerShare = 0.5
)

// markerCount is what a sample of a family held.
type markerCount struct {
	sampled, markers, noTTL int
	longest                 time.Duration
	whole                   bool // the sample is the whole family
}

func (a *auditor) nullMarkers(ctx context.Context) []Line {
	if len(a.seen.up(triage.Redis)) == 0 {
		return without(triage.Redis)
	}
	if len(a.cfg.Caches) == 0 {
		return []Line{unknown("", triage.M("audit.null.unknown"), triage.M("audit.null.unknown.fix"))}
	}
	var lines []Line
	for _, family := range a.cfg.Caches {
		subject, name := family.Glob(), triage.Pattern(family.Glob())
		switch {
		case family.Null != nil:
			if count, err := a.countMarkers(ctx, family); err != nil {
				lines = append(lines, a.unread(subject, err, "~* +scan +strlen +get +pttl"))
			} else {
				lines = append(lines, judgeMarkers(subject, count, a.familySize(family)))
			}
		case family.Bloom == "":
			lines = append(lines, warn(subject, triage.M("audit.null.neither", name), triage.M("audit.null.neither.fix")))
		default:
			lines = append(lines, pass(subject, triage.M("audit.null.filtered", name)))
		}
	}
	return lines
}

func (a *auditor) familySize(family config.Cache) (keys float64) {
	if a.seen.survey == nil {
		return 0
	}
	for _, f := range a.seen.survey.Families {
		if _, ok := family.ID(f.Example); ok {
			keys += f.Keys
		}
	}
	return keys
}

func judgeMarkers(subject string, c markerCount, familySize float64) Line {
	name := triage.Pattern(subject)
	if c.sampled == 0 {
		return unknown(subject, triage.M("audit.null.no-keys", name), triage.M("audit.empty.fix"))
	}
	share := float64(c.markers) / float64(c.sampled)
	markers := float64(c.markers)
	if !c.whole {
		markers = max(markers, share*familySize)
	}
	switch {
	case c.markers == 0:
		return pass(subject, triage.M("audit.null.none", name, triage.Count(c.sampled)))
	case c.noTTL > 0:
		return fail(subject, triage.M("audit.null.no-ttl", name, triage.Count(c.noTTL), triage.Count(c.markers)), triage.M("audit.null.ttl.fix"))
	case markers > maxMarkers || share > maxMarkerShare && markers >= minFamily:
		return failIf(markers > maxMarkers, subject, triage.M("audit.null.many", name, triage.About(markers), triage.Percent(share)), triage.M("audit.null.many.fix", name))
	case c.longest > maxMarkerTTL:
		return warn(subject, triage.M("audit.null.long", name, triage.Duration(c.longest)), triage.M("audit.null.ttl.fix"))
	}
	return pass(subject, triage.M("audit.null.fine", name, triage.About(markers), triage.Duration(c.longest)))
}

func (a *auditor) countMarkers(ctx context.Context, family config.Cache) (markerCount, error) {
	ctx, cancel := context.WithTimeout(ctx, 12*callTimeout)
	defer cancel()
	primaries, err := a.servers.redis(ctx)
	if err != nil {
		return markerCount{}, err
	}
	inFamily := func(key string) bool { _, ok := family.ID(key); return ok }
	count := markerCount{whole: true}
	for _, p := range primaries {
		keys, whole, err := sampleKeys(ctx, p, family.Glob(), inFamily, max(markerSample/len(primaries), 1), max(markerPages/len(primaries), 1))
		count.whole = count.whole && whole
		for batch := range slices.Chunk(keys, keyspace.BatchSize) {
			if err == nil {
				err = count.add(ctx, p, batch, *family.Null)
			}
		}
		if err != nil {
			return count, p.explain(err)
		}
	}
	return count, nil
}

// sampleKeys returns about want keys that match and that keep accepts, or fewer if so many pages of SCAN do not hold them.
func sampleKeys(ctx context.Context, p primary, glob string, keep func(key string) bool, want, pages int) (keys []string, whole bool, err error) {
	whole, err = keyspace.Scan(ctx, p.Client, glob, func(page []string) error {
		keys = append(keys, slices.DeleteFunc(page, func(key string) bool { return !keep(key) })...)
		pages--
		if pages == 0 || len(keys) >= want {
			return keyspace.ErrEnough
		}
		return nil
	})
	slices.Sort(keys)
	return slices.Compact(keys), whole, err
}

// add fetches only the values that are as long as the marker, and keeps none.
func (c *markerCount) add(ctx context.Context, p primary, keys []string, marker string) error {
	pipe := p.Pipeline()
	for _, key := range keys {
		pipe.StrLen(ctx, key)
	}
	lengths, _ := pipe.Exec(ctx) // Each reply carries its own error.
	for i, reply := range lengths {
		n, err := reply.(*redis.IntCmd).Result()
		if err != nil && !redis.HasErrorPrefix(err, "WRONGTYPE") {
			return err
		}
		c.sampled++
		if err == nil && n == int64(len(marker)) {
			pipe.Get(ctx, keys[i])
			pipe.PTTL(ctx, keys[i])
		}
	}
	replies, _ := pipe.Exec(ctx)
	for pair := range slices.Chunk(replies, 2) {
		value, err := pair[0].(*redis.StringCmd).Result()
		if errors.Is(err, redis.Nil) {
			continue
		}
		left, ttlErr := pair[1].(*redis.DurationCmd).Result()
		if err := cmp.Or(err, ttlErr); err != nil {
			return err
		}
		if value == marker && left != noKey {
			c.markers++
			c.longest = max(c.longest, left)
			if left < 0 {
				c.noTTL++
			}
		}
	}
	return nil
}
