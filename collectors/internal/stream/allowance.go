package stream

import (
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
)

// What a stream costs Redis, from BenchmarkTrackingCost. It cannot be timed from outside.
const (
	CostOfMessage = 25 * time.Microsecond // a packet of its own
	CostOfKey     = 2 * time.Microsecond
	CostOfWrite   = 100 * time.Nanosecond // on every write, heard or not
	CostOfPrefix  = 25 * time.Nanosecond  // likewise, for each prefix
)

const (
	// savingsSpan is how much unspent budget is kept, so that the burst of an incident is heard whole.
	savingsSpan = time.Minute
	// reserveShare of the savings is kept for a pile-up, and for a burst in a lease that is already running.
	reserveShare = 1.0 / 3
	// steadyReserveShare is that of a stream which would otherwise spend its savings at once.
	steadyReserveShare = 0.9
	// firstLease is short because nothing is known yet of how fast the events come.
	firstLease = 100 * time.Millisecond
	// windowPeriod is how often a window opens when the budget does not pay for listening all the time.
	windowPeriod = time.Second
	// crampedPeriod is how often a lease begins when the room allows only short ones. In a pile-up they follow at once.
	crampedPeriod = 50 * time.Millisecond
	leastRest     = time.Millisecond
)

// Terms are what a stream may take from its server. Each poll sets them anew.
type Terms struct {
	Budget   float64 // a share of one of the server's cores
	Overhead float64 // the share that listening costs even when nothing is heard
	Room     Room
	Unbroken bool // its leases are long from the first, since each renewal can lose an event
	Steady   bool // it keeps nearly all its savings for a pile-up
	Batches  bool // its events, which carry no time, may be read a little late
}

// Allowance is the account of one stream, which outlives its connections. It sizes each lease so that the
// stream stays within its budget, and so that what piles up if we freeze fits in its room.
type Allowance struct {
	mu sync.Mutex
	Terms
	credit      time.Duration // of the server's time
	creditAt    time.Time
	lastLease   time.Duration
	urgentUntil time.Time
	windowAt    time.Time // when listening was last cut short
	wasCramped  bool      // at that time
	subscriber  bool      // Redis cuts the connection off at the CutOff

	cost     time.Duration // of the lease that is running
	costRate float64       // for each second of the one before
}

func (a *Allowance) savings() time.Duration { return source.Fraction(savingsSpan, a.Budget) }

// SetTerms begins the account, with full savings, the first time that it is called.
func (a *Allowance) SetTerms(t Terms, now time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.Terms = t
	if a.creditAt.IsZero() {
		a.credit, a.creditAt = a.savings(), now
	}
	a.earn(now)
}

func (a *Allowance) earn(now time.Time) {
	a.credit, a.creditAt = min(a.credit+source.Fraction(now.Sub(a.creditAt), a.Budget), a.savings()), now
}

// restart forgets the rates, which are those of other prefixes or of long ago.
func (a *Allowance) restart(subscriber bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.lastLease = 0
	a.cost = 0
	a.costRate = 0
	a.subscriber = subscriber
}

// charge counts one message, and reports whether the stream may go on.
func (a *Allowance) charge(cost time.Duration) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cost, a.credit = a.cost+cost, a.credit-cost
	if a.credit < 0 {
		a.windowAt, a.wasCramped = time.Now(), a.cramped()
	}
	return a.credit >= 0
}

// leaseEnded works out the rates of a lease in which we listened for so long.
func (a *Allowance) leaseEnded(listened time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.costRate = a.cost.Seconds()/max(listened, min(minWindow, a.exposure()), time.Millisecond).Seconds() + a.Overhead
	a.cost, a.credit = 0, a.credit-source.Fraction(listened, a.Overhead)
}

func (a *Allowance) exposure() time.Duration { return a.Room.exposure(a.subscriber) }

// cramped reports whether the room is too small for two whole leases.
func (a *Allowance) cramped() bool { return a.exposure() < 2*maxLease }

// next returns how long to listen, and how long to rest afterwards. A rest takes the place of the second
// outstanding lease, so after one the stream is renewed only when all its events have been read.
func (a *Allowance) next(now time.Time) (listen, rest time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.earn(now)
	if a.credit <= 0 || a.exposure() < time.Millisecond {
		a.windowAt, a.wasCramped = now, a.cramped()
		return 0, windowPeriod
	}
	urgent := now.Before(a.urgentUntil)
	switch {
	case urgent:
		listen = firstLease
	case a.Unbroken:
		listen = maxLease
	default:
		listen = min(maxLease, max(firstLease, 2*a.lastLease))
	}
	listen = min(listen, a.exposure())
	if duty := a.spendable(now) / a.costRate; duty < 1 {
		listen = min(listen, max(minWindow, source.Fraction(windowPeriod, duty)))
		rest = min(maxLease, source.Fraction(listen, 1/duty-1))
	}
	if a.cramped() {
		rest = max(rest, leastRest)
	}
	if a.cramped() && !urgent {
		rest = max(rest, crampedPeriod-listen)
	}
	if rest > 0 {
		a.windowAt, a.wasCramped = now, a.cramped()
	}
	a.lastLease = listen
	return listen, rest
}

// mayBatch is false while leases are cut short, since those are timed by when their marks are read.
func (a *Allowance) mayBatch() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.Batches && a.lastLease == maxLease && !a.cramped()
}

// tolerableDelay is how late stamped lines may be read. A lease is timed by when its marks are read, so it is a small part of one.
func (a *Allowance) tolerableDelay() time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.cramped() {
		return 0
	}
	return a.lastLease / 10
}

// spendable is the share of a core that the next lease may cost.
func (a *Allowance) spendable(now time.Time) float64 {
	// Savings are spread over the two leases that may be outstanding, or in a hurry over a little more than those.
	if now.Before(a.urgentUntil) {
		return a.Budget + a.credit.Seconds()/(4*firstLease).Seconds()
	}
	reserve := reserveShare
	if a.Steady {
		reserve = steadyReserveShare
	}
	spare := a.credit - source.Fraction(a.savings(), reserve)
	// While the reserve is being made up, half of the budget goes to that.
	return max(a.Budget/2, a.Budget+spare.Seconds()/(2*maxLease).Seconds())
}

// Urge lets the stream spend all its savings until then, if it has most of its reserve.
func (a *Allowance) Urge(until time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.credit < source.Fraction(a.savings(), reserveShare/2) {
		return false
	}
	a.urgentUntil = until
	return true
}

// Standing is how a stream is doing against its budget.
type Standing struct {
	Solvent  bool      // it may be opened
	Costly   bool      // listening all the time would cost more than the budget
	Spending float64   // the share of a core that it takes in the long run
	WindowAt time.Time // when listening was last cut short
	Cramped  bool      // its room then allowed only short leases
}

// Standing may be called while the stream runs.
func (a *Allowance) Standing() Standing {
	a.mu.Lock()
	defer a.mu.Unlock()
	return Standing{Solvent: a.credit > 0, Costly: a.costRate > a.Budget, Spending: min(a.costRate, a.Budget), WindowAt: a.windowAt, Cramped: a.wasCramped}
}
