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
	// leastAbsence is how long a key must be missing for anyone to be expected to name it meanwhile.
	leastAbsence = 2 * time.Second
)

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

	// The rest is judged only in a Strict run.

	// Overcalls are the database and load findings that no fault explains and no neighbour allows.
	Overcalls []Alarm
	// Harmless are the findings that were incidents while nothing suffered.
	Harmless []Alarm
	Innocent []Name
	// Level says that the usual reads held still, and Replica that the unwatched one was pointed out.
	Level, Replica Mark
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
	// KeyInTime says that the key was named while it was still missing. Paged says that grave harm was an incident.
	KeyInTime, Paged Mark
	// These say that the finding gave what the fields of Fault of the same names hold.
	Stampedes, Error, Client, Lifetime Mark
	// Findings has the first title of each id that the trouble got, in a Strict run.
	Findings []string

	// Named says that the right kind came at all, after Delay. It was gone Clear after the recovery.
	Named        bool
	Delay, Clear time.Duration
	// Said is what the findings of the right kind were called, in order.
	Said []string
}

// Alarm is a finding that is a mistake.
type Alarm struct {
	ID, Title string
	At        time.Duration // since the disturbance began; negative in the calm before it
}

// Judge scores the verdicts in the frames.
func Judge(truth Truth, frames []triage.Frame) Result {
	r := Result{Truth: truth, Invented: truth.invented(frames), Level: truth.levelMark(frames), Replica: truth.replicaMark(frames)}
	if len(frames) > 0 {
		r.Watched = frames[len(frames)-1].Sample.At.Sub(frames[0].Sample.At)
	}
	all := episodes(frames, truth.Lags)
	// right are the sightings of each fault's own kind, and about are all those of the same trouble.
	right, about := make([][]sighting, len(truth.Faults)), make([][]sighting, len(truth.Faults))
	for _, e := range all {
		first := e[0]
		due := truth.faultOfKind(first)
		trouble := truth.troubleBehind(first, all)
		switch {
		case due >= 0:
			right[due], about[due] = append(right[due], e...), append(about[due], e...)
		case first.Kind == triage.ExpiryWave && truth.waveAt(first.at):
		case first.Kind == triage.Load && truth.Loaded:
		case first.Kind == triage.Load && len(truth.atWork(first.at)) > 0:
			r.noteInnocent(truth.innocentInNeighboursLoad(e))
		case trouble >= 0:
			about[trouble] = append(about[trouble], e...)
		case IsCacheFault(first.Kind):
			r.FalseAlarms = append(r.FalseAlarms, truth.alarm(first))
		case truth.Strict && first.Kind != triage.ExpiryWave:
			r.Overcalls = append(r.Overcalls, truth.alarm(first))
		default:
			r.Strays = append(r.Strays, truth.alarm(first))
		}
	}
	for i, f := range truth.Faults {
		slices.SortStableFunc(right[i], func(a, b sighting) int { return a.at.Compare(b.at) })
		o := f.judge(right[i], truth.Launch)
		if o.Cause == Wrong && f.OrNoCalm && f.saidNoCalm(frames, truth.Launch) {
			o = Outcome{Fault: f, Kind: Right, Cause: Right}
		}
		if truth.Strict {
			o.Findings, o.Paged = titlesByID(about[i]), truth.pagedMark(f, about[i])
			r.noteInnocent(truth.innocentIn(f, about[i]))
		}
		r.Faults = append(r.Faults, o)
	}
	if truth.Strict {
		r.Harmless = truth.harmless(all)
	}
	return r
}

// IsCacheFault reports whether the kind puts the blame on the cache.
func IsCacheFault(kind triage.Kind) bool {
	return kind == triage.Penetration || kind == triage.Breakdown || kind == triage.Avalanche
}

func (t Truth) alarm(s sighting) Alarm {
	return Alarm{ID: s.ID, Title: title(s.Finding), At: s.at.Sub(t.Played)}
}

// faultOfKind returns the fault whose due finding opens so, or -1.
func (t Truth) faultOfKind(first sighting) int {
	if i := slices.IndexFunc(t.Faults, func(f Fault) bool { return first.Kind == f.Kind && f.spans(first.at, t.Launch) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(t.Faults, func(f Fault) bool { return first.Kind == f.OrKind && f.spans(first.at, t.Launch) })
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
	state   triage.State
}

// episodes gathers each finding's unbroken run of frames as one kind, in the order of their opening.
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
			s := sighting{Finding: f, at: shown(i), episode: n, state: frame.Verdict.State}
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

// spans reports whether a finding that opens then can be about this fault. One that opened before
// the onset is a false alarm, however right it later becomes.
func (f Fault) spans(opened, launch time.Time) bool {
	return !opened.Before(f.start(launch).Add(-slack)) && (f.Recovery.IsZero() || opened.Before(f.Recovery.Add(f.Allowed.duration())))
}

func (f Fault) judge(seen []sighting, launch time.Time) Outcome {
	start := f.start(launch)
	ever := func(holds func(sighting) bool) bool { return slices.ContainsFunc(seen, holds) }
	inTime := func(s sighting) bool { return s.at.Sub(start) <= f.Allowed.duration() }
	namesKey := func(s sighting) bool { return len(s.Keys) > 0 && s.Keys[0] == string(f.Key) }
	otherKind := ever(func(s sighting) bool { return s.Kind == f.OrKind })
	o := Outcome{
		Fault: f,
		Named: len(seen) > 0,
		Kind:  mark(true, ever(inTime)),
		Cause: mark(true, ever(func(s sighting) bool { return inTime(s) && f.causedAs(s.Finding) })),
		// The last word counts, since it chooses the cure.
		Variant: mark(f.Variant != "" && !otherKind && f.Lifetime == 0, f.lastVariant(seen) == f.Variant),
		Key:     mark(f.Key != "", ever(namesKey)),
		Family:  f.familyMark(seen),
		IDs:     f.idsMark(seen),
		Query:   mark(f.Table != "", ever(func(s sighting) bool { return slices.ContainsFunc(s.Queries, f.readBy) })),
		Earlier: mark(f.Onset.Before(launch) && f.Kind != triage.ExpiryWave, ever(func(s sighting) bool { return s.Earlier })),
	}
	o.KeyInTime = mark(f.Key != "" && f.Refilled.Sub(start) >= leastAbsence, ever(func(s sighting) bool { return namesKey(s) && !s.at.After(f.Refilled) }))
	f.judgeWords(&o, seen)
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
	switch {
	case found.Kind == f.OrKind:
		return true
	case f.Lifetime > 0:
		return found.Cause != triage.MassExpiry
	case (f.Kind == triage.Avalanche || f.Kind == triage.Load) && f.Cause == "":
		return found.Variant == f.Variant
	default:
		return found.Cause == f.Cause
	}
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
