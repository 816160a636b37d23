package recipes

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sony/gobreaker/v2"
	"golang.org/x/time/rate"
)

// ErrShed means that the read was refused to protect MySQL: answer with a fallback.
var ErrShed = errors.New("the database is overloaded")

// Breaker lets at most perSecond reads through to MySQL, and none for the length of pause once
// half of them fail. It goes directly around the query, and does not itself need Redis.
func Breaker(perSecond int, pause time.Duration, fromDB Load) Load {
	limiter := rate.NewLimiter(rate.Limit(perSecond), perSecond)
	breaker := gobreaker.NewCircuitBreaker[[]byte](gobreaker.Settings{
		Interval: 10 * time.Second,
		Timeout:  pause,
		ReadyToTrip: func(c gobreaker.Counts) bool {
			return c.TotalFailures >= 10 && c.TotalFailures >= c.TotalSuccesses
		},
		// Neither an absent row nor a caller who hung up is the database's fault.
		IsSuccessful: func(err error) bool {
			return err == nil || errors.Is(err, ErrNotFound) || errors.Is(err, context.Canceled)
		},
	})
	return func(ctx context.Context, id string) ([]byte, error) {
		if !limiter.Allow() {
			return nil, ErrShed
		}
		value, err := breaker.Execute(func() ([]byte, error) { return fromDB(ctx, id) })
		if errors.Is(err, gobreaker.ErrOpenState) || errors.Is(err, gobreaker.ErrTooManyRequests) {
			return nil, fmt.Errorf("%w: %w", ErrShed, err)
		}
		return value, err
	}
}
