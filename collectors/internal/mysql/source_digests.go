package mysql

import (
	"bytes"
	"database/sql"
	"hash/maphash"
	"strconv"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// maxCounted bounds the digests and the prepared statements remembered, each at twice the server's default.
	maxCounted = 20_000
	// The cache of shapes is emptied when it holds this many bytes.
	maxShapeBytes = 512 << 10
	// Further shapes in one reading are not listed.
	maxShapes = 2048
	// leastCutOff is well under the 1,024 bytes at which the server cuts, since a shape is shorter than its text.
	leastCutOff = 256
	// staleCounts is the age past which a rate would say little about now.
	staleCounts = 10 * time.Minute
	// blindNotice keeps a gap from coming and going with each poll.
	blindNotice = 30 * time.Second
)

var _ = register(row{
	Row: source.Row{Evidence: triage.EvidenceStatements, Name: "events_statements_summary_by_digest", Grants: schemaGrant, Budget: 0.008},
	start: func(s *session, g *source.Gate) steps {
		s.statements.Gate = g
		return steps{ask: s.askDigests, recovers: s.recoverDigests, read: s.readDigests, gap: s.statementGap}
	},
})

// statementCounts is what is kept from one reading of the digests and prepared statements to the next.
type statementCounts struct {
	*source.Gate
	reading  *digestRead // asked for, and not read yet
	at       time.Time   // of the last reading; zero if there is nothing to compare with
	digests  map[uint64]totals
	noSample bool // the server keeps no example with values
	// inDigests says that executions of prepared statements are among the digests, as from MySQL 9.
	inDigests bool
	prepared  struct {
		source.Permit
		open   bool
		totals map[uint64]totals
	}
	// All prepared executions, in this poll and at the last reading; nil if not known.
	executed, executedBefore *totals
	shapes                   map[uint64]string // by a hash of the text; empty for one that is left out
	shapeBytes               int
	cutOffAt                 time.Time // when a statement last ran whose table is not known
	longAt                   time.Time // when one last ran that the server cuts off, known or not
	fullAt                   time.Time // when statements last overflowed the digest table
	unseenAt                 time.Time // when most prepared executions last went uncounted
}

// totals are one row's counters. The timer is in picoseconds and wraps.
type totals struct{ calls, rows, timer uint64 }

// since returns what has been counted since an earlier reading, in calls, rows and seconds.
func (t totals) since(before totals) (grew triage.Remainder) {
	if t.calls < before.calls || t.rows < before.rows {
		return grew
	}
	grew.Calls, grew.Rows = float64(t.calls-before.calls), float64(t.rows-before.rows)
	if spent := t.timer - before.timer; spent < 1<<63 {
		grew.Time = float64(spent) / 1e12
	}
	return grew
}

func parseTotals(cells []sql.RawBytes) (totals, bool) {
	calls, rows := stats.ParseCounter(cells[0]), stats.ParseCounter(cells[1])
	// The low 64 bits are enough for a difference.
	var timer uint64
	for _, digit := range cells[2] {
		timer = timer*10 + uint64(digit-'0')
	}
	return totals{calls.N, rows.N, timer}, calls.OK && rows.OK
}

var hashSeed = maphash.MakeSeed()

func hashPair(a, b []byte) uint64 { return maphash.Bytes(hashSeed, a)*31 + maphash.Bytes(hashSeed, b) }

// digestRead is one reading.
type digestRead struct {
	*statementCounts
	digests, instances query
	began              time.Time
	baseline           bool
	open               map[uint64]totals
	ran                map[string]*ranShape
	// Counts, and not yet rates: of the statements without a line, and of the prepared executions that were told apart.
	unlisted, preparedSeen triage.Remainder
}

type ranShape struct {
	triage.Statement
	seconds float64
	busiest uint64 // the calls of the row that gave its schema and example
}

func (s *session) askDigests(round *source.Round, _ *source.Report) []*query {
	if s.settings.schema.Denied() || !s.settings.consumers.digests {
		return nil
	}
	st := &s.statements
	c := &digestRead{statementCounts: st, began: time.Now()}
	st.reading = c
	c.baseline = st.at.IsZero() || c.began.Sub(st.at) > staleCounts
	c.ran, c.open = map[string]*ranShape{}, make(map[uint64]totals, len(st.prepared.totals))
	c.digests = query{text: stats.DigestCounts, row: c.parseDigest, scans: len(st.digests)}
	if c.baseline {
		st.digests = map[uint64]totals{}
	} else {
		c.digests.text = stats.DigestExamples
		if s.MariaDB || st.noSample {
			c.digests.text = stats.DigestTexts
		}
		// MariaDB keeps LAST_SEEN in whole seconds.
		c.digests.text += " WHERE LAST_SEEN >= NOW() - INTERVAL " + strconv.Itoa(int(c.began.Sub(st.at).Seconds())+3) + " SECOND"
	}
	if st.prepared.open && !st.inDigests && st.prepared.Allowed(round.At) && s.settings.consumers.current {
		c.instances = query{row: c.parseInstance, scans: len(st.prepared.totals), text: "SELECT COUNT_EXECUTE, SUM_ROWS_SENT, SUM_TIMER_EXECUTE, OWNER_THREAD_ID, STATEMENT_ID, SQL_TEXT" +
			" FROM performance_schema.prepared_statements_instances WHERE COUNT_EXECUTE > 0"}
		return []*query{&c.digests, &c.instances}
	}
	return []*query{&c.digests}
}

func (c *digestRead) parseDigest(cells []sql.RawBytes) {
	now, ok := parseTotals(cells)
	d := stats.Digest(cells)
	key, known := hashPair(d.Schema(), d.ID()), c.statementCounts.digests
	before, seen := known[key]
	if !ok || !seen && len(known) >= maxCounted {
		return
	}
	known[key] = now
	switch text := d.Text(); {
	case c.baseline || now.calls <= before.calls:
	case len(d.ID()) == 0:
		c.fullAt = c.began
		c.unlisted.Add(now.since(before))
	case bytes.HasPrefix(text, []byte("PREPARE ")), bytes.HasPrefix(text, []byte("DEALLOCATE ")):
	default:
		// EXECUTE `name` is the SQL statement of that name, and shows no query.
		inner, prepared := bytes.CutPrefix(text, []byte("EXECUTE "))
		prepared = prepared && !bytes.HasPrefix(inner, []byte("`"))
		if prepared {
			text, c.inDigests = inner, true
		}
		c.add(c.shapeOf(text, func() []byte { return asWritten(text, d.Example()) }), d.Schema(), d.Example(), prepared, now, before)
	}
}

func (c *digestRead) parseInstance(cells []sql.RawBytes) {
	now, ok := parseTotals(cells)
	if !ok || len(c.open) >= maxCounted {
		return
	}
	key := hashPair(cells[3], cells[4])
	c.open[key] = now
	if before := c.prepared.totals[key]; !c.baseline && !c.inDigests && c.prepared.totals != nil && now.calls > before.calls {
		c.add(c.shapeOf(cells[5], func() []byte { return cells[5] }), nil, nil, true, now, before)
	}
}

func (c *digestRead) add(shape string, schema, example []byte, prepared bool, now, before totals) {
	r := c.ran[shape]
	grew := now.since(before)
	if prepared {
		c.preparedSeen.Add(grew)
	}
	if shape == "" || now.rows < before.rows {
		return
	}
	if r == nil && len(c.ran) == maxShapes {
		c.unlisted.Add(grew)
		return
	}
	if r == nil {
		r = &ranShape{Statement: triage.Statement{Shape: shape}}
		c.ran[shape] = r
	}
	calls := now.calls - before.calls
	r.Calls += grew.Calls
	r.Rows += grew.Rows
	r.seconds += grew.Time
	r.Prepared = r.Prepared || prepared
	if calls > r.busiest && len(schema)+len(example) > 0 {
		r.busiest, r.Schema = calls, cut(schema, 64)
		if !prepared {
			r.Example = cut(example, sqltext.MaxText)
		}
	}
}

// asWritten is a digest's statement as the application spells it, so that it has
// the shape seen in the processlist. A digest puts in capitals every word that
// is also a keyword, such as a column called name or status.
func asWritten(digest, example []byte) []byte {
	if len(example) > 0 && !bytes.HasSuffix(example, []byte("...")) {
		return example
	}
	parts := bytes.Split(digest, []byte("`"))
	for i := 0; i < len(parts); i += 2 {
		parts[i] = bytes.ToLower(parts[i])
	}
	return bytes.Join(parts, []byte("`"))
}

// isCutOff reports whether a shape is a long list of columns and nothing more.
func isCutOff(shape string) bool {
	return len(shape) > leastCutOff && strings.HasPrefix(shape, "SELECT ") && !strings.Contains(shape, " FROM ")
}

// wholeShape gives a statement that the server cut off before FROM the shape that the process list has shown for it.
func (s *session) wholeShape(shape string) string {
	if whole, ok := s.learner.Whole(shape); ok {
		return whole
	}
	return shape
}

// shapeOf parses the statement that a text stands for, once.
func (st *statementCounts) shapeOf(text []byte, statement func() []byte) string {
	key := maphash.Bytes(hashSeed, text)
	shape, known := st.shapes[key]
	if known {
		return shape
	}
	if st.shapes == nil || st.shapeBytes > maxShapeBytes {
		st.shapes, st.shapeBytes = map[uint64]string{}, 0
	}
	shape = sqltext.Parse(cut(statement(), sqltext.MaxText)).Shape
	if isMonitoring(shape) {
		shape = ""
	}
	st.shapes[key], st.shapeBytes = shape, st.shapeBytes+len(shape)+48
	return shape
}

func (s *session) recoverDigests(q *query) bool {
	st := &s.statements
	switch c := st.reading; {
	case q == &c.instances:
		s.rest(&st.prepared.Permit, source.Row{Name: "prepared_statements_instances", Grants: schemaGrant}, q.err)
		return true
	case conn.Classify(q.err) == conn.Unsupported && !c.baseline && !st.noSample:
		st.noSample = true
		return true
	}
	st.at = time.Time{}
	return false
}

func (s *session) readDigests(_ *source.Round, rep *source.Report) {
	st := &s.statements
	c := st.reading
	st.reading = nil
	st.prepared.totals = c.open
	if !c.instances.ran && st.prepared.open {
		st.prepared.totals = nil // whatever is open has counts from before
	}
	span := c.began.Sub(st.at)
	st.at = c.began
	c.unlisted.Add(c.preparedUnseen())
	st.executedBefore = st.executed
	if c.baseline {
		return
	}
	result := &triage.Statements{Span: span, List: make([]triage.Statement, 0, len(c.ran))}
	result.Rest = triage.Remainder{Calls: c.unlisted.Calls / span.Seconds(), Rows: c.unlisted.Rows / span.Seconds(), Time: c.unlisted.Time / span.Seconds()}
	var preparedCalls float64
	for _, r := range c.ran {
		if isCutOff(r.Shape) {
			r.Shape, st.longAt = s.wholeShape(r.Shape), c.began
			if isCutOff(r.Shape) {
				st.cutOffAt = c.began
			}
		}
		r.Column = s.learner.Column(r.Shape)
		r.Latency = time.Duration(r.seconds / r.Calls * float64(time.Second))
		r.Calls, r.Rows = r.Calls/span.Seconds(), r.Rows/span.Seconds()
		result.List = append(result.List, r.Statement)
		if r.Prepared {
			preparedCalls += r.Calls
		}
	}
	if executed := rep.Node.Metrics[triage.DBPrepared].V; executed >= 5 && preparedCalls < executed/2 {
		st.unseenAt = c.began
	}
	result.KeepBusiest()
	for i := range result.List {
		result.List[i].Example = sqltext.Keep(result.List[i].Example)
	}
	rep.Detail.Statements = result
}

// preparedUnseen is the executions of prepared statements that were closed before they could be counted one by one.
func (c *digestRead) preparedUnseen() triage.Remainder {
	if c.inDigests || c.executed == nil || c.executedBefore == nil {
		return triage.Remainder{}
	}
	all, seen := c.executed.since(*c.executedBefore), c.preparedSeen
	if all.Calls <= seen.Calls {
		return triage.Remainder{}
	}
	return triage.Remainder{Calls: all.Calls - seen.Calls, Rows: max(0, all.Rows-seen.Rows), Time: max(0, all.Time-seen.Time)}
}

func (s *session) statementGap() triage.Gap {
	st := &s.statements
	unseen := time.Since(st.unseenAt) < blindNotice
	switch {
	case s.settings.schema.Denied():
		return s.settings.schema.Gap
	case !s.settings.consumers.digests:
		return triage.Gap{Why: triage.M("gap.digests-off"), Remedy: enableConsumer("statements_digest")}
	case st.Denied():
		return st.Gap
	case unseen && !s.settings.consumers.current:
		return triage.Gap{Partial: true, Why: triage.M("gap.prepared-off"), Remedy: enableConsumer("events_statements_current")}
	case unseen:
		return triage.Gap{Partial: true, Why: triage.M("gap.prepared-short"), Remedy: triage.M("remedy.prepared")}
	case time.Since(st.fullAt) < max(blindNotice, 2*st.Spacing()):
		return triage.Gap{Partial: true, Why: triage.M("gap.digests-full"), Remedy: triage.M("remedy.digests")}
	}
	return triage.Gap{}
}
