package collectors

import (
	"slices"
	"strconv"
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
)

// counter is a whole number as a server gave it. The zero value is "not given".
type counter struct {
	n  uint64
	ok bool
}

func parseCounter(text []byte) counter {
	if len(text) == 0 || len(text) > 20 {
		return counter{}
	}
	n, err := strconv.ParseUint(string(text), 10, 64)
	if err != nil {
		return counter{}
	}
	return counter{n, true}
}

func (c counter) value() triage.Value { return triage.Value{V: float64(c.n), OK: c.ok} }

// since subtracts as integers. A counter that fell or wrapped gives a gap.
func (c counter) since(before counter) triage.Value {
	if !c.ok || !before.ok || c.n < before.n {
		return triage.Value{}
	}
	return triage.Of(float64(c.n - before.n))
}

func (c counter) fell(before counter) bool { return c.ok && before.ok && c.n < before.n }

// perSecond is the rate of a count, less our own part in it.
func perSecond(count triage.Value, own uint64, span time.Duration) triage.Value {
	if !count.OK || span <= 0 {
		return triage.Value{}
	}
	return triage.Of(max(0, count.V-float64(own)) / span.Seconds())
}

// retryForbidden is how long a refused command is left alone: each refusal is logged on the server.
const retryForbidden = 5 * time.Minute

// permit remembers that a source was refused, and why.
type permit struct {
	gap   triage.Gap
	until time.Time
}

func (p *permit) allowed(now time.Time) bool { return !now.Before(p.until) }

func (p *permit) deny(gap triage.Gap, pause time.Duration) {
	p.gap, p.until = gap, time.Now().Add(pause)
}

func (p *permit) grant() { *p = permit{} }

func (p *permit) denied() bool { return !p.gap.Why.Empty() }

// note adds the gap, if there is one.
func (p *permit) note(gaps []triage.Gap) []triage.Gap {
	if p.denied() {
		return append(gaps, p.gap)
	}
	return gaps
}

// costs are the latest few timings of one kind of work. A busy machine only
// ever adds to a timing, so the least is the best guess of the work itself.
type costs struct {
	recent [5]time.Duration
	n      int
}

func (c *costs) add(d time.Duration) {
	c.recent[c.n%len(c.recent)] = max(d, 0)
	c.n++
}

func (c *costs) least() time.Duration {
	if c.n == 0 {
		return 0
	}
	return slices.Min(c.recent[:min(c.n, len(c.recent))])
}

// pacer spaces out a read so that its mean cost for each poll stays within a budget.
type pacer struct {
	costs
	lastSeq uint64
}

// maxSpacing keeps one absurd timing from ending the reads for good.
const maxSpacing = 300

// every is how many polls apart the reads must be.
func (p *pacer) every(budget time.Duration) uint64 {
	if p.n < 2 && p.least() < 50*budget { // the first read warms caches
		return 1
	}
	return min(maxSpacing, uint64(p.least()/budget)+1)
}

func (p *pacer) due(seq uint64, budget time.Duration) bool {
	return p.n == 0 || seq-p.lastSeq >= p.every(budget)
}

func (p *pacer) ran(seq uint64, cost time.Duration) {
	p.lastSeq = seq
	p.add(cost)
}

// share is a part of a length of time.
func share(d time.Duration, part float64) time.Duration { return time.Duration(float64(d) * part) }
