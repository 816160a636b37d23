package detect

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
)

// rose words a rate's change from its usual level.
func rose(s signal, e excess) triage.Msg {
	from, to := triage.Rate(max(0, e.usual)), triage.Rate(max(0, e.now))
	switch s {
	case misses:
		return triage.M("evidence.misses", from, to)
	case expired:
		return triage.M("evidence.expired", from, to)
	case evicted:
		return triage.M("evidence.evicted", from, to)
	default:
		return triage.M("evidence.reads", from, to)
	}
}

// loadEvidence says what MySQL is feeling.
func (d *Detector) loadEvidence(v view, w window) []triage.Msg {
	var list []triage.Msg
	if r := v.excess(reads, w); r.clear(2, 0) {
		list = append(list, rose(reads, r))
	}
	now := d.recent.last(time.Second)
	if n := now.mean(running); n.V >= v.level(running)+5 {
		list = append(list, triage.M("evidence.running", triage.Count(v.level(running)), triage.Count(n.V)))
	}
	if n := now.mean(refused); n.V > v.level(refused) {
		list = append(list, triage.M("evidence.refused", triage.Rate(n.V)))
	}
	return list
}

func hitRateEvidence(v view, w window) []triage.Msg {
	now := w.mean(hits).Over(w.mean(lookups))
	if !now.OK || !v.levels[hitRate].known() {
		return nil
	}
	return []triage.Msg{triage.M("evidence.hit-rate", triage.Percent(v.level(hitRate)), triage.Percent(now.V))}
}
