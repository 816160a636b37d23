package export

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

const (
	// blindFor outlasts a restart or a failover, which end by themselves.
	blindFor = time.Minute
	// mergeWithin is how long a trouble must stay away before its return is news.
	mergeWithin = 5 * time.Minute
	// nameWithin is the longest interval at which a post waits for the next poll, which mostly names a breakdown's key.
	nameWithin = 2 * time.Second
	// resumeFor is how long a new collector is given to find again what the last one had posted.
	resumeFor = 15 * time.Second
	// maxThreads bounds the troubles remembered; past it the oldest that has ended is forgotten.
	maxThreads = 64
)

type noticeEvent string

const (
	noticeOpened    noticeEvent = "opened"
	noticeEscalated noticeEvent = "escalated" // from a warning to an incident
	noticeRepeated  noticeEvent = "repeated"
	noticeClosed    noticeEvent = "closed"
)

// trouble is something worth telling that holds in one frame.
type trouble struct {
	id       string // the same for as long as it lasts
	likeness string // the same when it comes back
	kind     string
	severity triage.State
	since    time.Time
	title    triage.Msg
	summary  triage.Msg
	finding  *triage.Finding
}

// notice is one post.
type notice struct {
	trouble
	event    noticeEvent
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
}

// notifier decides what to post. It has no clock but the frames'.
type notifier struct {
	muted      []*regexp.Regexp
	threads    []*thread
	waiting    []trouble // for one poll, to learn their keys
	blindSince time.Time
	resumed    time.Time // the time of another collector's last frame
	latest     time.Time
	state      triage.State
	families   keyname.Set // the latest
}

func newNotifier(mute []string) *notifier {
	wildcards := strings.NewReplacer(`\*`, `.*`, `\{id\}`, `.*`)
	return &notifier{muted: lists.Map(mute, func(family string) *regexp.Regexp {
		return regexp.MustCompile("^" + wildcards.Replace(regexp.QuoteMeta(text.Printer{}.Words(family))) + "$")
	})}
}

func (n *notifier) add(f triage.Frame) (notices []notice) {
	n.latest, n.state = f.Sample.At, f.Verdict.State
	if learned := f.Sample.Patterns(); learned != nil {
		n.families = learned
	}
	present := map[*thread][]trouble{}
	for _, t := range n.due(n.troubles(f), f.Sample.Span) {
		th := n.threadOf(t)
		present[th] = append(present[th], t)
	}
	for _, th := range n.threads {
		if len(present[th]) == 0 && th.seen.Equal(n.resumed) && n.latest.Sub(n.resumed).Abs() < resumeFor {
			continue
		}
		if event := th.step(present[th], n.latest); event != "" {
			notices = append(notices, n.notice(th, event))
		}
	}
	n.threads = slices.DeleteFunc(n.threads, func(th *thread) bool { return th.told == "" && n.latest.Sub(th.seen).Abs() >= mergeWithin })
	return notices
}

// resume takes the troubles of another collector's last frame as told.
func (n *notifier) resume(last triage.Frame) {
	n.add(last)
	n.resumed = last.Sample.At
}

// due holds back for one poll each new breakdown that names no key, and lets go those that have waited.
func (n *notifier) due(present []trouble, interval time.Duration) (due []trouble) {
	waited := n.waiting
	n.waiting = nil
	for _, t := range present {
		same := func(w trouble) bool { return w.id == t.id }
		isNew := n.following(t.id) == nil && !slices.ContainsFunc(waited, same)
		if isNew && t.lacksKey() && interval <= nameWithin {
			n.waiting = append(n.waiting, t)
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
func (n *notifier) end() (notices []notice) {
	for _, t := range n.waiting {
		notices = append(notices, n.notice(&thread{trouble: t, times: 1}, noticeOpened))
	}
	for _, th := range n.threads {
		if th.told != "" && len(th.ids) == 0 {
			notices = append(notices, n.notice(th, noticeClosed))
		}
	}
	n.threads, n.waiting = nil, nil
	return notices
}

func (n *notifier) notice(th *thread, event noticeEvent) notice {
	return notice{trouble: th.trouble, event: event, at: n.latest, until: th.until, times: th.times, state: n.state, families: n.families}
}

func (n *notifier) following(id string) *thread {
	for _, th := range n.threads {
		if slices.Contains(th.ids, id) {
			return th
		}
	}
	return nil
}

func (n *notifier) threadOf(t trouble) *thread {
	if th := n.following(t.id); th != nil {
		return th
	}
	if i := slices.IndexFunc(n.threads, func(th *thread) bool { return th.likeness == t.likeness }); i >= 0 {
		return n.threads[i]
	}
	if old := slices.IndexFunc(n.threads, func(th *thread) bool { return th.times > 0 && len(th.ids) == 0 }); old >= 0 && len(n.threads) >= maxThreads {
		n.threads = slices.Delete(n.threads, old, old+1)
	}
	th := &thread{trouble: t}
	n.threads = append(n.threads, th)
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
	if th.told == "" || t.finding == nil || th.finding == nil || !Milder(*t.finding, *th.finding) {
		if th.told != "" && th.since.Before(t.since) {
			t.since = th.since
		}
		th.trouble = t
	}
	switch {
	case th.told == "" && th.times == 1:
		th.told = t.severity
		return noticeOpened
	case th.told == "":
		th.told, th.repeated = t.severity, true
		return noticeRepeated
	case th.told == triage.Warning && t.severity == triage.Incident:
		th.told = t.severity
		return noticeEscalated
	}
	return ""
}

func (n *notifier) troubles(f triage.Frame) (all []trouble) {
	v, now := f.Verdict, f.Sample.At
	for i := range v.Findings {
		if found := &v.Findings[i]; !n.mutes(found) || n.following(found.ID) != nil {
			all = append(all, trouble{found.ID, n.likeness(found), string(found.Kind), found.Severity(), found.Since, found.Title(), found.Summary, found})
		}
	}
	for _, a := range v.Alerts {
		id := "threshold-" + a.Metric.Name()
		all = append(all, trouble{id, id, "threshold", triage.Warning, now, triage.M("hook.threshold"), a.Text, nil})
	}
	if v.State != triage.Blind {
		n.blindSince = time.Time{}
	} else if n.blindSince.IsZero() {
		n.blindSince = now
	} else if now.Sub(n.blindSince) >= blindFor {
		all = append(all, trouble{"blind", "blind", "blind", triage.Blind, n.blindSince, triage.M("hook.blind"), v.Why, nil})
	}
	return all
}

func (n *notifier) likeness(f *triage.Finding) string {
	var what string
	switch {
	case f.Kind == triage.Avalanche:
		what = string(f.Cause)
	case len(f.Keys) > 0:
		what, _ = n.families.Of(f.Keys[0])
	case len(f.Families) > 0:
		what = f.Families[0]
	}
	return string(f.Kind) + " " + what
}

// mutes silences a known wave, coming or breaking, for as long as it has little impact on MySQL.
func (n *notifier) mutes(f *triage.Finding) bool {
	families := f.Families
	if f.Wave != nil {
		families = []string{f.Wave.Family}
	}
	if f.HasImpact || f.Kind != triage.ExpiryWave && f.Cause != triage.MassExpiry || len(families) == 0 {
		return false
	}
	return !slices.ContainsFunc(families, func(family string) bool {
		return !slices.ContainsFunc(n.muted, func(muted *regexp.Regexp) bool { return muted.MatchString(text.Printer{}.Words(family)) })
	})
}
