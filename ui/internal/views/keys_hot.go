package views

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// captureStays is how long a capture is on show. After that it would hide what the server itself says now.
const captureStays = 5 * time.Minute

// barsFrom is the width from which a bar takes no room from the keys' names.
const barsFrom = 90

// hotKey is a key that is used often, with what any source knows of it.
type hotKey struct {
	triage.HotKey
	reads, writes   triage.Value // a second
	absent, lasting bool         // lasting is without a TTL
	rebuild         time.Duration
}

// hotKeys is also where the view offers sampled commands, and says why they are missing.
func hotKeys(s *pane.Scene, w int) []grid.Line {
	heard, words := heardKeys(s)
	// On a small site the busiest keys are its visitors' sessions, which no stampede can befall.
	keys := slices.DeleteFunc(withRanked(heard, s.Detail.Hot), func(k hotKey) bool { return isSession(s, k.Key) })
	keys = lists.First(keys, longList(s))
	foot := hotKeysFoot(s, w)
	if len(keys) == 0 && len(foot) == 0 && !s.Sample.Sampling {
		return nil
	}
	var most float64
	for _, k := range keys {
		most = max(most, k.reads.V)
	}
	columns, rows := knownColumns(s, keys, []column[hotKey]{
		{keyColumn(s), func(s *pane.Scene, k hotKey) grid.Line { return grid.Plain(listedKey(s, k.Key)) }},
		{grid.Numbers(s.T("screen.col.reads")), func(_ *pane.Scene, k hotKey) grid.Line { return figure(k.reads, text.Rate) }},
		{grid.Numbers(s.T("screen.col.writes")), func(_ *pane.Scene, k hotKey) grid.Line { return figure(k.writes, text.Rate) }},
		{grid.Numbers(s.T("screen.col.expires")), hotKeyExpiry},
		{grid.Numbers(s.T("screen.col.rebuilt-in")), func(s *pane.Scene, k hotKey) grid.Line { return knownDuration(s, k.rebuild) }},
		{grid.Numbers(s.T("screen.col.share")), func(_ *pane.Scene, k hotKey) grid.Line { return figure(k.Share, text.Percent) }},
		{grid.Numbers(s.T("screen.col.size")), func(_ *pane.Scene, k hotKey) grid.Line { return pane.Size(k.Bytes) }},
		{grid.Numbers("OBJECT FREQ"), func(_ *pane.Scene, k hotKey) grid.Line { return figure(k.Freq, text.Number) }},
		{grid.Column{}, func(s *pane.Scene, k hotKey) grid.Line {
			switch {
			case most <= 0 || w < barsFrom:
				return nil
			case !k.reads.OK:
				return grid.Space(1)
			}
			return s.Meter(k.reads.V/most, 12, themes.Curve)
		}},
	})
	words.Title = s.T("screen.keys.hot")
	return append(s.Listing(w, words, columns, rows), foot...)
}

// heardKeys are those of the sampled commands, or else those of a recent capture.
func heardKeys(s *pane.Scene) (keys []hotKey, words pane.Caption) {
	if s.Sample.Sampling {
		words = pane.Caption{Evidence: triage.EvidenceCommands, IfEmpty: s.T("screen.unread")}
	}
	if c := s.Detail.Commands; c != nil {
		words.Remark, words.IfEmpty = sampledRemark(s, c), s.T("screen.sampling.none")
		return lists.Map(c.Hot, func(k triage.ReadKey) hotKey {
			return hotKey{
				HotKey: triage.HotKey{Key: k.Key, Expires: k.Expires}, reads: triage.Of(k.Reads), rebuild: k.Rebuild,
				absent: k.Absent, lasting: !k.Checked.IsZero() && k.Expires.IsZero(),
			}
		}), words
	}
	c := &s.Capture.Result
	if c.At.IsZero() || s.At.Sub(c.At).Abs() > captureStays {
		return nil, words
	}
	words.Remark, words.IfEmpty = s.T("screen.capture.saw", triage.Count(c.Commands), triage.Duration(c.Span), triage.Clock(c.At)), s.T("screen.capture.none")
	if c.Skipped > 0 {
		words.Remark = s.T("screen.capture.skipped", triage.Name(words.Remark), triage.Count(c.Skipped))
	}
	return lists.Map(c.Keys, func(k triage.CapturedKey) hotKey {
		return hotKey{
			HotKey: triage.HotKey{Key: k.Key, Expires: k.Expires},
			reads:  triage.Of(float64(k.Reads) / c.Span.Seconds()), writes: triage.Of(float64(k.Writes) / c.Span.Seconds()),
		}
	}), words
}

// withRanked adds the server's own ranking to the keys that were heard.
func withRanked(keys []hotKey, ranked []triage.HotKey) []hotKey {
	for _, r := range ranked {
		i := slices.IndexFunc(keys, func(k hotKey) bool { return k.Key == r.Key })
		if i < 0 {
			keys = append(keys, hotKey{HotKey: r})
			continue
		}
		k := &keys[i]
		k.Share, k.Freq, k.Bytes = r.Share, r.Freq, r.Bytes
		k.Expires = cmp.Or(k.Expires, r.Expires)
	}
	return keys
}

func hotKeyExpiry(s *pane.Scene, k hotKey) grid.Line {
	if k.absent {
		// A flag or a queue is absent most of the time, and nothing is wrong.
		role := themes.Muted
		if family, _ := s.Detail.Patterns.Of(k.Key); s.Detail.Commands.RoleOf(family) == triage.RoleCache {
			role = themes.Caution
		}
		return grid.Styled(role, s.T("screen.keys.missing"))
	}
	switch {
	case k.lasting:
		return grid.Muted(s.T("screen.keys.lasting"))
	case k.Expires.IsZero():
		return nil
	}
	return s.Countdown(k.Expires)
}

// hotKeysFoot says how a capture is going, and what the keys would bring.
func hotKeysFoot(s *pane.Scene, w int) []grid.Line {
	switch {
	case !s.HasControls || s.Sample.Sampling || s.InPast():
		return nil
	case s.Capture.Running:
		return grid.Styled(themes.Caution, s.T("screen.capture.running")).Wrap(w)
	case s.Capture.Err != nil:
		return grid.Styled(themes.Caution, s.T("screen.capture.failed", whyNot(s.Capture.Err))).Wrap(w)
	}
	return slices.Concat(pane.Hint("L", s.T("screen.sampling.offer")).Wrap(w), pane.Hint("M", s.T("screen.capture.offer")).Wrap(w))
}

func whyNot(err error) triage.Arg {
	if refusal, ok := errors.AsType[triage.Refusal](err); ok {
		return triage.Sub(refusal.Why)
	}
	return triage.ErrorText(err)
}
