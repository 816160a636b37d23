package triage

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
)

const (
	// answerSpan is how long an answer stays on show.
	answerSpan = time.Minute
	// shownEntries of a log are on show. The oldest are dropped.
	shownEntries = 64
	// thinRows is how much of a list a quiet history keeps.
	thinRows = 8
)

// part handles one field of Detail. There are three sorts: latest, answers and entries.
type part interface {
	present(d *Detail) bool
	drop(d *Detail)
	// add and trim merge the nodes of one poll.
	add(d, other *Detail)
	trim(d *Detail)
	// keep updates what is on show. age is the time since the part was last present.
	keep(shown, fresh *Detail, lost bool, age time.Duration)
	// gather and thin sum up the polls of a quiet minute.
	gather(d, fresh *Detail)
	thin(d *Detail)
}

type evidencePart struct {
	part
	evidence Evidence
}

var parts = func() (all []evidencePart) {
	for _, row := range evidenceRows {
		for _, p := range row.parts {
			all = append(all, evidencePart{p, row.Evidence})
		}
	}
	return all
}()

// Without returns a copy that lacks the parts of one kind of evidence.
func (d Detail) Without(e Evidence) *Detail {
	for _, p := range parts {
		if p.evidence == e {
			p.drop(&d)
		}
	}
	return &d
}

// WithLogsUntil returns a copy whose logs are those of shown, as they stood at an earlier time.
func (d Detail) WithLogsUntil(shown *Detail, at time.Time) Detail {
	for _, p := range parts {
		if log, ok := p.part.(rewinder); ok {
			log.rewind(&d, shown, at)
		}
	}
	return d
}

type rewinder interface {
	rewind(d, shown *Detail, at time.Time)
}

// reading is evidence that the next of its kind replaces. Samples are shared, so neither method may change what it is given.
type reading[T any] interface {
	*T
	// Merged adds up the readings of two nodes.
	Merged(other *T) *T
	// Thinned is what a quiet history keeps.
	Thinned() *T
}

// latest is the part for a reading. It stays on show until the next, or until its source is lost.
func latest[T any, R reading[T]](field func(*Detail) **T) part { return latestPart[T, R]{field} }

type latestPart[T any, R reading[T]] struct{ field func(*Detail) **T }

func (p latestPart[T, R]) present(d *Detail) bool { return *p.field(d) != nil }

func (p latestPart[T, R]) drop(d *Detail) { *p.field(d) = nil }

func (p latestPart[T, R]) add(d, other *Detail) {
	if p.present(d) && p.present(other) {
		*p.field(d) = R(*p.field(d)).Merged(*p.field(other))
	} else {
		p.gather(d, other)
	}
}

func (latestPart[T, R]) trim(*Detail) {}

func (p latestPart[T, R]) keep(shown, fresh *Detail, lost bool, _ time.Duration) {
	if p.present(fresh) || lost {
		*p.field(shown) = *p.field(fresh)
	}
}

func (p latestPart[T, R]) gather(d, fresh *Detail) {
	if p.present(fresh) {
		*p.field(d) = *p.field(fresh)
	}
}

func (p latestPart[T, R]) thin(d *Detail) {
	if p.present(d) {
		*p.field(d) = R(*p.field(d)).Thinned()
	}
}

// listPart is what answers and entries have in common: the nodes' lists are joined, and merge orders and cuts the result.
type listPart[T any] struct {
	field func(*Detail) *[]T
	merge func([]T) []T
}

func (p listPart[T]) present(d *Detail) bool { return len(*p.field(d)) > 0 }

func (p listPart[T]) drop(d *Detail) { *p.field(d) = nil }

func (p listPart[T]) add(d, other *Detail) { *p.field(d) = append(*p.field(d), *p.field(other)...) }

func (p listPart[T]) trim(d *Detail) { *p.field(d) = p.merge(*p.field(d)) }

// asTheyAre merges a list that only one backend gives.
func asTheyAre[T any](list []T) []T { return list }

// answers is the part for a list that is read when it is Wanted. It stays on show for a minute, and a quiet history drops it.
func answers[T any](field func(*Detail) *[]T, merge func([]T) []T) part {
	return answersPart[T]{listPart[T]{field, merge}}
}

type answersPart[T any] struct{ listPart[T] }

func (p answersPart[T]) keep(shown, fresh *Detail, _ bool, age time.Duration) {
	if p.present(fresh) || age > answerSpan {
		*p.field(shown) = *p.field(fresh)
	}
}

func (answersPart[T]) gather(_, _ *Detail) {}

func (p answersPart[T]) thin(d *Detail) { *p.field(d) = nil }

// entries is the part for a log, of which each sample has what is new. The latest are on show, and a quiet history keeps the first few.
func entries[T any](field func(*Detail) *[]T, merge func([]T) []T, when func(T) time.Time) part {
	return entriesPart[T]{listPart[T]{field, merge}, when}
}

type entriesPart[T any] struct {
	listPart[T]
	when func(T) time.Time
}

func (p entriesPart[T]) rewind(d, shown *Detail, at time.Time) {
	*p.field(d) = slices.DeleteFunc(slices.Clone(*p.field(shown)), func(entry T) bool { return p.when(entry).After(at) })
}

func (p entriesPart[T]) keep(shown, fresh *Detail, _ bool, _ time.Duration) {
	p.add(shown, fresh)
	all := *p.field(shown)
	*p.field(shown) = all[max(0, len(all)-shownEntries):]
}

func (p entriesPart[T]) gather(d, fresh *Detail) {
	p.add(d, fresh)
	p.thin(d)
}

func (p entriesPart[T]) thin(d *Detail) { *p.field(d) = lists.First(*p.field(d), thinRows/2) }

// head copies the first n of a list, so that they can be changed.
func head[T any](list []T, n int) []T { return slices.Clone(list[:min(len(list), n)]) }
