package share

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
)

const (
	// maxClients may be attached at once. The owner has twice as many, so that guests cannot shut the owner out.
	maxClients = 64
	// A viewer that connects in a loop is let in no faster than this.
	connectsPerSecond = 50
)

// Hub is the collector's side. Its methods are safe for concurrent use, and none waits for a viewer.
type Hub struct {
	hello        Hello
	owner, guest *redactor
	listener     *listener // nil without a socket
	ownerOnly    bool
	joins        *rate.Limiter // each costs a copy of the charts
	changed      chan struct{}
	life         context.Context //nolint:containedctx // Clients outlive the call that opens the socket.
	end          context.CancelFunc

	mu       sync.Mutex
	monitor  *monitor.Monitor // nil until Serve
	ledger   *footprint.Ledger
	clients  []*client
	cures    []*cure
	handover *triage.Frame
}

// NewHub returns a hub without a socket. configured reports whether the user has described a key's family as a cache.
func NewHub(hello Hello, configured func(key string) bool) *Hub {
	hello.Protocol, hello.Since = protocol, time.Now().Round(0)
	h := &Hub{
		hello: hello, owner: newRedactor(hello.Redacted, false, nil), guest: newRedactor(hello.Redacted, true, configured),
		joins: rate.NewLimiter(1, 32), changed: make(chan struct{}, 1),
	}
	h.life, h.end = context.WithCancel(context.Background())
	return h
}

// Listen opens the socket in dir, for the owner alone unless a group is named. Viewers wait there for the first poll.
func (h *Hub) Listen(dir, group string) error {
	a, err := accessFor(group)
	if err != nil {
		return err
	}
	h.ownerOnly = group == ""
	h.listener, err = listen(dir, h.hello, a)
	if err != nil {
		return err
	}
	go h.accept()
	return nil
}

// Hello is what the hub tells its viewers.
func (h *Hub) Hello() Hello { return h.hello }

// Path is that of the socket, or "".
func (h *Hub) Path() string {
	if h.listener == nil {
		return ""
	}
	return h.listener.path
}

// Serve shows the viewers a monitor that has not begun to run, and has their cures' commands taken out through ledger.
func (h *Hub) Serve(m *monitor.Monitor, ledger *footprint.Ledger) {
	m.LeaveOut(ledger)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.monitor, h.ledger = m, ledger
	go h.relay(m.Follow())
}

// Handover returns the last frame of a dashboard that posted the findings until this collector came, or nil.
func (h *Hub) Handover() *triage.Frame {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.handover
}

// Close removes the socket and drops the viewers.
func (h *Hub) Close() {
	if h.listener != nil && h.life.Err() == nil {
		h.listener.close()
	}
	h.end()
}

// Changed is ready when the Presence has changed.
func (h *Hub) Changed() <-chan struct{} { return h.changed }

// Presence is who is attached, and the latest cures.
func (h *Hub) Presence() Presence {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.presence()
}

func (h *Hub) presence() (r Presence) {
	for _, c := range h.clients {
		if c.watches {
			r.Viewers = append(r.Viewers, c.name)
		}
	}
	slices.Sort(r.Viewers)
	r.Viewers = slices.Compact(r.Viewers)
	h.cures = slices.DeleteFunc(h.cures, (*cure).isStale)
	for _, c := range h.cures {
		r.Runs = append(r.Runs, c.run)
	}
	return r
}

func (h *Hub) accept() {
	connects := rate.NewLimiter(connectsPerSecond, 2*maxClients)
	for connects.Wait(h.life) == nil {
		conn, err := h.listener.AcceptUnix()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // out of files, most likely
			time.Sleep(heartbeat)
		default:
			h.admit(conn)
		}
	}
}

func (h *Hub) admit(conn *net.UnixConn) {
	uid, err := peerOf(conn)
	places := maxClients
	switch {
	case isOurs(uid):
		places *= 2
	case h.ownerOnly:
		places = 0
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if err != nil || len(h.clients) >= places {
		_ = conn.Close()
		return
	}
	c := newClient(h, conn, uid)
	h.clients = append(h.clients, c)
	go c.serve()
}

func (h *Hub) leave(c *client) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.clients = slices.DeleteFunc(h.clients, func(other *client) bool { return other == c })
	if abandoned := h.abandon(&c.seat); abandoned || c.watches {
		h.tellPresence()
	}
}

func (h *Hub) relay(updates <-chan monitor.Update) {
	for u := range updates {
		h.mu.Lock()
		h.tellUpdate(u)
		h.mu.Unlock()
	}
}

// tellUpdate encodes an update once for each redactor that has a viewer. The caller holds mu.
func (h *Hub) tellUpdate(u monitor.Update) {
	encoded := map[*redactor][]byte{}
	for _, c := range h.clients {
		switch {
		case !c.watches || c.told >= u.Number:
		case c.told == 0 || c.told+1 < u.Number:
			h.catchUp(c)
		default:
			if encoded[c.redactor] == nil {
				encoded[c.redactor] = encodeUpdate(c.redactor, u)
			}
			c.told = u.Number
			c.send(outgoing{message: encoded[c.redactor]})
		}
	}
}

// encodeUpdate gives nil for one that is past the bounds of a message, and the viewer goes without it.
func encodeUpdate(v *redactor, u monitor.Update) []byte {
	n, err := v.update(u)
	if err != nil {
		return nil
	}
	message, _ := encode(n)
	return message
}

// catchUp sends the timeline so far to a viewer that is new or has missed a step, if there has been a poll. The caller holds mu.
func (h *Hub) catchUp(c *client) {
	if h.monitor == nil {
		return
	}
	recap, ring, latest := h.monitor.Recap()
	if latest.Frame == nil {
		return
	}
	c.told = latest.Number
	c.redactor.learn(latest.Frame)
	pieces := append([]serverMessage{{Afresh: true}}, c.redactor.recap(recap)...)
	c.send(outgoing{recap: pieces, charts: ring.Chunks(latest.Frame.Sample.At), message: encodeUpdate(c.redactor, latest)})
}

// tellPresence passes on a change of who is attached or curing. The caller holds mu.
func (h *Hub) tellPresence() {
	presence, encoded := h.presence(), map[*redactor][]byte{}
	for _, c := range h.clients {
		if !c.watches {
			continue
		}
		if encoded[c.redactor] == nil {
			encoded[c.redactor], _ = encode(c.redactor.presence(presence)) // each run was checked as it came
		}
		c.send(outgoing{message: encoded[c.redactor]})
	}
	select {
	case h.changed <- struct{}{}:
	default:
	}
}
