package pane

import (
	"fmt"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

func (s *Scene) header(b grid.Box) {
	clock := s.Now
	if s.InPast() && s.Started() {
		clock = s.At
	}
	right := grid.Plain(s.Clock(clock))
	if b.W >= 110 {
		right = grid.Concat(grid.Muted(s.In(clock).Format("2006-01-02 ")), right, grid.Muted(s.In(clock).Format(" MST")))
	}
	room := b.PutRight(0, right) - 2

	name := grid.Styled(themes.Accent, s.Words(s.Name))
	title := grid.Join(grid.Space(2), grid.Strong("cachetriage"), name)
	with := func(title grid.Line, addr, rtt bool) grid.Line {
		return grid.Join(grid.Space(3), title, s.source(triage.Redis, addr, rtt), s.source(triage.MySQL, addr, rtt), s.sampling(), s.team())
	}
	b.Part(0, 0, room, 1).Put(0, 0, grid.FirstFit(room,
		with(title, true, true), with(title, true, false), with(title, false, true), with(title, false, false), with(name, false, false)))
}

// team says whether another process collects, and who looks on: "attached alice, bob".
func (s *Scene) team() grid.Line {
	const mostNamed = 3
	word, viewers := s.T("team.viewers"), s.Team.Viewers
	switch {
	case s.Team.Collector != "":
		word = s.T("team.attached")
	case len(viewers) == 0:
		return nil
	}
	who := s.Arg(triage.List(triage.Name, viewers))
	if len(viewers) > mostNamed {
		who = text.Number(float64(len(viewers)))
	}
	return grid.Join(grid.Space(1), grid.Muted(word), grid.Styled(themes.Accent, who))
}

// sampling says that commands are sampled, and for how much of the time: "sampling 4%".
func (s *Scene) sampling() grid.Line {
	if !s.Sample.Sampling {
		return nil
	}
	state := grid.Muted(s.Glyphs.Waiting)
	_, lacking := s.GapIn(triage.EvidenceCommands)
	switch c := s.Detail.Commands; {
	case c != nil && c.Share().OK:
		state = grid.Styled(themes.Accent, text.Percent(c.Share().V))
	case lacking:
		state = grid.Styled(themes.Caution, s.Glyphs.No)
	}
	return grid.Join(grid.Space(1), grid.Muted(s.T("screen.sampling")), state)
}

// source sums up the servers of one kind: "redis cache1:6379 ● 0.3 ms", or "redis 5/6 ✗ down".
func (s *Scene) source(source triage.Source, withAddr, withRTT bool) grid.Line {
	var worst *triage.Node
	all, up := 0, 0
	for i := range s.Sample.Nodes {
		n := &s.Sample.Nodes[i]
		if n.Source != source {
			continue
		}
		all++
		if n.Status == triage.Up {
			up++
		}
		if worst == nil || worst.Status == triage.Up && n.Status != triage.Up {
			worst = n
		}
	}
	if worst == nil {
		return nil
	}
	var which, rtt grid.Line
	switch {
	case all > 1:
		which = grid.Plain(fmt.Sprintf("%d/%d", up, all))
	case withAddr:
		which = grid.Plain(s.Words(worst.Addr))
	}
	if s.Stale > 0 {
		return grid.Join(grid.Space(1), grid.Muted(string(source)), which, grid.Muted(s.Glyphs.Maybe))
	}
	if worst.Status != triage.Up {
		return grid.Join(grid.Space(1), grid.Muted(string(source)), which, s.NodeStatus(worst.Status))
	}
	metric := triage.RedisRTT
	if source == triage.MySQL {
		metric = triage.DBRTT
	}
	if v := s.Totals[metric]; withRTT && v.OK {
		rtt = grid.Muted(s.Measure(metric, v))
	}
	return grid.Join(grid.Space(1), grid.Muted(string(source)), which, grid.Styled(themes.Good, s.Glyphs.Up), rtt)
}
