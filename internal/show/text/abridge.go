package text

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// longestName is how much of a key or a family stands in a sentence. One with a UUID and a prefix still fits.
const longestName = 64

var (
	selectList = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\b(SELECT )(?:.{8,}?)( FROM )`) })
	// The table in "p.id = ?".
	qualifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b[A-Za-z_]\w*\.(\w+ (?:=|IN) )`) })
	longHash  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([0-9a-f]{6})[0-9a-f]{18,}`) })
	// A pattern escapes these, and printing it escapes the escape.
	globEscapes = strings.NewReplacer(`\\?`, "?", `\\[`, "[", `\\]`, "]")
)

// Abridge brings a key, a family or a statement, as printed, within limit characters. What tells
// least goes first: the columns of a SELECT, its quotes and qualifiers, most of each hash, then the middle. An id is often last.
func (p Printer) Abridge(shown string, limit int) string {
	mark := "…"
	if p.ASCII {
		mark = "..."
	}
	fits := func() bool { return utf8.RuneCountInString(shown) <= limit }
	if !fits() {
		shown = selectList().ReplaceAllString(globEscapes.Replace(shown), "${1}"+mark+"${2}")
	}
	if !fits() && strings.Contains(shown, " FROM ") {
		shown = qualifier().ReplaceAllString(strings.ReplaceAll(shown, "`", ""), "${1}")
	}
	if !fits() {
		shown = longHash().ReplaceAllString(shown, "${1}"+mark)
	}
	room := limit - utf8.RuneCountInString(mark)
	if fits() || room < 2 {
		return shown
	}
	head, tail := ends([]rune(shown), room)
	return head + mark + tail
}

// ends returns the start and the end of a text, in room characters together. Each stops at a space, if one is near.
func ends(text []rune, room int) (head, tail string) {
	const near = 12
	last := text[len(text)-room*2/5:]
	if space := slices.Index(last, ' '); space >= 0 && space < near && len(last)-space > near/2 {
		last = last[space:]
	}
	first := text[:room-len(last)]
	for end := len(first); end > max(len(first)-near, len(first)/2); end-- {
		if first[end-1] == ' ' {
			return string(first[:end]), string(last)
		}
	}
	return string(first), string(last)
}

// Brief abridges the long keys and families in m, for where the rest of the sentence must stay in sight.
// Two that differ are never made alike.
func (p Printer) Brief(m triage.Msg) triage.Msg {
	return triage.Msg{ID: m.ID, Args: p.briefArgs(m.Args, map[string]string{})}
}

func (p Printer) briefArgs(args []triage.Arg, wholeOf map[string]string) []triage.Arg {
	args = slices.Clone(args)
	for i, a := range args {
		if a.Kind != triage.ArgKey && a.Kind != triage.ArgFamily {
			args[i].List = p.briefArgs(a.List, wholeOf)
			continue
		}
		whole := p.Arg(a)
		short := p.Abridge(whole, longestName)
		if other, taken := wholeOf[short]; !taken || other == whole {
			args[i], wholeOf[short] = triage.Name(short), whole
		}
	}
	return args
}
