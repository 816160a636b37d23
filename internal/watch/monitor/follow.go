package monitor

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// maxUpdates wait for a follower that is behind. Then the oldest are dropped, which their numbers show.
const maxUpdates = 256

// Update is one step of the live timeline, for a copy of it in another process: a frame, or an operator's event.
type Update struct {
	Number uint64 // one more than the last
	Event  *triage.Event
	Frame  *triage.Frame
	Shown  int // how many of the frame's first events came as updates of their own
}

// Recap is what a timeline remembers beside its charts and its latest frame. It may be given to Restore in pieces.
type Recap struct {
	Events []triage.Event
	Open   []triage.Finding
	Past   []triage.Episode
	Laps   []triage.Lap
	// LapCounts is how many samples are in each mean of the last lap.
	LapCounts []float64
}

// Follow returns the updates from now on, for one reader. The channel is closed when Run returns. Call it before Run.
func (m *Monitor) Follow() <-chan Update {
	m.updates = make(chan Update, maxUpdates)
	return m.updates
}

// tell numbers an update, and passes it to the follower. The caller holds mu.
func (m *Monitor) tell(u Update) {
	m.told++
	u.Number = m.told
	if m.updates != nil && !m.ended {
		offer(m.updates, u)
	}
}

// Recap returns what a copy of the timeline starts from: the recap, the charts before the latest frame, and that
// frame as an update, with all the detail that is on show. The update has no frame before the first poll.
func (m *Monitor) Recap() (Recap, *Ring, Update) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.previous.Sample.At.IsZero() {
		return Recap{}, nil, Update{}
	}
	t := m.timeline
	latest := t.frame
	latest.Sample.Detail, latest.Events = new(t.recent.Detail), nil
	recap := Recap{
		Events: slices.Clip(t.events), Open: slices.Clone(t.open), Past: slices.Clip(t.past),
		Laps: t.laps.list(), LapCounts: slices.Clone(t.laps.counts[:]),
	}
	return recap, t.ring, Update{Number: m.told, Frame: &latest}
}

// Inherit goes on from another collector's timeline: its charts, events, usual levels and open findings. Call it before Run.
func (m *Monitor) Inherit(t *Timeline) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t.name, t.interval = m.timeline.name, m.timeline.interval
	m.timeline = t
	m.judge.detector.Resume(t.frame)
	m.advisor.Resume(t.frame)
}

// Timeline is for the next monitor to inherit, once Run has returned.
func (m *Monitor) Timeline() *Timeline { return m.timeline }

// Emptied returns a new timeline with this one's name and limits.
func (t *Timeline) Emptied() *Timeline {
	empty := NewTimeline(t.name, t.interval)
	empty.ring.limit(t.ring.ringLimits)
	return empty
}

// Restore takes in a piece of another timeline's recap.
func (t *Timeline) Restore(r Recap) {
	t.events = appendBounded(t.events, maxEvents, r.Events...)
	t.open = append(t.open, r.Open...)
	t.past = appendBounded(t.past, maxEpisodes, r.Past...)
	if last := len(r.Laps) - 1; last >= 0 {
		t.laps = laps{done: r.Laps[:last:last], running: &r.Laps[last]}
		copy(t.laps.counts[:], r.LapCounts)
	}
}

// RestoreCharts takes in one of another ring's Chunks.
func (t *Timeline) RestoreCharts(c Chunk) { t.ring.load(c) }

// Update takes the step that another timeline took.
func (t *Timeline) Update(u Update) {
	if u.Event != nil {
		t.apply(*u.Event)
	}
	if f := u.Frame; f != nil {
		t.add(*f, f.Events[min(max(u.Shown, 0), len(f.Events)):])
	}
}
