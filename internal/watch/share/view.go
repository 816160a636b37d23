package share

import (
	"context"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

// View is a viewer's copy of what the collector knows.
type View struct {
	Timeline *monitor.Timeline
	Presence Presence
	Frame    *triage.Frame // the one that has just come, if that is the change

	leastAge time.Duration // of a frame as it came, by two clocks that may differ
	begun    bool
}

// Watch keeps a copy of the collector's timeline, with the name and limits of like, until the connection or ctx ends.
// It calls show at each change from the first frame on.
func (l *Link) Watch(ctx context.Context, like *monitor.Timeline, show func(View)) {
	view := View{Timeline: like}
	l.send(request{Watch: true})
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.life.Done():
			return
		case n := <-l.views:
			if view.take(n) != nil {
				l.Close()
				return
			}
			if view.begun {
				show(view)
			}
		}
	}
}

func (v *View) take(n serverMessage) error {
	v.Frame = nil
	switch {
	case n.Afresh:
		v.Timeline, v.begun = v.Timeline.Emptied(), false
	case n.Recap != nil:
		v.Timeline.Restore(*n.Recap)
	case n.Charts != nil:
		v.Timeline.RestoreCharts(*n.Charts)
	case n.Presence != nil:
		v.Presence = *n.Presence
	case n.Frame != nil:
		frame, err := record.UnmarshalFrame(n.Frame)
		if err != nil {
			return err
		}
		// An SSH link that is too slow buffers minutes, which the collector cannot see.
		age := time.Since(frame.Sample.At)
		if v.begun && age > v.leastAge+maxLag {
			return errBehind
		}
		if !v.begun || age < v.leastAge {
			v.leastAge = age
		}
		v.Frame, v.begun = &frame, true
	}
	v.Timeline.Update(monitor.Update{Event: n.Event, Frame: v.Frame, Shown: n.Shown})
	return nil
}
