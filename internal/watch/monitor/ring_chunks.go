package monitor

import (
	"encoding/binary"
	"iter"
	"math"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// chunkRows keeps a chunk near 100 kB, which is all that a slow reader of the charts holds.
const chunkRows = 128

// Chunk is some of a ring's stretches or points, oldest first.
type Chunk struct{ Stretches, Points []ChunkRow }

// ChunkRow is a stretch, or a point: that has only First, State, Mean and Usual.
// The metrics are float32s in their order, so a release that knows fewer or more reads those that it knows.
type ChunkRow struct {
	First, Last                  int64
	State                        triage.State
	Min, Max, Mean, Usual, Count []byte
}

// Chunks yields the charts as they stand before a time. The ring is locked only while each is made.
func (r *Ring) Chunks(before time.Time) iter.Seq[Chunk] {
	return func(yield func(Chunk) bool) {
		for rows := range chunked(r, &r.stretches, before, func(s *stretch) int64 { return s.first }, (*stretch).row) {
			if !yield(Chunk{Stretches: rows}) {
				return
			}
		}
		for rows := range chunked(r, &r.points, before, func(p *point) int64 { return p.at }, (*point).row) {
			if !yield(Chunk{Points: rows}) {
				return
			}
		}
	}
}

func chunked[T any](r *Ring, q *lists.Queue[T], before time.Time, at func(*T) int64, row func(*T) ChunkRow) iter.Seq[[]ChunkRow] {
	next := func(after int64) (rows []ChunkRow) {
		r.mu.RLock()
		defer r.mu.RUnlock()
		first := q.Search(func(item *T) bool { return at(item) > after })
		end := q.Search(func(item *T) bool { return at(item) >= before.UnixNano() })
		for i := first; i < min(end, first+chunkRows); i++ {
			rows = append(rows, row(q.At(i)))
		}
		return rows
	}
	return func(yield func([]ChunkRow) bool) {
		rows := next(math.MinInt64)
		for len(rows) > 0 && yield(rows) {
			rows = next(rows[len(rows)-1].First)
		}
	}
}

func (p *point) row() ChunkRow {
	return ChunkRow{First: p.at, State: p.state, Mean: p.totals.bytes(), Usual: p.usual.bytes()}
}

func (s *stretch) row() ChunkRow {
	var count packed
	for m, n := range s.count {
		count[m] = float32(n)
	}
	return ChunkRow{
		First: s.first, Last: s.last, State: s.state,
		Min: s.min.bytes(), Max: s.max.bytes(), Mean: s.mean.bytes(), Usual: s.usual.bytes(), Count: count.bytes(),
	}
}

func (r *Ring) load(c Chunk) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, row := range c.Stretches {
		s := stretch{
			first: row.First, last: row.Last, state: row.State,
			min: packedFrom(row.Min), max: packedFrom(row.Max), mean: packedFrom(row.Mean), usual: packedFrom(row.Usual),
		}
		for m, n := range packedFrom(row.Count) {
			if !isGap(n) {
				s.count[m] = uint16(n)
			}
		}
		// A ring that shares its memory has longer stretches.
		if r.stretches.Len() > 0 && s.first-r.stretches.Last().first < int64(r.stretchSpan) {
			r.stretches.Last().merge(&s)
		} else {
			*r.stretches.Push() = s
		}
	}
	for _, row := range c.Points {
		*r.points.Push() = point{at: row.First, state: row.State, totals: packedFrom(row.Mean), usual: packedFrom(row.Usual)}
	}
}

func (s *stretch) merge(next *stretch) {
	s.last, s.state, s.usual = next.last, graver(s.state, next.state), next.usual
	for m, n := range next.count {
		switch {
		case n == 0:
		case s.count[m] == 0:
			s.min[m], s.max[m], s.mean[m], s.count[m] = next.min[m], next.max[m], next.mean[m], n
		default:
			s.count[m] += n
			s.min[m], s.max[m] = min(s.min[m], next.min[m]), max(s.max[m], next.max[m])
			s.mean[m] += (next.mean[m] - s.mean[m]) * float32(n) / float32(s.count[m])
		}
	}
}

func (p *packed) bytes() []byte {
	b := make([]byte, 0, 4*len(p))
	for _, v := range p {
		b = binary.BigEndian.AppendUint32(b, math.Float32bits(v))
	}
	return b
}

func packedFrom(b []byte) (p packed) {
	for m := range p {
		p[m] = float32(math.NaN())
		if len(b) >= 4*(m+1) {
			p[m] = math.Float32frombits(binary.BigEndian.Uint32(b[4*m:]))
		}
	}
	return p
}
