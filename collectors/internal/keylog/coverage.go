package keylog

import (
	"slices"
	"sync"
	"time"
)

// Coverage times how much of an interval any node was listened to. The zero value is ready.
type Coverage struct {
	mu        sync.Mutex
	feeds     map[*Feed]bool // those that listened in this interval, and whether they still do
	listeners int
	since     time.Time // of the listening that is not yet in listened
	listened  time.Duration
}

// Feed is one stream.
type Feed struct {
	Prefixes []string // that it is narrowed to, if any
}

// Set notes that a stream has begun or ceased to deliver.
func (c *Coverage) Set(f *Feed, listening bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.feeds[f] == listening {
		return
	}
	if c.feeds == nil {
		c.feeds = map[*Feed]bool{}
	}
	c.settle(time.Now())
	c.feeds[f] = listening
	if listening {
		c.listeners++
	} else {
		c.listeners--
	}
}

func (c *Coverage) settle(now time.Time) {
	if c.listeners > 0 {
		c.listened += max(0, now.Sub(c.since))
	}
	c.since = now
}

func (c *Coverage) take(now time.Time) (listened time.Duration, prefixes []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.settle(now)
	listened, c.listened = c.listened, 0
	for f, still := range c.feeds {
		prefixes = append(prefixes, f.Prefixes...)
		if !still {
			delete(c.feeds, f)
		}
	}
	slices.Sort(prefixes)
	return listened, slices.Compact(prefixes)
}
