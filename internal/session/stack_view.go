package session

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
	"github.com/cachetriage/cachetriage/internal/watch/share"
)

// takeOverAfter lets a service restart without a dashboard stepping in. Each adds up to a second, so that they do not all step in at once.
const takeOverAfter = 2 * time.Second

// view shows another process's timeline for as long as the link lasts.
func (s *Stack) view(ctx context.Context, link *share.Link) {
	s.curer.sit(link)
	team := triage.Team{Collector: link.Owner, Guest: link.Guest, Remark: s.unobeyed(link)}
	timeline := monitor.NewTimeline(link.Stack.Name, link.Interval)
	timeline.ShareMemory(s.options.Group.Stacks)
	link.Watch(ctx, timeline, func(v share.View) {
		s.timeline, s.posted = v.Timeline, slices.Contains(link.Settings, postsWebhook)
		if v.Frame != nil {
			s.curer.Follow(*v.Frame)
			_ = s.keep(*v.Frame)
		}
		s.show(func(shown *triage.Snapshot) {
			team.Viewers, team.Runs, team.Notice = v.Presence.Viewers, v.Presence.Runs, shown.Team.Notice
			*shown, s.redacted = v.Timeline.Snapshot(), link.Redacted
			shown.Team = team
		})
	})
	if ctx.Err() == nil {
		s.curer.sit(nil)
		s.setSource(nil, nil)
		s.lost = time.Now()
		s.takeOverAt = s.lost.Add(takeOverAfter + rand.N(time.Second))
		s.showLost(nil)
	}
}

// unobeyed names the settings of this dashboard that the collector lacks.
func (s *Stack) unobeyed(link *share.Link) triage.Msg {
	lacking := slices.DeleteFunc(settingsOf(s.cfg), func(name string) bool { return slices.Contains(link.Settings, name) })
	if len(lacking) == 0 {
		return triage.Msg{}
	}
	return triage.M("team.unobeyed", triage.List(triage.Name, lists.Map(lacking, func(name string) string { return "--" + name })))
}

// seek waits for a collector, or becomes one.
func (s *Stack) seek(ctx context.Context) {
	for ctx.Err() == nil {
		found := s.look(ctx, "")
		if link := best(found, s.isServedBy); link != nil {
			s.setSource(link, nil)
			return
		}
		if s.canCollect() && time.Now().After(s.takeOverAt) && ctx.Err() == nil {
			var c *collector
			c, s.refused = s.openCollector(found)
			s.setSource(nil, c)
			return
		}
		s.showLost(found)
		pause(ctx, min(max(time.Since(s.lost)/10, lookEvery), time.Second))
	}
}

func (s *Stack) hasAccounts() bool { return len(s.targets.Redis)+len(s.targets.MySQL) > 0 }

// canCollect is false after one refusal, since a wrong password that is tried again can lock the account.
func (s *Stack) canCollect() bool { return s.hasAccounts() && s.refused == nil }

func (s *Stack) showLost(found []share.Socket) {
	remark := triage.M("team.lost")
	switch why := obstacle(found); {
	case s.refused != nil:
		remark = triage.M("team.lost.refused", triage.ErrorText(s.refused))
	case s.canCollect():
		remark = triage.M("team.lost.taking-over")
	case why != nil && !errors.Is(why, share.ErrGone): // as an SSH forward says of one that has ended
		remark = triage.M("team.lost.why", triage.ErrorText(why))
	}
	s.show(func(shown *triage.Snapshot) {
		shown.Team = triage.Team{Lost: s.lost, Remark: remark, Notice: shown.Team.Notice}
	})
}

// look dials the stack's other collectors. A frozen one takes seconds to give up on, which must not delay the end.
func (s *Stack) look(ctx context.Context, except string) []share.Socket {
	result := make(chan []share.Socket)
	go func() {
		found := s.folders.Of(s.stack, except)
		if s.socket != "" {
			found = s.stack.At(s.socket)
		}
		select {
		case result <- found:
		case <-ctx.Done():
			share.CloseLinks(found)
		}
	}()
	select {
	case found := <-result:
		return found
	case <-ctx.Done():
		return nil
	}
}

// isServedBy holds unless attaching would leave a webhook unposted or a port unopened.
func (s *Stack) isServedBy(link *share.Link) bool { return covers(link.Settings, settingsOf(s.cfg)) }
