package session

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

// familiesWithin is longer than a quiet history goes without listing the families of keys.
const familiesWithin = 2 * time.Minute

// Cut writes the selection to a new recording, and returns the number of its polls. What was redacted stays so.
// Damage is an error, but leaves a file with all that could be read.
func (s Selection) Cut(ctx context.Context, cfg *config.Config, path string) (polls int, err error) {
	info := s.Info
	info.Redacted = info.Redacted || cfg.Redact
	w, err := record.Create(path, info) // which sifts again, since earlier releases stored more
	if err != nil {
		return 0, err
	}
	w.KnowCaches(configuredCaches(cfg))
	polls, damage, err := s.copyTo(ctx, w)
	err = errors.Join(err, w.Close())
	if err != nil || polls == 0 {
		_ = os.Remove(path)
		return 0, cmp.Or(err, damage, ErrEmptyPeriod)
	}
	return polls, damage
}

func (s Selection) copyTo(ctx context.Context, w *record.Writer) (polls int, damage, err error) {
	var families keyname.Set
	for f := range s.Outlines(s.From.Add(-familiesWithin), s.From) {
		families = withFamilies(&f, families)
	}
	for f, err := range s.Frames(s.From, s.To) {
		if err != nil {
			damage = cmp.Or(damage, err)
			continue
		}
		if polls == 0 || len(f.Verdict.Findings) > 0 || len(f.Events) > 0 || f.Sample.Detail != nil {
			families = withFamilies(&f, families)
		}
		if polls == 0 {
			f.Events = append(alreadyOpen(f), f.Events...)
		}
		if err := cmp.Or(ctx.Err(), w.Write(f)); err != nil {
			return polls, damage, err
		}
		polls++
	}
	return polls, damage, nil
}

// withFamilies gives a frame that lacks them the latest families, by which its keys are redacted, and returns the frame's.
func withFamilies(f *triage.Frame, latest keyname.Set) keyname.Set {
	if own := f.Sample.Patterns(); own != nil || latest == nil {
		return own
	}
	detail := *cmp.Or(f.Sample.Detail, &triage.Detail{})
	detail.Patterns, f.Sample.Detail = latest, &detail
	return latest
}

// alreadyOpen has an event for each finding that opened before this frame, so that the cut's timeline names it.
func alreadyOpen(f triage.Frame) (events []triage.Event) {
	for _, found := range f.Verdict.Findings {
		if !slices.ContainsFunc(f.Events, func(e triage.Event) bool { return e.Kind == triage.Opened && e.Finding == found.ID }) {
			text := triage.M("timeline.opened", triage.Sub(found.Title()), triage.Sub(found.Summary))
			events = append(events, triage.Event{At: f.Sample.At, Kind: triage.Opened, Finding: found.ID, Text: text})
		}
	}
	return events
}
