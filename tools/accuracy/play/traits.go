package play

import (
	"time"

	"github.com/cachetriage/cachetriage/tools/accuracy/forum"
	"github.com/cachetriage/cachetriage/tools/lab"
)

// trait is a habit of an application, which a case may be played with. Its name follows the case's, after a plus.
type trait struct {
	about string
	tune  func(*profile, *source)
}

func onSite(site *lab.Site) func(*profile, *source) {
	return func(p *profile, _ *source) { p.site = site }
}

// onCostlySite is for one whose every request connects to MySQL, and so takes about twice the processor time.
func onCostlySite(site *lab.Site) func(*profile, *source) {
	return func(p *profile, _ *source) { p.site, p.rate, p.cost = site, min(p.rate, 40), 2*p.cost }
}

var traits = map[string]trait{
	"pages":     {"cache_page, whose keys are hashes, and a statement of 44 columns", onSite(lab.DjangoPages)},
	"widgets":   {"each request repeats its query six times", onSite(lab.DjangoWidgets)},
	"signed-in": {"one read comes before the cache is asked, and the page fails without Redis", onCostlySite(lab.LaravelSignedIn)},
	"rewrites":  {"MySQL is asked first, by a constant and then by the value that varies", onCostlySite(lab.LaravelRewrites)},
	"stamps":    {"entries carry a tag's counter, so that a stale one is a hit", onSite(lab.LaravelStamped)},
	"one-hash": {"all rows are fields of one hash", func(p *profile, _ *source) {
		p.access, p.keys, p.writeThrough = forum.Field, forum.Colon, false
	}},
	"local": {"a first level in the process", func(p *profile, r *source) { p.localTTL = seconds(between(r, 1.5, 3)) }},
	"uuid":  {"ids are UUIDs", func(p *profile, _ *source) { p.keys = forum.UUID }},
	"busy":  {"25 short statements are always running", func(p *profile, _ *source) { p.background.busy = true }},
	"writes": {"5,000 to 20,000 other writes a second", func(p *profile, r *source) {
		p.background.writes = pick(r, between(r, 5000, 10_000), 10_000, between(r, 10_000, 20_000))
	}},
	"panel": {"the hot key has no id, and has not expired since the tool started", func(p *profile, _ *source) { p.hot = firstPanel }},
	"3s":    {"the tool polls every 3 s", func(p *profile, _ *source) { p.interval = 3 * time.Second }},
}

func (c Case) with(name string) Case {
	t, tune := traits[name], c.tune
	c.Name, c.About, c.tune = c.Name+"+"+name, c.About+"; "+t.about, t.tune
	if tune != nil {
		c.tune = both(t.tune, tune)
	}
	return c
}
