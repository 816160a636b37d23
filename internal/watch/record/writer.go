package record

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// flushEvery is how much a kill can lose. Each block costs some 40 bytes.
	flushEvery = 2 * time.Second
	// freshEvery is how much a reader decodes in vain after a seek, and how much one damaged byte can spoil.
	freshEvery = 5 * time.Minute
)

// disk is what a Writer needs of a file.
type disk interface {
	io.WriterAt
	io.Closer
	Truncate(size int64) error
}

// Writer writes one file. It is for one goroutine, which may have to wait for the disk.
type Writer struct {
	path  string
	info  Info
	sieve *Sieve // nil if the frames are kept whole
	disk  disk
	size  int64 // of the whole blocks on disk

	mostHeld      time.Duration // the longest stretch of frames that one block gathers
	zstd          *zstd.Encoder
	plain, packed bytes.Buffer
	flags         blockFlags // of the block being gathered
	first, last   time.Time  // of its frames
	began         time.Time  // of the zstd stream; zero if the next block must begin one
}

// Create starts a recording, which only its owner can read. It never overwrites.
// It keeps what a Sieve lets through, or less if info says that it is redacted.
func Create(path string, info Info) (*Writer, error) { return create(path, info, &Sieve{}) }

// CreateWhole is Create for made-up traffic that the detector is to judge again. It keeps every key and value.
func CreateWhole(path string, info Info) (*Writer, error) { return create(path, info, nil) }

func create(path string, info Info, sieve *Sieve) (*Writer, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s already exists, and a recording never overwrites; choose another name", path)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot create %s: %w; choose a folder that you can write to", path, cause(err))
	}
	w, err := start(path, file, info)
	if err != nil {
		_ = file.Close()
		_ = os.Remove(path)
		return nil, err
	}
	w.sieve = sieve
	return w, nil
}

// KnowCaches tells a Writer from Create which keys the user has configured as caches.
func (w *Writer) KnowCaches(configured func(key string) bool) { w.sieve.Configured = configured }

func start(path string, d disk, info Info) (*Writer, error) {
	body, err := encoding.Marshal(info)
	if err != nil {
		return nil, err
	}
	b := binary.BigEndian.AppendUint16([]byte(signature), version)
	b = append(b, make([]byte, headSize)...)
	head{flags: holdsInfo, size: len(body), plain: len(body), sum: checksum(body)}.put(b[preamble:])
	w := &Writer{path: path, info: info, disk: d, mostHeld: flushEvery + flushEvery/4}
	return w, w.append(append(b, body...))
}

// Write adds a frame. After an error, such as a full disk, the file is still
// sound, the last few frames are lost, and later ones are tried as usual.
func (w *Writer) Write(f triage.Frame) error {
	switch {
	case w.info.Redacted:
		f = Redacted(f)
	case w.sieve != nil:
		f = w.sieve.Sift(f)
	}
	if w.plain.Len() == 0 {
		w.first = f.Sample.At
	}
	if err := appendFitting(&w.plain, f); err != nil {
		return fmt.Errorf("cannot write %s: %w", w.path, err)
	}
	w.last = f.Sample.At
	if len(f.Events) > 0 || len(f.Verdict.Findings) > 0 {
		w.flags |= eventful
	}
	if standsOut(&f) {
		w.flags |= unusual
	}
	held := w.last.Sub(w.first)
	if len(f.Events) > 0 || held < 0 || held+max(w.info.Interval, f.Sample.Span) > w.mostHeld || w.plain.Len() > window/2 {
		return w.Flush()
	}
	return nil
}

// standsOut picks what a chart of a whole day would show.
func standsOut(f *triage.Frame) bool {
	totals, usual := f.Sample.Totals(), &f.Verdict.Usual
	return totals[triage.DBReads].V > 1.5*usual[triage.DBReads].Or(math.Inf(1))+10 || totals[triage.HitRate].Minus(usual[triage.HitRate]).V < -0.1
}

// Flush hands the frames gathered so far to the system, where they outlive the process.
func (w *Writer) Flush() error {
	if w.plain.Len() == 0 {
		return nil
	}
	err := w.pack()
	if err == nil {
		err = w.append(w.packed.Bytes())
	}
	if err != nil {
		w.began = time.Time{} // the stream has lost a link
	}
	w.plain.Reset()
	w.flags = 0
	return err
}

func newEncoder(level zstd.EncoderLevel) *zstd.Encoder {
	return must(zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(window), zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(false)))
}

func (w *Writer) pack() error {
	if w.zstd == nil {
		w.zstd = newEncoder(zstd.SpeedFastest)
	}
	if w.began.IsZero() || w.last.Sub(w.began).Abs() >= freshEvery {
		w.zstd.Reset(&w.packed)
		w.began = w.last
		w.flags |= fresh
	}
	var room [headSize]byte
	w.packed.Reset()
	w.packed.Write(room[:])
	if _, err := w.zstd.Write(w.plain.Bytes()); err != nil {
		return err
	}
	if err := w.zstd.Flush(); err != nil {
		return err
	}
	payload := w.packed.Bytes()[headSize:]
	head{flags: w.flags, size: len(payload), plain: w.plain.Len(), last: w.last, sum: checksum(payload)}.put(w.packed.Bytes())
	return nil
}

func (w *Writer) append(block []byte) error {
	if _, err := w.disk.WriteAt(block, w.size); err != nil {
		_ = w.disk.Truncate(w.size) // if this fails too, a reader takes the stump for a file cut short
		return fmt.Errorf("cannot write %s: %w", w.path, cause(err))
	}
	w.size += int64(len(block))
	return nil
}

// Close writes what is left.
func (w *Writer) Close() error {
	err := w.Flush()
	if closing := w.disk.Close(); err == nil && closing != nil {
		return fmt.Errorf("cannot write %s: %w", w.path, cause(closing))
	}
	return err
}

// cause drops the path that the system repeats in its errors.
func cause(err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		return path.Err
	}
	return err
}
