package pane

import (
	"strconv"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// Notice answers a key press, for a few seconds.
type Notice struct {
	Text triage.Msg
	Role themes.Role
}

// Pause is what goes on live behind a paused screen.
type Pause struct {
	LiveState triage.State
	LiveStale bool
}

// statusLines is the rows above the footer: the answer to a key, the latest cure, and whatever is not plain live watching.
func (s *Scene) statusLines(w int) []grid.Line {
	rows := grid.AtMost(grid.Hang(grid.Styled(themes.Accent, s.Glyphs.Pointer+" "), grid.Styled(s.Notice.Role, s.Msg(s.Notice.Text)), w), 3, s.Glyphs.Cut)
	if remark := s.Team.Remark; !remark.Empty() {
		rows = append(rows, grid.AtMost(grid.Hang(grid.Styled(themes.Caution, s.Glyphs.Maybe+" "), grid.Plain(s.Msg(remark)), w), 3, s.Glyphs.Cut)...)
	}
	if s.Run != nil {
		rows = append(rows, s.cureProgress(s.Run, w)...)
	}
	if s.Paused != nil {
		state := grid.Styled(StateRole(s.Paused.LiveState, themes.Good), strings.ToUpper(text.Word(s.Printer, s.Paused.LiveState)))
		if s.Paused.LiveStale {
			state = grid.Styled(themes.Caution, strings.ToUpper(s.T("screen.stale")))
		}
		rows = append(rows, s.strip(w, themes.FillCaution, s.T("screen.paused"),
			grid.Concat(grid.Plain(s.T("screen.paused.at", triage.Name(s.TimeOfDay(s.At)))+" "), state),
			Hint("space", s.T("screen.key.live")), Hint(s.Glyphs.Left+s.Glyphs.Right, s.T("screen.key.step"))))
	}
	if s.Playback != nil {
		rows = append(rows, s.replayStrip(*s.Playback, w))
	}
	if s.Demo != nil {
		rows = append(rows, s.strip(w, themes.Selected, s.T("screen.demo"), grid.Plain(s.Msg(*s.Demo)), Hint("d", s.T("screen.key.faults"))))
	}
	return rows
}

// strip is a badge, some words, and at the right as many keys as leave the words most of the room.
func (s *Scene) strip(w int, fill themes.Role, badge string, words grid.Line, keys ...grid.Line) grid.Line {
	left := grid.Concat(grid.Styled(fill, " "+badge+" "), grid.Space(1), words)
	for len(keys) > 0 && w-grid.Join(grid.Space(2), keys...).Width()-2 < min(left.Width(), w*3/4) {
		keys = keys[:len(keys)-1]
	}
	right := grid.Join(grid.Space(2), keys...)
	return grid.Concat(left.Cut(w-right.Width()-1, s.Glyphs.Cut).Pad(w-right.Width()), right)
}

func (s *Scene) replayStrip(at triage.Playback, w int) grid.Line {
	speed := grid.Plain("x" + strconv.FormatFloat(at.Speed, 'f', -1, 64))
	switch {
	case !at.At.Before(at.To):
		speed = grid.Strong(s.T("screen.replay.end"))
	case at.Paused:
		speed = grid.Strong(s.T("screen.paused"))
	}
	share := at.At.Sub(at.From).Seconds() / max(at.To.Sub(at.From).Seconds(), 1)
	stamp := s.In(at.At).Format("01-02 15:04:05")
	return s.strip(w, themes.FillCalm, s.T("screen.replay"), grid.Join(grid.Space(1), grid.Plain(stamp), s.Meter(share, w/7, themes.Accent), speed),
		Hint("i", s.T("screen.key.incident")), Hint("<>", s.T("screen.key.speed")), Hint(s.Glyphs.Left+s.Glyphs.Right, s.T("screen.key.seek")), Hint("space", s.T("screen.key.pause")))
}

func (s *Scene) cureProgress(run *triage.Run, w int) []grid.Line {
	sign, role := s.Glyphs.Maybe, themes.Caution
	switch run.Outcome {
	case triage.Applying, triage.Measuring:
		sign, role = s.Glyphs.Cure, themes.Accent
	case triage.Worked:
		sign, role = s.Glyphs.Yes, themes.Good
	case triage.NoEffect, triage.Stopped:
		sign = s.Glyphs.No
	case triage.Failed:
		sign, role = s.Glyphs.No, themes.Critical
	}
	label := grid.Styled(role, sign+" "+s.Words(string(run.Action))+"  ")
	said, stop := run.Text, Hint("S", s.T("screen.key.stop"))
	if s.RunElsewhere {
		said, stop = triage.Event{Text: run.Text, By: run.By}.Signed(), grid.Muted(s.T("team.run-by", triage.Name(run.By)))
	}
	if run.Outcome != triage.Applying {
		return grid.AtMost(grid.Hang(label, grid.Strong(s.Msg(said)), w), 3, s.Glyphs.Cut)
	}
	if run.Total > 0 {
		share := float64(run.Done) / float64(run.Total)
		label = grid.Concat(label, s.Meter(share, w/6, themes.Accent), grid.Plain(" "+text.Percent(share)+"  "))
	}
	return []grid.Line{grid.Concat(grid.Concat(label, grid.Plain(s.Msg(run.Text))).Cut(w-stop.Width()-1, s.Glyphs.Cut).Pad(w-stop.Width()), stop)}
}
