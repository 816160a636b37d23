package export

import (
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/text"
	"github.com/cachetriage/cachetriage/internal/triage"
)

// each never returns nil, so that an empty list is [] in JSON.
func each[T, U any](list []T, convert func(T) U) []U {
	out := make([]U, len(list))
	for i, item := range list {
		out[i] = convert(item)
	}
	return out
}

// distinct leaves out what is empty or repeated, as redaction makes things alike.
func distinct[T any](list []T, render func(T) string) []string {
	out := []string{}
	for _, item := range list {
		if s := render(item); s != "" && !slices.Contains(out, s) {
			out = append(out, s)
		}
	}
	return out
}

func severity(f triage.Finding) triage.State {
	if f.Felt {
		return triage.Incident
	}
	return triage.Warning
}

func idsOf(p text.Printer, f triage.Finding) []string {
	return slices.DeleteFunc(distinct(f.IDs, p.ID), func(id string) bool { return id == "?" })
}

// explain is the lines that follow a finding's summary in a log or a chat.
func explain(p text.Printer, f triage.Finding) []string {
	lines := distinct(f.Evidence, p.Msg)
	lines = append(lines, distinct(f.Queries, func(q triage.Query) string { return p.SQL(q.Shape) })...)
	if len(f.Actions) > 0 {
		actions := each(f.Actions, func(a triage.Action) string { return string(a) })
		lines = append(lines, p.T("out.cures", triage.List(triage.Name, actions)))
	}
	return lines
}

func stateWord(p text.Printer, s triage.State) string { return strings.ToUpper(text.Word(p, s)) }

// cut keeps s within limit bytes, and its characters whole.
func cut(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit-3], "") + "..."
}
