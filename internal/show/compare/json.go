package compare

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// Document is a comparison as JSON. Amounts are for one unit of traffic, and what was not measured is null.
type Document struct {
	Schema     int                        `json:"schema"`
	Verdict    Verdict                    `json:"verdict"`
	Summary    string                     `json:"summary"`
	Unit       Unit                       `json:"unit"`
	WarmUp     float64                    `json:"warm_up_seconds"`
	Window     float64                    `json:"compared_seconds"`
	Before     runJSON                    `json:"before"`
	After      runJSON                    `json:"after"`
	Measures   map[Measure]differenceJSON `json:"measures"`
	Findings   []findingJSON              `json:"findings"`
	Statements []statementJSON            `json:"statements"`
	Families   []familyJSON               `json:"families"`
}

type runJSON struct {
	Name string    `json:"name"`
	From time.Time `json:"load_from,omitzero"`
	To   time.Time `json:"load_to,omitzero"`
	Rate *float64  `json:"units_per_second"`
}

type differenceJSON struct {
	Before    float64  `json:"before"`
	After     float64  `json:"after"`
	Noise     *float64 `json:"noise"`
	Change    Change   `json:"change"`
	Estimated bool     `json:"estimated,omitempty"`
}

type findingJSON struct {
	Kind     triage.Kind  `json:"kind"`
	Before   int          `json:"before"`
	After    int          `json:"after"`
	Severity triage.State `json:"severity"`
	Where    []string     `json:"where"`
}

type statementJSON struct {
	Statement string          `json:"statement"`
	Calls     *differenceJSON `json:"calls"`
	Time      *differenceJSON `json:"db_seconds"`
}

type familyJSON struct {
	Family    string          `json:"family"`
	Events    *differenceJSON `json:"key_events"`
	TTLBefore *float64        `json:"ttl_seconds_before"`
	TTLAfter  *float64        `json:"ttl_seconds_after"`
	Cut       bool            `json:"ttl_cut"`
}

// Document is always in English.
func (c *Comparison) Document(redact bool) Document {
	p := c.printer(text.Printer{Redact: redact})
	ofRun := func(r *run) runJSON {
		return runJSON{p.Words(r.Name), r.load.from.UTC(), r.load.to.UTC(), nullable(r.rate())}
	}
	ttl := func(d time.Duration) *float64 { return nullable(triage.Value{V: d.Seconds(), OK: d > 0}) }
	doc := Document{
		Schema: 1, Verdict: c.Verdict, Summary: p.Msg(c.headline()), Unit: c.unit, WarmUp: c.warmUp.Seconds(), Window: c.window.Seconds(),
		Before: ofRun(c.before), After: ofRun(c.after), Measures: map[Measure]differenceJSON{},
		Findings: lists.Map(c.findings, func(f findingRow) findingJSON {
			return findingJSON{f.kind, f.before.count, f.after.count, f.latest().Severity(), where(p, f.latest())}
		}),
		Statements: lists.Map(c.statements, func(s statementRow) statementJSON {
			return statementJSON{p.SQL(s.shape), s.calls.json(Reads, false), s.time.json(Time, !c.hasDigests())}
		}),
		Families: lists.Map(c.families, func(f familyRow) familyJSON {
			return familyJSON{p.Pattern(f.pattern), f.writes.json(Reads, false), ttl(f.ttlBefore), ttl(f.ttlAfter), f.cut}
		}),
	}
	for _, m := range c.measures {
		j := m.json(m.Measure, m.estimated)
		j.Change = m.shown()
		if m.Measure == HitRate {
			j.Before, j.After = 1-m.before, 1-m.after
		}
		doc.Measures[m.Measure] = *j
	}
	return doc
}

func (d *difference) json(m Measure, estimated bool) *differenceJSON {
	if d == nil {
		return nil
	}
	return &differenceJSON{d.before, d.after, nullable(triage.Of(d.noise)), d.change(floors[m]).direction(), estimated}
}

func nullable(v triage.Value) *float64 {
	if !v.OK {
		return nil
	}
	return &v.V
}
