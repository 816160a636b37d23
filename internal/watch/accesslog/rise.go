package accesslog

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// recentSpan is what a finding's rates are measured over. It is also kept out of the usual, as a fault is named late.
	recentSpan = 10 * time.Second
	// usualSpan is how long the usual rates remember, and leastUsual how much of it makes them known.
	usualSpan  = 2 * time.Minute
	leastUsual = 5 * time.Second

	// A name has risen if it has doubled, and by leastRise requests a second, in leastSeconds different seconds: a browser's burst is shorter.
	leastRise    = 2
	leastSeconds = 3
	// readsPerPage is the most that a request is taken to cost. A rise too small to matter even so is not named.
	readsPerPage = 20
	// bulk is the share of a pattern's rise for which a narrower one is named in its place.
	bulk = 0.7
	// shown URLs and as many clients are named.
	shown      = 3
	maxProxies = 16
)

// history is the log's latest seconds, and the usual traffic before them. Its time is that of the lines,
// since a server may hold them back and write many seconds at once.
type history struct {
	recent  []tally   // oldest first; the last is not complete, and a second with no request has none
	settled time.Time // the lines before it have left recent
	left    time.Time // the end of the latest second that has left
	// The usual counts and their seconds fade alike.
	usual        tally
	usualSeconds float64
}

func (h *history) add(at time.Time, r Request) {
	second := at.Truncate(time.Second)
	if h.settled.Sub(second) > mostDelay { // The clock was set back.
		h.recent, h.settled, h.left = nil, second, time.Time{}
	}
	if second.Before(h.settled) {
		return
	}
	i, found := slices.BinarySearchFunc(h.recent, second, func(t tally, second time.Time) int { return t.second.Compare(second) })
	if !found {
		h.recent = slices.Insert(h.recent, i, newTally(second))
	}
	h.recent[i].add(r)
}

// settle takes the seconds that are no longer recent out, and into the usual traffic if all is calm.
func (h *history) settle(calm bool) {
	for len(h.recent) > 0 && h.newest().Sub(h.recent[0].second) > recentSpan {
		h.settled, h.left = h.recent[1].second, h.recent[0].second.Add(time.Second)
		if calm {
			h.learn(h.recent[0], h.settled.Sub(h.recent[0].second))
		}
		h.recent = slices.Delete(h.recent, 0, 1)
	}
}

func (h *history) newest() time.Time { return h.recent[len(h.recent)-1].second }

func (h *history) learn(t tally, span time.Duration) {
	fade := math.Exp(-span.Seconds() / usualSpan.Seconds())
	h.usualSeconds = h.usualSeconds*fade + span.Seconds()
	h.usual.urls, h.usual.clients = merged(h.usual.urls, fade, t.urls), merged(h.usual.clients, fade, t.clients)
	h.learnConduct(t)
}

// merged fades the old counts, adds the new, and keeps the largest.
func merged(old counts, fade float64, latest counts) counts {
	sum := maps.Clone(latest)
	for name, n := range old {
		sum[name] += n * fade
	}
	if len(sum) > maxNames {
		least := slices.Sorted(maps.Values(sum))[len(sum)-maxNames-1]
		maps.DeleteFunc(sum, func(_ string, n float64) bool { return n <= least })
	}
	return sum
}

// risen returns what has risen since the finding began, or nil if nothing has.
func (h *history) risen(f triage.Finding) *triage.Traffic {
	first := slices.IndexFunc(h.recent, func(t tally) bool { return t.second.Add(time.Second).After(f.Since) })
	if first < 0 {
		return nil
	}
	window, least := h.recent[first:], max(leastRise, f.ExtraReads/readsPerPage)
	seconds := h.newest().Sub(h.start(first, f.Since)).Seconds()
	urls := narrowest(h.risers(window, seconds, least, func(t tally) counts { return t.urls }))
	clients := h.risers(window, seconds, least, func(t tally) counts { return t.clients })
	if len(urls)+len(clients) == 0 {
		return nil
	}
	traffic := &triage.Traffic{URLs: foremost(urls), Clients: foremost(clients), Proxies: proxies(window)}
	if len(clients) > 0 {
		traffic.Bot = h.bot(window, seconds, clients[0])
	}
	return traffic
}

// start takes in the silence before a window. A request is logged when it ends, so those that a stall held up come all at once, and are no rise.
func (h *history) start(first int, since time.Time) time.Time {
	if first == 0 && h.left.IsZero() {
		return h.recent[0].second
	}
	return slices.MaxFunc([]time.Time{h.left, since.Truncate(time.Second)}, time.Time.Compare)
}

func foremost(risers []triage.Riser) []triage.Riser {
	return slices.Clone(risers[:min(len(risers), shown)])
}

func proxies(window []tally) []string {
	all := counts{}
	for _, t := range window {
		maps.Copy(all, t.proxies)
	}
	return slices.Sorted(maps.Keys(all))[:min(len(all), maxProxies)]
}

// risers lists the names that have risen, the largest rise first. While the usual is not known, that is the busiest.
func (h *history) risers(window []tally, seconds, least float64, part func(tally) counts) (risen []triage.Riser) {
	requests, seenIn := counts{}, map[string]int{}
	for _, t := range window {
		for name, n := range part(t) {
			seenIn[name]++
			if t.second.Before(h.newest()) {
				requests[name] += n
			}
		}
	}
	for name, n := range requests {
		r := triage.Riser{Name: name, Rate: n / seconds}
		if h.usualSeconds >= leastUsual.Seconds() {
			r.Usual = triage.Of(part(h.usual)[name] / h.usualSeconds)
		}
		if seenIn[name] >= leastSeconds && rise(r) >= max(least, r.Usual.V) {
			risen = append(risen, r)
		}
	}
	slices.SortFunc(risen, func(a, b triage.Riser) int { return cmp.Or(cmp.Compare(rise(b), rise(a)), cmp.Compare(a.Name, b.Name)) })
	return risen
}

func rise(r triage.Riser) float64 { return r.Rate - r.Usual.V }

// narrowest names each rise once: by the narrower patterns if they hold the bulk of it, and else by the wider one.
func narrowest(urls []triage.Riser) []triage.Riser {
	risen, within := map[string]bool{}, map[string][]triage.Riser{}
	for _, r := range urls {
		risen[r.Name], within[wider(r.Name)] = true, append(within[wider(r.Name)], r)
	}
	var named []triage.Riser
	var name func(r triage.Riser)
	name = func(r triage.Riser) {
		narrower, held := within[r.Name][:min(len(within[r.Name]), shown)], 0.0
		for _, n := range narrower {
			held += rise(n)
		}
		if held < bulk*rise(r) {
			named = append(named, r)
			return
		}
		for _, n := range narrower {
			name(n)
		}
	}
	for _, r := range urls {
		if !risen[wider(r.Name)] {
			name(r)
		}
	}
	slices.SortStableFunc(named, func(a, b triage.Riser) int { return cmp.Compare(rise(b), rise(a)) })
	return named
}
