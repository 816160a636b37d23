package proof

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// maxPolls are kept; a proof that needs more gathers them as they come.
const maxPolls = 64

// Poll is what the cures need of a frame.
type Poll struct {
	at       time.Time
	span     time.Duration
	totals   triage.Metrics
	Verdict  triage.Verdict
	NoRedis  bool             // no node answers
	MostRead []triage.ReadKey // while commands are sampled
}

// Finding returns the open finding with this id.
func (p Poll) Finding(id string) (triage.Finding, bool) {
	i := slices.IndexFunc(p.Verdict.Findings, func(f triage.Finding) bool { return f.ID == id })
	if i < 0 {
		return triage.Finding{}, false
	}
	return p.Verdict.Findings[i], true
}

// Frames is the latest of what the dashboard has seen.
type Frames struct {
	mu       sync.Mutex
	polls    []Poll
	preview  Poll
	surveyed *triage.Survey
	patterns keyname.Set
	together together
	timed    timedLookups
	arrived  chan struct{} // closed by the next frame
}

func pollOf(frame triage.Frame) Poll {
	s := frame.Sample
	p := Poll{at: s.At, span: s.Span, totals: s.Totals(), Verdict: frame.Verdict}
	p.NoRedis = !slices.ContainsFunc(s.Nodes, func(n triage.Node) bool { return n.Source == triage.Redis && n.Status == triage.Up })
	if s.Detail != nil && s.Detail.Commands != nil {
		p.MostRead = s.Detail.Commands.Hot
	}
	return p
}

// Preview takes a frame that no other need follow. Plans may use it, and no proof waits for the next.
func (f *Frames) Preview(frame triage.Frame) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.preview, f.patterns = pollOf(frame), frame.Sample.Patterns()
}

// Add never waits.
func (f *Frames) Add(frame triage.Frame) {
	s := frame.Sample
	f.mu.Lock()
	defer f.mu.Unlock()
	f.polls = append(f.polls[max(0, len(f.polls)+1-maxPolls):], pollOf(frame))
	if s.Detail != nil && s.Detail.Survey != nil {
		f.surveyed = s.Detail.Survey
	}
	if learned := s.Patterns(); learned != nil {
		f.patterns = learned
	}
	f.together.add(frame)
	f.timed.add(s.Detail)
	if f.arrived != nil {
		close(f.arrived)
		f.arrived = nil
	}
}

// Recent returns the last two polls, or as many as there are.
func (f *Frames) Recent() []Poll {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.polls[max(0, len(f.polls)-2):])
}

// Latest is the preview, or else the zero poll, before the first frame.
func (f *Frames) Latest() Poll {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.polls) == 0 {
		return f.preview
	}
	return last(f.polls)
}

// Watched reports whether any frame has come.
func (f *Frames) Watched() bool { return len(f.Recent()) > 0 }

// Survey is the latest, or nil.
func (f *Frames) Survey() *triage.Survey {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.surveyed
}

// Patterns are the families learned so far, or nil.
func (f *Frames) Patterns() keyname.Set {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.patterns
}

// next waits for the first poll later than t.
func (f *Frames) next(ctx context.Context, t time.Time) (Poll, error) {
	for {
		f.mu.Lock()
		if i := slices.IndexFunc(f.polls, func(p Poll) bool { return p.at.After(t) }); i >= 0 {
			defer f.mu.Unlock()
			return f.polls[i], nil
		}
		if f.arrived == nil {
			f.arrived = make(chan struct{})
		}
		arrived := f.arrived
		f.mu.Unlock()
		select {
		case <-arrived:
		case <-ctx.Done():
			return Poll{}, ctx.Err()
		}
	}
}

// mean is a gap if no poll has the metric.
func mean(polls []Poll, m triage.Metric) triage.Value {
	var sum, n float64
	for _, p := range polls {
		if v := p.totals[m]; v.OK {
			sum, n = sum+v.V, n+1
		}
	}
	return triage.Of(sum / n)
}

func last(polls []Poll) Poll {
	if len(polls) == 0 {
		return Poll{}
	}
	return polls[len(polls)-1]
}
