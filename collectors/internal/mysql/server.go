// Package mysql polls MySQL and MariaDB. Each source of evidence is a file source_*.go, and sources.go runs them.
package mysql

import (
	"context"
	"database/sql"
	"strconv"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// statementLimit is enforced by the server, which keeps the connection; a deadline of ours would destroy it.
	statementLimit = 2 * time.Second
	// silenceLimit is how long a poll may take before a second connection looks at what became of it.
	silenceLimit = 5 * time.Second
	// maxBackoff spaces the attempts that break off in the handshake: a hundred in a row get the whole host blocked.
	maxBackoff = 30 * time.Second
)

// Server polls one MySQL or MariaDB, on a connection that it keeps for when the server is full.
type Server struct {
	source.Worker
	*source.Env
	target *conn.MySQL

	// The rest belongs to the worker.
	life     context.Context
	session  *session
	node     triage.Node // as last reported
	retryAt  time.Time
	backoff  time.Duration
	reading  reading       // the latest
	report   source.Report // of this poll
	reported uint64        // the latest round in which the sample got it
}

// NewServer connects to nothing until it is asked.
func NewServer(s *source.Env, target *conn.MySQL, replica bool) *Server {
	m := &Server{Env: s, target: target.Batching(), node: triage.Node{Source: triage.MySQL, Addr: target.Addr(), Replica: replica}}
	m.life = m.Start(s, m.node, m)
	return m
}

// Ask hands the round to the server's worker.
func (m *Server) Ask(_ context.Context, r *source.Round) { m.Worker.Ask(r) }

// Collect adds the server's report.
func (m *Server) Collect(r *source.Round, into *source.Result) {
	into.Reports = append(into.Reports, m.Worker.Collect(r))
}

// Refusal returns the error of a server that has never let us in, and has refused the settings.
func (m *Server) Refusal() error {
	if admitted, err := m.Admission(); !admitted {
		return err
	}
	return nil
}

// Close drops the connection; the next poll opens another.
func (m *Server) Close() {
	if m.session != nil {
		m.session.close()
		m.session = nil
	}
}

// Reset drops all that a crash may have left half changed.
func (m *Server) Reset() {
	m.Close()
	m.reading, m.reported = reading{}, 0
}

// Poll reads the counters, and then the evidence that they and the detector call for.
func (m *Server) Poll(round *source.Round) {
	if round.At.Before(m.retryAt) {
		m.Deliver(round, source.Report{Node: m.node})
		return
	}
	kept := m.session != nil
	rep := &m.report
	err := m.readCounters(round, rep)
	// An old connection may have been killed, or have met wait_timeout.
	if kept && m.session == nil && m.life.Err() == nil {
		err = m.readCounters(round, rep)
	}
	if err != nil {
		m.fail(round, m.target.Explain(err))
		return
	}
	m.node, m.backoff = rep.Node, 0
	rep.Gaps = m.session.gaps()
	inTime := m.Deliver(round, *rep)
	if !inTime {
		return // a server this slow is asked for nothing more
	}
	m.reported = round.Seq
	err = m.guard(func(s *session) error { return s.readEvidence(round, rep) })
	if err == nil {
		rep.Gaps = m.session.gaps()
		m.Deliver(round, *rep)
	}
}

// Between renews the settings, for which no sample waits.
func (m *Server) Between(round *source.Round) {
	if m.session != nil && m.reported == round.Seq && round.At.Sub(m.session.settings.readAt) > settingsSpan {
		_ = m.guard(func(s *session) error { return s.readSettings(round.At) }) // the next poll connects again
	}
}

func (m *Server) fail(round *source.Round, err error) {
	m.node = source.Failed(m.node, err)
	switch conn.Classify(err) {
	case conn.Refused, conn.Unreachable, conn.Full: // none of these counts against the host
	case conn.Denied, conn.TLS, conn.WrongServer, conn.Blocked:
		m.retryAt = time.Now().Add(maxBackoff)
	default:
		m.retryAt = time.Now().Add(m.backoff)
		m.backoff = min(maxBackoff, max(m.Interval, 2*m.backoff))
	}
	m.Deliver(round, source.Report{Node: m.node})
}

func (m *Server) connect(round *source.Round) error {
	pinned, err := m.target.Connect(m.life, statementLimit)
	m.Admit(err)
	if err != nil {
		return err
	}
	m.session, m.reported = newSession(m.life, pinned), 0
	m.session.post = m.Post
	m.session.startSources(m.Env)
	return m.guard(func(s *session) error {
		// Digests are chosen by their time, which must not repeat an hour in autumn.
		sent := time.Now()
		if _, err := s.ExecContext(s.ctx, "SET time_zone = '+00:00'"); err != nil && lost(err) {
			return err
		}
		s.rtt.Add(time.Since(sent))
		return s.readSettings(round.At)
	})
}

// guard runs work on the session, and drops the session if work returns an error or its connection proves dead.
func (m *Server) guard(work func(*session) error) error {
	s := m.session
	ctx, finished := context.WithCancel(s.ctx)
	m.Running.Add(1)
	watchdog := time.AfterFunc(silenceLimit, func() {
		defer m.Running.Done()
		m.Guard(func() { m.watchSilence(ctx, s) })
	})
	defer func() {
		finished()
		if watchdog.Stop() {
			m.Running.Done()
		}
	}()
	err := work(s)
	if err != nil {
		m.Close()
	}
	return err
}

// watchSilence tells a slow server from a dead connection. On a slow one the
// statement is waited for, however long it takes, so that no second one joins it.
func (m *Server) watchSilence(ctx context.Context, stuck *session) {
	for pause := silenceLimit; ; pause = min(2*pause, 2*maxBackoff) {
		if m.isOrphaned(ctx, stuck.ID) {
			stuck.abort()
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// isOrphaned reports whether the server answers, and runs nothing for the connection.
func (m *Server) isOrphaned(ctx context.Context, id uint64) bool {
	bounded, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	pinned, err := m.target.Connect(bounded, statementLimit)
	if err != nil {
		return conn.Classify(err) == conn.Refused
	}
	side := newSession(bounded, pinned)
	defer side.close()
	working := false
	look := processQuery(func(p stats.Process) {
		working = working || p.ID() == id && id != side.ID && p.Executes() && !p.Sending()
	})
	return side.run(&look) == nil && look.ran && !working && ctx.Err() == nil
}

// readCounters reads the status, the rows sent and the sources that go with them in one round trip, so that they agree.
func (m *Server) readCounters(round *source.Round, rep *source.Report) error {
	*rep = source.Report{}
	if m.session == nil {
		if err := m.connect(round); err != nil {
			return err
		}
	}
	s := m.session
	now := reading{own: s.own}
	var answered time.Time
	status := &query{text: statusQuery, lookups: len(statusNames), row: func(cells []sql.RawBytes) {
		now.numbers.Add(cells)
		if answered.IsZero() {
			answered = time.Now()
		}
	}}
	batch := append(make([]*query, 0, 8), status)
	if s.MariaDB && s.settings.schemaOn {
		batch = append(batch, now.ownRowsQuery())
	}
	rowsSent := &query{text: rowsSentQuery, row: now.parseRowsSent, lookups: 2, scans: s.threads}
	if !s.settings.schema.Denied() && s.rowsSent.Allowed(round.At) {
		batch = append(batch, rowsSent)
	}
	if round.Seq%limitEvery == 0 {
		batch = append(batch, s.limitQuery())
	}
	batch = s.askSources(withCounters, round, rep, batch)
	sent := time.Now()
	if err := m.guard(func(s *session) error { return s.run(batch...) }); err != nil {
		return err
	}
	if status.err != nil {
		return status.err
	}
	rep.Node = m.node
	rep.Node.Product = s.product()
	if !now.numbers[stats.Selects].OK && !now.numbers[stats.Running].OK {
		rep.Node.Status, rep.Node.Problem = triage.NoStats, triage.M("node.remedy", triage.Sub(triage.M("gap.proxy")), triage.Sub(triage.M("remedy.nodes")))
		return nil
	}
	s.rtt.Add(answered.Sub(sent))
	now.at = answered
	s.noteRowsSent(rowsSent, source.Fraction(m.Period(), rowsSentRow.Budget))
	s.readSources(round, rep)
	m.measure(round, &now, &rep.Node)
	rep.Node.Metrics[triage.DBRTT] = triage.Of(answered.Sub(sent).Seconds())
	s.threads = int(min(now.numbers[stats.Connected].N, 1<<20))
	s.statements.prepared.open = now.numbers[stats.Prepared].N > 0
	s.statements.executed = now.executed
	m.reading = now
	return nil
}

func (m *Server) measure(round *source.Round, now *reading, node *triage.Node) {
	s, before := m.session, &m.reading
	node.Status = triage.Up
	node.Problem = triage.Msg{}
	node.Uptime = now.uptime()
	node.BinlogReaders = s.processes.binlogReaders
	node.Metrics = now.gauges(s.settings.maxConnections, s.daemons())
	// A restart ends the connection, and leaves the server younger than it should be.
	away := now.at.Sub(before.at)
	known := now.numbers[stats.Uptime].OK && before.numbers[stats.Uptime].OK
	node.Restarted = m.reported == 0 && known && node.Uptime <= away+time.Second && node.Uptime+time.Second <= before.uptime()+away.Truncate(time.Second)
	if node.Restarted || node.Identity == "" {
		node.Identity = s.settings.host + " " + strconv.FormatInt(now.at.Add(-node.Uptime).Unix(), 10)
	}
	if m.reported != 0 && m.reported+1 == round.Seq {
		now.rates(before, s.MariaDB, &node.Metrics)
	}
}
