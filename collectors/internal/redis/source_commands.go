package redis

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/commandlog"
	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/collectors/internal/stream"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// streamsBudget is for all the streams together. Sampling takes what the events leave of it, up to its own budget.
	streamsBudget = 0.03
	// checkSpan is how long a hot key's expiry is trusted, outside a pile-up.
	checkSpan = 10 * time.Second
	// quotedSize is how many bytes MONITOR may write for one byte of a value.
	quotedSize = 4
	// lineMemory is how slowly the longest line is forgotten, in polls.
	lineMemory = 1000
	// replicaShare of the reads is more than a replica's health checks make.
	replicaShare = 0.02
)

// What a line costs Redis, from the sampler part of tools/bench. Before 7.2, Redis formats each byte by itself.
const (
	costOfPacket  = 16 * time.Microsecond
	costOfByte    = 10 * time.Nanosecond
	costOfOldByte = 60 * time.Nanosecond
	costOfEscape  = 100 * time.Nanosecond
)

// Only primaries are sampled. A replica refuses WAIT, and Redis lets a monitor run no other command that blocks.
var _ = register(row{
	Row: source.Row{
		Evidence: triage.EvidenceCommands, Name: "MONITOR", Budget: 0.02, OnRequest: true,
		Grants: "+monitor +reset +ping " + stream.Rules + " " + stream.SubscriberRules,
	},
	start: func(n *node, g *source.Gate) steps {
		s := &sampler{listener: listener{Gate: g}, node: n}
		n.sampler = s
		return steps{send: s.askHotKeys, read: s.readHotKeys, gap: s.gap, listen: s.tend, close: s.close}
	},
})

// sampler hears slices of a node's commands, while sampling is on or a capture runs.
type sampler struct {
	listener
	node        *node
	feed        *commandlog.Feed // nil while it does not listen
	longestLine float64          // bytes, as a slowly falling peak
	lookups     lookupPlan
	askedAt     time.Time
}

func (s *sampler) close() {
	s.listener.close()
	if s.feed != nil {
		s.node.commandLog.Close(s.feed)
		s.feed = nil
	}
}

// gap does not list the time between slices: they are what sampling is, and the evidence says how much they heard.
func (s *sampler) gap() triage.Gap { return s.Gap }

func (s *sampler) tend(j job) {
	n := s.node
	if !n.sampling.Load() && !n.commandLog.Capturing() {
		s.close()
		s.Grant() // to ask again is to try again
		return
	}
	s.need = s.roomNeeded()
	events := n.tracker.spending() + n.misses.spending()
	budget := min(s.Budget/n.watchers, streamsBudget/n.watchers-events)
	open := n.maintain(&s.listener, stream.Terms{Budget: budget, Room: n.headroom.Load().room, Steady: true}, time.Now())
	switch {
	case open:
		if s.feed == nil {
			s.feed = n.commandLog.Open()
		}
		n.open(&s.listener, j, &monitored{feed: s.feed, lines: s.feed.NewReader(), target: n.target, costOfByte: n.reading.costOfByte()})
	case s.attempt == nil && s.Denied():
		s.close()
	}
}

// roomNeeded is a cut-off for this stream and for each that may pile up beside it, and one more line.
// No lease ends inside a script, and Redis cuts a stream off only after the line that takes it past the limit.
func (s *sampler) roomNeeded() stream.Room {
	n := s.node
	s.longestLine = max(s.longestLine*(1-1.0/lineMemory), quotedSize*n.reading.numbers[infoLongestInput].Value().V)
	if s.feed != nil {
		s.longestLine = max(s.longestLine, float64(s.feed.TakeLongestLine()))
	}
	need := 2*stream.CutOff + stream.Room(min(s.longestLine, 1<<40))
	if n.misses.running() {
		need += stream.CutOff
	}
	return need
}

func (in *info) costOfByte() time.Duration {
	var major, minor int
	_, _ = fmt.Sscanf(in.redisVersion, "%d.%d", &major, &minor)
	if major < 7 || major == 7 && minor < 2 {
		return costOfOldByte
	}
	return costOfByte
}

// hearInFull spends the savings on hearing every command for a while.
func (s *sampler) hearInFull(j job, span time.Duration) {
	if s.attempt == nil {
		return
	}
	urged := s.allowance.Urge(time.Now().Add(span))
	if sliced := time.Since(s.allowance.Standing().WindowAt) < windowNotice; urged && sliced {
		s.listener.close() // its next slice may be seconds away
		s.tend(j)
	}
}

// askHotKeys looks up the keys that are read most: now and then for their expiries, and in each poll of a pile-up to see which is gone.
func (s *sampler) askHotKeys(j job) bool {
	if s.feed == nil {
		return false
	}
	s.askedAt = time.Now()
	since := s.askedAt.Add(-checkSpan)
	if j.pileUp {
		since = s.askedAt
	}
	var keys []triage.Lookup
	for _, key := range s.feed.Unchecked(since) {
		keys = append(keys, triage.Lookup{Key: key})
	}
	s.lookups = s.node.queueLookups(keys)
	return true
}

func (s *sampler) readHotKeys(*source.Report) { s.feed.Check(s.node.readLookups(s.lookups), s.askedAt) }

// monitored is the topic of MONITOR: each command that the server runs, with all its arguments.
type monitored struct {
	feed       *commandlog.Feed
	lines      *commandlog.Reader
	target     *conn.Redis
	costOfByte time.Duration
}

// Switches ends MONITOR with RESET, which also undoes the login and the subscription that brings the cut-off.
func (m *monitored) Switches() (listen, rest stream.Switch) {
	// The line of this PING says when the slice ended.
	off := []stream.Command{{"PING"}, {"RESET"}, m.target.Hello(), stream.Subscription}
	return stream.Switch{On: []stream.Command{{"MONITOR"}}, Off: off, Subscribes: true}, rest
}

// Try starts MONITOR only once RESET and the cut-off are known to work, and ends it in the same breath.
func (m *monitored) Try(l *resp.Link) error {
	slice, _ := m.Switches()
	if err := callAll(l, slice.Off); err != nil {
		return err
	}
	return callAll(l, slices.Concat(slice.On, slice.Off))
}

// callAll returns the first refusal, with its command.
func callAll(l *resp.Link, commands []stream.Command) (refusal error) {
	for _, command := range commands {
		l.Queue(command...)
	}
	l.Send()
	for _, command := range commands {
		for l.NextIsStamped() {
			l.LinePieces(func([]byte) bool { return false })
		}
		if err := l.Value().Refusal(); err != nil && refusal == nil {
			refusal = refusedCommand{command[0], err}
		}
	}
	return cmp.Or(refusal, l.Err)
}

// refusedCommand says which of a topic's commands a server refused.
type refusedCommand struct {
	name string
	err  error
}

func (e refusedCommand) Error() string { return e.err.Error() }
func (e refusedCommand) Unwrap() error { return e.err }

// nameOfRefused is the command that an error is about, if it says.
func nameOfRefused(err error) string {
	refused, _ := errors.AsType[refusedCommand](err)
	return refused.name
}

// Hear drops the pushes that confirm the subscription.
func (m *monitored) Hear(r *resp.Reader, parts int64) time.Duration {
	r.Skip(parts)
	return 0
}

// HearLine charges a line for a packet of its own, as far as there was time to send one since the line before.
func (m *monitored) HearLine(r *resp.Reader) time.Duration {
	size, after := m.lines.Line(r.LinePieces)
	quoting := time.Duration(size.Bytes)*m.costOfByte + time.Duration(size.Escapes)*costOfEscape
	return min(max(after, 0), costOfPacket) + quoting
}

func (m *monitored) SetListening(on bool) { m.feed.SetListening(on) }

// takeCommands ends the interval of the sampled commands.
func (f *Fleet) takeCommands(reports []source.Report, into *source.Result) {
	var unheard commandlog.Unheard
	var reads, misses, onReplicas float64
	unwatched := 0
	for i := range reports {
		n := &reports[i].Node
		served := n.Metrics[triage.Hits].Plus(n.Metrics[triage.Misses]).V
		reads += served
		misses += n.Metrics[triage.Misses].V
		if n.Replica {
			onReplicas += served
			unwatched--
			continue
		}
		unwatched += n.Replicas
		refused := slices.ContainsFunc(reports[i].Gaps, func(g triage.Gap) bool { return g.Evidence == triage.EvidenceCommands })
		unheard.Primary = unheard.Primary || refused || n.Status != triage.Up
	}
	now := time.Now()
	if onReplicas > max(1, replicaShare*reads) {
		f.replicaReadAt = now
	}
	replicasRead := now.Sub(f.replicaReadAt) < windowNotice
	unheard.Replica = replicasRead || unwatched > 0
	heard := f.commandLog.Take(now, f.events.Patterns, unheard)
	if !into.Sampling {
		return
	}
	commandlog.DoubtHitRates(heard, misses)
	into.Detail.Commands = heard
	if replicasRead {
		into.Gaps = append(into.Gaps, triage.Gap{Evidence: triage.EvidenceCommands, Partial: true, Why: triage.M("gap.sampling-replicas")})
	}
}
