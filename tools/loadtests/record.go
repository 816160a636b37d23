package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/tools/accuracy/forum"
)

const (
	pages    = 100
	hotShare = 0.4
	// The new query is sent by this share of the requests.
	queryShare = 0.25
	// idleEnd is the least time for which a recording goes on before its load, and after it.
	idleEnd = 4 * time.Second
)

// record makes one recording, on servers of its own.
func (o options) record(ctx context.Context, c change, path string) error {
	cache, err := testbed.StartRedis(ctx, testbed.RedisOptions{})
	if err != nil {
		return err
	}
	defer cache.Stop()
	server := testbed.MySQLOptions{Flavor: testbed.FlavorMariaDB, CacheDataDir: true}
	if !o.bare {
		server.Args = []string{"--performance-schema=ON"}
	}
	db, err := testbed.StartMySQL(ctx, server)
	if err != nil {
		return err
	}
	defer db.Stop()
	app, err := o.open(ctx, c, cache, db)
	if err != nil {
		return err
	}
	defer app.close()

	home, err := os.MkdirTemp("", "loadtests")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	accessLog, err := os.Create(filepath.Join(home, "access.log"))
	if err != nil {
		return err
	}
	defer accessLog.Close()

	watch := exec.CommandContext(ctx, o.program, "watch", "--record", path, "--redis", cache.URL(), "--mysql", db.URL(db.Root, app.database))
	if !o.bare {
		watch.Args = append(watch.Args, "--access-log", accessLog.Name())
	}
	var complaints strings.Builder
	watch.Env, watch.Stderr = []string{"HOME=" + home}, &complaints
	if err := watch.Start(); err != nil {
		return err
	}
	time.Sleep(idleEnd + rand.N(idleEnd))
	o.load(ctx, app, c, accessLog)
	time.Sleep(idleEnd + rand.N(idleEnd))
	if err := errors.Join(watch.Process.Signal(os.Interrupt), watch.Wait()); err != nil {
		return fmt.Errorf("watch: %w: %s", err, &complaints)
	}
	return nil
}

// load sends requests at random moments, which differ in each run, and does not wait for one before the next.
func (o options) load(ctx context.Context, app application, c change, accessLog io.Writer) {
	random, popularity := rand.New(rand.NewPCG(rand.Uint64(), 0)), forum.NewPopularity(pages, 0.7, 5)
	var requests sync.WaitGroup
	defer requests.Wait()
	end := time.Now().Add(o.length)
	for due := time.Now(); due.Before(end) && ctx.Err() == nil; time.Sleep(time.Until(due)) {
		due = due.Add(time.Duration(random.ExpFloat64() / o.rate * float64(time.Second)))
		path := app.path(popularity.Draw(random))
		if random.Float64() < hotShare {
			path = app.hotPath
		}
		queries := c == newQuery && random.Float64() < queryShare
		requests.Go(func() {
			err := app.get(ctx, path)
			if queries {
				err = errors.Join(err, app.query(ctx))
			}
			status := 200
			if err != nil {
				status = 500
			}
			fmt.Fprintf(accessLog, "127.0.0.1 - - [%s] \"GET %s HTTP/1.1\" %d 0\n", time.Now().Format("02/Jan/2006:15:04:05 -0700"), path, status)
		})
	}
}
