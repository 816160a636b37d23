package views

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// sampled is the section of a pane that only sampled commands fill.
func sampled(draw func(s *pane.Scene, c *triage.Commands, w int) []grid.Line) pane.Section {
	return func(s *pane.Scene, w int) []grid.Line {
		if s.Detail.Commands == nil {
			return nil
		}
		return draw(s, s.Detail.Commands, w)
	}
}

// sampledRemark says what the rates rest on.
func sampledRemark(s *pane.Scene, c *triage.Commands) string {
	window := triage.Duration(c.Window.Round(time.Second))
	if share := c.Share(); share.OK {
		return s.T("screen.sampling.heard", window, triage.Percent(share.V))
	}
	return s.T("screen.within", window)
}

// tableIfAny is a pane that shows only while it has rows.
func tableIfAny[T any](s *pane.Scene, w int, words pane.Caption, items []T, all []column[T]) []grid.Line {
	if len(items) == 0 {
		return nil
	}
	columns, rows := knownColumns(s, items, all)
	return s.Listing(w, words, columns, rows)
}

func familyName(s *pane.Scene) column[triage.FamilyCommands] {
	return column[triage.FamilyCommands]{familyColumn(s), func(s *pane.Scene, f triage.FamilyCommands) grid.Line { return grid.Plain(s.Pattern(f.Family)) }}
}

// familyUse says what each family earns for its memory.
func familyUse(s *pane.Scene, c *triage.Commands, w int) []grid.Line {
	type family = triage.FamilyCommands
	shown := lists.First(c.Families, longList(s))
	words := pane.Caption{Title: s.T("screen.keys.use"), Remark: s.T("screen.keys.use.unfilled")}
	if len(shown) < len(c.Families) {
		words.Remark = s.T("screen.keys.use.busiest", triage.Count(len(shown)), triage.Count(len(c.Families)), triage.Name(words.Remark))
	}
	return tableIfAny(s, w, words, shown, []column[family]{
		familyName(s),
		{grid.Column{Title: s.T("screen.col.role")}, roleCell},
		{grid.Numbers(s.T("screen.col.reads")), func(s *pane.Scene, f family) grid.Line { return figure(earnings(s, f).Reads, text.Rate) }},
		{grid.Numbers(s.MetricName(triage.HitRate)), func(s *pane.Scene, f family) grid.Line { return figure(earnings(s, f).HitRate, text.Percent) }},
		{grid.Numbers(s.T("screen.col.saved")), func(s *pane.Scene, f family) grid.Line { return figure(earnings(s, f).Saved, text.Rate) }},
		{grid.Numbers(s.MetricName(triage.Memory)), func(s *pane.Scene, f family) grid.Line { return pane.Size(earnings(s, f).Bytes) }},
		{grid.Numbers(s.T("screen.keys.fills")), func(_ *pane.Scene, f family) grid.Line { return figure(f.Fills, text.Rate) }},
		{grid.Numbers(s.T("screen.col.writes")), func(_ *pane.Scene, f family) grid.Line { return grid.Plain(text.Rate(f.Writes)) }},
	})
}

// earnings are those of calm times. While a fault is open, and until they are known, the rates of the moment stand in.
func earnings(s *pane.Scene, f triage.FamilyCommands) triage.Earnings {
	e := s.Frame.Advice.EarningsOf(f.Family)
	faulty := slices.ContainsFunc(s.Verdict.Findings, func(found triage.Finding) bool { return found.Kind != triage.ExpiryWave })
	if !e.Reads.OK || faulty {
		e = triage.Earnings{Reads: triage.Of(f.Reads), HitRate: f.HitRate}
	}
	for _, surveyed := range surveyedFamilies(s) {
		if surveyed.Pattern == f.Family {
			e.Bytes = surveyed.Bytes
		}
	}
	return e
}

func roleCell(s *pane.Scene, f triage.FamilyCommands) grid.Line {
	if f.Role == triage.RoleCache {
		return grid.Styled(themes.Curve, s.Msg(f.Role.Name()))
	}
	return s.OrNone(grid.Plain(s.Msg(f.Role.Name())))
}

// unpaired leaves out the families that are no caches, whose reads and writes have no reason to come in pairs.
func unpaired(s *pane.Scene, c *triage.Commands, w int) []grid.Line {
	type family = triage.FamilyCommands
	unfilled := unexplainedMisses(s, c).V * c.Span.Seconds()
	families := slices.DeleteFunc(slices.Clone(c.Families), func(f family) bool {
		mayBeCache := f.Role == triage.RoleCache || f.Role == triage.RoleUnknown
		// Every cache has keys that are read once and found. Lone reads are news only if many of them can have missed.
		mayHaveMissed := f.Unfilled.V > 0 && unfilled >= f.Unfilled.V/2
		return !mayBeCache || !mayHaveMissed && f.Unasked.V <= 0
	})
	perSecond := func(count triage.Value) grid.Line { return figure(count.Over(triage.Of(c.Span.Seconds())), text.Rate) }
	words := pane.Caption{Title: s.T("screen.keys.unpaired"), Remark: s.T("screen.keys.unpaired.hits")}
	return tableIfAny(s, w, words, lists.First(families, shortList), []column[family]{
		familyName(s),
		{grid.Numbers(s.T("screen.col.unfilled")), func(_ *pane.Scene, f family) grid.Line { return perSecond(f.Unfilled) }},
		{grid.Numbers(s.T("screen.col.unasked")), func(_ *pane.Scene, f family) grid.Line { return perSecond(f.Unasked) }},
	})
}

// unexplainedMisses is the rate of the cache's misses, less the fills and the reads of hot keys that are absent.
func unexplainedMisses(s *pane.Scene, c *triage.Commands) triage.Value {
	var explained float64
	for _, f := range c.Families {
		explained += f.Fills.V
	}
	for _, k := range c.Hot {
		if k.Absent {
			explained += k.Reads
		}
	}
	return s.Totals[triage.Misses].Minus(triage.Of(explained))
}

func stampedes(s *pane.Scene, c *triage.Commands, w int) []grid.Line {
	type stampede = triage.Stampede
	words := pane.Caption{Title: s.T("screen.keys.stampedes"), Remark: s.T("screen.keys.as-heard")}
	return tableIfAny(s, w, words, lists.First(c.Stampedes, shortList), []column[stampede]{
		{keyColumn(s), func(s *pane.Scene, k stampede) grid.Line { return grid.Strong(listedKey(s, k.Key)) }},
		{grid.Numbers(s.T("screen.col.reads")), func(_ *pane.Scene, k stampede) grid.Line { return pane.Count(k.Reads) }},
		{grid.Numbers(s.T("screen.col.writes")), func(_ *pane.Scene, k stampede) grid.Line { return pane.Count(k.Writes) }},
		{grid.Numbers(s.T("screen.col.connections")), func(_ *pane.Scene, k stampede) grid.Line { return pane.Count(k.Writers) }},
		{grid.Numbers(s.T("screen.col.filled-in")), func(s *pane.Scene, k stampede) grid.Line {
			if k.Began.IsZero() {
				return nil
			}
			return knownDuration(s, k.Filled.Sub(k.Began))
		}},
		{grid.Numbers(s.T("screen.col.last")), func(s *pane.Scene, k stampede) grid.Line { return grid.Muted(s.TimeOfDay(k.Last)) }},
	})
}

func removals(s *pane.Scene, c *triage.Commands, w int) []grid.Line {
	type removal = triage.Removal
	return tableIfAny(s, w, pane.Caption{Title: s.T("screen.keys.removals")}, lists.First(c.Removals, shortList), []column[removal]{
		{grid.Column{Title: s.T("screen.col.time")}, func(s *pane.Scene, r removal) grid.Line { return grid.Muted(s.TimeOfDay(r.At)) }},
		{grid.Column{Title: s.T("screen.col.command")}, func(s *pane.Scene, r removal) grid.Line { return grid.Styled(themes.Caution, s.Words(r.Command)) }},
		{grid.Column{Title: s.T("screen.col.from")}, func(s *pane.Scene, r removal) grid.Line { return s.OrNone(grid.Strong(s.Words(r.Client))) }},
		{grid.Numbers(s.T("screen.col.keys")), func(_ *pane.Scene, r removal) grid.Line {
			if r.Keys == 0 {
				return nil
			}
			return pane.Count(r.Keys)
		}},
		{familyColumn(s), func(s *pane.Scene, r removal) grid.Line {
			if r.Family == "" {
				return nil
			}
			return grid.Plain(s.Pattern(r.Family))
		}},
	})
}
