package accesslog

import (
	"math"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// pagesSpan evens out a small site's few requests, and still shows a fault within a poll or two.
	pagesSpan = 5 * time.Second

	// Response times are counted in steps that grow by 9%, from quickest to about half an hour.
	quickest         = 100 * time.Microsecond
	stepsPerDoubling = 8
	timeSteps        = 24 * stepsPerDoubling

	switchingProtocols = 101
	nginxAbandoned     = 499
	albAbandoned       = 460
)

// answers counts the lines that came between two polls. It goes by when they came, since
// most servers stamp a line with the request's start, which for the slowest is long past.
type answers struct {
	from, to time.Time
	triage.Pages
	times [timeSteps]int32
}

func (a *answers) add(r Request) {
	a.Requests++
	class := r.Status / 100
	if class < 0 || class >= len(a.Classes) {
		class = 0
	}
	a.Classes[class]++
	if r.Status == nginxAbandoned || r.Status == albAbandoned {
		a.Abandoned++
	}
	// A WebSocket's time is how long it stayed open.
	if r.Timed && r.Status != switchingProtocols {
		a.Timed++
		step := math.Round(stepsPerDoubling * math.Log2(float64(max(r.Took, quickest))/float64(quickest)))
		a.times[min(int(step), timeSteps-1)]++
	}
}

func (a *answers) absorb(other *answers) {
	a.Requests += other.Requests
	a.Abandoned += other.Abandoned
	a.Timed += other.Timed
	for class, n := range other.Classes {
		a.Classes[class] += n
	}
	for step, n := range other.times {
		a.times[step] += n
	}
}

func (a *answers) percentile(share float64) time.Duration {
	left := int32(math.Ceil(share * float64(a.Timed)))
	for step, n := range a.times {
		left -= n
		if n > 0 && left <= 0 {
			return time.Duration(float64(quickest) * math.Exp2(float64(step)/stepsPerDoubling)).Round(10 * time.Microsecond)
		}
	}
	return 0
}

// Pages sums up the lines of the last few seconds, or is nil if none came. Call it once a poll.
func (w *Watcher) Pages() *triage.Pages {
	w.mu.Lock()
	defer w.mu.Unlock()
	// A stretch ends with a read of the file, so that polls which fall between reads do not bend the rate.
	if w.fresh.to.After(w.fresh.from) {
		w.answered = append(w.answered, w.fresh)
		w.fresh = &answers{from: w.fresh.to}
	}
	now := w.fresh.from
	w.answered = slices.DeleteFunc(w.answered, func(a *answers) bool { return now.Sub(a.to) >= pagesSpan })
	var all answers
	for _, a := range w.answered {
		all.absorb(a)
	}
	if all.Requests == 0 {
		return nil
	}
	pages := all.Pages
	pages.Span = now.Sub(w.answered[0].from).Round(10 * time.Millisecond)
	pages.P50, pages.P90, pages.P99 = all.percentile(0.5), all.percentile(0.9), all.percentile(0.99)
	return &pages
}
