package export

import (
	"context"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// longestRetryAfter keeps one reply from silencing the alerts for hours.
const longestRetryAfter = 10 * time.Minute

// rateLimit lets so many posts go at once, and then one at a time. The zero value is no limit.
type rateLimit struct {
	burst int
	every time.Duration
}

// limiters has one for each URL in the settings, since a service counts the posts of all the stacks that share a URL.
var limiters = struct {
	sync.Mutex
	byURL map[string]*rate.Limiter
}{byURL: map[string]*rate.Limiter{}}

// pace keeps one sender within what its receiver allows.
type pace struct {
	limiter   *rate.Limiter
	notBefore time.Time
}

func newPace(url string, limit rateLimit) pace {
	if limit.every == 0 {
		return pace{limiter: rate.NewLimiter(rate.Inf, 0)}
	}
	limiters.Lock()
	defer limiters.Unlock()
	if limiters.byURL[url] == nil {
		limiters.byURL[url] = rate.NewLimiter(rate.Every(limit.every), limit.burst)
	}
	return pace{limiter: limiters.byURL[url]}
}

func (p *pace) wait(ctx context.Context) error {
	select {
	case <-time.After(time.Until(p.notBefore)):
		return p.limiter.Wait(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// obey takes a reply's Retry-After, which these services give in seconds.
func (p *pace) obey(retryAfter string) {
	if seconds, _ := strconv.ParseFloat(retryAfter, 64); seconds > 0 {
		p.notBefore = time.Now().Add(time.Duration(min(seconds, longestRetryAfter.Seconds()) * float64(time.Second)))
	}
}
