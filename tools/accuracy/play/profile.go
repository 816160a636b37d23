package play

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/tools/accuracy/forum"
	"github.com/cachetriage/cachetriage/tools/lab"
)

// The range of requests a second that runs are drawn from.
const (
	MinRate = 200
	MaxRate = 5000
)

// profile is what varies from run to run. A case may change it before the application opens.
type profile struct {
	rate      float64
	missRatio float64
	// budget is the reads a second that MySQL may get from behind the cache when calm. It follows
	// the highest rate, which stands for what the machine can do.
	budget float64
	// skew is from 0 (reads are nearly even) to 1; each application maps it to its own exponent.
	skew     float64
	hotShare float64
	// ids is how many rows the visitors read.
	ids  int
	pool int

	// site is set for a framework, and the deployment for any application of the lab.
	site       *lab.Site
	deployment deployment
	// cost is the processor time of a request, in requests of the forum.
	cost float64

	// The shop has only the first of each, and prepares statements once or not at all.
	keys         forum.KeyStyle
	access       forum.Access
	protocol     forum.Protocol
	joins        bool
	writeThrough bool
	namespace    string
	localTTL     time.Duration

	// rebuild is how long MySQL takes to read the hot row; 0 is as fast as any other.
	rebuild                 time.Duration
	lock, null, dropArchive bool

	// hot is the id of the page that a breakdown is about, which gets the hotShare.
	hot int
	// The panels get panelShare of the requests between them, and take panelRebuild to read.
	panelShare   float64
	panelRebuild time.Duration
	// notices is the requests a second for the uncached page, on top of the rate.
	notices float64
	// ttl, if set, is what a framework's pages ask for in place of the deployment's.
	ttl time.Duration
	// replicated has the application read from a replica.
	replicated bool

	background background
	neighbours []NeighbourKind
	// crowded asks for every kind of neighbour, and fewHits for none that finds keys all the time.
	crowded, fewHits bool
	// calm is how long the tool watches before the onset; negative for a fault that is under way.
	calm time.Duration
	// length is how long the disturbance lasts.
	length time.Duration
	// preparing is the time set aside for the case's preparations.
	preparing time.Duration
	// interval is the tool's.
	interval  time.Duration
	rehearsal bool
}

func draw(r *rand.Rand, app App, maxRate int) profile {
	p := profile{
		rate:      math.Round(MinRate * math.Pow(float64(maxRate)/MinRate, r.Float64())),
		missRatio: between(r, 0.02, 0.15),
		budget:    0.15 * float64(maxRate),
		skew:      r.Float64(),
		hotShare:  between(r, 0.02, 0.2),
		pool:      pick(r, 10, 100),

		keys:         pick(r, forum.Colon, forum.Spring, forum.Java, forum.Slug),
		access:       pick(r, forum.Get, forum.MGet, forum.Hash, forum.Script),
		protocol:     pick(r, forum.Text, forum.PrepareEach, forum.PrepareOnce),
		joins:        chance(r, 0.4),
		writeThrough: chance(r, 0.5),

		background: background{evicting: chance(r, 0.3)},
		// The fraction moves the onset about within a poll.
		calm:   seconds(between(r, 15.5, 17.5)),
		length: seconds(between(r, 6, 12)),

		hot: hotID, cost: 1, namespace: "forum", preparing: time.Second, interval: time.Second,
	}
	p.ids = int(min(max(p.rate*between(r, 10, 25), 4000), forum.MaxPosts-archived))
	if app == Shop {
		p.keys, p.access, p.joins, p.writeThrough = forum.Colon, forum.Get, false, false
		if p.protocol == forum.PrepareEach {
			p.protocol = forum.Text
		}
	}
	p.missRatio *= min(1, p.budget/p.behind())
	p.setOutside(pick(r, 0, between(r, 1.2, 2), between(r, 2, 4)))
	return p
}

// behind is about how many reads a second the cache's misses cause.
func (p *profile) behind() float64 {
	reads := p.rate * min(1, p.missRatio*p.access.Reads(p.hotShare))
	if p.joins {
		reads *= 3
	}
	return reads
}

// heatUp makes the hot key hot enough to stampede even at the lowest rate, and costly enough that about so
// many requests arrive during one rebuild. A small pool takes them in turns, so it gets no more than it
// can work off in the time given.
func (p *profile) heatUp(rebuilders float64, within time.Duration) {
	p.hotShare = max(p.hotShare, min(0.4, 100/p.rate))
	perSecond := p.hotShare * p.rate
	rebuild := min(max(rebuilders/perSecond, 0.06), within.Seconds()/2)
	p.rebuild = seconds(min(rebuild, math.Sqrt(within.Seconds()*float64(p.pool)/perSecond)))
}

func (p *profile) String() string {
	words := []string{fmt.Sprintf("%.0f requests/s, %.0f%% hits, %d ids, skew %.1f, hot %.0f%%, pool %d, %s keys, %s, %s",
		p.rate, 100*(1-p.missRatio), p.ids, p.skew, 100*p.hotShare, p.pool, p.keys, p.access, p.protocol)}
	if p.site != nil {
		words[0] = fmt.Sprintf("%.0f requests/s, %d ids, skew %.1f, hot %.0f%%, pool %d, prefix %s", p.rate, p.ids, p.skew, 100*p.hotShare, p.pool, p.deployment.prefix)
	}
	for _, trait := range []struct {
		has  bool
		word string
	}{
		{p.joins, "3 queries a miss"}, {p.writeThrough && p.site == nil, "write-through"}, {p.rebuild > 0, "rebuild " + p.rebuild.Round(time.Millisecond).String()},
		{p.background.evicting, "evicting"},
		{p.background.writes > 0, fmt.Sprintf("%.0f other writes/s", p.background.writes)}, {p.localTTL > 0, "first level " + p.localTTL.Round(time.Millisecond).String()},
		{p.background.outside > 0, fmt.Sprintf("%.0f reads/s outside", p.background.outside)},
	} {
		if trait.has {
			words = append(words, trait.word)
		}
	}
	for _, kind := range p.neighbours {
		words = append(words, string(kind))
	}
	return strings.Join(words, ", ")
}

// setOutside has so many times the reads behind the cache pass it by.
func (p *profile) setOutside(times float64) {
	p.background.outside = min(times*max(p.behind(), 30), 2*p.budget)
}

func between(r *rand.Rand, low, high float64) float64 { return low + r.Float64()*(high-low) }
func chance(r *rand.Rand, p float64) bool             { return r.Float64() < p }
func pick[T any](r *rand.Rand, choices ...T) T        { return choices[r.IntN(len(choices))] }
func seconds(s float64) time.Duration                 { return time.Duration(s * float64(time.Second)) }
