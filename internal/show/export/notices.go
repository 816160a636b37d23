package export

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// mergeWithin is how long a trouble must stay away before its return is news.
	mergeWithin = 5 * time.Minute
	// nameWithin is the longest interval at which a post waits for the next poll, which mostly names a breakdown's key.
	nameWithin = 2 * time.Second
	// resumeFor is how long a new collector is given to find again what the last one had posted.
	resumeFor = 15 * time.Second
	// A new diagnosis is posted once it has stood for updateAfter, and no sooner than updateEvery after the last such post.
	updateAfter = 5 * time.Second
	updateEvery = time.Minute
	// maxThreads bounds the troubles remembered; past it the oldest that has ended is forgotten.
	maxThreads = 64
)

type noticeEvent string

const (
	noticeOpened    noticeEvent = "opened"
	noticeEscalated noticeEvent = "escalated" // from a warning to an incident
	noticeUpdated   noticeEvent = "updated"   // the diagnosis has changed
	noticeRefreshed noticeEvent = "refreshed" // a pager's alert is still open
	noticeRepeated  noticeEvent = "repeated"
	noticeClosed    noticeEvent = "closed"
)

// notifier decides what to post, from each frame and at the end of the run.
type notifier interface {
	add(triage.Frame) []notice
	resume(last triage.Frame)
	end() []notice
}

// notice is one post.
type notice struct {
	trouble
	event    noticeEvent
	alert    alertID // empty for a chat
	at       time.Time
	until    time.Time // when the signs of a closed one were last seen
	times    int       // how often it has opened
	state    triage.State
	families keyname.Set
}

// thread is a trouble and its repeats. One that flaps costs four posts: it
// opens, closes, repeats, and closes for good once it has stayed away.
type thread struct {
	trouble           // at its worst
	ids      []string // of its troubles in the latest frame
	times    int
	seen     time.Time
	until    time.Time    // when its signs were last seen; a finding stays open a few seconds more
	told     triage.State // the severity that the receiver believes; empty once told that it closed
	repeated bool

	toldLikeness string
	toldKey      bool
	revised      time.Time // since when the diagnosis has differed from what was told
	updated      time.Time
}

// chat decides what to post to a service that only shows messages.
type chat struct {
	troubleFinder
	threads []*thread
	waiting []trouble // for one poll, to learn their keys
	resumed time.Time // the time of another collector's last frame
}

func (c *chat) add(f triage.Frame) (notices []notice) {
	present := map[*thread][]trouble{}
	for _, t := range c.due(c.troubles(f), f.Sample.Span) {
		th := c.threadOf(t)
		present[th] = append(present[th], t)
	}
	for _, th := range c.threads {
		if len(present[th]) == 0 && c.mayHaveMissed(th) {
			continue
		}
		if event := th.step(present[th], c.now); event != "" {
			notices = append(notices, c.notice(th, event))
		}
	}
	c.threads = slices.DeleteFunc(c.threads, func(th *thread) bool { return th.told == "" && c.now.Sub(th.seen).Abs() >= mergeWithin })
	return notices
}

// mayHaveMissed reports whether a trouble's absence says nothing, for blindness or a new collector's first polls.
func (c *chat) mayHaveMissed(th *thread) bool {
	blind := c.state == triage.Blind && th.severity != triage.Blind
	return blind || th.seen.Equal(c.resumed) && c.now.Sub(c.resumed).Abs() < resumeFor
}

// resume takes the troubles of another collector's last frame as told.
func (c *chat) resume(last triage.Frame) {
	c.add(last)
	c.resumed = last.Sample.At
}

// due holds back for one poll each new breakdown that names no key, and lets go those that have waited.
func (c *chat) due(present []trouble, interval time.Duration) (due []trouble) {
	waited := c.waiting
	c.waiting = nil
	for _, t := range present {
		same := func(w trouble) bool { return w.id == t.id }
		isNew := c.following(t.id) == nil && !slices.ContainsFunc(waited, same)
		if isNew && t.lacksKey() && interval <= nameWithin {
			c.waiting = append(c.waiting, t)
			continue
		}
		due = append(due, t)
		waited = slices.DeleteFunc(waited, same)
	}
	return append(due, waited...)
}

func (t trouble) lacksKey() bool {
	return t.finding != nil && t.finding.Kind == triage.Breakdown && len(t.finding.Keys)+len(t.finding.Families) == 0
}

// end gives the posts that were being held back.
func (c *chat) end() (notices []notice) {
	for _, t := range c.waiting {
		notices = append(notices, c.notice(&thread{trouble: t, times: 1}, noticeOpened))
	}
	for _, th := range c.threads {
		if th.told != "" && len(th.ids) == 0 {
			notices = append(notices, c.notice(th, noticeClosed))
		}
	}
	c.threads, c.waiting = nil, nil
	return notices
}

func (tf *troubleFinder) notice(th *thread, event noticeEvent) notice {
	return notice{trouble: th.trouble, event: event, at: tf.now, until: th.until, times: th.times, state: tf.state, families: tf.families}
}

func (c *chat) following(id string) *thread {
	for _, th := range c.threads {
		if slices.Contains(th.ids, id) {
			return th
		}
	}
	return nil
}

func (c *chat) threadOf(t trouble) *thread {
	if th := c.following(t.id); th != nil {
		return th
	}
	if i := slices.IndexFunc(c.threads, func(th *thread) bool { return th.likeness == t.likeness }); i >= 0 {
		return c.threads[i]
	}
	if old := slices.IndexFunc(c.threads, func(th *thread) bool { return th.times > 0 && len(th.ids) == 0 }); old >= 0 && len(c.threads) >= maxThreads {
		c.threads = slices.Delete(c.threads, old, old+1)
	}
	th := &thread{trouble: t}
	c.threads = append(c.threads, th)
	return th
}

// step takes the thread's troubles in this frame, the gravest first.
func (th *thread) step(present []trouble, now time.Time) noticeEvent {
	if len(present) == 0 {
		th.ids = nil
		if th.told != "" && (!th.repeated || now.Sub(th.seen).Abs() >= mergeWithin) {
			th.told = ""
			return noticeClosed
		}
		return ""
	}
	t := present[0]
	if len(th.ids) == 0 {
		th.times++
	}
	th.ids, th.seen = lists.Map(present, func(t trouble) string { return t.id }), now
	th.until = now
	if t.finding != nil && !t.finding.Until.IsZero() {
		th.until = t.finding.Until
	}
	th.follow(t)
	switch {
	case th.told == "" && th.times == 1:
		th.tell()
		return noticeOpened
	case th.told == "":
		th.tell()
		th.repeated = true
		return noticeRepeated
	case th.told == triage.Warning && t.severity == triage.Incident:
		th.tell()
		return noticeEscalated
	}
	return th.update(now)
}

// follow keeps the start and the worst severity that the receiver knows of.
func (th *thread) follow(t trouble) {
	if th.told == triage.Incident && t.severity != triage.Incident {
		return // a milder repeat
	}
	if th.told != "" && th.since.Before(t.since) {
		t.since = th.since
	}
	th.trouble = t
}

func (th *thread) tell() {
	th.told, th.toldLikeness, th.toldKey, th.revised = th.severity, th.likeness, th.namesKey(), time.Time{}
}

func (t trouble) namesKey() bool { return t.finding != nil && len(t.finding.Keys) > 0 }

// update tells of another kind, cause or family, or of a key that is named at last.
func (th *thread) update(now time.Time) noticeEvent {
	if th.likeness == th.toldLikeness && (th.toldKey || !th.namesKey()) {
		th.revised = time.Time{}
		return ""
	}
	if th.revised.IsZero() {
		th.revised = now
	}
	if now.Sub(th.revised).Abs() < updateAfter || now.Sub(th.updated).Abs() < updateEvery {
		return ""
	}
	th.tell()
	th.updated = now
	return noticeUpdated
}
