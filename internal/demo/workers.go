package demo

import (
	"context"
	"sync"
	"time"
)

const (
	// paceTick trades smooth arrivals against waking the processor.
	paceTick = 20 * time.Millisecond
	// maxCatchUp keeps a pause of the whole process from ending in a burst.
	maxCatchUp = 200 * time.Millisecond
	// maxWaiting bounds one stream's requests in flight; past it, new ones are dropped.
	maxWaiting = 2000
)

// workers is a group of goroutines that stop together.
type workers struct {
	ctx    context.Context // It is the group's lifetime, not a request's.
	cancel context.CancelFunc
	group  sync.WaitGroup
}

func newWorkers() *workers {
	c := &workers{}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c
}

func (c *workers) do(work func(context.Context)) { c.group.Go(func() { work(c.ctx) }) }

func (c *workers) stop() {
	c.cancel()
	c.group.Wait()
}

// every calls work at each period until the context ends.
func every(ctx context.Context, period time.Duration, work func()) {
	tick := time.NewTicker(period)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			work()
		case <-ctx.Done():
			return
		}
	}
}

// stream starts requests at a rate, whether or not earlier ones have ended, as the public does.
// It calls next from one goroutine, so next may draw from a seeded source.
func stream(ctx context.Context, perSecond func() float64, next func() (request func())) {
	var requests sync.WaitGroup
	defer requests.Wait()
	waiting := make(chan struct{}, maxWaiting)
	last, due := time.Now(), 0.0
	every(ctx, paceTick, func() {
		now := time.Now()
		due += perSecond() * min(now.Sub(last), maxCatchUp).Seconds()
		for last = now; due >= 1; due-- {
			request := next()
			select {
			case waiting <- struct{}{}:
				requests.Go(func() {
					request()
					<-waiting
				})
			default:
			}
		}
	})
}
