package export

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"syscall"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

const (
	maxQueued   = 32 // posts; past it the oldest is dropped
	postTimeout = 10 * time.Second
	closeWithin = 3 * time.Second // for what is still queued at the end
)

// WebhookOptions say where to post, and what.
type WebhookOptions struct {
	URL      string       // may hold a token, so no message has any part of it
	Template string       // path of a file with the body; empty for the default
	Name     string       // the user's name for these servers
	Printer  text.Printer // set Redact unless the user asked otherwise
	Mute     []string     // the families whose waves are known
	Warn     func(error)  // told of each post that is given up, from any goroutine; may be nil
}

// Webhook posts findings from a goroutine of its own.
type Webhook struct {
	options  WebhookOptions
	template template
	client   *http.Client
	pauses   []time.Duration // before each retry

	mu       sync.Mutex // guards notifier, and sending on queue
	notifier *notifier  // nil once closed
	queue    chan notice
	closing  chan struct{}
	done     chan struct{}
	abort    context.CancelFunc
}

// NewWebhook checks the URL and the template. It connects to nothing until there is something to tell.
func NewWebhook(o WebhookOptions) (*Webhook, error) { return newWebhook(o, retryPauses) }

func newWebhook(o WebhookOptions, pauses []time.Duration) (*Webhook, error) {
	if u, err := url.Parse(o.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("--webhook needs a URL that begins with https:// or http://")
	}
	w := &Webhook{
		options: o,
		pauses:  pauses,
		client: &http.Client{
			Timeout:   postTimeout,
			Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10},
			// A redirect would drop the body, or hand the token to another host.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		notifier: newNotifier(o.Mute),
		queue:    make(chan notice, maxQueued),
		closing:  make(chan struct{}),
		done:     make(chan struct{}),
	}
	if o.Template != "" {
		var err error
		w.template, err = loadTemplate(o.Template)
		if err != nil {
			return nil, err
		}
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
	box := outbox{pauses: w.pauses, giveUp: w.warn, send: func(n notice) (bool, error) { return w.send(ctx, w.body(n)) }}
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

func (w *Webhook) body(n notice) []byte {
	p := newPost(w.options.Printer, w.options.Name, n)
	if w.template != nil {
		return w.template.render(p)
	}
	body, _ := json.Marshal(p) // it has no type or number that can fail
	return body
}

// send words its own errors: the library's quote the URL, and a reply may echo it.
func (w *Webhook) send(ctx context.Context, body []byte) (retry bool, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.options.URL, bytes.NewReader(body))
	if err != nil {
		return false, errors.New("the URL is malformed")
	}
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	request.Header.Set("User-Agent", "cachetriage")
	response, err := w.client.Do(request)
	if err != nil {
		return true, unreachable(err)
	}
	defer response.Body.Close()
	if response.StatusCode >= 300 {
		return statusRefusal(response.StatusCode)
	}
	reply, _ := io.ReadAll(io.LimitReader(response.Body, 16<<10)) // a reply that breaks off is judged by what came
	return refusalInBody(reply)
}

func unreachable(err error) error {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("its host name does not resolve; check the URL, or set HTTPS_PROXY")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("its certificate is not trusted for that host; name its CA in SSL_CERT_FILE")
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return fmt.Errorf("%w; check the URL, or set HTTPS_PROXY", errno)
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() || errors.Is(err, context.Canceled) {
		return errors.New("the receiver did not answer in time")
	}
	return errors.New("the receiver hung up, or does not speak the URL's protocol")
}
