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
	maxLag     = 10 * time.Second
	maxParcels = 256

	// A viewer is read no faster than this. A cure's progress is a hundred small requests a second at most.
	requestsPerSecond = 200
	bytesPerRequest   = 4 << 10
	// These bound what lands on the timeline.
	eventsPerSecond, eventBurst = 2, 32

	captureLimit = 10 * time.Second
)

var errBehind = errors.New("the viewer has fallen behind")

// member is a connection to the hub. One goroutine reads it, and one writes.
type member struct {
	seat
	conn     *net.UnixConn
	uid      int
	veil     *veil
	parcels  chan parcel
	life     context.Context //nolint:containedctx // It ends both goroutines.
	drop     context.CancelFunc
	requests *rate.Limiter
	events   *rate.Limiter

	// The hub's mu guards these.
	watches bool
	told    uint64 // the number of its latest update; 0 before the first
}

// parcel is a message, which many members share. A viewer's first has the timeline so far before it.
type parcel struct {
	recap   []news
	charts  iter.Seq[monitor.Chunk]
	message []byte
	queued  time.Time
}

func newMember(h *Hub, conn *net.UnixConn, uid int) *member {
	m := &member{
		seat: seat{hub: h}, conn: conn, uid: uid, veil: h.guest, parcels: make(chan parcel, maxParcels),
		requests: rate.NewLimiter(requestsPerSecond, 2*maxRequest/bytesPerRequest), events: rate.NewLimiter(eventsPerSecond, eventBurst),
	}
	if isOurs(uid) {
		m.veil = h.owner
	}
	m.life, m.drop = context.WithCancel(h.life)
	return m
}

// serve ends with the connection. Why it ended is of no use to the collector, even if it was a panic.
func (m *member) serve() {
	context.AfterFunc(m.life, func() { _ = m.conn.Close() })
	defer m.hub.leave(m)
	defer m.drop()
	go func() {
		defer m.drop()
		_ = crash.Catch(func() { _ = m.write() })
	}()
	_ = crash.Catch(func() { _ = m.read() })
}

func (m *member) send(p parcel) {
	p.queued = time.Now()
	select {
	case m.parcels <- p:
	default:
		m.drop()
	}
}

func (m *member) write() error {
	hello := m.hub.hello
	hello.Guest = !isOurs(m.uid)
	greeting, err := encode(hello)
	if err != nil {
		return err
	}
	beat, err := encode(news{})
	if err != nil {
		return err
	}
	idle := time.NewTimer(heartbeat)
	defer idle.Stop()
	var caughtUp time.Time // on a slow link the charts take a while, and updates queue behind them
	err = m.put(append([]byte(signature), greeting...))
	for err == nil {
		select {
		case <-m.life.Done():
			return nil
		case <-idle.C:
			err = m.put(beat)
		case p := <-m.parcels:
			if min(time.Since(p.queued), time.Since(caughtUp)) > maxLag {
				return errBehind
			}
			err = m.deliver(p)
			if p.charts != nil {
				caughtUp = time.Now()
			}
		}
		idle.Reset(heartbeat + heartbeat/4) // a poll is due about now
	}
	return err
}

func (m *member) deliver(p parcel) error {
	for _, piece := range p.recap {
		if err := m.putNews(piece); err != nil {
			return err
		}
	}
	if p.charts != nil {
		for chunk := range p.charts {
			if err := m.putNews(news{Charts: &chunk}); err != nil {
				return err
			}
		}
	}
	return m.put(p.message)
}

func (m *member) putNews(n news) error {
	message, _ := encode(n) // one that is too large is left out
	return m.put(message)
}

func (m *member) put(message []byte) error {
	if err := m.conn.SetWriteDeadline(time.Now().Add(maxLag)); err != nil {
		return err
	}
	_, err := m.conn.Write(message)
	return err
}

func (m *member) read() error {
	in := bufio.NewReader(m.conn)
	for {
		r, size, err := receive[request](in, maxRequest)
		if err != nil {
			return err
		}
		if err := m.pace(r, size); err != nil {
			return err
		}
		if m.name == "" {
			m.name = nameOf(m.uid, r.Name) // no other goroutine looks until it watches or cures
		}
		answer := reply{ID: r.ID}
		answer.Refusal = triage.WhyFailed(m.obey(r, &answer), "team.failed")
		if r.ID != 0 {
			message, _ := encode(news{Reply: &answer}) // a capture is 64 keys at most
			m.send(parcel{message: message})
		}
	}
}

// pace makes a viewer that asks too much wait.
func (m *member) pace(r request, size int) error {
	events := 1
	switch {
	case r.Watch:
		return m.hub.joins.Wait(m.life)
	case r.Progress != nil:
		events = len(r.Progress.Events)
	}
	return errors.Join(m.requests.WaitN(m.life, 1+size/bytesPerRequest), m.events.WaitN(m.life, events))
}

func (m *member) obey(r request, answer *reply) (err error) {
	h := m.hub
	switch {
	case r.Watch:
		m.watch()
		return nil
	case r.Claim != nil:
		return m.Claim(*r.Claim)
	case r.Progress != nil:
		m.Report(*r.Progress)
		return nil
	case r.Handover != nil:
		return m.handOver(r.Handover)
	}
	h.mu.Lock()
	loop := h.monitor
	h.mu.Unlock()
	switch {
	case loop == nil:
		return triage.Refuse("team.starting")
	case r.Order != nil && fits(*r.Order):
		r.Order.By = m.name
		return loop.Obey(*r.Order)
	case r.Sample == nil && !r.Capture:
		return triage.Refuse("team.unknown")
	case !isOurs(m.uid):
		return triage.Refuse("team.owner-only", triage.Name(h.hello.Owner))
	case r.Capture:
		answer.Capture, err = m.capture(loop)
		return err
	default:
		loop.SampleCommands(*r.Sample)
		return nil
	}
}

func (m *member) watch() {
	h := m.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	if !m.watches {
		m.watches = true
		h.tellRoom()
		h.catchUp(m)
	}
}

func (m *member) capture(loop *monitor.Monitor) (triage.Capture, error) {
	ctx, cancel := context.WithTimeout(m.life, captureLimit)
	defer cancel()
	c, err := loop.Capture(ctx)
	m.hub.mu.Lock()
	defer m.hub.mu.Unlock()
	for i, k := range c.Keys {
		c.Keys[i].Key = m.veil.finding(triage.Finding{Keys: []string{k.Key}}).Keys[0]
	}
	return c, err
}

func (m *member) handOver(encoded []byte) error {
	frame, err := record.UnmarshalFrame(encoded)
	if err != nil {
		return err
	}
	m.hub.mu.Lock()
	defer m.hub.mu.Unlock()
	m.hub.handover = &frame
	return nil
}
