package record

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// ErrDamaged marks the errors after which reading goes on with the next sound part.
var ErrDamaged = errors.New("is damaged")

// errUnwritten is a file that ends within its first block: its writer has only just made it, or found the disk full.
var errUnwritten = errors.New("ends before its first frame")

// reader walks the blocks of one file.
type reader struct {
	name   string
	src    io.ReaderAt
	in     *bufio.Reader
	offset int64 // of the next byte of in
	info   Info

	packed []byte // the payload of the latest block
}

func newReader(name string, src io.ReaderAt) (*reader, error) {
	r := &reader{name: name, src: src, in: bufio.NewReaderSize(nil, 32<<10)}
	r.seek(0)
	b, err := r.in.Peek(preamble)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, fmt.Errorf("cannot read %s: %w", name, cause(err))
	case !strings.HasPrefix(signature, string(b[:min(len(b), len(signature))])):
		return nil, fmt.Errorf("%s is not a cachetriage recording; give a file made with --record, unpacked and copied as binary", name)
	case len(b) < preamble:
		return nil, fmt.Errorf("%s %w", name, errUnwritten)
	}
	if v := binary.BigEndian.Uint16(b[len(signature):]); v > version {
		return nil, fmt.Errorf("%s is in format %d, and this cachetriage reads up to format %d; install a newer release", name, v, version)
	}
	r.skip(preamble)
	h, err := r.block()
	switch {
	case errors.Is(err, io.EOF):
		return nil, fmt.Errorf("%s %w", name, errUnwritten)
	case err != nil && !errors.Is(err, ErrDamaged):
		return nil, err
	case err != nil || h.flags&holdsInfo == 0 || decoding.Unmarshal(r.packed, &r.info) != nil:
		r.info = Info{}
		r.seek(int64(preamble)) // the frames may be sound; reading them reports the damage
	}
	if r.info.Interval <= 0 {
		r.info.Interval = time.Second
	}
	return r, nil
}

func (r *reader) seek(offset int64) {
	r.in.Reset(io.NewSectionReader(r.src, offset, math.MaxInt64-offset))
	r.offset = offset
}

func (r *reader) skip(n int) {
	n, _ = r.in.Discard(n) // the next read meets the same error
	r.offset += int64(n)
}

func (r *reader) damaged(offset int64) error {
	return fmt.Errorf("%s %w at byte %d, so some of its frames are missing", r.name, ErrDamaged, offset)
}

// block reads the next block into r.packed. A block cut short is io.EOF: it is still being written, or its writer was killed.
func (r *reader) block() (head, error) {
	at := r.offset
	b, err := r.in.Peek(headSize)
	if err != nil {
		return head{}, r.failed(err)
	}
	h, ok := parseHead(b)
	if !ok {
		r.findHead()
		return head{}, r.damaged(at)
	}
	r.skip(headSize)
	r.packed = slices.Grow(r.packed[:0], h.size)[:h.size]
	n, err := io.ReadFull(r.in, r.packed)
	r.offset += int64(n)
	if err != nil {
		return head{}, r.failed(err)
	}
	if checksum(r.packed) != h.sum {
		return head{}, r.damaged(at)
	}
	return h, nil
}

func (r *reader) failed(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return io.EOF
	}
	return fmt.Errorf("cannot read %s: %w", r.name, cause(err))
}

// findHead moves on to the next sound head, or to the end.
func (r *reader) findHead() {
	for {
		r.skip(1)
		b, err := r.in.Peek(headSize)
		if err != nil {
			return
		}
		if _, ok := parseHead(b); ok {
			return
		}
	}
}

// stretch is one zstd stream, which can be read without those before it.
type stretch struct {
	offset, end int64
	last        time.Time // of its latest frame
	eventful    bool
}

// stretches lists what is left of the file, without unpacking it. Damage counts as part of a stretch, for frames to report.
func (r *reader) stretches(yield func(stretch) bool) {
	s := stretch{offset: r.offset}
	for {
		at := r.offset
		h, err := r.block()
		if errors.Is(err, ErrDamaged) {
			s.eventful = true
			continue
		}
		if err != nil {
			s.end = at
			if !errors.Is(err, io.EOF) {
				s.end = math.MaxInt64
			}
			if s.end > s.offset {
				yield(s)
			}
			return
		}
		if h.flags&fresh != 0 && !s.last.IsZero() {
			s.end = at
			if !yield(s) {
				return
			}
			s = stretch{offset: at}
		}
		if h.last.After(s.last) {
			s.last = h.last
		}
		s.eventful = s.eventful || h.flags&eventful != 0
	}
}

// unpacker decodes frames. One serves many files, since its buffers are large.
type unpacker struct {
	zstd  *zstd.Decoder
	feed  bytes.Reader
	plain []byte

	noDetail bool
	// Before skimUntil, of the blocks with nothing to show only one each skimEvery is decoded.
	skimUntil, skimmed time.Time
}

const skimEvery = 15 * time.Second

// skims reports whether the block may be passed over, and whether its first frame will do.
func (u *unpacker) skims(h head) (skip, firstOnly bool) {
	if !h.last.Before(u.skimUntil) {
		return false, false
	}
	// The frame after a finding is what closes it.
	if h.flags&(eventful|unusual) != 0 {
		u.skimmed = time.Time{}
		return false, false
	}
	if h.last.Sub(u.skimmed).Abs() < skimEvery {
		return true, false
	}
	u.skimmed = h.last
	return false, true
}

// frames yields the frames of a stretch and its first error, and reports whether yield wants more.
func (u *unpacker) frames(r *reader, s stretch, yield func(triage.Frame, error) bool) bool {
	if u.zstd == nil {
		// With no concurrency the decoder starts no goroutine, and so needs no closing.
		u.zstd = must(zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(8*window)))
	}
	r.seek(s.offset)
	linked, reported := false, false
	for r.offset < s.end {
		at := r.offset
		h, err := r.block()
		switch {
		case errors.Is(err, io.EOF):
			return true
		case err != nil && !errors.Is(err, ErrDamaged):
			return yield(triage.Frame{}, err)
		case err == nil && (linked || h.flags&fresh != 0):
			err = u.unpack(h, r.packed)
			skip, firstOnly := u.skims(h)
			for plain := u.plain; err == nil && len(plain) > 0 && !skip; skip = firstOnly {
				var f triage.Frame
				f, plain, err = decodeFrame(plain, u.noDetail)
				if err == nil && !yield(f, nil) {
					return false
				}
			}
		case err == nil:
			err = errMalformed // the start of its stream is lost
		}
		linked = err == nil
		if err != nil && !reported {
			reported = true
			if !yield(triage.Frame{}, r.damaged(at)) {
				return false
			}
		}
	}
	return true
}

func (u *unpacker) unpack(h head, packed []byte) error {
	u.feed.Reset(packed)
	if h.flags&fresh != 0 {
		if err := u.zstd.Reset(&u.feed); err != nil {
			return err
		}
	}
	u.plain = slices.Grow(u.plain[:0], h.plain)[:h.plain]
	_, err := io.ReadFull(u.zstd, u.plain)
	return err
}

// twin returns a second reader of the same file, with a position of its own.
func (r *reader) twin() *reader {
	return &reader{name: r.name, src: r.src, info: r.info, in: bufio.NewReaderSize(nil, r.in.Size())}
}
