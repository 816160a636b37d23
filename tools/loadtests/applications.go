package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/tools/lab"
)

// rebuild is how long MySQL takes to read the shop's hottest product.
const rebuild = 400 * time.Millisecond

// application is what a load test asks for pages.
type application struct {
	database string
	path     func(page int) string
	hotPath  string
	get      func(ctx context.Context, path string) error
	query    func(ctx context.Context) error // one read that is never cached
	close    func()
}

func (o options) open(ctx context.Context, c change, cache *testbed.Redis, db *testbed.MySQL) (application, error) {
	if c == halvedTTL {
		o.ttl /= 2
	}
	if o.django {
		return o.openDjango(ctx, cache, db)
	}
	return o.openShop(ctx, c, cache, db)
}

func (o options) openShop(ctx context.Context, c change, cache *testbed.Redis, db *testbed.MySQL) (application, error) {
	const database = "shop"
	if err := db.CreateDatabase(ctx, database); err != nil {
		return application{}, err
	}
	shop, err := demo.Open(ctx, demo.Options{
		Redis: &redis.UniversalOptions{Addrs: []string{cache.Options().Addr}}, MySQL: db.Config(db.Root, database),
		Products: pages, TTL: o.ttl, Rebuild: rebuild, Protect: demo.Protections{Lock: c != removedLock},
	})
	if err != nil {
		return application{}, err
	}
	if o.ttl > o.length { // The shop stocks its cache, and then no key would be written.
		if err := flush(ctx, cache); err != nil {
			shop.Close()
			return application{}, err
		}
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	return application{
		database: database, hotPath: "/product/" + demo.HotID, close: shop.Close,
		path: func(page int) string { return "/product/" + strconv.Itoa(page) },
		get:  func(_ context.Context, path string) error { return get(client, shop.URL+path) },
		query: func(ctx context.Context) error {
			return db.Admin.QueryRowContext(ctx, "SELECT total FROM shop.orders WHERE id = 1").Scan(new(int))
		},
	}, nil
}

func flush(ctx context.Context, cache *testbed.Redis) error {
	client := cache.NewClient()
	defer client.Close()
	return client.FlushAll(ctx).Err()
}

func get(client *http.Client, url string) error {
	response, err := client.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

// openDjango leaves the cache cold.
func (o options) openDjango(ctx context.Context, cache *testbed.Redis, db *testbed.MySQL) (application, error) {
	site := lab.DjangoRows
	if err := db.CreateDatabase(ctx, site.Database.Name); err != nil {
		return application{}, err
	}
	settings := lab.Settings{RedisPort: cache.Port, DBPort: db.Port, User: db.Root.Name, Password: db.Root.Password, Prefix: "acme", TTL: o.ttl}
	if err := site.Database.Install(ctx, db.Admin, settings); err != nil {
		return application{}, err
	}
	service, err := site.Start(ctx, settings)
	if err != nil {
		return application{}, err
	}
	get := func(ctx context.Context, path string) error {
		_, err := service.Get(ctx, path)
		return err
	}
	app := application{
		database: site.Database.Name, path: site.Path, hotPath: site.Path(pages + 1), get: get, close: service.Stop,
		query: func(ctx context.Context) error { return get(ctx, "/notices") },
	}
	// The port opens before Django has loaded.
	if err := app.query(ctx); err != nil {
		service.Stop()
		return application{}, err
	}
	return app, nil
}
