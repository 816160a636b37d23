package hold

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/time/rate"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/act/proof"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

var JitterOptions = []cure.Option{cure.OptPattern, optShape, optFrom, optTo, optSpread, cure.OptRate, cure.OptAllowGuarded, cure.OptNoMarkers}

var (
	optShape  = cure.Option{Name: "shape", Bytes: true, Redact: keyname.RedactPattern}
	optFrom   = cure.Option{Name: "from"}
	optTo     = cure.Option{Name: "to"}
	optSpread = cure.Option{Name: "spread"}
)

const (
	// jitterSample keys show the shapes that a glob matches, and when they expire.
	jitterSample = 5000
	// waveStep is the stretch over which expiries count as together.
	waveStep = 10 * time.Second
)

func JitterUnfit(e *cure.Env, f triage.Finding) triage.Msg {
	if f.Cause == triage.Eviction {
		return triage.M("cure.no.eviction")
	}
	if f.Wave != nil && e.GuardedName(f.Wave.Family) {
		return triage.M("cure.no.sensitive", triage.Pattern(f.Wave.Family))
	}
	if (f.Wave != nil || len(f.Families) > 0) && cure.FrameworkOf(e, f).DatesValues() {
		return triage.M("cure.no.own-deadline", triage.Pattern(e.FamilyDraft(f)))
	}
	return triage.Msg{}
}

// cohort is the keys that a jitter may touch: one shape, expiring in one window.
type cohort struct {
	glob, shape string
	shapeOf     func(key string) string
	from, to    time.Time
	spread      time.Duration
	rate        int
	estimate    int
	markers     keyspace.Markers
	companions  []companion
}

// expiring is a key that has a TTL.
type expiring struct {
	keyspace.Location
	at time.Time
}

// guards reports whether the key is left alone for its name. A shape that is guarded as a whole is for the plan to refuse.
func (c cohort) guards(key string) bool {
	return keyspace.NamesMarker(key) || keyname.Guarded(key) && !keyname.Guarded(c.shapeOf(key))
}

// PlanJitter spreads the expiry of keys that would all expire together.
func PlanJitter(ctx context.Context, p *cure.Planner) error {
	pattern, err := cohortPattern(p)
	if err != nil {
		return err
	}
	p.Subjects = []string{pattern}
	p.Title("cure.jitter.title", triage.Pattern(pattern))
	c := cohort{glob: pattern}
	f, err := p.FamilyNamed(pattern)
	if err == nil {
		c.glob = f.Glob()
	}
	if err := p.Pin(ctx, f.KeyFor("1")); err != nil {
		return err
	}
	locations, share, err := p.Fleet.Sample(ctx, c.glob, jitterSample, func(string) bool { return true })
	if err != nil {
		return err
	}
	families := familiesOf(p.Env, c.glob, locations)
	c.shapeOf = func(key string) string { return shapeOfKey(p.Env, families, key) }
	locations, err = leaveOutSafeguards(ctx, p, &c, locations, share)
	if err != nil {
		return err
	}
	ttls, err := p.Fleet.TTLs(ctx, locations)
	if err != nil {
		return err
	}
	keys, err := chooseShape(p, &c, locations, ttls, share)
	if err != nil {
		return err
	}
	expiries := lists.Map(keys, func(k expiring) time.Time { return k.at })
	longest := max(f.TTL, time.Until(expiries[len(expiries)-1]))
	c.spread = p.Duration(optSpread, min(max((longest/10).Round(time.Second), time.Minute), time.Hour, cure.MostExtension(longest)), time.Second, cure.MaxExtension)
	c.rate = p.Number(cure.OptRate, 10_000, 1, 50_000)
	if err := chooseWindow(p, &c, expiries); err != nil {
		return err
	}
	keys = slices.DeleteFunc(keys, func(k expiring) bool { return k.at.Before(c.from) || !k.at.Before(c.to) })
	if len(keys) == 0 {
		return triage.Needless("cure.no.window-empty", triage.Pattern(c.shape))
	}
	c.estimate = int(float64(len(keys)) / share)
	probes := evenlyPicked(keys, probeKeys)
	probed := lists.Map(probes, func(k expiring) keyspace.Location { return k.Location })
	if err := p.CheckOwnDeadline(ctx, c.markers, probed); err != nil {
		return err
	}
	if err := p.CheckCounters(ctx, c.markers, probed); err != nil {
		return err
	}

	p.Step("cure.jitter.step", triage.About(float64(c.estimate)), triage.Pattern(c.shape), triage.Clock(c.from), triage.Clock(c.to), triage.Duration(c.spread))
	if err := findCompanions(ctx, p, &c, probes); err != nil {
		return err
	}
	p.Command("cure.cmd.scan", triage.Pattern(c.glob), triage.Rate(float64(c.rate)))
	p.Command("cure.cmd.jitter", triage.Clock(c.to), triage.Duration(c.spread))
	p.Risk("cure.risk.stale", triage.Duration(c.spread+c.to.Sub(c.from)))
	p.WayBack("cure.jitter.back")
	p.Apply = c.apply
	return nil
}

// cohortPattern returns the operator's pattern, or else a family of the finding that is known to be a cache.
func cohortPattern(p *cure.Planner) (string, error) {
	found := append([]string{p.FamilyDraft(p.Finding)}, p.Finding.Families...)
	draft := ""
	if i := slices.IndexFunc(found, func(pattern string) bool { return p.KnownFamily(pattern) && !p.Guarded(pattern) }); i >= 0 {
		draft = found[i]
	}
	switch pattern := p.Text(cure.OptPattern, draft); {
	case pattern != "":
		return pattern, nil
	case found[0] != "":
		for _, family := range found {
			if err := p.CheckRole(family, triage.Pattern(family)); err != nil {
				return "", err
			}
		}
		return "", p.Ask(cure.OptPattern, "cure.no.unknown-cache", triage.Pattern(found[0]))
	}
	return "", triage.Refuse("cure.no.family")
}

func evenlyPicked(keys []expiring, most int) []expiring {
	picked := make([]expiring, min(len(keys), most))
	for i := range picked {
		picked[i] = keys[i*len(keys)/len(picked)]
	}
	return picked
}

// leaveOutSafeguards drops from the sample the keys that apply will not move, so that the plan does not count them.
func leaveOutSafeguards(ctx context.Context, p *cure.Planner, c *cohort, locations []keyspace.Location, share float64) (_ []keyspace.Location, err error) {
	if len(locations) == 0 {
		return nil, nil
	}
	example, sampled := locations[0].Key, len(locations)
	if !slices.ContainsFunc(locations, func(s keyspace.Location) bool { return !keyspace.NamesMarker(s.Key) }) {
		return nil, triage.Refuse("cure.no.marker", triage.Key(example))
	}
	locations = slices.DeleteFunc(locations, func(s keyspace.Location) bool { return c.guards(s.Key) })
	if len(locations) == 0 {
		return nil, triage.Refuse("cure.no.sensitive", triage.Key(example))
	}
	c.markers, err = p.RequireMarkers(ctx, locations[0].Key)
	if err != nil {
		return nil, err
	}
	marked, err := c.markers.Among(ctx, p.Fleet, locations)
	locations = slices.DeleteFunc(locations, func(s keyspace.Location) bool { return marked[s] })
	if len(locations) < sampled {
		p.Step("cure.jitter.left-out", triage.About(float64(sampled-len(locations))/share))
	}
	return locations, err
}

// familiesOf returns the families that the operator was shown, if glob is one of them, and otherwise learns them from the sample.
func familiesOf(e *cure.Env, glob string, sample []keyspace.Location) keyname.Set {
	if shown := e.Frames.Patterns(); shown.Knows(glob) {
		return shown
	}
	var learner keyname.Learner
	for _, s := range sample {
		learner.Observe(s.Key)
	}
	return learner.Learn()
}

// shapeOfKey is a key's pattern: its [[cache]] entry's, if it has one.
func shapeOfKey(e *cure.Env, families keyname.Set, key string) string {
	_, java := keyname.Unwrap(key)
	for _, f := range e.Configured() {
		f.Java = java
		if f.Has(key) {
			return f.Glob()
		}
	}
	shape, _ := families.Of(key)
	return shape
}

// chooseShape lists the shapes that the glob matched, and returns the keys of the one chosen, soonest first.
func chooseShape(p *cure.Planner, c *cohort, locations []keyspace.Location, ttls []keyspace.TTL, share float64) ([]expiring, error) {
	const listed = 6
	byShape := map[string][]expiring{}
	for i, s := range locations {
		if at := ttls[i].Expires; !at.IsZero() {
			shape := c.shapeOf(s.Key)
			byShape[shape] = append(byShape[shape], expiring{s, at})
		}
	}
	shapes := slices.SortedFunc(maps.Keys(byShape), func(a, b string) int {
		return cmp.Or(len(byShape[b])-len(byShape[a]), cmp.Compare(a, b))
	})
	if len(shapes) == 0 {
		return nil, triage.Needless("cure.no.no-match", triage.Pattern(c.glob))
	}
	for i, shape := range shapes {
		keys := byShape[shape]
		slices.SortFunc(keys, func(a, b expiring) int { return a.at.Compare(b.at) })
		if i < listed {
			p.Step("cure.jitter.shape", triage.Pattern(shape), triage.About(float64(len(keys))/share),
				triage.Duration(max(time.Until(keys[0].at), 0).Round(time.Second)), triage.Duration(time.Until(keys[len(keys)-1].at).Round(time.Second)))
		}
	}
	given, _ := p.Given(optShape)
	switch {
	case given != "":
		c.shape = given
	case byShape[c.glob] != nil:
		c.shape = c.glob
	case len(shapes) == 1 && !p.GuardedName(shapes[0]):
		c.shape = shapes[0]
	}
	p.ShowField(optShape, c.shape)
	if byShape[c.shape] == nil {
		return nil, triage.Refuse("cure.no.shape", triage.List(triage.Pattern, shapes[:min(len(shapes), listed)]))
	}
	keys := byShape[c.shape]
	if err := p.CheckRoles(lists.Map(keys, func(k expiring) keyspace.Location { return k.Location })); err != nil {
		return nil, err
	}
	// A pattern without a word of its own, such as *, spells out nothing.
	spelt := (given != "" || c.shape == c.glob) && strings.ContainsFunc(strings.TrimPrefix(c.shape, keyname.JavaGlob), unicode.IsLetter) || c.glob == keyname.Quote(keys[0].Key)
	if !spelt && !p.KnownFamily(c.shape) {
		p.ShowField(optShape, given)
		return nil, triage.Refuse("cure.no.unknown-cache", triage.Pattern(c.shape))
	}
	return keys, p.CheckGuarded(c.shape, triage.Pattern(c.shape))
}

func chooseWindow(p *cure.Planner, c *cohort, expiries []time.Time) error {
	from, to, crowded := densest(expiries, p.Finding.Wave)
	from, to = from.Truncate(time.Second).Add(-time.Second), to.Truncate(time.Second).Add(2*time.Second)
	givenFrom, _ := p.Given(optFrom)
	givenTo, _ := p.Given(optTo)
	switch {
	case givenFrom == "" && givenTo == "" && (!crowded && p.Finding.Wave == nil || to.Sub(from) > max(c.spread/2, waveStep)):
		p.ShowField(optFrom, "")
		p.ShowField(optTo, "")
		return triage.Needless("cure.no.wave", triage.Pattern(c.shape), triage.Duration(c.spread))
	case givenFrom == "" && givenTo != "":
		from = time.Now()
	}
	c.from, c.to = timeField(p, optFrom, from), timeField(p, optTo, to)
	if !c.to.After(c.from) || c.to.Sub(c.from) > cure.MaxExtension {
		return triage.Refuse("cure.bad.window")
	}
	return nil
}

// timeField takes a date and time, a time of today, or a duration from now.
func timeField(p *cure.Planner, o cure.Option, draft time.Time) time.Time {
	value := p.Text(o, draft.Format(time.DateTime))
	if d, err := time.ParseDuration(value); err == nil {
		return time.Now().Add(d)
	}
	for _, text := range []string{value, time.Now().Format(time.DateOnly) + " " + value} {
		if t, err := time.ParseInLocation(time.DateTime, text, time.Local); err == nil {
			return t
		}
	}
	p.Reject("cure.bad.time", triage.Name(o.Name), triage.Name(value))
	return draft
}

// between counts the sorted times in [from, to).
func between(times []time.Time, from, to time.Time) int {
	i, _ := slices.BinarySearchFunc(times, from, time.Time.Compare)
	j, _ := slices.BinarySearchFunc(times, to, time.Time.Compare)
	return j - i
}

// densest finds the step in which most of the sorted expiries fall, near the wave if one is
// known, and widens it while its neighbours are a quarter as dense. It reports whether that stands out.
func densest(expiries []time.Time, wave *triage.Cohort) (from, to time.Time, crowded bool) {
	peak := 0
	for _, at := range expiries {
		if wave != nil && (at.Before(wave.From.Add(-waveStep)) || at.After(wave.To)) {
			continue
		}
		if n := between(expiries, at, at.Add(waveStep)); n > peak {
			peak, from = n, at
		}
	}
	if peak == 0 {
		return wave.From, wave.To, false
	}
	to = from.Add(waveStep)
	for 4*between(expiries, from.Add(-waveStep), from) > peak {
		from = from.Add(-waveStep)
	}
	for 4*between(expiries, to, to.Add(waveStep)) > peak {
		to = to.Add(waveStep)
	}
	i, _ := slices.BinarySearchFunc(expiries, from, time.Time.Compare)
	inside := expiries[i : i+between(expiries, from, to)]
	steps := float64(expiries[len(expiries)-1].Sub(expiries[0])) / float64(waveStep)
	crowded = 2*len(inside) > len(expiries) || peak >= 10 && float64(peak) > 3*float64(len(expiries))/steps
	return inside[0], inside[len(inside)-1], crowded
}

func (c cohort) apply(ctx context.Context, r *cure.Run) (proof.Judge, error) {
	size := min(max(c.rate/10, 1), keyspace.BatchSize)
	pace := rate.NewLimiter(rate.Limit(c.rate)/rate.Limit(1+len(c.companions)), size)
	answered := map[keyspace.Answer]int{}
	for _, n := range r.Fleet.Reachable() {
		_, err := n.Scan(ctx, c.glob, func(page []keyspace.Location) error {
			page = slices.DeleteFunc(page, func(s keyspace.Location) bool { return c.shapeOf(s.Key) != c.shape || c.guards(s.Key) })
			for batch := range slices.Chunk(page, size) {
				if err := pace.WaitN(ctx, len(batch)); err != nil {
					return err
				}
				calls := make([]keyspace.Call, len(batch))
				for i, s := range batch {
					calls[i] = c.markers.ExtendWithin(s, c.deadline(s.Key), n.Millis(c.from), n.Millis(c.to))
				}
				answers, err := r.Fleet.Write(ctx, calls...)
				var moved []string
				for i, a := range answers {
					answered[a]++
					if a == keyspace.Done {
						moved = append(moved, batch[i].Key)
					}
				}
				r.CountWrites(len(moved))
				r.Progress(r.Landed, max(c.estimate, r.Landed), triage.M("cure.did.jitter", triage.Count(r.Landed), triage.Clock(c.to), triage.Clock(c.to.Add(c.spread))))
				if err != nil {
					return err
				}
				if err := c.moveCompanions(ctx, r, moved); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if r.Landed == 0 {
		r.Did = cure.WithCounts(triage.M("cure.did.nothing"), cure.Counted("cure.part.outside", answered[keyspace.Mismatch]), cure.Counted("cure.part.no-ttl", answered[keyspace.NoTTL]),
			cure.Counted("cure.part.markers", answered[keyspace.IsMarker]), cure.Counted("cure.part.longer", answered[keyspace.Unchanged]), cure.Counted("cure.part.gone", answered[keyspace.Absent]))
		return proof.Settled(triage.NoEffect, "cure.proof.none-moved", triage.Pattern(c.shape)), nil
	}
	return r.Applied().WavePasses(c.from, c.to), nil
}
