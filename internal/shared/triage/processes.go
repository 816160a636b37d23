package triage

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
)

// The most of each that a sample holds.
const (
	MaxPiles         = 32
	MaxHosts         = 32
	MaxPileHosts     = 8
	MaxFurtherPiles  = 96
	MaxRunningShapes = 128
)

// LeastPile is how many statements at once are a pile-up.
const LeastPile = 3

// Processes is what other clients are doing in MySQL now.
type Processes struct {
	Running []Pile // largest first, at most 32
	Hosts   []Host // of every connection, largest first, at most 32
	// Further is the other piles of LeastPile or more, largest first, at most 96. With Running, that is every pile.
	Further []Pile
	// Shapes is all that runs, whatever its values, largest first, at most 128. With Unread, they add up.
	Shapes []RunningShape
	Unread int // running statements that are beyond these limits, or those of one look
}

// RunningShape is the running statements that have one shape.
type RunningShape struct {
	Shape         string `holds:"name"`
	Count, Locked int
	Oldest        time.Duration // as in Pile
	Began         time.Time
}

// Add takes in more statements of the shape.
func (r *RunningShape) Add(more RunningShape) {
	r.Shape = more.Shape
	r.Count += more.Count
	r.Locked += more.Locked
	r.Oldest = max(r.Oldest, more.Oldest)
	r.Began = Earliest(r.Began, more.Began)
}

// SetShapes orders the shapes, and counts those beyond the limit as Unread.
func (p *Processes) SetShapes(shapes []RunningShape) {
	slices.SortFunc(shapes, func(a, b RunningShape) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Shape, b.Shape))
	})
	for _, dropped := range shapes[min(len(shapes), MaxRunningShapes):] {
		p.Unread += dropped.Count
	}
	p.Shapes = lists.First(shapes, MaxRunningShapes)
}

func (p *Processes) Merged(other *Processes) *Processes {
	shapes := map[string]int{}
	for _, list := range [...][]Pile{p.Running, other.Running} {
		for i, pile := range list {
			if slices.IndexFunc(list, func(q Pile) bool { return q.Shape == pile.Shape }) == i {
				shapes[pile.Shape] += pile.ShapeCount
			}
		}
	}
	piles := lists.MergeBy(slices.Concat(p.Running, other.Running), (*Pile).call, (*Pile).add)
	for i := range piles {
		piles[i].ShapeCount = shapes[piles[i].Shape]
	}
	slices.SortStableFunc(piles, ComparePiles)
	both := &Processes{Running: lists.First(piles, MaxPiles), Hosts: mergeHosts(p.Hosts, other.Hosts, MaxHosts), Unread: p.Unread + other.Unread}
	further := lists.MergeBy(slices.Concat(piles[len(both.Running):], p.Further, other.Further), (*Pile).call, (*Pile).add)
	further = slices.DeleteFunc(further, func(pile Pile) bool { return pile.Count < LeastPile })
	slices.SortStableFunc(further, ComparePiles)
	both.Further = lists.First(further, MaxFurtherPiles)
	shapeOf := func(r *RunningShape) string { return r.Shape }
	both.SetShapes(lists.MergeBy(slices.Concat(p.Shapes, other.Shapes), shapeOf, func(into, r *RunningShape) { into.Add(*r) }))
	return both
}

func (p *Processes) Thinned() *Processes {
	return &Processes{Running: head(p.Running, thinRows/4), Hosts: head(p.Hosts, thinRows)}
}

// Pile is the running statements that have one shape and the same values.
type Pile struct {
	Shape      string   `holds:"name"`
	Values     []string `holds:"value"`
	Column     string   `holds:"name"` // as in Execution
	ID         string   `holds:"value"`
	Example    string   `holds:"sql"` // the text of one, at most MaxSQL bytes
	Schema     string   `holds:"name"`
	User       string   `holds:"name"`
	Count      int
	ShapeCount int           // running with this shape, whatever their values
	Locked     int           // how many of Count wait for a lock
	State      string        `holds:"name"` // the commonest
	Oldest     time.Duration // in whole seconds on MySQL
	Began      time.Time     // of the oldest, by our clock, where the server tells it to the millisecond
	Hosts      []Host        // at most 8
}

func (p *Pile) call() string { return p.Shape + "\x00" + strings.Join(p.Values, "\x00") }

func (p *Pile) add(other *Pile) {
	p.Count += other.Count
	p.Locked += other.Locked
	p.Oldest = max(p.Oldest, other.Oldest)
	p.Began = Earliest(p.Began, other.Began)
	p.Hosts = mergeHosts(p.Hosts, other.Hosts, MaxPileHosts)
}

// ComparePiles puts the largest first.
func ComparePiles(a, b Pile) int {
	return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(b.ShapeCount, a.ShapeCount), cmp.Compare(b.Oldest, a.Oldest))
}

// Earliest takes the zero time for unknown.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Host counts one client host's connections or statements.
type Host struct {
	Name  string `holds:"name"`
	Count int
}

// LargestHosts sorts the hosts, and keeps so many.
func LargestHosts(hosts []Host, limit int) []Host {
	slices.SortFunc(hosts, func(a, b Host) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name)) })
	return lists.First(hosts, limit)
}

func mergeHosts(a, b []Host, limit int) []Host {
	name := func(h *Host) string { return h.Name }
	return LargestHosts(lists.MergeBy(slices.Concat(a, b), name, func(into, h *Host) { into.Count += h.Count }), limit)
}
