package mysql

import (
	"database/sql"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// burstSavings lets the first bursts of an incident be long enough to catch something.
	burstSavings = 15
	// A burst ends at whichever limit comes first. The sample waits for it.
	burstSpan  = 120 * time.Millisecond
	burstCatch = 24
	// burstRepeats of one text are enough, or a pile-up would end the burst before a quick statement was caught.
	burstRepeats = 8
	burstLooks   = 4 // in each round trip
	burstPause   = time.Millisecond
	// cutOffEvery is in polls. The search ends when the statement has been caught once.
	cutOffEvery = 3
	// recentSpan is how old a statement in the history may be, in picoseconds.
	recentSpan = uint64(3 * time.Second * 1000)
)

// Its budget is spent only while single statements are wanted. Its refusal is no gap, since a burst takes its place.
var _ = register(row{
	Row: source.Row{Name: "events_statements_history", Grants: schemaGrant, Budget: 0.006},
	start: func(s *session, g *source.Gate) steps {
		h := &history{session: s, gate: g}
		return steps{ask: h.ask, recovers: h.recovers, read: h.read, after: h.catchRest}
	},
})

// history reads single statements, first from events_statements_history, which holds each connection's last ten.
type history struct {
	*session
	gate        *source.Gate
	reading     historyRead       // asked for, and not read yet
	readAt      uint64            // the round of the last reading
	newest      uint64            // the end of the latest statement reported, by the server's timer
	lastRunning map[uint64]uint64 // by connection, a hash of the statement that the last look found running
	credit      time.Duration
	burstAt     uint64 // the round of the last burst
	noClients   bool   // the server has not said whose its threads are
}

type historyRead struct {
	query
	newest  uint64
	found   []triage.Execution
	threads []uint64 // of each that was found

	clients  query
	clientOf map[uint64]client // by thread
}

func (h *history) ask(round *source.Round, _ *source.Report) []*query {
	on := h.settings.consumers
	if !round.Want.Executions || h.settings.schema.Denied() || !on.history || !on.current {
		return nil
	}
	h.reading = historyRead{}
	r := &h.reading
	r.scans = 10 * h.threads
	// A prepared statement's execution has no text here.
	r.text = "SELECT TIMER_END, ROWS_SENT, SQL_TEXT, THREAD_ID FROM performance_schema.events_statements_history" +
		" WHERE EVENT_NAME IN ('statement/sql/select','statement/com/Execute') AND SQL_TEXT IS NOT NULL AND ERRORS = 0 ORDER BY TIMER_END DESC LIMIT 256"
	r.row = func(cells []sql.RawBytes) {
		// The first row tells the time, since our own poll has only just ended.
		ended := stats.ParseCounter(cells[0]).N
		r.newest = max(r.newest, ended)
		if ended <= h.newest && r.newest >= h.newest || r.newest-ended > recentSpan {
			return
		}
		if e, ok := h.pastExecution(cells[2]); ok {
			e.Rows = stats.ParseCounter(cells[1]).Value()
			r.found = append(r.found, e)
			r.threads = append(r.threads, stats.ParseCounter(cells[3]).N)
		}
	}
	if h.noClients {
		return []*query{&r.query}
	}
	r.clientOf = map[uint64]client{}
	r.clients = query{
		text: "SELECT THREAD_ID, PROCESSLIST_ID, PROCESSLIST_HOST FROM performance_schema.threads WHERE TYPE = 'FOREGROUND'",
		row: func(cells []sql.RawBytes) {
			if thread := stats.ParseCounter(cells[0]).N; slices.Contains(r.threads, thread) {
				r.clientOf[thread] = client{stats.ParseCounter(cells[1]).N, cut(cells[2], 255)}
			}
		},
	}
	return []*query{&r.query, &r.clients}
}

// recovers goes on without the senders, since the statements are of use by themselves.
func (h *history) recovers(q *query) bool {
	ofClients := q == &h.reading.clients
	h.noClients = h.noClients || ofClients
	return ofClients
}

func (s *session) execution(text []byte) (triage.Execution, bool) {
	parsed := s.learner.Observe(cut(text, sqltext.MaxRead))
	id, _ := parsed.ID()
	return triage.Execution{Shape: parsed.Shape, Values: parsed.Values, Column: parsed.Column, ID: id}, parsed.Select && !isMonitoring(parsed.Shape)
}

// pastExecution is execution for the history, which cuts long statements off. Such a text would mislead the learner.
func (s *session) pastExecution(text []byte) (triage.Execution, bool) {
	if len(text) > leastCutOff {
		if shape := sqltext.Parse(cut(text, sqltext.MaxText)).Shape; isCutOff(shape) {
			return triage.Execution{Shape: s.wholeShape(shape)}, true
		}
	}
	return s.execution(text)
}

func (h *history) read(round *source.Round, rep *source.Report) {
	h.readAt = round.Seq
	h.newest = h.reading.newest
	rep.Detail.Executions = h.reading.found
	var seen []sighting
	for i, e := range h.reading.found {
		if c, known := h.reading.clientOf[h.reading.threads[i]]; known {
			seen = append(seen, sighting{e.Shape, c})
		}
	}
	h.noteSenders(round, rep, seen)
}

func (h *history) noteSenders(round *source.Round, rep *source.Report, seen []sighting) {
	if len(seen) > 0 {
		rep.Detail.Activity = h.note(glimpse{at: round.At, seen: seen})
	}
}

// catchRest catches in the act what the history cannot show.
func (h *history) catchRest(round *source.Round, rep *source.Report) error {
	if !round.Want.Executions && !h.statements.seeksWholeText(round) {
		return nil
	}
	reads, prepared := rep.Node.Metrics[triage.DBReads], rep.Node.Metrics[triage.DBPrepared]
	// Only the process list has the whole text of a long statement.
	cutOff := h.statements.longAt.After(round.At)
	plainCovered := h.readAt == round.Seq && !cutOff
	covered := plainCovered && prepared.V <= reads.V/20
	idle := reads.OK && reads.V == 0
	if covered || idle || !h.seesOthers() || h.processes.Denied() {
		return nil
	}
	caught, senders, err := h.burst(round, plainCovered)
	h.noteSenders(round, rep, senders)
	rep.Detail.Executions = append(rep.Detail.Executions, caught...)
	return err
}

// seeksWholeText reports whether to look, in this round, for a statement that the digests have cut off.
func (st *statementCounts) seeksWholeText(round *source.Round) bool {
	return st.cutOffAt.After(round.At) && round.Seq%cutOffEvery == 0
}

// burst looks at the processlist again and again, since a lookup by key is over in a tenth of a millisecond.
func (h *history) burst(round *source.Round, preparedOnly bool) (found []triage.Execution, senders []sighting, err error) {
	budget := h.gate.PerPoll()
	h.credit = min(h.credit+time.Duration(min(round.Seq-h.burstAt, burstSavings))*budget, burstSavings*budget)
	if h.burstAt == 0 {
		h.credit = burstSavings * budget
	}
	h.burstAt = round.Seq
	var running map[uint64]uint64
	repeats := map[uint64]int{}
	look := func(p stats.Process) {
		if p.ID() == h.ID || !p.Executes() || len(p.Text()) == 0 || preparedOnly && !p.ExecutesPrepared() {
			return
		}
		hash := hashPair(p.Text(), nil)
		if h.lastRunning[p.ID()] != hash && running[p.ID()] != hash && repeats[hash] < burstRepeats && len(found) < 4*triage.MaxExecutions {
			if e, ok := h.execution(p.Text()); ok {
				found = append(found, e)
				senders = append(senders, sighting{e.Shape, client{p.ID(), string(source.HostOf(p.Client()))}})
			}
			repeats[hash]++
		}
		running[p.ID()] = hash
	}
	batch := make([]*query, burstLooks)
	if h.processes.Cost() > budget/burstLooks {
		batch = batch[:1]
	}
	var cost source.Timings
	until := time.Now().Add(min(burstSpan, time.Until(round.Deadline)/2))
	// Half of the savings is left for the next poll.
	for floor := h.credit / 2; h.credit > floor && len(found) < burstCatch && time.Until(until) > h.rtt.Least(); time.Sleep(burstPause) {
		for i := range batch {
			batch[i] = new(processQuery(look))
		}
		running = map[uint64]uint64{}
		if err := h.run(batch...); err != nil || batch[0].err != nil {
			return found, senders, err
		}
		var spent time.Duration
		for _, q := range batch {
			spent += q.cost
		}
		cost.Add(spent)
		h.lastRunning, h.credit = running, h.credit-cost.Least()
	}
	return found, senders, nil
}
