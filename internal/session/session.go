// Package session attaches things to the monitor's loop: the outputs, the history and the cures.
// A dashboard has a Stack instead, which is a session or a viewer of another process's.
package session

import (
	"cmp"
	"context"
	"os"
	"runtime/debug"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/export"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/watch/accesslog"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
	"github.com/cachetriage/cachetriage/internal/watch/record"
	"github.com/cachetriage/cachetriage/internal/watch/share"
)

// gcPercent is how far, in percent, garbage may grow the heap. Watching makes so little that collecting early costs next to nothing.
const gcPercent = 15

// Session is a monitor with the outputs that the settings ask for: the history,
// a recording, metrics and a webhook. The dashboard and watch are two fronts for it.
type Session struct {
	*monitor.Monitor
	cfg        *config.Config
	group      *Group
	warn       func(error)
	historyDir string // "" if no history is kept
	outputs    []*attached
	accessLog  *accesslog.Watcher // may be nil
	webhook    *export.Webhook    // may be nil
	hub        *share.Hub         // nil if it has no viewers
}

// Options says what differs between the fronts.
type Options struct {
	Printer text.Printer // for the webhook
	Charts  bool         // it draws them itself, and so keeps whole frames to step back to
	Release string       // of this program, for a viewer of another
	Alone   bool         // neither attach nor be attached to
	// Warn tells of trouble that does not end the run, from any goroutine. If it is nil, the trouble becomes an event.
	Warn  func(error)
	Group *Group // nil for a stack that is alone in its process
}

// New opens the outputs and connects to nothing. A session that it returns must be run or discarded.
func New(cfg *config.Config, targets config.Targets, o Options) (*Session, error) {
	group := cmp.Or(o.Group, &Group{Stacks: 1})
	var accessLog *accesslog.Watcher
	if cfg.AccessLog != "" {
		var err error
		accessLog, err = accesslog.Open(cfg.AccessLog)
		if err != nil {
			return nil, err
		}
	}
	s := &Session{cfg: cfg, group: group, warn: o.Warn, accessLog: accessLog, Monitor: NewMonitor(cfg, targets, monitor.Options{
		Name: cfg.Name, Probe: cfg.Probe, Headers: cfg.Headers, Thresholds: cfg.Thresholds, NoFrames: !o.Charts, AccessLog: accessLog,
		Stacks: group.Stacks,
	})}
	if s.warn == nil {
		s.warn = func(err error) { s.Note(triage.Event{Kind: triage.Noted, Text: trouble(err)}) }
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if err := s.openOutputs(targets, o.Printer); err != nil {
		s.Discard()
		return nil, err
	}
	if !cfg.NoHistory {
		// A full or read-only disk must not keep anyone from seeing the incident.
		if err := s.keepHistory(targets); err != nil {
			s.warn(err)
		}
	}
	return s, nil
}

func trouble(err error) triage.Msg { return triage.M("session.trouble", triage.ErrorText(err)) }

// Discard closes the outputs of a session that will not be run.
func (s *Session) Discard() {
	for _, opened := range s.outputs {
		_ = opened.Close()
	}
	if s.hub != nil {
		s.hub.Close()
	}
}

// openOutputs makes the recording last, so that a mistake in another setting leaves no file in the way.
func (s *Session) openOutputs(targets config.Targets, printer text.Printer) error {
	if s.cfg.Webhook.URL != "" {
		options, err := WebhookOptions(s.cfg, targets, printer)
		if err != nil {
			return err
		}
		options.Warn = s.warn
		w, err := export.NewWebhook(options)
		if err != nil {
			return err
		}
		s.webhook = w
		s.Attach(Output{Name: "the webhook", Write: w.Write, Close: w.Close, Patience: 10 * time.Second})
	}
	if s.cfg.Listen != "" {
		metrics, err := s.group.metrics(s.cfg)
		if err != nil {
			return err
		}
		s.Attach(metrics)
	}
	if s.cfg.Record != "" {
		recording, err := openRecording(s.cfg)
		if err != nil {
			return err
		}
		s.Attach(recording)
	}
	return nil
}

func (s *Session) keepHistory(targets config.Targets) error {
	dir, err := s.cfg.HistoryDir(targets)
	if err != nil {
		return err
	}
	h, err := record.KeepHistory(dir, infoOf(s.cfg))
	if err != nil {
		return err
	}
	h.KnowCaches(configuredCaches(s.cfg))
	h.ShareDisk(s.group.Stacks)
	s.historyDir = dir
	s.Attach(Output{Name: "the history", Write: h.Write, Close: h.Close, Patience: diskPatience, Stores: true})
	return nil
}

// Poll runs the monitor until ctx ends or a server refuses the settings, and then closes the outputs.
func (s *Session) Poll(ctx context.Context) error {
	if s.hub != nil {
		defer s.hub.Close() // last, so that a viewer which takes over finds the port free
		s.takeHandover()
	}
	for _, o := range s.outputs {
		go o.drain(s.warn)
	}
	if s.accessLog != nil {
		reading, stop := context.WithCancel(ctx)
		defer stop()
		go s.accessLog.Run(reading, s.warn)
	}
	err := s.Run(ctx)
	ended := time.Now()
	for _, o := range s.outputs {
		o.wait(ended)
	}
	return err
}
