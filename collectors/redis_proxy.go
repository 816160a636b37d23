package collectors

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/conn"
	"github.com/cachetriage/cachetriage/internal/triage"
)

func proxyGap() triage.Gap {
	return triage.Gap{Sight: triage.SightRedis, Why: triage.M("gap.proxy"), Remedy: triage.M("remedy.nodes")}
}

// behindProxy reports whether INFO is unknown here, rather than forbidden. A proxy may hang up on anything but PING.
func (n *redisNode) behindProxy() bool { return n.info.gap.Why.ID == proxyGap().Why.ID }

// hangsUpOnInfo tells a proxy such as twemproxy from a server that is going down.
func (n *redisNode) hangsUpOnInfo() bool {
	n.close()
	if n.connect() != nil || n.link.call("PING") != nil {
		return false
	}
	if conn.Classify(n.link.call("INFO")) != conn.Closed {
		return n.link.err == nil // it was chance, so read again
	}
	n.close()
	if n.connect() != nil || n.link.call("PING") != nil {
		return false
	}
	n.info.deny(proxyGap(), retryForbidden)
	return true
}

// readWithoutInfo shows that the node is alive, and reads what else it allows.
func (n *redisNode) readWithoutInfo(j job) (rep report, err error) {
	l := n.link
	l.queue("PING")
	var e extras
	counting := !n.behindProxy() && n.survey.allowed(j.at)
	if counting {
		l.queue("DBSIZE")
	}
	if !n.behindProxy() {
		e = n.queueExtras(j)
	}
	sent := time.Now()
	l.send()
	refusal := l.value().refusal()
	rtt := time.Since(sent)
	if counting {
		n.readKeyCount()
	}
	n.readExtras(e, &rep)
	if refusal != nil && !lasting(refusal) {
		return rep, refusal
	}
	n.rtt.add(rtt)
	gap := n.info.gap
	rep.node = triage.Node{Source: triage.Redis, Addr: n.addr, Status: triage.NoStats, Problem: gap.Why}
	if !gap.Remedy.Empty() {
		rep.node.Problem = triage.M("node.remedy", triage.Sub(gap.Why), triage.Sub(gap.Remedy))
	}
	rep.node.Metrics[triage.RedisRTT] = triage.Of(rtt.Seconds())
	if !n.behindProxy() {
		rep.gaps = n.gaps(triage.NoStats)
		return rep, l.err
	}
	for _, gap.Sight = range []triage.Sight{triage.SightRedis, triage.SightKeyWrites, triage.SightSurvey, triage.SightSlowLog} {
		rep.gaps = append(rep.gaps, gap)
	}
	return rep, l.err
}

// readKeyCount takes from DBSIZE what the survey otherwise takes from INFO.
func (n *redisNode) readKeyCount() {
	size := n.link.value()
	if err := size.refusal(); lasting(err) {
		n.survey.deny(n.refused(triage.SightSurvey, "INFO", "+info", err), retryForbidden)
	}
	n.reading = redisReading{}
	if n.reading.hasKeyspace = size.kind == ':'; size.n > 0 {
		n.reading.databases = []database{{index: n.target.DB(), keys: uint64(size.n)}}
	}
}
