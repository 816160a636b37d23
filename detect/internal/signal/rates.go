package signal

import (
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Statements returns each statement's mean rates, and the seconds for which the server gave any.
func (w Window) Statements() (list []triage.Statement, seconds float64) {
	places := map[string]int{}
	for _, r := range w {
		counted := r.Detail.Statements
		if counted == nil {
			continue
		}
		span := counted.Span.Seconds()
		seconds += span
		for i, s := range counted.List {
			at, seen := places[s.Shape]
			if !seen {
				at, places[s.Shape] = len(list), len(list)
				list = append(slices.Grow(list, len(counted.List)-i), triage.Statement{})
			}
			s.Calls, s.Rows = list[at].Calls+s.Calls*span, list[at].Rows+s.Rows*span
			list[at] = s
		}
	}
	for i := range list {
		list[i].Calls, list[i].Rows = list[i].Calls/seconds, list[i].Rows/seconds
	}
	return list, seconds
}

// IsRead reports whether a shape is that of a query.
func IsRead(shape string) bool {
	shape = strings.TrimLeft(shape, "(")
	return strings.HasPrefix(shape, "SELECT") || strings.HasPrefix(shape, "WITH")
}

// deriveWrites works out what the key events and the errors say of the writes to Redis.
func (r *Reading) deriveWrites() {
	var failed float64
	for _, n := range r.Nodes {
		if n.WriteErrors != nil {
			failed += n.WriteErrors.Rate
		}
	}
	if fills := &r.Values[Fills]; fills.OK { // a call that fails is counted as a call
		r.Values[FailedWrites], fills.V = triage.Of(failed), max(0, fills.V-failed)
	}
	writes := r.Detail.Writes
	if writes == nil {
		return
	}
	const busiest = 3 // further down are the sessions, whose number varies too much
	var written, repeats int
	for _, f := range writes.Families {
		written += f.Distinct
	}
	for _, k := range writes.Top[:min(len(writes.Top), busiest)] {
		repeats += k.Events - 1
	}
	r.Values[Written], r.Values[Repeats] = triage.Of(float64(written)/writes.Span.Seconds()), triage.Of(float64(repeats)/writes.Span.Seconds())
}

// deriveUnlisted takes the digests out of the server's totals, so that the rows of a backup do not hide the reads that find none.
func (r *Reading) deriveUnlisted(noDigests bool) {
	reads, rows := r.Values[Reads], r.Values[RowsSent]
	if listed := r.Detail.Statements; listed != nil && (listed.Span-r.Span).Abs() < r.Span/2 {
		for _, s := range listed.List {
			if IsRead(s.Shape) {
				reads.V, rows.V = reads.V-s.Calls, rows.V-s.Rows
			}
		}
	} else if !noDigests {
		return
	}
	r.Values[Unlisted], r.Values[Unsent] = reads, reads.Minus(rows)
}

// FamilyRates are one family's events a second. Each is unknown if nobody listened for it.
type FamilyRates struct {
	Pattern, Example string
	Written          triage.Value // distinct keys that changed
	Missed           triage.Value
}

// Families returns the rates of each family that had an event, by the newest reading's patterns.
func (w Window) Families() (list []FamilyRates) {
	if len(w) == 0 {
		return nil
	}
	patterns := w.Newest().Detail.Patterns
	of := func(example string) *FamilyRates {
		pattern, _ := patterns.Of(example)
		at := slices.IndexFunc(list, func(f FamilyRates) bool { return f.Pattern == pattern })
		if at < 0 {
			at, list = len(list), append(list, FamilyRates{Pattern: pattern, Example: example})
		}
		return &list[at]
	}
	var writeSpan, missSpan time.Duration
	for _, r := range w {
		if writes := r.Detail.Writes; writes != nil {
			writeSpan += writes.Span
			for _, f := range writes.Families {
				of(f.Example).Written.V += float64(f.Distinct)
			}
		}
		if misses := r.Detail.Misses; misses != nil {
			missSpan += misses.Span
			for _, f := range misses.Families {
				if len(f.Examples) > 0 {
					of(f.Examples[0]).Missed.V += float64(f.Misses)
				}
			}
		}
	}
	for i := range list {
		f := &list[i]
		f.Written, f.Missed = triage.Of(f.Written.V/writeSpan.Seconds()), triage.Of(f.Missed.V/missSpan.Seconds())
	}
	return list
}

// Patterns returns the latest families that were learned.
func (w Window) Patterns() keyname.Set {
	for _, r := range slices.Backward(w) {
		if r.Detail.Patterns != nil {
			return r.Detail.Patterns
		}
	}
	return nil
}
