package play

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	meterPeriod = 50 * time.Millisecond
	// A pause of the player longer than this moves polls and onsets by enough to matter.
	longStall = 500 * time.Millisecond
	// A read by key takes under a millisecond. At these means MySQL is short of processor time, and then in real trouble.
	slowReads, swampedReads = 25 * time.Millisecond, 250 * time.Millisecond
	// The same for a framework's pages. Once they queue for seconds, the servers no longer see the traffic that was played.
	slowPages, swampedPages = 300 * time.Millisecond, 2 * time.Second
)

// meter keeps the application's counts over a run: 72,000 readings an hour.
type meter struct {
	mu       sync.Mutex
	readings []reading
	// paging adds up the nanoseconds that the application took for the pages that it served, and failed counts the others.
	paging, failed atomic.Int64
}

type reading struct {
	at                          time.Time
	requests, reads, timeouts   int64
	otherReads, failed, running int64
	waited, paging              time.Duration
}

func (s *stage) startMeter() {
	take := func() {
		s.meter.mu.Lock()
		defer s.meter.mu.Unlock()
		s.meter.readings = append(s.meter.readings, reading{
			at: time.Now(), requests: s.app.requests(), failed: s.meter.failed.Load(), paging: time.Duration(s.meter.paging.Load()),
			reads: s.tap.reads.Load(), waited: time.Duration(s.tap.waited.Load()), timeouts: s.link.timeouts.Load(),
			otherReads: s.officeTap.reads.Load(), running: s.tap.running.Load() + s.officeTap.running.Load(),
		})
	}
	take()
	s.running.Go(func() { every(s.ctx, meterPeriod, take) })
}

// enclosing returns the readings that enclose the two times.
func (m *meter) enclosing(from, to time.Time) (a, b reading) {
	m.mu.Lock()
	defer m.mu.Unlock()
	index := func(t time.Time) int {
		i, _ := slices.BinarySearchFunc(m.readings, t, func(r reading, t time.Time) int { return r.at.Compare(t) })
		return min(i, len(m.readings)-1)
	}
	return m.readings[max(0, index(from)-1)], m.readings[index(to)]
}

// rates returns the requests and the reads of MySQL a second.
func (m *meter) rates(from, to time.Time) (requests, reads float64) {
	a, b := m.enclosing(from, to)
	span := max(b.at.Sub(a.at), meterPeriod).Seconds()
	return float64(b.requests-a.requests) / span, float64(b.reads-a.reads) / span
}

func (m *meter) reads(from, to time.Time) float64 {
	_, reads := m.rates(from, to)
	return reads
}

// stall returns the longest wait between two readings since a time, and when it ended.
func (m *meter) stall(since time.Time) (longest time.Duration, end time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := 1; i < len(m.readings); i++ {
		at := m.readings[i].at
		if wait := at.Sub(m.readings[i-1].at); at.After(since) && wait > longest {
			longest, end = wait, at
		}
	}
	return longest, end
}

// calm returns the rates before the onset.
func (s *stage) calm() (requests, reads float64) {
	return s.meter.rates(s.onset.Add(-max(s.profile.calm, settle)), s.onset.Add(-meterPeriod))
}

// noteStrain says how the machine failed to keep up, if it did.
func (s *stage) noteStrain() {
	var ways []string
	// A few requests a second vary by more than a tenth by chance.
	if requests, _ := s.calm(); requests < 0.5*s.profile.rate-2 {
		s.void("only %.0f of %.0f requests/s were served before the onset", requests, s.profile.rate)
	} else if requests < 0.9*s.profile.rate-10 {
		ways = append(ways, fmt.Sprintf("the load held %.0f of %.0f requests/s", requests, s.profile.rate))
	}
	if wait, end := s.meter.stall(s.truth.Launch); wait > longStall {
		ways = append(ways, fmt.Sprintf("the player stalled for %.1f s until %+.1f s", wait.Seconds(), end.Sub(s.truth.Played).Seconds()))
	}
	// Such requests fall through to MySQL, which is a small fault of its own. After the onset of a fault they may be meant.
	calmUntil := time.Now()
	if len(s.truth.Faults) > 0 {
		calmUntil = s.onset
	}
	a, b := s.meter.enclosing(s.onset.Add(-max(s.profile.calm, settle)), calmUntil)
	if b.timeouts > a.timeouts {
		ways = append(ways, fmt.Sprintf("%d of the application's calls to a healthy Redis timed out", b.timeouts-a.timeouts))
	}
	if mean := (b.waited - a.waited) / time.Duration(max(b.reads-a.reads, 1)); mean > swampedReads {
		s.void("MySQL was swamped when all should have been well: %v a read", mean.Round(time.Millisecond))
	} else if mean > slowReads && s.profile.notices == 0 { // Those may be slow on purpose.
		ways = append(ways, fmt.Sprintf("a healthy MySQL took %v a read", mean.Round(time.Millisecond)))
	}
	if mean := (b.paging - a.paging) / time.Duration(max(b.requests-a.requests, 1)); mean > swampedPages {
		s.void("the application was swamped when all should have been well: %v a page", mean.Round(time.Millisecond))
	} else if mean > slowPages {
		ways = append(ways, fmt.Sprintf("a healthy application took %v a page", mean.Round(time.Millisecond)))
	}
	s.truth.Strained = strings.Join(ways, "; ")
}
