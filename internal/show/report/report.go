// Package report writes the post-mortem of a period, as Markdown, HTML or JSON.
package report

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/export"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// A report of any length holds this much, and says what it left out.
const (
	maxFindings = 200
	maxDetailed = 30 // findings with a section of their own, incidents first
	maxEvents   = 1000
	maxRuns     = 100
	maxNodes    = 100
	maxDamage   = 10
	maxKinds    = 9 // of finding, in the row of one mark

	// maxZoom is the longest finding that gets charts of its own, which take a second reading.
	maxZoom = 2 * time.Hour
)

// ErrNoFrames means that the period holds nothing to report on.
var ErrNoFrames = errors.New("no frame in the period")

// Options say what to report on.
type Options struct {
	Name     string
	Interval time.Duration
	From, To time.Time
	Printer  text.Printer
	// Frames reads a period. Its errors are listed in the report, and reading goes on.
	Frames func(from, to time.Time) iter.Seq2[triage.Frame, error]
}

// Report is what happened in a period, ready to be written.
type Report struct {
	Options
	frames        int
	last          time.Time
	times         export.StateTimes
	plot          *plot
	zooms         map[*export.Episode]*plot
	episodes      export.Episodes
	events        []triage.Event
	droppedEvents int
	cured         []*cureRun
	lastState     triage.State
	runs          []*markedRun
	nodes         []triage.Node
	gaps          map[triage.Evidence]*gapTime
	damage        []error
	advice        *triage.Advice // the latest
}

// markedRun is the stretch that begins at a mark.
type markedRun struct {
	label    string
	from, to time.Time
	extremes export.Extremes
	kinds    []triage.Kind
}

// gapTime is how long a kind of evidence was missing, with the latest reason.
type gapTime struct {
	gap  triage.Gap
	time time.Duration
	last time.Time
}

// New reads the period, in bounded memory.
func New(ctx context.Context, o Options) (*Report, error) {
	r := &Report{
		Options: o, times: export.StateTimes{}, plot: newPlot(o.From, o.To, o.Interval), zooms: map[*export.Episode]*plot{},
		episodes: export.Episodes{Limit: maxFindings}, gaps: map[triage.Evidence]*gapTime{},
	}
	for f, err := range o.Frames(o.From, o.To) {
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err == nil:
			r.add(&f)
		case len(r.damage) < maxDamage:
			r.damage = append(r.damage, err)
		}
	}
	if r.frames == 0 && len(r.damage) > 0 {
		return nil, r.damage[0]
	}
	if r.frames == 0 {
		return nil, ErrNoFrames
	}
	slices.SortStableFunc(r.events, func(a, b triage.Event) int { return a.At.Compare(b.At) })
	r.cured = r.cureRuns()
	return r, nil
}

// Damage lists what could not be read.
func (r *Report) Damage() []error { return r.damage }

func (r *Report) add(f *triage.Frame) {
	totals := f.Sample.Totals()
	span := min(f.Sample.Span, 3*r.Interval)
	if gap := f.Sample.At.Sub(r.last); r.frames == 0 || gap > 3*r.Interval+time.Minute {
		r.episodes.Add(&triage.Frame{}, &totals) // close the open findings: nobody saw how they ended
	}
	// The findings are what names keys, and a quiet history keeps few families.
	if learned := f.Sample.Patterns(); learned != nil && len(f.Verdict.Findings) > 0 {
		r.Printer.Families = learned
	}
	r.advice = cmp.Or(f.Advice, r.advice)
	r.frames++
	r.last, r.lastState = f.Sample.At, f.Verdict.State
	r.times[f.Verdict.State] += span
	r.plot.add(f, &totals)
	r.episodes.Add(f, &totals)
	for _, e := range f.Events {
		r.addEvent(e)
	}
	if len(r.runs) > 0 {
		r.runs[len(r.runs)-1].add(f, &totals)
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
		if n := len(r.runs); n > 0 {
			r.runs[n-1].to = e.At
		}
		r.runs = append(r.runs[max(0, len(r.runs)+1-maxRuns):], &markedRun{label: e.Label, from: e.At, to: e.At})
	}
	if len(r.events) >= maxEvents {
		// Drop the oldest event that matters least: the operator's own are kept longest, then those of findings.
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

func (l *markedRun) add(f *triage.Frame, totals *triage.Metrics) {
	l.to = f.Sample.At
	l.extremes.Add(totals)
	for _, found := range f.Verdict.Findings {
		if !slices.Contains(l.kinds, found.Kind) && len(l.kinds) < maxKinds {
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
	if len(r.nodes) < maxNodes {
		r.nodes = append(r.nodes, *n)
	}
}

func (r *Report) addGap(g triage.Gap, span time.Duration) {
	l := r.gaps[g.Evidence]
	if l == nil {
		if !slices.Contains(triage.UsualEvidence(), g.Evidence) {
			return
		}
		l = &gapTime{}
		r.gaps[g.Evidence] = l
	}
	if !l.last.Equal(r.last) {
		l.gap, l.time, l.last = g, l.time+span, r.last
	}
}

// lastingGaps leaves out a poll or two without evidence, which is how every run begins.
func (r *Report) lastingGaps() (gaps []*gapTime) {
	for _, evidence := range triage.UsualEvidence() {
		if l := r.gaps[evidence]; l != nil && l.time > 2*r.Interval {
			gaps = append(gaps, l)
		}
	}
	return gaps
}

// detailed returns the findings that get a section, in the order of time.
func (r *Report) detailed() []*export.Episode {
	chosen := slices.Clone(r.episodes.List)
	slices.SortStableFunc(chosen, func(a, b *export.Episode) int {
		return slices.Index(export.States, a.Worst.Severity()) - slices.Index(export.States, b.Worst.Severity())
	})
	chosen = chosen[:min(len(chosen), maxDetailed)]
	return slices.DeleteFunc(slices.Clone(r.episodes.List), func(ep *export.Episode) bool { return !slices.Contains(chosen, ep) })
}

// zoom reads the time around each finding again, where the overview is too coarse to show it.
func (r *Report) zoom(ctx context.Context) error {
	for _, ep := range r.detailed() {
		margin := max(30*r.Interval, ep.To.Sub(ep.From)/2)
		from, to := ep.From.Add(-margin), ep.To.Add(margin)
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
