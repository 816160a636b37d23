package ui

import (
	"fmt"

	"github.com/cachetriage/cachetriage/internal/text"
	"github.com/cachetriage/cachetriage/internal/triage"
	"github.com/cachetriage/cachetriage/themes"
)

func (s *scene) header(b box) {
	clock := s.now
	if s.past && s.started() {
		clock = s.at
	}
	right := plain(s.p.Clock(clock))
	if b.w >= 110 {
		right = cat(muted(s.p.In(clock).Format("2006-01-02 ")), right, muted(s.p.In(clock).Format(" MST")))
	}
	room := b.putRight(0, right) - 2

	name := in(themes.Accent, s.p.Words(s.Name))
	title := join(gap(2), strong("cachetriage"), name)
	with := func(title line, addr, rtt bool) line {
		return join(gap(3), title, s.source(triage.Redis, addr, rtt), s.source(triage.MySQL, addr, rtt))
	}
	b.part(0, 0, room, 1).put(0, 0, firstFit(room,
		with(title, true, true), with(title, true, false), with(title, false, true), with(title, false, false), with(name, false, false)))
}

// source sums up the servers of one kind: "redis cache1:6379 ● 0.3 ms", or "redis 5/6 ✗ down".
func (s *scene) source(source triage.Source, withAddr, withRTT bool) line {
	var worst *triage.Node
	all, up := 0, 0
	for i := range s.sample.Nodes {
		n := &s.sample.Nodes[i]
		if n.Source != source {
			continue
		}
		if all++; n.Status == triage.Up {
			up++
		}
		if worst == nil || worst.Status == triage.Up && n.Status != triage.Up {
			worst = n
		}
	}
	if worst == nil {
		return nil
	}
	var which, rtt line
	switch {
	case all > 1:
		which = plain(fmt.Sprintf("%d/%d", up, all))
	case withAddr:
		which = plain(s.p.Words(worst.Addr))
	}
	if s.stale > 0 {
		return join(gap(1), muted(string(source)), which, muted(s.g.Maybe))
	}
	if worst.Status != triage.Up {
		return join(gap(1), muted(string(source)), which, s.status(worst.Status))
	}
	metric := triage.RedisRTT
	if source == triage.MySQL {
		metric = triage.DBRTT
	}
	if v := s.Totals[metric]; withRTT && v.OK {
		rtt = muted(s.p.Measure(metric, v))
	}
	return join(gap(1), muted(string(source)), which, in(themes.Good, s.g.Up), rtt)
}

func (s *scene) status(status triage.Status) line {
	word := " " + text.Word(s.p, status)
	switch status {
	case triage.Up:
		return in(themes.Good, s.g.Up+word)
	case triage.Connecting:
		return muted(s.g.Waiting + word)
	case triage.Loading, triage.NoStats:
		return in(themes.Caution, s.g.Waiting+word)
	default:
		return in(themes.Critical, s.g.Down+word)
	}
}
