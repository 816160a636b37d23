package cli

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/monitor"
	"github.com/cachetriage/cachetriage/internal/record"
	"github.com/cachetriage/cachetriage/internal/triage"
)

const (
	playerTick = 100 * time.Millisecond
	maxSpeed   = 3600
	// A seek reads this much of what came before, so that it is quick, and the rest of the day once the keys are still.
	shallowPast = 10 * time.Minute
	deepPast    = 24 * time.Hour
	deepenAfter = 500 * time.Millisecond
	// incidentLead is how long before a finding a jump lands.
	incidentLead = 5 * time.Second
	maxIncidents = 10000 // the oldest are forgotten
)

// player plays an archive into snapshots. The screen's calls only leave wishes, which run carries out.
type player struct {
	archive   *record.Archive
	snapshots chan triage.Snapshot // holds the newest
	loop      bool
	wished    chan struct{}

	mu       sync.Mutex
	playback triage.Playback
	seeking  bool // playback.At is a wish
	jumps    int  // incidents to go forward by, or back

	// These belong to run.
	reel      *reel
	incidents []time.Time // nil until the first jump
	fault     error
}

var _ triage.Player = (*player)(nil)

func newPlayer(archive *record.Archive, from, to, start time.Time) *player {
	p := &player{
		archive:   archive,
		snapshots: make(chan triage.Snapshot, 1),
		wished:    make(chan struct{}, 1),
		playback:  triage.Playback{From: from, To: to, Speed: 1},
	}
	p.Seek(start)
	return p
}

func (p *player) Playback() triage.Playback {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.playback
}

func (p *player) wish(change func(*triage.Playback)) {
	p.mu.Lock()
	change(&p.playback)
	p.mu.Unlock()
	select {
	case p.wished <- struct{}{}:
	default:
	}
}

// Pause with false at the end starts again.
func (p *player) Pause(paused bool) {
	p.wish(func(b *triage.Playback) {
		if !paused && b.Paused && !b.At.Before(b.To) {
			p.aim(b.From)
		}
		b.Paused = paused
	})
}

func (p *player) SetSpeed(times float64) {
	p.wish(func(b *triage.Playback) { b.Speed = min(max(times, 1.0/16), maxSpeed) })
}

func (p *player) Seek(to time.Time) { p.wish(func(*triage.Playback) { p.aim(to); p.jumps = 0 }) }

func (p *player) SeekIncident(forward bool) {
	p.wish(func(*triage.Playback) {
		if forward {
			p.jumps++
		} else {
			p.jumps--
		}
	})
}

// aim needs mu.
func (p *player) aim(at time.Time) {
	b := &p.playback
	b.At, p.seeking = b.From.Add(min(max(at.Sub(b.From), 0), b.To.Sub(b.From))), true
}

func (p *player) interrupted() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.seeking || p.jumps != 0
}

// run plays until ctx ends, and returns the first thing that it could not read.
func (p *player) run(ctx context.Context) error {
	ticker := time.NewTicker(playerTick)
	defer ticker.Stop()
	var deepen <-chan time.Time
	for last := time.Now(); ctx.Err() == nil; {
		var elapsed time.Duration
		select {
		case <-ctx.Done():
		case <-p.wished:
		case <-deepen:
			p.rewind(ctx, p.reel.at, deepPast)
			last = time.Now()
		case now := <-ticker.C:
			// A stall or a suspended process must not skip what was about to be shown.
			elapsed, last = min(max(now.Sub(last), 0), 5*playerTick), now
		}
		p.jump(ctx)
		if p.step(ctx, elapsed) {
			deepen = time.After(deepenAfter)
		}
	}
	if p.reel != nil {
		p.reel.stop()
	}
	return p.fault
}

// step plays on, or carries out a seek. It reports whether the charts now lack some of their past.
func (p *player) step(ctx context.Context, elapsed time.Duration) (shallow bool) {
	p.mu.Lock()
	b, seeking := p.playback, p.seeking
	p.seeking = false
	p.mu.Unlock()

	at := b.At
	switch {
	case p.reel == nil && !seeking, !seeking && (b.Paused || elapsed == 0):
		return false
	case !seeking:
		at = at.Add(time.Duration(float64(elapsed) * b.Speed))
		p.play(ctx, p.reel, at)
	case p.reel != nil && !at.Before(p.reel.at) && at.Sub(p.reel.at) <= shallowPast:
		p.play(ctx, p.reel, at)
	default:
		if !p.rewind(ctx, at, shallowPast) {
			return false
		}
		shallow = at.Sub(b.From) > shallowPast
	}
	// Time in which nothing was watched is passed over, but not by a seek back, which could never cross it.
	r := p.reel
	if hole := r.more && r.next.Sample.At.Sub(at) > 5*p.archive.Interval; hole && !seeking {
		at = r.next.Sample.At
		p.play(ctx, r, at)
	}
	if seeking || r.changed {
		p.show()
	}
	p.settle(laterTime(at, r.at), !r.more, seeking)
	return shallow
}

func (p *player) settle(at time.Time, ended, sought bool) {
	p.mu.Lock()
	b := &p.playback
	paused := b.Paused
	switch {
	case p.seeking: // a newer wish stands
	case !ended:
		b.At = at
	case p.loop && !sought:
		p.aim(b.From)
	default:
		b.At, b.Paused = b.To, b.Paused || !p.loop
	}
	paused = b.Paused && !paused
	p.mu.Unlock()
	if paused {
		p.show()
	}
}

func laterTime(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (p *player) show() {
	p.reel.changed = false
	select {
	case <-p.snapshots:
	default:
	}
	p.snapshots <- p.reel.timeline.Snapshot()
}

// reel is a timeline, and the frames that are still to be folded into it.
type reel struct {
	timeline *monitor.Timeline
	pull     func() (triage.Frame, error, bool)
	stop     func()
	next     triage.Frame
	more     bool      // next is a frame
	at       time.Time // of the latest frame folded in
	changed  bool      // since it was last shown
}

// rewind folds the time before at into a new reel. It gives up, and keeps the old one, if another seek comes.
func (p *player) rewind(ctx context.Context, at time.Time, past time.Duration) bool {
	r := &reel{timeline: monitor.NewTimeline(p.archive.Name, p.archive.Interval)}
	r.pull, r.stop = iter.Pull2(p.archive.Skim(p.archive.Latest(at).Add(-past), p.Playback().To, at))
	p.advance(r)
	if !p.play(ctx, r, laterTime(at, r.next.Sample.At)) {
		r.stop()
		return false
	}
	if p.reel != nil {
		p.reel.stop()
	}
	p.reel = r
	p.show()
	return true
}

// play folds in the frames up to a time, and reports whether it got there before another wish came.
func (p *player) play(ctx context.Context, r *reel, to time.Time) bool {
	for n := 1; r.more && !r.next.Sample.At.After(to); n++ {
		if n%1024 == 0 && (ctx.Err() != nil || p.interrupted()) {
			return false
		}
		r.timeline.Add(r.next)
		r.at, r.changed = r.next.Sample.At, true
		p.advance(r)
	}
	return true
}

func (p *player) advance(r *reel) {
	for {
		var err error
		if r.next, err, r.more = r.pull(); err == nil {
			return
		}
		p.fault = cmp.Or(p.fault, err)
	}
}

// jump turns the wish for another incident into a seek. With none that way, it stays.
func (p *player) jump(ctx context.Context) {
	p.mu.Lock()
	wanted := p.jumps != 0
	p.mu.Unlock()
	if !wanted {
		return
	}
	if p.incidents == nil {
		p.incidents = p.findIncidents(ctx)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for ; p.jumps > 0; p.jumps-- {
		if i := slices.IndexFunc(p.incidents, p.playback.At.Before); i >= 0 {
			p.aim(p.incidents[i])
		}
	}
	for ; p.jumps < 0; p.jumps++ {
		// Within the lead of one, back means the one before.
		if i, _ := slices.BinarySearchFunc(p.incidents, p.playback.At.Add(-incidentLead), time.Time.Compare); i > 0 {
			p.aim(p.incidents[i-1])
		}
	}
}

// findIncidents lists where a jump can land: before each finding but a coming wave, those that open together counting once.
func (p *player) findIncidents(ctx context.Context) []time.Time {
	starts, b := []time.Time{}, p.Playback()
	var before []triage.Finding
	for f, err := range p.archive.Eventful(b.From, b.To) {
		if ctx.Err() != nil {
			break
		}
		if err != nil { // playing reports it
			continue
		}
		for _, found := range f.Verdict.Findings {
			if found.Kind == triage.ExpiryWave || slices.ContainsFunc(before, func(old triage.Finding) bool { return old.ID == found.ID }) {
				continue
			}
			start := laterTime(b.From, f.Sample.At.Add(-incidentLead))
			if len(starts) == 0 || start.Sub(starts[len(starts)-1]) > incidentLead {
				starts = append(starts[max(0, len(starts)+1-maxIncidents):], start)
			}
		}
		before = f.Verdict.Findings
	}
	return starts
}
