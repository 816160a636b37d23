package export

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/block"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// FindingJSON is a finding as the lines of watch --json have it.
func FindingJSON(p text.Printer, f triage.Finding) json.RawMessage {
	return marshal(findingJSON(p, f))
}

// marshal is for this package's own types, none of which has a field or a number that JSON refuses.
func marshal[T any](v T) []byte {
	encoded, _ := json.Marshal(v)
	return encoded
}

func idsOf(p text.Printer, f triage.Finding) []string {
	return slices.DeleteFunc(lists.Distinct(f.IDs, p.ID), func(id string) bool { return id == "?" })
}

// explain is the lines that follow a finding's summary in a log or a chat.
func explain(p text.Printer, f triage.Finding) []string {
	lines := lists.Distinct(f.Evidence, p.Msg)
	lines = append(lines, lists.Distinct(f.Queries, func(q triage.Query) string { return p.SQL(q.Shape) })...)
	if len(f.Actions) > 0 {
		actions := lists.Map(f.Actions, func(a triage.Action) string { return string(a) })
		lines = append(lines, p.T("out.cures", triage.List(triage.Name, actions)))
	}
	if step := f.NextStep(); f.HasImpact && !step.Empty() && (len(f.Actions) == 0 || f.NeedsDeploy(f.Actions[0])) {
		lines = append(lines, p.Msg(step))
	}
	return lines
}

// blockLine gives the line that blocks the finding's bot, or "" if there is none, or its address must be hidden.
func blockLine(p text.Printer, f triage.Finding) string {
	if p.Redact || !slices.Contains(f.Actions, triage.Block) || f.Traffic == nil || f.Traffic.Bot == nil {
		return ""
	}
	client, ok := block.Parse(f.Traffic.Bot.Address, f.Traffic.Bot.Forwarded)
	if !ok {
		return ""
	}
	command := "cachetriage fix block " + client.Addr().String() + " PROGRAM"
	if client.Forwarded {
		command += " --forwarded"
	}
	return p.T("out.block", triage.Name(client.Line(block.Nginx)), triage.Name(command))
}

func stateWord(p text.Printer, s triage.State) string { return strings.ToUpper(text.Word(p, s)) }
