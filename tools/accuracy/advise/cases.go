package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/lab"
)

// labCase is an ordinary day, with what is wrong on it.
type labCase struct {
	rate    float64 // visits to products a second
	ttl     time.Duration
	furnish func(*day)
	doubles bool // the TTL is doubled after the watching
	// wanted is all the advice that is right, and sampled the part of it that needs sampled commands.
	wanted, sampled []triage.Topic
}

var cases = map[string]labCase{
	"well-run": {rate: 20, ttl: 3 * time.Minute, furnish: (*day).keepSessions},
	"hot-key":  {rate: 8, ttl: 10 * time.Minute, furnish: (*day).expireHotKey, wanted: []triage.Topic{triage.NextStampede}},
	"neglected": {
		rate: 22, ttl: 10 * time.Second, furnish: (*day).neglect, doubles: true,
		wanted: []triage.Topic{
			triage.ShortTTL, triage.UncachedSQL, triage.EmptyReads, triage.AlikeTTLs, triage.BigKeys, triage.SlowCommands, triage.OldVersions, triage.NeverRead,
		},
		sampled: []triage.Topic{triage.NeverRead},
	},
	"full": {rate: 20, ttl: time.Hour, furnish: (*day).fillUp, wanted: []triage.Topic{triage.Evictions, triage.Evictable}},
}

func (d *day) keepSessions() {
	d.stream(8, func(r *rand.Rand) {
		key := "session:" + strconv.Itoa(r.IntN(40))
		d.cache.Get(d.ctx, key)
		d.cache.Set(d.ctx, key, "cart", 30*time.Minute)
	})
}

// expireHotKey has a slow panel live 35 s at a time. On go-zero, which shares its rebuilds, it is a product.
func (d *day) expireHotKey() {
	const life, hotRow = 35 * time.Second, pages + 1
	rebuild := time.Duration(d.between(0.7, 1.3) * float64(time.Second))
	page := lab.Panel(0, "home:menu")
	if d.site.HasPanels {
		d.check(lab.SetCost(d.ctx, d.db, page, rebuild))
	} else {
		page = d.site.HotPage(hotRow)
		page.Marker += page.Value
		d.check(d.site.SetRebuild(d.ctx, d.db, hotRow, rebuild))
	}
	d.get(page.Path)
	d.stream(d.between(12, 18), func(*rand.Rand) { d.get(page.Path) })
	keys := d.cache.Keys(d.ctx, "*"+page.Marker).Val()
	if len(keys) != 1 {
		d.check(fmt.Errorf("the hot page left the keys %q, and not one", keys))
		return
	}
	d.running.Go(func() {
		for d.ctx.Err() == nil {
			expires, before := time.Now().Add(life-3*time.Second), d.selects(page.Storage)
			d.cache.PExpireAt(d.ctx, keys[0], expires)
			d.sleep(life + 2*rebuild - 2*time.Second)
			if d.ctx.Err() == nil {
				d.Stampedes = append(d.Stampedes, stampede{At: expires, Rebuilds: d.selects(page.Storage) - before})
			}
		}
	})
}

// neglect adds to a short TTL the faults of a page that is never cached, and of other programs on the same servers.
func (d *day) neglect() {
	d.check(lab.SetCost(d.ctx, d.db, lab.Notices, 20*time.Millisecond))
	d.stream(9, func(*rand.Rand) { d.get(lab.Notices.Path) })
	d.stream(14, func(r *rand.Rand) {
		_, _ = d.db.ExecContext(d.ctx, fmt.Sprint("SELECT name FROM catalogue.users WHERE id = ", 1000+r.IntN(50)))
	})

	kilobyte := strings.Repeat("x", 1<<10)
	stock := d.cache.Pipeline()
	stock.Set(d.ctx, "catalogue:export", strings.Repeat(kilobyte, 3<<10), 0)
	for id := range 700 {
		stock.Set(d.ctx, fmt.Sprint("price:", id), "1", 130*time.Second)
		stock.Set(d.ctx, fmt.Sprintf("reviews:v%d:%d", 1+id%2, id), kilobyte+kilobyte, 0)
	}
	_, err := stock.Exec(d.ctx)
	d.check(err)
	d.stream(2, func(r *rand.Rand) {
		id := 1 + r.IntN(2000)
		if key := fmt.Sprint("reviews:v3:", id); d.cache.Get(d.ctx, key).Err() != nil {
			_, _ = d.db.ExecContext(d.ctx, fmt.Sprint("SELECT COUNT(*) FROM catalogue.reviews WHERE product_id = ", id))
			d.cache.Set(d.ctx, key, kilobyte, 0)
		}
	})
	d.stream(3, func(r *rand.Rand) {
		d.cache.Set(d.ctx, fmt.Sprint("preview:", r.Uint32()), strings.Repeat(kilobyte, 8), time.Hour)
	})
	d.stream(0.1, func(*rand.Rand) { d.cache.Eval(d.ctx, "for i = 1, 3e6 do end", []string{"ranking"}) })
}

// fillUp has other pages crowd a Redis that also holds sessions.
func (d *day) fillUp() {
	d.keepSessions()
	page := strings.Repeat("x", 16<<10)
	d.check(d.cache.ConfigSet(d.ctx, "maxmemory-policy", "allkeys-lru").Err())
	d.check(d.cache.ConfigSet(d.ctx, "maxmemory", "6mb").Err())
	d.stream(25, func(r *rand.Rand) {
		id := 1 + r.IntN(600)
		if key := fmt.Sprint("page:", id); d.cache.Get(d.ctx, key).Err() != nil {
			_, _ = d.db.ExecContext(d.ctx, fmt.Sprint("SELECT COUNT(*) FROM catalogue.reviews WHERE product_id = ", id))
			d.cache.Set(d.ctx, key, page, time.Hour)
		}
	})
}
