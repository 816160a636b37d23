package redis

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/keylog"
	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/collectors/internal/stream"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	missRules = "+subscribe +unsubscribe +ping &__keyevent@*__:* " + stream.Rules
	// retryMisses is how often a server that publishes none is tried again.
	retryMisses = time.Minute
	// unheardMisses, counted by the server in a poll in which we heard none, suggest that the events have been switched off.
	unheardMisses = 20
)

// Its budget is spent only where someone has switched miss events on.
var _ = register(row{
	Row:   source.Row{Evidence: triage.EvidenceMisses, Name: "SUBSCRIBE", Grants: missRules, Budget: 0.01},
	start: startMisses,
})

var errNoMissEvents = errors.New("the server publishes no miss events")

// missListener keeps a node's stream of miss events open, wherever the server publishes them.
type missListener struct {
	listener
	databases []int // that it is subscribed to; one that is flushed is still read from
	heard     atomic.Int64
	openedAt  time.Time
}

func startMisses(n *node, g *source.Gate) steps {
	// No lease ends inside a command, and one MGET or script can miss any number of keys. So only the cut-off bounds these events.
	m := &missListener{listener: listener{Gate: g, need: stream.CutOff}}
	if n.misses != nil {
		m.databases = n.misses.databases
	}
	n.misses = m
	return steps{gap: func() triage.Gap { return m.gap(n.watchers) }, listen: n.hearMisses, close: m.close}
}

func (n *node) hearMisses(j job) {
	m := n.misses
	unheard := m.heard.Swap(0) == 0 && n.node.Metrics[triage.Misses].V*n.Interval.Seconds() >= unheardMisses
	// A new attempt hears nothing until it is through, and may yet say why.
	unheard = unheard && time.Since(m.openedAt) > resp.LinkTimeout
	reconfigured := n.reading.configured || j.Want.Survey
	grown := m.addDatabases(n.target.DB(), n.reading.databases)
	if grown || n.reading.configured || unheard && time.Since(m.allowance.Standing().WindowAt) > windowNotice {
		m.close()
	}
	if reconfigured && m.Gap.Why.SamePhrase(missEventsOff().Why) {
		m.Deny(m.Gap, 0)
	}
	m.Grants = missRules
	if j.place.replica || n.node.Replica {
		m.Grants = missRules + " +xread +readonly"
	}
	reopen := n.maintain(&m.listener, stream.Terms{Budget: m.Budget / n.watchers, Room: n.headroom.Load().room}, j.At)
	if reopen {
		m.openedAt = time.Now()
		n.open(&m.listener, j, &missedKeys{
			log: n.keys, databases: m.databases, absent: j.place.absentKey(), heard: &m.heard, own: &n.streamMisses,
			clusterReplica: n.reading.cluster && n.node.Replica,
		})
	}
}

// addDatabases reports whether there are new ones to subscribe to.
func (m *missListener) addDatabases(home int, all []database) bool {
	known := len(m.databases)
	if known == 0 {
		m.databases = []int{home}
	}
	for _, db := range all {
		if len(m.databases) < maxLookupDatabases && !slices.Contains(m.databases, db.index) {
			m.databases = append(slices.Clip(m.databases), db.index)
		}
	}
	return len(m.databases) > known
}

func missEventsOff() triage.Gap {
	return triage.Gap{Evidence: triage.EvidenceMisses, Why: triage.M("gap.misses-off"), Remedy: triage.M("remedy.trace")}
}

// missedKeys is the topic of the keyspace events that say a key was missed, expired or evicted.
type missedKeys struct {
	log            *keylog.Log
	feed           keylog.Feed
	databases      []int // the first is the connection's own
	absent         string
	clusterReplica bool
	heard          *atomic.Int64
	own            *atomic.Uint64 // counts the misses that we cause
}

func (m *missedKeys) Switches() (listen, rest stream.Switch) {
	start := stream.Command{"SUBSCRIBE"}
	for _, db := range m.databases {
		for _, event := range []string{"keymiss", "expired", "evicted"} {
			start = append(start, "__keyevent@"+strconv.Itoa(db)+"__:"+event)
		}
	}
	return stream.Switch{On: []stream.Command{start}, Off: []stream.Command{{"UNSUBSCRIBE"}}, Subscribes: true}, rest
}

// Try misses a key and listens for that. CONFIG GET would tell too, but few accounts may send it.
func (m *missedKeys) Try(l *resp.Link) error {
	if m.clusterReplica {
		if err := l.Call("READONLY"); err != nil {
			return err
		}
	}
	events, _ := m.Switches()
	l.Queue(events.On[0]...)
	l.Queue("PTTL", m.absent)
	l.Queue(events.Off[0]...)
	l.Queue("PING", "tried")
	m.own.Add(1)
	l.Send()
	var refusal error
	for replies, echoed := 0, false; l.Err == nil && replies < 4; {
		switch head := l.Next(); {
		case head.Kind == '>':
			_, key := readEvent(&l.Reader, head.Items())
			echoed = echoed || string(key) == m.absent
		case head.IsText() && echoed && refusal == nil:
			return nil
		case head.IsText():
			return cmp.Or(refusal, errNoMissEvents)
		default:
			refusal, replies = cmp.Or(refusal, head.Refusal()), replies+1
		}
	}
	return cmp.Or(refusal, l.Err, errNoMissEvents)
}

// readEvent reads a push. Unless that is a message, it returns a nil key. The key is good until the next read.
func readEvent(r *resp.Reader, parts int64) (loss triage.Loss, key []byte) {
	if parts == 0 {
		return "", nil
	}
	if message := string(r.Scalar().Text) == "message"; !message || parts != 3 {
		r.Skip(parts - 1)
		return "", nil
	}
	switch channel := r.Scalar().Text; {
	case bytes.HasSuffix(channel, []byte(":expired")):
		loss = triage.LostToExpiry
	case bytes.HasSuffix(channel, []byte(":evicted")):
		loss = triage.LostToEviction
	}
	return loss, r.Scalar().Text
}

func (m *missedKeys) Hear(r *resp.Reader, parts int64) time.Duration {
	loss, key := readEvent(r, parts)
	switch {
	case key == nil || string(key) == m.absent:
		return 0
	case loss != "": // it travels with a miss, or with the rest of a batch
		m.log.Lost(key, loss, time.Now().UnixNano())
		return stream.CostOfKey
	}
	m.heard.Add(1)
	m.log.Missed(key, time.Now().UnixNano())
	return stream.CostOfMessage + stream.CostOfKey
}

func (m *missedKeys) SetListening(on bool) { m.log.Misses.Set(&m.feed, on) }
