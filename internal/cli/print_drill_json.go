package cli

import (
	"io"
	"math"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/drill"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

type drillJSON struct {
	Schema      int             `json:"schema"`
	Time        string          `json:"time"`
	Kind        triage.Kind     `json:"kind"`
	Verdict     drill.Verdict   `json:"verdict"`
	Summary     string          `json:"summary,omitempty"`
	Stopped     string          `json:"stopped,omitempty"`
	Fix         string          `json:"fix,omitempty"`
	Notes       []string        `json:"notes"`
	Reads       *estimateJSON   `json:"db_reads_per_unit"`
	Limit       *float64        `json:"limit"`
	Rebuilds    *estimateJSON   `json:"rebuilds_per_deletion"`
	CountedBy   drill.Method    `json:"counted_by,omitempty"`
	FirstVisits *estimateJSON   `json:"db_reads_per_new_id"`
	Background  *float64        `json:"background_db_reads"`
	Steps       []drillStepJSON `json:"steps"`
	Plan        drillPlanJSON   `json:"plan"`
}

type estimateJSON struct {
	Value  float64 `json:"value"`
	Margin float64 `json:"margin"`
}

type drillStepJSON struct {
	Concurrency int           `json:"concurrency"`
	Seconds     float64       `json:"seconds"`
	Requests    int           `json:"requests"`
	Wrong       int           `json:"wrong"`
	Reads       float64       `json:"db_reads"`
	Units       int           `json:"units"`
	PerUnit     *estimateJSON `json:"db_reads_per_unit"`
	Rebuilds    *estimateJSON `json:"rebuilds_per_deletion"`
	CountedBy   drill.Method  `json:"counted_by,omitempty"`
	Together    *float64      `json:"expire_together"`
	Connected   float64       `json:"threads_connected"`
	P99         *float64      `json:"p99_seconds"`
	Cut         bool          `json:"cut_short"`
}

type drillPlanJSON struct {
	Servers string   `json:"servers"`
	URL     string   `json:"url"`
	Steps   []string `json:"steps"`
	Passes  string   `json:"passes"`
	Stops   string   `json:"stops"`
	Risks   []string `json:"risks"`
	WayBack string   `json:"way_back"`
	Keys    []string `json:"keys"`
}

func fourPlaces(v float64) float64 { return math.Round(v*1e4) / 1e4 }

func measured(v float64, ok bool) *float64 {
	if !ok {
		return nil
	}
	return new(fourPlaces(v))
}

func estimateOf(e *drill.Estimate) *estimateJSON {
	if e == nil {
		return nil
	}
	return &estimateJSON{fourPlaces(e.Value), fourPlaces(e.Margin)}
}

// writeDrillJSON prints a drill as one JSON object, always in English. A drill that did not start has a result without a verdict.
func writeDrillJSON(w io.Writer, redact bool, plan drill.Plan, r drill.Result) error {
	p := text.Printer{Redact: redact}
	ran := r.Verdict != ""
	doc := drillJSON{
		Schema: 1, Time: time.Now().UTC().Format(time.RFC3339), Kind: r.Kind, Verdict: r.Verdict,
		Summary: p.Msg(r.Summary), Stopped: p.Msg(r.Stopped), Fix: p.Msg(r.Fix), Notes: lists.Map(r.Notes, p.Msg),
		Reads: estimateOf(r.Figure), Limit: measured(r.Limit, ran), FirstVisits: estimateOf(r.FirstVisits),
		Rebuilds: estimateOf(r.Rebuilds), CountedBy: r.CountedBy,
		Background: measured(r.Background, ran), Steps: []drillStepJSON{},
		Plan: drillPlanJSON{
			Servers: p.Msg(plan.Server), URL: p.Words(plan.URL), Steps: lists.Map(plan.Steps, p.Msg), Passes: p.Msg(plan.Passes),
			Stops: p.Msg(plan.Stops), Risks: lists.Map(plan.Risks, p.Msg), WayBack: p.Msg(plan.WayBack), Keys: lists.Map(plan.Keys, p.Key),
		},
	}
	if !ran {
		doc.Verdict = "not-run"
	}
	for _, s := range r.Steps {
		step := drillStepJSON{
			Concurrency: s.Concurrency, Seconds: fourPlaces(s.Took.Seconds()), Requests: s.Requests, Wrong: s.Wrong,
			Reads: readsOf(s), Units: s.Units, Together: measured(s.Together.V, s.Together.OK),
			Connected: s.Connected, P99: measured(s.P99.Seconds(), s.P99 > 0), Cut: s.Cut,
		}
		if s.Units > 0 {
			step.PerUnit = estimateOf(new(s.PerUnit()))
		}
		if by, _ := s.CountedBy(); by != "" && s.Units > 0 {
			step.Rebuilds, step.CountedBy = estimateOf(new(s.RebuildsPerDeletion())), by
		}
		doc.Steps = append(doc.Steps, step)
	}
	return writeJSON(w, doc)
}
