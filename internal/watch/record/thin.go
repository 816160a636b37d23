package record

import (
	"math"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// holdBack delays quiet frames, so that the seconds which led to a finding are still whole when it opens.
	holdBack = 3 * time.Second
	// Frames stay whole this long after a finding opens or changes, or a cure is applied,
	wholeDuring = 5 * time.Minute
	// and this long after the last finding closes.
	wholeAfter = 30 * time.Second

	// A quiet history has keys and statements this often.
	detailEvery = time.Minute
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
	advice   *triage.Advice // the latest that was kept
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

	// The advisor gives a new pointer when the advice changes, and at least once a minute.
	if f.Advice == t.advice {
		f.Advice = nil
	} else {
		t.advice = f.Advice
	}

	t.detail.Gather(s.Detail)
	s.Detail = nil
	if s.At.Sub(t.detailAt).Abs() >= detailEvery {
		s.Detail = t.detail.Thinned()
		t.detail, t.detailAt = triage.Detail{}, s.At
	}
	return f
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
