package grid

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/cachetriage/cachetriage/themes"
)

type span struct {
	text string
	role themes.Role
}

// Line is styled text of one row. Make its spans with Styled, so that each character has a sure width.
type Line []span

// maxText is more bytes than any pane shows of one string; the rest is dropped before it is measured.
const maxText = 8 << 10

// Styled is s in a role. It is the last gate before the terminal: a character that would move
// the cursor, or merge with its neighbour and so shift the columns, is shown as \xNN.
func Styled(role themes.Role, s string) Line {
	s = s[:min(len(s), maxText)]
	if !strings.ContainsFunc(s, func(r rune) bool { return runeWidth(r) == 0 }) {
		return Line{{s, role}}
	}
	var b strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if runeWidth(r) > 0 {
			b.WriteRune(r)
		} else {
			for i := range size {
				fmt.Fprintf(&b, `\x%02x`, s[i])
			}
		}
		s = s[size:]
	}
	return Line{{b.String(), role}}
}

// Plain, Strong, Muted and Faint are Styled in the commonest roles.
func Plain(s string) Line  { return Styled(themes.Text, s) }
func Strong(s string) Line { return Styled(themes.Strong, s) }
func Muted(s string) Line  { return Styled(themes.Muted, s) }
func Faint(s string) Line  { return Styled(themes.Faint, s) }

var spaces = strings.Repeat(" ", 256)

// Space is n blank cells.
func Space(n int) Line {
	if n > len(spaces) {
		return Line{{text: strings.Repeat(" ", n)}}
	}
	return Line{{text: spaces[:max(n, 0)]}}
}

// runeWidth is 0 for a character that cannot be given cells of its own.
func runeWidth(r rune) int {
	switch {
	case r >= ' ' && r <= '~', r >= 0x2500 && r <= 0x259f, r >= 0x2800 && r <= 0x28ff: // ASCII, boxes, braille
		return 1
	case r >= 0x4e00 && r <= 0x9fa5:
		return 2
	case r == utf8.RuneError, !unicode.IsPrint(r), unicode.IsMark(r):
		return 0
	}
	s := string(r)
	if w := ansi.StringWidth(s); w <= 2 && ansi.StringWidth("a"+s+s+"a") == 2*w+2 {
		return w
	}
	return 0
}

// Concat puts the parts end to end.
func Concat(parts ...Line) Line { return slices.Concat(parts...) }

// Join puts sep between those parts that are not empty.
func Join(sep Line, parts ...Line) Line {
	var l Line
	for _, p := range parts {
		if p.Empty() {
			continue
		}
		if len(l) > 0 {
			l = append(l, sep...)
		}
		l = append(l, p...)
	}
	return l
}

// Empty reports whether l has no text.
func (l Line) Empty() bool {
	for _, s := range l {
		if s.text != "" {
			return false
		}
	}
	return true
}

// Width is the number of cells that l takes.
func (l Line) Width() int {
	w := 0
	for _, s := range l {
		for _, r := range s.text {
			w += runeWidth(r)
		}
	}
	return w
}

// As returns l all in one role.
func (l Line) As(role themes.Role) Line {
	out := make(Line, len(l))
	for i, s := range l {
		out[i] = span{s.text, role}
	}
	return out
}

// Split returns as much as fits in w cells, and the rest.
func (l Line) Split(w int) (head, rest Line) {
	for i, s := range l {
		for at, r := range s.text {
			w -= runeWidth(r)
			if w < 0 {
				return Concat(l[:i], Line{{s.text[:at], s.role}}), Concat(Line{{s.text[at:], s.role}}, l[i+1:])
			}
		}
	}
	return l, nil
}

// Cut shortens l to w cells, the last of them mark.
func (l Line) Cut(w int, mark string) Line {
	if w <= 0 {
		return nil
	}
	if _, rest := l.Split(w); rest == nil {
		return l
	}
	head, _ := l.Split(w - 1)
	return append(head, span{mark, head[len(head)-1].role})
}

// Pad lengthens l to w cells with spaces.
func (l Line) Pad(w int) Line { return Concat(l, Space(w-l.Width())) }

// FirstFit returns the first of the choices that fits in w cells, or else the last.
func FirstFit(w int, choices ...Line) Line {
	for _, l := range choices {
		if l.Width() <= w {
			return l
		}
	}
	return choices[len(choices)-1]
}
