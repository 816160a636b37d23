package views

import (
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// verdictLines says what is happening, in h rows at most.
func verdictLines(s *pane.Scene, w, h int) []grid.Line {
	if !s.Started() {
		return grid.Muted(s.T("screen.waiting")).Wrap(w)
	}
	if s.InPast() && len(s.Sample.Nodes) == 0 {
		return grid.Muted(s.T("screen.outline")).Wrap(w)
	}
	var notes []grid.Line
	for _, a := range s.Verdict.Alerts {
		notes = append(notes, grid.Hang(grid.Styled(themes.Caution, s.Glyphs.Alarm+" "), grid.Plain(s.Msg(a.Text)), w)...)
	}
	notes = slices.Concat(notes, refusalNote(s, w), stallNote(s, w), probeNote(s, w))
	findings := s.Verdict.Findings
	if len(findings) == 0 {
		return calmLines(s, append(noFindingLines(s, w), notes...), w, h)
	}
	if s.Verdict.State == triage.Blind {
		notes = append(grid.Styled(themes.Unsure, s.Msg(s.Verdict.Why)).Wrap(w), notes...)
	}
	notes = grid.AtMost(notes, h/4, s.Glyphs.Cut)
	h -= len(notes)

	// Each finding has one row. Spare rows are dealt out in two rounds, the selected finding first:
	// one for summaries and cures, and one for the evidence.
	first := max(0, slices.IndexFunc(findings, func(f triage.Finding) bool { return f.ID == s.Subject.Finding.ID }))
	cards, heights := make([]card, len(findings)), make([]int, len(findings))
	for i := range findings {
		cards[i], heights[i] = newCard(s, &findings[i], w-2), 1
	}
	spare := h - len(findings)
	for _, wants := range []func(*card) int{(*card).essential, (*card).whole} {
		for n := range findings {
			i := (first + n) % len(findings)
			more := grid.Clamp(wants(&cards[i])-heights[i], 0, max(spare, 0))
			heights[i], spare = heights[i]+more, spare-more
		}
	}
	var rows []grid.Line
	for i := range cards {
		if i > 0 && spare >= len(cards)-1 {
			rows = append(rows, nil)
		}
		rows = append(rows, cardLines(s, &cards[i], w-2, heights[i])...)
	}
	rows = rows[grid.Clamp(first-h+1, 0, len(rows)):]
	return append(grid.AtMost(rows, h, s.Glyphs.Cut), notes...)
}

// noFindingLines is the sentence for a state that no finding explains.
func noFindingLines(s *pane.Scene, w int) []grid.Line {
	why := s.Msg(s.Verdict.Why)
	switch {
	case s.Verdict.State == triage.Healthy && !s.Verdict.Idle:
		return append(grid.Hang(grid.Styled(themes.Good, s.Glyphs.Yes+" "), grid.Join(grid.Space(1), grid.Strong(s.T("screen.healthy")), grid.Plain(why)), w), probeOffer(s, w)...)
	case why == "" && s.Verdict.State == triage.Learning:
		why = s.T("screen.learning")
	case why == "" && s.Verdict.Idle:
		why = s.T("screen.idle")
	}
	return grid.Styled(pane.StateRole(s.Verdict.State, themes.Strong), why).Wrap(w)
}

// findingTitle is "AVALANCHE (flush)".
func findingTitle(s *pane.Scene, f *triage.Finding) grid.Line {
	kind := text.Word(s.Printer, f.Kind)
	return grid.Styled(pane.SeverityRole(f), strings.Replace(s.Title(*f), kind, strings.ToUpper(kind), 1))
}

func confidence(s *pane.Scene, f *triage.Finding) string {
	return s.T("screen.confidence", triage.Sub(triage.Term(f.Confidence)))
}

// card is a finding's rows in the verdict pane, before any is dropped for want of room.
type card struct {
	*triage.Finding
	summary, traffic, evidence, query, hosts, cures []grid.Line
}

func (c *card) essential() int { return 1 + len(c.summary) + len(c.cures) + len(c.traffic) }

func (c *card) whole() int { return c.essential() + len(c.evidence) + len(c.query) + len(c.hosts) }

func newCard(s *pane.Scene, f *triage.Finding, w int) card {
	c := card{Finding: f, summary: grid.AtMost(grid.Strong(s.BriefMsg(f.Summary)).Wrap(w), 4, s.Glyphs.Cut)}
	for _, e := range serverEvidence(f) {
		c.evidence = append(c.evidence, grid.Concat(grid.Styled(pane.SeverityRole(f), s.Glyphs.Dot+" "), grid.Plain(s.BriefMsg(e))))
	}
	c.traffic = trafficLines(s, f.Traffic, w, 1)
	c.evidence = grid.Flow(c.evidence, w, 3)
	if len(f.Queries) > 0 {
		c.query = []grid.Line{grid.Styled(themes.Curve, s.Abridge(s.SQL(f.Queries[0].Shape), w))}
	}
	if len(f.Hosts) > 0 && !s.Easing(f) {
		c.hosts = []grid.Line{grid.Concat(grid.Muted(s.T("screen.from")+" "), blamedHosts(s, f.Hosts))}
	}
	cures, helpless := cureLines(s, f, w)
	c.cures = cures
	if helpless && !s.Easing(f) {
		advice := append([]grid.Line{grid.Styled(themes.Caution, whyHelpless(s, f))}, nextStep(s, f, c.hosts)...)
		c.cures, c.hosts = append(grid.Flow(advice, w, 1), c.cures...), nil
	}
	return c
}

// nextStep says where to turn when no cure helps. Behind a lock or a failed Redis, the hosts are only its victims.
func nextStep(s *pane.Scene, f *triage.Finding, hosts []grid.Line) []grid.Line {
	step := f.NextStep()
	said := []grid.Line{grid.Plain(s.Msg(step))}
	switch {
	case f.Cause == triage.RedisDown || f.Cause == triage.RedisRefusing:
		return append(said, pane.Hint("5", s.T("screen.tab.nodes")))
	case f.Cause == triage.Eviction:
		return append(said, pane.Hint("2", s.T("screen.tab.keys")))
	case f.Variant == triage.Locked:
		return append(said, pane.Hint("3", s.T("screen.tab.queries")))
	case f.Variant == triage.Bypassed:
		return said
	case !step.Empty():
		return append(said, hosts...)
	case hosts == nil:
		return []grid.Line{pane.Hint("3", s.T("screen.queries.hosts"))}
	default:
		return hosts
	}
}

func cardLines(s *pane.Scene, c *card, w, h int) []grid.Line {
	head, key := findingTitle(s, c.Finding), pane.Hint("tab", s.T("screen.key.select"))
	if c.ID == s.Subject.Finding.ID {
		key = pane.Hint("enter", s.T("screen.key.why"))
	}
	if age := grid.Muted(s.Age(c.Finding)); h == 1 {
		head = grid.Concat(head, grid.Space(2), grid.Plain(s.BriefMsg(c.Summary)))
	} else {
		head = grid.FirstFit(w, grid.Concat(head, grid.Space(2), grid.Muted(confidence(s, c.Finding)), s.Dot(), age), grid.Concat(head, grid.Space(2), age), head)
	}
	if room := w - key.Width() - 2; head.Width() <= room || h == 1 && room > 40 {
		head = grid.Concat(head.Cut(room, s.Glyphs.Cut).Pad(room+2), key)
	}

	h--
	take := func(rows []grid.Line, most int) []grid.Line {
		rows = grid.AtMost(rows, min(h, most), s.Glyphs.Cut)
		h -= len(rows)
		return rows
	}
	summary := take(c.summary, max(h-min(len(c.cures), 2), 1))
	cures := take(c.cures, h)
	traffic := take(c.traffic, h)
	query := take(c.query, h)
	evidence := take(c.evidence, h)
	rows := slices.Concat([]grid.Line{head}, summary, evidence, query, take(c.hosts, h), traffic, cures)
	for i := range rows {
		rows[i] = grid.Concat(grid.Styled(pane.SeverityRole(c.Finding), s.Glyphs.Bar+" "), rows[i])
	}
	return rows
}

func runningFor(s *pane.Scene, q *triage.Query) string {
	if q.Oldest <= 0 {
		return s.T("screen.running", triage.Count(q.Running))
	}
	return s.T("screen.running.oldest", triage.Count(q.Running), triage.Duration(q.Oldest))
}
