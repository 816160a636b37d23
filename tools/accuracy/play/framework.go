package play

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/cachetriage/cachetriage/tools/accuracy/forum"
	"github.com/cachetriage/cachetriage/tools/lab"
)

// frameworkApp is one of the lab's services, with its visitors. It reaches both servers through relays, so that the
// wires see what it sends, and its keys are known only from there.
type frameworkApp struct {
	stage    *stage
	site     *lab.Site
	settings lab.Settings
	hot      lab.Page
	pages    forum.Popularity
	stock    *stock

	// The visitors go to live, which is one of the services.
	services []*lab.Service
	live     atomic.Pointer[lab.Service]

	rate, answered atomic.Int64
	// shortLived has the hot page ask for recurringTTL.
	shortLived atomic.Bool
	// askedTTL, unless 0, is what the ordinary pages ask for.
	askedTTL atomic.Int64
}

func openFramework(s *stage) (application, error) {
	p := &s.profile
	a := &frameworkApp{
		stage: s, site: p.site, hot: p.page(p.hot), pages: forum.NewPopularity(min(p.ids, p.deployment.ids), 0.5+0.5*p.skew, 20),
		settings: s.sql.settings(),
	}
	a.settings.RedisPort, a.settings.DBPort = s.relay(s.link.dial, s.redis.Addr), s.relay(s.tap.dial, s.sql.readsAddr())
	a.settings.TTL, a.settings.Workers = p.deployment.ttl, p.pool
	a.setRate(p.rate)
	if err := a.open(); err != nil {
		a.close()
		return nil, err
	}
	panels := p.panelIDs()
	s.stream(func() float64 { return float64(a.rate.Load()) }, func(r *source) request {
		id := a.pages.Draw(r)
		switch share := r.Float64(); {
		case share < p.hotShare:
			id = p.hot
		case share < p.hotShare+p.panelShare:
			id = pick(r, panels...)
		}
		return func(ctx context.Context) { a.visit(ctx, id) }
	})
	if p.notices > 0 {
		s.stream(steady(p.notices), a.visitNotices)
	}
	return a, nil
}

func (a *frameworkApp) visit(ctx context.Context, id int) {
	began := time.Now()
	if _, err := a.get(ctx, id); err != nil {
		a.stage.meter.failed.Add(1)
		return
	}
	a.answered.Add(1)
	a.stage.meter.paging.Add(int64(time.Since(began)))
}

func (a *frameworkApp) open() error {
	s := a.stage
	if err := errors.Join(s.sql.need(s.ctx, a.site.Database), a.site.ResetRebuilds(s.ctx, s.sql.Admin)); err != nil {
		return err
	}
	service, err := a.deploy(s.profile.deployment.prefix)
	if err != nil {
		return err
	}
	a.live.Store(service)
	if err := a.findStock(); err != nil {
		return err
	}
	for _, id := range append(s.hotIDs(), ordinaryID) {
		if keys := a.stock.names(id, a.marker(id)); len(keys) != 1 {
			return fmt.Errorf("%s left %d keys with %q in their name, and not one", a.path(id), len(keys), a.marker(id))
		}
	}
	a.askedTTL.Store(int64(s.profile.ttl))
	for _, id := range s.profile.panelIDs() {
		s.check(lab.SetCost(s.ctx, s.sql.Admin, s.profile.page(id), s.profile.panelRebuild))
	}
	return errors.Join(a.restock(s.ctx), a.setRebuild(s.profile.rebuild))
}

// deploy starts a release of the application that has the prefix in its keys, and returns when it has loaded its code.
func (a *frameworkApp) deploy(prefix string) (*lab.Service, error) {
	settings := a.settings
	settings.Prefix = prefix
	service, err := a.site.Start(a.stage.ctx, settings)
	if err != nil {
		return nil, err
	}
	a.services = append(a.services, service)
	for range a.site.Processes {
		if _, err := service.Get(a.stage.ctx, a.site.Path(lab.FirstAbsent)); err != nil {
			return nil, err
		}
	}
	return service, nil
}

func (a *frameworkApp) findStock() (err error) {
	s := a.stage
	id := stockID{a.site.Cache, s.truth.Seed}
	if kept, ok := s.depot.stocks.Load(id); ok && !a.site.DatesValues {
		a.stock = kept.(*stock)
		return nil
	}
	ids := s.hotIDs()
	for n := 1; n <= s.profile.deployment.ids; n++ {
		ids = append(ids, n)
	}
	if a.stock, err = s.takeStock(ids, func(id int) error {
		found, err := a.get(s.ctx, id)
		if err == nil && !found {
			err = fmt.Errorf("there is no page %s", a.path(id))
		}
		return err
	}); err == nil {
		s.depot.stocks.Store(id, a.stock)
	}
	return err
}

func (a *frameworkApp) get(ctx context.Context, id int) (found bool, err error) {
	return a.live.Load().Get(ctx, a.path(id))
}

func (a *frameworkApp) path(id int) string {
	p, asked := &a.stage.profile, time.Duration(a.askedTTL.Load())
	switch {
	case id == hotID && a.shortLived.Load():
		return p.page(id).Path + askingFor(recurringTTL)
	case id == hotID, id < 0:
		return p.page(id).Path
	case id >= lab.FirstAbsent:
		return a.site.Path(p.row(id)) + a.site.Scrape
	case asked != 0:
		return a.site.Path(p.row(id)) + askingFor(asked)
	default:
		return a.site.Path(p.row(id))
	}
}

func askingFor(ttl time.Duration) string { return fmt.Sprintf("?ttl=%g", ttl.Seconds()) }

// marker is in the name of an id's main key.
func (a *frameworkApp) marker(id int) string {
	if id == hotID || id < 0 {
		return a.stage.profile.page(id).Marker
	}
	return a.site.Marker
}

func (a *frameworkApp) key(id int) string { return a.stock.names(id, a.marker(id))[0] }

func (a *frameworkApp) otherKeys() (keys []string) {
	for _, key := range a.stock.shared {
		keys = append(keys, key.name)
	}
	return keys
}

func (a *frameworkApp) keys(id int) []string             { return a.stock.names(id, "") }
func (a *frameworkApp) table() string                    { return a.site.Table }
func (a *frameworkApp) hotTables() []string              { return []string{a.hot.Table, a.hot.Storage} }
func (a *frameworkApp) storage() string                  { return a.site.Database.Storage }
func (a *frameworkApp) ttl() time.Duration               { return a.settings.TTL }
func (a *frameworkApp) requests() int64                  { return a.answered.Load() }
func (a *frameworkApp) setRate(perSecond float64)        { a.rate.Store(int64(perSecond)) }
func (a *frameworkApp) read(ctx context.Context, id int) { _, _ = a.get(ctx, id) }

func (a *frameworkApp) setRebuild(cost time.Duration) error {
	s := a.stage
	if s.profile.hot != hotID {
		return lab.SetCost(s.ctx, s.sql.Admin, a.hot, cost)
	}
	return a.site.SetRebuild(s.ctx, s.sql.Admin, s.profile.row(hotID), cost)
}

func (a *frameworkApp) restock(ctx context.Context) error {
	p := &a.stage.profile
	return a.stock.restore(ctx, a.stage.cache, rand.New(rand.NewPCG(a.stage.truth.Seed, uint64(p.rate))), p.ttl, func(id int) float64 {
		switch {
		case id == hotID, id < 0:
			return math.Inf(1)
		case id > a.pages.Len():
			return 0
		default:
			return p.rate * (1 - p.hotShare - p.panelShare) * a.pages.Share(id)
		}
	})
}

func (a *frameworkApp) starve(ctx context.Context) (func() error, error) {
	if err := a.setRebuild(starvedRebuild * 5 / 4); err != nil {
		return nil, err
	}
	a.stage.tap.starving.Store(true)
	return func() error {
		a.stage.tap.starving.Store(false)
		return a.setRebuild(0)
	}, a.stage.cache.PExpire(ctx, a.stage.hotKey(), time.Millisecond).Err()
}

func (a *frameworkApp) shorten(ctx context.Context) (func() error, error) {
	a.shortLived.Store(true)
	return func() error {
		a.shortLived.Store(false)
		return a.stage.cache.PExpire(ctx, a.stage.hotKey(), time.Hour).Err()
	}, a.stage.cache.PExpire(ctx, a.stage.hotKey(), time.Millisecond).Err()
}

func (a *frameworkApp) close() {
	for _, service := range a.services {
		service.Stop()
	}
}
