package views

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// evidenceSummary lists what can be seen, then what cannot, with the grant that would help. It aims at h rows.
func evidenceSummary(s *pane.Scene, w, h int) []grid.Line {
	seen := availableEvidence(s)
	if len(seen) > 0 {
		seen[0] = grid.Concat(grid.Muted(s.T("screen.sees")+" "), seen[0])
	}
	problems, full, brief := missingEvidence(s, w)
	problems = grid.AtMost(problems, max(h/2, 1), s.Glyphs.Cut)
	if rows := slices.Concat(problems, grid.Flow(seen, w, 3), full); len(rows) <= h {
		return rows
	}
	more := pane.Hint("5", s.T("screen.key.sights"))
	if s.Verdict.State == triage.Healthy {
		return append(problems, grid.Flow(slices.Concat(seen, brief, []grid.Line{more}), w, 3)...)
	}
	return append(grid.AtMost(slices.Concat(problems, full, grid.Flow(seen, w, 3)), h-1, s.Glyphs.Cut), more)
}

// unseenEvidence is evidenceSummary at its shortest: it only names what is missing.
func unseenEvidence(s *pane.Scene, w int) []grid.Line {
	problems, _, brief := missingEvidence(s, w)
	if len(brief) > 0 {
		brief = append(brief, pane.Hint("5", s.T("screen.key.sights")))
	}
	return append(problems, grid.Flow(brief, w, 3)...)
}

// missingEvidence gives the nodes' problems, and each gap both in full and by its name alone.
func missingEvidence(s *pane.Scene, w int) (problems, full, brief []grid.Line) {
	for i := range s.Sample.Nodes {
		if n := &s.Sample.Nodes[i]; n.Source != triage.Probe && !n.Problem.Empty() && !gapSays(s, n.Problem) {
			problems = append(problems, problem(s, n, w)...)
		}
	}
	for _, g := range s.Sample.Missing {
		if g.Evidence == triage.EvidenceProbe { // probeOffer and probeNote say more
			continue
		}
		full = append(full, s.GapLines(g, w)...)
		brief = append(brief, grid.Concat(s.GapSign(g), grid.Plain(text.Word(s.Printer, g.Evidence))))
	}
	return problems, full, brief
}

func availableEvidence(s *pane.Scene) []grid.Line {
	var seen []grid.Line
	for _, evidence := range triage.UsualEvidence() {
		if _, lacking := s.GapIn(evidence); !lacking && watches(s, evidence) {
			seen = append(seen, grid.Concat(grid.Styled(themes.Good, s.Glyphs.Yes), grid.Muted(" "+text.Word(s.Printer, evidence))))
		}
	}
	return seen
}

// gapSays reports whether a gap already gives this reason, so that it is not said twice.
func gapSays(s *pane.Scene, problem triage.Msg) bool {
	return slices.ContainsFunc(s.Sample.Missing, func(g triage.Gap) bool { return g.Why.SamePhrase(problem) })
}

// watches reports whether a server that could give this evidence answers.
func watches(s *pane.Scene, evidence triage.Evidence) bool {
	source := evidence.Row().From
	return slices.ContainsFunc(s.Sample.Nodes, func(n triage.Node) bool { return n.Source == source && n.Status.Answers() })
}
