package export

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// resolveAfter is how long the servers must be seen to be well before an alert is resolved.
	resolveAfter = time.Minute
	// refreshEvery is how often an open alert is sent again to a receiver that would let it lapse.
	refreshEvery = time.Minute
)

// pager decides what to send to a service that keeps alerts open. A stack has one alert for each severity, whatever
// the findings and their diagnoses. So a later run takes over an alert that this one leaves open, with nothing stored.
type pager struct {
	troubleFinder
	alerts []*pagerAlert
}

// alertID tells a stack's alerts apart. It is a severity, or testAlert.
type alertID string

type pagerAlert struct {
	thread
	lapses    bool          // the receiver resolves it unless it is sent again
	inherited bool          // an earlier run may have left it open
	clear     time.Duration // how long it has been seen to be over
	present   bool          // in the latest frame, though perhaps eased
	sent      time.Time
}

func newPager(tf troubleFinder, lapses bool) *pager {
	p := &pager{troubleFinder: tf}
	for _, severity := range levels {
		if reaches(severity, tf.level) {
			p.alerts = append(p.alerts, &pagerAlert{thread: thread{trouble: trouble{kind: "earlier alert", severity: severity}}, lapses: lapses, inherited: !lapses})
		}
	}
	return p
}

func (p *pager) add(f triage.Frame) (notices []notice) {
	troubles := p.troubles(f)
	for _, a := range p.alerts {
		present := slices.DeleteFunc(slices.Clone(troubles), func(t trouble) bool { return t.severity != a.severity })
		var event noticeEvent
		if i := slices.IndexFunc(present, func(t trouble) bool { return !t.eased }); i >= 0 {
			event = a.hold(present[i], p.now)
		} else {
			event = a.release(len(present) > 0, p.seenFor(f, a.severity), p.now)
		}
		if event == "" && a.lapses && a.told != "" && p.now.Sub(a.sent).Abs() >= refreshEvery {
			event = noticeRefreshed
		}
		if event != "" {
			a.sent = p.now
			notices = append(notices, p.alertNotice(a, event))
		}
	}
	return notices
}

// resume inherits what another collector's last frame had open. What still holds is sent again, which opens no second alert.
func (p *pager) resume(last triage.Frame) {
	p.add(last)
	for _, a := range p.alerts {
		a.inherited, a.told, a.times = a.inherited || a.told != "", "", 0
	}
}

// seenFor is how much of a frame shows that a trouble is absent. Blindness and a pause show nothing.
func (p *pager) seenFor(f triage.Frame, severity triage.State) time.Duration {
	if p.state == triage.Blind || p.state == triage.Learning && severity != triage.Blind {
		return 0
	}
	return min(f.Sample.Span, resolveAfter/2)
}

// hold takes a frame in which the alert's trouble holds.
func (a *pagerAlert) hold(t trouble, now time.Time) noticeEvent {
	opening := a.told == ""
	if opening {
		a.repeated = a.times > 0 && now.Sub(a.until).Abs() < mergeWithin
		a.times = 0
	} else {
		t.since = a.since
	}
	if opening || !a.present {
		a.times++
	}
	a.trouble, a.until, a.clear, a.present, a.inherited = t, now, 0, true, false
	if opening {
		a.tell()
		return noticeOpened
	}
	return a.update(now)
}

// release takes a frame in which it does not. One that has only eased, or that comes and goes, must stay away longer.
func (a *pagerAlert) release(eased bool, seen time.Duration, now time.Time) noticeEvent {
	a.present = eased
	a.clear += seen
	wait := resolveAfter
	if eased || a.repeated || a.times > 1 {
		wait = mergeWithin
	}
	switch {
	case a.told == "" && !a.inherited:
		return ""
	case a.clear < wait:
		return a.update(now)
	}
	a.told, a.inherited = "", false
	return noticeClosed
}

// end resolves what has been seen to be over. What still holds stays open.
func (p *pager) end() (notices []notice) {
	for _, a := range p.alerts {
		if a.told != "" && !a.present && a.clear > 0 {
			notices = append(notices, p.alertNotice(a, noticeClosed))
		}
	}
	return notices
}

func (p *pager) alertNotice(a *pagerAlert, event noticeEvent) notice {
	n := p.notice(&a.thread, event)
	n.alert = alertID(a.severity)
	return n
}
