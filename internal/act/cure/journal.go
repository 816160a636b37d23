package cure

import (
	"fmt"
	"slices"

	"github.com/cachetriage/cachetriage/internal/act/journal"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Entries reads the newest n entries of these servers' journal, newest first.
func (e *Env) Entries(n int) ([]*journal.Entry, error) {
	dir, err := e.Config.JournalDir(e.Targets)
	if err != nil {
		return nil, err
	}
	return journal.ReadLatest(dir, n)
}

func (p *Planner) beginEntry() (*journal.Entry, error) {
	dir, err := p.Config.JournalDir(p.Targets)
	if err != nil {
		return nil, err
	}
	b := journal.Beginning{ID: p.Sheet.ID, Name: p.Config.Name, Servers: p.servers(), Action: p.cure.Action, Finding: p.Finding.ID, Renews: p.Renews}
	// The other cures name a flag, a filter, a statement's shape or an entry, which hold no id.
	redact := p.Config.Redact && slices.Contains([]triage.Action{triage.Warm, triage.Hold, triage.Jitter, triage.Null}, b.Action)
	for _, key := range p.Subjects {
		if redact {
			key = keyname.Redact(key)
		}
		b.What = append(b.What, escaped(key))
	}
	b.What = Distinct(b.What)
	for _, o := range p.cure.Options {
		i := slices.IndexFunc(p.Sheet.Fields, func(f triage.Field) bool { return f.Name == o.Name })
		if i < 0 || p.Sheet.Fields[i].Value == "" || o.Unjournalled {
			continue
		}
		f := p.Sheet.Fields[i]
		if p.Config.Redact && o.Redact != nil {
			f.Value = o.Redact(f.Value)
		}
		b.Settings = append(b.Settings, f.Name+"="+escaped(f.Value))
	}
	return journal.Begin(dir, b, redact)
}

func escaped(raw string) string {
	quoted := fmt.Sprintf("%q", raw)
	return quoted[1 : len(quoted)-1]
}
