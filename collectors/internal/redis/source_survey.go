package redis

import (
	"slices"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// surveySize keys size a cohort of 5% to within a fifth, 19 times in 20. The primaries share them.
	surveySize      = 2000
	leastSurveySize = 200
	// surveySpan is how long the sample takes to be replaced; a fresh one is half taken at once.
	surveySpan = 10 * time.Second
	// priceOfKey caps the timing of one key, at four times what it costs: the rest is the wait for a busy machine.
	priceOfKey = 10 * time.Microsecond
	// scanCount keeps each command and each pipeline well under a millisecond of the server's time.
	scanCount = 250
	leastScan = 10
	// surveyOverhead is the commands that a batch takes besides those on its keys.
	surveyOverhead = 6
	commandsPerKey = 2
	// restartSpan spaces out fresh starts that are asked for again and again.
	restartSpan        = 5 * time.Second
	maxSurveyDatabases = 16
	// The memory of types is emptied when it holds this many families.
	maxTyped = 512

	surveyRules = "+scan +pttl +type +select ~*"
)

var _ = register(row{
	Row: source.Row{Evidence: triage.EvidenceSurvey, Name: "SCAN", Grants: surveyRules, Budget: 0.004},
	start: func(n *node, g *source.Gate) steps {
		n.survey.Gate = g
		n.survey.discard()
		return steps{gap: n.surveyGap, between: n.tendSurvey}
	},
})

// survey is a rolling sample of a primary's keys. SCAN walks in the order of a hash, so any stretch of it is a fair sample.
type survey struct {
	*source.Gate
	restartedAt time.Time
	perKey      source.Timings
	slowed      bool
	latestKeys  []string
	turn        int // the database to begin with

	mu     sync.Mutex // held while the worker writes the rest, and while the poller reads it
	spaces []*keySpace
	typed  map[string]typedKey // by the pattern that the key had when it was asked about
	ready  bool                // it has something to say
	fresh  bool                // and has begun again since it last said it

	followed []followedKey
	refills  []triage.Refill // since the last estimate
}

// keySpace is the sample of one database.
type keySpace struct {
	index   int
	keys    float64 // now
	usual   float64 // the count over the time that the sample was taken in
	cursor  conn.Cursor
	sampled lists.Queue[sampledKey]
}

// sampledKey has times in Unix nanoseconds.
type sampledKey struct {
	key     string
	seen    int64
	expires int64 // 0 without a TTL
	bytes   triage.Value
}

// typedKey is one key that stands for its family's type.
type typedKey struct{ key, kind string }

func (s *survey) discard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ready = false
	s.spaces, s.typed, s.latestKeys = nil, nil, nil
	s.followed = nil
}

// patterns lists the families that have been sampled.
func (s *survey) patterns(known keyname.Set) (list []string) {
	for _, t := range s.typed {
		pattern, _ := known.Of(t.key)
		list = append(list, pattern)
	}
	slices.Sort(list)
	return slices.Compact(list)
}

func (n *node) surveyGap() triage.Gap {
	keys, _ := n.reading.keys()
	switch unread := len(n.reading.databases) - len(n.databases(maxSurveyDatabases)); {
	case n.survey.Denied():
		return n.survey.Gap
	case n.lookup.ttl.Denied():
		return n.lookup.ttl.Gap
	case !keys.OK:
		return triage.Gap{Why: triage.M("gap.survey-no-count")}
	case unread > 0:
		return triage.Gap{Partial: true, Why: triage.M("gap.survey-databases", triage.Count(unread)), Remedy: n.lookup.selecting.Gap.Remedy}
	case !n.quota.allowsEachPoll(commandsPerKey*surveySize/int(surveySpan/time.Second), time.Second):
		gap := n.quota.gap(triage.EvidenceSurvey)
		gap.Partial = n.survey.ready
		return gap
	case n.survey.slowed:
		return triage.Gap{Partial: true, Why: triage.M("gap.survey-slowed")}
	}
	return triage.Gap{}
}

func (n *node) tendSurvey(j job) {
	switch {
	case !n.couldSupply(n.survey.Gate, j):
		n.survey.discard()
	case n.usable():
		n.lookUpFollowed()
		n.runSurvey(j)
	}
}

// runSurvey samples more keys, and stops in time for the next poll.
func (n *node) runSurvey(j job) {
	s := &n.survey
	keys, _ := n.reading.keys()
	if !keys.OK || !s.Allowed(j.At) || !n.lookup.ttl.Allowed(j.At) {
		s.discard()
		return
	}
	restart := j.Want.Survey && j.At.Sub(s.restartedAt) >= restartSpan
	if restart || n.node.Metrics[triage.Flushes].V > 0 {
		s.restartedAt = j.At
		s.discard()
	}
	size := float64(max(leastSurveySize, surveySize/max(j.primaries, 1)))
	s.arrange(n.databases(maxSurveyDatabases), size, min(1, n.Interval.Seconds()/surveySpan.Seconds()))

	// A short interval gains nothing from a few keys each time.
	step := uint64(n.Period() / n.Interval)
	pace := min(1, n.Period().Seconds()/surveySpan.Seconds())
	affordable := float64(source.Fraction(n.Period(), s.Budget/n.watchers)) / float64(max(s.perKey.Least(), 1))
	s.slowed = affordable < size*pace
	pace = min(pace, affordable/size)

	until := j.At.Add(n.Interval * 9 / 10)
	began := !s.ready
	for i := range s.spaces {
		space := s.spaces[(s.turn+i)%len(s.spaces)]
		room := float64(space.sampled.Limit())
		quota := room * pace
		if space.sampled.Len() < space.sampled.Limit()*9/10 {
			quota = room * min(0.5, 5*pace)
		} else if j.Seq%step != 0 {
			continue
		}
		if i > 0 && time.Now().After(until) {
			s.turn += i
			break
		}
		n.updateQuota()
		spare := (n.quota.spareForSurvey() - surveyOverhead) / commandsPerKey
		if spare < leastScan {
			return
		}
		sampled := n.sampleSpace(space, min(int(quota)+1, spare), until)
		if !sampled {
			return
		}
	}
	s.Grant()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ready, s.fresh = true, s.fresh || began
}

// arrange shares the sample among the databases, and drops that of one whose count has leapt.
func (s *survey) arrange(databases []database, size, drift float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var total float64
	for _, db := range databases {
		total += float64(db.keys)
	}
	spaces := make([]*keySpace, len(databases))
	for i, db := range databases {
		keys := float64(db.keys)
		space := &keySpace{index: db.index, usual: keys}
		if at := slices.IndexFunc(s.spaces, func(k *keySpace) bool { return k.index == db.index }); at >= 0 {
			space = s.spaces[at]
		}
		if leap := max(keys, space.usual) - min(keys, space.usual); leap > 100 && leap > space.usual/5 {
			space.usual = keys
			space.sampled = lists.Queue[sampledKey]{}
			s.ready = false
		}
		space.keys, space.usual = keys, space.usual+(keys-space.usual)*drift
		// Holding no more than there are keeps a small database's keys from being counted twice.
		space.sampled.SetLimit(int(min(keys, max(32, size*keys/total))))
		spaces[i] = space
	}
	s.spaces = spaces
}

// sampleSpace reads about quota keys, fetching each batch with the TTLs of the one before. It reports whether it could.
func (n *node) sampleSpace(space *keySpace, quota int, until time.Time) bool {
	var keys []string
	for rounds, scanning := 0, true; scanning || len(keys) > 0; rounds++ {
		count := 0
		if scanning {
			count = min(scanCount, max(quota, leastScan))
		}
		// The first TTL and size ever asked for go alone, so that a refusal is one line in the server's log.
		if n.survey.perKey.N == 0 && len(keys) > 1 {
			n.lookUp(keys[:1])
			if n.lookup.ttl.Denied() {
				return false
			}
			n.sizeUp(make([]triage.HotKey, 1), keys[:1])
		}
		var ok bool
		keys, ok = n.surveyRound(space, keys, count)
		if !ok {
			return false
		}
		quota -= len(keys)
		// A table that is nearly empty answers with few keys, however long it is asked.
		scanning = scanning && quota > 0 && !space.cursor.Wrapped() && rounds < 16 && time.Until(until) > 2*n.rtt.Least()
	}
	return true
}

// surveyRound is one round trip: the TTLs and sizes of keys, and then a SCAN for count more.
func (n *node) surveyRound(space *keySpace, keys []string, count int) (next []string, ok bool) {
	l, s := n.link, &n.survey
	untyped, sized := n.observe(keys), n.sizable(keys)
	if !n.lookup.kind.Allowed(time.Now()) {
		untyped = nil
	}
	n.queueEnter(space.index)
	for _, key := range keys {
		l.Queue("PTTL", key)
	}
	for _, key := range sized {
		n.queueSize(key)
	}
	for _, pattern := range untyped {
		l.Queue("TYPE", s.typed[pattern].key)
	}
	// SCAN deletes the expired keys that it passes. Redis runs the three without a break, so the difference is ours.
	bracket := count > 0 && n.reading.numbers[infoExpired].OK
	if bracket {
		l.Queue("INFO", "stats")
	}
	if count > 0 {
		l.Queue(space.cursor.Command(count)...)
	}
	if bracket {
		l.Queue("INFO", "stats")
		n.own.infos += 2
	}
	n.queueLeave(space.index)
	sent := time.Now()
	l.Send()

	ok = n.readSelect(space.index)
	sampled := n.readSampled(keys, len(sized))
	kinds := make([]string, len(untyped))
	for i := range untyped {
		kinds[i] = n.readType()
	}
	if count > 0 {
		var err error
		next, err = n.readScan(space, bracket)
		n.rest(s.Gate, err)
		ok = ok && err == nil
	}
	n.readSelect(space.index)
	if !ok || l.Err != nil {
		return nil, false
	}
	if len(keys) > 0 {
		// The SCAN that found these keys costs about as much again. A small batch would be all overhead.
		s.perKey.Add(min(priceOfKey, 2*(time.Since(sent)-n.rtt.Least())/time.Duration(max(len(keys)+len(next), 100))))
		if space.index == n.target.DB() {
			s.latestKeys = keys
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, k := range sampled {
		*space.sampled.Push() = k
	}
	for i, pattern := range untyped {
		s.typed[pattern] = typedKey{s.typed[pattern].key, kinds[i]}
	}
	return next, !n.lookup.ttl.Denied()
}

// observe shows the keys to the learner of families, and returns the families whose type is not known yet.
func (n *node) observe(keys []string) (untyped []string) {
	s := &n.survey
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.typed == nil || len(s.typed) >= maxTyped {
		s.typed = map[string]typedKey{}
	}
	for _, key := range keys {
		pattern, _ := n.keys.Families.Observe(key)
		if s.typed[pattern].kind == "" && len(untyped) < maxListedFamilies && !slices.Contains(untyped, pattern) {
			s.typed[pattern], untyped = typedKey{key: key}, append(untyped, pattern)
		}
	}
	return untyped
}

// readSampled reads the TTL of each key, and the sizes of the first so many. It leaves out those that have gone.
func (n *node) readSampled(keys []string, sized int) []sampledKey {
	if len(keys) == 0 {
		return nil
	}
	n.link.AwaitReply() // the time of the reply, not of the request
	now := time.Now()
	sampled := make([]sampledKey, len(keys))
	for i, key := range keys {
		if expires, exists, _ := n.readExpiry(now); exists {
			sampled[i] = sampledKey{key: key, seen: now.UnixNano()}
			if !expires.IsZero() {
				sampled[i].expires = expires.UnixNano()
			}
		}
	}
	for i := range sized {
		sampled[i].bytes = n.readSize()
	}
	return slices.DeleteFunc(sampled, func(k sampledKey) bool { return k.seen == 0 })
}

func (n *node) readScan(space *keySpace, bracket bool) (keys []string, err error) {
	var before stats.Counter
	if bracket {
		before = n.readExpiredCount()
	}
	head := n.link.Result(0)
	err = head.Refusal()
	if cursor, found := parseScan(&n.link.Reader, head); cursor != "" {
		space.cursor.Advance(cursor)
		keys = found
		n.own.scans++
	}
	if bracket {
		// Other clients' commands could have come between the three, so the count is capped by what SCAN can have passed.
		n.own.expired += uint64(min(n.readExpiredCount().Since(before).V, 2*scanCount))
	}
	return keys, err
}

func (n *node) readExpiredCount() stats.Counter {
	head := n.link.Result(maxInfo)
	count := stats.Info(head.Text).Field("expired_keys").Number()
	n.link.Skip(head.Items())
	return count
}

// parseScan leaves out a name that is too long to keep whole, since it cannot be asked about.
func parseScan(r *resp.Reader, head resp.Reply) (cursor string, keys []string) {
	if head.Items() != 2 {
		r.Skip(head.Items())
		return "", nil
	}
	cursor = string(r.Scalar().Text)
	count := r.Next().Items()
	keys = make([]string, 0, min(count, 2*scanCount))
	for ; count > 0 && r.Err == nil; count-- {
		if key := r.Scalar(); key.IsText() && key.N < keyname.MaxKey && len(keys) < cap(keys) {
			keys = append(keys, string(key.Text))
		}
	}
	return cursor, keys
}
