package detect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/triage"
)

// absentIDs is a sample of the ids that a penetration asks for.
type absentIDs struct {
	shape  string
	seen   []string          // the latest maxIDs, with repeats
	unsure map[string]string // by key: ids caught running, whose keys are being looked up
	last   triage.Variant
	polls  int
}

const maxIDs = 256

// noteIDs collects the ids for which the leaking query found nothing. Where the
// server does not say what it found, a key that is still absent a poll later does.
func (d *Detector) noteIDs(family triage.Family) {
	a, q := &d.penetration.ids, d.penetration.query
	if a.shape != q.Shape {
		*a = absentIDs{shape: q.Shape}
	}
	for _, l := range d.detail.Lookups {
		if id, ok := a.unsure[l.Key]; ok && !l.Exists {
			a.add(id)
		}
	}
	a.unsure = map[string]string{}
	// Where Redis can list its most read keys, an absent one among them is a repeated id.
	for _, k := range d.detail.Hot {
		if pattern, id := triage.FamilyOf(k.Key); pattern == family.Pattern && k.Share.OK && !d.breakdown.isID(id) {
			a.unsure[k.Key] = id
			d.want.Keys = append(d.want.Keys, k.Key)
		}
	}
	if a.polls++; a.last == "" && a.polls <= 6 {
		d.want.HotKeys = true
	}
	for _, e := range d.detail.Executions {
		id, ok := idIn(e.Shape, e.Values)
		if e.Shape != q.Shape || !ok || e.Rows.V > 0 || d.breakdown.isID(id) {
			continue
		}
		key, named := triage.WithID(family.Example, id)
		if _, asked := a.unsure[key]; e.Rows.OK || !named || asked {
			a.add(id)
		} else if len(a.unsure) < 16 {
			a.unsure[key] = id
			d.want.Keys = append(d.want.Keys, key)
		}
	}
}

// idIn picks the value that a statement compares with its id column.
func idIn(shape string, values []string) (string, bool) {
	if len(values) == 0 {
		return "", false
	}
	sql := triage.ParseSQL(strings.NewReplacer("?", "0", "...", "0").Replace(shape))
	return values[min(max(0, slices.Index(sql.Columns, sql.Column)), len(values)-1)], true
}

func (a *absentIDs) add(id string) {
	a.seen = append(a.seen[max(0, len(a.seen)-maxIDs+1):], id)
}

func (a *absentIDs) counts() map[string]int {
	counts := map[string]int{}
	for _, id := range a.seen {
		counts[id]++
	}
	return counts
}

// variant rests on repeats: random ids have none, and twenty ids repeat within eight draws four times in five.
func (a *absentIDs) variant() triage.Variant {
	n := len(a.seen)
	switch repeats := n - len(a.counts()); {
	case repeats >= 1 && 5*repeats >= n:
		a.last = triage.FewIDs
	case n >= 8 && 16*repeats <= n:
		a.last = triage.RandomIDs
	}
	return a.last
}

// examples lists the commonest ids: all of a few, since markers need them, or five of many.
func (a *absentIDs) examples() []string {
	counts := a.counts()
	var ids []string
	for _, id := range a.seen {
		if !slices.Contains(ids, id) && len(ids) < 64 {
			ids = append(ids, id)
		}
	}
	if a.last != triage.FewIDs {
		return ids[:min(len(ids), 5)]
	}
	slices.SortFunc(ids, func(x, y string) int { return cmp.Or(cmp.Compare(counts[y], counts[x]), cmp.Compare(x, y)) })
	return ids
}
