package calm

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const schema = "shop"

// The hosts, with their pools.
var (
	webHosts = []triage.Host{{Name: "web1", Count: 10}, {Name: "web2", Count: 10}, {Name: "web3", Count: 10}, {Name: "web4", Count: 10}}
	jobHost  = triage.Host{Name: "jobs1", Count: 6}
	hosts    = append(slices.Clone(webHosts), jobHost)
)

// addStatements adds the evidence from the database, and returns how many statements are running.
func (s *Site) addStatements(d *triage.Detail, want triage.Wanted) (running float64) {
	d.Statements = &triage.Statements{Span: s.interval, List: make([]triage.Statement, 0, numStatements)}
	d.Processes = &triage.Processes{Hosts: hosts}
	var seen look
	var shapes []triage.RunningShape
	seconds := s.interval.Seconds()
	for st := range numStatements {
		k, c := &statements[st], s.work.sql[st]
		if c.ended > 0 {
			d.Statements.List = append(d.Statements.List, triage.Statement{
				Shape: k.Shape, Schema: schema, Column: k.Column, Calls: c.ended / seconds, Rows: c.rows / seconds, Latency: s.latency(k),
			})
		}
		if piles := s.running(st); len(piles) > 0 {
			seen[st] = len(piles)
			d.Processes.Running = append(d.Processes.Running, piles...)
			shapes = append(shapes, triage.RunningShape{Shape: k.Shape, Count: len(piles), Oldest: piles[0].Oldest})
		}
		if want.Executions && k.Select && !k.isLong() {
			d.Executions = append(d.Executions, s.executions(k, c)...)
		}
	}
	slices.SortStableFunc(d.Statements.List, func(a, b triage.Statement) int { return cmp.Compare(b.Calls, a.Calls) })
	slices.SortStableFunc(d.Processes.Running, triage.ComparePiles)
	d.Processes.SetShapes(shapes)
	d.Activity = s.activity(seen)
	return float64(len(d.Processes.Running))
}

// look counts the calls of each statement that one poll caught.
type look [numStatements]int

const activitySpan = 10 * time.Second

func (s *Site) activity(latest look) *triage.Activity {
	s.looks = append(s.looks, latest)
	s.looks = s.looks[max(0, len(s.looks)-max(1, int(activitySpan/s.interval))):]
	a := &triage.Activity{Span: time.Duration(len(s.looks)) * s.interval, Looks: len(s.looks)}
	for st := range numStatements {
		var sightings int
		for _, l := range s.looks {
			sightings += l[st]
		}
		if sightings == 0 {
			continue
		}
		// A job keeps its connections, and a visitor takes any from a pool.
		host, connections := s.sender(st), sightings
		if host == jobHost.Name {
			connections = min(sightings, int(statements[st].connections))
		}
		a.Shapes = append(a.Shapes, triage.ShapeActivity{
			Shape: statements[st].Shape, Time: float64(sightings) / float64(a.Looks), Sightings: sightings,
			Connections: connections, Hosts: []triage.Host{{Name: host, Count: connections}},
		})
	}
	a.Keep(triage.MaxStatements)
	return a
}

func (s *Site) latency(k *sqlKind) time.Duration {
	if k.isLong() {
		return k.took
	}
	return time.Duration(float64(k.took) * (0.7 + 0.3*s.chance.ExpFloat64()))
}

// running lists the calls that the poll catches. No two have the same values.
func (s *Site) running(st statement) (piles []triage.Pile) {
	k, c := &statements[st], s.work.sql[st]
	var n int
	var ran time.Duration
	switch {
	case !k.isLong():
		n, ran = int(min(k.connections, s.count(c.ended*k.took.Seconds()/s.interval.Seconds()))), k.took/2
	case !c.runningSince.IsZero():
		n, ran = 1, s.now.Sub(c.runningSince)
	}
	for i := range n {
		p := triage.Pile{
			Shape: k.Shape, Example: k.Shape, Schema: schema, User: "app", State: "Sending data", Count: 1, ShapeCount: n,
			Oldest: ran.Truncate(time.Second), Hosts: []triage.Host{{Name: s.sender(st), Count: 1}},
		}
		if k.Select && !k.isLong() {
			p.Column, p.ID = k.Column, strconv.Itoa(n*s.answers.IntN(5000)+i)
			p.Values, p.Example = []string{p.ID}, strings.Replace(k.Shape, "?", p.ID, 1)
		}
		piles = append(piles, p)
	}
	return piles
}

func (s *Site) sender(st statement) string {
	switch st {
	case readProduct, readReviews, readCart, readLike, readSetting, writeCart, writeProduct:
		return webHosts[s.answers.IntN(len(webHosts))].Name
	default:
		return jobHost.Name
	}
}

// executions is a sample of the calls, in which each statement has its share. One in four is caught running.
func (s *Site) executions(k *sqlKind, c sqlWork) (list []triage.Execution) {
	var all float64
	for _, other := range s.work.sql {
		all += other.ended
	}
	for range int(min(c.ended, triage.MaxExecutions/2*c.ended/max(1, all))) {
		id := strconv.Itoa(s.answers.IntN(20000))
		e := triage.Execution{Shape: k.Shape, Values: []string{id}, Column: k.Column, ID: id}
		switch {
		case s.answers.IntN(4) == 0:
		case s.answers.Float64()*c.ended < c.empty:
			e.Rows = triage.Of(0)
		default:
			e.Rows = triage.Of(c.rows / (c.ended - c.empty))
		}
		list = append(list, e)
	}
	return list
}
