package redis

import (
	"cmp"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// row is a source. Its file registers it, and the sources run in the order of their files' names.
type row struct {
	source.Row
	// start makes its state anew, for each node and each process that answers there.
	start func(*node, *source.Gate) steps
}

// steps are what a source does in a poll, in this order, on the node's worker. Any may be nil.
type steps struct {
	// send queues commands behind INFO, and reports whether read has their replies to read.
	send func(job) bool
	read func(*source.Report)
	// gap says what the source leaves out, where its gate does not know.
	gap func() triage.Gap
	// after makes round trips of its own once the counters are delivered. The sample waits for it.
	after func(job, *source.Report)
	// listen tends a stream, and close ends it. No sample waits for these, nor for between.
	listen func(job)
	close  func()
	// between may work until the next poll is near.
	between func(job)
}

var rows []row

// register adds a source; call it as `var _ = register(…)`.
func register(r row) struct{} {
	rows = append(rows, r)
	return struct{}{}
}

// Sources lists all that is read from Redis.
func Sources() []source.Row {
	return append(lists.Map(rows, func(r row) source.Row { return r.Row }), counters)
}

// running is a source on one node.
type running struct {
	*source.Gate
	steps
	sent bool // in this poll
}

func (n *node) startSources() {
	n.commandsEachPoll = infosEachPoll
	n.sources = lists.Map(rows, func(r row) *running {
		gate := source.NewGate(n.Env, r.Row)
		return &running{Gate: gate, steps: r.start(n, gate)}
	})
}

// command is the steps of a source that sends one command: with each INFO, or if it has a budget,
// after it, where it can be timed. parse gets the head of a reply that is no refusal, and must read all its items.
func (n *node) command(g *source.Gate, words []string, parse func(head resp.Reply, into *triage.Detail)) steps {
	n.commandsEachPoll++
	affordable := n.quota.allowsEachPoll(n.commandsEachPoll, n.Interval)
	send := func(j job) bool {
		if !affordable {
			g.Deny(n.quota.gap(g.Evidence), source.RetryForbidden)
		}
		due := g.Ready(j.Round) && n.couldSupply(g, j)
		if due {
			n.link.Queue(words...)
		}
		return due
	}
	read := func(rep *source.Report) {
		head := n.link.Result(maxInfo)
		if err := cmp.Or(head.Refusal(), n.link.Err); err == nil {
			g.Grant()
			parse(head, &rep.Detail)
		} else {
			n.rest(g, head.Refusal())
		}
	}
	if g.Budget == 0 {
		return steps{send: send, read: read}
	}
	return steps{after: func(j job, rep *source.Report) {
		if send(j) {
			sent := time.Now()
			n.link.Send()
			read(rep)
			g.Ran(j.Round, time.Since(sent)-n.rtt.Least())
		}
	}}
}

// couldSupply reports whether the node's role lets it give the source's evidence.
func (n *node) couldSupply(g *source.Gate, j job) bool {
	return !g.Evidence.Row().PrimariesOnly || !j.place.replica && !n.node.Replica && !j.place.twin
}

func (n *node) sendSources(j job) {
	for _, s := range n.sources {
		s.sent = s.send != nil && s.send(j)
	}
}

func (n *node) readSources(rep *source.Report) {
	for _, s := range n.sources {
		if s.sent {
			s.read(rep)
		}
	}
}

// followUp delivers the report again as the sources add to it.
func (n *node) followUp(j job, rep *source.Report) {
	for _, s := range n.sources {
		if s.after != nil {
			s.after(j, rep)
			n.Deliver(j.Round, *rep)
		}
	}
}

// Between tends the streams, and then does the other work for which no sample waits.
func (n *node) Between(r *source.Round) {
	if n.link == nil || n.link.Err != nil {
		return
	}
	j := n.jobOf(r)
	for _, s := range n.sources {
		switch {
		case s.listen == nil:
		case j.place.twin || !n.couldSupply(s.Gate, j):
			s.close()
		case n.usable():
			s.listen(j)
		}
	}
	for _, s := range n.sources {
		if s.between != nil {
			s.between(j)
		}
	}
}

// usable reports whether the node may be asked for more than its counters.
func (n *node) usable() bool {
	return n.node.Status == triage.Up || n.node.Status == triage.NoStats && n.info.Denied() && !n.behindProxy()
}

func (n *node) closeStreams() {
	for _, s := range n.sources {
		if s.close != nil {
			s.close()
		}
	}
}

// rest leaves a source alone after a refusal that would be repeated.
func (n *node) rest(g *source.Gate, refusal error) {
	if willRepeat(refusal) {
		g.Deny(n.refused(g.Evidence, g.Name, g.Grants, refusal), source.RetryForbidden)
	}
}

// refused explains a command that the server forbids or lacks.
func (n *node) refused(evidence triage.Evidence, command, rules string, err error) triage.Gap {
	switch kind := conn.Classify(err); {
	case kind == conn.Forbidden:
		return triage.Gap{Evidence: evidence, Why: triage.M("gap.forbidden", triage.Name(command)), Remedy: n.grant(rules)}
	case evidence == triage.EvidenceRedis:
		return proxyGap()
	}
	return triage.Gap{Evidence: evidence, Unsupported: true, Why: triage.M("gap.unsupported", triage.Name(command))}
}

// grant is the remedy that adds rules to our account.
func (n *node) grant(rules string) triage.Msg {
	return triage.M("remedy.run", triage.Name("ACL SETUSER "+n.target.User()+" "+rules))
}

// willRepeat reports whether a refusal will be repeated, as LOADING or BUSY will not.
func willRepeat(refusal error) bool {
	kind := conn.Classify(refusal)
	return kind == conn.Forbidden || kind == conn.Unsupported || kind == conn.Other || kind == conn.WrongServer
}
