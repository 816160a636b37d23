package play

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

// level is what the wires and the visitors saw in one second.
type level struct {
	score.Span
	// reads are the application's, and otherReads those of everything else.
	reads, otherReads float64
	// running is the mean number of statements at MySQL, and peak the most.
	running, peak float64
	// page is the mean time of the pages that ended, and failing the share of them that failed.
	page    time.Duration
	failing float64
}

// levels sums up the readings second by second.
func (m *meter) levels() (levels []level) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for from, to := 0, 1; to < len(m.readings); to++ {
		a, b := m.readings[from], m.readings[to]
		span := b.at.Sub(a.at).Seconds()
		if span < 1 {
			continue
		}
		pages, failed := b.requests-a.requests, b.failed-a.failed
		l := level{
			Span:  score.Span{From: a.at, Until: b.at},
			reads: float64(b.reads-a.reads) / span, otherReads: float64(b.otherReads-a.otherReads) / span,
			page: (b.paging - a.paging) / time.Duration(max(pages, 1)), failing: float64(failed) / float64(max(pages+failed, 1)),
		}
		for _, r := range m.readings[from+1 : to+1] {
			l.running, l.peak = l.running+float64(r.running)/float64(to-from), max(l.peak, float64(r.running))
		}
		levels, from = append(levels, l), to
	}
	return levels
}

// usualLevel is the median of the seconds before a time, which a neighbour's job does not move.
func usualLevel(levels []level, before time.Time) level {
	median := func(of func(level) float64) float64 {
		var values []float64
		for _, l := range levels {
			if l.Until.Before(before) {
				values = append(values, of(l))
			}
		}
		if len(values) == 0 {
			return 0
		}
		slices.Sort(values)
		return values[len(values)/2]
	}
	return level{
		reads:      median(func(l level) float64 { return l.reads }),
		otherReads: median(func(l level) float64 { return l.otherReads }),
		running:    median(func(l level) float64 { return l.running }),
	}
}

// harm says how one second suffered, if it did. The faults are those of the whole run.
func (l level) harm(usual level, faults []score.Fault) (sign score.HarmSign, grave bool) {
	during := func(holds func(score.Fault) bool) bool {
		return slices.ContainsFunc(faults, func(f score.Fault) bool {
			return holds(f) && f.Onset.Before(l.Until) && (f.Recovery.IsZero() || f.Recovery.After(l.From))
		})
	}
	cacheFault := during(func(f score.Fault) bool {
		return f.Kind == triage.Penetration || f.Kind == triage.Breakdown || f.Kind == triage.Avalanche
	})
	down := during(func(f score.Fault) bool { return f.Cause == triage.RedisDown })
	ailing := during(func(f score.Fault) bool { return f.Cause == triage.RedisRefusing || f.Cause == triage.Restart })
	extra, all := l.reads-usual.reads, usual.reads+usual.otherReads
	for _, s := range []struct {
		sign          score.HarmSign
		lesser, grave bool
	}{
		{score.RedisLost, ailing, down},
		{score.DatabaseStrain, l.running >= usual.running+3 || l.peak >= usual.running+8, l.running >= usual.running+8},
		// The tool is given no probe here, so pages alone cannot oblige it to page.
		{score.PagesSuffered, l.page >= slowPages || l.failing >= 0.05, false},
		{score.ReadsMultiplied, cacheFault && extra >= max(all, 10), cacheFault && extra >= max(3*all, 50)},
	} {
		if s.grave {
			return s.sign, true
		}
		if s.lesser && sign == "" {
			sign = s.sign
		}
	}
	return sign, false
}

// harms joins the seconds that suffered alike. One grave second alone counts as a lesser one.
func harms(levels []level, usual level, faults []score.Fault) (all []score.Harm) {
	for _, l := range levels {
		sign, grave := l.harm(usual, faults)
		last := len(all) - 1
		switch {
		case sign == "":
		case last >= 0 && all[last].Until.Equal(l.From) && all[last].Grave == grave:
			all[last].Until = l.Until
		default:
			all = append(all, score.Harm{Span: l.Span, Sign: sign, Grave: grave})
		}
	}
	for i, h := range all {
		all[i].Grave = h.Grave && h.Until.Sub(h.From) >= 2*time.Second
	}
	return all
}

func (s *stage) noteHarm() {
	levels := s.meter.levels()
	s.truth.Harms = harms(levels, usualLevel(levels, s.onset), s.truth.Faults)
	if s.truth.UnwatchedReplica { // What the tool cannot see does not oblige it to page.
		for i := range s.truth.Harms {
			s.truth.Harms[i].Grave = false
		}
	}
}
