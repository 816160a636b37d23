package play

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/tools/accuracy/forum"
)

// App names a test application.
type App string

// The applications: two of this project, and those of the lab.
const (
	Shop  App = "shop"
	Forum App = "forum"

	MediaWiki App = "mediawiki"
	Django    App = "django"
	TypeORM   App = "typeorm"
	GoZero    App = "gozero"
	Laravel   App = "laravel"
	// ForumPlus is the forum with habits that real applications have.
	ForumPlus App = "forum-plus"
)

const (
	// hotID is the hot row in every application. A framework has rows of its own for these ids; see profile.row.
	hotID = forum.HotID
	// ordinaryID is one that the visitors read like any other.
	ordinaryID = 123
	// archived is how many rows exist that no visitor reads.
	archived = 5000
	// firstArchived is the first of them.
	firstArchived = forum.MaxPosts - archived + 1
	// recurringTTL is the hot key's life when it keeps expiring; the shop has the same of its own.
	recurringTTL = 4 * time.Second
)

// application is what the cases need of an application. Each runs its own visitors.
type application interface {
	// key is the main one of all the keys that an id has.
	key(id int) string
	keys(id int) []string
	// otherKeys has examples of its keys that belong to no one id.
	otherKeys() []string
	// table is what its misses read, and storage what has to be locked to stop them.
	table() string
	// hotTables are those that a rebuild of the hot key reads, the costly one first.
	hotTables() []string
	storage() string
	// ttl is of an ordinary key.
	ttl() time.Duration
	requests() int64

	setRate(perSecond float64)
	read(ctx context.Context, id int)
	restock(ctx context.Context) error
	// starve makes the hot key vanish, and none of its rebuilds end in a fill.
	starve(ctx context.Context) (stop func() error, err error)
	// shorten makes the hot key expire now, and again every recurringTTL.
	shorten(ctx context.Context) (stop func() error, err error)
	close()
}

func (s *stage) openApp(app App) (application, error) {
	switch {
	case s.profile.site != nil:
		return openFramework(s)
	case app == Shop:
		return openShop(s)
	default:
		return openForum(s)
	}
}

type shopApp struct {
	*demo.Shop
	life   time.Duration
	client *http.Client
}

func openShop(s *stage) (application, error) {
	p := &s.profile
	// Edits cause some of the misses, and expiry the rest.
	edits, skew := min(p.missRatio/2, 0.05), 0.3+0.5*p.skew
	ordinary := p.missRatio / (1 - p.hotShare)
	ttl := forum.NewPopularity(p.ids, skew, 0).TTLFor(p.rate*(1-p.hotShare), ordinary-edits)

	const database = "shop"
	if err := s.sql.renew(s.ctx, database); err != nil {
		return nil, err
	}
	shop, err := demo.Open(s.ctx, demo.Options{
		Redis: &redis.UniversalOptions{Addrs: []string{s.redis.Addr}, Protocol: 2, DisableIdentity: true, Dialer: s.link.dial},
		MySQL: s.tapped(database), Rate: int(p.rate), Seed: s.random.Uint64(),
		Products: p.ids, Skew: skew, HotShare: p.hotShare, EditShare: edits, TTL: ttl,
		Pool: p.pool, Prepared: p.protocol != forum.Text, Rebuild: p.rebuild,
		Protect: demo.Protections{Lock: p.lock, Null: p.null},
	})
	if err != nil {
		return nil, err
	}
	app := &shopApp{Shop: shop, life: ttl, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}}
	rows := make([]string, archived)
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d,'Old stock',100)", firstArchived+i)
	}
	s.exec("INSERT INTO shop.products (id, name, price) VALUES " + strings.Join(rows, ","))
	return app, nil
}

func (a *shopApp) key(id int) string                 { return demo.KeyPrefix + strconv.Itoa(id) }
func (a *shopApp) keys(id int) []string              { return []string{a.key(id)} }
func (a *shopApp) otherKeys() []string               { return nil }
func (a *shopApp) hotTables() []string               { return []string{a.table()} }
func (a *shopApp) table() string                     { return "products" }
func (a *shopApp) storage() string                   { return "shop.products" }
func (a *shopApp) ttl() time.Duration                { return a.life }
func (a *shopApp) requests() int64                   { return a.Stats().Requests }
func (a *shopApp) setRate(perSecond float64)         { a.SetRate(int(perSecond)) }
func (a *shopApp) restock(ctx context.Context) error { return a.Restock(ctx) }

func (a *shopApp) read(ctx context.Context, id int) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.ProductURL(strconv.Itoa(id)), nil)
	if err != nil {
		return
	}
	if response, err := a.client.Do(request); err == nil {
		_, _ = io.Copy(io.Discard, response.Body)
		_ = response.Body.Close()
	}
}

func (a *shopApp) starve(ctx context.Context) (func() error, error) {
	return func() error { return a.Stop(ctx, demo.Breakdown) }, a.Start(ctx, demo.Breakdown)
}

func (a *shopApp) shorten(ctx context.Context) (func() error, error) {
	return func() error { return a.Stop(ctx, demo.BreakdownRecurring) }, a.Start(ctx, demo.BreakdownRecurring)
}

func (a *shopApp) close() {
	a.client.CloseIdleConnections()
	a.Close()
}

type forumApp struct {
	*forum.Forum
	stage  *stage
	life   time.Duration
	rate   atomic.Int64
	visits atomic.Int64
}

func openForum(s *stage) (application, error) {
	p := &s.profile
	// The offset flattens the head: were the first few ids very hot, their ordinary expiry would be a stampede.
	posts := forum.NewPopularity(p.ids, 0.6+0.6*p.skew, 20)
	reads := p.access.Reads(p.hotShare)
	ttl := posts.TTLFor(p.rate*reads, min(p.missRatio*(reads+p.hotShare)/reads, 0.9))

	if err := s.sql.need(s.ctx, s.sql.forumTables()); err != nil {
		return nil, err
	}
	if err := s.setRebuild(p.rebuild); err != nil {
		return nil, err
	}
	f, err := forum.Open(forum.Options{
		Redis: &redis.Options{Addr: s.redis.Addr, Protocol: 2, DisableIdentity: true, Dialer: s.link.dial},
		MySQL: s.tapped(forumDatabase), Seed: s.random.Uint64(),
		Posts: posts, HotShare: p.hotShare, TTL: ttl, EditShare: 0.01, WriteThrough: p.writeThrough,
		Namespace: p.namespace, LocalTTL: p.localTTL, Keys: p.keys, Access: p.access, Protocol: p.protocol, Joins: p.joins, Pool: p.pool,
		Lock: p.lock, Null: p.null, DropArchive: p.dropArchive,
	})
	if err != nil {
		return nil, err
	}
	app := &forumApp{Forum: f, stage: s, life: ttl}
	app.setRate(p.rate)
	if err := app.restock(s.ctx); err != nil {
		f.Close()
		return nil, err
	}
	s.stream(func() float64 { return float64(app.rate.Load()) }, func(*source) request {
		visit := f.NextVisit()
		return func(ctx context.Context) {
			app.visits.Add(1)
			began := time.Now()
			visit(ctx)
			s.meter.paging.Add(int64(time.Since(began)))
		}
	})
	return app, nil
}

func (a *forumApp) key(id int) string                { return a.Key(id) }
func (a *forumApp) keys(id int) []string             { return []string{a.key(id)} }
func (a *forumApp) otherKeys() []string              { return []string{a.MemberKey(1)} }
func (a *forumApp) hotTables() []string              { return []string{a.table(), "post_rows"} }
func (a *forumApp) table() string                    { return forum.Table }
func (a *forumApp) storage() string                  { return forumDatabase + ".post_rows" }
func (a *forumApp) ttl() time.Duration               { return a.life }
func (a *forumApp) requests() int64                  { return a.visits.Load() }
func (a *forumApp) setRate(perSecond float64)        { a.rate.Store(int64(perSecond)) }
func (a *forumApp) read(ctx context.Context, id int) { a.Read(ctx, id) }
func (a *forumApp) close()                           { a.Close() }

func (a *forumApp) restock(ctx context.Context) error {
	return a.Restock(ctx, a.stage.cache, float64(a.rate.Load()))
}

func (a *forumApp) starve(ctx context.Context) (func() error, error) {
	if err := a.stage.setRebuild(time.Second); err != nil {
		return nil, err
	}
	a.SetStarving(true)
	return func() error {
		a.SetStarving(false)
		return a.stage.setRebuild(0)
	}, a.stage.cache.PExpire(ctx, a.Key(hotID), time.Millisecond).Err()
}

func (a *forumApp) shorten(ctx context.Context) (func() error, error) {
	a.SetHotTTL(recurringTTL)
	return func() error {
		a.SetHotTTL(0)
		return a.stage.cache.PExpire(ctx, a.Key(hotID), time.Hour).Err()
	}, a.stage.cache.PExpire(ctx, a.Key(hotID), time.Millisecond).Err()
}
