package advice

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	maxItems     = 24
	maxPerTopic  = 3
	maxDismissed = 256
	// restoredFor is the calm time in which an item from before a restart must be found again.
	restoredFor = 10 * time.Minute
	// An item changes its place only when its weight has moved so far.
	weightStep = 5
)

// board keeps the list steady: an item is listed only once it is confirmed, lingers when it is no longer proposed, and is seldom reworded.
type board struct {
	entries   map[string]*entry // by ID
	dismissed []string          // oldest first; shared with published advice, so never changed in place
}

// entry has its times in calm time.
type entry struct {
	item        triage.Item
	listed      bool
	from, until time.Duration
}

func (b *board) put(e *entry) {
	if b.entries == nil {
		b.entries = map[string]*entry{}
	}
	b.entries[e.item.ID] = e
}

func (b *board) restore(item triage.Item) {
	e := &entry{item: item, listed: true, until: restoredFor}
	if item.Topic == triage.NextStampede { // its facts are restored too
		e.until = 0
	}
	b.put(e)
}

// obey reports whether any of the events dismissed or restored an item.
func (b *board) obey(events []triage.Event) (changed bool) {
	for _, e := range events {
		if e.Kind == triage.Dismissed || e.Kind == triage.Restored {
			b.dismiss(e.Item, e.Kind == triage.Dismissed)
			changed = true
		}
	}
	return changed
}

// follow takes only what changed between two stored lists, since the process that wrote them did not know of another's events.
func (b *board) follow(before, after *triage.Advice) {
	earlier := cmp.Or(before, &triage.Advice{}).Dismissed
	for _, id := range slices.Concat(earlier, after.Dismissed) {
		if dismissed := slices.Contains(after.Dismissed, id); dismissed != slices.Contains(earlier, id) {
			b.dismiss(id, dismissed)
		}
	}
}

func (b *board) dismiss(id string, dismissed bool) {
	ids := slices.DeleteFunc(slices.Clone(b.dismissed), func(other string) bool { return other == id })
	if dismissed {
		ids = append(ids, id)
	}
	b.dismissed = ids[max(0, len(ids)-maxDismissed):]
}

// update runs the checks, and reports whether the list has changed. Its words change only on request.
func (b *board) update(f *facts, reword bool) (changed bool) {
	proposed := map[string]bool{}
	for _, c := range checks {
		for _, item := range b.foremost(c, f) {
			proposed[item.ID] = true
			changed = b.take(c, item, f, reword) || changed
		}
	}
	for id, e := range b.entries {
		overdue := !e.item.Due.IsZero() && f.now.After(e.item.Due)
		if !proposed[id] && (!e.listed || f.calm >= e.until || overdue) {
			delete(b.entries, id)
			changed = changed || e.listed
		}
	}
	return changed
}

// foremost returns the heaviest few of a check's items. One that is dismissed takes no other's place.
func (b *board) foremost(c check, f *facts) []triage.Item {
	var open, dismissed []triage.Item
	for _, p := range c.propose(f) {
		p.ID, p.Topic = idOf(c.topic, p.about), c.topic
		p.Actions = append(p.Actions, triage.Code) // every topic has some
		if slices.Contains(b.dismissed, p.ID) {
			dismissed = append(dismissed, p.Item)
		} else {
			open = append(open, p.Item)
		}
	}
	slices.SortFunc(open, byWeight)
	return append(lists.First(open, maxPerTopic), dismissed...)
}

func (b *board) take(c check, item triage.Item, f *facts, reword bool) (changed bool) {
	e := b.entries[item.ID]
	if e == nil {
		e = &entry{item: item, from: f.calm}
		b.put(e)
	}
	e.until = f.calm + c.linger
	if !e.listed {
		item.Since = f.now
		e.item, e.listed = item, f.calm-e.from >= c.confirm
		return e.listed
	}
	if !reword && item.Due.Sub(e.item.Due).Abs() < 2*time.Second {
		return false
	}
	item.Since = e.item.Since
	if max(item.Weight, e.item.Weight)-min(item.Weight, e.item.Weight) < weightStep {
		item.Weight = e.item.Weight
	}
	e.item = item
	return true
}

func (b *board) items() (items []triage.Item) {
	for _, e := range b.entries {
		if e.listed {
			item := e.item
			item.Dismissed = slices.Contains(b.dismissed, item.ID)
			items = append(items, item)
		}
	}
	slices.SortFunc(items, byWeight)
	return lists.First(items, maxItems)
}

func byWeight(a, b triage.Item) int {
	return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.ID, b.ID))
}
