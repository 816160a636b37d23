package export

import (
	"math"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

type jsonEntry struct {
	Account string     `json:"account"`
	Reads   jsonNumber `json:"reads"`
	Running jsonNumber `json:"running"`
}

type jsonSuspect struct {
	Kind      triage.Kind     `json:"kind"`
	Text      string          `json:"text"`
	SettledBy triage.Evidence `json:"settled_by,omitempty"`
}

// ledgerJSON ends with what is unexplained, so that the entries add up to all of the extra work.
func ledgerJSON(l *triage.Ledger) []jsonEntry {
	if l == nil {
		return nil
	}
	entry := func(account string, w triage.Work) jsonEntry {
		return jsonEntry{account, jsonNumber(math.Round(w.Reads)), jsonNumber(math.Round(w.Running))}
	}
	entries := lists.Map(l.Entries, func(e triage.Entry) jsonEntry { return entry(string(e.Account), e.Work) })
	return append(entries, entry("unexplained", l.Unexplained()))
}

func signsJSON(p text.Printer, checks []triage.Check) []string {
	return lists.Map(text.WithoutRepeats(checks), func(c triage.Check) string {
		r := text.ReasonOf(c)
		return p.Msg(r.Seen) + p.Msg(r.Figures)
	})
}

func suspectJSON(p text.Printer, s *triage.Suspicion) *jsonSuspect {
	if s == nil {
		return nil
	}
	return &jsonSuspect{s.Kind, p.Msg(s.Why), s.SettledBy}
}
