package warm

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/page"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// maxRound pages are few enough to be done before their locks lapse.
	maxRound = 5 * requestsAtOnce
	// Pages may add readsShare of the application's own reads to MySQL, or leastReads a second if that is more.
	readsShare = 0.5
	leastReads = 100
	// firstRest measures the application's reads before any page is asked for. Later rests do, if they last leastSample.
	firstRest   = 500 * time.Millisecond
	leastSample = 125 * time.Millisecond
	// maxRest bounds the pause for one round's reads, which may have been a burst of someone else's.
	maxRest = 5 * time.Second
	// slowPage is slow whatever is usual: the site may have been suffering from the start.
	slowPage = time.Second
	// failedRounds in a row stop the cure.
	failedRounds = 3
)

// round is what came of a few requests.
type round struct {
	asked   int
	latency time.Duration // their mean
	failure page.Answer   // the zero one if none failed
	failed  int
}

func isFailure(status int) bool { return status == http.StatusTooManyRequests || status/100 == 5 }

// isOverloaded tells a site that has no room from a page that is broken.
func isOverloaded(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
}

// throttle sizes and spaces the rounds of requests. It starts with one page, and grows while the site and MySQL bear it.
type throttle struct {
	size, atOnce  int
	rate, maxRate float64       // pages a second
	usual         time.Duration // latency
	notBefore     time.Time     // the next round

	asked, failed int
	strikes       int // failed rounds in a row

	fixedReads float64 // the operator's limit, or 0
	appReads   float64 // a second, when last measured
}

func newThrottle(rate, reads int) *throttle {
	perSecond := float64(cmp.Or(rate, pagesPerSecond))
	return &throttle{size: 1, atOnce: 1, rate: perSecond, maxRate: perSecond, fixedReads: float64(reads)}
}

// after takes in a round, during which MySQL counted so many reads. It returns the pause before the next, or why to stop.
func (t *throttle) after(r round, took time.Duration, reads float64) (time.Duration, error) {
	if r.asked == 0 {
		t.size = min(2*t.size, maxRound)
		return 0, nil
	}
	t.asked, t.failed = t.asked+r.asked, t.failed+r.failed
	budget := cmp.Or(t.fixedReads, max(readsShare*t.appReads, leastReads))
	added := max(reads-t.appReads*took.Seconds(), 1)
	rest := max(seconds(float64(r.asked)/t.rate), min(seconds(added/budget), maxRest)) - took
	if r.failed > 0 {
		t.rate = max(min(t.rate, float64(r.asked)/took.Seconds())/2, 1)
		wait, err := t.afterFailure(r.failure)
		return max(rest, wait), err
	}
	const jitter = 50 * time.Millisecond
	t.strikes, t.usual = 0, cmp.Or(t.usual, r.latency)
	slow := r.latency > min(2*t.usual+jitter, slowPage)
	t.usual += (r.latency - t.usual) / 10
	if slow {
		t.size, t.atOnce = 1, 1
		return max(rest, r.latency), nil
	}
	t.rate, t.atOnce = min(1.2*t.rate, t.maxRate), min(t.atOnce+1, requestsAtOnce)
	// A round takes a small part of a second's allowance, so that no one second stands out.
	affordable := int(min(t.rate/5, budget/4/(added/float64(r.asked))))
	t.size = max(min(2*t.size, affordable, maxRound), 1)
	return rest, nil
}

func (t *throttle) afterFailure(answer page.Answer) (time.Duration, error) {
	t.size, t.atOnce = 1, 1
	t.strikes++
	switch {
	case answer.RetryAfter > maxBackOff:
		return 0, triage.Refuse("cure.no.retry-after", triage.Count(answer.Status), triage.Duration(answer.RetryAfter))
	case t.strikes == failedRounds || t.failed >= fruitlessPages && 10*t.failed > t.asked:
		return 0, triage.Refuse("cure.no.site-fails", triage.Count(answer.Status), triage.Count(t.failed), triage.Count(t.asked))
	}
	return max(answer.RetryAfter, time.Duration(t.strikes)*time.Second), nil
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// dbReads is MySQL's count of reads. It stays 0 without MySQL, and for named keys, which are few.
func (v *visitor) dbReads(ctx context.Context) (float64, error) {
	if v.run.DB == nil || v.keys != nil {
		return 0, nil
	}
	selects, err := v.run.DB.Status(ctx, stats.Selects)
	return float64(selects.N), err
}

// rest waits for the next round. A rest that is long enough shows what the application reads by itself.
func (v *visitor) rest(ctx context.Context) error {
	pause := time.Until(v.throttle.notBefore)
	if pause < leastSample {
		return cure.Pause(ctx, pause)
	}
	began := time.Now()
	before, err := v.dbReads(ctx)
	if err == nil {
		err = cure.Pause(ctx, time.Until(v.throttle.notBefore))
	}
	if err != nil {
		return err
	}
	after, err := v.dbReads(ctx)
	v.throttle.appReads = (after - before) / time.Since(began).Seconds()
	return err
}

// throttled asks for one round of pages when its time has come, and returns those that are to be asked for again.
func (v *visitor) throttled(ctx context.Context, pages []visit) (again []visit, err error) {
	if err := v.rest(ctx); err != nil {
		return nil, err
	}
	if err := v.backOff(ctx, v.run); err != nil {
		return nil, err
	}
	began := time.Now()
	before, err := v.dbReads(ctx)
	if err != nil {
		return nil, err
	}
	r, again, err := v.visit(ctx, pages)
	if err != nil {
		return nil, err
	}
	after, err := v.dbReads(ctx)
	if err != nil {
		return nil, err
	}
	pause, err := v.throttle.after(r, time.Since(began), after-before)
	v.throttle.notBefore = time.Now().Add(pause)
	return again, err
}
