package compare

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
)

// maxRows is how many statements are shown, and how many families.
const maxRows = 5

// statementRow is one shape in both runs.
type statementRow struct {
	shape       string
	calls, time *difference // calls are nil without digests
}

func (s statementRow) verdict() Change {
	byTime := s.time.change(floors[Time])
	if s.calls == nil || byTime == Worse || byTime == Better {
		return byTime
	}
	return s.calls.change(floors[Reads])
}

// hasDigests is also true of a history's few readings of them.
func (c *Comparison) hasDigests() bool {
	return c.before.calls.all.readings > 0 && c.after.calls.all.readings > 0
}

func (c *Comparison) compareStatements() (rows []statementRow) {
	before, after := &c.before.sighted, &c.after.sighted
	if c.hasDigests() {
		before, after = &c.before.spent, &c.after.spent
	}
	var allCalls, allTime float64
	for _, shape := range namesIn(before.amounts, after.amounts) {
		row := statementRow{shape, differByName(&c.before.calls, &c.after.calls, shape), differByName(before, after, shape)}
		if row.time == nil {
			continue
		}
		rows = append(rows, row)
		allCalls += row.calls.larger()
		allTime += row.time.larger()
	}
	return mostChanged(rows, statementRow.verdict, func(s statementRow) float64 {
		return max(s.calls.partOf(allCalls), s.time.partOf(allTime))
	})
}

func namesIn[T any](before, after map[string]T) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	return slices.Compact(names)
}

// differByName is nil if a run has no reading.
func differByName(before, after *byName, name string) *difference {
	if d, ok := differ(before.of(name), after.of(name)); ok {
		return &d
	}
	return nil
}

func (d *difference) larger() float64 {
	if d == nil {
		return 0
	}
	return max(d.before, d.after)
}

// partOf is the size of the difference beside a whole.
func (d *difference) partOf(whole float64) float64 {
	if d == nil || whole == 0 {
		return 0
	}
	return math.Abs(d.rise()) / whole
}

// mostChanged puts the real changes first, and then the largest. A size is from 0 to 1.
func mostChanged[Row any](rows []Row, verdict func(Row) Change, size func(Row) float64) []Row {
	weight := func(row Row) float64 {
		if v := verdict(row); v == Worse || v == Better {
			return 1 + size(row)
		}
		return size(row)
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(weight(b), weight(a)) })
	return lists.First(rows, maxRows)
}
