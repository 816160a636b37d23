package sqltext

import (
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
)

const (
	// Past maxShapes, the one unseen for longest is forgotten.
	maxShapes = 256
	// The values of a column are counted over this many calls, and then afresh, so that the id follows the traffic.
	countOver = 256
	// A column with fewer values than this may be a flag or a language.
	minVaried = 4
)

// Learner learns from statements with their values which column holds the id, and what the
// digests that the server cut short stand for. The zero value is ready, and safe for concurrent use.
type Learner struct {
	mu     sync.Mutex
	shapes map[string]*seenShape
	clock  int
}

type seenShape struct {
	last    int // by the Learner's clock
	calls   int
	columns []seenColumn // at most maxValues
	id      string
	head    string // of a long statement: its shape, as far as a digest may spell it
}

type seenColumn struct {
	name   string
	values uint64 // a bit for each value's hash
}

func (c seenColumn) variety() int { return bits.OnesCount64(c.values) }

// Observe is Parse for a text of up to MaxRead bytes, which it abridges. Column is the one whose value is seen to vary, if any is.
func (l *Learner) Observe(text string) SQL {
	sql, head := parseLong(text)
	if !sql.Select {
		return sql
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	seen := l.touch(sql.Shape)
	seen.head = head
	seen.count(sql)
	if seen.id != "" {
		sql.Column = seen.id
	}
	return sql
}

func (l *Learner) touch(shape string) *seenShape {
	if l.shapes == nil {
		l.shapes = map[string]*seenShape{}
	}
	if l.shapes[shape] == nil {
		if len(l.shapes) == maxShapes {
			l.forgetOldest()
		}
		l.shapes[shape] = &seenShape{}
	}
	l.clock++
	l.shapes[shape].last = l.clock
	return l.shapes[shape]
}

func (l *Learner) forgetOldest() {
	oldest, at := "", l.clock+1
	for shape, seen := range l.shapes {
		if seen.last < at {
			oldest, at = shape, seen.last
		}
	}
	delete(l.shapes, oldest)
}

func (s *seenShape) count(sql SQL) {
	s.calls++
	if s.calls%countOver == 0 {
		s.columns = nil
	}
	for i, name := range sql.Columns {
		// Only the first of a list counts, or IN ('a', 'b', 'c', 'd') would seem to vary.
		if name == "" || slices.Index(sql.Columns, name) < i {
			continue
		}
		at := slices.IndexFunc(s.columns, func(c seenColumn) bool { return c.name == name })
		if at < 0 && len(s.columns) < maxValues {
			at, s.columns = len(s.columns), append(s.columns, seenColumn{name: strings.Clone(name)})
		}
		if at >= 0 && sql.equals[i] {
			s.columns[at].values |= 1 << (xxhash.Sum64String(sql.Values[i]) % 64)
		}
	}
	s.choose(sql.Column)
}

// choose keeps the present id, or else the likeliest by name, unless another column varies twice as much.
func (s *seenShape) choose(byName string) {
	if len(s.columns) == 0 {
		return
	}
	most := slices.MaxFunc(s.columns, func(a, b seenColumn) int { return a.variety() - b.variety() })
	if most.variety() < minVaried {
		return // a stampede on one id unlearns nothing
	}
	for _, name := range []string{s.id, byName, most.name} {
		if i := slices.IndexFunc(s.columns, func(c seenColumn) bool { return c.name == name }); i >= 0 && 2*s.columns[i].variety() > most.variety() {
			s.id = s.columns[i].name
			return
		}
	}
}

// Column returns the column whose value varies among the statements of a shape, or "" if none is known to.
func (l *Learner) Column(shape string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if seen := l.shapes[shape]; seen != nil {
		return seen.id
	}
	return ""
}

// Whole returns the shape that Observe gave to the statement whose digest was cut off before FROM. The server
// counts together all statements that begin so. If several were seen, only what they have in common is returned.
func (l *Learner) Whole(cut string) (string, bool) {
	if len(cut) < minCut || Parse(cut).Table != "" {
		return "", false
	}
	cut = strings.TrimRight(cut, " .")
	cut = cut[:max(0, strings.LastIndexByte(cut, ' '))] // the last word may be half of one
	l.mu.Lock()
	defer l.mu.Unlock()
	var whole string
	for shape, seen := range l.shapes {
		// A digest puts some names in capitals.
		if len(seen.head) < max(len(cut), minCut) || !strings.EqualFold(seen.head[:len(cut)], cut) {
			continue
		}
		if whole == "" {
			whole = shape
		}
		whole = commonWords(whole, shape)
	}
	return whole, Parse(whole).Table != ""
}

func commonWords(a, b string) string {
	x, y := strings.Split(a, " "), strings.Split(b, " ")
	n := 0
	for n < min(len(x), len(y)) && x[n] == y[n] {
		n++
	}
	return strings.Join(x[:n], " ")
}
