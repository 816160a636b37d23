package ui

import (
	"github.com/cachetriage/cachetriage/internal/text"
	"github.com/cachetriage/cachetriage/internal/triage"
	"github.com/cachetriage/cachetriage/themes"
)

func (m *model) helpKeys(s *scene) section {
	return func(w int) []line {
		rows := []line{s.heading(s.p.T("screen.help.keys"), "", w)}
		for _, b := range bindings {
			if b.applies(m) {
				rows = append(rows, hang(in(themes.Accent, b.label).pad(min(16, w/3)), plain(s.p.Msg(b.help)), w)...)
			}
		}
		return rows
	}
}

func (s *scene) helpCures(w int) []line {
	if s.curer == nil {
		return nil
	}
	return append([]line{s.heading(s.p.T("screen.cures"), s.p.T("screen.help.cures"), w)}, s.offerList(s.curer.Actions(), w)...)
}

func (s *scene) helpFaults(w int) []line {
	rows := []line{s.heading(s.p.T("screen.help.faults"), "", w)}
	explain := func(kind triage.Kind, meaning string) {
		rows = append(rows, hang(strong(text.Word(s.p, kind)).pad(14), plain(meaning), w)...)
	}
	explain(triage.Penetration, s.p.T("screen.help.penetration"))
	explain(triage.Breakdown, s.p.T("screen.help.breakdown"))
	explain(triage.Avalanche, s.p.T("screen.help.avalanche"))
	explain(triage.Database, s.p.T("screen.help.database"))
	explain(triage.ExpiryWave, s.p.T("screen.help.expiry-wave"))
	return append(append(rows, nil), muted(s.p.T("screen.help.charts", triage.Name(s.g.Mark), triage.Name(s.g.Cure))).wrap(w)...)
}
