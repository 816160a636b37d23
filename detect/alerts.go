package detect

import (
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// crossing counts the polls for which a threshold has been on its present side.
type crossing struct {
	raised bool
	polls  int
	value  float64
}

// alerts follows the user's thresholds.
type alerts struct {
	limits  triage.Thresholds
	crossed [triage.NumMetrics]crossing
}

// check holds a reading against them. Three polls raise or clear one, so that it does not flap.
func (a *alerts) check(now *signal.Reading) []triage.Alert {
	var list []triage.Alert
	check := func(m triage.Metric, limit float64, beyond func(float64) bool, word func(now, limit triage.Arg) triage.Msg) {
		c, v := &a.crossed[m], now.Values[m]
		over := limit > 0 && v.OK && beyond(v.V)
		if over {
			c.value = v.V
		}
		if c.polls++; over == c.raised {
			c.polls = 0
		} else if c.polls >= 3 {
			c.raised, c.polls = over, 0
		}
		if c.raised {
			list = append(list, triage.Alert{Metric: m, Text: word(triage.Measure(m, c.value), triage.Measure(m, limit))})
		}
	}
	l := a.limits
	check(triage.HitRate, l.MinHitRate, func(v float64) bool { return v < l.MinHitRate },
		func(now, limit triage.Arg) triage.Msg { return triage.M("alert.hit-rate", now, limit) })
	check(triage.DBReads, l.MaxDBReads, func(v float64) bool { return v > l.MaxDBReads },
		func(now, limit triage.Arg) triage.Msg { return triage.M("alert.reads", now, limit) })
	check(triage.ProbeP99, l.MaxProbeP99.Seconds(), func(v float64) bool { return v > l.MaxProbeP99.Seconds() },
		func(now, limit triage.Arg) triage.Msg { return triage.M("alert.p99", now, limit) })
	return list
}
