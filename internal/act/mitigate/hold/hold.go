// Package hold has the two cures that move expiry times. Hold extends the TTL of hot keys, and can keep
// their values fresh meanwhile. Jitter spreads out the keys that would expire together.
package hold

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/backfill"
	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/journal"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/act/proof"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

var Options = []cure.Option{
	cure.OptKeys, optTop, optBy, optWait, optRefresh, cure.OptFamily, cure.OptQuery, cure.OptEncoding, cure.OptUnverified,
	backfill.OptFewerConditions, cure.OptAllowGuarded, cure.OptNoMarkers,
}

var (
	optTop     = cure.Option{Name: "top"}
	optBy      = cure.Option{Name: "by"}
	optWait    = cure.Option{Name: "wait"}
	optRefresh = cure.Option{Name: "refresh"}
)

func Unfit(e *cure.Env, f triage.Finding) triage.Msg {
	switch {
	case f.Cause == triage.Eviction:
		return triage.M("cure.no.eviction")
	case f.Variant == triage.Deleted:
		return triage.M("cure.no.deleted")
	case len(f.Keys) > 0 && e.GuardedName(f.Keys[0]):
		return triage.M("cure.no.sensitive", triage.Key(f.Keys[0]))
	case len(f.Keys) > 0 && cure.FrameworkOf(e, f).DatesValues():
		return triage.M("cure.no.own-deadline", triage.Key(f.Keys[0]))
	}
	return triage.Msg{}
}

// holding is a plan to hold.
type holding struct {
	keys     []string
	by, wait time.Duration
	guard    time.Duration         // how long rebuilds may still be arriving
	capped   bool                  // the operator gave no time, so a short TTL gets less than by
	planned  map[string]plannedKey // so that two operators' plans aim at one deadline
	every    time.Duration         // between refreshes; 0 for none
	family   cure.Family
	recipe   *backfill.Recipe
	markers  keyspace.Markers
}

type plannedKey struct {
	expires time.Time
	by      time.Duration
}

func Plan(ctx context.Context, p *cure.Planner) (err error) {
	h := holding{planned: map[string]plannedKey{}}
	top, _ := p.Given(optTop)
	if top == "" || top == "0" {
		h.keys, err = namedOrFound(p)
		if err != nil {
			p.ShowField(optTop, "")
			return err
		}
	}
	h.by = p.Duration(optBy, 10*time.Minute, time.Second, cure.MaxExtension)
	h.wait = p.Duration(optWait, 15*time.Second, 0, 10*time.Minute)
	h.every = p.Duration(optRefresh, 0, 0, time.Hour)
	// A refresh keeps the values true, however long it lasts.
	h.capped = !p.AnyGiven(optBy) && h.every == 0
	for _, key := range h.keys {
		if keyspace.NamesMarker(key) {
			return triage.Refuse("cure.no.marker", triage.Key(key))
		}
		if err := p.CheckGuarded(key, triage.Key(key)); err != nil {
			return err
		}
	}
	example := cmp.Or(h.keys...)
	if families := p.Configured(); h.keys == nil && len(families) > 0 {
		example = families[0].KeyFor("1")
	}
	if err := p.Pin(ctx, example); err != nil {
		return err
	}
	h.markers, err = p.RequireMarkers(ctx, example)
	if err != nil {
		return err
	}
	if h.keys == nil {
		h.keys, err = hottest(ctx, p, h.markers, p.Number(optTop, 10, 1, cure.MaxKeys))
		if err != nil {
			return err
		}
		p.Subjects = h.keys
	} else {
		h.keys, err = withNeeded(ctx, p, h.keys)
		if err != nil {
			return err
		}
	}
	p.Title("cure.hold.title", cure.SomeKeys(h.keys), triage.Duration(h.by))
	if err := surveyHold(ctx, p, &h); err != nil {
		return err
	}
	p.Command("cure.cmd.extend", triage.Key(h.keys[0]))
	p.WayBack("cure.hold.back")
	if h.every == 0 {
		p.Risk("cure.risk.stale", triage.Duration(h.by+h.by/10))
	} else if err := planRefresh(ctx, p, &h); err != nil {
		return err
	}
	p.Apply = h.apply
	return nil
}

// namedOrFound returns the operator's keys, or else those of the finding that are known to be a cache's.
func namedOrFound(p *cure.Planner) ([]string, error) {
	known := slices.DeleteFunc(slices.Clone(p.Finding.Keys), func(key string) bool { return !mayPick(p.Env, key) })
	keys, err := p.NamedKeys(known)
	if len(known) == 0 && len(p.Finding.Keys) > 0 && !p.AnyGiven(cure.OptKeys) {
		key := p.Finding.Keys[0]
		if err := p.CheckRole(key, triage.Key(key)); err != nil {
			return nil, err
		}
		return nil, p.Ask(cure.OptKeys, "cure.no.unknown-cache", triage.Key(key))
	}
	return keys, err
}

// mayPick reports whether a key may be held without the operator having named it.
func mayPick(e *cure.Env, key string) bool { return e.KnownKey(key) && !e.Guarded(key) }

// withNeeded adds to a finding's keys those that its page needs as well.
func withNeeded(ctx context.Context, p *cure.Planner, keys []string) ([]string, error) {
	// A refresh has one recipe, and so one family.
	if p.AnyGiven(cure.OptKeys, optRefresh) {
		return keys, nil
	}
	needed, err := neededWith(ctx, p, keys[0])
	if err != nil || len(needed) == 0 {
		return keys, err
	}
	p.Step("cure.hold.together", cure.SomeKeys(needed), triage.Count(len(needed)))
	return p.NamedKeys(append(keys, needed...))
}

// surveyHold drops the keys that need no hold, and says what becomes of the rest.
func surveyHold(ctx context.Context, p *cure.Planner, h *holding) error {
	locations, ttls, err := p.Fleet.Existing(ctx, h.keys...)
	if err != nil {
		return err
	}
	marked, err := h.markers.Among(ctx, p.Fleet, locations)
	if err != nil {
		return err
	}
	if err := p.CheckOwnDeadline(ctx, h.markers, locations); err != nil {
		return err
	}
	if err := p.CheckCounters(ctx, h.markers, locations); err != nil {
		return err
	}
	held := heldUntil(p.Env)
	var lasting, already, markers []keyspace.Location
	for i, s := range locations {
		switch at := ttls[i].Expires; {
		case at.IsZero():
			lasting = append(lasting, s)
		case marked[s]:
			markers = append(markers, s)
		// Holding twice in a row must not double the staleness, nor a held TTL pass for the application's.
		case h.every == 0 && (h.capped || time.Until(at) > h.by/2) && held.Covers(s.Key, s.Node.Millis(at)):
			already = append(already, s)
		default:
			h.planned[s.Key] = plannedKey{at, h.extension(p.Env, s.Key, time.Until(at))}
		}
	}
	named := h.keys
	h.keys = keyspace.Without(named, slices.Concat(lasting, already, markers))
	switch {
	case len(h.keys) == 0 && len(already) > 0:
		return triage.Needless("cure.no.held", cure.SomeKeys(named))
	case len(h.keys) == 0 && len(markers) > 0:
		return triage.Refuse("cure.no.marker", triage.Key(markers[0].Key))
	case len(h.keys) == 0:
		return triage.Needless("cure.no.no-ttl", cure.SomeKeys(named))
	}
	h.shorten(p)
	p.Step("cure.hold.step", triage.Count(len(h.keys)), triage.Duration(h.by), triage.Duration(h.by/10))
	h.listTTLs(p)
	if missing := keyspace.Without(h.keys, locations); len(missing) > 0 {
		p.Step("cure.hold.absent", cure.SomeKeys(missing), triage.Duration(h.wait))
	}
	h.guard = min(max(2*p.Finding.Rebuild, 2*time.Second), h.wait)
	if h.guard > 0 {
		p.Step("cure.hold.guard", triage.Duration(h.guard))
	}
	if skipped := len(named) - len(h.keys); skipped > 0 {
		p.Step("cure.hold.skipped", triage.Count(skipped))
	}
	return nil
}

// heldUntil returns what the latest holds did. A journal that cannot be read will stop the cure later.
func heldUntil(e *cure.Env) journal.Index {
	entries, _ := e.Entries(20)
	held := journal.Index{}
	for _, entry := range entries {
		if entry.Action == triage.Hold {
			held.Add(entry.Changes)
		}
	}
	return held
}

func (h holding) apply(ctx context.Context, r *cure.Run) (proof.Judge, error) {
	var held []keyspace.Location
	var soonest time.Time // when the first of them would have expired
	var witness keyspace.Location
	var longest time.Duration // of the extensions
	deadlines := map[string]time.Time{}
	missing, kept, marked := h.keys, 0, 0
	for began := time.Now(); ; {
		locations, ttls, err := r.Fleet.Existing(ctx, missing...)
		if err != nil {
			return nil, err
		}
		var calls []keyspace.Call
		var changes []journal.Change
		for i, s := range locations {
			from, by := h.planned[s.Key].expires, h.extension(r.Env, s.Key, time.Until(ttls[i].Expires))
			longest = max(longest, by)
			if from.Before(began) {
				from = time.Now()
			}
			deadlines[s.Key] = from.Add(withScatter(s.Key, by))
			calls, changes = append(calls, h.markers.Extend(s, deadlines[s.Key])), append(changes, journal.ChangeOf(s, "", s.Node.Millis(deadlines[s.Key])))
		}
		if err := r.Entry.Record(changes); err != nil {
			return nil, err
		}
		answers, err := r.Fleet.Write(ctx, calls...)
		for i, a := range answers {
			switch a {
			case keyspace.Done:
				held = append(held, locations[i])
				if soonest.IsZero() || ttls[i].Expires.Before(soonest) {
					soonest, witness = ttls[i].Expires, locations[i]
				}
			case keyspace.Unchanged, keyspace.NoTTL:
				kept++
			case keyspace.IsMarker:
				marked++
			default:
				continue
			}
			missing = keyspace.Without(missing, locations[i:i+1])
		}
		r.CountWrites(answers.Count(keyspace.Done))
		r.Progress(len(h.keys)-len(missing), len(h.keys), cure.WithCounts(triage.M("cure.did.hold", triage.Count(len(held)), triage.Duration(cmp.Or(longest, h.by))),
			cure.Counted("cure.part.longer", kept), cure.Counted("cure.part.markers", marked), cure.Counted("cure.part.absent", len(missing))))
		if err != nil {
			return nil, err
		}
		if len(missing) == 0 || time.Since(began) >= h.wait {
			break
		}
		r.ShowStatus("cure.wait.key", cure.SomeKeys(missing))
		if err := cure.Pause(ctx, askEvery(len(missing))); err != nil {
			return nil, err
		}
	}
	switch {
	case len(held) == 0 && len(missing) > 0:
		return proof.Settled(triage.NoEffect, "cure.proof.never-back", cure.SomeKeys(missing), triage.Duration(h.wait)), nil
	case len(held) == 0:
		return proof.Settled(triage.NoEffect, "cure.proof.nothing-to-do"), nil
	}
	if err := h.outlastRebuilds(ctx, r, held, deadlines); err != nil {
		return nil, err
	}
	if h.every > 0 {
		return h.refresh(ctx, r, held, deadlines)
	}
	return r.Applied().KeyOutlives(witness, soonest, deadlines[witness.Key]), nil
}

// outlastRebuilds gives the same deadlines again to keys that lose them: every request of a
// stampede ends by writing the key with the short TTL, and the first of them made it reappear.
func (h holding) outlastRebuilds(ctx context.Context, r *cure.Run, held []keyspace.Location, deadlines map[string]time.Time) error {
	for began := time.Now(); time.Since(began) < h.guard; {
		r.ShowStatus("cure.wait.rebuilds", triage.Sub(r.Did))
		if err := cure.Pause(ctx, askEvery(len(held))); err != nil {
			return err
		}
		ttls, err := r.Fleet.TTLs(ctx, held)
		if err != nil {
			return err
		}
		var calls []keyspace.Call
		for i, s := range held {
			if at := ttls[i].Expires; !at.IsZero() && deadlines[s.Key].Sub(at) > keyspace.ClockSlack {
				calls = append(calls, h.markers.Extend(s, deadlines[s.Key]))
			}
		}
		if _, err := r.Fleet.Write(ctx, calls...); err != nil {
			return err
		}
	}
	return nil
}

// askEvery is longer for many keys, to spare the server.
func askEvery(keys int) time.Duration {
	return 100*time.Millisecond + time.Duration(keys)*time.Millisecond
}
