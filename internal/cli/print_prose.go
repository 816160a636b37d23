package cli

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// pageWidth is where the prose of a report wraps.
const pageWidth = 80

// hang wraps prose after a label, under itself. It breaks only at spaces, so that a flag or a key stays whole,
// except in Chinese, which has none.
func hang(label string, indent int, prose string) string {
	var b strings.Builder
	b.WriteString(padded(label, indent))
	column := indent
	for _, word := range words(prose) {
		width := ansi.StringWidth(strings.TrimRight(word, " "))
		if column > indent && column+width > pageWidth && !strings.ContainsAny(word, "，。；：、）") {
			b.WriteString("\n" + strings.Repeat(" ", indent))
			column = indent
		}
		b.WriteString(word)
		column += ansi.StringWidth(word)
	}
	return strings.ReplaceAll(b.String(), " \n", "\n") + "\n"
}

// words cuts prose after each space, and around each wide character.
func words(prose string) (all []string) {
	from := 0
	for i, r := range prose {
		if wide := ansi.StringWidth(string(r)) > 1; wide || r == ' ' {
			if wide && from < i {
				all, from = append(all, prose[from:i]), i
			}
			all, from = append(all, prose[from:i+len(string(r))]), i+len(string(r))
		}
	}
	return append(all, prose[from:])
}

// inWords gives a Refusal its sentence, since its own text is only an id. Any other error stays as it is.
func inWords(p text.Printer, err error) error {
	if refusal, ok := errors.AsType[triage.Refusal](err); ok {
		return errors.New(p.Msg(refusal.Why))
	}
	return err
}

func padded(s string, width int) string {
	return s + strings.Repeat(" ", max(width-ansi.StringWidth(s), 0))
}

func rightAligned(s string, width int) string {
	return strings.Repeat(" ", max(width-ansi.StringWidth(s), 0)) + s
}

func writeJSON(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}
