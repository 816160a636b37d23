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
	// maxMembers may be attached at once. The owner has twice as many, so that guests cannot shut the owner out.
	maxMembers = 64
	// A viewer that connects in a loop is let in no faster than this.
	connectsPerSecond = 50
)

// Hub is the collector's side. Its methods are safe for concurrent use, and none waits for a viewer.
type Hub struct {
	hello        Hello
	owner, guest *veil
	listener     *listener // nil without a socket
	ownerOnly    bool
	joins        *rate.Limiter // each costs a copy of the charts
	changed      chan struct{}
	life         context.Context //nolint:containedctx // Members outlive the call that opens the socket.
	end          context.CancelFunc

	mu       sync.Mutex
	monitor  *monitor.Monitor // nil until Serve
	ledger   *footprint.Ledger
	members  []*member
	cures    []*cure
	handover *triage.Frame
}

// NewHub returns a hub without a socket. configured reports whether the user has described a key's family as a cache.
func NewHub(hello Hello, configured func(key string) bool) *Hub {
	hello.Protocol, hello.Since = protocol, time.Now().Round(0)
	h := &Hub{
		hello: hello, owner: newVeil(hello.Redacted, false, nil), guest: newVeil(hello.Redacted, true, configured),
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

// Changed is ready when the Room has changed.
func (h *Hub) Changed() <-chan struct{} { return h.changed }

// Room is who is attached, and the latest cures.
func (h *Hub) Room() Room {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.room()
}

func (h *Hub) room() (r Room) {
	for _, m := range h.members {
		if m.watches {
			r.Viewers = append(r.Viewers, m.name)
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
	connects := rate.NewLimiter(connectsPerSecond, 2*maxMembers)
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
	places := maxMembers
	switch {
	case isOurs(uid):
		places *= 2
	case h.ownerOnly:
		places = 0
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if err != nil || len(h.members) >= places {
		_ = conn.Close()
		return
	}
	m := newMember(h, conn, uid)
	h.members = append(h.members, m)
	go m.serve()
}

func (h *Hub) leave(m *member) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.members = slices.DeleteFunc(h.members, func(other *member) bool { return other == m })
	if abandoned := h.abandon(&m.seat); abandoned || m.watches {
		h.tellRoom()
	}
}

func (h *Hub) relay(updates <-chan monitor.Update) {
	for u := range updates {
		h.mu.Lock()
		h.tellUpdate(u)
		h.mu.Unlock()
	}
}

// tellUpdate encodes an update once for each veil that has a viewer. The caller holds mu.
func (h *Hub) tellUpdate(u monitor.Update) {
	encoded := map[*veil][]byte{}
	for _, m := range h.members {
		switch {
		case !m.watches || m.told >= u.Number:
		case m.told == 0 || m.told+1 < u.Number:
			h.catchUp(m)
		default:
			if encoded[m.veil] == nil {
				encoded[m.veil] = encodeUpdate(m.veil, u)
			}
			m.told = u.Number
			m.send(parcel{message: encoded[m.veil]})
		}
	}
}

// encodeUpdate gives nil for one that is past the bounds of a message, and the viewer goes without it.
func encodeUpdate(v *veil, u monitor.Update) []byte {
	n, err := v.update(u)
	if err != nil {
		return nil
	}
	message, _ := encode(n)
	return message
}

// catchUp sends the timeline so far to a viewer that is new or has missed a step, if there has been a poll. The caller holds mu.
func (h *Hub) catchUp(m *member) {
	if h.monitor == nil {
		return
	}
	recap, ring, latest := h.monitor.Recap()
	if latest.Frame == nil {
		return
	}
	m.told = latest.Number
	m.veil.learn(latest.Frame)
	pieces := append([]news{{Afresh: true}}, m.veil.recap(recap)...)
	m.send(parcel{recap: pieces, charts: ring.Chunks(latest.Frame.Sample.At), message: encodeUpdate(m.veil, latest)})
}

// tellRoom passes on a change of the room. The caller holds mu.
func (h *Hub) tellRoom() {
	room, encoded := h.room(), map[*veil][]byte{}
	for _, m := range h.members {
		if !m.watches {
			continue
		}
		if encoded[m.veil] == nil {
			encoded[m.veil], _ = encode(m.veil.room(room)) // each run was checked as it came
		}
		m.send(parcel{message: encoded[m.veil]})
	}
	select {
	case h.changed <- struct{}{}:
	default:
	}
}
