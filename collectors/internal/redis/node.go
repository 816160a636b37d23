package redis

import (
	"context"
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
	infosEachPoll  = 2
)

// counters is what the node itself reads. The sources' commands travel with it.
var counters = source.Row{Evidence: triage.EvidenceRedis, Name: "INFO", Grants: "+info", Helpful: "+ping +cluster|nodes"}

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
	quota     quota
	watcherCount
	freedByEviction  float64       // bytes
	report           source.Report // of this poll
	sources          []*running
	commandsEachPoll int
	// The state of the sources that others draw on.
	tracker *tracker
	misses  *missListener
	sampler *sampler
	hot     hotKeys
	lookup  lookupPermits
	sizes   sizes
}

func newNode(f *Fleet, target *conn.Redis, addr string) *node {
	n := &node{Fleet: f, target: target, addr: addr, node: triage.Node{Source: triage.Redis, Addr: addr}}
	n.quota.perSecond = float64(f.maxCommands)
	n.watchers = 1
	n.startSources()
	n.headroom.Store(&headroom{})
	n.life = n.Start(f.Env, n.node, n)
	return n
}

// Close drops the node's connections; the next poll opens others.
func (n *node) Close() {
	n.closeStreams()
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
	pileUp    bool // MySQL had one in the poll before
}

// jobOf returns the latest job with r for its round, which is an earlier one if the worker has fallen behind.
func (n *node) jobOf(r *source.Round) job {
	j := *n.latestJob.Load()
	j.Round = r
	return j
}

// Poll reads the counters, and then the sources that follow them.
func (n *node) Poll(r *source.Round) {
	j := n.jobOf(r)
	if j.At.Before(n.retryAt) {
		n.Deliver(j.Round, source.Report{Node: n.node, RunID: n.reading.runID})
		return
	}
	n.updateQuota()
	kept := n.link != nil
	err := n.read(j)
	// The server may just have closed an old connection, as a change of role does.
	if kept && conn.Classify(err) == conn.Closed {
		n.Close()
		err = n.read(j)
	}
	if conn.Classify(err) == conn.Closed && n.hangsUpOnInfo() {
		err = n.read(j)
	}
	err = n.target.Explain(n.addr, err)
	n.Admit(err)
	if err != nil {
		n.fail(j, err)
		return
	}
	n.node = n.report.Node
	inTime := n.Deliver(j.Round, n.report)
	if inTime {
		n.reported = j.Seq
	}
	if n.node.Status == triage.Up {
		n.followUp(j, &n.report)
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

// read makes a report from one round trip: the counters, and what the sources send with them.
func (n *node) read(j job) error {
	if err := n.connect(); err != nil {
		return err
	}
	n.report = source.Report{}
	rep := &n.report
	if !n.info.Allowed(j.At) {
		return n.readWithoutInfo(j, rep)
	}
	l := n.link
	// Several sections at once need Redis 7, and INFO ALL computes percentiles that nobody wants.
	l.Queue("INFO")
	n.own.infos++
	if !n.quota.allowsEachPoll(infosEachPoll, n.Interval) {
		gap := n.quota.gap(triage.EvidenceRedis)
		gap.Partial = true
		n.commands.Deny(gap, source.RetryForbidden)
	}
	withCommands := n.commands.Allowed(j.At)
	if withCommands {
		l.Queue("INFO", "commandstats")
		n.own.infos++
	}
	n.sendSources(j)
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
	n.readSources(rep)
	switch kind := conn.Classify(refusal); {
	case kind == conn.Forbidden || kind == conn.Unsupported:
		n.info.Deny(n.refused(counters.Evidence, counters.Name, counters.Grants, refusal), source.RetryForbidden)
		return n.read(j)
	case refusal != nil:
		return refusal
	case l.Err != nil:
		return l.Err
	case now.sentinel:
		return &conn.Error{Kind: conn.WrongServer, Server: "redis", Addr: n.addr, Reason: "this is a Sentinel, not a cache; write redis+sentinel://" + n.addr + "/NAME"}
	case !now.hasStats():
		n.info.Deny(proxyGap(), source.RetryForbidden)
		return n.read(j)
	}
	n.info.Grant()
	n.rtt.Add(rtt)
	now.at = now.at.Add(max(rtt/2, rtt-n.rtt.Least()/2)) // a late reply waited for the server, not for the network
	rep.Node = n.measure(j, &now)
	rep.Node.Metrics[triage.RedisRTT] = triage.Of(rtt.Seconds())
	rep.RunID = now.runID
	n.reading = now
	rep.Gaps = n.gaps(rep.Node.Status)
	n.renewHeadroom()
	return nil
}

func (n *node) readCommands(into *reading, infoWorks bool) {
	head := n.link.Result(maxInfo)
	into.parse(head.Text)
	if into.hasCommands {
		n.commands.Grant()
	} else if infoWorks && n.link.Err == nil {
		n.commands.Deny(triage.Gap{Evidence: triage.EvidenceRedis, Partial: true, Why: triage.M("gap.no-commandstats")}, source.RetryForbidden)
	}
	n.link.Skip(head.Items())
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
		node.Restarted = now.uptime() <= away+time.Second
		if !node.Restarted {
			n.rotatedAt = now.at
		}
		n.forget()
	case now.wasReset(before):
	case n.reported+1 == j.Seq:
		now.rates(before, &node)
		n.count(now, before, n.tracker.attempt != nil)
		n.tracker.writes.update(node.Metrics[triage.Changes])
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
	n.closeStreams()
	n.startSources()
	n.freedByEviction = 0
}

func (n *node) gaps(status triage.Status) (gaps []triage.Gap) {
	if !n.rotatedAt.IsZero() && time.Since(n.rotatedAt) < rotationNotice {
		gaps = append(gaps, triage.Gap{Evidence: triage.EvidenceRedis, Partial: true, Why: triage.M("gap.rotates", triage.Name(n.addr)), Remedy: triage.M("remedy.nodes")})
	}
	gaps = n.commands.Note(n.info.Note(gaps))
	if status == triage.Loading {
		return gaps
	}
	for _, s := range n.sources {
		gaps = s.AddGap(gaps, s.gap)
	}
	return gaps
}
