package advice

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// Fewer rebuilds at once are those of a lock, or of a few processes that each share theirs.
	leastRebuilders = 5
	// leastWaste is the database's time that a stampede must take to be worth a word.
	leastWaste = time.Second
	// A stampede is known within so long of its rebuild.
	stampedeNotice = 12 * time.Second
	// A cached key is left alone for so long after its stampede, as a counter or a worker's heartbeat is not.
	leastQuiet = 4 * time.Second
	// A key whose expiry is put off so often is refreshed ahead of it.
	refreshes = 2
	// A key whose expiry is not known is kept so long after its stampede.
	awaitExpiry = 10 * time.Minute
)

// hotKeys are those that many were seen to rebuild at once. That is the only proof that a key is not protected.
type hotKeys struct{ all subjects[hotKey] }

type hotKey struct {
	last       time.Time     // of its latest stampede
	rebuilders float64       // in that one
	earlier    float64       // the mean of those before it; 0 if there were none
	rebuild    time.Duration // 0 if it was not timed
	// A second, now and at that stampede; 0 without sampled commands.
	reads, readsThen float64

	expires  time.Time // zero if that is not known
	expired  time.Time // the latest expiry that has passed
	putOff   int       // times, since its latest stampede
	immortal bool

	writtenAt time.Time // more than once in a poll
	rested    bool      // it has been left alone since some stampede
	unheardAt time.Time // the latest poll in which a stampede of it could have been missed
}

func (h hotKeys) follow(f triage.Frame) {
	now, d := f.Sample.At, cmp.Or(f.Sample.Detail, &triage.Detail{})
	commands := cmp.Or(d.Commands, &triage.Commands{})
	// While the whole database is slow, any key piles up.
	if !slices.ContainsFunc(f.Verdict.Findings, slowsEveryRebuild) {
		h.noteStampedes(f.Verdict, commands.Stampedes, now)
	}
	expiries := map[string]time.Time{}
	for _, w := range f.Verdict.Watched {
		expiries[w.Key] = w.Expires
	}
	for _, read := range commands.Hot {
		if k := h.all[read.Key]; k != nil {
			k.hear(read)
			expiries[read.Key] = read.Expires
		}
	}
	writes := cmp.Or(d.Writes, &triage.Writes{})
	for _, written := range writes.Top {
		if k := h.all[written.Key]; k != nil {
			k.written(now)
		}
	}
	for key, k := range h.all {
		k.listened(max(writes.Span, commands.Heard), f.Sample.Span, now)
		k.expect(expiries[key], now)
		k.rested = k.rested || now.Sub(k.last) >= leastQuiet && now.Sub(k.writtenAt) >= leastQuiet
	}
	h.all.forget(func(k *hotKey) bool { return k.harmless(now) })
}

func slowsEveryRebuild(f triage.Finding) bool {
	return f.HasImpact && f.Kind != triage.Breakdown && f.Kind != triage.Penetration
}

func (h hotKeys) noteStampedes(v triage.Verdict, heard []triage.Stampede, now time.Time) {
	for _, w := range v.Watched {
		if w.Rebuilders >= leastRebuilders && now.Sub(w.Last) < stampedeNotice {
			h.all.of(w.Key).note(w.Last, w.Rebuilders)
		}
	}
	for _, s := range heard {
		k := h.all.of(s.Key)
		k.note(s.Filled, s.Writes)
		if !s.Began.IsZero() {
			k.rebuild = s.Filled.Sub(s.Began)
		}
	}
	for _, found := range v.Findings {
		if found.Kind != triage.Breakdown || len(found.Keys) == 0 {
			continue
		}
		// Key events may show only the end of a rebuild, so the longest is the truest.
		if k := h.all[found.Keys[0]]; k != nil && k.reads == 0 {
			k.rebuild = max(found.Rebuild, k.rebuild)
		}
	}
}

func (k *hotKey) note(at time.Time, rebuilders int) {
	// The detector and the sampler date one stampede a little differently.
	if at.Sub(k.last) > k.rebuild+3*time.Second {
		k.earlier = k.usualPile()
		k.rebuilders, k.readsThen, k.putOff = 0, k.reads, 0
	}
	if at.After(k.last) {
		k.last = at
	}
	k.rebuilders = max(k.rebuilders, float64(rebuilders))
}

func (k *hotKey) usualPile() float64 { return (k.rebuilders + cmp.Or(k.earlier, k.rebuilders)) / 2 }

func (k *hotKey) hear(read triage.ReadKey) {
	k.reads = read.Reads
	k.readsThen = cmp.Or(k.readsThen, read.Reads)
	k.rebuild = cmp.Or(k.rebuild, read.Rebuild)
	k.immortal = !read.Checked.IsZero() && !read.Absent && read.Expires.IsZero()
}

// listened notes a poll whose silence proves nothing. The polls themselves see a rebuild that outlasts two of them.
func (k *hotKey) listened(heard, poll time.Duration, now time.Time) {
	if heard < poll*9/10 && k.rebuild < 2*poll {
		k.unheardAt = now
	}
}

// written notes several writes in one poll. Between its stampedes a cached key has none.
func (k *hotKey) written(now time.Time) {
	k.writtenAt = now
	if min(now.Sub(k.last), now.Sub(k.expired), k.expires.Sub(now).Abs()) > k.rebuild+stampedeNotice {
		k.rested = false
	}
}

// expect takes the key's expiry as it is known now, which may be not at all.
func (k *hotKey) expect(expires, now time.Time) {
	if !k.expires.IsZero() && !now.Before(k.expires) {
		k.expired, k.expires = k.expires, time.Time{}
	}
	if !expires.After(now) {
		return
	}
	// Each rebuilder of a stampede puts the expiry off too.
	if !k.expires.IsZero() && expires.Sub(k.expires) > time.Second && min(now.Sub(k.last), now.Sub(k.unheardAt)) > k.rebuild+stampedeNotice {
		k.putOff++
	}
	k.expires = expires
}

// harmless reports whether the key has been protected since, or has cooled.
func (k *hotKey) harmless(now time.Time) bool {
	expiredQuietly := k.expired.Sub(k.last) > k.rebuild+2*time.Second && k.unheardAt.Before(k.expired) && now.Sub(k.expired) > k.rebuild+stampedeNotice
	lost := k.expires.IsZero() && now.Sub(k.last) > awaitExpiry && now.Sub(k.expired) > awaitExpiry
	return expiredQuietly || lost || k.immortal || k.putOff >= refreshes
}

// forecast is the requests that arrive during one rebuild. A pool of workers holds them to what was seen.
func (k *hotKey) forecast() float64 {
	if k.reads == 0 || k.rebuild == 0 {
		return k.usualPile()
	}
	arrivals := 1 + k.reads*k.rebuild.Seconds()
	if pooled := k.usualPile() < k.readsThen*k.rebuild.Seconds()/2; pooled {
		return min(arrivals, k.usualPile())
	}
	return arrivals
}

// restore reports false if the history has kept only the key's family.
func (h hotKeys) restore(item triage.Item) bool {
	if len(item.Keys) == 0 || strings.Contains(item.Keys[0], "*") {
		return false
	}
	*h.all.of(item.Keys[0]) = hotKey{last: item.Since, rebuilders: item.Requests.V, rebuild: item.Rebuild, expires: item.Due, rested: true}
	return true
}

// nextStampedes proposes the worst key of each family.
func nextStampedes(f *facts) (found []proposal) {
	for _, key := range f.hotKeys.all.names() {
		k := f.hotKeys.all[key]
		pile := k.forecast()
		slight := pile < leastRebuilders || k.rebuild > 0 && pile*k.rebuild.Seconds() < leastWaste.Seconds()
		// Between an expiry and the news of the next, the item stays.
		undated := k.expires.IsZero() && f.now.Sub(k.expired) > k.rebuild+stampedeNotice
		if k.rested && !slight && !undated && f.mayBeCache(key) {
			family, _ := keyname.Guess(key)
			found = append(found, proposal{family, k.item(key, pile)})
		}
	}
	return lists.MergeBy(found, func(p *proposal) string { return p.about }, func(into, p *proposal) {
		if p.Weight > into.Weight {
			*into = *p
		}
	})
}

func (k *hotKey) item(key string, pile float64) triage.Item {
	item := triage.Item{
		Summary: triage.M("advice.stampede", triage.Key(key), triage.About(pile)),
		Saves:   triage.M("advice.stampede.saves"),
		Fix:     triage.M("advice.stampede.fix"),
		Weight:  70 + min(pile, 200)/10,
		Actions: []triage.Action{triage.Hold},
		Keys:    []string{key}, Due: k.expires, Rebuild: k.rebuild, Requests: triage.Of(pile),
	}
	if k.reads > 0 {
		item.Evidence = append(item.Evidence, triage.M("advice.stampede.reads", triage.Rate(k.reads)))
	}
	if k.rebuild > 0 {
		item.Evidence = append(item.Evidence, triage.M("advice.stampede.rebuild", triage.Duration(k.rebuild)))
	}
	item.Evidence = append(item.Evidence, triage.M("advice.stampede.seen", triage.About(k.rebuilders)))
	return item
}
