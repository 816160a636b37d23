package play

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	// tick trades smooth arrivals against waking the processor.
	tick = 20 * time.Millisecond
	// maxCatchUp keeps a pause of the whole machine from ending in a burst.
	maxCatchUp = 250 * time.Millisecond
	// After one tick in clumpEvery, the arrivals are held back for up to longestLull, and then come together.
	clumpEvery  = 10
	longestLull = 200 * time.Millisecond
	// maxInFlight bounds one stream's requests; past it, new ones are dropped.
	maxInFlight = 3000
)

type (
	request = func(context.Context)
	source  = rand.Rand
)

func steady(perSecond float64) func() float64 { return func() float64 { return perSecond } }

// stream starts requests at random moments and in clumps, whether or not earlier ones have ended, until stop is
// called or the run ends. It calls next from one goroutine, with a seeded source of the stream's own.
func (s *stage) stream(perSecond func() float64, next func(*source) request) (stop func()) {
	return s.streamFrom(s.random, perSecond, next)
}

func (s *stage) streamFrom(seeds *source, perSecond func() float64, next func(*source) request) (stop func()) {
	r := rand.New(rand.NewPCG(seeds.Uint64(), 0))
	arrivals, stop := context.WithCancel(s.ctx)
	s.running.Go(func() {
		inFlight := make(chan struct{}, maxInFlight)
		last, due := time.Now(), -r.ExpFloat64()
		var lull time.Duration
		every(arrivals, tick, func() {
			now := time.Now()
			if now.Sub(last) < lull {
				return
			}
			lull = 0
			if r.IntN(clumpEvery) == 0 {
				lull = time.Duration(r.Int64N(int64(longestLull)))
			}
			due += perSecond() * min(now.Sub(last), maxCatchUp).Seconds()
			for last = now; due >= 0; due -= r.ExpFloat64() {
				run := next(r)
				select {
				case inFlight <- struct{}{}:
					s.running.Go(func() {
						run(s.ctx)
						<-inFlight
					})
				default:
				}
			}
		})
	})
	return stop
}

// during runs a stream for the length of the disturbance.
func (s *stage) during(perSecond float64, next func(*source) request) {
	defer s.stream(steady(perSecond), next)()
	s.hold()
}

// rising is a rate that climbs evenly from now on, and then stays.
func rising(from, to float64, over time.Duration) func() float64 {
	start := time.Now()
	return func() float64 { return from + (to-from)*min(1, time.Since(start).Seconds()/over.Seconds()) }
}

func every(ctx context.Context, period time.Duration, work func()) {
	t := time.NewTicker(period)
	defer t.Stop()
	for {
		select {
		case <-t.C:
			work()
		case <-ctx.Done():
			return
		}
	}
}
