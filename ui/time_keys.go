package ui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

var windows = []time.Duration{time.Minute, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 6 * time.Hour, 24 * time.Hour}

// window is the charts' range. Until the operator chooses, it grows with the history, up to five minutes.
func (m *model) window() time.Duration {
	if m.zoom > 0 {
		return m.zoom
	}
	if m.live.History == nil {
		return windows[0]
	}
	from, _ := m.live.History.Span()
	kept := m.live.Frame.Sample.At.Sub(from)
	for _, w := range windows {
		if w >= 30*m.live.Interval && (kept <= w*3/2 || w >= 5*time.Minute) {
			return w
		}
	}
	return windows[len(windows)-1]
}

func (m *model) zoomBy(steps int) {
	m.zoom = windows[grid.Clamp(slices.Index(windows, m.window())+steps, 0, len(windows)-1)]
}

func (m *model) pause(string) {
	switch {
	case m.Player != nil:
		m.Player.Pause(!m.Player.Playback().Paused)
	case m.paused != nil:
		m.paused = nil
	case m.live.History != nil:
		m.paused = m.live
	}
}

// stride is how far an arrow moves: a poll on the close ranges, more on the wide ones, and a tenth of the range with Shift.
func (m *model) stride(key string) time.Duration {
	step := m.window() / 300
	if strings.Contains(key, "+") {
		step = m.window() / 10
	}
	return max(step, m.live.Interval, time.Millisecond)
}

// step pauses, and shows an earlier or a later moment. Past the newest it is live again.
func (m *model) step(key string) {
	history := m.live.History
	if history == nil || m.paused == nil && direction(key) > 0 {
		return
	}
	m.zoom = m.window()
	oldest, newest := history.Span()
	at, stride := m.shown().Frame.Sample.At, m.stride(key)
	// Polls are not evenly spaced, and old ones are kept coarsely, so the step doubles until it reaches another one.
	for by := stride; ; by *= 2 {
		target := at.Add(time.Duration(direction(key))*by + m.live.Interval/2)
		if target.Before(oldest) {
			target = oldest
		}
		frame, totals, ok := history.FrameAt(target)
		switch {
		case direction(key) > 0 && target.After(newest.Add(m.live.Interval)):
			m.paused = nil
			return
		case ok && !frame.Sample.At.Equal(at):
			m.paused = asOf(m.live, frame, totals)
			return
		case target.Equal(oldest) || by > 48*time.Hour:
			m.paused = m.shown()
			m.tell(triage.M("screen.oldest"))
			return
		}
	}
}

// asOf is the snapshot as it stood at an earlier frame.
func asOf(live *triage.Snapshot, frame triage.Frame, totals triage.Metrics) *triage.Snapshot {
	at := frame.Sample.At
	then := *live
	then.Frame, then.Totals, then.Detail = frame, totals, triage.Detail{}
	if frame.Sample.Detail != nil {
		then.Detail = *frame.Sample.Detail
	}
	if survey := live.Detail.Survey; survey != nil && !survey.At.After(at) {
		then.Detail.Survey = cmp.Or(then.Detail.Survey, survey)
	}
	then.Detail = then.Detail.WithLogsUntil(&live.Detail, at)
	then.Events = until(live.Events, at, func(e triage.Event) time.Time { return e.At })
	then.Past = slices.DeleteFunc(until(live.Past, at, func(e triage.Episode) time.Time { return e.End }), func(e triage.Episode) bool {
		return slices.ContainsFunc(frame.Verdict.Findings, func(f triage.Finding) bool { return f.ID == e.Finding.ID })
	})
	return &then
}

func until[T any](items []T, at time.Time, when func(T) time.Time) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return when(item).After(at) })
}

// seek moves a replay by a twelfth of the charts' range, or by all of it with Shift.
func (m *model) seek(key string) {
	m.zoom = m.window()
	by := m.zoom / 12
	if strings.Contains(key, "+") {
		by = m.zoom
	}
	m.Player.Seek(m.Player.Playback().At.Add(time.Duration(direction(key)) * by))
}

func (m *model) changeSpeed(key string) {
	speeds := []float64{0.25, 0.5, 1, 2, 4, 8, 16, 60, 300}
	at, _ := slices.BinarySearch(speeds, m.Player.Playback().Speed)
	m.Player.SetSpeed(speeds[grid.Clamp(at+direction(key), 0, len(speeds)-1)])
}
