// Package text holds every sentence, in each language, and is the one place
// where untrusted bytes become output: it escapes, and redacts on request.
package text

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Lang is a language.
type Lang string

// The languages.
const (
	English Lang = "en"
	Chinese Lang = "zh"
)

// phrase is one sentence in each language. {0} stands for the first argument,
// and {0|key|keys} for the word that agrees with it.
type phrase struct{ en, zh string }

var phrases = map[string]phrase{}

// define adds a file's sentences; call it as `var _ = define(…)`.
func define(more map[string]phrase) map[string]phrase {
	for id, p := range more {
		if _, twice := phrases[id]; twice {
			panic("text: " + id + " is defined twice")
		}
		phrases[id] = p
	}
	return more
}

// Printer renders messages. The zero value prints English, in local time.
type Printer struct {
	Lang   Lang
	Redact bool           // hide key ids and SQL values
	ASCII  bool           // print nothing outside ASCII, and so only English
	Zone   *time.Location // nil for local time
	// Families tell redaction which words many keys share. Without them it shows only common words.
	Families keyname.Set
}

// T renders the message with this id.
func (p Printer) T(id triage.Phrase, args ...triage.Arg) string {
	return p.Msg(triage.M(id, args...))
}

// Msg renders m on one line.
func (p Printer) Msg(m triage.Msg) string {
	if m.Empty() {
		return ""
	}
	found, ok := phrases[m.ID]
	if !ok { // from a later release's recording, or a term that goes by its name
		return strings.TrimSpace(p.Escape(strings.TrimPrefix(m.ID, termPrefix)) + " " + p.list(m.Args))
	}
	template := found.en
	if p.chinese() {
		template = found.zh
	} else if p.ASCII {
		template = toASCII.Replace(template)
	}
	if !strings.Contains(template, "{") {
		return template
	}
	var b strings.Builder
	for {
		before, rest, open := strings.Cut(template, "{")
		b.WriteString(before)
		if !open {
			return b.String()
		}
		slot, after, _ := strings.Cut(rest, "}")
		if filled, ok := p.fill(slot, m.Args); ok {
			b.WriteString(filled)
			template = after
		} else { // such as the {id} of a key pattern
			b.WriteByte('{')
			template = rest
		}
	}
}

func (p Printer) fill(slot string, args []triage.Arg) (string, bool) {
	index, forms, agrees := strings.Cut(slot, "|")
	i, err := strconv.Atoi(index)
	if err != nil || i < 0 || i >= len(args) {
		return "", false
	}
	if !agrees {
		return p.Arg(args[i]), true
	}
	one, many, _ := strings.Cut(forms, "|")
	if args[i].N == 1 || args[i].Kind == triage.ArgList && len(args[i].List) == 1 {
		return one, true
	}
	return many, true
}

var toASCII = strings.NewReplacer("→", "->", "←", "<-", "×", "x", "…", "...", "·", "-", "–", "-", "—", "-", "−", "-",
	"≈", "~", "≥", ">=", "≤", "<=", "µ", "u", "“", `"`, "”", `"`, "’", "'", "↑", "up", "↓", "down", "±", "+/-", "✓", "+", "✗", "x")

func (p Printer) chinese() bool { return p.Lang == Chinese && !p.ASCII }

// Arg renders one argument.
func (p Printer) Arg(a triage.Arg) string {
	switch a.Kind {
	case triage.ArgKey:
		return p.Key(a.S)
	case triage.ArgSQL:
		return p.SQL(a.S)
	case triage.ArgID:
		return p.ID(a.S)
	case triage.ArgError:
		return p.errorText(a.S)
	case triage.ArgFamily:
		return p.Pattern(a.S)
	case triage.ArgCount:
		return Number(a.N)
	case triage.ArgAbout:
		if a.N >= 1 { // what is estimated comes whole: no family has 2.7 keys
			a.N = math.Round(a.N)
		}
		return Number(rounded(a.N, 2))
	case triage.ArgRate:
		return Rate(a.N)
	case triage.ArgPercent:
		return Percent(a.N)
	case triage.ArgBytes:
		return Bytes(a.N)
	case triage.ArgDuration:
		return p.Duration(time.Duration(a.N * float64(time.Second)))
	case triage.ArgClock:
		return p.Clock(time.UnixMilli(int64(a.N)))
	case triage.ArgList:
		return p.list(a.List)
	case triage.ArgMsg:
		return p.Msg(triage.Msg{ID: a.S, Args: a.List})
	default:
		return p.Words(a.S)
	}
}

func (p Printer) list(args []triage.Arg) string {
	items := make([]string, len(args))
	for i, a := range args {
		items[i] = p.Arg(a)
	}
	items = slices.Compact(items) // redaction makes keys alike
	if p.chinese() {
		return strings.Join(items, "、")
	}
	return strings.Join(items, ", ")
}
