// Package export turns frames into what leaves the program: JSON and plain
// lines, the gate's summary, Prometheus metrics and webhook posts.
package export

import (
	"encoding/json"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// schema changes only if a field of the JSON changes its meaning. Fields may be added.
const schema = 1

// JSONLines prints the lines of watch --json, always in English and UTC.
type JSONLines struct {
	out     *json.Encoder
	printer text.Printer
	name    string
	advice  adviceNews
}

// NewJSONLines prints to w, with one write for each line. The name is the user's for these servers.
func NewJSONLines(w io.Writer, name string, redact bool) *JSONLines {
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	return &JSONLines{out: out, printer: jsonPrinter(redact), name: name}
}

func jsonPrinter(redact bool) text.Printer {
	return text.Printer{Lang: text.English, Redact: redact, Zone: time.UTC}
}

type jsonLine struct {
	Schema   int           `json:"schema"`
	Time     string        `json:"time"`
	TimeMS   int64         `json:"time_ms"`
	Name     string        `json:"name,omitempty"`
	State    triage.State  `json:"state"`
	Why      string        `json:"why,omitempty"`
	Idle     bool          `json:"idle"`
	Findings []jsonFinding `json:"findings"`
	Alerts   []jsonAlert   `json:"alerts"`
	Events   []EventJSON   `json:"events"`
	Metrics  jsonMetrics   `json:"metrics"`
	Usual    jsonMetrics   `json:"usual"`
	Nodes    []jsonNode    `json:"nodes"`
	Missing  []jsonGap     `json:"missing"`
	Commands *jsonCommands `json:"commands,omitempty"`

	DatabaseTime *jsonDatabaseTime `json:"db_time,omitempty"`
	Piles        []jsonPile        `json:"piles,omitempty"`
	Pages        *jsonPages        `json:"pages,omitempty"`
	Advice       *AdviceJSON       `json:"worth_fixing,omitempty"`
}

type jsonFinding struct {
	ID         string            `json:"id"`
	Kind       triage.Kind       `json:"kind"`
	Cause      triage.Cause      `json:"cause,omitempty"`
	Variant    triage.Variant    `json:"variant,omitempty"`
	Severity   triage.State      `json:"severity"`
	Confidence triage.Confidence `json:"confidence"`
	Since      string            `json:"since"`
	SinceMS    int64             `json:"since_ms"`
	Earlier    bool              `json:"began_earlier"`
	Summary    string            `json:"summary"`
	Evidence   []string          `json:"evidence"`
	Keys       []string          `json:"keys"`
	Families   []string          `json:"families"`
	IDs        []string          `json:"ids"`
	Queries    []string          `json:"queries"`
	Tables     []string          `json:"tables"`
	Hosts      []string          `json:"hosts"`
	URLs       []string          `json:"urls,omitempty"`
	Clients    []string          `json:"clients,omitempty"`
	Nodes      []string          `json:"nodes"`
	Actions    []triage.Action   `json:"actions"`
	ExtraReads jsonNumber        `json:"extra_db_reads,omitzero"`
	Rebuilders int               `json:"rebuilders,omitzero"`
	Rebuild    jsonNumber        `json:"rebuild_seconds,omitzero"`
	Ledger     []jsonEntry       `json:"ledger,omitempty"`
	Signs      []string          `json:"signs,omitempty"`
	Suspect    *jsonSuspect      `json:"suspect,omitempty"`
	Wave       *jsonWave         `json:"wave,omitempty"`
}

type jsonWave struct {
	Family string     `json:"family"`
	From   string     `json:"from"`
	To     string     `json:"to"`
	Keys   jsonNumber `json:"keys"`
}

type jsonAlert struct {
	Metric string `json:"metric"`
	Text   string `json:"text"`
}

// EventJSON is an event, in a line or a report.
type EventJSON struct {
	Time    string           `json:"time"`
	Kind    triage.EventKind `json:"kind"`
	Text    string           `json:"text"`
	Finding string           `json:"finding,omitempty"`
	Label   string           `json:"label,omitempty"`
	By      string           `json:"by,omitempty"`
}

type jsonNode struct {
	Source  triage.Source `json:"source"`
	Addr    string        `json:"addr"`
	Product string        `json:"product,omitempty"`
	Replica bool          `json:"replica,omitempty"`
	Status  triage.Status `json:"status"`
	Problem string        `json:"problem,omitempty"`

	WriteErrors *jsonWriteErrors `json:"write_errors,omitempty"`
}

type jsonGap struct {
	Evidence triage.Evidence `json:"evidence"`
	Partial  bool            `json:"partial"`
	Why      string          `json:"why"`
	Remedy   string          `json:"remedy,omitempty"`
}

// Write prints the line of one frame.
func (j *JSONLines) Write(f triage.Frame) error {
	p, s, v := j.printer, &f.Sample, &f.Verdict
	p.Families = s.Patterns()
	totals := s.Totals()
	return j.out.Encode(&jsonLine{
		Schema:   schema,
		Time:     JSONTime(s.At),
		TimeMS:   s.At.UnixMilli(),
		Name:     p.Words(j.name),
		State:    v.State,
		Why:      p.Msg(v.Why),
		Idle:     v.Idle,
		Findings: lists.Map(v.Findings, func(f triage.Finding) jsonFinding { return findingJSON(p, f) }),
		Alerts:   lists.Map(v.Alerts, func(a triage.Alert) jsonAlert { return jsonAlert{a.Metric.Name(), p.Msg(a.Text)} }),
		Events:   EventsJSON(p, f.Events),
		Metrics:  jsonMetrics{&totals, allMetrics},
		Usual:    jsonMetrics{&v.Usual, usualMetrics},
		Nodes: lists.Map(s.Nodes, func(n triage.Node) jsonNode {
			return jsonNode{n.Source, p.Words(n.Addr), p.Words(n.Product), n.Replica, n.Status, p.Msg(n.Problem), writeErrorsJSON(p, n.WriteErrors)}
		}),
		Missing:  lists.Map(s.Missing, func(g triage.Gap) jsonGap { return jsonGap{g.Evidence, g.Partial, p.Msg(g.Why), p.Msg(g.Remedy)} }),
		Commands: commandsJSON(p, s.Detail),

		DatabaseTime: databaseTimeJSON(p, s),
		Piles:        pilesJSON(p, s.Detail),
		Pages:        pagesJSON(s.Pages),
		Advice:       NewAdviceJSON(p, j.advice.take(&f)),
	})
}

// EventsJSON gives the events their words.
func EventsJSON(p text.Printer, events []triage.Event) []EventJSON {
	return lists.Map(events, func(e triage.Event) EventJSON {
		return EventJSON{JSONTime(e.At), e.Kind, p.Msg(e.Text), p.Words(e.Finding), p.Words(e.Label), p.Words(e.By)}
	})
}

func findingJSON(p text.Printer, f triage.Finding) jsonFinding {
	j := jsonFinding{
		ID:         p.Words(f.ID),
		Kind:       f.Kind,
		Cause:      f.Cause,
		Variant:    f.Variant,
		Severity:   f.Severity(),
		Confidence: f.Confidence,
		Since:      JSONTime(f.Since),
		SinceMS:    f.Since.UnixMilli(),
		Earlier:    f.Earlier,
		Summary:    p.Msg(f.Summary),
		Evidence:   lists.Map(f.Evidence, p.Msg),
		Keys:       lists.Distinct(f.Keys, p.Key),
		Families:   lists.Distinct(f.Families, p.Pattern),
		IDs:        idsOf(p, f),
		Queries:    lists.Distinct(f.Queries, func(q triage.Query) string { return p.SQL(q.Shape) }),
		Tables:     lists.Distinct(f.Queries, func(q triage.Query) string { return p.Words(q.Table) }),
		Hosts:      lists.Distinct(f.Hosts, func(h triage.Host) string { return p.Words(h.Name) }),
		Nodes:      lists.Distinct(f.Nodes, p.Words),
		Actions:    append([]triage.Action{}, f.Actions...),
		ExtraReads: jsonNumber(f.ExtraReads),
		Rebuilders: f.Rebuilders,
		Rebuild:    jsonNumber(f.Rebuild.Seconds()),
	}
	j.Ledger, j.Signs, j.Suspect = ledgerJSON(f.Ledger), signsJSON(p, f.Table), suspectJSON(p, f.Suspect)
	if t := f.Traffic; t != nil {
		j.URLs = lists.Distinct(risen(t.URLs), func(r triage.Riser) string { return p.Pattern(r.Name) })
		j.Clients = lists.Distinct(risen(t.Clients), func(r triage.Riser) string { return p.ID(r.Name) })
	}
	if w := f.Wave; w != nil {
		j.Wave = &jsonWave{p.Pattern(w.Family), JSONTime(w.From), JSONTime(w.To), jsonNumber(math.Round(w.Keys))}
	}
	return j
}

// JSONTime has whole seconds, which every date parser takes.
// JSONTime is a time as all JSON has it: in UTC, to the second.
func JSONTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

type jsonNumber float64

func (n jsonNumber) MarshalJSON() ([]byte, error) {
	return appendValue(nil, triage.Of(float64(n))), nil
}

// jsonMetrics is an object with a field for each of some metrics, in order.
type jsonMetrics struct {
	values *triage.Metrics
	which  []triage.Metric
}

var (
	allMetrics = func() (all []triage.Metric) {
		for m := range triage.NumMetrics {
			all = append(all, m)
		}
		return all
	}()
	usualMetrics = []triage.Metric{triage.HitRate, triage.Misses, triage.RedisOps, triage.DBReads, triage.Connected, triage.Running}
)

func (j jsonMetrics) MarshalJSON() ([]byte, error) {
	b := append(make([]byte, 0, 32*len(j.which)), '{')
	for i, m := range j.which {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(append(append(b, '"'), m.Name()...), '"', ':')
		b = appendValue(b, j.values[m])
	}
	return append(b, '}'), nil
}

// appendValue drops the digits that are only the noise of dividing by elapsed time.
func appendValue(b []byte, v triage.Value) []byte {
	if !v.OK || !triage.Of(v.V).OK {
		return append(b, "null"...)
	}
	switch size := math.Abs(v.V); {
	case size < 1:
		v.V = math.Round(v.V*1e6) / 1e6
	case size < 1e12:
		v.V = math.Round(v.V*1e3) / 1e3
	}
	if v.V == 0 {
		return append(b, '0') // never -0
	}
	return strconv.AppendFloat(b, v.V, 'f', -1, 64)
}

// risen leaves out those that are only the busiest, since a script may block what the line names.
func risen(all []triage.Riser) []triage.Riser {
	return slices.DeleteFunc(slices.Clone(all), func(r triage.Riser) bool { return !r.Usual.OK })
}
