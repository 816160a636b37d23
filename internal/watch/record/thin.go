package record

import (
	"math"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// holdBack delays quiet frames, so that the seconds which led to a finding are still whole when it opens.
	holdBack = 3 * time.Second
	// Frames stay whole this long after a finding opens or changes, or a cure is applied,
	wholeDuring = 5 * time.Minute
	// and this long after the last finding closes.
	wholeAfter = 30 * time.Second

	// A quiet history has keys and statements this often, and this many of each.
	detailEvery = time.Minute
	detailRows  = 8
	usualEvery  = 10 * time.Second
)

// thinner turns frames into those of the history: whole around findings, and otherwise rounded and mostly without detail.
type thinner struct {
	held       []triage.Frame // holdBack's worth at most
	out        []triage.Frame
	wholeUntil time.Time

	detail   triage.Detail // the latest of each part since detail was last kept
	detailAt time.Time
	usual    triage.Metrics
	usualAt  time.Time
}

// add returns the frames that are ready to be written. They are good until the next call.
func (t *thinner) add(f triage.Frame) []triage.Frame {
	now := f.Sample.At
	t.held = append(t.held, f)
	if t.wantsWhole(f) {
		t.out = append(t.out[:0], t.held...)
		t.held, t.detail = slices.Delete(t.held, 0, len(t.held)), triage.Detail{}
		return t.out
	}
	if len(f.Events) > 0 || f.Sample.Span >= holdBack {
		return t.drain()
	}
	ripe := slices.IndexFunc(t.held, func(h triage.Frame) bool { return now.Sub(h.Sample.At).Abs() < holdBack-holdBack/10 })
	return t.release(ripe)
}

func (t *thinner) drain() []triage.Frame { return t.release(len(t.held)) }

func (t *thinner) release(n int) []triage.Frame {
	clear(t.out)
	t.out = t.out[:0]
	for _, f := range t.held[:n] {
		t.out = append(t.out, t.thin(f))
	}
	t.held = slices.Delete(t.held, 0, n)
	return t.out
}

func (t *thinner) wantsWhole(f triage.Frame) bool {
	now := f.Sample.At
	for _, e := range f.Events {
		if e.Kind == triage.Opened || e.Kind == triage.Changed || e.Kind == triage.Cured || e.Kind == triage.Closed {
			t.wholeUntil = now.Add(wholeDuring)
		}
	}
	// A coming wave has nothing to show until it breaks.
	limit := now.Add(wholeAfter)
	if slices.ContainsFunc(f.Verdict.Findings, func(f triage.Finding) bool { return f.Kind != triage.ExpiryWave }) {
		limit = now.Add(wholeDuring)
	}
	if t.wholeUntil.After(limit) {
		t.wholeUntil = limit
	}
	return now.Before(t.wholeUntil)
}

func (t *thinner) thin(f triage.Frame) triage.Frame {
	s, v := &f.Sample, &f.Verdict
	s.At, s.Span = s.At.Truncate(time.Millisecond), s.Span.Round(10*time.Millisecond)
	s.Nodes = slices.Clone(s.Nodes)
	for i := range s.Nodes {
		n := &s.Nodes[i]
		n.Metrics = roundMetrics(n.Metrics)
		n.Surveyed = 0 // of no use once the sample is judged
		if n.Uptime > time.Hour {
			n.Uptime = n.Uptime.Truncate(time.Minute)
		}
	}
	if s.At.Sub(t.usualAt).Abs() >= usualEvery || len(f.Events) > 0 {
		t.usual, t.usualAt = roundMetrics(v.Usual), s.At
	}
	v.Usual, v.Want = t.usual, triage.Wanted{}

	t.gather(s.Detail)
	s.Detail = nil
	if s.At.Sub(t.detailAt).Abs() >= detailEvery {
		s.Detail = digest(t.detail)
		t.detail, t.detailAt = triage.Detail{}, s.At
	}
	return f
}

func (t *thinner) gather(d *triage.Detail) {
	if d == nil {
		return
	}
	latest(&t.detail.Writes, d.Writes)
	latest(&t.detail.Misses, d.Misses)
	latest(&t.detail.Survey, d.Survey)
	latest(&t.detail.Statements, d.Statements)
	latest(&t.detail.Processes, d.Processes)
	if d.Patterns != nil {
		t.detail.Patterns = d.Patterns
	}
	t.detail.SlowRedis = first(append(t.detail.SlowRedis, d.SlowRedis...), detailRows/2)
	t.detail.SlowSQL = first(append(t.detail.SlowSQL, d.SlowSQL...), detailRows/2)
}

func latest[T any](kept **T, next *T) {
	if next != nil {
		*kept = next
	}
}

func first[T any](list []T, n int) []T { return slices.Clone(list[:min(len(list), n)]) }

// digest keeps the head of each list, rounded, and no example values.
func digest(d triage.Detail) *triage.Detail {
	if d.Writes != nil {
		w := *d.Writes
		w.Families, w.Top, w.Returns = first(w.Families, detailRows), nil, nil
		d.Writes = &w
	}
	if d.Misses != nil {
		d.Misses = &triage.KeyMisses{Span: d.Misses.Span, Families: first(d.Misses.Families, detailRows)}
		for i := range d.Misses.Families {
			d.Misses.Families[i].Examples = nil
		}
	}
	if d.Survey != nil {
		s := *d.Survey
		s.Families, s.Big = first(s.Families, detailRows), first(s.Big, detailRows/2)
		for i := range s.Families {
			f := &s.Families[i]
			f.Keys, f.NoTTL = math.Round(f.Keys), math.Round(f.NoTTL*256)/256
			f.Bytes.V = math.Round(f.Bytes.V)
			f.MinTTL, f.MedianTTL, f.MaxTTL = f.MinTTL.Round(time.Second), f.MedianTTL.Round(time.Second), f.MaxTTL.Round(time.Second)
		}
		for i := range s.Minutes {
			s.Minutes[i] = math.Round(s.Minutes[i])
		}
		d.Survey = &s
	}
	d.Patterns = slices.DeleteFunc(slices.Clone(d.Patterns), func(f keyname.Pattern) bool { return !lists(d, f.Glob) })
	if d.Statements != nil {
		s := *d.Statements
		s.List = first(s.List, detailRows)
		for i := range s.List {
			row := &s.List[i]
			row.Example, row.Calls, row.Rows = "", float64(float32(row.Calls)), float64(float32(row.Rows))
		}
		d.Statements = &s
	}
	if d.Processes != nil {
		d.Processes = &triage.Processes{Running: first(d.Processes.Running, detailRows/4), Hosts: first(d.Processes.Hosts, detailRows)}
	}
	return &d
}

func lists(d triage.Detail, pattern string) bool {
	return d.Writes != nil && slices.ContainsFunc(d.Writes.Families, func(f triage.FamilyWrites) bool { return f.Family == pattern }) ||
		d.Survey != nil && slices.ContainsFunc(d.Survey.Families, func(f triage.Family) bool { return f.Pattern == pattern })
}

// roundMetrics keeps three figures, which is all that the screen prints. Counts stay exact.
func roundMetrics(metrics triage.Metrics) triage.Metrics {
	for m := range triage.NumMetrics {
		v := &metrics[m]
		switch {
		case !v.OK || v.V == 0 || m == triage.MaxMemory:
		case m.Unit() == triage.Number && v.V == math.Trunc(v.V):
		case m.Unit() == triage.Share:
			v.V = math.Round(v.V*1e4) / 1e4
		default:
			v.V = threeFigures(v.V)
		}
	}
	return metrics
}

func threeFigures(v float64) float64 {
	places := min(2-int(math.Floor(math.Log10(math.Abs(v)))), len(scales)-1)
	if places < 0 {
		unit := math.Pow10(-places)
		return math.Round(v/unit) * unit
	}
	return math.Round(v*scales[places]) / scales[places]
}
