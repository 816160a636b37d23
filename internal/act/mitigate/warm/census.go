package warm

import (
	"context"
	"slices"

	"github.com/cachetriage/cachetriage/internal/act/backfill"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/act/proof"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// maxCensus bounds the memory of a census.
const maxCensus = 100_000

// census is a family's keys. No page says which hashed key it filled, so a census before and one after count them.
type census struct {
	keys  []keyspace.Location
	whole bool
}

// since returns the keys that an earlier census lacks.
func (c census) since(before census) []keyspace.Location {
	old := make(map[keyspace.Location]bool, len(before.keys))
	for _, s := range before.keys {
		old[s] = true
	}
	return slices.DeleteFunc(slices.Clone(c.keys), func(s keyspace.Location) bool { return old[s] })
}

// filledByPages keeps the shapes of key that make up a good part of the gain.
// A wide pattern also takes in the few logins and reset links that visitors made meanwhile, whose TTLs must stay.
func filledByPages(gained []keyspace.Location) []keyspace.Location {
	const least = 10 // fewer make no wave
	shapes, counts := make(map[string]string, len(gained)), map[string]int{}
	for _, s := range gained {
		shapes[s.Key], _ = keyname.Guess(s.Key)
		counts[shapes[s.Key]]++
	}
	return slices.DeleteFunc(slices.Clone(gained), func(s keyspace.Location) bool { return counts[shapes[s.Key]] < max(least, len(gained)/4) })
}

func (v *visitor) takeCensus(ctx context.Context) (census, error) {
	keys, share, err := v.run.Fleet.Sample(ctx, v.glob, maxCensus, func(key string) bool { return !v.family.HasID() || v.family.Has(key) })
	return census{keys, share == 1}, err
}

// learnIfHashed is for pages that were served and did not fill the keys that their ids spell.
func (v *visitor) learnIfHashed(ctx context.Context) (err error) {
	v.live, err = backfill.SampleLiveKeys(ctx, v.run.Planner, v.family)
	if err != nil {
		return err
	}
	v.hashed, err = v.ids.SpellNone(ctx, v.run.DB, v.family, v.live.Locations)
	if v.hashed {
		v.filled, v.unfilled = v.served, v.unfilled-v.served
		v.run.CountWrites(v.served)
	}
	return err
}

// countGain says how many keys the family has gained, and spreads their expiry.
func (v *visitor) countGain(ctx context.Context) (proof.Judge, error) {
	after, err := v.takeCensus(ctx)
	if err != nil {
		return nil, err
	}
	if !v.before.whole || !after.whole {
		return proof.Settled(triage.CannotTell, "cure.proof.uncounted", triage.Pattern(v.glob)), nil
	}
	gained := after.since(v.before)
	// A page that was cached already filled nothing, and a key beyond one a page may be a visitor's.
	v.run.Landed = min(v.filled, len(gained))
	if v.run.Landed == 0 {
		return proof.Settled(triage.NoEffect, "cure.proof.no-gain", triage.Pattern(v.glob)), nil
	}
	v.run.Progress(v.total, v.total, v.did(triage.M("cure.did.gained", triage.Count(len(gained)), triage.Count(v.filled))))
	gained = slices.DeleteFunc(filledByPages(gained), func(s keyspace.Location) bool { return v.run.Guarded(s.Key) })
	ttls, err := v.run.Fleet.TTLs(ctx, gained)
	if err == nil {
		err = v.jitter(ctx, gained, ttls)
	}
	return v.proof(ctx, v.run, nil), err
}
