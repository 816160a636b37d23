package backfill

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/config"
)

const (
	// keysSampled live keys give a family's TTL; keysRead of them are read, and at least keysCompared held against a recipe.
	keysSampled  = 200
	keysRead     = 24
	keysCompared = 8
)

// LiveKeys is a sample of a family's live keys.
type LiveKeys struct {
	Locations  []keyspace.Location
	LongestTTL time.Duration    // of their TTLs
	Entries    []keyspace.Entry // without null markers
}

// SampleLiveKeys reads the family's longest-lived keys.
func SampleLiveKeys(ctx context.Context, p *cure.Planner, f cure.Family) (LiveKeys, error) {
	var k LiveKeys
	var err error
	k.Locations, _, err = p.Fleet.Sample(ctx, f.Glob(), keysSampled, f.Has)
	if err != nil {
		return k, err
	}
	ttls, err := p.Fleet.TTLs(ctx, k.Locations[:min(len(k.Locations), keysSampled)])
	if err != nil {
		return k, err
	}
	// Markers live briefly, so in a penetration the rows are among the longest lived.
	order := make([]int, len(ttls))
	for i, l := range ttls {
		order[i], k.LongestTTL = i, max(k.LongestTTL, time.Until(l.Expires))
	}
	slices.SortStableFunc(order, func(a, b int) int { return ttls[b].Expires.Compare(ttls[a].Expires) })
	var read []keyspace.Location
	for _, i := range order[:min(len(order), keysRead)] {
		read = append(read, k.Locations[i])
	}
	k.Entries, err = p.Fleet.Values(ctx, read)
	k.Entries = slices.DeleteFunc(k.Entries, func(row keyspace.Entry) bool {
		if row.Kind != "string" {
			return row.Kind == "none"
		}
		return slices.Contains(keyspace.UsualMarkers, row.Value.Parts[0]) || f.Null != nil && row.Value.Parts[0] == *f.Null
	})
	return k, err
}

// encoding guesses the family's encoding.
func (k LiveKeys) encoding() string {
	switch {
	case len(k.Entries) == 0:
	case k.Entries[0].Kind == "hash":
		return config.EncodingHash
	case k.Entries[0].Kind == "string" && !strings.HasPrefix(k.Entries[0].Value.Parts[0], "{"):
		return config.EncodingString
	}
	return config.EncodingJSON
}
