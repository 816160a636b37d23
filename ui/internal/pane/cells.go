package pane

import (
	"fmt"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// Dot separates the items of a row.
func (s *Scene) Dot() grid.Line { return grid.Muted(" " + s.Glyphs.Dot + " ") }

// Key is a key to press: "[w]".
func Key(key string) grid.Line { return grid.Styled(themes.Accent, "["+key+"]") }

// Hint is a key and what it does: "[w] warm it".
func Hint(key, does string) grid.Line {
	return grid.Concat(Key(key), grid.Plain(" "+does))
}

// Heading is a title with a rule to the right edge.
func (s *Scene) Heading(title, remark string, w int) grid.Line {
	l := grid.Join(grid.Space(2), grid.Strong(title), grid.Muted(remark))
	return grid.Concat(l, grid.Space(1), grid.Faint(strings.Repeat(s.Glyphs.Rule, max(w-l.Width()-1, 0)))).Cut(w, s.Glyphs.Cut)
}

// None stands for a value that is not known.
func (s *Scene) None() grid.Line { return grid.Muted(s.T("unit.none")) }

// OrNone is l, or None if l is empty.
func (s *Scene) OrNone(l grid.Line) grid.Line {
	if l.Width() == 0 {
		return s.None()
	}
	return l
}

// Meter is a bar of w cells, filled to share.
func (s *Scene) Meter(share float64, w int, role themes.Role) grid.Line {
	n := grid.Clamp(int(share*float64(w)+0.5), 0, max(w, 0))
	return grid.Concat(grid.Styled(role, strings.Repeat(s.Glyphs.Done, n)), grid.Faint(strings.Repeat(s.Glyphs.ToDo, max(w-n, 0))))
}

// Count is a number in short: "1.2k".
func Count(n int) grid.Line { return grid.Plain(text.Number(float64(n))) }

// Countdown is the time left to a key, to the second while that matters.
func (s *Scene) Countdown(expires time.Time) grid.Line {
	switch left := expires.Sub(s.At).Round(time.Second); {
	case expires.IsZero():
		return s.None()
	case left <= 0:
		return grid.Muted(s.T("screen.keys.due"))
	case left >= time.Hour:
		return grid.Plain(s.Duration(left))
	default:
		clock := fmt.Sprintf("%d:%02d", int(left.Minutes()), int(left.Seconds())%60)
		if left <= 30*time.Second {
			return grid.Styled(themes.Caution, s.Glyphs.Alarm+" "+clock)
		}
		return grid.Plain(clock)
	}
}

// Rate is over the time that was listened to, which may be a part of the interval.
func Rate(events int, listened time.Duration) grid.Line {
	if listened <= 0 {
		return nil
	}
	return grid.Plain(text.Rate(float64(events) / listened.Seconds()))
}

// Size is empty if the size is not known.
func Size(bytes triage.Value) grid.Line {
	if !bytes.OK {
		return nil
	}
	return grid.Plain(text.Bytes(bytes.V))
}

// NodeStatus is a sign and a word: "● up".
func (s *Scene) NodeStatus(status triage.Status) grid.Line {
	word := " " + text.Word(s.Printer, status)
	switch status {
	case triage.Up:
		return grid.Styled(themes.Good, s.Glyphs.Up+word)
	case triage.Connecting:
		return grid.Muted(s.Glyphs.Waiting + word)
	case triage.Loading, triage.NoStats:
		return grid.Styled(themes.Caution, s.Glyphs.Waiting+word)
	default:
		return grid.Styled(themes.Critical, s.Glyphs.Down+word)
	}
}

// WhenItHelps is "now", "next time" and so on.
func WhenItHelps(h triage.Helps) triage.Msg {
	switch h {
	case triage.HelpsNow:
		return triage.M("screen.helps.now")
	case triage.HelpsNextTime:
		return triage.M("screen.helps.next-time")
	case triage.HelpsIfAppReads:
		return triage.M("screen.helps.if-app-reads")
	case triage.HelpsDiagnosis:
		return triage.M("screen.helps.diagnosis")
	case triage.HelpsAfterDeploy:
		return triage.M("screen.helps.after-deploy")
	default:
		return triage.Msg{}
	}
}
