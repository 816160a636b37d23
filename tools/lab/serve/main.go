// Command serve runs one of the lab's applications, with its servers and visitors, for trying cachetriage by hand.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/tools/lab"
)

var sites = map[string]*lab.Site{
	"django": lab.DjangoRows, "django-pages": lab.DjangoPages, "typeorm": lab.TypeORMRows, "gozero": lab.GoZeroRows,
	"laravel": lab.LaravelTagged, "mediawiki": lab.Wiki,
}

type options struct {
	site           *lab.Site
	rate, hotShare float64
	pages          int
	ttl, hotTTL    time.Duration
	mysql, digests bool
	accessLog      string
}

func main() {
	var o options
	names := slices.Sorted(maps.Keys(sites))
	name := flag.String("site", "django", fmt.Sprint("one of ", names))
	flag.Float64Var(&o.rate, "rate", 80, "requests a second")
	flag.Float64Var(&o.hotShare, "hot-share", 0.25, "the share of them that asks for the hottest page")
	flag.IntVar(&o.pages, "pages", 1500, "how many pages the visitors read")
	flag.DurationVar(&o.ttl, "ttl", 30*time.Minute, "the TTL that the application asks for")
	flag.DurationVar(&o.hotTTL, "hot-ttl", 0, "another TTL for the hottest page, on django, typeorm and laravel")
	flag.BoolVar(&o.mysql, "mysql", false, "run MySQL in place of MariaDB")
	flag.BoolVar(&o.digests, "digests", false, "switch on MariaDB's performance_schema")
	flag.StringVar(&o.accessLog, "access-log", "", "append each request to this file, in the combined format")
	flag.Parse()
	o.site = sites[*name]
	if o.site == nil {
		log.Fatalf("-site must be one of %v", names)
	}
	if err := run(o); err != nil {
		log.Fatal(err)
	}
}

func run(o options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	cache, err := testbed.StartRedis(ctx, testbed.RedisOptions{})
	if err != nil {
		return err
	}
	defer cache.Stop()
	db, err := testbed.StartMySQL(ctx, o.server())
	if err != nil {
		return err
	}
	defer db.Stop()
	settings, err := install(ctx, db, o.site.Database)
	if err != nil {
		return err
	}
	settings.RedisPort, settings.TTL = cache.Port, o.ttl
	service, err := o.site.Start(ctx, settings)
	if err != nil {
		return err
	}
	defer service.Stop()
	front, err := openFront(service, o.accessLog)
	if err != nil {
		return err
	}
	defer front.close()

	v := &visitors{options: o, front: front, cache: cache.NewClient(), db: db.Admin}
	if err := v.warm(ctx); err != nil {
		return err
	}
	v.offerFaults(front.routes)
	// The lines suit a shell's eval.
	fmt.Printf("REDIS=%q\nMYSQL=%q\nAPP=%q\nHOT=%q\n", cache.URL(), db.URL(db.Root, o.site.Database.Name), front.URL, front.URL+v.hotPath())
	v.visit(ctx)
	return nil
}

func (o options) server() testbed.MySQLOptions {
	server := testbed.MySQLOptions{Flavor: testbed.FlavorMariaDB, CacheDataDir: true, Args: []string{"--max-connections=300"}}
	switch {
	case o.mysql:
		server.Flavor = testbed.FlavorMySQL
	case o.digests:
		server.Args = append(server.Args, "--performance-schema=ON")
	}
	return server
}

func install(ctx context.Context, db *testbed.MySQL, tables lab.Database) (lab.Settings, error) {
	if err := db.CreateDatabase(ctx, tables.Name); err != nil {
		return lab.Settings{}, err
	}
	app, err := db.CreateUser(ctx, "app", "ALL ON "+tables.Name+".*")
	if err != nil {
		return lab.Settings{}, err
	}
	settings := lab.Settings{DBPort: db.Port, User: app.Name, Password: app.Password, Prefix: "acme"}
	return settings, tables.Install(ctx, db.Admin, settings)
}
