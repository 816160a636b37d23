package session

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
)

// cursor is a timeline, and the frames that are still to be folded into it.
type cursor struct {
	timeline *monitor.Timeline
	pull     func() (triage.Frame, error, bool)
	stop     func()
	next     triage.Frame
	more     bool      // next is a frame
	at       time.Time // of the latest frame folded in
	changed  bool      // since it was last shown
}

// rewind folds the time before at into a new cursor. It gives up, and keeps the old one, if another seek comes.
func (p *Player) rewind(ctx context.Context, at time.Time, past time.Duration) bool {
	c := &cursor{timeline: monitor.NewTimeline(p.archive.Name, p.archive.Interval)}
	c.pull, c.stop = iter.Pull2(p.archive.Skim(p.archive.Latest(at).Add(-past), p.Playback().To, at))
	p.advance(c)
	if !p.play(ctx, c, laterTime(at, c.next.Sample.At)) {
		c.stop()
		return false
	}
	if p.cursor != nil {
		p.cursor.stop()
	}
	p.cursor = c
	p.show()
	return true
}

// play folds in the frames up to a time, and reports whether it got there before another request came.
func (p *Player) play(ctx context.Context, c *cursor, to time.Time) bool {
	for n := 1; c.more && !c.next.Sample.At.After(to); n++ {
		if n%1024 == 0 && (ctx.Err() != nil || p.interrupted()) {
			return false
		}
		c.timeline.Add(c.next)
		c.at, c.changed = c.next.Sample.At, true
		p.advance(c)
	}
	return true
}

func (p *Player) advance(c *cursor) {
	for {
		var err error
		c.next, err, c.more = c.pull()
		if err == nil {
			return
		}
		p.damage = cmp.Or(p.damage, err)
	}
}
