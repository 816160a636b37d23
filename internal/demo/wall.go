package demo

import (
	"cmp"
	"errors"
	"iter"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// WallArgument is what `cachetriage demo` takes, in place of a scenario, to show the wall.
const WallArgument = "wall"

// Excerpt is one stack of the demo's wall: the recording from Start, and then From to To over and over.
type Excerpt struct {
	Name            string
	From, Start, To time.Time
}

// Wall picks three stacks out of the recording's frames: one in a breakdown, one with a warning, and one that stays healthy.
func Wall(frames iter.Seq2[triage.Frame, error]) ([]Excerpt, error) {
	shop, blog, accounts := Excerpt{Name: "shop"}, Excerpt{Name: "blog"}, Excerpt{Name: "accounts"}
	var first, last time.Time
	var anyFault bool
	for f, err := range frames {
		if err != nil {
			return nil, err
		}
		last = f.Sample.At
		if first.IsZero() {
			first = last
		}
		anyFault = anyFault || len(f.Verdict.Findings) > 0
		switch v := f.Verdict; {
		case v.State == triage.Healthy && !anyFault:
			accounts.Start, accounts.To = cmp.Or(accounts.Start, last), last
		case v.State == triage.Incident && shop.Start.IsZero() && len(v.Findings) > 0 && v.Findings[0].Kind == triage.Breakdown:
			shop.Start = last
		case v.State == triage.Warning && blog.Start.IsZero():
			blog.Start = last
		}
	}
	if shop.Start.IsZero() || blog.Start.IsZero() || accounts.Start.IsZero() {
		return nil, errors.New("the demo's recording lacks a breakdown, a warning or a calm stretch")
	}
	accounts.From = accounts.Start
	shop.From, shop.To, blog.From, blog.To = first, last, first, last
	return []Excerpt{accounts, blog, shop}, nil
}
