package drill

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
)

const (
	// maxDigests is twice what a server keeps by default.
	maxDigests = 20_000
	// maxCandidates of the statements that ran during one refill are followed: the rarest.
	maxCandidates = 64
)

// digestCounts is how often each statement has run, by its digest, on all the servers together.
type digestCounts struct {
	at   time.Time
	runs map[string]float64
}

// candidate is a SELECT that ran while one request refilled a key, and so may be the rebuild's own.
type candidate struct {
	digest, shape string
	lone, calm    window // its runs, as reads: during that refill, and before it
}

// eachDigest reads the digests named, or all. It reports whether every server could be read.
func (m *meter) eachDigest(ctx context.Context, query string, only []string, use func(stats.Digest)) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	query += " WHERE DIGEST IS NOT NULL"
	if len(only) > 0 {
		query += " AND DIGEST IN (?" + strings.Repeat(",?", len(only)-1) + ")"
	}
	args := append(lists.Map(only, func(digest string) any { return digest }), maxDigests)
	for _, db := range m.databases {
		if stats.EachDigest(ctx, db, query+" LIMIT ?", args, use) != nil {
			return false
		}
		db.CountSelect()
	}
	return true
}

// countDigests has no runs if a server withholds them.
func (m *meter) countDigests(ctx context.Context, only []string) digestCounts {
	runs := map[string]float64{}
	add := func(d stats.Digest) { runs[string(d.ID())] += float64(d.Calls().N) }
	if !m.eachDigest(ctx, stats.DigestCounts, only, add) {
		runs = nil
	}
	return digestCounts{time.Now(), runs}
}

// until gives one statement's runs as the reads of a window.
func (from digestCounts) until(to digestCounts, digest string) window {
	return window{seconds: to.at.Sub(from.at).Seconds(), reads: to.runs[digest] - from.runs[digest]}
}

// candidates lists the SELECTs that ran between two counts. The calm count was taken well before them.
func (m *meter) candidates(ctx context.Context, calm, before, after digestCounts) []candidate {
	if calm.runs == nil || before.runs == nil {
		return nil
	}
	ran := slices.DeleteFunc(slices.Sorted(maps.Keys(after.runs)), func(digest string) bool { return after.runs[digest] <= before.runs[digest] })
	if len(ran) == 0 {
		return nil
	}
	slices.SortStableFunc(ran, func(a, b string) int { return cmp.Compare(calm.until(before, a).reads, calm.until(before, b).reads) })
	found := map[string]candidate{}
	m.eachDigest(ctx, stats.DigestTexts, lists.First(ran, maxCandidates), func(d stats.Digest) {
		digest := string(d.ID())
		if statement := sqltext.Parse(string(d.Text())); readsRows(statement) {
			found[digest] = candidate{digest, statement.Shape, before.until(after, digest), calm.until(before, digest)}
		}
	})
	return slices.SortedFunc(maps.Values(found), func(a, b candidate) int { return cmp.Compare(a.shape, b.shape) })
}

// readsRows leaves out what drivers and monitors send. A long statement may be cut off before its table.
func readsRows(s sqltext.SQL) bool {
	const cutOff = 256
	shape := strings.ToLower(s.Shape)
	return s.Select && (s.Table != "" || len(shape) > cutOff) && !strings.Contains(shape, "performance_schema") && !strings.Contains(shape, "information_schema")
}
