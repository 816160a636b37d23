package warm

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/act/page"
	"github.com/cachetriage/cachetriage/internal/act/proof"
	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// lockPrefix is the tool's own: holding the application's lock would stop the very fill that is asked for.
	lockPrefix   = "cachetriage:warming:"
	requestLimit = 15 * time.Second
	// requestsAtOnce keeps warming from being a load test.
	requestsAtOnce = 4
	// fillDelay is how long an application that caches in the background may take.
	fillDelay = time.Second
	// fruitlessPages, if they are most of those asked for, show that the URL is wrong.
	fruitlessPages = 10
)

// planVisits plans to ask for the listed pages or, with no list, for the page of each key or id.
func (w *warming) planVisits(ctx context.Context, p *cure.Planner, address string, list []string) error {
	w.family.URL, w.asksPages = address, true
	u, err := url.Parse(w.family.URLFor("1"))
	// An id must not choose the host that gets the headers.
	if err != nil || !isWeb(address) || strings.Contains(originOf(address), cure.IDMark) {
		return p.Ask(optURL, "cure.bad.url")
	}
	example := cmp.Or(cmp.Or(w.keys...), w.family.KeyFor(cure.IDMark))
	markers, err := p.FindMarkers(ctx, example)
	if err != nil {
		return err
	}
	switch {
	case list != nil:
		err = w.planPagePace(p, address, len(list))
	case w.keys == nil:
		err = w.planPagePace(p, address, w.ids.Count)
	}
	if err != nil {
		return err
	}
	if w.hashed {
		p.Step("cure.warm.hashed-step", triage.Count(requestsAtOnce))
	} else {
		p.Step("cure.warm.url-step", triage.Count(requestsAtOnce))
		p.Command("cure.cmd.lock", triage.Key(lockPrefix+example))
	}
	if list == nil {
		p.Command("cure.cmd.get", shown(address))
	}
	listPages(p, list)
	p.Command("cure.cmd.spread", triage.Key(example))
	p.Risk("cure.risk.url")
	if rivals := proof.Rebuilding(p.Finding); rivals > 0 {
		p.Risk("cure.risk.rivals", triage.Count(rivals))
	}
	p.WayBack("cure.warm.url-back")

	p.Apply = func(ctx context.Context, r *cure.Run) (proof.Judge, error) {
		v := &visitor{run: r, warming: w, markers: markers, token: rand.Text(), host: u.Host, client: clientWith(w.headers), nextTrial: 1}
		defer v.client.Transport.CloseIdleConnections()
		return v.apply(ctx, list)
	}
	return nil
}

// planPagePace lists the limits of asking for a whole family's pages.
func (w *warming) planPagePace(p *cure.Planner, address string, count int) error {
	w.planPace(p, "cure.warm.pages-step", count, pagesPerSecond, 0)
	if p.Text(optReads, "") != "" {
		w.reads = p.Number(optReads, leastReads, 1, 1_000_000)
	}
	switch {
	case p.DB == nil:
	case w.reads > 0:
		p.Step("cure.warm.fixed-reads", triage.Rate(float64(w.reads)))
	default:
		p.Step("cure.warm.shared-reads", triage.Percent(readsShare), triage.Rate(leastReads))
	}
	err := w.planPublicSite(p, address)
	if w.hashed && !w.asVisitors {
		p.Step("cure.warm.trial-step")
	}
	return err
}

// visit is a page to ask for, and the key that it should fill; "" where the key cannot be known.
type visit struct{ url, key string }

func (v visit) lockKey() string {
	return lockPrefix + cmp.Or(v.key, "page:"+strconv.FormatUint(xxhash.Sum64String(v.url), 16))
}

// visitor has the application fill its own keys.
type visitor struct {
	run *cure.Run
	*warming
	client  page.Client
	host    string
	token   string
	markers keyspace.Markers

	throttle  *throttle
	began     time.Time
	before    census
	latest    []string // the last pages that were served
	nextTrial int      // how many must have been served by then

	total                             int
	filled, present, locked, unfilled int // in a hashed family, filled counts the pages that were served
	served                            int // pages that answered well, whatever they filled
	status                            int // of the latest request
	kept                              []keyspace.Location
}

func (v *visitor) useless() error { return triage.Refuse("cure.no.url-fills", triage.Count(v.status)) }

func (v *visitor) apply(ctx context.Context, list []string) (proof.Judge, error) {
	var err error
	// With no live key, the first pages show whether the keys are hashed.
	if v.keys == nil && (v.hashed || len(v.live.Locations) == 0) {
		v.before, err = v.takeCensus(ctx)
		if err != nil {
			return nil, err
		}
	}
	v.throttle, v.began = newThrottle(v.rate, v.reads), time.Now()
	if v.keys == nil && v.run.DB != nil {
		v.throttle.notBefore = v.began.Add(firstRest)
	}
	switch {
	case v.keys != nil:
		v.total = len(v.keys)
		err = v.visitAll(ctx, v.pagesOfKeys(v.keys))
	case list != nil:
		v.total = len(list)
		err = v.visitAll(ctx, lists.Map(list, func(address string) visit { return visit{url: address} }))
	default:
		v.total = v.ids.Count
		err = v.ids.Each(ctx, v.run.DB, func(ids []string) error { return v.visitAll(ctx, v.pagesOfIDs(ids)) })
	}
	if err == nil && v.filled+v.present+v.locked == 0 && v.unfilled > 0 {
		err = v.useless()
	}
	if err == nil && v.hashed {
		return v.countGain(ctx)
	}
	return v.proof(ctx, v.run, v.kept), err
}

func (v *visitor) pagesOfKeys(keys []string) []visit {
	return lists.Map(keys, func(key string) visit { return visit{v.family.URLFor(v.family.IDOf(key)), key} })
}

func (v *visitor) pagesOfIDs(ids []string) []visit {
	if v.hashed {
		return lists.Map(ids, func(id string) visit { return visit{url: v.family.URLFor(id)} })
	}
	return v.pagesOfKeys(v.keysOf(ids))
}

func (v *visitor) did(first triage.Msg) triage.Msg {
	return cure.WithCounts(first, cure.Counted("cure.part.present", v.present), cure.Counted("cure.part.locked", v.locked), cure.Counted("cure.part.unfilled", v.unfilled))
}

func (v *visitor) visitAll(ctx context.Context, pages []visit) error {
	for len(pages) > 0 {
		n := min(len(pages), v.throttle.size)
		again, err := v.throttled(ctx, pages[:n])
		pages = pages[n-len(again):]
		copy(pages, again)
		if err == nil && v.keys == nil && len(v.live.Locations) == 0 && !v.hashed && v.filled == 0 && v.served > 0 {
			err = v.learnIfHashed(ctx)
		}
		v.showProgress()
		if err == nil {
			err = v.tryKeys(ctx)
		}
		if err != nil {
			return err
		}
		if v.unfilled >= fruitlessPages && v.unfilled > v.filled {
			return v.useless()
		}
	}
	return nil
}

// showProgress gives the time left at the pace so far, which no plan could know.
func (v *visitor) showProgress() {
	did := triage.M("cure.did.warm", triage.Count(v.filled))
	if v.hashed {
		did = triage.M("cure.did.pages", triage.Count(v.filled))
	}
	seen := v.filled + v.present + v.locked + v.unfilled
	v.run.Progress(seen, max(v.total, seen), v.did(did))
	switch {
	case v.throttle.strikes > 0:
		v.run.ShowStatus("cure.wait.site", triage.Count(v.status), triage.Sub(v.run.Did))
	case seen >= maxRound && seen < v.total:
		left := time.Since(v.began) / time.Duration(seen) * time.Duration(v.total-seen)
		v.run.ShowStatus("cure.wait.left", triage.Sub(v.run.Did), triage.Duration(max(left.Round(time.Second), time.Second)))
	}
}

// visit asks for the pages whose keys are missing, and returns those that the site had no room for.
func (v *visitor) visit(ctx context.Context, pages []visit) (r round, again []visit, err error) {
	pages, err = v.lacking(ctx, pages)
	if err != nil {
		return r, nil, err
	}
	for _, n := range v.run.Fleet.Reachable() {
		if err := n.RoomFor(0); err != nil && v.keys == nil {
			return r, nil, err
		}
	}
	pages, unlock, err := v.lock(ctx, pages)
	defer unlock()
	if err != nil || len(pages) == 0 {
		return r, nil, err
	}
	r, statuses, err := v.ask(ctx, pages)
	if err != nil {
		return r, nil, err
	}
	var served []string // their keys
	for _, page := range pages {
		switch status := statuses[page.url]; {
		case status == 0 || isOverloaded(status):
			again = append(again, page)
		case status/100 == 2:
			served = append(served, page.key)
			v.latest = append(v.latest[max(0, len(v.latest)+1-trialPages):], page.url)
		}
	}
	filled := len(served)
	if !v.hashed {
		filled, err = v.spread(ctx, served)
	}
	v.served, v.filled, v.unfilled = v.served+len(served), v.filled+filled, v.unfilled+len(pages)-len(again)-filled
	v.run.CountWrites(filled)
	return r, again, err
}

// lacking leaves out the pages whose keys are cached.
func (v *visitor) lacking(ctx context.Context, pages []visit) ([]visit, error) {
	if v.hashed {
		return pages, nil
	}
	keys := lists.Map(pages, func(page visit) string { return page.key })
	present, _, err := v.run.Fleet.Existing(ctx, keys...)
	missing := keyspace.Without(keys, present)
	v.present += len(keys) - len(missing)
	return slices.DeleteFunc(slices.Clone(pages), func(page visit) bool { return !slices.Contains(missing, page.key) }), err
}

// ask requests each URL once, and no more of them after a failure. It returns the statuses of those that it asked for.
func (v *visitor) ask(ctx context.Context, pages []visit) (r round, statuses map[string]int, err error) {
	urls := cure.Distinct(lists.Map(pages, func(page visit) string { return page.url }))
	answers, latencies := make([]page.Answer, len(urls)), make([]time.Duration, len(urls))
	var failing atomic.Bool
	g, requests := errgroup.WithContext(ctx)
	g.SetLimit(v.throttle.atOnce)
	for i, address := range urls {
		g.Go(func() (err error) {
			if failing.Load() {
				return nil
			}
			began := time.Now()
			answers[i], err = v.client.Ask(requests, address)
			latencies[i] = time.Since(began)
			switch status := answers[i].Status; {
			case isFailure(status):
				failing.Store(true)
			case status/100 == 2:
				v.account(pages[slices.IndexFunc(pages, func(page visit) bool { return page.url == address })].key)
			}
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return r, nil, triage.Refuse("cure.no.url-answer", triage.Name(v.host), triage.ErrorText(err))
	}
	statuses = map[string]int{}
	for i, answer := range answers {
		if answer.Status == 0 {
			continue
		}
		statuses[urls[i]], v.status = answer.Status, answer.Status
		r.asked++
		r.latency += (latencies[i] - r.latency) / time.Duration(r.asked)
		if isFailure(answer.Status) {
			r.failed++
			r.failure = page.Answer{Status: answer.Status, RetryAfter: max(answer.RetryAfter, r.failure.RetryAfter)}
		}
	}
	v.status = cmp.Or(r.failure.Status, v.status)
	return r, statuses, nil
}

// account notes the least that the application did to fill a missing key, so that warming does not keep the avalanche open.
func (v *visitor) account(key string) {
	if v.hashed || v.keys != nil {
		return
	}
	locations, err := v.run.Fleet.Locate(key)
	if err != nil || len(locations) != 1 {
		return
	}
	ledger := v.run.Fleet.Footprint
	ledger.Commands(locations[0].Node.Addr, footprint.Counts{triage.Misses: 1, triage.Fills: 1, triage.Born: 1, triage.Changes: 1, triage.RedisOps: 2})
	ledger.KeyWritten(key)
	if v.run.DB != nil {
		ledger.Select(v.run.DB.Target.Addr(), v.run.Query().Shape, 1)
	}
}

// lock leaves out the pages that another operator is warming.
func (v *visitor) lock(ctx context.Context, pages []visit) (ours []visit, unlock func(), err error) {
	fleet := v.run.Fleet
	var claims, releases []keyspace.Call
	unlock = func() {
		ctx, cancel := cure.CleanupContext(ctx)
		defer cancel()
		_, _ = fleet.Write(ctx, releases...) // They lapse by themselves.
	}
	for _, page := range pages {
		locations, err := fleet.Locate(page.lockKey())
		if err != nil {
			return nil, unlock, err
		}
		claims = append(claims, keyspace.Claim(locations[0], v.token, locations[0].Node.Millis(time.Now().Add(requestLimit))))
	}
	answers, err := fleet.Write(ctx, claims...)
	for i, a := range answers {
		if a == keyspace.Mismatch {
			v.locked++
			continue
		}
		ours = append(ours, pages[i])
		releases = append(releases, keyspace.Remove(claims[i].Location, keyspace.StringValue(v.token).Digest(), 0))
	}
	// The lock is a courtesy, which a full Redis or a narrow ACL may deny; a failover still stops the cure.
	if _, stop := errors.AsType[triage.Refusal](err); !stop {
		err = ctx.Err()
	}
	return ours, unlock, err
}

// spread waits for the keys to appear and jitters them, since the application gives them all one TTL.
func (v *visitor) spread(ctx context.Context, keys []string) (filled int, err error) {
	for began := time.Now(); ; {
		locations, ttls, err := v.run.Fleet.Existing(ctx, keys...)
		if err != nil {
			return filled, err
		}
		v.kept = append(v.kept, locations[:min(len(locations), proof.MaxWitnesses-len(v.kept))]...)
		rest := keyspace.Without(keys, locations)
		filled, keys = filled+len(keys)-len(rest), rest
		if err := v.jitter(ctx, locations, ttls); err != nil || len(keys) == 0 || time.Since(began) > fillDelay {
			return filled, err
		}
		if err := cure.Pause(ctx, fillDelay/10); err != nil {
			return filled, err
		}
	}
}

func (v *visitor) jitter(ctx context.Context, locations []keyspace.Location, ttls []keyspace.TTL) error {
	var calls []keyspace.Call
	for i, s := range locations {
		if at := ttls[i].Expires; !at.IsZero() {
			calls = append(calls, v.markers.Extend(s, at.Add(cure.Scatter(s.Key, time.Until(at)/10))))
		}
	}
	_, err := v.run.Fleet.Write(ctx, calls...)
	return err
}
