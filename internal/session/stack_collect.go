package session

import (
	"context"
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/share"
)

// rivalsEvery is how often a dashboard that collects looks for a collector to give way to.
const rivalsEvery = time.Second

// collector is a dashboard's own session.
type collector struct {
	*Session
	release func() // gives up the turn to post
	muted   bool   // it has a webhook, to which another process posts
	remark  triage.Msg
}

// openCollector leaves to the collectors that were found what they do already.
func (s *Stack) openCollector(found []share.Socket) (c *collector, err error) {
	c = &collector{release: func() {}}
	cfg := *s.cfg
	cfg.Record = ""
	if cfg.Webhook.URL != "" {
		var posts bool
		c.release, posts = s.takeTurn(found)
		if !posts {
			c.muted, c.remark, cfg.Webhook.URL = true, triage.M("team.muted"), ""
		}
	}
	c.Session, err = New(&cfg, s.targets, s.options)
	if errors.Is(err, syscall.EADDRINUSE) && (len(found) > 0 || !s.lost.IsZero()) {
		cfg.Listen = ""
		if !c.muted {
			c.remark = triage.M("team.no-port", triage.Name(s.cfg.Listen))
		}
		c.Session, err = New(&cfg, s.targets, s.options)
	}
	if err != nil {
		c.release()
		return nil, err
	}
	if why := obstacle(found); why != nil {
		c.remark = triage.M("team.apart", triage.ErrorText(why))
	}
	hub := newHub(s.cfg, s.targets, s.options, false)
	if !s.options.Alone {
		if err := openSocket(hub, s.cfg); err != nil && !cfg.NoHistory {
			c.warn(err)
		}
	}
	c.share(hub, s.curer.Footprint())
	c.Attach(Output{Name: "the cures", Write: func(f triage.Frame) error { s.curer.Observe(f); return nil }})
	c.Attach(Output{Name: "the recording", Write: s.keep, Stores: true})
	return c, nil
}

// takeTurn reports whether this dashboard is the one to post.
func (s *Stack) takeTurn(found []share.Socket) (release func(), posts bool) {
	servicePosts := func(socket share.Socket) bool {
		return socket.Link != nil && socket.Link.Service && slices.Contains(socket.Link.Settings, postsWebhook)
	}
	if slices.ContainsFunc(found, servicePosts) {
		return func() {}, false
	}
	return s.folders.Turn(s.stack)
}

// collect watches the servers until ctx ends, they refuse the settings, or another arrangement is due.
func (s *Stack) collect(ctx context.Context, c *collector) error {
	defer c.release()
	s.curer.sit(c.hub.Seat(config.Operator()))
	inherits := s.timeline != nil
	if inherits {
		if s.posted {
			c.resumePosts(s.timeline.Snapshot().Frame)
		}
		c.Inherit(s.timeline)
	}
	polling, stop := context.WithCancel(ctx)
	defer stop()
	polled, rival := make(chan error, 1), make(chan *share.Link, 1)
	go func() {
		if !inherits {
			c.Recall(polling)
		}
		polled <- c.Poll(polling)
	}()
	go func() {
		rival <- s.awaitRival(polling, c)
		stop()
	}()
	s.showCollected(c)
	stop()
	refusal, link := <-polled, <-rival
	s.curer.sit(nil)
	s.setSource(link, nil)
	if refusal != nil || ctx.Err() != nil {
		return refusal
	}
	last := c.Snapshot().Frame
	if !last.Sample.At.IsZero() {
		s.timeline, s.posted = c.Timeline(), s.cfg.Webhook.URL != ""
	}
	if link != nil && link.Service && c.webhook != nil {
		_ = link.HandOver(last) // without it, the service posts the open findings once more
	}
	s.lost = time.Now()
	return nil
}

// showCollected returns when the loop has ended.
func (s *Stack) showCollected(c *collector) {
	var latest triage.Snapshot
	for {
		select {
		case next, open := <-c.Snapshots():
			if !open {
				return
			}
			latest = next
		case <-c.hub.Changed():
		}
		// Until this process has polled, what it has inherited is no news.
		if !s.lost.IsZero() && !latest.Frame.Sample.At.After(s.lost) {
			continue
		}
		presence := c.hub.Presence()
		s.show(func(shown *triage.Snapshot) {
			latest.Team = triage.Team{Viewers: presence.Viewers, Runs: presence.Runs, Remark: c.remark, Notice: shown.Team.Notice}
			*shown, s.redacted = latest, false
		})
	}
}

// awaitRival returns a link to the collector that this one should give way to, or nil
// once ctx ends or a muted collector could post after all.
func (s *Stack) awaitRival(ctx context.Context, c *collector) *share.Link {
	own := c.hub.Hello()
	outranks := func(l *share.Link) bool {
		return s.isServedBy(l) && (l.Precedes(own) || !covers(own.Settings, l.Settings))
	}
	for {
		pause(ctx, rivalsEvery)
		if ctx.Err() != nil {
			return nil
		}
		found := s.look(ctx, c.hub.Path())
		if link := best(found, outranks); link != nil {
			return link
		}
		if !c.muted {
			continue
		}
		release, posts := s.takeTurn(found)
		release()
		if posts {
			return nil
		}
	}
}
