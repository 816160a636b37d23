package collectors

import (
	"strconv"
	"sync"
	"time"
)

const invalidations = "__redis__:invalidate"

// What tracking costs Redis, from BenchmarkTrackingCost. A message is a packet of its own.
const (
	costOfMessage = 25 * time.Microsecond
	costOfKey     = 2 * time.Microsecond
	costOfPrefix  = 50 * time.Nanosecond // for each prefix, on every write, heard or not
)

// stream is a connection on which Redis names each key that changes. It is
// redirected to itself, so that tracking and its subscriber cannot be parted.
type stream struct {
	link     *link
	log      *keyLog
	id       string
	prefixes []string

	mu     sync.Mutex
	on     bool          // as last commanded
	ended  bool          // the connection has closed
	credit time.Duration // of the server's time; the stream pauses when it runs out
	room   int           // bytes, likewise
	spent  time.Duration // since the last look
	paused bool          // since the last look
	pingAt time.Time     // of a PING not yet answered
}

func (s *stream) queueOn(out []byte) []byte {
	args := []string{"CLIENT", "TRACKING", "ON", "REDIRECT", s.id, "BCAST"}
	for _, p := range s.prefixes {
		args = append(args, "PREFIX", p)
	}
	return appendCommand(appendCommand(out, args...), "SUBSCRIBE", invalidations)
}

// arm turns tracking on for the first time. It returns the command that was refused, if one was.
func (s *stream) arm() (command string, err error) {
	l := s.link
	l.queue("CLIENT", "ID")
	l.send()
	id := l.value()
	if err := id.refusal(); err != nil {
		return "CLIENT ID", err
	}
	s.id, s.on = strconv.FormatInt(id.n, 10), true
	l.out = s.queueOn(l.out)
	l.send()
	if err := l.value().refusal(); err != nil {
		return "CLIENT TRACKING", err
	}
	if err := l.value().refusal(); err != nil {
		return "SUBSCRIBE", err
	}
	if l.err == nil {
		l.err = l.SetDeadline(time.Time{})
	}
	return "", l.err
}

// command writes while s.mu is held. The few bytes fit the socket's buffer, so it does not wait.
func (s *stream) command(out []byte, commands uint64) {
	s.link.ops.Add(commands)
	_ = s.link.SetWriteDeadline(time.Now().Add(time.Second))
	if _, err := s.link.Write(out); err != nil {
		_ = s.link.Close()
	}
}

// drain reads until the connection closes. It waits for nothing else, so Redis never has to buffer for it.
func (s *stream) drain() {
	l, listening := s.link, true
	for l.err == nil {
		head := l.next()
		parts := head.items()
		if parts == 0 {
			s.answered(head.kind == '-')
			continue
		}
		switch string(l.scalar().text) {
		case "message":
			l.skip(parts - 2)
			s.readKeys()
			continue
		case "subscribe":
			if !listening {
				s.log.listen(s, s.prefixes)
			}
			listening = true
		case "unsubscribe":
			if listening {
				s.log.unlisten()
			}
			listening = false
		default:
			s.answered(false)
		}
		l.skip(parts - 1)
	}
	if listening {
		s.log.unlisten()
	}
	s.log.forgetStream(s)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
}

// answered takes any reply for a sign that the stream is not behind.
func (s *stream) answered(refused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pingAt = time.Time{}
	// A user who may not unsubscribe can pause only by hanging up.
	if refused && !s.on {
		_ = s.link.Close()
	}
}

// readKeys reads one message's keys. A flush sends nil.
func (s *stream) readKeys() {
	at, cost, size := time.Now().UnixNano(), costOfMessage, 48
	for keys := s.link.next().items(); keys > 0 && s.link.err == nil; keys-- {
		if key := s.link.scalar(); key.isText() {
			s.log.note(key.text, at)
			cost, size = cost+costOfKey, size+int(key.n)+8
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.charge(cost, size)
}

func (s *stream) charge(cost time.Duration, size int) {
	s.spent, s.credit, s.room = s.spent+cost, s.credit-cost, s.room-size
	if s.on && (s.credit < 0 || s.room < 0) {
		s.on, s.paused = false, true
		// A subscriber may send no other command.
		s.command(appendCommand(appendCommand(nil, "UNSUBSCRIBE"), "CLIENT", "TRACKING", "OFF"), 2)
	}
}

// streamState is what a stream has done since the last look.
type streamState struct {
	ended, paused, crowded bool
	spent, credit          time.Duration
	lag                    time.Duration
}

// renew grants the next interval's credit and room, and listens again if that is enough.
func (s *stream) renew(credit, most time.Duration, room int, writes float64, ping bool) streamState {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.on && s.prefixes != nil {
		s.charge(time.Duration(writes*float64(len(s.prefixes)))*costOfPrefix, 0)
	}
	state := streamState{ended: s.ended, paused: s.paused || !s.on, crowded: s.room < 0, spent: s.spent}
	s.credit, s.room = min(s.credit+credit, most), min(s.room, 0)+room
	s.spent, s.paused, state.credit = 0, false, s.credit
	switch {
	case s.ended:
	case !s.pingAt.IsZero():
		state.lag = time.Since(s.pingAt)
	case !s.on && s.credit > 0 && s.room > 0:
		s.on = true
		s.command(s.queueOn(nil), 2)
	case ping:
		s.pingAt = time.Now()
		s.command(appendCommand(nil, "PING"), 1)
	}
	return state
}
