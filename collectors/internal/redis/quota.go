package redis

import (
	"math"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// quotaSpan is how much of the quota can be saved up. The survey leaves half of that for lookups.
	quotaSpan = 10 * time.Second
	// leastForStreams is the quota, a second, that leaves room for a stream's renewals beside the polls.
	leastForStreams = 10
)

// quota bounds the commands that are sent to one node, for services that bill each one.
type quota struct {
	perSecond float64 // 0 is no bound
	left      float64
	sent      uint64
	at        time.Time
}

// update takes the count of all the commands sent so far.
func (q *quota) update(sent uint64, now time.Time) {
	if !q.at.IsZero() {
		q.left = min(q.left+q.perSecond*now.Sub(q.at).Seconds(), q.perSecond*quotaSpan.Seconds())
	}
	q.left -= float64(sent - q.sent)
	q.sent = sent
	q.at = now
}

// spare is how many commands may be sent for evidence that a finding needs.
func (q *quota) spare() int {
	if q.perSecond == 0 {
		return math.MaxInt32
	}
	return int(max(0, q.left))
}

// spareForSurvey is what the survey may use of that.
func (q *quota) spareForSurvey() int {
	return max(0, q.spare()-int(q.perSecond*quotaSpan.Seconds()/2))
}

// allowsEachPoll reports whether so many commands can be sent in every poll.
func (q *quota) allowsEachPoll(commands int, interval time.Duration) bool {
	return q.perSecond == 0 || q.perSecond*interval.Seconds() >= float64(commands)
}

// allowsStreams lets the quota run a little short, since a stream costs more to reopen than to renew.
func (q *quota) allowsStreams() bool {
	return q.perSecond == 0 || q.perSecond >= leastForStreams && q.left > -q.perSecond*quotaSpan.Seconds()/2
}

func (q *quota) gap(evidence triage.Evidence) triage.Gap {
	return triage.Gap{Evidence: evidence, Why: triage.M("gap.quota", triage.Count(q.perSecond)), Remedy: triage.M("remedy.quota")}
}
