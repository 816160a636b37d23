package audit

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// PeakSpan is how far back MySQL's busiest second is looked for.
	PeakSpan = 24 * time.Hour
	// Advice that is older than adviceKeeps may have been acted on.
	adviceKeeps = 5 * time.Minute
)

// Earlier is what the history on disk adds to the few seconds that an audit watches.
type Earlier struct {
	Peak   Peak
	Advice *triage.Advice // of a watcher that runs, or has just stopped
}

// Add takes in the history's next frame.
func (e *Earlier) Add(f *triage.Frame, now time.Time) {
	age := now.Sub(f.Sample.At)
	e.Peak = e.Peak.with(f.Sample.Totals()[triage.DBReads].V, age)
	if f.Advice != nil && age < adviceKeeps {
		e.Advice = f.Advice
	}
}

// better returns whichever advice rests on more watching.
func (e *Earlier) better(own *triage.Advice) *triage.Advice {
	if own == nil || e.Advice != nil && e.Advice.Watched > own.Watched {
		return e.Advice
	}
	return own
}

// Peak is the most reads a second that MySQL was seen to serve in the last Span.
type Peak struct {
	Reads float64
	Span  time.Duration
}

func (p Peak) with(reads float64, age time.Duration) Peak {
	return Peak{max(p.Reads, reads), max(p.Span, age)}
}
