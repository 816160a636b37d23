package resp

import (
	"cmp"
	"io"
	"net"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// plainSocket keeps the Go runtime asleep between events. An ordinary read after a wait, or a timer of the
// runtime's, wakes its monitor thread as well, and that costs more than the event.
type plainSocket struct {
	*rawReader
	timer   *os.File
	expired *rawReader
	count   [8]byte // of the timer's expiries
}

// lightSocket returns nil for a connection that cannot be read so, as under TLS.
func lightSocket(c net.Conn) socket {
	plain, ok := c.(syscall.Conn)
	if !ok {
		return nil
	}
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil
	}
	s := &plainSocket{timer: os.NewFile(uintptr(fd), "timer")}
	s.rawReader, s.expired = newRawReader(plain), newRawReader(s.timer)
	if s.rawReader == nil || s.expired == nil {
		s.close()
		return nil
	}
	return s
}

func (s *plainSocket) close() { _ = s.timer.Close() }

func (s *plainSocket) readAfter(d time.Duration, p []byte) (int, error) {
	if d <= 0 { // which would disarm the timer
		return s.fill(p, false)
	}
	when := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}
	if _, _, failure := unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, s.timer.Fd(), 0, uintptr(unsafe.Pointer(&when)), 0, 0, 0); failure != 0 {
		return 0, failure
	}
	if _, err := s.expired.Read(s.count[:]); err != nil {
		return 0, err
	}
	return s.fill(p, false)
}

// setQuiet raises the bytes that must gather before the kernel wakes us.
func (s *plainSocket) setQuiet(quiet bool) error {
	const quietBytes = 64 << 10 // more than a batch, as a rule
	least := 1
	if quiet {
		least = quietBytes
	}
	var refusal error
	err := s.raw.Control(func(fd uintptr) { refusal = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVLOWAT, least) })
	return cmp.Or(err, refusal)
}

// rawReader reads without telling the scheduler, which is safe since the read cannot block.
// It keeps the state of a read in itself, so that none allocates.
type rawReader struct {
	raw     syscall.RawConn
	try     func(fd uintptr) bool
	into    []byte
	waits   bool
	n       uintptr
	failure syscall.Errno
}

func newRawReader(c syscall.Conn) *rawReader {
	raw, err := c.SyscallConn()
	if err != nil {
		return nil
	}
	r := &rawReader{raw: raw}
	r.try = r.read
	return r
}

func (r *rawReader) read(fd uintptr) (done bool) {
	r.n, _, r.failure = syscall.RawSyscall(syscall.SYS_READ, fd, uintptr(unsafe.Pointer(unsafe.SliceData(r.into))), uintptr(len(r.into)))
	return r.failure != syscall.EAGAIN || !r.waits
}

func (r *rawReader) Read(p []byte) (int, error) { return r.fill(p, true) }

func (r *rawReader) fill(p []byte, waits bool) (int, error) {
	r.into, r.waits = p, waits
	switch err := r.raw.Read(r.try); {
	case err != nil:
		return 0, err
	case r.failure == syscall.EAGAIN:
		return 0, nil
	case r.failure != 0:
		return 0, &net.OpError{Op: "read", Err: r.failure}
	case r.n == 0 && len(p) > 0:
		return 0, io.EOF
	}
	return int(r.n), nil
}
