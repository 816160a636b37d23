package mysql

import (
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// The least grants.
const (
	processGrant = "PROCESS ON *.*"
	schemaGrant  = "SELECT ON performance_schema.*"
)

// row is a source. Its file registers it, and the sources run in the order of their files' names.
type row struct {
	source.Row
	trip trip
	// start makes its state anew, for each connection.
	start func(*session, *source.Gate) steps
}

// trip is one of a poll's two round trips.
type trip int

const (
	afterCounters trip = iota // left out when the counters come late
	withCounters
)

// steps are what a source does in a poll, in this order, on the server's worker. Any but ask may be nil.
type steps struct {
	// ask returns its statements for its round trip, if any. It is called only when the gate is ready.
	ask func(*source.Round, *source.Report) []*query
	// recovers reports whether it has dealt with a statement's error. Otherwise the source is rested.
	recovers func(*query) bool
	// read adds the evidence, once the statements have run.
	read func(*source.Round, *source.Report)
	// after makes round trips of its own, in every poll. Its error is the loss of the connection.
	after func(*source.Round, *source.Report) error
	// gap says what the source leaves out, where its gate does not know.
	gap func() triage.Gap
}

var rows []row

// register adds a source; call it as `var _ = register(…)`.
func register(r row) struct{} {
	rows = append(rows, r)
	return struct{}{}
}

// Sources lists all that is read from MySQL.
func Sources() []source.Row {
	return append(lists.Map(rows, func(r row) source.Row { return r.Row }), rowsSentRow)
}

// running is a source on one connection.
type running struct {
	*source.Gate
	steps
	trip  trip
	asked []*query // in this poll
}

func (s *session) startSources(env *source.Env) {
	s.sources = lists.Map(rows, func(r row) *running {
		gate := source.NewGate(env, r.Row)
		return &running{Gate: gate, steps: r.start(s, gate), trip: r.trip}
	})
}

// askSources adds the statements of the sources that are ready to a round trip's batch.
func (s *session) askSources(t trip, round *source.Round, rep *source.Report, batch []*query) []*query {
	for _, src := range s.sources {
		src.asked = nil
		if src.trip == t && src.Ready(round) {
			src.asked = src.ask(round, rep)
			batch = append(batch, src.asked...)
		}
	}
	return batch
}

// readSources follows askSources, once the batch has run.
func (s *session) readSources(round *source.Round, rep *source.Report) {
	for _, src := range s.sources {
		succeeded := s.settle(src.Gate, round, src.asked, src.recovers)
		if succeeded && src.read != nil {
			src.read(round, rep)
		}
		src.asked = nil
	}
}

// settle tells a gate what came of its statements, and reports whether there is something to read.
func (s *session) settle(g *source.Gate, round *source.Round, asked []*query, recovers func(*query) bool) bool {
	var cost time.Duration
	for _, q := range asked {
		if q.err != nil && (recovers == nil || !recovers(q)) {
			s.rest(&g.Permit, g.Row, q.err)
			return false
		}
		cost += q.cost
	}
	if len(asked) == 0 || !asked[0].ran {
		return false
	}
	g.Grant()
	g.Ran(round, cost)
	return true
}

func (s *session) followUp(t trip, round *source.Round, rep *source.Report) error {
	for _, src := range s.sources {
		if src.trip != t || src.after == nil {
			continue
		}
		if err := src.after(round, rep); err != nil {
			return err
		}
	}
	return nil
}

// readEvidence is all that follows the counters.
func (s *session) readEvidence(round *source.Round, rep *source.Report) error {
	if rep.Node.Status != triage.Up {
		return nil
	}
	if err := s.followUp(withCounters, round, rep); err != nil {
		return err
	}
	if err := s.run(s.askSources(afterCounters, round, rep, nil)...); err != nil {
		return err
	}
	s.readSources(round, rep)
	return s.followUp(afterCounters, round, rep)
}

func (s *session) gaps() []triage.Gap {
	gaps := s.rowsSent.Note(nil)
	for _, src := range s.sources {
		gaps = src.AddGap(gaps, src.gap)
	}
	return gaps
}

// retrySlow is the pause after a statement that failed for a passing reason, such as our own time limit.
const retrySlow = 30 * time.Second

// rest leaves a source alone after it failed, and says why.
func (s *session) rest(p *source.Permit, r source.Row, err error) {
	switch conn.Classify(err) {
	case conn.Forbidden:
		grant := triage.Name("GRANT " + r.Grants + " TO " + conn.QuoteAccount(s.Account))
		p.Deny(triage.Gap{Evidence: r.Evidence, Why: triage.M("gap.forbidden-table", triage.Name(r.Name)), Remedy: triage.M("remedy.run", grant)}, source.RetryForbidden)
	case conn.Unsupported:
		p.Deny(triage.Gap{Evidence: r.Evidence, Unsupported: true, Why: triage.M("gap.unsupported", triage.Name(r.Name))}, source.RetryForbidden)
	default:
		p.Deny(triage.Gap{Evidence: r.Evidence, Why: triage.M("gap.failed", triage.ErrorText(err))}, retrySlow)
	}
}
