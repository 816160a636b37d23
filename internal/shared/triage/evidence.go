package triage

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
)

// EvidenceRow says where a kind of evidence comes from, what it is called, and which parts of a Detail hold it.
type EvidenceRow struct {
	Evidence         Evidence
	From             Source
	PrimariesOnly    bool // replicas are not asked for it
	Optional         bool // most servers do not give it, so its absence is no fault
	English, Chinese string
	parts            []part
}

// EvidenceRows yields every kind of evidence, in the order to show them.
func EvidenceRows() iter.Seq[EvidenceRow] { return slices.Values(evidenceRows) }

// UsualEvidence lists the kinds that are not optional.
func UsualEvidence() (usual []Evidence) {
	for _, row := range evidenceRows {
		if !row.Optional {
			usual = append(usual, row.Evidence)
		}
	}
	return usual
}

// Row returns the evidence's row. That of a later release's evidence is empty.
func (e Evidence) Row() EvidenceRow {
	for _, row := range evidenceRows {
		if row.Evidence == e {
			return row
		}
	}
	return EvidenceRow{}
}

// Has reports whether the detail holds any of this evidence.
func (d *Detail) Has(e Evidence) bool {
	return slices.ContainsFunc(e.Row().parts, func(p part) bool { return p.present(d) })
}

// Empty reports whether the detail holds no evidence.
func (d *Detail) Empty() bool {
	return !slices.ContainsFunc(evidenceRows, func(row EvidenceRow) bool { return d.Has(row.Evidence) })
}

// Add takes in another node's evidence, and leaves that unchanged. Call Trim after the last.
func (d *Detail) Add(other *Detail) {
	for _, p := range parts {
		p.add(d, other)
	}
}

// Trim orders the lists that Add has joined, and cuts them to their limits.
func (d *Detail) Trim() {
	for _, p := range parts {
		p.trim(d)
	}
}

// RecentDetail is the evidence that is on show. The zero value is ready.
type RecentDetail struct {
	Detail Detail
	seenAt []time.Time // of each of parts
}

var noDetail Detail

// Keep takes in the next sample. It changes nothing that a copy of Detail can see.
func (r *RecentDetail) Keep(s *Sample) {
	fresh := cmp.Or(s.Detail, &noDetail)
	if s.Detail != nil {
		r.Detail.Patterns = fresh.Patterns
	}
	if r.seenAt == nil {
		r.seenAt = make([]time.Time, len(parts))
	}
	for i, p := range parts {
		if p.present(fresh) {
			r.seenAt[i] = s.At
		}
		lost := s.Lacks(p.evidence) || slices.ContainsFunc(s.Optional, func(g Gap) bool { return g.Evidence == p.evidence })
		stopped := p.evidence == EvidenceCommands && !s.Sampling
		p.keep(&r.Detail, fresh, lost || stopped, s.At.Sub(r.seenAt[i]).Abs())
	}
}

// Gather takes in the detail of a quiet sample, which may be nil, for Thinned to sum up.
func (d *Detail) Gather(fresh *Detail) {
	if fresh == nil {
		return
	}
	if fresh.Patterns != nil {
		d.Patterns = fresh.Patterns
	}
	for _, p := range parts {
		p.gather(d, fresh)
	}
}

// Thinned is what a quiet history keeps: the head of each list, rounded, and the patterns of the families listed.
func (d Detail) Thinned() *Detail {
	for _, p := range parts {
		p.thin(&d)
	}
	unlisted := func(p keyname.Pattern) bool {
		return !d.Writes.lists(p.Glob) && !d.Survey.lists(p.Glob) && !d.Commands.lists(p.Glob)
	}
	d.Patterns = slices.DeleteFunc(slices.Clone(d.Patterns), unlisted)
	return &d
}
