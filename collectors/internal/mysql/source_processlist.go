package mysql

import (
	"cmp"
	"database/sql"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// leastCutText is the length from which performance_schema may have cut a statement: 1,024 bytes, less a character.
	leastCutText = 1020
	// Further statements and hosts in one look are not counted.
	maxLookStatements = 1024
	maxLookBytes      = 2 << 20
	maxLookHosts      = 1024
	// maxCrowdedOutText is the longest statement that is still read once those limits are reached, up to as many again.
	maxCrowdedOutText = 8 << 10
)

var _ = register(row{
	Row:  source.Row{Evidence: triage.EvidenceProcesslist, Name: "SHOW PROCESSLIST", Grants: processGrant, Budget: 0.003},
	trip: withCounters,
	start: func(s *session, g *source.Gate) steps {
		s.processes.Gate = g
		return steps{ask: s.askProcesses, read: s.readProcesses, after: s.lookAtPileUp, gap: s.processGap}
	},
})

// processList is what is kept from one look at the running statements to the next.
type processList struct {
	*source.Gate
	look          *look // asked for, and not read yet
	daemons       int
	strangers     bool                        // another account's thread has been seen
	sawLong       bool                        // a statement of leastCutText or more has been seen
	slow          map[uint64]triage.SlowQuery // by connection, those that were a second old at the last look
	members       members                     // of the last look
	binlogReaders []string                    // likewise
}

// look is one reading of the processlist.
type look struct {
	query
	learner       *sqltext.Learner
	self          uint64
	user          string
	mariaDB       bool
	daemons       int
	strangers     bool
	sawLong       bool
	hosts         nameCounts
	piles         pileSet
	crowdedOut    pileSet // those for which piles had no room
	unread        int     // those for which neither had
	binlogReaders []string
	slow          map[uint64]triage.SlowQuery
}

// nameCounts counts names, up to maxLookHosts of them.
type nameCounts map[string]*int

func (t nameCounts) add(name []byte, n int) {
	if count := t[string(name)]; count != nil {
		*count += n
	} else if len(t) < maxLookHosts {
		t[string(name)] = &n
	}
}

func (t nameCounts) largest(limit int) (hosts []triage.Host) {
	for name, count := range t {
		hosts = append(hosts, triage.Host{Name: name, Count: *count})
	}
	return triage.LargestHosts(hosts, limit)
}

func processQuery(row func(stats.Process)) query {
	return query{text: stats.ProcessQuery, columns: stats.ProcessColumns, row: func(cells []sql.RawBytes) { row(cells) }}
}

func (s *session) newLook() *look {
	l := &look{learner: s.learner, self: s.ID, mariaDB: s.MariaDB, hosts: nameCounts{}, slow: map[uint64]triage.SlowQuery{}}
	l.user = s.Account[:max(0, strings.LastIndexByte(s.Account, '@'))]
	l.query = processQuery(l.parse)
	return l
}

func (l *look) parse(p stats.Process) {
	if p.ID() == l.self {
		return
	}
	l.strangers = l.strangers || string(p.User()) != l.user
	if p.StreamsBinlog() && len(l.binlogReaders) < maxBinlogReaders {
		l.binlogReaders = append(l.binlogReaders, string(source.HostOf(p.Client())))
	}
	if own, running := p.OfServer(l.mariaDB); own {
		if running {
			l.daemons++
		}
		return
	}
	host := source.HostOf(p.Client())
	l.hosts.add(host, 1)
	if !p.Executes() || len(p.Text()) == 0 {
		return
	}
	l.sawLong = l.sawLong || len(p.Text()) >= leastCutText
	group := l.piles.place(p.Text())
	if group == nil {
		l.addCrowdedOut(p)
		return
	}
	group.add(p)
	if p.Age() > 0 && len(l.slow) < maxLookStatements {
		l.slow[p.ID()] = triage.SlowQuery{SQL: group.Example, Host: string(host), Took: p.Age()}
	}
}

// addCrowdedOut gives shorter statements a second chance, or a few dozen long INSERTs would hide every read behind them.
func (l *look) addCrowdedOut(p stats.Process) {
	var group *pile
	if len(p.Text()) <= maxCrowdedOutText {
		group = l.crowdedOut.place(p.Text())
	}
	if group == nil {
		l.unread++
		return
	}
	group.add(p)
}

// isMonitoring is true of our own statements, and of those of any tool like this one.
func isMonitoring(shape string) bool {
	shape = strings.ToLower(shape)
	for _, start := range [...]string{"show ", "select @", "select connection_id", "set time_zone", "set session max_"} {
		if strings.HasPrefix(shape, start) {
			return true
		}
	}
	return strings.Contains(shape, "performance_schema.") || strings.Contains(shape, "information_schema.processlist")
}

func (s *session) askProcesses(*source.Round, *source.Report) []*query {
	s.processes.look = s.newLook()
	return []*query{&s.processes.look.query}
}

func (s *session) readProcesses(round *source.Round, rep *source.Report) {
	list := &s.processes
	l := list.look
	list.look = nil
	list.daemons = l.daemons
	list.binlogReaders = slices.Sorted(slices.Values(l.binlogReaders))
	list.strangers = list.strangers || l.strangers
	list.sawLong = list.sawLong || l.sawLong
	if !s.seesOthers() {
		return
	}
	rep.Detail.Processes, list.members = l.processes()
	rep.Detail.Activity = s.noteLook(glimpse{at: round.At, seen: list.members.sightings(), unread: l.unread})
	ended := list.finishedSlow(l.slow, round.At.Round(0))
	if len(ended) > 0 {
		s.post(&triage.Detail{SlowSQL: ended})
	}
}

// lookAtPileUp does not wait for the source's turn, unless looking has become very costly.
func (s *session) lookAtPileUp(round *source.Round, rep *source.Report) error {
	if rep.Detail.Processes != nil || rep.Node.Metrics[triage.Running].V < triage.LeastPile || !s.processes.ReadyWithin(round, 4) {
		return nil
	}
	asked := s.askProcesses(round, rep)
	if err := s.run(asked...); err != nil {
		return err
	}
	succeeded := s.settle(s.processes.Gate, round, asked, nil)
	if succeeded {
		s.readProcesses(round, rep)
	}
	return nil
}

func (s *session) seesOthers() bool { return s.settings.seesOthers || s.processes.strangers }

// finishedSlow returns the slow statements that have ended since the last look, one of each shape.
func (list *processList) finishedSlow(running map[uint64]triage.SlowQuery, now time.Time) (ended []triage.SlowQuery) {
	for id, was := range list.slow {
		is, still := running[id]
		if still && is.SQL == was.SQL && is.Took >= was.Took {
			is.At = cmp.Or(was.At, now.Add(-is.Took))
			running[id] = is
			continue
		}
		// MySQL calls a statement a second old as soon as the second changes, so one sighting at that age proves nothing.
		if !was.At.IsZero() || was.Took > time.Second {
			was.At = cmp.Or(was.At, now.Add(-was.Took))
			ended = append(ended, was)
		}
	}
	list.slow = running
	slices.SortFunc(ended, func(a, b triage.SlowQuery) int { return cmp.Or(cmp.Compare(b.Took, a.Took), cmp.Compare(a.SQL, b.SQL)) })
	ended = lists.MergeBy(ended, func(q *triage.SlowQuery) string { return sqltext.Parse(q.SQL).Shape }, func(_, _ *triage.SlowQuery) {})
	ended = lists.First(ended, triage.MaxSlow)
	for i := range ended {
		ended[i].SQL = sqltext.Keep(ended[i].SQL)
	}
	return ended
}

func (s *session) daemons() int {
	if s.settings.scheduler {
		return max(1, s.processes.daemons)
	}
	return s.processes.daemons
}

func (s *session) processGap() triage.Gap {
	switch {
	case s.processes.Denied():
		return s.processes.Gap
	case !s.seesOthers():
		return triage.Gap{Why: triage.M("gap.own-threads"), Remedy: triage.M("remedy.run", triage.Name(conn.ProcessGrant(s.Account)))}
	case s.settings.cutsProcesses && s.processes.sawLong:
		remedy := triage.M("remedy.run", triage.Name("SET PERSIST performance_schema_show_processlist = OFF"))
		return triage.Gap{Partial: true, Why: triage.M("gap.processlist-cut"), Remedy: remedy}
	}
	return triage.Gap{}
}
