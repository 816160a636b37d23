package ui

import (
	"strconv"
	"strings"

	"github.com/cachetriage/cachetriage/internal/text"
	"github.com/cachetriage/cachetriage/internal/triage"
	"github.com/cachetriage/cachetriage/themes"
)

func (m *model) footer(s *scene, b box) {
	var named, bare line
	for i, tab := range tabs {
		digit, name := strconv.Itoa(i+1), s.p.Msg(tab)
		if view(i) == m.view {
			current := in(themes.Selected, " "+digit+" "+name+" ")
			named, bare = cat(named, current), cat(bare, current)
		} else {
			named, bare = cat(named, in(themes.Accent, " "+digit), muted(" "+name+" ")), cat(bare, in(themes.Accent, " "+digit+" "))
		}
	}
	key := func(k, does string) line { return cat(in(themes.Accent, k), muted(" "+does)) }
	right := cat(key("?", s.p.T("screen.key.help")), gap(2), key("q", s.p.T("screen.key.quit")), gap(1))
	if m.view >= viewFinding {
		back := cat(key("esc", s.p.T("screen.key.back")), gap(2))
		right = firstFit(b.w-named.width(), cat(back, right), back)
	}
	room := b.w - b.put(0, 0, firstFit(b.w-right.width(), named, bare))

	extras := []line{key("space", s.p.T("screen.key.pause")), key("+ -", s.p.T("screen.key.zoom")), key(s.g.Left+" "+s.g.Right, s.p.T("screen.key.step"))}
	if m.Controls != nil {
		extras = append(extras, key("m", s.p.T("screen.key.mark")))
	}
	for len(extras) > 0 && join(gap(2), append(extras, right)...).width()+2 > room {
		extras = extras[:len(extras)-1]
	}
	if right = firstFit(room, join(gap(2), append(extras, right)...), key("?", s.p.T("screen.key.help"))); right.width() <= room {
		b.putRight(0, right)
	}
}

// status is the rows above the footer: the answer to a key, the latest cure, and whatever is not plain live watching.
func (m *model) status(s *scene, w int) []line {
	var rows []line
	if s.now.Before(m.notice.until) {
		rows = atMost(hang(in(themes.Accent, s.g.Pointer+" "), in(m.notice.role, s.p.Msg(m.notice.text)), w), 3, s.g.Cut)
	}
	rows = append(rows, m.progress.lines(s, w)...)
	if m.held != nil {
		live := m.live.Frame.Verdict.State
		state := in(stateRole(live, themes.Good), strings.ToUpper(text.Word(s.p, live)))
		if m.staleFor() > 0 {
			state = in(themes.Caution, strings.ToUpper(s.p.T("screen.stale")))
		}
		rows = append(rows, s.strip(w, themes.FillCaution, s.p.T("screen.paused"),
			cat(plain(s.p.T("screen.paused.at", triage.Name(s.when(s.at)))+" "), state),
			hint("space", s.p.T("screen.key.live")), hint(s.g.Left+s.g.Right, s.p.T("screen.key.step"))))
	}
	if m.Player != nil {
		rows = append(rows, s.playback(m.Player.Playback(), w))
	}
	if m.Stage != nil {
		rows = append(rows, s.strip(w, themes.Selected, s.p.T("screen.demo"), plain(s.p.Msg(m.Stage.Status())), hint("d", s.p.T("screen.key.faults"))))
	}
	return rows
}

// strip is a badge, some words, and at the right as many keys as leave the words most of the room.
func (s *scene) strip(w int, fill themes.Role, badge string, words line, keys ...line) line {
	left := cat(in(fill, " "+badge+" "), gap(1), words)
	for len(keys) > 0 && w-join(gap(2), keys...).width()-2 < min(left.width(), w*3/4) {
		keys = keys[:len(keys)-1]
	}
	right := join(gap(2), keys...)
	return cat(left.cut(w-right.width()-1, s.g.Cut).pad(w-right.width()), right)
}

func (s *scene) playback(at triage.Playback, w int) line {
	speed := plain("x" + strconv.FormatFloat(at.Speed, 'f', -1, 64))
	switch {
	case !at.At.Before(at.To):
		speed = strong(s.p.T("screen.replay.end"))
	case at.Paused:
		speed = strong(s.p.T("screen.paused"))
	}
	share := at.At.Sub(at.From).Seconds() / max(at.To.Sub(at.From).Seconds(), 1)
	stamp := s.p.In(at.At).Format("01-02 15:04:05")
	return s.strip(w, themes.FillCalm, s.p.T("screen.replay"), join(gap(1), plain(stamp), s.meter(share, w/7, themes.Accent), speed),
		hint("i", s.p.T("screen.key.incident")), hint("<>", s.p.T("screen.key.speed")), hint(s.g.Left+s.g.Right, s.p.T("screen.key.seek")), hint("space", s.p.T("screen.key.pause")))
}
