package views

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

const (
	// Redis runs one command at a time, so one that takes leastStall holds up every client for as long.
	leastStall = 500 * time.Millisecond
	// stallStays is how long the overview names such a command: time enough to answer a page.
	stallStays = 15 * time.Minute
)

func slowLog(s *pane.Scene, w int) []grid.Line {
	return slowCommands(s, w, text.Word(s.Printer, triage.EvidenceSlowLog), triage.EvidenceSlowLog, s.Detail.SlowRedis)
}

// stalls repeats the worst of the slow log, where it needs no scrolling.
func stalls(s *pane.Scene, w int) []grid.Line {
	stalls := slices.DeleteFunc(slices.Clone(s.Detail.SlowRedis), func(c triage.SlowCommand) bool { return c.Took < leastStall })
	if len(stalls) == 0 {
		return nil
	}
	return slowCommands(s, w, s.T("screen.keys.stalls"), "", stalls[max(len(stalls)-5, 0):])
}

func slowCommands(s *pane.Scene, w int, title string, source triage.Evidence, commands []triage.SlowCommand) []grid.Line {
	columns := []grid.Column{
		{Title: s.T("screen.col.time")}, grid.Numbers(s.T("screen.col.took")), {Title: s.T("screen.col.command"), Shrinks: true}, {Title: s.T("screen.col.node")},
	}
	if slices.ContainsFunc(commands, func(c triage.SlowCommand) bool { return c.Client != "" }) { // older recordings have none
		columns = append(columns, grid.Column{Title: s.T("screen.col.from")})
	}
	var rows [][]grid.Line
	for _, c := range slices.Backward(commands) {
		row := []grid.Line{grid.Muted(s.TimeOfDay(c.At)), grid.Plain(s.Duration(c.Took)), commandCell(s, c), grid.Muted(s.Words(c.Node)), grid.Muted(s.Words(c.Client))}
		rows = append(rows, row[:len(columns)])
	}
	return s.Listing(w, pane.Caption{Title: title, Evidence: source, IfEmpty: s.T("screen.slow.none")}, columns, rows)
}

func commandCell(s *pane.Scene, c triage.SlowCommand) grid.Line {
	if c.Key == "" {
		return grid.Strong(s.Words(c.Command))
	}
	return grid.Join(grid.Space(1), grid.Strong(s.Words(c.Command)), grid.Plain(listedKey(s, c.Key)))
}
