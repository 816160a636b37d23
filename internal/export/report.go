package export

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/text"
	"github.com/cachetriage/cachetriage/internal/triage"
)

// A report of any length holds this much, and says what it left out.
const (
	reportFindings = 200
	reportDetailed = 30 // findings with a section of their own, incidents first
	reportEvents   = 1000
	reportLaps     = 100
	reportNodes    = 100
	reportFaults   = 10

	// maxZoom is the longest finding that gets charts of its own, which take a second reading.
	maxZoom = 2 * time.Hour
)

// ErrNoFrames means that the period holds nothing to report on.
var ErrNoFrames = errors.New("no frame in the period")

// ReportOptions say what to report on.
type ReportOptions struct {
	Name     string
	Interval time.Duration
	From, To time.Time
	Printer  text.Printer
	// Frames reads a period. Its errors are listed in the report, and reading goes on.
	Frames func(from, to time.Time) iter.Seq2[triage.Frame, error]
}

// Report is what happened in a period, ready to be written.
type Report struct {
	ReportOptions
	frames        int
	last          time.Time
	times         stateTimes
	plot          *plot
	zooms         map[*episode]*plot
	episodes      episodes
	events        []triage.Event
	droppedEvents int
	laps          []*lap
	nodes         []triage.Node
	gaps          map[triage.Sight]*lack
	faults        []error
}

// lap is the stretch that begins at a mark.
type lap struct {
	label    string
	from, to time.Time
	extremes extremes
	kinds    []triage.Kind
}

// lack is how long a kind of evidence was missing, with the latest reason.
type lack struct {
	gap  triage.Gap
	time time.Duration
	last time.Time
}

// NewReport reads the period, in bounded memory.
func NewReport(ctx context.Context, o ReportOptions) (*Report, error) {
	r := &Report{
		ReportOptions: o, times: stateTimes{}, plot: newPlot(o.From, o.To, o.Interval), zooms: map[*episode]*plot{},
		episodes: episodes{limit: reportFindings}, gaps: map[triage.Sight]*lack{},
	}
	for f, err := range o.Frames(o.From, o.To) {
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err == nil:
			r.add(&f)
		case len(r.faults) < reportFaults:
			r.faults = append(r.faults, err)
		}
	}
	if r.frames == 0 && len(r.faults) > 0 {
		return nil, r.faults[0]
	}
	if r.frames == 0 {
		return nil, ErrNoFrames
	}
	slices.SortStableFunc(r.events, func(a, b triage.Event) int { return a.At.Compare(b.At) })
	return r, nil
}

// Faults lists what could not be read.
func (r *Report) Faults() []error { return r.faults }

func (r *Report) add(f *triage.Frame) {
	totals := f.Sample.Totals()
	span := min(f.Sample.Span, 3*r.Interval)
	if gap := f.Sample.At.Sub(r.last); r.frames == 0 || gap > 3*r.Interval+time.Minute {
		r.episodes.add(&triage.Frame{}, &totals) // nobody saw how those that were open ended
	}
	r.frames++
	r.last = f.Sample.At
	r.times[f.Verdict.State] += span
	r.plot.add(f, &totals)
	r.episodes.add(f, &totals)
	for _, e := range f.Events {
		r.addEvent(e)
	}
	if len(r.laps) > 0 {
		r.laps[len(r.laps)-1].add(f, &totals)
	}
	for i := range f.Sample.Nodes {
		r.addNode(&f.Sample.Nodes[i])
	}
	for _, g := range f.Sample.Missing {
		r.addGap(g, span)
	}
}

func (r *Report) addEvent(e triage.Event) {
	if e.Kind == triage.Marked {
		if n := len(r.laps); n > 0 {
			r.laps[n-1].to = e.At
		}
		r.laps = append(r.laps[max(0, len(r.laps)+1-reportLaps):], &lap{label: e.Label, from: e.At, to: e.At})
	}
	if len(r.events) >= reportEvents {
		// What the operator did goes last, and findings just before.
		drop := slices.IndexFunc(r.events, func(e triage.Event) bool { return e.Finding == "" && !byHand(e) })
		if drop < 0 {
			drop = max(0, slices.IndexFunc(r.events, func(e triage.Event) bool { return !byHand(e) }))
		}
		r.events = slices.Delete(r.events, drop, drop+1)
		r.droppedEvents++
	}
	r.events = append(r.events, e)
}

func byHand(e triage.Event) bool { return e.Kind == triage.Marked || isCure(e) }

func isCure(e triage.Event) bool { return e.Kind == triage.Cured || e.Kind == triage.Proved }

func (l *lap) add(f *triage.Frame, totals *triage.Metrics) {
	l.to = f.Sample.At
	l.extremes.add(totals)
	for _, found := range f.Verdict.Findings {
		if !slices.Contains(l.kinds, found.Kind) && len(l.kinds) < len(findingClasses) {
			l.kinds = append(l.kinds, found.Kind)
		}
	}
}

func (r *Report) addNode(n *triage.Node) {
	for i := range r.nodes {
		if known := &r.nodes[i]; known.Addr == n.Addr && known.Source == n.Source {
			if n.Product != "" {
				known.Product = n.Product
			}
			return
		}
	}
	if len(r.nodes) < reportNodes {
		r.nodes = append(r.nodes, *n)
	}
}

func (r *Report) addGap(g triage.Gap, span time.Duration) {
	l := r.gaps[g.Sight]
	if l == nil {
		if !slices.Contains(triage.Sights(), g.Sight) {
			return
		}
		l = &lack{}
		r.gaps[g.Sight] = l
	}
	if !l.last.Equal(r.last) {
		l.gap, l.time, l.last = g, l.time+span, r.last
	}
}

// detailed returns the findings that get a section, in the order of time.
func (r *Report) detailed() []*episode {
	chosen := slices.Clone(r.episodes.list)
	slices.SortStableFunc(chosen, func(a, b *episode) int { return int(one(b.worst.Felt) - one(a.worst.Felt)) })
	chosen = chosen[:min(len(chosen), reportDetailed)]
	return slices.DeleteFunc(slices.Clone(r.episodes.list), func(ep *episode) bool { return !slices.Contains(chosen, ep) })
}

// zoom reads the time around each finding again, where the overview is too coarse to show it.
func (r *Report) zoom(ctx context.Context) error {
	for _, ep := range r.detailed() {
		margin := max(30*r.Interval, ep.to.Sub(ep.from)/2)
		from, to := ep.from.Add(-margin), ep.to.Add(margin)
		if span := to.Sub(from); span > 2*maxZoom || span > r.To.Sub(r.From)/2 {
			continue
		}
		from, to = laterOf(from, r.From), earlierOf(to, r.To)
		p := newPlot(from, to, r.Interval)
		for f, err := range r.Frames(from, to) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err == nil { // the first reading has listed the errors
				totals := f.Sample.Totals()
				p.add(&f, &totals)
			}
		}
		r.zooms[ep] = p
	}
	return nil
}

func laterOf(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func earlierOf(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
