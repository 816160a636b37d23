package demo

import (
	"context"
	"encoding/json"
	"io"
	"path/filepath"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/testbed"
)

// BackstageCommand is the hidden command of cachetriage that calls Backstage.
const BackstageCommand = "demo-backstage"

// demoRate is enough to show each fault clearly, and little enough for a laptop's fan to stay off.
const demoRate = 500

// StageTTL is the products' TTL in the demo. Jitter spreads a wave over a tenth of it, which has to be
// long enough for this shop's light calm load on MySQL to hide the refills.
const StageTTL = 4 * time.Hour

// Addresses says where the demo's shop and servers are.
type Addresses struct {
	// RedisURL and MySQLURL are as --redis and --mysql take them; MySQLURL holds a password.
	RedisURL, MySQLURL string
	ProbeURL           string
	// StateDir is a folder that goes when the servers do.
	StateDir string
}

// opening is the child's first line. Each later one is a status.
type opening struct {
	Addresses Addresses
	Failure   string
}

// Installed returns a *testbed.NotFoundError if a server that the demo needs is not installed.
func Installed() error {
	if _, err := testbed.FindRedis(); err != nil {
		return err
	}
	_, err := testbed.FindMySQL(testbed.AnyFlavor)
	return err
}

// Backstage is the body of the child process that Launch starts. It runs the servers, the shop and the player
// until its input ends, as it does however the parent dies. Failures go to the parent, through out.
func Backstage(ctx context.Context, in io.Reader, out io.Writer) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	input, output := json.NewDecoder(in), json.NewEncoder(out)
	var first Cue
	if input.Decode(&first) != nil {
		return
	}
	cues := make(chan Cue)
	go func() {
		defer cancel()
		for {
			var cue Cue
			if input.Decode(&cue) != nil {
				return
			}
			select {
			case cues <- cue:
			case <-ctx.Done():
				return
			}
		}
	}()

	// A write fails only when the parent is gone, which the input shows too.
	if err := withShop(ctx, func(shop *Shop, addresses Addresses) {
		_ = output.Encode(opening{Addresses: addresses})
		report := func(now status) { _ = output.Encode(now) }
		if err := (player{shop, usualPauses, cues, report}).run(ctx, first); err != nil {
			report(status{Failure: err.Error()})
			<-ctx.Done()
		}
	}); err != nil {
		_ = output.Encode(opening{Failure: err.Error()})
	}
}

// withShop calls use with the demo's shop on servers of its own, and then removes them.
func withShop(ctx context.Context, use func(*Shop, Addresses)) error {
	cache, err := testbed.StartRedis(ctx, testbed.RedisOptions{Args: []string{"--maxmemory", "256mb", "--maxmemory-policy", "volatile-lfu"}})
	if err != nil {
		return err
	}
	defer cache.Stop()
	db, err := testbed.StartMySQL(ctx, testbed.MySQLOptions{Args: []string{"--performance-schema=ON"}})
	if err != nil {
		return err
	}
	defer db.Stop()
	const database = "shop"
	if err := db.CreateDatabase(ctx, database); err != nil {
		return err
	}
	app, err := db.CreateUser(ctx, "shop", "ALL ON "+database+".*")
	if err != nil {
		return err
	}
	shop, err := Open(ctx, Options{
		Redis: &redis.UniversalOptions{Addrs: []string{cache.Addr}}, RedisProcess: savingRedis{cache}, MySQL: db.Config(app, database),
		Rate: demoRate, TTL: StageTTL, Noise: true, Honour: HonourAll(),
	})
	if err != nil {
		return err
	}
	defer shop.Close()
	use(shop, Addresses{
		RedisURL: cache.URL(), MySQLURL: db.URL(db.Root, database), ProbeURL: shop.ProductURL(HotID),
		StateDir: filepath.Join(cache.Dir(), "state"),
	})
	return nil
}

// savingRedis is a Redis that comes back with its data, so that its death is not followed by a second fault, a cold start.
type savingRedis struct{ *testbed.Redis }

func (r savingRedis) Kill() {
	client := r.NewClient()
	defer client.Close()
	client.Save(context.Background()) // Should it fail, Restock still fills the cache.
	r.Redis.Kill()
}
