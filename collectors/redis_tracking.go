package collectors

import (
	"math"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/conn"
	"github.com/cachetriage/cachetriage/internal/triage"
)

const (
	// trackingBudget is a share of one of the server's cores. With surveyBudget it stays under 2%.
	trackingBudget = 0.015
	// trackingSavings is how much unspent budget is kept, so that the burst of an incident is heard whole.
	trackingSavings = 30 * time.Second
	// overPolls is how many polls in a row may exceed the budget before the stream is narrowed.
	overPolls = 3
	// narrowSpan is how long a choice of prefixes stands, since new families go unheard.
	narrowSpan = 2 * time.Minute

	// A stream that is maxLag behind is piling up on the server, and is closed for lagPause.
	pingEvery = 3 * time.Second
	maxLag    = 2 * time.Second
	lagPause  = 10 * time.Second
	// stallSpan is how long a stream may go unread before what piles up takes memory that the cache needs.
	stallSpan = 5 * time.Second
	// socketRoom is held by the two kernels before Redis holds anything.
	socketRoom = 1 << 20
	// evictableShare is how much of a cache that evicts anyway a stall may cost.
	evictableShare = 0.05
	// leastHeadroom is what a server that refuses writes when full must have to spare.
	leastHeadroom = 1 << 20
	// windowNotice keeps the gap from coming and going with each poll.
	windowNotice = 10 * time.Second

	trackingRules = "+client|id +client|tracking +subscribe +unsubscribe &" + invalidations
)

// tracker keeps a node's stream of key events within its budget: whole if it
// can, then without counters and queues, then for a part of each interval.
type tracker struct {
	permit
	stream     *stream
	opened     bool
	credit     time.Duration
	over       int
	prefixes   []string
	dropped    []string
	narrowedAt time.Time
	pingedAt   time.Time
	windowedAt time.Time
	crowded    bool
}

func (t *tracker) stop(n *redisNode) {
	if t.stream != nil {
		n.streams.close(t.stream.link)
		t.stream = nil
	}
}

func (t *tracker) gaps(gaps []triage.Gap) []triage.Gap {
	gap := triage.Gap{Sight: triage.SightKeyWrites, Partial: true}
	switch {
	case t.denied():
		return t.note(gaps)
	case time.Since(t.windowedAt) < windowNotice && t.crowded:
		gap.Why = triage.M("gap.tracking-windowed-memory")
	case time.Since(t.windowedAt) < windowNotice:
		gap.Why = triage.M("gap.tracking-windowed")
	case t.prefixes != nil:
		gap.Why = triage.M("gap.tracking-narrowed", triage.List(triage.Pattern, first(t.dropped, 4)))
	default:
		return gaps
	}
	return append(gaps, gap)
}

// streamRoom is how many bytes a second a stream may carry, or 0 if none may run.
func streamRoom(in *redisInfo) float64 {
	limit := float64(in.numbers[infoMaxMemory].n)
	if limit == 0 {
		return math.MaxInt32 // the server's limit for subscribers applies
	}
	spare := limit - float64(in.numbers[infoMemory].n)
	if in.policy != "noeviction" {
		spare = max(spare, 0) + evictableShare*limit
	} else if spare < leastHeadroom {
		return 0
	}
	return min(math.MaxInt32, (spare+socketRoom)/stallSpan.Seconds())
}

func (n *redisNode) track(j job) {
	t := &n.tracker
	room := int(streamRoom(&n.reading.redisInfo) * n.period().Seconds())
	if room == 0 {
		t.stop(n)
		t.deny(triage.Gap{Sight: triage.SightKeyWrites, Why: triage.M("gap.tracking-memory"), Remedy: triage.M("remedy.memory")}, 0)
		return
	}
	if t.stream != nil {
		n.steer(j, room)
	} else if t.credit < 0 {
		t.credit += share(n.interval, trackingBudget)
	}
	if t.stream == nil && t.credit >= 0 && t.allowed(j.at) && n.streams.allowed() {
		n.openStream(room)
	}
}

func (n *redisNode) steer(j job, room int) {
	t := &n.tracker
	ping := j.at.Sub(t.pingedAt) >= pingEvery
	if ping {
		t.pingedAt = j.at
	}
	budget := share(n.interval, trackingBudget)
	writes := n.node.Metrics[triage.Changes].V * n.interval.Seconds()
	state := t.stream.renew(budget, share(max(trackingSavings, n.interval), trackingBudget), room, writes, ping)
	t.credit = state.credit
	if state.paused {
		t.windowedAt, t.crowded = j.at, state.crowded
	}
	if t.over++; state.spent <= budget && !state.paused {
		t.over = 0
	}
	switch {
	case state.ended:
		t.stop(n)
	case state.lag > maxLag:
		t.stop(n)
		t.deny(triage.Gap{Sight: triage.SightKeyWrites, Why: triage.M("gap.tracking-behind")}, lagPause)
	case t.prefixes != nil && j.at.Sub(t.narrowedAt) > narrowSpan:
		t.stop(n)
		t.prefixes, t.dropped, t.over = nil, nil, 0
	case t.over >= overPolls:
		chatty, rest := n.keys.sortFamilies()
		for _, family := range n.survey.patterns() {
			if !slices.Contains(chatty, family) {
				rest = append(rest, family)
			}
		}
		if prefixes, dropped := narrow(rest, chatty); len(dropped) > len(t.dropped) {
			t.stop(n)
			affordable := float64(budget/3/costOfPrefix) / max(writes, 1)
			t.prefixes, t.dropped, t.narrowedAt, t.over = widen(prefixes, dropped, int(affordable)), dropped, j.at, 0
		}
	}
}

func (n *redisNode) openStream(room int) {
	t := &n.tracker
	if !t.opened {
		t.opened, t.credit = true, share(max(trackingSavings, n.interval), trackingBudget)
	}
	l, err := dialLink(n.life, n.target, n.addr, &n.ops)
	var refused string
	if err == nil {
		s := &stream{link: l, log: n.keys, prefixes: t.prefixes, credit: t.credit, room: room}
		if !n.streams.add(l) {
			l.close()
			return
		}
		l.in.Reset(lightReader(l.Conn))
		if refused, err = s.arm(); err == nil {
			t.stream = s
			t.grant()
			n.keys.listen(s, s.prefixes)
			n.running.Go(s.drain)
			return
		}
		n.streams.close(l)
	}
	if refused != "" && lasting(err) {
		t.deny(n.refused(triage.SightKeyWrites, refused, trackingRules, err), retryForbidden)
		return
	}
	pause := 2 * n.interval
	if conn.Classify(err) == conn.Full || conn.Classify(err) == conn.Timeout {
		pause = lagPause
	}
	t.deny(triage.Gap{Sight: triage.SightKeyWrites, Why: triage.M("gap.failed", reason(n.target.Explain(n.addr, err)))}, pause)
}
