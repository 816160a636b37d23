// Package resp speaks Redis's protocol without the driver, so that a reply of any size is read in fixed memory.
package resp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
)

const (
	maxDepth = 8
	// bufferSize holds a whole INFO reply.
	bufferSize = 8 << 10
)

// errProtocol is worded as the driver's, so that conn explains it as the wrong port.
var errProtocol = errors.New("redis: can't parse the reply")

// Reader reads RESP2, and the pushes, maps and nulls of RESP3. Unlike the driver it cuts long strings as they arrive
// and allocates nothing. After an error it reads zeros, so check err once.
type Reader struct {
	in      *bufio.Reader
	buf     []byte
	batches *batches // nil unless it reads lightly
	Err     error
}

// NewReader reads from r, through a buffer.
func NewReader(r io.Reader) Reader { return Reader{in: bufio.NewReaderSize(r, bufferSize)} }

// Arrival is when the reply that is being read came.
func (r *Reader) Arrival() time.Time {
	if r.batches == nil {
		return time.Now()
	}
	return r.batches.arrival(r.in.Buffered())
}

// Reply is the head of a reply. Its text is good until the next read.
type Reply struct {
	Kind byte  // the type's mark, such as '+' or '*'; 0 after an error
	N    int64 // the number, or the full length; -1 for nil
	Text []byte
}

// Refusal is the server's error, if that is what it replied.
func (r Reply) Refusal() error {
	if r.Kind != '-' {
		return nil
	}
	return conn.Reply(r.Text)
}

// IsText reports whether it is a string that is not nil.
func (r Reply) IsText() bool { return r.Kind == '$' && r.N >= 0 }

// Items is how many replies follow as parts of this one.
func (r Reply) Items() int64 {
	switch r.Kind {
	case '*', '>':
		return max(r.N, 0)
	case '%':
		return 2 * max(r.N, 0)
	}
	return 0
}

// Line returns as much of the next line as the buffer holds, and drops the rest.
func (r *Reader) Line() []byte {
	if r.Err != nil {
		return nil
	}
	line, err := r.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		r.buf = append(r.buf[:0], line...)
		for line = r.buf; errors.Is(err, bufio.ErrBufferFull); {
			_, err = r.in.ReadSlice('\n')
		}
	}
	r.Err = err
	return bytes.TrimRight(line, "\r\n")
}

// NextIsStamped waits for the next reply, and reports whether it is a line that begins with a digit, as those of MONITOR do.
func (r *Reader) NextIsStamped() bool {
	if r.Err != nil {
		return false
	}
	var head []byte
	head, r.Err = r.in.Peek(2)
	return r.Err == nil && head[0] == '+' && '0' <= head[1] && head[1] <= '9'
}

// LinePieces yields the next line, of any length, as it arrives. Each piece is wiped once it has been seen.
func (r *Reader) LinePieces(yield func([]byte) bool) {
	wanted := true
	for err := bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		piece, err = r.in.ReadSlice('\n')
		wanted = wanted && yield(piece)
		clear(piece)
		r.Err = err
	}
}

// Next reads a reply's head, with as much of a string as a key may have.
func (r *Reader) Next() Reply { return r.nextUpTo(keyname.MaxKey) }

func (r *Reader) nextUpTo(limit int64) Reply {
	line := r.Line()
	if r.Err != nil {
		return Reply{}
	}
	if len(line) == 0 || bytes.IndexByte([]byte("+-:$*>%_"), line[0]) < 0 {
		r.Err = errProtocol
		return Reply{}
	}
	head := Reply{Kind: line[0]}
	if head.Kind == '+' || head.Kind == '-' || head.Kind == '_' {
		head.Text = line[1:]
		return head
	}
	var err error
	head.N, err = strconv.ParseInt(string(line[1:min(len(line), 24)]), 10, 64)
	if err != nil || head.Kind != ':' && head.N > 1<<40 {
		r.Err = errProtocol
		return Reply{}
	}
	if head.IsText() {
		kept := int(min(head.N, limit))
		if cap(r.buf) < kept {
			r.buf = make([]byte, kept, kept+kept/4)
		}
		head.Text = r.buf[:kept]
		_, r.Err = io.ReadFull(r.in, head.Text)
		if r.Err == nil {
			_, r.Err = r.in.Discard(int(head.N) - kept + 2)
		}
		if r.Err != nil {
			return Reply{}
		}
	}
	return head
}

// Skip drops n whole replies.
func (r *Reader) Skip(n int64) { r.skipAt(n, 0) }

func (r *Reader) skipAt(n int64, depth int) {
	if depth > maxDepth {
		r.Err = errProtocol
	}
	for ; n > 0 && r.Err == nil; n-- {
		r.skipAt(r.nextUpTo(0).Items(), depth+1)
	}
}

// Scalar reads a whole reply of which only a plain value is of use.
func (r *Reader) Scalar() Reply {
	head := r.Next()
	r.Skip(head.Items())
	return head
}

func appendCommand(out []byte, args ...string) []byte {
	out = append(strconv.AppendInt(append(out, '*'), int64(len(args)), 10), "\r\n"...)
	for _, arg := range args {
		out = append(strconv.AppendInt(append(out, '$'), int64(len(arg)), 10), "\r\n"...)
		out = append(append(out, arg...), "\r\n"...)
	}
	return out
}
