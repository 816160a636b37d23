package export

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// retryPauses come before each retry. Together they outlast the 10 minutes for which DingTalk blocks a robot that posts too fast.
var retryPauses = []time.Duration{time.Second, 5 * time.Second, 20 * time.Second, time.Minute, 3 * time.Minute, 3 * time.Minute, 4 * time.Minute, 4 * time.Minute}

// quickRetries are those for which a post holds back later news of the same trouble.
const quickRetries = 4

var (
	errOvertaken = errors.New("the receiver took only the later news of it")
	errCrowded   = errors.New("too many later posts are waiting; check the receiver")
)

// outbox holds the posts that the receiver has yet to take, oldest first. One that fails holds up no other
// trouble's, and never arrives after later news of its own.
type outbox struct {
	pauses []time.Duration
	send   func(notice) (retry bool, err error)
	giveUp func(notice, error)
	posts  []*unsent // at most maxQueued
}

type unsent struct {
	notice
	retries int // the pauses that it has begun
	due     time.Time
	early   bool // worth a try before it is due, which does not count as a retry
}

func (p *unsent) sameTrouble(other *unsent) bool {
	if p.alert != "" {
		return p.alert == other.alert
	}
	return p.id == other.id || p.likeness == other.likeness
}

func (o *outbox) add(n notice) {
	if n.event == noticeRefreshed && o.retryEarly(n.alert) {
		return
	}
	if len(o.posts) == maxQueued {
		o.drop(0, errCrowded)
	}
	if len(o.posts) > 0 {
		o.posts[0].early = true // if the receiver is back, the posts then arrive in order
	}
	o.posts = append(o.posts, &unsent{notice: n})
}

// retryEarly marks the posts about a pager's alert for an early try, and reports whether one of them will keep it open.
func (o *outbox) retryEarly(alert alertID) (opens bool) {
	for _, p := range o.posts {
		if p.alert == alert {
			p.early, opens = true, p.event != noticeClosed
		}
	}
	return opens
}

// drop removes a post, and reports it as lost unless why is nil.
func (o *outbox) drop(i int, why error) {
	if why != nil {
		o.giveUp(o.posts[i].notice, why)
	}
	o.posts = slices.Delete(o.posts, i, i+1)
}

func (o *outbox) heldBack(i int) bool {
	return slices.ContainsFunc(o.posts[:i], func(p *unsent) bool { return p.sameTrouble(o.posts[i]) && p.retries <= quickRetries })
}

// next returns the post to try next, and how long until then; -1 if there is none.
func (o *outbox) next() (index int, wait time.Duration) {
	index = -1
	for i, p := range o.posts {
		switch until := time.Until(p.due); {
		case o.heldBack(i):
		case p.early || until <= 0:
			return i, 0
		case index < 0 || until < wait:
			index, wait = i, until
		}
	}
	return index, wait
}

func (o *outbox) try(i int) {
	p := o.posts[i]
	due := !time.Now().Before(p.due)
	lastTry := due && p.retries == len(o.pauses)
	p.early = false
	retry, err := o.send(p.notice)
	switch {
	case err == nil:
		o.delivered(i)
	case !retry, lastTry && p.alert == "":
		o.drop(i, err)
	case due:
		if lastTry { // but a lost post would leave a pager wrong for good
			o.giveUp(p.notice, fmt.Errorf("%w; it will be tried again", err))
		}
		p.due = time.Now().Add(o.pauses[min(p.retries, len(o.pauses)-1)])
		p.retries++
	}
}

func (o *outbox) delivered(i int) {
	sent := o.posts[i]
	o.drop(i, nil)
	for earlier := i - 1; earlier >= 0; earlier-- {
		if o.posts[earlier].sameTrouble(sent) {
			o.drop(earlier, errOvertaken)
		}
	}
	for _, p := range o.posts {
		p.early = true
	}
}

// flush gives each post a last try.
func (o *outbox) flush() {
	for len(o.posts) > 0 {
		_, err := o.send(o.posts[0].notice)
		o.drop(0, err)
	}
}
