package stats

import (
	"context"
	"database/sql"
)

// The queries of the statement digests. Each sends more than the one before, and takes a WHERE clause.
const (
	DigestCounts   = digestColumns + digestTable
	DigestTexts    = digestColumns + ", DIGEST_TEXT" + digestTable
	DigestExamples = digestColumns + ", DIGEST_TEXT, QUERY_SAMPLE_TEXT" + digestTable // from MySQL 8

	digestColumns = "SELECT COUNT_STAR, SUM_ROWS_SENT, SUM_TIMER_WAIT, SCHEMA_NAME, DIGEST"
	digestTable   = " FROM performance_schema.events_statements_summary_by_digest"
)

// Digest is a row of one of those queries.
type Digest []sql.RawBytes

// EachDigest sends one of those queries. A row is good until use returns.
func EachDigest(ctx context.Context, db Querier, query string, args []any, use func(Digest)) error {
	return ask(ctx, db, query, nil, func(cells []sql.RawBytes) { use(cells) }, args...)
}

// DigestOf takes a row that was read as text.
func DigestOf(row []sql.NullString) Digest { return cellsOf(row) }

func (d Digest) Calls() Counter { return ParseCounter(d[0]) }

func (d Digest) Schema() []byte { return d[3] }

// ID is empty in the row that counts what the table has no room for.
func (d Digest) ID() []byte { return d[4] }

func (d Digest) Text() []byte { return d[5] }

func (d Digest) Example() []byte { return d[6] }
