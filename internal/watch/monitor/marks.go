package monitor

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// maxLaps bounds the finished laps; the oldest are dropped.
const maxLaps = 32

// laps sums up the stretches between marks. What came before the first mark is no lap.
type laps struct {
	done    []triage.Lap
	running *triage.Lap
	counts  [triage.NumMetrics]float64
}

func (l *laps) mark(label string, at time.Time) {
	if l.running != nil {
		l.running.To = at
		l.done = appendBounded(l.done, maxLaps, *l.running)
	}
	*l = laps{done: l.done, running: &triage.Lap{Label: label, From: at, To: at}}
}

func (l *laps) add(f *triage.Frame, totals *triage.Metrics) {
	lap := l.running
	if lap == nil {
		return
	}
	if f.Sample.At.After(lap.To) {
		lap.To = f.Sample.At
	}
	for m, v := range totals {
		if v.OK {
			l.counts[m]++
			lap.Mean[m] = triage.Of(lap.Mean[m].V + (v.V-lap.Mean[m].V)/l.counts[m])
			lap.Max[m] = triage.Of(max(lap.Max[m].Or(v.V), v.V))
		}
	}
	for i := range f.Verdict.Findings {
		if kind := f.Verdict.Findings[i].Kind; !slices.Contains(lap.Findings, kind) {
			lap.Findings = append(lap.Findings, kind)
		}
	}
}

func (l *laps) list() []triage.Lap {
	if l.running == nil {
		return nil
	}
	return append(slices.Clip(l.done), *l.running)
}
