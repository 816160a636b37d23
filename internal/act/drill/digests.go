package drill

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
)

const (
	digestTable = " FROM performance_schema.events_statements_summary_by_digest"
	// maxDigests is twice what a server keeps by default.
	maxDigests = 20_000
	// maxSuspects of the statements that ran during one refill are followed: the rarest.
	maxSuspects = 64
)

// digestCounts is how often each statement has run, by its digest, on all the servers together.
type digestCounts struct {
	at   time.Time
	runs map[string]float64
}

// suspect is a SELECT that ran while one request refilled a key, and so may be the rebuild's own.
type suspect struct {
	digest, shape string
	lone, calm    window // its runs, as reads: during that refill, and before it
}

// eachDigest reads the digests named, or all. It reports whether every server could be read.
func (m *meter) eachDigest(ctx context.Context, column string, only []string, use func(digest string, value sql.NullString)) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	query, args := "SELECT DIGEST, "+column+digestTable+" WHERE DIGEST IS NOT NULL", []any{}
	if len(only) > 0 {
		query += " AND DIGEST IN (?" + strings.Repeat(",?", len(only)-1) + ")"
		for _, digest := range only {
			args = append(args, digest)
		}
	}
	read := func(db database) bool {
		rows, err := db.QueryContext(ctx, query+" LIMIT ?", append(args, maxDigests)...)
		if err != nil {
			return false
		}
		defer rows.Close()
		db.CountSelect()
		for rows.Next() {
			var digest string
			var value sql.NullString
			if rows.Scan(&digest, &value) != nil {
				return false
			}
			use(digest, value)
		}
		return rows.Err() == nil
	}
	return !slices.ContainsFunc(m.databases, func(db database) bool { return !read(db) })
}

// countDigests has no runs if a server withholds them.
func (m *meter) countDigests(ctx context.Context, only []string) digestCounts {
	runs := map[string]float64{}
	if !m.eachDigest(ctx, "COUNT_STAR", only, func(digest string, count sql.NullString) {
		n, _ := strconv.ParseFloat(count.String, 64)
		runs[digest] += n
	}) {
		runs = nil
	}
	return digestCounts{time.Now(), runs}
}

// until gives one statement's runs as the reads of a window.
func (from digestCounts) until(to digestCounts, digest string) window {
	return window{seconds: to.at.Sub(from.at).Seconds(), reads: to.runs[digest] - from.runs[digest]}
}

// suspects lists the SELECTs that ran between two counts. The calm count was taken well before them.
func (m *meter) suspects(ctx context.Context, calm, before, after digestCounts) []suspect {
	if calm.runs == nil || before.runs == nil {
		return nil
	}
	ran := slices.DeleteFunc(slices.Sorted(maps.Keys(after.runs)), func(digest string) bool { return after.runs[digest] <= before.runs[digest] })
	if len(ran) == 0 {
		return nil
	}
	slices.SortStableFunc(ran, func(a, b string) int { return cmp.Compare(calm.until(before, a).reads, calm.until(before, b).reads) })
	found := map[string]suspect{}
	m.eachDigest(ctx, "DIGEST_TEXT", ran[:min(len(ran), maxSuspects)], func(digest string, text sql.NullString) {
		if statement := sqltext.Parse(text.String); readsRows(statement) {
			found[digest] = suspect{digest, statement.Shape, before.until(after, digest), calm.until(before, digest)}
		}
	})
	return slices.SortedFunc(maps.Values(found), func(a, b suspect) int { return cmp.Compare(a.shape, b.shape) })
}

// readsRows leaves out what drivers and monitors send. A long statement may be cut off before its table.
func readsRows(s sqltext.SQL) bool {
	const cutOff = 256
	shape := strings.ToLower(s.Shape)
	return s.Select && (s.Table != "" || len(shape) > cutOff) && !strings.Contains(shape, "performance_schema") && !strings.Contains(shape, "information_schema")
}
