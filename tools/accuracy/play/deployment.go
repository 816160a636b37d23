package play

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/cachetriage/cachetriage/tools/accuracy/forum"
	"github.com/cachetriage/cachetriage/tools/lab"
)

// labApp is how an application of the lab is played.
type labApp struct {
	// site is the one played unless a case asks for another; nil for the forum.
	site *lab.Site
	// The range of requests a second.
	minRate, maxRate float64
	// cost is the processor time of a request, in requests of the forum.
	cost float64
}

var labApps = map[App]labApp{
	MediaWiki: {lab.Wiki, 5, 8, 200},
	Django:    {lab.DjangoRows, 40, 120, 8},
	TypeORM:   {lab.TypeORMRows, 120, 300, 3},
	GoZero:    {lab.GoZeroRows, 100, 400, 2},
	Laravel:   {lab.LaravelTagged, 30, 90, 16},
	ForumPlus: {nil, 200, 1000, 1},
}

// deployment is what the runs of one application and one seed have in common, so that they can share a warm cache.
type deployment struct {
	prefix, nextPrefix string
	ttl                time.Duration
	// The visitors read so many ids, whose rows begin after shift.
	ids, shift int
	panelKeys  [lab.Panels]string
}

func drawDeployment(app App, seed uint64) deployment {
	r := rand.New(rand.NewPCG(seed, xxhash.Sum64String(string(app))))
	word := pick(r, "acme", "bazaar", "corner", "depot", "emporium", "kiosk", "market", "outlet", "pantry", "trove") + pick(r, "", "eu", "web", "prod")
	release := 1 + r.IntN(40)
	d := deployment{
		prefix: word, nextPrefix: word + pick(r, "next", "green", "v2"),
		ttl: time.Duration(150+r.IntN(250)) * time.Second, ids: 1200 + r.IntN(800), shift: r.IntN(10_000),
	}
	if chance(r, 0.4) {
		d.prefix, d.nextPrefix = fmt.Sprint(word, "r", release), fmt.Sprint(word, "r", release+1)
	}
	d.panelKeys = [...]string{
		pick(r, "main_menu", "layout:navigation", "site.topbar"),
		pick(r, "tag_cloud", "widgets:popular", "views.aside"),
		pick(r, "promo_strip", "home:hero", "front.teasers"),
	}
	if app == MediaWiki {
		d.ids = 130 + r.IntN(40)
	}
	return d
}

// fitToLab turns a drawn profile into one of the lab's: its rates are lower, so its runs are longer and fewer reads pass the cache by.
func (p *profile) fitToLab(r *rand.Rand, app App, seed uint64) {
	a := labApps[app]
	p.site, p.cost, p.deployment = a.site, a.cost, drawDeployment(app, seed)
	p.rate = math.Round(a.minRate * math.Pow(a.maxRate/a.minRate, r.Float64()))
	p.calm, p.length = seconds(between(r, 19.5, 21.5)), seconds(between(r, 10.5, 13))
	p.background.evicting = false
	p.missRatio, p.namespace = between(r, 0.02, 0.08), p.deployment.prefix
	p.setOutside(pick(r, 0, 0, between(r, 0.2, 0.6)))
	if a.site == nil {
		p.ids, p.access = int(max(p.rate*between(r, 6, 10), 3000)), pick(r, forum.Get, forum.Hash, forum.Script)
		if p.joins { // In a small pool, a rebuild's later queries time out behind the stampede, which then never ends.
			p.pool = 100
		}
		return
	}
	p.ids, p.pool, p.access, p.joins = p.deployment.ids, a.site.Workers, forum.Get, false
	p.null, p.lock = a.site.CachesAbsence, a.site.SharesRebuilds
	if a.site.HasPanels {
		p.pool, p.panelShare = pick(r, 16, 32, 48), between(r, 0.1, 0.2)
	}
	if app == MediaWiki { // The least of the back office's reads would be as many as its own.
		p.background.outside = 0
	}
}

// row returns the framework's row for one of the cases' ids. The visitors' rows come first, then the hot one, then the archive.
func (p *profile) row(id int) int {
	switch {
	case id >= lab.FirstAbsent:
		return id + p.deployment.shift
	case id >= firstArchived:
		id += p.deployment.ids + 2 - firstArchived
	case id == hotID:
		id = p.deployment.ids + 1
	}
	return 1 + (id+p.deployment.shift)%p.site.Database.Rows
}

// watchedReads are the statements whose stampedes the tap counts, by the id of their page.
func (p *profile) watchedReads() map[int]*watchedRead {
	// A starved rebuild has no cost until its fault sets one.
	slow := cmp.Or(p.rebuild, starvedRebuild) * 9 / 10
	if p.site == nil {
		return map[int]*watchedRead{hotID: watchRead(p.keys.ID(hotID), slow)}
	}
	reads := map[int]*watchedRead{p.hot: watchRead(p.page(p.hot).Value, slow)}
	if p.panelRebuild > 0 {
		for _, id := range p.panelIDs() {
			reads[id] = watchRead(p.page(id).Value, p.panelRebuild*9/10)
		}
	}
	return reads
}
