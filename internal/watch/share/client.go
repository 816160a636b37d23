package share

import (
	"bufio"
	"context"
	"errors"
	"iter"
	"net"
	"time"

	"golang.org/x/time/rate"

	"github.com/cachetriage/cachetriage/internal/shared/crash"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

const (
	// A viewer is dropped once it is this far behind, so that it never shows an old verdict as the present one.
	maxLag    = 10 * time.Second
	maxQueued = 256

	// A viewer is read no faster than this. A cure's progress is a hundred small requests a second at most.
	requestsPerSecond = 200
	bytesPerRequest   = 4 << 10
	// These bound what lands on the timeline.
	eventsPerSecond, eventBurst = 2, 32

	captureLimit = 10 * time.Second
)

var errBehind = errors.New("the viewer has fallen behind")

// client is a connection to the hub. One goroutine reads it, and one writes.
type client struct {
	seat
	conn     *net.UnixConn
	uid      int
	redactor *redactor
	queue    chan outgoing
	life     context.Context //nolint:containedctx // It ends both goroutines.
	drop     context.CancelFunc
	requests *rate.Limiter
	events   *rate.Limiter

	// The hub's mu guards these.
	watches bool
	told    uint64 // the number of its latest update; 0 before the first
}

// outgoing is an encoded message, which many clients may share. A viewer's first comes after the recap and the charts.
type outgoing struct {
	recap   []serverMessage
	charts  iter.Seq[monitor.Chunk]
	message []byte
	queued  time.Time
}

func newClient(h *Hub, conn *net.UnixConn, uid int) *client {
	c := &client{
		seat: seat{hub: h}, conn: conn, uid: uid, redactor: h.guest, queue: make(chan outgoing, maxQueued),
		requests: rate.NewLimiter(requestsPerSecond, 2*maxRequest/bytesPerRequest), events: rate.NewLimiter(eventsPerSecond, eventBurst),
	}
	if isOurs(uid) {
		c.redactor = h.owner
	}
	c.life, c.drop = context.WithCancel(h.life)
	return c
}

// serve ends with the connection. Why it ended is of no use to the collector, even if it was a panic.
func (c *client) serve() {
	context.AfterFunc(c.life, func() { _ = c.conn.Close() })
	defer c.hub.leave(c)
	defer c.drop()
	go func() {
		defer c.drop()
		_ = crash.Catch(func() { _ = c.write() })
	}()
	_ = crash.Catch(func() { _ = c.read() })
}

func (c *client) send(out outgoing) {
	out.queued = time.Now()
	select {
	case c.queue <- out:
	default:
		c.drop()
	}
}

func (c *client) write() error {
	hello := c.hub.hello
	hello.Guest = !isOurs(c.uid)
	greeting, err := encode(hello)
	if err != nil {
		return err
	}
	beat, err := encode(serverMessage{})
	if err != nil {
		return err
	}
	idle := time.NewTimer(heartbeat)
	defer idle.Stop()
	var caughtUp time.Time // on a slow link the charts take a while, and updates queue behind them
	err = c.put(append([]byte(signature), greeting...))
	for err == nil {
		select {
		case <-c.life.Done():
			return nil
		case <-idle.C:
			err = c.put(beat)
		case out := <-c.queue:
			if min(time.Since(out.queued), time.Since(caughtUp)) > maxLag {
				return errBehind
			}
			err = c.deliver(out)
			if out.charts != nil {
				caughtUp = time.Now()
			}
		}
		idle.Reset(heartbeat + heartbeat/4) // a poll is due about now
	}
	return err
}

func (c *client) deliver(out outgoing) error {
	for _, piece := range out.recap {
		if err := c.putMessage(piece); err != nil {
			return err
		}
	}
	if out.charts != nil {
		for chunk := range out.charts {
			if err := c.putMessage(serverMessage{Charts: &chunk}); err != nil {
				return err
			}
		}
	}
	return c.put(out.message)
}

func (c *client) putMessage(n serverMessage) error {
	message, _ := encode(n) // one that is too large is left out
	return c.put(message)
}

func (c *client) put(message []byte) error {
	if err := c.conn.SetWriteDeadline(time.Now().Add(maxLag)); err != nil {
		return err
	}
	_, err := c.conn.Write(message)
	return err
}

func (c *client) read() error {
	in := bufio.NewReader(c.conn)
	for {
		r, size, err := receive[request](in, maxRequest)
		if err != nil {
			return err
		}
		if err := c.pace(r, size); err != nil {
			return err
		}
		if c.name == "" {
			c.name = nameOf(c.uid, r.Name) // no other goroutine looks until it watches or cures
		}
		answer := reply{ID: r.ID}
		answer.Refusal = triage.WhyFailed(c.obey(r, &answer), "team.failed")
		if r.ID != 0 {
			message, _ := encode(serverMessage{Reply: &answer}) // a capture is 64 keys at most
			c.send(outgoing{message: message})
		}
	}
}

// pace makes a viewer that asks too much wait.
func (c *client) pace(r request, size int) error {
	events := 1
	switch {
	case r.Watch:
		return c.hub.joins.Wait(c.life)
	case r.Progress != nil:
		events = len(r.Progress.Events)
	}
	return errors.Join(c.requests.WaitN(c.life, 1+size/bytesPerRequest), c.events.WaitN(c.life, events))
}

func (c *client) obey(r request, answer *reply) (err error) {
	h := c.hub
	switch {
	case r.Watch:
		c.watch()
		return nil
	case r.Claim != nil:
		return c.Claim(*r.Claim)
	case r.Progress != nil:
		c.Report(*r.Progress)
		return nil
	case r.Handover != nil:
		return c.handOver(r.Handover)
	}
	h.mu.Lock()
	loop := h.monitor
	h.mu.Unlock()
	switch {
	case loop == nil:
		return triage.Refuse("team.starting")
	case r.Order != nil && fits(*r.Order):
		r.Order.By = c.name
		return loop.Obey(*r.Order)
	case r.Sample == nil && !r.Capture:
		return triage.Refuse("team.unknown")
	case !isOurs(c.uid):
		return triage.Refuse("team.owner-only", triage.Name(h.hello.Owner))
	case r.Capture:
		answer.Capture, err = c.capture(loop)
		return err
	default:
		loop.SampleCommands(*r.Sample)
		return nil
	}
}

func (c *client) watch() {
	h := c.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	if !c.watches {
		c.watches = true
		h.tellPresence()
		h.catchUp(c)
	}
}

func (c *client) capture(loop *monitor.Monitor) (triage.Capture, error) {
	ctx, cancel := context.WithTimeout(c.life, captureLimit)
	defer cancel()
	captured, err := loop.Capture(ctx)
	c.hub.mu.Lock()
	defer c.hub.mu.Unlock()
	for i, k := range captured.Keys {
		captured.Keys[i].Key = c.redactor.finding(triage.Finding{Keys: []string{k.Key}}).Keys[0]
	}
	return captured, err
}

func (c *client) handOver(encoded []byte) error {
	frame, err := record.UnmarshalFrame(encoded)
	if err != nil {
		return err
	}
	c.hub.mu.Lock()
	defer c.hub.mu.Unlock()
	c.hub.handover = &frame
	return nil
}
