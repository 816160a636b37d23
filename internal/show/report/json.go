package report

import (
	"encoding/json"
	"io"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/export"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// schema changes only if a field changes its meaning.
const schema = 1

type jsonReport struct {
	Schema          int                      `json:"schema"`
	Name            string                   `json:"name,omitempty"`
	From            string                   `json:"from"`
	To              string                   `json:"to"`
	Redacted        bool                     `json:"redacted"`
	Summary         []string                 `json:"summary"`
	States          map[triage.State]float64 `json:"state_seconds"`
	Metrics         map[string]jsonSpread    `json:"metrics"`
	Episodes        []jsonEpisode            `json:"episodes"`
	Cures           []jsonCure               `json:"cures"`
	Events          []export.EventJSON       `json:"events"`
	Advice          *export.AdviceJSON       `json:"worth_fixing,omitempty"`
	Missing         []jsonGap                `json:"missing"`
	Damage          []string                 `json:"damage"`
	DroppedEpisodes int                      `json:"episodes_left_out"`
	DroppedEvents   int                      `json:"events_left_out"`
}

type jsonSpread struct {
	Lowest  float64 `json:"lowest"`
	Mean    float64 `json:"mean"`
	Highest float64 `json:"highest"`
}

type jsonEpisode struct {
	From      string                `json:"from"`
	To        string                `json:"to"`
	StillOpen bool                  `json:"still_open"`
	Metrics   map[string]jsonSpread `json:"metrics"`
	Finding   json.RawMessage       `json:"finding"`
}

type jsonCure struct {
	Time    string `json:"time"`
	Action  string `json:"action"`
	By      string `json:"by,omitempty"`
	Finding string `json:"finding,omitempty"`
	Did     string `json:"did,omitempty"`
	Effect  string `json:"effect,omitempty"`
}

type jsonGap struct {
	Evidence triage.Evidence `json:"evidence"`
	Seconds  float64         `json:"seconds"`
	Why      string          `json:"why"`
	Remedy   string          `json:"remedy,omitempty"`
}

// WriteJSON writes the report as one object, in English and UTC as the lines of watch --json are.
func (r *Report) WriteJSON(out io.Writer) error {
	english := *r
	english.Printer.Lang, english.Printer.Zone = text.English, time.UTC
	p := english.Printer
	j := jsonReport{
		Schema: schema, Name: p.Words(r.Name), From: export.JSONTime(r.From), To: export.JSONTime(r.To), Redacted: p.Redact,
		Summary: lists.Map(english.summary(), p.Msg),
		States:  map[triage.State]float64{},
		Metrics: spreadsJSON(r.plot.overall()),
		Episodes: lists.Map(r.episodes.List, func(ep *export.Episode) jsonEpisode {
			f := ep.Worst
			if !ep.StillOpen {
				f.Summary = text.Past(f.Summary)
			}
			return jsonEpisode{export.JSONTime(ep.From), export.JSONTime(ep.To), ep.StillOpen, spreadsJSON(ep.Extremes), export.FindingJSON(p, f)}
		}),
		Cures:  lists.Map(r.cured, func(c *cureRun) jsonCure { return cureJSON(p, c) }),
		Events: export.EventsJSON(p, r.events),
		Advice: export.NewAdviceJSON(p, r.advice),
		Missing: lists.Map(r.lastingGaps(), func(l *gapTime) jsonGap {
			return jsonGap{l.gap.Evidence, jsonSeconds(l.time), p.Msg(l.gap.Why), p.Msg(l.gap.Remedy)}
		}),
		Damage:          lists.Map(r.damage, func(err error) string { return p.Words(err.Error()) }),
		DroppedEpisodes: r.episodes.Dropped, DroppedEvents: r.droppedEvents,
	}
	for _, s := range export.States {
		j.States[s] = jsonSeconds(r.times[s])
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(j)
}

func cureJSON(p text.Printer, c *cureRun) jsonCure {
	first := c.first()
	j := jsonCure{Time: export.JSONTime(first.At), Action: p.Words(first.Label), By: p.Words(first.By)}
	if c.episode != nil {
		j.Finding = p.Words(c.episode.Worst.ID)
	}
	if c.applied != nil {
		j.Did = p.Msg(c.applied.Text)
	}
	if c.proved != nil {
		j.Effect = p.Msg(c.proved.Text)
	}
	return j
}

func spreadsJSON(extremes export.Extremes) map[string]jsonSpread {
	spreads := map[string]jsonSpread{}
	for i, s := range extremes {
		if mean := s.Mean(); mean.OK {
			spreads[export.Headline[i].Name()] = jsonSpread{s.Low, mean.V, s.High}
		}
	}
	return spreads
}

func jsonSeconds(d time.Duration) float64 { return d.Round(time.Millisecond).Seconds() }
