package detect

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
)

// blow is something that took many keys away.
type blow struct {
	cause    triage.Cause
	at       time.Time
	clock    time.Duration
	keys     float64 // 0 if unknown
	sudden   bool    // it needs no second poll to be believed
	evidence triage.Msg
	node     string
}

// A cache that was emptied while idle is still cold when the traffic returns.
const (
	emptiedFor = 2 * time.Minute
	expiredFor = 15 * time.Second
)

// noteBlow remembers a restart, a flush, or a large share of the keys going at once.
func (d *Detector) noteBlow() {
	r, v, w := d.now(), d.against(lately), d.recent.polls(1)
	if d.recovered(v) {
		d.avalanche.blow = blow{}
	}
	b := blow{at: r.began(), clock: r.clock, sudden: true}
	many := max(100, 0.03*v.level(keys))
	exp, evi := v.excess(expired, w), v.excess(evicted, w)
	restarted, ok := find(d.sample.Nodes, func(n triage.Node) bool { return n.Source == triage.Redis && n.Restarted && !n.Replica })
	switch seconds := r.span.Seconds(); {
	case ok:
		b.cause, b.node = triage.Restart, restarted.Addr
		b.evidence = triage.M("evidence.restart", triage.Name(restarted.Addr), triage.Clock(r.at.Add(-restarted.Uptime)))
	case r.v[flushes].V > 0:
		b.cause, b.keys = triage.Flush, r.v[dropped].V*seconds
		b.evidence = triage.M("evidence.flush", triage.Clock(r.at))
	case r.v[dropped].V*seconds >= many && r.v[deletes].V > 0:
		b.cause, b.keys = triage.Flush, r.v[dropped].V*seconds
		b.evidence = triage.M("evidence.deleted", triage.About(b.keys))
	case evi.clear(4, many/seconds) && evi.rate() > exp.rate():
		b.cause, b.keys, b.evidence = triage.Eviction, evi.rate()*seconds, rose(evicted, evi)
	case exp.clear(4, many/seconds):
		b.cause, b.keys, b.evidence = triage.MassExpiry, exp.rate()*seconds, rose(expired, exp)
	default:
		return
	}
	old := &d.avalanche.blow
	switch near := r.clock-old.clock <= max(3*time.Second, r.span); {
	case near && old.cause == b.cause:
		old.keys, old.clock = old.keys+b.keys, r.clock
	case near && old.cause != "" && b.cause != triage.Restart && (old.cause == triage.Restart || old.keys > b.keys):
	default:
		*old = b
	}
	d.want.Survey = true
}

// recovered reports whether the cache has served traffic as usual since the latest blow, which then explains nothing more.
func (d *Detector) recovered(v view) bool {
	w := d.recent.last(3 * time.Second)
	return d.now().clock-d.avalanche.blow.clock > expiredFor && !d.cases.any(triage.Avalanche) &&
		w.mean(hits).V >= 0.5*v.level(hits) && w.mean(hitRate).V >= 0.95*v.level(hitRate)
}

// causeOf explains the extra misses of a window. The zero blow means that nothing does.
func (d *Detector) causeOf(v view, w window, lost float64) blow {
	b, age := d.avalanche.blow, d.now().clock-d.avalanche.blow.clock
	emptied := b.cause == triage.Restart || b.cause == triage.Flush
	if emptied && age <= expiredFor {
		return b
	}
	// Few keys expire until they are read, and eviction may be a steady drain: then the counter keeps pace with the misses.
	exp, evi := v.excess(expired, w), v.excess(evicted, w)
	paced := blow{at: w[0].began()}
	switch {
	case evi.clear(3, 0.3*lost) && evi.rate() > exp.rate():
		paced.cause, paced.evidence = triage.Eviction, rose(evicted, evi)
	case exp.clear(3, 0.3*lost):
		paced.cause, paced.evidence = triage.MassExpiry, rose(expired, exp)
	}
	switch {
	case !emptied && b.cause != "" && age <= expiredFor && (paced.cause == "" || paced.cause == b.cause || age <= 3*time.Second):
		return b
	case paced.cause == "" && emptied && age <= emptiedFor:
		return b
	}
	return paced
}
