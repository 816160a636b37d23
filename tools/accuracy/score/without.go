package score

import (
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// OffByDefault is the evidence that the lab records, and that a user has only after asking for it.
var OffByDefault = []triage.Evidence{triage.EvidenceMisses, triage.EvidenceCommands}

// absence is how a watcher fares without a kind of evidence, besides lacking its parts of the Detail.
type absence struct {
	why, remedy triage.Msg // of its gap; there is none for evidence that is missed only if asked for
	// follow clears whatever else comes from the same source. It may change s and its Detail, but no list that they share.
	follow func(s *triage.Sample, before *triage.Detail)
}

func forbidden(command string) triage.Msg { return triage.M("gap.forbidden", triage.Name(command)) }

var absences = map[triage.Evidence]absence{
	triage.EvidenceKeyWrites:   {why: forbidden("CLIENT TRACKING"), follow: forgetKeyEvents},
	triage.EvidenceSurvey:      {why: forbidden("SCAN")},
	triage.EvidenceSlowLog:     {why: forbidden("SLOWLOG GET")},
	triage.EvidenceSizes:       {why: forbidden("MEMORY USAGE"), follow: forgetSizes},
	triage.EvidenceMisses:      {why: triage.M("gap.misses-off"), remedy: triage.M("remedy.trace")},
	triage.EvidenceCommands:    {follow: func(s *triage.Sample, _ *triage.Detail) { s.Sampling = false }},
	triage.EvidenceProcesslist: {why: triage.M("gap.own-threads"), follow: forgetProcesses},
	triage.EvidenceStatements:  {why: triage.M("gap.schema-off"), remedy: triage.M("remedy.schema"), follow: forgetSchema},
}

// Without returns the samples of the frames as a watcher that lacked the evidence would have taken them.
// The families stay as they were learned, from all of it.
func Without(frames []triage.Frame, lacking ...triage.Evidence) []triage.Frame {
	less := make([]triage.Frame, len(frames))
	for i, f := range frames {
		less[i].Sample = SampleWithout(f.Sample, lacking...)
	}
	return less
}

// SampleWithout is Without for one sample. To take away a server's counters is to take away the server.
func SampleWithout(s triage.Sample, lacking ...triage.Evidence) triage.Sample {
	for _, e := range lacking {
		if source := e.Row().From; string(e) == string(source) {
			removeSource(&s, source)
		} else {
			remove(&s, e)
			replaceGaps(&s, triage.Gap{Evidence: e, Why: absences[e].why, Remedy: absences[e].remedy})
		}
	}
	return s
}

// Holds reports whether any of the frames has the evidence.
func Holds(frames []triage.Frame, e triage.Evidence) bool {
	return slices.ContainsFunc(frames, func(f triage.Frame) bool { return f.Sample.Detail != nil && f.Sample.Detail.Has(e) })
}

func removeSource(s *triage.Sample, source triage.Source) {
	s.Nodes = except(s.Nodes, func(n triage.Node) bool { return n.Source == source })
	why, remedy := triage.M("gap.not-given"), triage.M("remedy.flag", triage.Name("--"+string(source)))
	for row := range triage.EvidenceRows() {
		if row.From == source {
			remove(s, row.Evidence)
			replaceGaps(s, triage.Gap{Evidence: row.Evidence, Why: why, Remedy: remedy})
		}
	}
}

func remove(s *triage.Sample, e triage.Evidence) {
	before := s.Detail
	if before == nil {
		before = &triage.Detail{}
	}
	s.Detail = before.Without(e)
	if follow := absences[e].follow; follow != nil {
		follow(s, before)
	}
	if s.Detail.Empty() {
		s.Detail = nil
	}
}

// replaceGaps leaves gap as the only one of its evidence, or none if it gives no reason.
func replaceGaps(s *triage.Sample, gap triage.Gap) {
	same := func(g triage.Gap) bool { return g.Evidence == gap.Evidence }
	s.Missing, s.Optional = except(s.Missing, same), except(s.Optional, same)
	switch {
	case gap.Why.Empty():
	case gap.Evidence.Row().Optional:
		s.Optional = inRowOrder(append(s.Optional, gap))
	default:
		s.Missing = inRowOrder(append(s.Missing, gap))
	}
}

var evidenceRows = slices.Collect(triage.EvidenceRows())

func inRowOrder(gaps []triage.Gap) []triage.Gap {
	rank := func(g triage.Gap) int {
		return slices.IndexFunc(evidenceRows, func(row triage.EvidenceRow) bool { return row.Evidence == g.Evidence })
	}
	slices.SortStableFunc(gaps, func(a, b triage.Gap) int { return rank(a) - rank(b) })
	return gaps
}

func forgetKeyEvents(s *triage.Sample, _ *triage.Detail) {
	d := s.Detail
	d.Lookups = edited(d.Lookups, func(l *triage.Lookup) { l.LastEvent = never })
	if d.Misses == nil {
		return
	}
	d.Misses = new(*d.Misses)
	d.Misses.Families = edited(d.Misses.Families, func(f *triage.FamilyMisses) { f.Filled, f.Wait = 0, 0 })
	d.Misses.Top = edited(d.Misses.Top, func(k *triage.MissedKey) {
		k.Filled = never
		if k.Loss == triage.LostToChange {
			k.Loss = ""
		}
	})
}

func forgetSizes(s *triage.Sample, _ *triage.Detail) {
	d := s.Detail
	d.Hot = edited(d.Hot, func(h *triage.HotKey) { h.Bytes = triage.Value{} })
	if d.Survey != nil {
		d.Survey = new(*d.Survey)
		d.Survey.Big = nil
		d.Survey.Families = edited(d.Survey.Families, func(f *triage.Family) { f.Bytes = triage.Value{} })
	}
}

// forgetProcesses drops the replicas and the executions that were seen in the process list, which gives no count of rows.
func forgetProcesses(s *triage.Sample, _ *triage.Detail) {
	s.Nodes = edited(s.Nodes, func(n *triage.Node) { n.BinlogReaders = nil })
	s.Detail.Executions = except(s.Detail.Executions, func(e triage.Execution) bool { return !e.Rows.OK })
}

// forgetSchema drops all that performance_schema gives, and gives back the executions that were caught in the process list.
func forgetSchema(s *triage.Sample, before *triage.Detail) {
	d := s.Detail
	d.Executions = except(before.Executions, func(e triage.Execution) bool { return e.Rows.OK })
	s.Nodes = edited(s.Nodes, func(n *triage.Node) { n.Metrics[triage.DBRowsSent] = triage.Value{} })
	// MariaDB times its statements in the process list.
	timed := slices.ContainsFunc(s.Nodes, func(n triage.Node) bool { return strings.HasPrefix(n.Product, "MariaDB") })
	if d.Processes != nil && !timed {
		d.Processes = new(*d.Processes)
		untime := func(p *triage.Pile) { p.Began, p.Oldest = never, p.Oldest.Truncate(time.Second) }
		d.Processes.Running, d.Processes.Further = edited(d.Processes.Running, untime), edited(d.Processes.Further, untime)
		d.Processes.Shapes = edited(d.Processes.Shapes, func(r *triage.RunningShape) { r.Began, r.Oldest = never, r.Oldest.Truncate(time.Second) })
	}
}

// except returns a copy of the list without some items, and nil if none is left.
func except[T any](list []T, unwanted func(T) bool) (rest []T) {
	for _, item := range list {
		if !unwanted(item) {
			rest = append(rest, item)
		}
	}
	return rest
}

// edited returns a copy of the list with each item changed.
func edited[T any](list []T, edit func(*T)) []T {
	list = slices.Clone(list)
	for i := range list {
		edit(&list[i])
	}
	return list
}
