package redis

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// retryDenied spares the server's log a refused login each poll.
	retryDenied = 5 * time.Second
	// rotationNotice is how long it is said that an address led to another server.
	rotationNotice = 5 * time.Minute
)

// node polls one Redis. Whatever touches a key goes over its one
// connection, in order with INFO, which is why our own part can be subtracted exactly.
type node struct {
	source.Worker
	*Fleet
	target       *conn.Redis
	addr         string
	place        place // the poller's
	latestJob    atomic.Pointer[job]
	usage        resp.Usage // of the node's own connection
	streamUsage  resp.Usage
	streamMisses atomic.Uint64
	survey       survey
	headroom     atomic.Pointer[headroom]

	// The rest belongs to the worker.
	life      context.Context
	link      *resp.Link
	node      triage.Node // as last reported
	retryAt   time.Time
	own       ownUse
	reading   reading // the latest
	reported  uint64  // the latest round in which the sample got it
	rtt       source.Timings
	rotatedAt time.Time
	info      source.Permit
	commands  source.Permit
	slowLog   slowLog
	tracker   *tracker
	misses    *missListener
	hot       hotKeys
	lookup    lookupPermits
	quota     quota
	watcherCount
	freedByEviction float64 // bytes
}

func newNode(f *Fleet, target *conn.Redis, addr string) *node {
	n := &node{Fleet: f, target: target, addr: addr, tracker: &tracker{}, misses: &missListener{}, node: triage.Node{Source: triage.Redis, Addr: addr}}
	n.quota.perSecond, n.watchers = float64(f.maxCommands), 1
	n.headroom.Store(&headroom{})
	n.life = n.Start(f.Env, n.node, n)
	return n
}

// Close drops the node's connections; the next poll opens others.
func (n *node) Close() {
	n.tracker.close()
	n.misses.close()
	if n.link != nil {
		n.link.Close()
		n.link = nil
	}
}

// Reset drops all that a crash may have left half changed.
func (n *node) Reset() {
	n.Close()
	n.forget()
	n.reading, n.own = reading{}, ownUse{}
	n.headroom.Store(&headroom{})
}

// job is a round, with what it asks of Redis and where the node stands in it.
type job struct {
	*source.Round
	place     place
	lookups   []triage.Lookup
	primaries int // they share the survey
	patterns  keyname.Set
}

// jobOf returns the latest job with r for its round, which is an earlier one if the worker has fallen behind.
func (n *node) jobOf(r *source.Round) job {
	j := *n.latestJob.Load()
	j.Round = r
	return j
}

// Poll reads the counters, the slow log and the wanted keys.
func (n *node) Poll(r *source.Round) {
	j := n.jobOf(r)
	if j.At.Before(n.retryAt) {
		n.Deliver(j.Round, source.Report{Node: n.node, RunID: n.reading.runID})
		return
	}
	n.updateQuota()
	kept := n.link != nil
	rep, err := n.read(j)
	// The server may just have closed an old connection, as a change of role does.
	if kept && conn.Classify(err) == conn.Closed {
		n.Close()
		rep, err = n.read(j)
	}
	if conn.Classify(err) == conn.Closed && n.hangsUpOnInfo() {
		rep, err = n.read(j)
	}
	err = n.target.Explain(n.addr, err)
	n.Admit(err)
	if err != nil {
		n.fail(j, err)
		return
	}
	n.node = rep.Node
	if n.Deliver(j.Round, rep) {
		n.reported = j.Seq
	}
	if rep.Node.Status != triage.Up {
		return
	}
	n.readRestOfSlowLog()
	if j.Want.HotKeys && !j.place.twin && n.quota.spare() >= hotKeysCommands {
		rep.Detail.Hot = n.hotKeys(j)
		n.Deliver(j.Round, rep)
	}
}

func (n *node) updateQuota() {
	n.quota.update(n.usage.Commands.Load()+n.streamUsage.Commands.Load(), time.Now())
}

func (n *node) fail(j job, err error) {
	n.node = source.Failed(n.node, err)
	if n.node.Status == triage.Denied {
		n.retryAt = j.At.Add(retryDenied)
	}
	// After an error reply, such as BUSY, the connection is as good as before.
	if n.link == nil || n.link.Err != nil || n.node.Status == triage.Denied || n.node.Status == triage.Full {
		n.Close()
	}
	n.Deliver(j.Round, source.Report{Node: n.node, RunID: n.reading.runID})
}

func (n *node) connect() (err error) {
	if n.link == nil {
		n.link, err = resp.Dial(n.life, n.target, n.addr, &n.usage)
	}
	return err
}

// read asks for the counters, the slow log and the wanted keys in one round trip.
func (n *node) read(j job) (source.Report, error) {
	if err := n.connect(); err != nil {
		return source.Report{}, err
	}
	if !n.info.Allowed(j.At) {
		return n.readWithoutInfo(j)
	}
	l := n.link
	// Several sections at once need Redis 7, and INFO ALL computes percentiles that nobody wants.
	l.Queue("INFO")
	n.own.infos++
	if !n.quota.allowsEachPoll(2, n.Interval) {
		gap := n.quota.gap(triage.EvidenceRedis)
		gap.Partial = true
		n.commands.Deny(gap, source.RetryForbidden)
	}
	withCommands := n.commands.Allowed(j.At)
	if withCommands {
		l.Queue("INFO", "commandstats")
		n.own.infos++
	}
	extras := n.queueExtras(j)
	n.own.ops, n.own.bytes = n.usage.Commands.Load(), n.usage.Bytes.Load()+n.streamUsage.Bytes.Load()
	now := reading{at: time.Now(), own: n.own}
	l.Send()

	head := l.Result(maxInfo)
	rtt := time.Since(now.at)
	// After INFO, so that they cover all that INFO counted.
	now.own.streamOps, now.own.streamMisses = n.streamUsage.Commands.Load(), n.streamMisses.Load()
	refusal := head.Refusal()
	now.parse(head.Text)
	l.Skip(head.Items())
	if withCommands {
		n.readCommands(&now, refusal == nil)
	}
	var rep source.Report
	n.readExtras(extras, &rep)
	switch kind := conn.Classify(refusal); {
	case kind == conn.Forbidden || kind == conn.Unsupported:
		n.info.Deny(n.refused(triage.EvidenceRedis, "INFO", "+info", refusal), source.RetryForbidden)
		return n.read(j)
	case refusal != nil:
		return rep, refusal
	case l.Err != nil:
		return rep, l.Err
	case now.sentinel:
		return rep, &conn.Error{Kind: conn.WrongServer, Server: "redis", Addr: n.addr, Reason: "this is a Sentinel, not a cache; write redis+sentinel://" + n.addr + "/NAME"}
	case !now.hasStats():
		n.info.Deny(proxyGap(), source.RetryForbidden)
		return n.read(j)
	}
	n.info.Grant()
	n.rtt.Add(rtt)
	now.at = now.at.Add(max(rtt/2, rtt-n.rtt.Least()/2)) // a late reply waited for the server, not for the network
	rep.Node = n.measure(j, &now)
	rep.Node.Metrics[triage.RedisRTT] = triage.Of(rtt.Seconds())
	n.reading, rep.RunID = now, now.runID
	rep.Gaps = n.gaps(rep.Node.Status)
	n.renewHeadroom()
	return rep, nil
}

func (n *node) readCommands(into *reading, infoWorks bool) {
	head := n.link.Result(maxInfo)
	if into.parse(head.Text); into.hasCommands {
		n.commands.Grant()
	} else if infoWorks && n.link.Err == nil {
		n.commands.Deny(triage.Gap{Evidence: triage.EvidenceRedis, Partial: true, Why: triage.M("gap.no-commandstats")}, source.RetryForbidden)
	}
	n.link.Skip(head.Items())
}

// extras are the commands that travel with the poll.
type extras struct {
	slowLog bool
	lookups lookupPlan
}

func (n *node) queueExtras(j job) (e extras) {
	if !n.quota.allowsEachPoll(3, n.Interval) {
		n.slowLog.Deny(n.quota.gap(triage.EvidenceSlowLog), source.RetryForbidden)
	}
	if e.slowLog = n.slowLog.Allowed(j.At); e.slowLog {
		n.link.Queue("SLOWLOG", "GET", "1")
	}
	if !j.place.replica {
		e.lookups = n.queueLookups(slices.DeleteFunc(slices.Clone(j.lookups), func(l triage.Lookup) bool { return !j.place.holds(l.Key) }))
	}
	return e
}

func (n *node) readExtras(e extras, rep *source.Report) {
	if e.slowLog {
		n.PostSlow(n.readSlowLog(), nil)
	}
	rep.Detail.Lookups = n.readLookups(e.lookups)
	rep.Blind = len(rep.Detail.Lookups) < e.lookups.asked
}

// measure compares a reading with the one before.
func (n *node) measure(j job, now *reading) triage.Node {
	node := triage.Node{
		Source: triage.Redis, Addr: n.addr, Product: now.product(), Identity: now.identity(), Replica: now.replica, Status: triage.Up,
		Uptime: now.uptime(), Policy: now.policy, Replicas: int(min(now.numbers[infoReplicas].N, 1<<16)), Metrics: now.gauges(),
	}
	if now.numbers[infoLoading].N == 1 {
		node.Status, node.Problem = triage.Loading, triage.M("node.loading")
	}
	before := &n.reading
	now.owedOps = min(maxOwedOps, now.own.streamOps) // unless rates knows better
	now.configured = now.calls(before, infoConfigs).V > 0
	switch {
	case before.at.IsZero():
	case now.identity() != before.identity() || now.runID == "" && now.uptime() < before.uptime():
		// A process that is older than our last reading did not start here since.
		away := max(now.at.Sub(before.at), now.at.Round(0).Sub(before.at.Round(0)))
		if node.Restarted = now.uptime() <= away+time.Second; !node.Restarted {
			n.rotatedAt = now.at
		}
		n.forget()
	case now.wasReset(before):
	case n.reported+1 == j.Seq:
		now.rates(before, &node)
		n.count(now, before, n.tracker.attempt != nil)
	default:
		// Flushing a large cache is itself a reason for a missed poll.
		if flushes := now.calls(before, infoFlushes); flushes.V > 0 {
			node.Metrics[triage.Flushes] = source.PerSecond(flushes, 0, now.at.Sub(before.at))
		}
	}
	return node
}

// forget drops what was known of the process that answered here before.
func (n *node) forget() {
	n.tracker.close()
	n.misses.close()
	n.misses = &missListener{databases: n.misses.databases}
	n.tracker, n.slowLog, n.hot, n.lookup = &tracker{}, slowLog{}, hotKeys{}, lookupPermits{}
	n.freedByEviction = 0
	n.survey.Grant()
	n.survey.discard()
}

func (n *node) gaps(status triage.Status) (gaps []triage.Gap) {
	if !n.rotatedAt.IsZero() && time.Since(n.rotatedAt) < rotationNotice {
		gaps = append(gaps, triage.Gap{Evidence: triage.EvidenceRedis, Partial: true, Why: triage.M("gap.rotates", triage.Name(n.addr)), Remedy: triage.M("remedy.nodes")})
	}
	gaps = n.commands.Note(n.info.Note(gaps))
	if status == triage.Loading {
		return gaps
	}
	gaps = n.lookup.size.Note(n.misses.gaps(gaps, triage.EvidenceMisses, n.watchers))
	return n.slowLog.Note(n.surveyGaps(n.tracker.gaps(gaps, n.watchers)))
}

// Between tends the streams and the survey, for which no sample waits.
func (n *node) Between(r *source.Round) {
	j := n.jobOf(r)
	usable := n.node.Status == triage.Up || n.node.Status == triage.NoStats && n.info.Denied() && !n.behindProxy()
	if n.link == nil || n.link.Err != nil {
		return
	}
	primary := !j.place.replica && !n.node.Replica && !j.place.twin
	if !primary {
		n.tracker.close()
		n.survey.discard()
	}
	if j.place.twin {
		n.misses.close()
	} else if usable {
		n.hearMisses(j)
	}
	if primary && usable {
		n.track(j)
		n.runSurvey(j)
	}
}
