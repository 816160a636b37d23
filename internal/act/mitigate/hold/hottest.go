package hold

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// hotSample is how many of a family's keys are ranked.
const hotSample = 50_000

// hottest picks n keys: those that findings saw rebuilt, then the caches' keys that were heard to be read most,
// then the most used of the configured families. Nothing else, since the hottest keys of all tend to be locks and limits.
func hottest(ctx context.Context, p *cure.Planner, m keyspace.Markers, n int) ([]string, error) {
	keys := slices.Clone(p.Finding.Keys)
	for _, w := range p.Frames.Latest().Verdict.Watched {
		keys = append(keys, w.Key)
	}
	keys = slices.DeleteFunc(cure.Distinct(keys), func(key string) bool { return !mayPick(p.Env, key) })
	keys, err := withMostRead(ctx, p, m, keys, n)
	if err != nil {
		return nil, err
	}
	families := p.Configured()
	if len(keys)+len(families) == 0 {
		return nil, triage.Refuse("cure.no.top")
	}
	var candidates []keyspace.Location
	for _, f := range families {
		if len(keys) >= n {
			break
		}
		locations, share, err := p.Fleet.Sample(ctx, f.Glob(), hotSample, func(key string) bool { return f.Has(key) && !p.Guarded(key) })
		if err != nil {
			return nil, err
		}
		if share < 1 {
			p.Step("cure.hold.sampled", triage.Percent(share), triage.Pattern(f.Name()))
		}
		candidates = append(candidates, locations...)
	}
	ranked, err := rank(ctx, p, candidates, n)
	if err != nil {
		return nil, err
	}
	keys, err = withUnmarked(ctx, p, m, keys, ranked, n)
	if err != nil {
		return nil, err
	}
	if len(keys) == 0 {
		return nil, triage.Needless("cure.no.top-none")
	}
	return keys[:min(n, len(keys))], nil
}

// withMostRead fills keys up to n from the sampled commands, if there are any.
func withMostRead(ctx context.Context, p *cure.Planner, m keyspace.Markers, keys []string, n int) ([]string, error) {
	var read []string
	for _, k := range p.Frames.Latest().MostRead {
		if mayPick(p.Env, k.Key) && !keyspace.NamesMarker(k.Key) {
			read = append(read, k.Key)
		}
	}
	if len(read) == 0 || len(keys) >= n {
		return keys, nil
	}
	locations, _, err := p.Fleet.Existing(ctx, read...)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(locations, func(a, b keyspace.Location) int { return slices.Index(read, a.Key) - slices.Index(read, b.Key) })
	p.Step("cure.hold.by-reads")
	return withUnmarked(ctx, p, m, keys, locations, n)
}

// withUnmarked adds ranked keys until there are n or more. In a penetration the most read keys are markers, which it leaves out.
// Looking counts as a read, so it comes after the ranking.
func withUnmarked(ctx context.Context, p *cure.Planner, m keyspace.Markers, keys []string, ranked []keyspace.Location, n int) ([]string, error) {
	for batch := range slices.Chunk(ranked, n) {
		if len(keys) >= n {
			break
		}
		marked, err := m.Among(ctx, p.Fleet, batch)
		if err != nil {
			return nil, err
		}
		for _, s := range batch {
			if !marked[s] && !slices.Contains(keys, s.Key) {
				keys = append(keys, s.Key)
			}
		}
	}
	return keys, nil
}

// rank orders keys by OBJECT FREQ under an LFU policy, and otherwise by how lately they have been read, over a few seconds.
// It returns well over the n that are wanted, hottest first.
func rank(ctx context.Context, p *cure.Planner, locations []keyspace.Location, n int) ([]keyspace.Location, error) {
	type scored struct {
		keyspace.Location
		cold int64
	}
	scores := make([]scored, len(locations))
	for i, s := range locations {
		scores[i].Location = s
	}
	for round := 0; round < 3 && len(scores) > n; round++ {
		if err := cure.Pause(ctx, time.Duration(min(round, 1))*time.Second); err != nil {
			return nil, err
		}
		counted := true
		for batch := range slices.Chunk(scores, keyspace.ScanCount) {
			locations = locations[:0]
			for _, s := range batch {
				locations = append(locations, s.Location)
			}
			uses, err := p.Fleet.Usages(ctx, locations)
			if err != nil {
				return nil, err
			}
			for i, u := range uses {
				counted = counted && locations[i].Node.LFU
				switch {
				case !u.Exists:
					batch[i].cold += 1 << 32
				case locations[i].Node.LFU:
					batch[i].cold -= u.Count
				default:
					batch[i].cold += u.Count
				}
			}
		}
		slices.SortStableFunc(scores, func(a, b scored) int { return cmp.Compare(a.cold, b.cold) })
		scores = scores[:min(len(scores), 10*n+1000)]
		if counted {
			break
		} else if round == 0 {
			p.Step("cure.hold.by-recency")
		}
	}
	ranked := make([]keyspace.Location, len(scores))
	for i, s := range scores {
		ranked[i] = s.Location
	}
	return ranked, nil
}
