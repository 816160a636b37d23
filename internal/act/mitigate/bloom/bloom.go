// Package bloom builds a filter of a family's ids, checks it and swaps it in.
package bloom

import (
	"cmp"
	"context"
	"crypto/rand"
	"math"
	mathrand "math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/backfill"
	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/journal"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/act/proof"
	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

var Options = []cure.Option{cure.OptPattern, cure.OptIDs, optFilter, optErrorRate, optDeletable, optFormat, optNormalised, optSpelling, optEveryWriter, optUntied, cure.OptServer, cure.OptMayEvict}

var (
	optFilter     = cure.Option{Name: "filter", Bytes: true}
	optErrorRate  = cure.Option{Name: "error-rate"}
	optDeletable  = cure.Option{Name: "deletable", Switch: true}
	optFormat     = cure.Option{Name: "format"}
	optNormalised = cure.Option{Name: "normalised", Switch: true}
	optSpelling   = cure.Option{Name: "spelling"}
	// Each of these does without a part of the filter's seal.
	optEveryWriter = cure.Option{Name: "every-writer-adds", Switch: true}
	optUntied      = cure.Option{Name: "untied", Switch: true}
)

const (
	formatBitmap = "bitmap"
	formatBF     = "bf"
	// bloomSample real ids, and as many absent ones, are tried on a filter before it is swapped in.
	bloomSample = 1000
)

func Unfit(e *cure.Env, _ triage.Finding) triage.Msg {
	if len(e.Targets.MySQL) == 0 {
		return triage.M("cure.no.mysql")
	}
	return triage.Msg{}
}

// bloomPlan is a filter to build.
type bloomPlan struct {
	ids       *backfill.IDList
	live      keyspace.Location
	building  string
	format    string
	deletable bool
	capacity  int
	errorRate float64
	size      recipes.Bloom
	replaces  bool // a filter that was built earlier
	tied      bool // to the primary's tenure
	admitsNew bool // the ids just above the largest pass
}

func Plan(ctx context.Context, p *cure.Planner) error {
	draft := p.FamilyDraft(p.Finding)
	if table := p.Query().Table; draft == "" && table != "" {
		draft = strings.TrimSuffix(table, "s") + ":" + cure.IDMark
	}
	pattern := p.Text(cure.OptPattern, draft)
	if pattern == "" {
		return triage.Refuse("cure.no.family")
	}
	f, err := p.FamilyLike(pattern)
	if err != nil {
		return err
	}
	prefix, _, _ := strings.Cut(f.Key, cure.IDMark)
	name := p.Text(optFilter, cmp.Or(f.Bloom, keyname.FilterKey(prefix)))
	p.Subjects = []string{name}
	p.Title("cure.bloom.title", triage.Pattern(name), triage.Pattern(f.Name()))
	b := bloomPlan{errorRate: shareField(p, optErrorRate, "0.1%")}
	b.building, err = recipes.BloomBuildingKey(name)
	if err != nil {
		return err
	}
	if err := p.Pin(ctx, name); err != nil {
		return err
	}
	k, err := backfill.SampleLiveKeys(ctx, p, f)
	if err != nil {
		return err
	}
	if err := placeFilter(ctx, p, &b, name, k); err != nil {
		return err
	}
	if err := p.UseDB(ctx); err != nil {
		return err
	}
	b.ids, err = backfill.PlanIDs(ctx, p, f)
	if err != nil {
		return err
	}
	if err := checkIDs(ctx, p, b.ids, f, k); err != nil {
		return err
	}
	if err := chooseSeal(p, &b); err != nil {
		return err
	}
	b.capacity = b.ids.Count + b.ids.Count/4 + 1000 // room for the rows to come
	size := recipes.SizeBloom
	if b.deletable {
		size = recipes.SizeDeletableBloom
	}
	b.size, err = size(uint64(b.capacity), b.errorRate)
	if err != nil {
		return err
	}
	b.describe(p)
	p.Apply = b.apply
	return b.live.Node.RoomFor(b.memory())
}

// chooseSeal refuses ids whose successors cannot be foreseen, unless the operator vouches for the writers.
// A rebuild goes ahead: the filter that a refusal would leave in place lacks more rows.
func chooseSeal(p *cure.Planner, b *bloomPlan) error {
	everyWriterAdds := p.Switch(optEveryWriter)
	b.tied, b.admitsNew = !p.Switch(optUntied), b.ids.Integer && !everyWriterAdds
	if !b.ids.Integer && !everyWriterAdds && !b.replaces {
		return triage.Refuse("cure.no.unordered-ids", triage.Name(b.ids.Column))
	}
	return nil
}

func (b bloomPlan) describe(p *cure.Planner) {
	p.Step("cure.bloom.purpose")
	p.Step("cure.bloom.size", triage.Bytes(b.memory()), triage.Count(b.ids.Count), triage.Count(b.capacity), triage.Percent(b.errorRate))
	p.Step("cure.bloom.step", triage.Count(bloomSample))
	if b.format == formatBF {
		p.Command("cure.cmd.bloom-bf", triage.Pattern(b.building), triage.Name(strconv.FormatFloat(b.errorRate, 'g', -1, 64)), triage.Name(strconv.Itoa(b.capacity)))
	} else {
		p.Command("cure.cmd.bloom-bitmap", triage.Pattern(b.building))
	}
	p.Command("cure.cmd.ids", triage.SQLText(b.ids.Query), triage.Count(backfill.IDPage))
	p.Command("cure.cmd.swap", triage.Pattern(b.building), triage.Pattern(b.live.Key))
	if b.admitsNew {
		p.Step("cure.bloom.new-ids")
	} else {
		p.Risk("cure.risk.writers")
	}
	if b.tied {
		p.Step("cure.bloom.tied")
	} else {
		p.Risk("cure.risk.untied")
	}
	if b.deletable {
		p.Step("cure.bloom.deletable")
		p.Risk("cure.risk.wrong-remove", triage.Percent(b.errorRate))
	}
	p.RequireMemoryLimit()
	p.WayBack("cure.bloom.back")
}

// memory is the filter's size. BF.RESERVE halves the error rate of its first layer, and may round up to a power of two.
func (b bloomPlan) memory() float64 {
	if b.format == formatBF {
		return 2 * float64(b.size.Len())
	}
	return float64(b.size.Len())
}

// shareField takes 0.1% or 0.001.
func shareField(p *cure.Planner, o cure.Option, draft string) float64 {
	value := p.Text(o, draft)
	number, percent := strings.CutSuffix(value, "%")
	share, err := strconv.ParseFloat(number, 64)
	if percent {
		share /= 100
	}
	if err != nil || !(share >= 1e-9 && share <= 0.2) {
		p.Reject("cure.bad.share", triage.Name(o.Name), triage.Name(value))
		return 0.001
	}
	return share
}

// placeFilter finds the filter's primary and format, and refuses a key that is another's.
func placeFilter(ctx context.Context, p *cure.Planner, b *bloomPlan, name string, k backfill.LiveKeys) error {
	existing, _, err := p.Fleet.Existing(ctx, name)
	if err != nil {
		return err
	}
	if len(existing) == 0 {
		existing = k.Locations
	}
	if err := p.ChooseCache(existing); err != nil {
		return err
	}
	b.live, err = p.Fleet.Caches[0].Locate(name)
	if err != nil {
		return err
	}
	n := b.live.Node
	owner, err := n.Client().Eval(ctx, ownerLua+"return owner(KEYS[1])", []string{name}).Text()
	if err != nil {
		return n.Explain(err)
	}
	chooseFormat(ctx, p, b, owner == "deletable")
	switch owner {
	case "other":
		return triage.Refuse("cure.no.not-ours", triage.Pattern(name))
	case "ours", "deletable":
		b.replaces = true
		p.Step("cure.bloom.rebuild", triage.Pattern(name))
	}
	return nil
}

// chooseFormat keeps a filter deletable when it is rebuilt, unless the operator says otherwise.
func chooseFormat(ctx context.Context, p *cure.Planner, b *bloomPlan, wasDeletable bool) {
	draft := cure.No
	if format, _ := p.Given(optFormat); wasDeletable && format != formatBF {
		draft = cure.Yes
	}
	b.deletable = p.Text(optDeletable, draft, cure.No, cure.Yes) == cure.Yes
	formats := []string{formatBitmap}
	if !b.deletable && hasBF(ctx, b.live.Node, b.building) {
		formats = []string{formatBF, formatBitmap}
	}
	b.format = p.Text(optFormat, formats[0], formats...)
}

func hasBF(ctx context.Context, n *keyspace.Primary, key string) bool {
	kind := conn.Classify(n.Client().Do(ctx, "bf.exists", key, "").Err())
	return kind != conn.Unsupported && kind != conn.Forbidden
}

// checkIDs refuses ids that the application would spell otherwise than the filter.
func checkIDs(ctx context.Context, p *cure.Planner, l *backfill.IDList, f cure.Family, k backfill.LiveKeys) error {
	if l.Count == 0 {
		return triage.Refuse("cure.no.no-ids")
	}
	if l.Binary {
		return chooseSpelling(ctx, p, l, f, k)
	}
	if !l.Integer {
		r, err := p.DB.Query(ctx, "SELECT COLLATION("+l.Column+") FROM ("+l.Query+") ids LIMIT 1")
		if err != nil {
			return err
		}
		if collation := r.Scalar(); (strings.HasSuffix(collation, "_ci") || strings.Contains(collation, "_ai")) && !p.Switch(optNormalised) {
			return triage.Refuse("cure.no.collation", triage.Name(l.Column), triage.Name(collation))
		}
	}
	// Markers that nobody configured may be among the live keys, so one match will do.
	for _, row := range k.Entries {
		if found, err := l.Has(ctx, p.DB, f.IDOf(row.Key)); err != nil || found {
			return err
		}
	}
	if len(k.Entries) >= 3 {
		return triage.Refuse("cure.no.finds-nothing", triage.Pattern(f.Name()))
	}
	if !l.Integer && !p.Switch(optNormalised) {
		return triage.Refuse("cure.no.spelling-unseen", triage.Name(l.Column))
	}
	p.Risk("cure.risk.spelling-unseen")
	return nil
}

// chooseSpelling learns from a live key how the application writes a binary id, or else asks.
func chooseSpelling(ctx context.Context, p *cure.Planner, l *backfill.IDList, f cure.Family, k backfill.LiveKeys) error {
	var seen string
	for _, row := range k.Entries {
		for _, name := range backfill.SpellingNames {
			raw := backfill.RawID(name, f.IDOf(row.Key))
			if seen != "" || backfill.SpellID(name, raw) != f.IDOf(row.Key) {
				continue
			}
			if found, err := l.Has(ctx, p.DB, raw); err != nil {
				return err
			} else if found {
				seen = name
			}
		}
	}
	draft := seen
	if given, _ := p.Given(optNormalised); draft == "" && given == cure.Yes {
		draft = backfill.SpellingNames[0]
	}
	l.Spelling = p.Text(optSpelling, draft, backfill.SpellingNames...)
	if l.Spelling == "" {
		return triage.Refuse("cure.no.id-spelling", triage.Name(l.Column), triage.List(triage.Name, backfill.SpellingNames))
	}
	if l.Spelling != seen {
		p.Risk("cure.risk.spelling-unseen")
	}
	return nil
}

func (b bloomPlan) apply(ctx context.Context, r *cure.Run) (proof.Judge, error) {
	if _, err := b.live.Node.Check(ctx); err != nil {
		return nil, err
	}
	if err := b.live.Node.RoomFor(b.memory()); err != nil {
		return nil, err
	}
	if err := r.Entry.Record([]journal.Change{journal.ChangeOf(b.live, "", 0)}); err != nil {
		return nil, err
	}
	// The key exists before the first id is read, so a row that the scan misses is one that its writer adds.
	filter, err := b.reserve(ctx, r.Fleet)
	if err != nil {
		return nil, err
	}
	loaded, passes, err := b.load(ctx, r, filter)
	if err != nil {
		filter.discard(ctx)
		return nil, err
	}
	r.CountWrites(1)

	// A writer that adds only to the live filter lost its ids in the swap.
	r.ShowStatus("cure.wait.second-pass")
	err = b.ids.Each(ctx, r.DB, func(ids []string) error { return filter.catchUp(ctx, ids) })
	if err == nil && b.deletable {
		err = filter.allowRemoves(ctx)
	}
	if err != nil {
		tidy, cancel := cure.CleanupContext(ctx)
		defer cancel()
		r.Did = triage.M("cure.did.bloom-unchecked", triage.Pattern(b.live.Key))
		if a, _ := r.Fleet.WriteOne(tidy, SwitchOff(b.live)); a != keyspace.Unanswered && a != keyspace.Late {
			r.Did = triage.M("cure.did.bloom-off", triage.Pattern(b.live.Key))
		}
		return nil, err
	}
	r.Progress(loaded, loaded, triage.M("cure.did.bloom", triage.Pattern(b.live.Key), triage.Count(loaded), triage.Percent(passes)))
	return r.Applied().LoadFalls(ctx, []keyspace.Location{b.live}, true), nil
}

// load loads, checks and swaps in the filter. It returns how many ids it holds, and the share of absent ones that passed.
func (b bloomPlan) load(ctx context.Context, r *cure.Run, filter *build) (loaded int, passes float64, err error) {
	var sample []string
	err = b.ids.Each(ctx, r.DB, func(ids []string) error {
		for _, id := range ids {
			loaded++
			if len(sample) < bloomSample {
				sample = append(sample, id)
			} else if i := mathrand.N(loaded); i < bloomSample { //nolint:gosec // A sample, not a secret.
				sample[i] = id
			}
		}
		r.Progress(loaded, max(loaded, b.ids.Count), triage.M("cure.did.loading", triage.Count(loaded)))
		return filter.add(ctx, ids)
	})
	if err == nil && loaded == 0 {
		err = triage.Refuse("cure.no.no-ids")
	}
	if err == nil {
		err = r.DB.Writable(ctx)
	}
	if err == nil {
		err = filter.finish(ctx, loaded)
	}
	if err != nil {
		return 0, 0, err
	}

	madeUp := make([]string, bloomSample)
	for i := range madeUp {
		madeUp[i] = "absent-" + rand.Text()
	}
	answers, err := filter.check(ctx, slices.Concat(sample, madeUp))
	if err != nil {
		return 0, 0, err
	}
	// The check answers 2, "no usable filter", where a script cannot see the server's tenure.
	if answers.Count(keyspace.Mismatch) > bloomSample/2 && b.tied {
		return 0, 0, triage.Refuse("cure.no.tenure", triage.Name(b.live.Node.Addr))
	}
	rejected, passed := len(sample)-answers[:len(sample)].Count(keyspace.Done), bloomSample-answers[len(sample):].Count(keyspace.Absent)
	if expected := b.errorRate * bloomSample; rejected > 0 || float64(passed) > 2*expected+5*math.Sqrt(expected)+5 {
		return 0, 0, triage.Refuse("cure.no.filter-check", triage.Count(rejected), triage.Count(passed), triage.Count(bloomSample))
	}
	return loaded, float64(passed) / bloomSample, filter.swap(ctx)
}

// buildLife is how long the key of a build that was killed stays. Each step renews it.
const buildLife = 30 * time.Second
