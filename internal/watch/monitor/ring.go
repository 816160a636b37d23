package monitor

import (
	"math"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// maxPoints holds an hour at two polls a second, in 2.4 MB.
	maxPoints = 7200
	// stretchSpan cuts a day into 2,880 stretches, in 2.1 MB.
	stretchSpan = 30 * time.Second
	// Whole frames are dropped at whichever limit comes first.
	frameSpan  = 10 * time.Minute
	frameBytes = 2 << 20
	maxFrames  = 1200

	// Up to roomyStacks have rings of that size. More divide the same bytes of
	// frames between them, and have stretches that are still narrower than a column of the day's chart.
	roomyStacks        = 8
	crowdedStretchSpan = 2 * time.Minute

	// A ring that is kept only for viewers to start from has those stretches too, and fewer points: 1.2 MB in all.
	fewPoints = 1800
	// crowdPoints are divided between the stacks of a process, down to fewPoints each.
	crowdPoints = 50 * fewPoints
)

// Ring is the recent past in fixed memory: whole frames for minutes, totals for
// an hour, and their extremes for a day. It is safe for concurrent use.
type Ring struct {
	mu        sync.RWMutex
	interval  time.Duration
	points    lists.Queue[point]
	stretches lists.Queue[stretch]
	frames    lists.Queue[keptFrame]
	weight    int // of the frames
	ringLimits
}

type ringLimits struct {
	maxWeight   int
	maxPoints   int
	stretchSpan time.Duration
}

var _ triage.History = (*Ring)(nil)

// packed is metrics in a quarter of the room, with NaN for a gap.
type packed [triage.NumMetrics]float32

// point is one sample's totals. Times in the ring are Unix nanoseconds.
type point struct {
	at            int64
	state         triage.State
	totals, usual packed
}

// stretch sums up the samples from its first to its last.
type stretch struct {
	first, last           int64
	state                 triage.State
	min, max, mean, usual packed
	count                 [triage.NumMetrics]uint16
}

type keptFrame struct {
	at     int64
	weight int
	frame  *triage.Frame
}

// NewRing returns an empty ring for frames that come one each interval.
func NewRing(interval time.Duration) *Ring {
	if interval <= 0 {
		interval = time.Second
	}
	r := &Ring{interval: interval}
	r.limit(ringLimits{frameBytes, maxPoints, stretchSpan})
	r.frames.SetLimit(maxFrames)
	return r
}

// ShareMemory shrinks the ring of an empty timeline that is one of so many in its process.
func (t *Timeline) ShareMemory(stacks int) {
	if stacks > roomyStacks {
		points := min(maxPoints, max(fewPoints, crowdPoints/stacks))
		t.ring.limit(ringLimits{frameBytes * roomyStacks / stacks, points, crowdedStretchSpan})
	}
}

func (r *Ring) limit(l ringLimits) {
	r.ringLimits = l
	r.points.SetLimit(min(r.maxPoints, int(time.Hour/r.interval)+2))
	r.stretches.SetLimit(int(24*time.Hour/r.stretchSpan) + 1)
}

// Add keeps a frame, whose sample has these totals.
func (r *Ring) Add(f triage.Frame, totals triage.Metrics) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := f.Sample.At.UnixNano()
	if r.points.Len() > 0 && at < r.points.Last().at {
		r.shift(at - int64(r.interval) - r.points.Last().at)
	}
	p := r.points.Push()
	*p = point{at: at, state: f.Verdict.State, totals: pack(&totals), usual: pack(&f.Verdict.Usual)}

	if r.stretches.Len() == 0 || at-r.stretches.Last().first >= int64(r.stretchSpan) {
		*r.stretches.Push() = stretch{first: at}
	}
	r.stretches.Last().add(p)

	weight := weigh(&f)
	for r.frames.Len() > 0 {
		oldest := r.frames.At(0)
		if r.frames.Len() < maxFrames && r.weight+weight <= r.maxWeight && at-oldest.at <= int64(frameSpan) {
			break
		}
		r.weight -= oldest.weight
		r.frames.Pop()
	}
	*r.frames.Push() = keptFrame{at: at, weight: weight, frame: &f}
	r.weight += weight
}

// shift moves the past along with a clock that was set back, so that it stays in order.
func (r *Ring) shift(by int64) {
	for i := range r.points.Len() {
		r.points.At(i).at += by
	}
	for i := range r.stretches.Len() {
		s := r.stretches.At(i)
		s.first, s.last = s.first+by, s.last+by
	}
	for i := range r.frames.Len() {
		r.frames.At(i).at += by
	}
}

func (s *stretch) add(p *point) {
	s.last = p.at
	s.state = graver(s.state, p.state)
	s.usual = p.usual
	for m, v := range p.totals {
		if isGap(v) || s.count[m] == math.MaxUint16 {
			continue
		}
		s.count[m]++
		if s.count[m] == 1 {
			s.min[m], s.max[m] = v, v
		}
		s.min[m], s.max[m] = min(s.min[m], v), max(s.max[m], v)
		s.mean[m] += (v - s.mean[m]) / float32(s.count[m])
	}
}

// Span returns the times of the oldest and newest samples held, or zero times.
func (r *Ring) Span() (from, to time.Time) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.points.Len() == 0 {
		return from, to
	}
	return time.Unix(0, min(r.stretches.At(0).first, r.points.At(0).at)), time.Unix(0, r.points.Last().at)
}

// Series cuts (from, to] into n equal buckets, oldest first.
func (r *Ring) Series(m triage.Metric, from, to time.Time, n int) []triage.Bucket {
	s := series{from: from.UnixNano(), to: to.UnixNano(), buckets: make([]triage.Bucket, max(n, 0)), counts: make([]float64, max(n, 0))}
	r.mu.RLock()
	defer r.mu.RUnlock()
	if n <= 0 || s.to <= s.from || r.points.Len() == 0 {
		return s.buckets
	}
	// Stretches stand in for the points that have been dropped.
	oldestPoint, covered := r.points.At(0).at, s.from
	for i := r.stretches.Search(func(c *stretch) bool { return c.last > s.from }); i < r.stretches.Len(); i++ {
		c := r.stretches.At(i)
		if c.first >= oldestPoint || c.first > s.to || s.from >= oldestPoint {
			break
		}
		for b := s.index(c.first); b <= s.index(c.last); b++ {
			s.add(b, c.state, c.min[m], c.max[m], c.mean[m], c.usual[m], float64(c.count[m]))
		}
		covered = c.last
	}
	for i := r.points.Search(func(p *point) bool { return p.at > covered }); i < r.points.Len(); i++ {
		p := r.points.At(i)
		if p.at > s.to {
			break
		}
		v := p.totals[m]
		s.add(s.index(p.at), p.state, v, v, v, p.usual[m], 1)
	}
	return s.buckets
}

type series struct {
	from, to int64
	buckets  []triage.Bucket
	counts   []float64
}

func (s *series) index(at int64) int {
	n := len(s.buckets)
	i := int(math.Ceil(float64(at-s.from)*float64(n)/float64(s.to-s.from))) - 1
	return min(max(i, 0), n-1)
}

func (s *series) add(i int, state triage.State, low, high, mean, usual float32, count float64) {
	b := &s.buckets[i]
	b.State = graver(b.State, state)
	if !isGap(usual) {
		b.Usual = triage.Of(float64(usual))
	}
	if count == 0 || isGap(mean) {
		return
	}
	s.counts[i] += count
	b.Min = triage.Of(min(b.Min.Or(math.Inf(1)), float64(low)))
	b.Max = triage.Of(max(b.Max.Or(math.Inf(-1)), float64(high)))
	b.Mean = triage.Of(b.Mean.V + (float64(mean)-b.Mean.V)*count/s.counts[i])
}

// FrameAt returns the latest frame not after t, and its totals. Of an older one
// only the time, the state and the usual levels are left.
func (r *Ring) FrameAt(t time.Time) (triage.Frame, triage.Metrics, bool) {
	at := t.UnixNano()
	r.mu.RLock()
	defer r.mu.RUnlock()
	if i := r.frames.Search(func(f *keptFrame) bool { return f.at > at }); i > 0 {
		f := r.frames.At(i - 1).frame
		return *f, f.Sample.Totals(), true
	}
	if i := r.points.Search(func(p *point) bool { return p.at > at }); i > 0 {
		p := r.points.At(i - 1)
		return outline(p.at, p.state, &p.usual), p.totals.unpack(), true
	}
	if i := r.stretches.Search(func(s *stretch) bool { return s.first > at }); i > 0 {
		s := r.stretches.At(i - 1)
		totals := s.mean.unpack()
		for m, n := range s.count {
			totals[m].OK = n > 0
		}
		return outline(s.first, s.state, &s.usual), totals, true
	}
	return triage.Frame{}, triage.Metrics{}, false
}

func outline(at int64, state triage.State, usual *packed) triage.Frame {
	return triage.Frame{Sample: triage.Sample{At: time.Unix(0, at)}, Verdict: triage.Verdict{State: state, Usual: usual.unpack()}}
}

func pack(metrics *triage.Metrics) (p packed) {
	for m, v := range metrics {
		p[m] = float32(v.Or(math.NaN()))
	}
	return p
}

func (p *packed) unpack() (metrics triage.Metrics) {
	for m, v := range p {
		metrics[m] = triage.Of(float64(v))
	}
	return metrics
}

func isGap(v float32) bool { return math.IsNaN(float64(v)) }

func graver(a, b triage.State) triage.State {
	for _, s := range [...]triage.State{triage.Incident, triage.Blind, triage.Warning, triage.Learning, triage.Healthy} {
		if a == s || b == s {
			return s
		}
	}
	return b
}
