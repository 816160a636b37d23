package audit

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// checkedIDs of the table's highest are looked for in the filter.
	checkedIDs = 500
	// addDelay is how long a writer may take between its commit and its add.
	addDelay = time.Second
	// countedBytes of a bitmap stand for all of it, since its bits are spread evenly.
	countedBytes = 1 << 20
	// Counters cannot be counted on the server, so fewer of them are looked at.
	fetchedPlaces = 1 << 17
	// A bitmap is overfull at this multiple of the error rate that it was sized for, and useless at this rate.
	overfull, uselessRate = 3, 0.1
	filterGrant           = "~* +type +pttl +getrange +bitcount +getbit"
	moduleGrant           = "~* +type +pttl +bf.info +bf.exists"
)

// filter is a bloom filter in Redis, of either format.
type filter struct {
	primary
	family config.Cache
	bitmap *recipes.Bloom // nil for a BF.* filter
}

func (a *auditor) filters(ctx context.Context) []Line {
	if len(a.seen.up(triage.Redis)) == 0 {
		return without(triage.Redis)
	}
	var lines []Line
	for _, family := range a.cfg.Caches {
		if family.Bloom != "" {
			lines = append(lines, a.filterOf(ctx, family)...)
		}
	}
	if len(lines) == 0 {
		return []Line{unknown("", triage.M("audit.filter.unknown"), triage.M("audit.filter.unknown.fix"))}
	}
	return lines
}

func (a *auditor) filterOf(ctx context.Context, family config.Cache) []Line {
	ctx, cancel := context.WithTimeout(ctx, 4*callTimeout)
	defer cancel()
	subject, name := family.Bloom, triage.Name(family.Bloom)
	rebuild := triage.M("audit.filter.build", triage.Pattern(family.Glob()))
	home, left, err := a.servers.find(ctx, family.Bloom)
	if err != nil {
		return []Line{a.unread(subject, err, filterGrant)}
	}
	if left == noKey {
		return []Line{fail(subject, triage.M("audit.filter.missing", name), rebuild)}
	}
	lasting := a.filterLasts(home, family.Bloom, left)
	f := &filter{primary: home, family: family}
	kind, err := home.Type(ctx, family.Bloom).Result()
	grant := moduleGrant
	switch {
	case err != nil || kind == "string":
		grant = filterGrant
		if err == nil {
			err = f.readHeader(ctx)
		}
	case kind != "MBbloom--" && kind != "bloomfltr":
		return []Line{fail(subject, triage.M("audit.filter.wrong-type", name, triage.Name(kind)), triage.M("audit.filter.wrong-type.fix"))}
	}
	if errors.Is(err, recipes.ErrNotBloom) || errors.Is(err, recipes.ErrBloomVersion) {
		return []Line{unknown(subject, triage.M("audit.filter.foreign", name, triage.ErrorText(err)), triage.M("audit.filter.foreign.fix")), lasting}
	}
	var size Line
	if err == nil {
		size, err = f.size(ctx, rebuild)
	}
	if err != nil {
		return []Line{a.unread(subject, home.explain(err), grant), lasting}
	}
	current, err := a.filterCurrent(ctx, f, rebuild)
	if err != nil {
		current = a.unread(subject, err, grant)
	}
	tied, err := f.tied(ctx, rebuild)
	if err != nil {
		tied = a.unread(subject, home.explain(err), grant)
	}
	return []Line{size, lasting, tied, current}
}

// tied says whether the server has restarted or failed over since the build.
func (f *filter) tied(ctx context.Context, rebuild triage.Msg) (Line, error) {
	key := f.family.Bloom
	name := triage.Name(key)
	info, err := f.Info(ctx).Result()
	if err != nil {
		return Line{}, err
	}
	tied, holds, err := f.tie(ctx, recipes.Tenure(info))
	switch {
	case err != nil:
		return Line{}, err
	case !tied:
		return warn(key, triage.M("audit.filter.untied", name), triage.M("audit.filter.untied.fix", triage.Sub(rebuild))), nil
	case !holds:
		return fail(key, triage.M("audit.filter.stale", name), rebuild), nil
	}
	return pass(key, triage.M("audit.filter.tied", name)), nil
}

// tie reads whether the filter's seal names a tenure, and whether it is this one.
func (f *filter) tie(ctx context.Context, tenure string) (tied, holds bool, err error) {
	if f.bitmap != nil {
		stored, err := f.GetRange(ctx, f.family.Bloom, f.bitmap.Len(), f.bitmap.Len()+recipes.SealLen-1).Result()
		if errors.Is(err, redis.Nil) { // Kvrocks, past the end of a string
			err = nil
		}
		seal := recipes.ParseSeal(stored)
		return seal.Tenure != "", seal.Tenure == tenure, err
	}
	missing, err := f.lacks(ctx, recipes.MarkItems(recipes.TiedMark))
	if err != nil || len(missing) > 0 {
		return false, false, err
	}
	missing, err = f.lacks(ctx, recipes.MarkItems(tenure))
	return true, len(missing) == 0, err
}

func (f *filter) readHeader(ctx context.Context) error {
	header, err := f.GetRange(ctx, f.family.Bloom, 0, recipes.BloomHeaderLen-1).Bytes()
	if err != nil {
		return err
	}
	bloom, err := recipes.ParseBloom(header)
	f.bitmap = &bloom
	return err
}

func (a *auditor) filterLasts(home primary, key string, left time.Duration) Line {
	name := triage.Name(key)
	if left >= 0 {
		return fail(key, triage.M("audit.filter.ttl", name, triage.Duration(left)), triage.M("remedy.run", triage.Name("PERSIST "+key)))
	}
	for _, n := range a.seen.up(triage.Redis) {
		limit := n.Metrics[triage.MaxMemory]
		switch unlimited := limit.OK && limit.V == 0; {
		case n.Addr != home.addr || unlimited:
		case n.Policy == "":
			return unknown(key, triage.M("audit.policy.unknown", triage.Name(n.Addr)), triage.M("audit.console"))
		case strings.HasPrefix(n.Policy, "allkeys-"):
			return warn(key, triage.M("audit.filter.evictable", name, triage.Name(n.Policy)), triage.M("audit.filter.evictable.fix"))
		}
	}
	return pass(key, triage.M("audit.filter.lasts", name))
}

func (f *filter) size(ctx context.Context, rebuild triage.Msg) (Line, error) {
	key := f.family.Bloom
	name := triage.Name(key)
	if f.bitmap == nil {
		return f.moduleSize(ctx, rebuild)
	}
	if !f.bitmap.Ready {
		return fail(key, triage.M("audit.filter.off", name), rebuild), nil
	}
	share, err := f.takenShare(ctx)
	if err != nil {
		return Line{}, err
	}
	ids, rate := f.bitmap.Estimate(uint64(share * float64(f.bitmap.Bits)))
	// A filter is sized to be half full, where each of its hashes lets half of the absent ids on.
	if designed := math.Pow(0.5, float64(f.bitmap.Hashes)); rate > overfull*designed {
		return failIf(rate >= uselessRate, key, triage.M("audit.filter.overfull", name, triage.Percent(rate), triage.Percent(designed)), rebuild), nil
	}
	if f.bitmap.Deletable && !f.bitmap.Removes {
		return warn(key, triage.M("audit.filter.unfinished", name), rebuild), nil
	}
	return pass(key, triage.M("audit.filter.size", name, triage.About(ids), triage.Percent(math.Round(rate*1e6)/1e6))), nil
}

// takenShare is the share of the filter's places that are in use, by a bit or by a counter.
func (f *filter) takenShare(ctx context.Context) (float64, error) {
	const bitsAt = recipes.BloomHeaderLen
	key, countersAt := f.family.Bloom, f.bitmap.CountersAt()
	if !f.bitmap.Deletable {
		bytes := min(countersAt-bitsAt, countedBytes)
		set, err := f.BitCount(ctx, key, &redis.BitCount{Start: bitsAt, End: bitsAt + bytes - 1}).Result()
		return float64(set) / float64(min(8*bytes, int64(f.bitmap.Bits))), err
	}
	bits, err := f.GetRange(ctx, key, bitsAt, min(countersAt, bitsAt+fetchedPlaces/8)-1).Bytes()
	if err != nil {
		return 0, err
	}
	counters, err := f.GetRange(ctx, key, countersAt, countersAt+fetchedPlaces/2-1).Bytes()
	taken, of := recipes.TakenPlaces(bits, counters)
	return float64(taken) / float64(max(of, 1)), err
}

// moduleSize reads BF.INFO, whose fields differ between RedisBloom, Valkey and Kvrocks but for these.
func (f *filter) moduleSize(ctx context.Context, rebuild triage.Msg) (Line, error) {
	key := f.family.Bloom
	fields, err := f.Do(ctx, "BF.INFO", key).Slice()
	if err != nil {
		return Line{}, err
	}
	field := func(name string) int64 {
		var n int64
		if i := slices.Index(fields, any(name)); i >= 0 && i+1 < len(fields) {
			n, _ = fields[i+1].(int64)
		}
		return n
	}
	name, items, capacity := triage.Name(key), field("Number of items inserted"), field("Capacity")
	held := triage.M("audit.filter.holds", name, triage.Count(items), triage.Count(capacity))
	switch filters := field("Number of filters"); {
	case capacity == 0:
		return Line{}, errors.New("BF.INFO gives no capacity")
	case filters > 1:
		return warn(key, triage.M("audit.filter.grown", triage.Sub(held), triage.Count(filters)), rebuild), nil
	case float64(items) >= fullMemory*float64(capacity):
		return failIf(items >= capacity && field("Expansion rate") == 0, key, triage.M("audit.filter.full", triage.Sub(held)), rebuild), nil
	}
	return pass(key, held), nil
}

// filterCurrent looks for the table's highest ids, which are its newest rows unless the ids are random.
func (a *auditor) filterCurrent(ctx context.Context, f *filter, rebuild triage.Msg) (Line, error) {
	key := f.family.Bloom
	name := triage.Name(key)
	if f.family.IDs == "" || len(a.seen.up(triage.MySQL)) == 0 {
		return unknown(key, triage.M("audit.filter.no-ids", name), triage.M("audit.filter.no-ids.fix")), nil
	}
	ids, err := a.highestIDs(ctx, f.family.IDs)
	if err != nil {
		return Line{}, err
	}
	missing, err := f.lacks(ctx, ids)
	if err == nil && len(missing) > 0 {
		select {
		case <-time.After(addDelay):
		case <-ctx.Done():
		}
		missing, err = f.lacks(ctx, missing)
	}
	switch {
	case err != nil:
		return Line{}, f.explain(err)
	case len(missing) > 0:
		return fail(key, triage.M("audit.filter.behind", name, triage.Count(len(missing)), triage.Count(len(ids)), triage.ID(missing[0])),
			triage.M("audit.filter.behind.fix", triage.Sub(rebuild))), nil
	}
	return pass(key, triage.M("audit.filter.current", name, triage.Count(len(ids)))), nil
}

func (a *auditor) highestIDs(ctx context.Context, query string) (ids []string, err error) {
	defer func() { err = a.servers.targets.MySQL[0].Explain(err) }()
	db, err := a.servers.mysql(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := db.QueryContext(ctx, "SELECT * FROM (\n"+query+"\n) AS ids ORDER BY 1 DESC LIMIT ?", checkedIDs)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var id *string
		if err := rows.Scan(&id); err != nil {
			return nil, err
		}
		if id != nil {
			ids = append(ids, *id)
		}
	}
	return ids, rows.Err()
}

// lacks returns the ids that were not added, even if its seal lets them pass.
func (f *filter) lacks(ctx context.Context, ids []string) (missing []string, err error) {
	for batch := range slices.Chunk(ids, 50) {
		passes := make([]func() bool, len(batch))
		if _, err := f.Pipelined(ctx, func(pipe redis.Pipeliner) error {
			for i, id := range batch {
				passes[i] = f.ask(ctx, pipe, id)
			}
			return nil
		}); err != nil {
			return nil, err
		}
		for i, id := range batch {
			if !passes[i]() {
				missing = append(missing, id)
			}
		}
	}
	return missing, nil
}

// ask queues the reads that the check script would make. Call the result once the pipeline has run.
func (f *filter) ask(ctx context.Context, pipe redis.Pipeliner, id string) (passes func() bool) {
	key := f.family.Bloom
	if f.bitmap == nil {
		return pipe.BFExists(ctx, key, id).Val
	}
	var isFree []func() bool
	for _, offset := range f.bitmap.AppendOffsets(nil, []byte(id)) {
		bit, counter, pair := pipe.GetBit(ctx, key, int64(offset)), f.bitmap.CounterOf(offset), new(redis.StringCmd)
		if f.bitmap.Deletable {
			pair = pipe.GetRange(ctx, key, counter.At, counter.At)
		}
		isFree = append(isFree, func() bool { return bit.Val() == 0 && (pair.Val() == "" || counter.In(pair.Val()[0]) == 0) })
	}
	return func() bool { return !slices.ContainsFunc(isFree, func(free func() bool) bool { return free() }) }
}
