package advice

import (
	"regexp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// A statement is worth caching from this share of the database's time, and so many of its seconds a second.
	leastTimeShare = 0.15
	leastTime      = 0.02
	// Reads that find no row are worth a word from so many a second, and this share of all reads.
	leastEmpty      = 10
	leastEmptyShare = 0.2
	// Reads outnumber the misses from so many for each.
	moreThanMisses = 1.25
	// A statement that has not run for so long has been mended.
	stillRuns = 30 * time.Second
)

// statements is what the database spends its time on.
type statements struct {
	all  subjects[statement]
	time mean // of all of them
	// The cache's reads since the digests were last read, which is not in every poll.
	misses, hits mean
	gap          bool // some of them were not counted
}

type statement struct {
	query             triage.Query
	seenAt            time.Duration
	calls, rows, time mean
	demand            demand
}

func (st *statements) learn(s *triage.Sample, totals *triage.Metrics, calm time.Duration) {
	st.misses.add(totals[triage.Misses].V, s.Span)
	st.hits.add(totals[triage.Hits].V, s.Span)
	st.gap = st.gap || !totals[triage.Misses].OK
	if s.Detail == nil || s.Detail.Statements == nil {
		return
	}
	read := s.Detail.Statements
	ran, total := map[*statement]triage.Statement{}, read.Rest.Time
	for _, row := range read.List {
		total += row.Time()
		ran[st.seen(row, calm)] = row
	}
	st.time.add(total, read.Span)
	for _, one := range st.all {
		row := ran[one]
		one.calls.add(row.Calls, read.Span)
		one.rows.add(row.Rows, read.Span)
		one.time.add(row.Time(), read.Span)
		if !st.gap {
			one.demand.add(row.Calls, st.misses.rate(), st.hits.rate(), read.Span)
		}
	}
	st.misses, st.hits, st.gap = mean{}, mean{}, false
	st.all.forget(func(one *statement) bool { return calm-one.seenAt > forgetAfter })
}

func (st *statements) seen(row triage.Statement, calm time.Duration) *statement {
	one := st.all.of(row.Shape)
	if one.query.Shape == "" {
		one.query = cacheable(row)
	}
	one.seenAt = calm
	return one
}

var serversOwn = regexp.MustCompile("(?i)^`?(information_schema|performance_schema|mysql|sys)`? ?[.]")

// cacheable leaves out the table of any statement but a plain read of the application's data.
func cacheable(row triage.Statement) triage.Query {
	query := triage.Query{Shape: row.Shape, Schema: row.Schema}
	source, _ := sqltext.Source(row.Shape)
	if sqltext.Inspect(row.Shape).Read && !serversOwn.MatchString(source) {
		parsed := sqltext.Parse(row.Shape)
		query.Table, query.Column = parsed.Table, parsed.Column
	}
	return query
}

// steadyReads lists the reads that the application sends all the time.
func (f *facts) steadyReads() (reads []*statement) {
	for _, one := range f.statements.all {
		if one.query.Table != "" && one.calls.steady() && f.calm-one.seenAt < stillRuns {
			reads = append(reads, one)
		}
	}
	return reads
}

func (s *statement) empty() float64 { return max(0, s.calls.rate()-s.rows.rate()) }

func (s *statement) latency() time.Duration {
	return time.Duration(share(s.time.sum, s.calls.sum) * float64(time.Second))
}

// passesTheCache reports whether most calls are known to follow no miss.
func (s *statement) passesTheCache(misses mean) bool {
	// A slow statement ends in a later poll than its miss.
	const quick = 300 * time.Millisecond
	if s.calls.rate() > moreThanMisses*misses.rate() && s.demand.followsHits() {
		return true
	}
	least, most := s.demand.misses.shared()
	outnumbers := misses.known() && s.calls.rate() > 2*misses.rate()
	// One miss may run a statement many times, but then the two vary together.
	return outnumbers && least <= 0 && most < 1 || most < 0.6 && s.demand.misses.random() && s.latency() < quick
}

func uncachedStatements(f *facts) (found []proposal) {
	for _, s := range f.steadyReads() {
		part := min(1, share(s.time.rate(), f.statements.time.rate()))
		if part < leastTimeShare || s.time.rate() < leastTime || s.mostlyEmpty(f) || !s.passesTheCache(f.misses) {
			continue
		}
		found = append(found, proposal{s.query.Shape, triage.Item{
			Summary: triage.M("advice.uncached", triage.Name(s.query.Table), triage.Rate(s.calls.rate())),
			Saves:   triage.M("advice.saves.time", triage.Percent(part)),
			Evidence: []triage.Msg{
				triage.M("advice.uncached.time", triage.Duration(s.latency()), triage.Percent(part)),
				triage.M("advice.uncached.misses", triage.Rate(f.misses.rate())),
			},
			Fix:     triage.M("advice.uncached.fix"),
			Weight:  25 + 30*part + 10*min(1, s.time.rate()),
			Queries: []triage.Query{s.query},
		}})
	}
	return append(found, busyStatements(f)...)
}

func (s *statement) mostlyEmpty(f *facts) bool {
	return s.empty() >= max(leastEmpty, s.calls.rate()/2, leastEmptyShare*f.dbReads.rate())
}

func emptyReads(f *facts) (found []proposal) {
	for _, s := range f.steadyReads() {
		if !s.mostlyEmpty(f) {
			continue
		}
		item := emptyItem(s.empty(), f)
		item.Summary = triage.M("advice.empty", triage.Name(s.query.Table), triage.Rate(s.empty()))
		item.Evidence = slices.Insert(item.Evidence, 0, triage.M("advice.empty.calls", triage.Percent(s.empty()/s.calls.rate())))
		item.Evidence = append(item.Evidence, triage.M("advice.uncached.time", triage.Duration(s.latency()), triage.Percent(min(1, share(s.time.rate(), f.statements.time.rate())))))
		item.Queries = []triage.Query{s.query}
		found = append(found, proposal{s.query.Shape, item})
	}
	// MariaDB counts them even where it names no statement.
	empty := f.dbEmpty.rate()
	if len(f.statements.all) == 0 && f.dbEmpty.steady() && empty >= max(leastEmpty, 2*leastEmptyShare*f.dbReads.rate()) {
		item := emptyItem(empty, f)
		item.Summary = triage.M("advice.empty.unnamed", triage.Rate(empty))
		item.Evidence = append(item.Evidence, triage.M("advice.empty.digests"))
		found = append(found, proposal{Item: item})
	}
	return found
}

func emptyItem(rate float64, f *facts) triage.Item {
	part := min(1, share(rate, f.dbReads.rate()))
	return triage.Item{
		Saves:    triage.M("advice.saves.reads", triage.Rate(rate)),
		Evidence: []triage.Msg{triage.M("advice.of-reads", triage.Percent(part))},
		Fix:      triage.M("advice.empty.fix"),
		Weight:   20 + 30*part,
	}
}
