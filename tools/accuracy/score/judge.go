package score

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// clearWithin is how long a finding may outlast its fault.
	clearWithin = 10 * time.Second
	// slack allows for a poll that straddles the onset.
	slack = 250 * time.Millisecond
)

// Detector is what is being judged.
type Detector interface {
	Step(triage.Sample) triage.Verdict
}

// Redetect returns the frames with the verdicts of a fresh detector in place of the recorded ones.
// It sees only the evidence that the recording detector asked for.
func Redetect(frames []triage.Frame, d Detector) []triage.Frame {
	again := make([]triage.Frame, len(frames))
	for i, f := range frames {
		again[i] = triage.Frame{Sample: f.Sample, Verdict: d.Step(f.Sample)}
	}
	return again
}

// WithoutMissEvents returns the frames as a Redis with its default settings would have given them.
func WithoutMissEvents(frames []triage.Frame) []triage.Frame {
	frames = slices.Clone(frames)
	for i := range frames {
		s := &frames[i].Sample
		if s.Detail != nil {
			detail := *s.Detail
			detail.Misses, s.Detail = nil, &detail
		}
		s.Missing = slices.DeleteFunc(slices.Clone(s.Missing), func(g triage.Gap) bool { return g.Evidence == triage.EvidenceMisses })
	}
	return frames
}

// Mark is the outcome of one check.
type Mark uint8

// The marks.
const (
	NotAsked Mark = iota
	Right
	Wrong
)

func mark(asked, right bool) Mark {
	switch {
	case !asked:
		return NotAsked
	case right:
		return Right
	default:
		return Wrong
	}
}

// Result is the judgement of one run.
type Result struct {
	Truth  Truth
	Faults []Outcome
	// FalseAlarms are findings of a cache fault that was not there. Strays are findings of the other kinds.
	FalseAlarms, Strays []Alarm
	// Invented are keys that were named and never existed.
	Invented []string
	Watched  time.Duration
}

// Outcome is how one fault was met.
type Outcome struct {
	Fault Fault
	// Kind and Cause must be right within the time allowed. Cause is right only with Kind, and follows it
	// for a fault that has none. The variant of an avalanche or a load stands in for a missing cause.
	Kind, Cause Mark
	// The details may come at any time before the finding closes.
	Variant, Key, Family, Query, IDs, Earlier Mark
	// Held says that one finding stayed open for as long as the fault was at full strength.
	Held    Mark
	Cleared Mark

	// Named says that the right kind came at all, after Delay. It was gone Clear after the recovery.
	Named        bool
	Delay, Clear time.Duration
	// Said is what the findings of the right kind were called, in order.
	Said []string
}

// Alarm is a finding that matches no fault.
type Alarm struct {
	Title string
	At    time.Duration // since the disturbance began; negative in the calm before it
}

// Judge scores the verdicts in the frames.
func Judge(truth Truth, frames []triage.Frame) Result {
	r := Result{Truth: truth, Invented: truth.invented(frames)}
	if len(frames) > 0 {
		r.Watched = frames[len(frames)-1].Sample.At.Sub(frames[0].Sample.At)
	}
	sightings := make([][]sighting, len(truth.Faults))
	for _, e := range episodes(frames, truth.Lags) {
		first := e[0]
		i := slices.IndexFunc(truth.Faults, func(f Fault) bool { return f.explains(first, truth.Launch) })
		alarm := Alarm{Title: title(first.Finding), At: first.at.Sub(truth.Played)}
		switch {
		case i >= 0:
			sightings[i] = append(sightings[i], e...)
		case first.Kind == triage.ExpiryWave && truth.waveAt(first.at):
		case first.Kind == triage.Load && truth.Loaded:
		case first.Kind == triage.ExpiryWave, first.Kind == triage.Database, first.Kind == triage.Load:
			r.Strays = append(r.Strays, alarm)
		default:
			r.FalseAlarms = append(r.FalseAlarms, alarm)
		}
	}
	for i, f := range truth.Faults {
		slices.SortStableFunc(sightings[i], func(a, b sighting) int { return a.at.Compare(b.at) })
		r.Faults = append(r.Faults, f.judge(sightings[i], truth.Launch))
	}
	return r
}

// waveAt reports whether a wave really is coming. Keys that were lost together are refilled together, and so expire together.
func (t Truth) waveAt(when time.Time) bool {
	return t.WaveLoaded || slices.ContainsFunc(t.Faults, func(f Fault) bool {
		return f.Kind == triage.Avalanche && f.Cause != "" && when.After(f.Onset)
	})
}

// sighting is a finding in one frame.
type sighting struct {
	triage.Finding
	at      time.Time
	next    time.Time // of the frame after; zero at the end of the run
	episode int
}

// episodes gathers each finding's unbroken run of frames, in the order of their opening.
func episodes(frames []triage.Frame, lags map[int]Seconds) [][]sighting {
	shown := func(i int) time.Time { return frames[i].Sample.At.Add(lags[i].duration()) }
	var all [][]sighting
	var open map[string]int
	for i, frame := range frames {
		still := map[string]int{}
		for _, f := range frame.Verdict.Findings {
			id := string(f.Kind) + " " + f.ID
			n, ok := open[id]
			if !ok {
				n, all = len(all), append(all, nil)
			}
			s := sighting{Finding: f, at: shown(i), episode: n}
			if i+1 < len(frames) {
				s.next = shown(i + 1)
			}
			still[id], all[n] = n, append(all[n], s)
		}
		open = still
	}
	return all
}

func (f Fault) start(launch time.Time) time.Time {
	if f.Onset.Before(launch) {
		return launch
	}
	return f.Onset
}

// explains reports whether a finding that opens so is about this fault. One that opened before
// the onset is a false alarm, however right it later becomes.
func (f Fault) explains(first sighting, launch time.Time) bool {
	return first.Kind == f.Kind && !first.at.Before(f.start(launch).Add(-slack)) &&
		(f.Recovery.IsZero() || first.at.Before(f.Recovery.Add(f.Allowed.duration())))
}

func (f Fault) judge(seen []sighting, launch time.Time) Outcome {
	start := f.start(launch)
	ever := func(holds func(sighting) bool) bool { return slices.ContainsFunc(seen, holds) }
	inTime := func(s sighting) bool { return s.at.Sub(start) <= f.Allowed.duration() }
	o := Outcome{
		Fault: f,
		Named: len(seen) > 0,
		Kind:  mark(true, ever(inTime)),
		Cause: mark(true, ever(func(s sighting) bool { return inTime(s) && f.causedAs(s.Finding) })),
		// The last word counts, since it chooses the cure.
		Variant: mark(f.Variant != "", f.lastVariant(seen) == f.Variant),
		Key:     mark(f.Key != "", ever(func(s sighting) bool { return len(s.Keys) > 0 && s.Keys[0] == string(f.Key) })),
		Family:  f.familyMark(seen),
		IDs:     f.idsMark(seen),
		Query:   mark(f.Table != "", ever(func(s sighting) bool { return slices.ContainsFunc(s.Queries, f.readBy) })),
		Earlier: mark(f.Onset.Before(launch) && f.Kind != triage.ExpiryWave, ever(func(s sighting) bool { return s.Earlier })),
	}
	if !o.Named {
		return o
	}
	for _, s := range seen {
		o.Said = append(o.Said, title(s.Finding))
	}
	o.Said = slices.Compact(o.Said)
	first, last := seen[0], seen[len(seen)-1]
	o.Delay = max(0, first.at.Sub(start))
	o.Held = mark(!f.Remedy.IsZero(), ever(func(s sighting) bool {
		return s.episode == first.episode && (s.next.IsZero() || s.next.After(f.Remedy))
	}))
	if !f.Recovery.IsZero() {
		gone := last.next
		if gone.IsZero() {
			gone = last.at
		}
		o.Clear = max(0, gone.Sub(f.Recovery))
		o.Cleared = mark(true, !last.next.IsZero() && o.Clear <= clearWithin)
	}
	return o
}

func (f Fault) causedAs(found triage.Finding) bool {
	if (f.Kind == triage.Avalanche || f.Kind == triage.Load) && f.Cause == "" {
		return found.Variant == f.Variant
	}
	return found.Cause == f.Cause
}

func (f Fault) lastVariant(seen []sighting) (variant triage.Variant) {
	for _, s := range seen {
		if s.Variant != "" && (variant == "" || f.Remedy.IsZero() || s.at.Before(f.Remedy)) {
			variant = s.Variant
		}
	}
	return variant
}

func title(f triage.Finding) string {
	parts := slices.DeleteFunc([]string{string(f.Kind), string(f.Cause), string(f.Variant)}, func(s string) bool { return s == "" })
	if len(f.Keys) > 0 {
		return fmt.Sprintf("%s %+q", strings.Join(parts, "/"), f.Keys[0])
	}
	return strings.Join(parts, "/")
}

// Failures lists the missed targets: kind and cause in time, the key, clearing, no false alarm and no invented key.
func (r Result) Failures() []string {
	var list []string
	for _, o := range r.Faults {
		want := title(triage.Finding{Kind: o.Fault.Kind, Cause: o.Fault.Cause, Variant: o.Fault.Variant})
		switch {
		case !o.Named:
			list = append(list, want+" missed")
			continue
		case o.Kind == Wrong:
			list = append(list, fmt.Sprintf("%s late: %.1f s of %.0f", want, o.Delay.Seconds(), o.Fault.Allowed))
		case o.Cause == Wrong:
			list = append(list, fmt.Sprintf("%s: cause not right in time, said %s", want, strings.Join(o.Said, ", then ")))
		}
		if o.Key == Wrong {
			list = append(list, want+": key not named")
		}
		if o.Cleared == Wrong {
			list = append(list, fmt.Sprintf("%s: still open %.1f s after recovery", want, o.Clear.Seconds()))
		}
	}
	for _, a := range r.FalseAlarms {
		list = append(list, fmt.Sprintf("false %s at %+.1f s", a.Title, a.At.Seconds()))
	}
	for _, key := range r.Invented {
		list = append(list, fmt.Sprintf("named %+q, which never existed", key))
	}
	return list
}

// Flaws lists the lesser mistakes: a detail that is wrong or missing, a finding that flickers, a stray one.
func (r Result) Flaws() []string {
	var list []string
	for _, o := range r.Faults {
		for _, check := range []struct {
			mark Mark
			flaw string
		}{
			{o.Variant, "variant is not " + string(o.Fault.Variant)},
			{o.Family, "family wrong or not named"},
			{o.IDs, "ids named that nobody asked for"},
			{o.Query, "query not named"},
			{o.Earlier, "not said to have begun earlier"},
			{o.Held, "closed while the fault went on"},
		} {
			if o.Named && check.mark == Wrong {
				list = append(list, string(o.Fault.Kind)+": "+check.flaw)
			}
		}
	}
	for _, a := range r.Strays {
		list = append(list, fmt.Sprintf("stray %s at %+.1f s", a.Title, a.At.Seconds()))
	}
	return list
}
