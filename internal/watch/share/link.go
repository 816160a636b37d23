package share

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/user"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

const (
	// answerWithin is how long a viewer waits for a greeting, or for the reply to anything but a capture.
	answerWithin = 3 * time.Second
	maxUnsent    = 256
)

var (
	// ErrNobody means that no collector listens at a socket.
	ErrNobody = errors.New("nothing is watching there")
	// ErrGone means that the collector has ended, or does not answer.
	ErrGone = errors.New("the collector does not answer")
)

// Link is a viewer's side of one connection. Its methods are safe for concurrent use.
type Link struct {
	Hello
	Path string

	conn   *net.UnixConn
	name   string
	unsent chan []byte
	views  chan serverMessage
	life   context.Context //nolint:containedctx // It ends with the connection.
	end    context.CancelFunc

	mu      sync.Mutex
	asked   uint64                // the ID of the latest request
	waiting map[uint64]chan reply // by ID
}

var _ Seat = (*Link)(nil)

// Dial greets the collector at a socket, if it can be trusted and understood.
func Dial(path string) (*Link, error) {
	dialled, err := atAddress(path, func(address string) (net.Conn, error) { return net.DialTimeout("unix", address, answerWithin) })
	if err != nil {
		return nil, explainDial(path, err)
	}
	l := &Link{
		Path: path, conn: dialled.(*net.UnixConn), name: config.Operator(),
		unsent: make(chan []byte, maxUnsent), views: make(chan serverMessage), waiting: map[uint64]chan reply{},
	}
	in := bufio.NewReaderSize(idleTimeout{l.conn}, 64<<10)
	if err := l.greet(in); err != nil {
		_ = l.conn.Close()
		return nil, err
	}
	l.life, l.end = context.WithCancel(context.Background())
	go l.write()
	go l.read(in)
	return l, nil
}

// idleTimeout fails a read only after a silence, so a link may be slow as long as bytes keep coming.
type idleTimeout struct{ net.Conn }

func (c idleTimeout) Read(b []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(silence)); err != nil {
		return 0, err
	}
	return c.Conn.Read(b)
}

func explainDial(path string, err error) error {
	if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENOTSOCK) || errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", path, ErrNobody)
	}
	info, hidden := os.Stat(path)
	if !errors.Is(err, fs.ErrPermission) || hidden != nil {
		return fmt.Errorf("cannot attach to %s: %w", path, errors.Unwrap(err))
	}
	if info.Mode()&0o060 == 0 {
		return fmt.Errorf("%s is for the user %s alone; to share it, set socket_group in that collector's config", path, nameOf(ownerOf(info), ""))
	}
	group := strconv.Itoa(int(info.Sys().(*syscall.Stat_t).Gid))
	if g, err := user.LookupGroupId(group); err == nil {
		group = g.Name
	}
	return fmt.Errorf("%s is for the group %s; join it, and log in again", path, group)
}

func (l *Link) greet(in io.Reader) error {
	uid, err := peerOf(l.conn)
	if err != nil {
		return err
	}
	if err := trust(l.Path, uid); err != nil {
		return err
	}
	said := make([]byte, len(signature))
	if _, err := io.ReadFull(in, said); err != nil {
		return fmt.Errorf("%s: %w; it may be stopped, or have %d viewers already", l.Path, ErrGone, maxClients)
	}
	if string(said) != signature {
		return fmt.Errorf("%s is not a socket of cachetriage", l.Path)
	}
	l.Hello, _, err = receive[Hello](in, record.MaxValue)
	if l.Protocol != protocol && l.Release != "" {
		return fmt.Errorf("%s is served by cachetriage %s, whose protocol is %d where this release's is %d; upgrade the older of the two",
			l.Path, l.Release, l.Protocol, protocol)
	}
	if err != nil {
		return fmt.Errorf("%s: %w: %w", l.Path, ErrGone, err)
	}
	if !isOurs(uid) { // ours may be an SSH forward, which is not the collector
		l.Owner = nameOf(uid, l.Owner)
	}
	return nil
}

// Close ends the connection at once.
func (l *Link) Close() {
	l.end()
	_ = l.conn.Close()
}

// Done is closed when the connection has ended.
func (l *Link) Done() <-chan struct{} { return l.life.Done() }

func (l *Link) write() {
	for {
		select {
		case <-l.life.Done():
			return
		case message := <-l.unsent:
			_, _ = l.conn.Write(message) // the reader finds out what went wrong
		}
	}
}

func (l *Link) read(in io.Reader) {
	defer l.Close()
	for {
		n, size, err := receive[serverMessage](in, record.MaxValue)
		switch {
		case err != nil:
			return
		case size == 1: // a heartbeat
		case n.Reply != nil:
			if answered := l.stopAwaiting(n.Reply.ID); answered != nil {
				answered <- *n.Reply
			}
		default:
			select {
			case l.views <- n:
			case <-l.life.Done():
			}
		}
	}
}

// send reports whether the request is on its way. It never waits.
func (l *Link) send(r request) bool {
	r.Name = l.name
	message, err := encode(r)
	if err != nil || len(message) > maxRequest {
		return false
	}
	select {
	case l.unsent <- message:
		return true
	default:
		return false
	}
}

// ask returns the collector's Refusal, or ErrGone.
func (l *Link) ask(r request, within time.Duration) (reply, error) {
	answered := make(chan reply, 1)
	r.ID = l.await(answered)
	defer l.stopAwaiting(r.ID)
	if !l.send(r) {
		return reply{}, ErrGone
	}
	select {
	case answer := <-answered:
		if !answer.Refusal.Empty() {
			return answer, triage.Refusal{Why: answer.Refusal}
		}
		return answer, nil
	case <-l.life.Done():
	case <-time.After(within):
	}
	return reply{}, ErrGone
}

func (l *Link) await(answered chan reply) (id uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.asked++
	l.waiting[l.asked] = answered
	return l.asked
}

// stopAwaiting returns the request's channel, or nil if it is no longer awaited.
func (l *Link) stopAwaiting(id uint64) chan reply {
	l.mu.Lock()
	defer l.mu.Unlock()
	answered := l.waiting[id]
	delete(l.waiting, id)
	return answered
}

func (l *Link) tell(r request) error {
	_, err := l.ask(r, answerWithin)
	return err
}

// Order returns once the collector has taken the order.
func (l *Link) Order(o triage.Order) error { return l.tell(request{Order: &o}) }

// SampleCommands starts or stops the sampling, for the owner.
func (l *Link) SampleCommands(on bool) error { return l.tell(request{Sample: &on}) }

// Capture has the collector listen to Redis's commands for two seconds, for the owner.
func (l *Link) Capture() (triage.Capture, error) {
	answer, err := l.ask(request{Capture: true}, captureLimit)
	return answer.Capture, err
}

// Claim lets the cure go on if the collector does not answer: nobody may be kept from curing by its absence.
func (l *Link) Claim(c Claim) error {
	if err := l.tell(request{Claim: &c}); !errors.Is(err, ErrGone) {
		return err
	}
	return nil
}

// Report passes on a cure's progress, without its load if that is too large.
func (l *Link) Report(p Progress) {
	if !l.send(request{Progress: &p}) {
		p.Load = nil
		l.send(request{Progress: &p})
	}
}

// Flush waits until the collector has taken what was reported.
func (l *Link) Flush() { _ = l.tell(request{Progress: &Progress{}}) }

// HandOver gives a collector that is starting the last frame whose findings this process has posted.
func (l *Link) HandOver(last triage.Frame) error {
	last.Sample.Detail, last.Events = nil, nil
	encoded, err := record.MarshalFrame(last)
	if err != nil {
		return err
	}
	return l.tell(request{Handover: encoded})
}
