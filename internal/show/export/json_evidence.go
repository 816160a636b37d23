package export

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// jsonStatements keeps a line short, since it is printed in every poll.
const jsonStatements = 5

// jsonValue is null if it was not measured.
type jsonValue triage.Value

func (v jsonValue) MarshalJSON() ([]byte, error) { return appendValue(nil, triage.Value(v)), nil }

type jsonDatabaseTime struct {
	Estimated  bool            `json:"estimated"`
	Statements []jsonStatement `json:"statements"`
	Rest       jsonNumber      `json:"other_seconds"`
}

type jsonStatement struct {
	Query       string     `json:"query"`
	Seconds     jsonNumber `json:"seconds"`
	Calls       jsonValue  `json:"calls"`
	Connections jsonValue  `json:"connections"`
	Hosts       []string   `json:"hosts"`
}

func databaseTimeJSON(p text.Printer, s *triage.Sample) *jsonDatabaseTime {
	t := s.DatabaseTime(s.Detail, jsonStatements)
	if t == nil {
		return nil
	}
	return &jsonDatabaseTime{Estimated: t.Estimated, Rest: jsonNumber(t.Rest), Statements: lists.Map(t.Lines, func(line triage.ShapeTime) jsonStatement {
		seen := s.Detail.Activity.Of(line.Shape)
		return jsonStatement{
			Query: p.SQL(line.Shape), Seconds: jsonNumber(line.Time), Calls: jsonValue(line.Calls), Connections: jsonValue(seen.Senders()),
			Hosts: lists.Distinct(seen.Hosts, func(h triage.Host) string { return p.Words(h.Name) }),
		}
	})}
}

type jsonPile struct {
	Query   string     `json:"query"`
	Running int        `json:"running"`
	Locked  int        `json:"locked"`
	Oldest  jsonNumber `json:"oldest_seconds"`
}

func pilesJSON(p text.Printer, d *triage.Detail) []jsonPile {
	if d == nil || d.Processes == nil {
		return nil
	}
	piles := slices.DeleteFunc(slices.Clone(d.Processes.Shapes), func(r triage.RunningShape) bool { return r.Count < triage.LeastPile })
	return lists.Map(piles, func(r triage.RunningShape) jsonPile {
		return jsonPile{p.SQL(r.Shape), r.Count, r.Locked, jsonNumber(r.Oldest.Seconds())}
	})
}

type jsonWriteErrors struct {
	Rate     jsonNumber `json:"rate"`
	Commands []string   `json:"commands"`
	Errors   []string   `json:"errors"`
	Suspects []string   `json:"suspected_errors,omitempty"`
}

func writeErrorsJSON(p text.Printer, e *triage.WriteErrors) *jsonWriteErrors {
	if e == nil {
		return nil
	}
	return &jsonWriteErrors{
		Rate:     jsonNumber(e.Rate),
		Commands: lists.Distinct(e.Commands, func(c triage.CommandRate) string { return p.Words(c.Command) }),
		Errors:   lists.Distinct(e.Errors, func(r triage.ErrorRate) string { return p.Words(r.Error) }),
		Suspects: lists.Distinct(e.Suspects, p.Words),
	}
}

type jsonPages struct {
	Requests     jsonValue `json:"requests"`
	ClientErrors jsonValue `json:"share_4xx"`
	ServerErrors jsonValue `json:"share_5xx"`
	P50          jsonValue `json:"p50_seconds"`
	P90          jsonValue `json:"p90_seconds"`
	P99          jsonValue `json:"p99_seconds"`
}

func pagesJSON(p *triage.Pages) *jsonPages {
	if p == nil {
		return nil
	}
	return &jsonPages{
		Requests: jsonValue(p.Rate()), ClientErrors: jsonValue(p.Share(4)), ServerErrors: jsonValue(p.Share(5)),
		P50: jsonValue(p.Seconds(p.P50)), P90: jsonValue(p.Seconds(p.P90)), P99: jsonValue(p.Seconds(p.P99)),
	}
}
