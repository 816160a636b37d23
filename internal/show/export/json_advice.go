package export

import (
	"fmt"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// adviceEvery is how often a list that holds the same items is printed again, with its latest figures.
const adviceEvery = time.Minute

// AdviceJSON is "Worth fixing", as watch and audit print it.
type AdviceJSON struct {
	Settled bool       `json:"settled"`
	Items   []jsonItem `json:"items"`
}

type jsonItem struct {
	ID        string          `json:"id"`
	Topic     triage.Topic    `json:"topic"`
	Dismissed bool            `json:"dismissed"`
	Summary   string          `json:"summary"`
	Saves     string          `json:"saves"`
	Evidence  []string        `json:"evidence"`
	Fix       string          `json:"fix"`
	Keys      []string        `json:"keys"`
	Families  []string        `json:"families"`
	Queries   []string        `json:"queries"`
	Actions   []triage.Action `json:"actions"`
	Due       string          `json:"due,omitempty"`
}

// NewAdviceJSON is nil for no advice.
func NewAdviceJSON(p text.Printer, a *triage.Advice) *AdviceJSON {
	if a == nil {
		return nil
	}
	return &AdviceJSON{a.Settled, lists.Map(a.Items, func(i triage.Item) jsonItem {
		j := jsonItem{
			ID: p.Words(i.ID), Topic: i.Topic, Dismissed: i.Dismissed,
			Summary: p.Msg(i.Summary), Saves: p.Msg(i.Saves), Evidence: lists.Map(i.Evidence, p.Msg), Fix: p.Msg(i.Fix),
			Keys: lists.Distinct(i.Keys, p.Key), Families: lists.Distinct(i.Families, p.Pattern),
			Queries: lists.Distinct(i.Queries, func(q triage.Query) string { return p.SQL(q.Shape) }),
			Actions: append([]triage.Action{}, i.Actions...),
		}
		if !i.Due.IsZero() {
			j.Due = JSONTime(i.Due)
		}
		return j
	})}
}

// adviceNews keeps the list out of the lines in which it would say nothing new.
type adviceNews struct {
	at      time.Time // when it was last printed
	outline string
}

// take returns the frame's advice if its items have changed, or it is due again; else nil.
func (n *adviceNews) take(f *triage.Frame) *triage.Advice {
	a := f.Advice
	if a == nil {
		return nil
	}
	outline := fmt.Sprint(a.Settled, lists.Map(a.Items, func(i triage.Item) string { return fmt.Sprint(i.ID, i.Dismissed) }))
	if outline == n.outline && f.Sample.At.Sub(n.at).Abs() < adviceEvery {
		return nil
	}
	n.at, n.outline = f.Sample.At, outline
	return a
}
