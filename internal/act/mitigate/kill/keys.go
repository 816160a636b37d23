package kill

import (
	"context"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// redisToWatch is what watching a key sends, beyond what every cure does.
const redisToWatch = "get hgetall unlink"

// watched is the keys that the piles' requests would write.
type watched struct {
	keys    []string
	places  []keyspace.Location
	markers []string
}

// planWatch finds the keys to watch, and keeps only the piles that they belong to. The piles come largest first.
func planWatch(ctx context.Context, p *cure.Planner, piles []pile) (w watched, kept []pile, err error) {
	w, err = findKeys(ctx, p, piles)
	if err != nil {
		return w, nil, triage.Refuse("cure.no.watch", triage.Sub(p.Explain(err)))
	}
	if len(w.keys) == 0 {
		return w, nil, p.Ask(cure.OptKeys, "cure.no.key-to-watch")
	}
	kept = slices.DeleteFunc(slices.Clone(piles), func(a pile) bool {
		values := sqltext.Parse(a.text).Values
		return !slices.ContainsFunc(w.keys, func(key string) bool { return p.Frames.Patterns().HasID(key, values) })
	})
	if len(kept) > 0 {
		return w, kept, nil
	}
	// A hashed key names no id. It is taken to be that of the finding's own statement, or else of the largest pile.
	example := sqltext.Parse(p.Query().Example).Call
	i := max(0, slices.IndexFunc(piles, func(a pile) bool { return sqltext.Parse(a.text).Call == example }))
	return w, piles[i : i+1], nil
}

// findKeys takes the operator's keys, or the finding's, or the config's. There may be none.
func findKeys(ctx context.Context, p *cure.Planner, piles []pile) (w watched, err error) {
	if len(p.Targets.Redis) == 0 {
		return w, triage.Refuse("cure.no.redis")
	}
	var draft []string
	shape := sqltext.Parse(piles[0].text).Shape
	if slices.ContainsFunc(p.Finding.Queries, func(q triage.Query) bool { return q.Shape == shape }) {
		draft = p.Finding.Keys
	}
	if len(draft) == 0 && !p.AnyGiven(cure.OptKeys) {
		draft, err = configuredKeys(ctx, p, piles)
		if err != nil {
			return w, err
		}
		if len(draft) == 0 {
			p.ShowField(cure.OptKeys, "")
			return w, nil
		}
	}
	w.keys, err = p.NamedKeys(draft)
	if err != nil {
		return w, err
	}
	if err := pinAll(ctx, p, w.keys[0]); err != nil {
		return w, err
	}
	w.places, err = p.Fleet.Locate(w.keys...)
	if err != nil {
		return w, err
	}
	entries, err := p.Fleet.Values(ctx, w.places)
	if err != nil {
		return w, err
	}
	for _, e := range entries {
		if !slices.Contains([]string{"none", "string", "hash"}, e.Kind) {
			return w, triage.Refuse("cure.no.watch-kind", triage.Key(e.Key))
		}
	}
	markers, err := p.FindMarkers(ctx, w.keys[0])
	w.markers = markers.Values
	return w, err
}

// pinAll wants each of several independent servers to answer, since the application may write the key to any of them.
func pinAll(ctx context.Context, p *cure.Planner, key string) error {
	p.Fleet.Close()
	if err := p.Pin(ctx, key); err != nil {
		return err
	}
	for _, c := range p.Fleet.Caches {
		if _, err := c.Locate(key); err != nil {
			return err
		}
	}
	return p.CheckGrants(ctx, key, redisToWatch)
}

// configuredKeys returns the keys that [[cache]] entries give the piles' rows. Unless a pile runs
// the entry's very query, a key that is there cannot be the one that it rebuilds.
func configuredKeys(ctx context.Context, p *cure.Planner, piles []pile) ([]string, error) {
	var certain, likely []string
	for _, a := range piles {
		read := sqltext.Parse(a.text)
		id, hasID := read.ID()
		for _, f := range p.Configured() {
			query := sqltext.Parse(f.Query)
			switch {
			case f.Query == "" || !hasID:
			case query.Shape == read.Shape:
				certain = append(certain, f.KeyFor(id))
			case strings.EqualFold(query.Table, read.Table) && strings.EqualFold(query.Column, read.Column):
				likely = append(likely, f.KeyFor(id))
			}
		}
	}
	if len(likely) == 0 {
		return certain, nil
	}
	if err := pinAll(ctx, p, likely[0]); err != nil {
		return nil, err
	}
	present, _, err := p.Fleet.Existing(ctx, likely...)
	return append(certain, keyspace.Without(likely, present)...), err
}
