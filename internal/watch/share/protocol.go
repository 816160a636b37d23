// Package share lets one collector serve many viewers, over a Unix socket for each stack.
//
// The collector speaks first: a signature, and a Hello. After that each side sends messages, which are
// a length and CBOR with Go's field names, as in a recording. A viewer that asks to watch gets the
// timeline's recap, its charts and its latest frame, and then each update, so it keeps a copy of the
// collector's timeline. Each side passes over the fields that it does not know.
//
// The collector waits for no viewer: one that falls behind is dropped, and attaches afresh. It learns
// who a viewer is from the kernel, and nothing that a viewer sends reaches a server, save the owner's sampling.
package share

import (
	"encoding/binary"
	"fmt"
	"io"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

const (
	signature = "cachetriage socket\n"
	// protocol changes only when another release would misread this one. New fields and orders need no new number.
	protocol = 1

	// A collector says something at least once each heartbeat, and one that is silent for silence has gone.
	heartbeat = time.Second
	silence   = 4 * time.Second

	// maxRequest bounds what a viewer can make the collector hold, in bytes.
	maxRequest = 512 << 10
)

// Hello is what a collector says of itself.
type Hello struct {
	Protocol int
	Release  string

	Stack    Stack
	Interval time.Duration
	Owner    string // the user who runs it
	Service  bool   // it is watch, which never gives way to another collector
	Since    time.Time
	Settings []string // the names of those in force that a viewer's own cannot replace, such as "webhook"
	Redacted bool
	Guest    bool // this viewer is not the owner
}

// Precedes reports whether viewers should prefer this collector: a service, or else the older.
func (h Hello) Precedes(other Hello) bool {
	if h.Service != other.Service {
		return h.Service
	}
	return h.Since.Before(other.Since)
}

// serverMessage is what the collector sends. An empty one is a heartbeat.
type serverMessage struct {
	Afresh   bool           `cbor:",omitempty"` // the whole timeline follows, in place of the viewer's copy
	Recap    *monitor.Recap `cbor:",omitempty"`
	Charts   *monitor.Chunk `cbor:",omitempty"`
	Frame    []byte         `cbor:",omitempty"`
	Shown    int            `cbor:",omitempty"`
	Event    *triage.Event  `cbor:",omitempty"`
	Presence *Presence      `cbor:",omitempty"`
	Reply    *reply         `cbor:",omitempty"`
}

// Presence is who is attached, and what they are curing.
type Presence struct {
	Viewers []string
	Runs    []triage.Run
}

// request is a message of a viewer. It asks one thing.
type request struct {
	ID   uint64 // of the reply; 0 asks for none
	Name string // counts only for a user whom the collector's machine has no name for

	Watch    bool          `cbor:",omitempty"`
	Order    *triage.Order `cbor:",omitempty"`
	Sample   *bool         `cbor:",omitempty"`
	Capture  bool          `cbor:",omitempty"`
	Claim    *Claim        `cbor:",omitempty"`
	Progress *Progress     `cbor:",omitempty"`
	Handover []byte        `cbor:",omitempty"` // a frame
}

type reply struct {
	ID      uint64
	Refusal triage.Msg
	Capture triage.Capture
}

// Claim asks to apply a cure.
type Claim struct {
	Run      triage.Run
	Subjects []uint64 // hashes of what it acts on; none stands for everything
}

// Progress tells of someone's cures.
type Progress struct {
	Runs   []triage.Run
	Events []triage.Event
	Load   *footprint.Load
}

// Seat is a place at a collector from which to cure: in its own process, or over the socket.
type Seat interface {
	// Claim refuses a cure that someone else is applying.
	Claim(Claim) error
	// Report never waits.
	Report(Progress)
}

func encode[T any](message T) ([]byte, error) {
	body, err := record.Marshal(message)
	if err != nil {
		return nil, err
	}
	return append(binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(body)), uint32(len(body))), body...), nil
}

func receive[T any](r io.Reader, limit int) (message T, size int, err error) {
	var head [4]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return message, 0, err
	}
	size = int(binary.BigEndian.Uint32(head[:]))
	if size > limit {
		return message, 0, fmt.Errorf("a message of %d bytes is too long", size)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(r, body); err != nil {
		return message, 0, err
	}
	message, err = record.Unmarshal[T](body)
	return message, size, err
}
