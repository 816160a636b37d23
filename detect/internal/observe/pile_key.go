package observe

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// KeyClue is what ties a key to a pile-up.
type KeyClue uint8

// The clues, weakest first.
const (
	NoClue       KeyClue = iota
	ByTime               // it alone vanished as the pile began
	ByReturn             // it alone did so and came back as they ended
	ByID                 // it spells the id that they ask for, and is absent or has just been
	ByFills              // it was written many times as they ended
	ByMisses             // it has been missed about as often as they were started
	ByMissesOfID         // that, and it spells their id
)

const (
	// A hot key goes this long before the first read for it at most, with a connection to open. Two clocks may differ by clockSlack.
	lossToRead = 250 * time.Millisecond
	clockSlack = 60 * time.Millisecond
	// absentFor is how long a key must have stayed away to be told from the many that are refilled at once.
	absentFor = 30 * time.Millisecond
)

// KeyIsSure reports whether more than timing ties the key to the pile-up, which may be nil.
func (p *Pile) KeyIsSure() bool { return p != nil && p.KeyBy >= ByID }

func (p *Pile) consider(key string, clue KeyClue) {
	if clue > p.KeyBy {
		p.Key, p.KeyBy = key, clue
	}
}

func (p *Pile) beganWith(loss time.Time) bool {
	return loss.After(p.Since.Add(-lossToRead)) && loss.Before(p.Since.Add(clockSlack))
}

// findKey keeps the best clue so far. Recalled is a key that an earlier watch saw.
func (p *Pile) findKey(recent signal.Window, burst *Stampede, recalled string) {
	now, patterns := recent.Newest(), recent.Patterns()
	if burst != nil && burst.Key != "" && burst.Fills >= leastBurst && burst.Silence && (p.beganWith(burst.Went) || p.spells(burst.Key, patterns)) {
		p.consider(burst.Key, ByFills)
	}
	p.amongLookups(&now.Detail, patterns, recalled)
	if writes := now.Detail.Writes; writes != nil {
		p.amongReturns(writes.Returns, patterns)
	}
	if misses := now.Detail.Misses; misses != nil {
		p.amongMisses(misses.Top, recent)
	}
}

func (p *Pile) amongMisses(top []triage.MissedKey, recent signal.Window) {
	patterns, underWay := recent.Patterns(), p.Since.Before(recent[0].At)
	// A flag that every request looks for in vain has many misses too, but no more than usual.
	missesRose := !p.Misses.OK || p.Misses.Clear(2, 0)
	for _, k := range top {
		began := p.beganWith(k.First) || k.Misses >= 2*p.Same && (underWay || k.First.Before(p.Since) && missesRose)
		waits := k.Filled.IsZero() && recent.Newest().At.Sub(k.First) >= absentFor && p.mayFill(k.Key, patterns)
		switch {
		case k.Misses < max(leastPile, p.Same/2):
		case p.spells(k.Key, patterns):
			p.consider(k.Key, ByMissesOfID)
		case began && waits:
			p.consider(k.Key, ByMisses)
		}
	}
}

func (p *Pile) spells(key string, patterns keyname.Set) bool {
	return p.Value != "" && patterns.HasID(key, []string{p.Value}) && !keyname.Guarded(key)
}

func (p *Pile) amongLookups(now *triage.Detail, patterns keyname.Set, recalled string) {
	var absent []string
	together := 0 // keys that changed at that moment, which show how likely that is by chance
	for _, l := range now.Lookups {
		hot := l.Key == recalled || slices.ContainsFunc(now.Hot, func(h triage.HotKey) bool { return h.Key == l.Key })
		changed := p.beganWith(l.LastEvent) || p.Familiar && l.LastEvent.After(p.Since.Add(-time.Second))
		if p.beganWith(l.LastEvent) && p.mayFill(l.Key, patterns) {
			if together++; !l.Exists {
				absent = append(absent, l.Key)
			}
		}
		switch {
		case p.spells(l.Key, patterns) && (changed || !l.Exists && (hot || !l.LastEvent.IsZero() && l.Key == p.LikelyKey(patterns))):
			p.consider(l.Key, ByID)
		case !l.Exists && l.Key != "" && l.Key == p.LikelyKey(patterns):
			p.AbsentFrom = p.Family.Pattern
		case l.Exists && l.Key == p.Key && p.KeyBy == ByTime && !l.LastEvent.After(p.Since):
			p.Key, p.KeyBy = "", NoClue
		}
	}
	if len(absent) == 1 && together <= 2 {
		p.consider(absent[0], ByTime)
	}
}

func (p *Pile) amongReturns(returns []triage.KeyReturn, patterns keyname.Set) {
	var keys []string
	for _, k := range returns {
		// Small ids are common to many families, so the statement or the moment must fit too.
		if p.spells(k.Key, patterns) && (p.Familiar || p.beganWith(k.Went)) {
			p.consider(k.Key, ByID)
		}
		// The first of them to end fills the key, so it was away for as long as any was seen to run.
		if away := k.Back.Sub(k.Went); p.beganWith(k.Went) && p.mayFill(k.Key, patterns) && away >= p.longest-clockSlack && away <= p.longest+k.Back.Sub(p.seenAt).Abs()+lossToRead {
			keys = append(keys, k.Key)
		}
	}
	if len(keys) == 1 {
		p.consider(keys[0], ByReturn)
	}
}

// mayFill leaves out the keys of locks and counters, and those that spell another id than the pile asks for.
func (p *Pile) mayFill(key string, patterns keyname.Set) bool {
	_, id := patterns.Of(key)
	return !keyname.Guarded(key) && (!isNumber(id) || !isNumber(p.Value) || id == p.Value)
}

// LikelyKey is the key that the pile's id would have in the statement's family. It is for looking up, and is never named.
func (p *Pile) LikelyKey(patterns keyname.Set) string {
	if p.Family == nil || p.Value == "" {
		return ""
	}
	key, _ := patterns.WithID(p.Family.Example, p.Value)
	_, usualID := patterns.Of(p.Family.Example)
	if pattern, _ := patterns.Of(key); pattern != p.Family.Pattern || isNumber(p.Value) != isNumber(usualID) || !isNumber(usualID) && !p.Familiar {
		return ""
	}
	return key
}

func isNumber(text string) bool {
	return text != "" && !slices.ContainsFunc([]byte(text), func(c byte) bool { return c < '0' || c > '9' })
}
