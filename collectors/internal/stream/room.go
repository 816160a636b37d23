package stream

import (
	"math"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Room is how many bytes of events may lie unread in a server without harm to it.
// The rate of a moment ago says nothing of the next burst, so only two things keep a stream within its room:
// the size at which Redis cuts off a subscriber, and a lease too short for Redis to fill the room at its fastest.
type Room int64

const (
	// AnyRoom is that of a server that neither evicts nor refuses writes.
	AnyRoom Room = math.MaxInt64
	// CutOff is the default size at which Redis disconnects a subscriber that does not read.
	CutOff Room = triage.SubscriberCutOff
	// LeastRoom pays for a lease of 2 ms. Redis times a lease in whole milliseconds.
	LeastRoom Room = 1 << 20

	// fastest is the bytes of events a second that Redis is taken to make at most. Its one thread makes those of
	// every kind, so the kinds do not add up. BenchmarkFastestEvents gave 33 MB with short names, and 200 MB with long.
	fastest = 512 << 20

	// invalidations is a channel that the least ACL allows. Under RESP3 nothing is published on it.
	invalidations = "__redis__:invalidate"
	// SubscriberRules allow BecomeSubscriber in an ACL.
	SubscriberRules = "+subscribe &" + invalidations
)

// exposure is how much listening may be outstanding, at most that of two whole leases.
func (r Room) exposure(subscriber bool) time.Duration {
	if subscriber && r >= CutOff {
		return 2 * maxLease
	}
	return source.Fraction(time.Second, min(2*maxLease.Seconds(), float64(r)/fastest))
}

// Subscription puts a RESP3 connection under the CutOff. Other clients have no limit.
var Subscription = Command{"SUBSCRIBE", invalidations}

// BecomeSubscriber sends the Subscription.
func BecomeSubscriber(l *resp.Link) error { return l.Call(Subscription...) }
