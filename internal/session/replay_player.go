package session

import (
	"context"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

const (
	playerTick = 100 * time.Millisecond
	maxSpeed   = 3600
	// A seek reads this much of what came before, so that it is quick, and the rest of the day once the keys are still.
	quickPast     = 10 * time.Minute
	fullPast      = 24 * time.Hour
	fullPastAfter = 500 * time.Millisecond
	// incidentLead is how long before a finding a jump lands.
	incidentLead = 5 * time.Second
	maxIncidents = 10000 // the oldest are forgotten
)

// Player plays an archive into snapshots. The screen's calls only leave requests, which Run carries out.
type Player struct {
	archive   *record.Archive
	Snapshots chan triage.Snapshot // holds the newest
	Loop      bool                 // start again at the end; set it before Run
	requested chan struct{}

	mu       sync.Mutex
	playback triage.Playback
	seeking  bool // playback.At was asked for, and is not on show yet
	jumps    int  // incidents to go forward by, or back

	// These belong to Run.
	cursor    *cursor
	incidents []time.Time // nil until the first jump
	damage    error
}

var _ triage.Player = (*Player)(nil)

// NewPlayer returns a player of the time between from and to, which begins at start.
func NewPlayer(archive *record.Archive, from, to, start time.Time) *Player {
	p := &Player{
		archive:   archive,
		Snapshots: make(chan triage.Snapshot, 1),
		requested: make(chan struct{}, 1),
		playback:  triage.Playback{From: from, To: to, Speed: 1},
	}
	p.Seek(start)
	return p
}

// Playback says where the player stands.
func (p *Player) Playback() triage.Playback {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.playback
}

func (p *Player) request(change func(*triage.Playback)) {
	p.mu.Lock()
	change(&p.playback)
	p.mu.Unlock()
	select {
	case p.requested <- struct{}{}:
	default:
	}
}

// Pause pauses or resumes. Resuming at the end starts again from the beginning.
func (p *Player) Pause(paused bool) {
	p.request(func(playback *triage.Playback) {
		if !paused && playback.Paused && !playback.At.Before(playback.To) {
			p.seekTo(playback.From)
		}
		playback.Paused = paused
	})
}

// SetSpeed sets how many times faster than life it plays.
func (p *Player) SetSpeed(times float64) {
	p.request(func(playback *triage.Playback) { playback.Speed = min(max(times, 1.0/16), maxSpeed) })
}

// Seek moves to a time.
func (p *Player) Seek(to time.Time) { p.request(func(*triage.Playback) { p.seekTo(to); p.jumps = 0 }) }

// SeekIncident moves to just before the next finding, or the previous one.
func (p *Player) SeekIncident(forward bool) {
	p.request(func(*triage.Playback) {
		if forward {
			p.jumps++
		} else {
			p.jumps--
		}
	})
}

// seekTo asks Run to move to a time, or as near as the playback goes. The caller holds mu.
func (p *Player) seekTo(at time.Time) {
	playback := &p.playback
	playback.At, p.seeking = playback.From.Add(min(max(at.Sub(playback.From), 0), playback.To.Sub(playback.From))), true
}

func (p *Player) interrupted() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.seeking || p.jumps != 0
}

// Run plays until ctx ends, and returns the first thing that it could not read.
func (p *Player) Run(ctx context.Context) error {
	ticker := time.NewTicker(playerTick)
	defer ticker.Stop()
	var readFullPast <-chan time.Time
	for last := time.Now(); ctx.Err() == nil; {
		var elapsed time.Duration
		select {
		case <-ctx.Done():
		case <-p.requested:
		case <-readFullPast:
			p.rewind(ctx, p.cursor.at, fullPast)
			last = time.Now()
		case now := <-ticker.C:
			// A stall or a suspended process must not skip what was about to be shown.
			elapsed, last = min(max(now.Sub(last), 0), 5*playerTick), now
		}
		p.jump(ctx)
		if p.step(ctx, elapsed) {
			readFullPast = time.After(fullPastAfter)
		}
	}
	if p.cursor != nil {
		p.cursor.stop()
	}
	return DamageError(p.damage)
}

// step plays on, or carries out a seek. It reports whether the charts now lack some of their past.
func (p *Player) step(ctx context.Context, elapsed time.Duration) (lacksPast bool) {
	p.mu.Lock()
	playback, seeking := p.playback, p.seeking
	p.seeking = false
	p.mu.Unlock()

	at := playback.At
	switch {
	case p.cursor == nil && !seeking, !seeking && (playback.Paused || elapsed == 0):
		return false
	case !seeking:
		at = at.Add(time.Duration(float64(elapsed) * playback.Speed))
		p.play(ctx, p.cursor, at)
	case p.cursor != nil && !at.Before(p.cursor.at) && at.Sub(p.cursor.at) <= quickPast:
		p.play(ctx, p.cursor, at)
	default:
		if !p.rewind(ctx, at, quickPast) {
			return false
		}
		lacksPast = at.Sub(playback.From) > quickPast
	}
	// Time in which nothing was watched is passed over, but not by a seek back, which could never cross it.
	c := p.cursor
	if hole := c.more && c.next.Sample.At.Sub(at) > 5*p.archive.Interval; hole && !seeking {
		at = c.next.Sample.At
		p.play(ctx, c, at)
	}
	if seeking || c.changed {
		p.show()
	}
	p.settle(laterTime(at, c.at), !c.more, seeking)
	return lacksPast
}

// settle publishes the position that step reached. At the end it pauses, or loops.
func (p *Player) settle(at time.Time, ended, sought bool) {
	p.mu.Lock()
	playback := &p.playback
	wasPaused := playback.Paused
	switch {
	case p.seeking: // a newer request stands
	case !ended:
		playback.At = at
	case p.Loop && !sought:
		p.seekTo(playback.From)
	default:
		playback.At, playback.Paused = playback.To, playback.Paused || !p.Loop
	}
	justPaused := playback.Paused && !wasPaused
	p.mu.Unlock()
	if justPaused {
		p.show()
	}
}

func laterTime(a, playback time.Time) time.Time {
	if a.After(playback) {
		return a
	}
	return playback
}

func (p *Player) show() {
	p.cursor.changed = false
	select {
	case <-p.Snapshots:
	default:
	}
	p.Snapshots <- p.cursor.timeline.Snapshot()
}
