package drill

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// maxTrials is how many keys may be spent on proving that the URL refills one: some are null markers.
	maxTrials = 3
	// coldSample is how many keys those are chosen from.
	coldSample = 200
	// namedKeys is how many of a cohort the plan's text names.
	namedKeys = 5
)

// Env is what a drill runs in.
type Env struct {
	Config  *config.Config
	Targets config.Targets
	// Latest returns the running monitor's latest frame, without waiting.
	Latest func() triage.Frame
}

// Plan says exactly what a drill would do.
type Plan struct {
	Server  triage.Msg
	URL     string // without secrets
	Steps   []triage.Msg
	Passes  triage.Msg
	Stops   triage.Msg
	Risks   []triage.Msg
	WayBack triage.Msg
	Keys    []string // all that it may delete or expire
}

// Drill is a plan with the connections to carry it out, once.
type Drill struct {
	Plan Plan

	env     Env
	opts    Options
	subject subject
	began   time.Time
	fleet   *keyspace.Fleet // nil in a penetration drill
	meter   *meter

	absent       []string // penetration
	surelyAbsent bool     // penetration: the table was asked, or the ids are random UUIDs
	existing     string   // an id that has a row, if one is known
	hot          key      // breakdown
	cohort       []key    // avalanche
	uncached     bool     // avalanche: the cohort is of keys that the drill will have filled
	cold         []key    // to prove the refill on

	calmDigests digestCounts // breakdown
	hotRefills  bool         // breakdown: the hot key has been seen to come back
}

// Check returns what is wrong with the request itself. It connects to nothing.
func Check(cfg *config.Config, targets config.Targets, o Options) error {
	_, _, err := resolve(cfg, targets, o)
	return err
}

func resolve(cfg *config.Config, targets config.Targets, o Options) (Options, subject, error) {
	o, err := o.withDefaults()
	if err != nil {
		return o, subject{}, err
	}
	s, err := findSubject(cfg, o)
	switch {
	case err != nil:
	case len(targets.Redis) == 0 || len(targets.MySQL) == 0:
		err = errors.New("a drill counts on both servers; give --redis and --mysql")
	case cfg.ReadOnly && o.Kind != triage.Penetration:
		err = errors.New("this drill removes keys from Redis, which --read-only forbids")
	}
	return o, s, err
}

// Prepare reads the servers and makes the plan. It writes nothing and sends the application nothing.
func Prepare(ctx context.Context, env Env, o Options) (_ *Drill, err error) {
	d := &Drill{env: env, began: time.Now()}
	d.opts, d.subject, err = resolve(env.Config, env.Targets, o)
	if err != nil {
		return nil, err
	}
	d.meter, err = openMeter(ctx, env.Targets)
	if err != nil {
		return nil, err
	}
	if err := d.plan(ctx); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Close closes the drill's connections.
func (d *Drill) Close() {
	d.meter.close()
	d.fleet.Close()
}

func (d *Drill) plan(ctx context.Context) (err error) {
	if _, err := d.meter.read(ctx); err != nil {
		return err
	}
	calm, err := d.awaitCalm(ctx)
	if err != nil {
		return err
	}
	if err := d.checkReplicas(&calm.Sample); err != nil {
		return err
	}
	if err := d.learnFamily(ctx); err != nil {
		return err
	}
	o := d.opts
	d.Plan = Plan{
		Server: d.server(),
		URL:    d.subject.shownURL(d.env.Config.Redact),
		Steps:  []triage.Msg{triage.M("drill.plan.calm", triage.Duration(o.Calm))},
		Stops: triage.M("drill.plan.stops", triage.Count(o.MaxRunning), triage.Percent(maxConnectedShare),
			triage.Duration(o.MaxP99), triage.Percent(maxWrongShare), triage.Duration(o.timeLimit())),
		Risks: []triage.Msg{triage.M("drill.plan.risk")},
	}
	if s := d.subject; s.id != "" && strings.Contains(s.family.URL, placeholder) {
		d.say(triage.M("drill.plan.id", triage.Key(s.key), triage.ID(s.id), triage.Pattern(s.family.Key)))
	}
	switch o.Kind {
	case triage.Penetration:
		err = d.planPenetration(ctx)
	case triage.Breakdown:
		err = d.planBreakdown(ctx)
	default:
		err = d.planAvalanche(ctx)
	}
	return err
}

func (d *Drill) server() triage.Msg {
	var names []string
	if name := d.env.Config.Name; name != "" {
		names = append(names, name)
	}
	for _, r := range d.env.Targets.Redis {
		names = append(names, "redis "+r.String())
	}
	for _, m := range d.env.Targets.MySQL {
		names = append(names, "mysql "+m.String())
	}
	return triage.M("drill.plan.server", triage.List(triage.Name, names))
}

func (d *Drill) say(steps ...triage.Msg) { d.Plan.Steps = append(d.Plan.Steps, steps...) }

func (d *Drill) loadStep() triage.Msg {
	steps := lists.Map(d.opts.steps(), strconv.Itoa)
	return triage.M("drill.plan.load", triage.List(triage.Name, steps), triage.Duration(d.opts.Step))
}

func (d *Drill) planPenetration(ctx context.Context) (err error) {
	var why triage.Msg
	d.absent, d.existing, why, err = d.absentIDs(ctx)
	if err != nil {
		return err
	}
	if d.existing != "" {
		d.say(triage.M("drill.plan.existing", triage.ID(d.existing)))
	}
	d.say(triage.M("drill.plan.absent", triage.Count(len(d.absent)), triage.ID(d.absent[0]), triage.Sub(why)),
		d.loadStep(), triage.M("drill.plan.repeat", triage.Count(len(d.repeated()))))
	limit := figure(d.limit(1))
	d.Plan.Passes = triage.M("drill.plan.passes.penetration", limit)
	if d.opts.Random {
		d.Plan.Passes = triage.M("drill.plan.passes.random", limit)
	}
	d.Plan.WayBack = triage.M("drill.plan.back.penetration")
	return d.checkRoom(len(d.absent))
}

func (d *Drill) planBreakdown(ctx context.Context) (err error) {
	s := d.subject
	if err := d.pin(ctx); err != nil {
		return err
	}
	if err := d.vetHotKey(ctx); err != nil {
		return err
	}
	if !d.hot.Expires.IsZero() && strings.Contains(s.family.URL, placeholder) {
		// Without SCAN there is no other key to try, and the hot one serves.
		others, _, _ := d.sample(ctx, s.family, coldSample)
		d.cold = coldKeys(slices.DeleteFunc(others, func(k key) bool { return k.Key == s.key }))
	}
	switch {
	case d.opts.allows(AllowUnverified):
	case d.hot.Exists:
		d.cold, err = d.equalToRows(ctx, d.cold)
		if err != nil {
			return err
		}
		d.say(triage.M("drill.plan.equal"))
	default:
		d.say(triage.M("drill.plan.fill", triage.Key(s.key)))
	}
	d.calmDigests = d.meter.countDigests(ctx, nil)
	d.Plan.Keys = append([]string{s.key}, names(d.cold)...)
	d.say(d.proofStep(), d.loadStep(), triage.M("drill.plan.delete", triage.Key(s.key), triage.Count(maxDeletions)))
	d.Plan.Passes = triage.M("drill.plan.passes.breakdown", triage.Count(rebuildsAllowed))
	if d.opts.MaxReads > 0 {
		d.Plan.Passes = triage.M("drill.plan.passes.breakdown-reads", figure(d.opts.MaxReads))
	}
	d.warnOfRemoving()
	d.Plan.WayBack = triage.M("drill.plan.back.breakdown")
	return nil
}

func (d *Drill) planAvalanche(ctx context.Context) error {
	if err := d.pin(ctx); err != nil {
		return err
	}
	pattern := triage.Pattern(d.subject.family.Key)
	if err := d.checkGuarded(d.subject.family.Glob(), pattern); err != nil {
		return err
	}
	if err := d.chooseCohort(ctx); err != nil {
		return err
	}
	d.Plan.Keys = names(d.cohort)
	d.Plan.WayBack = triage.M("drill.plan.back.avalanche")
	count, some := triage.Count(len(d.cohort)), triage.List(triage.Key, d.Plan.Keys[:namedKeys])
	switch {
	case d.uncached:
		d.say(triage.M("drill.plan.existing", triage.ID(d.existing)), triage.M("drill.plan.cohort-uncached", count, pattern, some))
		d.Plan.WayBack = triage.M("drill.plan.back.uncached")
	case d.opts.allows(AllowUnverified):
		d.say(triage.M("drill.plan.cohort", count, pattern, some))
	default:
		d.say(triage.M("drill.plan.cohort", count, pattern, some), triage.M("drill.plan.equal"))
	}
	d.say(triage.M("drill.plan.proof-one"), d.loadStep(), triage.M("drill.plan.expire"))
	d.Plan.Passes = triage.M("drill.plan.passes.avalanche", figure(d.limit(1)))
	d.warnOfRemoving()
	return nil
}

// chooseCohort takes cached keys that equal their rows, or else keys that are not cached.
func (d *Drill) chooseCohort(ctx context.Context) error {
	cached, noTTL, err := d.sample(ctx, d.subject.family, d.opts.Count)
	if err != nil {
		return err
	}
	pattern := triage.Pattern(d.subject.family.Key)
	if len(cached) < minCount {
		return triage.Refuse("drill.refuse.few-keys", triage.Count(len(cached)), pattern, triage.Count(noTTL), triage.Count(minCount))
	}
	if d.opts.allows(AllowUnverified) {
		d.cohort = cached
		return nil
	}
	d.cohort, err = d.equalToRows(ctx, cached)
	if err != nil || len(d.cohort) >= minCount {
		return err
	}
	d.uncached = true
	d.cohort, d.existing, err = d.uncachedBelow(ctx, cached, d.opts.Count)
	if err != nil {
		return err
	}
	if len(d.cohort) < minCount {
		return triage.Refuse("drill.refuse.no-copies", pattern, triage.Count(minCount))
	}
	return d.checkRoom(len(d.cohort))
}

func (d *Drill) warnOfRemoving() {
	if d.opts.allows(AllowUnverified) {
		d.Plan.Risks = append(d.Plan.Risks, triage.M("drill.plan.risk.unverified"))
	}
}

func (d *Drill) proofStep() triage.Msg {
	switch len(d.cold) {
	case 0:
		return triage.M("drill.plan.proof", triage.Key(d.hot.Key))
	case 1:
		return triage.M("drill.plan.proof", triage.Key(d.cold[0].Key))
	}
	return triage.M("drill.plan.proof-or", triage.Key(d.cold[0].Key), triage.List(triage.Key, names(d.cold[1:])))
}

func longestLivedFirst(keys []key) []key {
	return slices.SortedFunc(slices.Values(keys), func(a, b key) int { return b.Expires.Compare(a.Expires) })
}

// coldKeys picks from the longer-lived half, since null markers live briefly. A key found by SCAN is seldom a hot one.
func coldKeys(keys []key) (cold []key) {
	keys = longestLivedFirst(keys)
	for i := range min(maxTrials, len(keys)) {
		cold = append(cold, keys[max(i, i*len(keys)/(2*maxTrials))])
	}
	return cold
}

func names(keys []key) []string { return lists.Map(keys, func(k key) string { return k.Key }) }
