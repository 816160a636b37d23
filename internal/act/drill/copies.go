package drill

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/backfill"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/act/sqlpool"
	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// A drill removes only values that it has shown to be copies, so it has nothing to put back if it is killed.
// Removing a key to see whether it comes back would be too late for a cart or a counter that MySQL has yet to get.
// That leaves two proofs: the value equals its row, or the drill saw the page fill the absent key.

// checkGuarded refuses a key or a pattern that is named or used as no cache is, unless the user has said otherwise.
func (d *Drill) checkGuarded(name string, shown triage.Arg) error {
	_, configured := d.env.Config.CacheNamed(d.subject.family.Key)
	if configured || d.opts.allows(AllowGuarded) {
		return nil
	}
	if keyname.Guarded(name) {
		return triage.Refuse("drill.refuse.guarded", shown)
	}
	frame := d.env.Latest()
	if role, notCache := frame.Verdict.NotCache(frame.Sample.Patterns(), name); notCache && !d.env.Config.Describes(name) {
		return triage.Refuse("drill.refuse.role", shown, triage.Sub(role.Name()))
	}
	return nil
}

func (d *Drill) guarded(key string) bool { return d.checkGuarded(key, triage.Key(key)) != nil }

// equalToRows returns the keys that hold what the family's query reads from the primary now, with their digests.
func (d *Drill) equalToRows(ctx context.Context, keys []key) ([]key, error) {
	family, target := d.subject.family, d.env.Targets.MySQL[0]
	if family.Query == "" || len(keys) == 0 {
		return nil, nil
	}
	pool := sqlpool.Pool{Footprint: new(footprint.Ledger)}
	defer pool.Close()
	db, err := pool.Primary(ctx, target, target.Database())
	if err != nil {
		return nil, err
	}
	defer db.Release()
	recipe, err := backfill.NewRecipe(ctx, db, family.Query, family.Encoding)
	if err != nil {
		return nil, err
	}
	var equal []key
	for batch := range slices.Chunk(keys, valuesAtOnce) {
		entries, err := d.fleet.Values(ctx, locationsOf(batch))
		if err != nil {
			return nil, err
		}
		for i, k := range batch {
			row, found, err := recipe.Read(ctx, db, k.id)
			if err != nil {
				return nil, err
			}
			if !found {
				continue
			}
			if fields, _ := backfill.Differ(row, entries[i]); len(fields) == 0 {
				k.digest = entries[i].Value.Digest()
				equal = append(equal, k)
			}
		}
	}
	return equal, nil
}

// vetHotKey looks at the hot key as it is now, and refuses one that may be the only copy of its value.
func (d *Drill) vetHotKey(ctx context.Context) (err error) {
	s := d.subject
	d.hot, err = d.find(ctx, s.key, s.id)
	if err != nil {
		return err
	}
	name := triage.Key(s.key)
	if err := d.checkGuarded(s.key, name); err != nil {
		return err
	}
	switch {
	case !d.hot.Exists:
		return nil
	case d.hot.Expires.IsZero() && !d.opts.allows(AllowNoTTL):
		return triage.Refuse("drill.refuse.endless", name)
	case d.opts.allows(AllowUnverified):
		return nil
	case s.family.Query == "":
		return triage.Refuse("drill.refuse.unverified", name)
	}
	equal, err := d.equalToRows(ctx, []key{d.hot})
	if err != nil {
		return err
	}
	if len(equal) == 0 {
		return triage.Refuse("drill.refuse.differs", name)
	}
	d.hot = equal[0]
	return nil
}

// uncachedBelow returns up to n absent keys whose ids lie just below those of the cached ones, and the largest of those.
// Ids above it could be the next rows, which a null marker would hide.
func (d *Drill) uncachedBelow(ctx context.Context, cached []key, n int) (keys []key, largest string, err error) {
	cached = longestLivedFirst(cached)
	var anchors []int64
	for _, k := range cached[:(len(cached)+1)/2] { // Null markers live briefly.
		if id, err := strconv.ParseInt(k.id, 10, 64); err == nil && strconv.FormatInt(id, 10) == k.id {
			anchors = append(anchors, id)
		}
	}
	if len(anchors) == 0 {
		return nil, "", nil
	}
	const candidatesPerKey = 5
	for _, number := range idsBelow(anchors, candidatesPerKey*n) {
		id := strconv.FormatInt(number, 10)
		homes, err := d.fleet.Locate(d.subject.family.KeyFor(id))
		if err != nil {
			return nil, "", err
		}
		if len(homes) == 1 { // With several targets an absent key has no known home.
			keys = append(keys, key{Location: homes[0], id: id})
		}
	}
	keys, err = d.absentOf(ctx, keys)
	if err != nil {
		return nil, "", err
	}
	return keys[:min(len(keys), n)], strconv.FormatInt(slices.Max(anchors), 10), nil
}

// idsBelow walks down from every anchor in turn, until it has n positive ids or none is left.
func idsBelow(anchors []int64, n int) (ids []int64) {
	seen := map[int64]bool{}
	for _, id := range anchors {
		seen[id] = true
	}
	for queue := slices.Clone(anchors); len(queue) > 0 && len(ids) < n; queue = queue[1:] {
		if id := queue[0] - 1; queue[0] > 1 && !seen[id] {
			seen[id] = true
			ids = append(ids, id)
			queue = append(queue, id)
		}
	}
	return ids
}

func (d *Drill) absentOf(ctx context.Context, keys []key) ([]key, error) {
	now, err := d.look(ctx, keys)
	return slices.DeleteFunc(now, func(k key) bool { return k.Exists }), err
}

// noteFills takes keys that their pages have just filled, and returns those whose values can be compared, with their digests.
func (d *Drill) noteFills(ctx context.Context, keys []key) ([]key, error) {
	entries, err := d.fleet.Values(ctx, locationsOf(keys))
	if err != nil {
		return nil, err
	}
	var filled []key
	for i, k := range keys {
		if len(entries[i].Value.Parts) > 0 {
			k.digest = entries[i].Value.Digest()
			filled = append(filled, k)
		}
	}
	return filled, nil
}

// fillHotKey has the page fill the absent hot key, and takes that value for the copy.
func (r *run) fillHotKey(ctx context.Context) error {
	if _, err := r.refill(ctx, r.hot); err != nil {
		return err
	}
	filled, err := r.noteFills(ctx, []key{r.hot})
	if err != nil {
		return err
	}
	if len(filled) == 0 {
		return triage.Refuse("drill.stop.incomparable", triage.Key(r.hot.Key))
	}
	r.hot = filled[0]
	return nil
}

// sameAgain checks that a refilled key holds what it held before it was removed.
func (r *run) sameAgain(ctx context.Context, k key) error {
	if r.opts.allows(AllowUnverified) {
		return nil
	}
	now, err := r.noteFills(ctx, []key{k})
	if err == nil && (len(now) == 0 || now[0].digest != k.digest) {
		return triage.Refuse("drill.stop.other-value", triage.Key(k.Key))
	}
	return err
}

// expireScript (deadline) differs from keyspace.Shorten in that it also takes a key with no TTL.
var expireScript = keyspace.NewScript(nil, `return redis.call('PEXPIREAT', key, ARGV[2]) == 1 and DONE or ABSENT`)

// expiry is the one write of a drill. No digest equals "", so a key that was never shown to be a copy stays.
func (d *Drill) expiry(k key, when time.Time) keyspace.Call {
	deadline := k.Node.Millis(when)
	switch {
	case !d.opts.allows(AllowUnverified):
		return keyspace.ExpireCopy(k.Location, k.digest, deadline)
	case k.Key == d.hot.Key && (d.hotRefills || d.opts.allows(AllowNoTTL)):
		return expireScript.On(k.Location, deadline)
	}
	return keyspace.Shorten(k.Location, deadline)
}

func locationsOf(keys []key) []keyspace.Location {
	return lists.Map(keys, func(k key) keyspace.Location { return k.Location })
}
