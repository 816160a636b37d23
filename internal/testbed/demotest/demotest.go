// Package demotest opens the sample shop for a test.
package demotest

import (
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// Open opens a shop that closes when the test ends. For a cluster or sentinels, pass a nil cache and set opts.Redis.
func Open(t testing.TB, cache *testbed.Redis, db *bedtest.Database, opts demo.Options) *demo.Shop {
	t.Helper()
	if cache != nil {
		o := cache.Options()
		opts.Redis = &redis.UniversalOptions{Addrs: []string{o.Addr}, Password: o.Password, TLSConfig: o.TLSConfig}
		opts.RedisProcess = cache
	}
	// An ordinary account, as an application has: MySQL shields the statements of a privileged one from KILL.
	opts.MySQL = db.Server.Config(db.User(t, "ALL ON `"+db.Name+"`.*"), db.Name)
	shop, err := demo.Open(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(shop.Close)
	return shop
}

// Start begins a scenario.
func Start(t testing.TB, shop *demo.Shop, name demo.Scenario) {
	t.Helper()
	if err := shop.Start(t.Context(), name); err != nil {
		t.Fatal(err)
	}
}

// Stop ends a scenario.
func Stop(t testing.TB, shop *demo.Shop, name demo.Scenario) {
	t.Helper()
	if err := shop.Stop(t.Context(), name); err != nil {
		t.Fatal(err)
	}
}
