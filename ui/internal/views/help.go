package views

import (
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// Help explains the keys, the cures and the faults.
var Help = &pane.View{Draw: pane.Page{
	Left:  []pane.Section{helpKeys},
	Right: []pane.Section{helpCures, helpFaults},
}.Draw}

func helpKeys(s *pane.Scene, w int) []grid.Line {
	rows := []grid.Line{s.Heading(s.T("screen.help.keys"), "", w)}
	for _, key := range s.KeyHelp {
		rows = append(rows, grid.Hang(grid.Styled(themes.Accent, key.Label).Pad(min(16, w/3)), grid.Plain(s.Msg(key.Does)), w)...)
	}
	return rows
}

func helpCures(s *pane.Scene, w int) []grid.Line {
	if s.Curer == nil {
		return nil
	}
	return append([]grid.Line{s.Heading(s.T("screen.cures"), s.T("screen.help.cures"), w)}, offerList(s, s.Curer.Actions(), w)...)
}

func helpFaults(s *pane.Scene, w int) []grid.Line {
	rows := []grid.Line{s.Heading(s.T("screen.help.faults"), "", w)}
	explain := func(kind triage.Kind, meaning string) {
		rows = append(rows, grid.Hang(grid.Strong(text.Word(s.Printer, kind)).Pad(14), grid.Plain(meaning), w)...)
	}
	explain(triage.Penetration, s.T("screen.help.penetration"))
	explain(triage.Breakdown, s.T("screen.help.breakdown"))
	explain(triage.Avalanche, s.T("screen.help.avalanche"))
	explain(triage.Database, s.T("screen.help.database"))
	explain(triage.Load, s.T("screen.help.load"))
	explain(triage.ExpiryWave, s.T("screen.help.expiry-wave"))
	return append(append(rows, nil), grid.Muted(s.T("screen.help.charts", triage.Name(s.Glyphs.Mark), triage.Name(s.Glyphs.Cure))).Wrap(w)...)
}
