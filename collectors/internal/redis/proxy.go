package redis

import (
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func proxyGap() triage.Gap {
	return triage.Gap{Evidence: triage.EvidenceRedis, Why: triage.M("gap.proxy"), Remedy: triage.M("remedy.nodes")}
}

// behindProxy reports whether INFO is unknown here, rather than forbidden. A proxy may hang up on anything but PING.
func (n *node) behindProxy() bool { return n.info.Gap.Why.SamePhrase(proxyGap().Why) }

// hangsUpOnInfo tells a proxy such as twemproxy from a server that is going down.
func (n *node) hangsUpOnInfo() bool {
	n.Close()
	if n.connect() != nil || n.link.Call("PING") != nil {
		return false
	}
	if conn.Classify(n.link.Call("INFO")) != conn.Closed {
		return n.link.Err == nil // it was chance, so read again
	}
	n.Close()
	if n.connect() != nil || n.link.Call("PING") != nil {
		return false
	}
	n.info.Deny(proxyGap(), source.RetryForbidden)
	return true
}

// readWithoutInfo shows that the node is alive, and reads what else it allows.
func (n *node) readWithoutInfo(j job, rep *source.Report) error {
	n.headroom.Store(&headroom{})
	l := n.link
	l.Queue("PING")
	counting := !n.behindProxy() && n.survey.Allowed(j.At)
	if counting {
		l.Queue("DBSIZE")
	}
	if !n.behindProxy() {
		n.sendSources(j)
	}
	sent := time.Now()
	l.Send()
	refusal := l.Value().Refusal()
	rtt := time.Since(sent)
	if counting {
		n.readKeyCount()
	}
	if !n.behindProxy() {
		n.readSources(rep)
	}
	if refusal != nil && !willRepeat(refusal) {
		return refusal
	}
	n.rtt.Add(rtt)
	gap := n.info.Gap
	rep.Node = triage.Node{Source: triage.Redis, Addr: n.addr, Status: triage.NoStats, Problem: gap.Why}
	if !gap.Remedy.Empty() {
		rep.Node.Problem = triage.M("node.remedy", triage.Sub(gap.Why), triage.Sub(gap.Remedy))
	}
	rep.Node.Metrics[triage.RedisRTT] = triage.Of(rtt.Seconds())
	if !n.behindProxy() {
		rep.Gaps = n.gaps(triage.NoStats)
		return l.Err
	}
	for row := range triage.EvidenceRows() {
		if row.From == triage.Redis && !row.Optional {
			gap.Evidence = row.Evidence
			rep.Gaps = append(rep.Gaps, gap)
		}
	}
	return l.Err
}

// readKeyCount takes from DBSIZE what the survey otherwise takes from INFO.
func (n *node) readKeyCount() {
	size := n.link.Value()
	if err := size.Refusal(); willRepeat(err) {
		n.survey.Deny(n.refused(triage.EvidenceSurvey, counters.Name, counters.Grants, err), source.RetryForbidden)
	}
	n.reading = reading{}
	n.reading.hasKeyspace = size.Kind == ':'
	if size.N > 0 {
		n.reading.databases = []database{{index: n.target.DB(), keys: uint64(size.N)}}
	}
}
