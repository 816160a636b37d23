package export

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

const (
	maxQueued   = 32              // posts; past it the oldest is dropped
	closeWithin = 3 * time.Second // for what is still queued at the end
)

// WebhookOptions say where to post, and what.
type WebhookOptions struct {
	URL      string       // may hold a token, so no message has any part of it
	Format   string       // one of WebhookFormats; empty to go by the URL
	Secret   string       // to sign with, or PagerDuty's routing key; in no message either
	Level    triage.State // the least that is posted; empty for warnings to a chat, and incidents to a pager
	StackID  string       // tells these servers from all others, and is the same in every run
	Template string       // path of a file with the body; empty for the default
	Name     string       // the user's name for these servers
	Printer  text.Printer // set Redact unless the user asked otherwise
	Mute     []string     // the families whose waves are known
	Warn     func(error)  // told of each post that is given up, from any goroutine; may be nil
}

// Webhook posts findings from a goroutine of its own.
type Webhook struct {
	*sender
	pauses []time.Duration // before each retry

	mu       sync.Mutex // guards notifier, and sending on queue
	notifier notifier   // nil once closed
	queue    chan notice
	closing  chan struct{}
	done     chan struct{}
	abort    context.CancelFunc
}

// NewWebhook checks the URL and the template. It connects to nothing until there is something to tell.
func NewWebhook(o WebhookOptions) (*Webhook, error) { return newWebhook(o, retryPauses) }

func newWebhook(o WebhookOptions, pauses []time.Duration) (*Webhook, error) {
	s, err := newSender(o)
	if err != nil {
		return nil, err
	}
	w := &Webhook{
		sender:   s,
		pauses:   pauses,
		notifier: &chat{troubleFinder: newTroubleFinder(cmp.Or(o.Level, triage.Warning), o.Mute)},
		queue:    make(chan notice, maxQueued),
		closing:  make(chan struct{}),
		done:     make(chan struct{}),
	}
	if s.format.pager {
		w.notifier = newPager(newTroubleFinder(cmp.Or(o.Level, triage.Incident), o.Mute), s.format.lapses)
	}
	var ctx context.Context
	ctx, w.abort = context.WithCancel(context.Background())
	go w.run(ctx)
	return w, nil
}

// Write queues what the frame gives to tell. It never waits for the receiver, and fails only when a post had to be dropped.
func (w *Webhook) Write(f triage.Frame) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.notifier == nil {
		return nil
	}
	return w.enqueue(w.notifier.add(f))
}

// Resume goes on from the last frame of another collector, which has posted its findings. Call it before Write.
func (w *Webhook) Resume(last triage.Frame) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.notifier.resume(last)
}

func (w *Webhook) enqueue(notices []notice) (err error) {
	for _, n := range notices {
		if len(w.queue) == maxQueued {
			select {
			case <-w.queue:
				err = fmt.Errorf("webhook: %d posts are waiting, so the oldest was dropped; check the receiver", maxQueued)
			default:
			}
		}
		w.queue <- n
	}
	return err
}

// Close gives what is queued a few seconds to go out.
func (w *Webhook) Close() (err error) {
	w.mu.Lock()
	if w.notifier != nil {
		err = w.enqueue(w.notifier.end())
		w.notifier = nil
		close(w.queue)
		close(w.closing)
	}
	w.mu.Unlock()
	defer time.AfterFunc(closeWithin, w.abort).Stop()
	defer w.abort()
	<-w.done
	return err
}

func (w *Webhook) run(ctx context.Context) {
	defer close(w.done)
	box := outbox{pauses: w.pauses, giveUp: w.warn, send: func(n notice) (bool, error) { return w.send(ctx, n) }}
	for queue := w.queue; queue != nil || len(box.posts) > 0; {
		var due <-chan time.Time
		next, wait := box.next()
		if next >= 0 {
			due = time.After(wait)
		}
		select {
		case <-due:
			box.try(next)
		case n, open := <-queue:
			if open {
				box.add(n)
			} else {
				queue = nil
			}
		case <-w.closing:
			for n := range w.queue {
				box.add(n)
			}
			box.flush()
			return
		}
	}
}

func (w *Webhook) warn(n notice, why error) {
	if w.options.Warn != nil {
		w.options.Warn(fmt.Errorf("webhook: could not post that %s %s: %w", n.kind, n.event, why))
	}
}
