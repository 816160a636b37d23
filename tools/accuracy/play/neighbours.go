package play

import (
	"context"
	"database/sql"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

// NeighbourKind names a kind of other work on the two servers.
type NeighbourKind string

// The kinds.
const (
	Sessions      NeighbourKind = "sessions"
	RateLimiter   NeighbourKind = "rate-limiter"
	ListQueue     NeighbourKind = "list-queue"
	StreamQueue   NeighbourKind = "stream-queue"
	Cron          NeighbourKind = "cron"
	Import        NeighbourKind = "import"
	Backup        NeighbourKind = "backup"
	Report        NeighbourKind = "report"
	Monitor       NeighbourKind = "monitor"
	SecondApp     NeighbourKind = "second-app"
	RollingDeploy NeighbourKind = "rolling-deploy"
)

// job is what a neighbour does now and then, beyond its steady work. It returns when that is done.
type job func(size int)

type neighbourRow struct {
	kind NeighbourKind
	// start begins the steady work, and returns the job if there is one.
	start func(*neighbour) job
	// size is the usual one of a job.
	size int
	// hits says that its steady work finds keys in Redis.
	hits bool
	// A seed draws one of the names for its keys, and one for its table.
	keys, tables []string
}

var neighbourRows = []neighbourRow{
	{Sessions, sessions, 0, true, []string{"spring:session:", "PHPREDIS_SESSION:", "sess:", "auth_", "visitor/"}, nil},
	{RateLimiter, rateLimiter, 0, false, []string{"rate:", "throttle:", "rack::attack:", "hits/"}, nil},
	{ListQueue, listQueue, 150, false, []string{"queue:", "queues:", "resque:queue:", "celery_", "todo/"}, []string{"recipients", "invoices", "uploads"}},
	{StreamQueue, streamQueue, 150, false, []string{"events:", "messenger_", "bus.", "stream:"}, []string{"payments", "parcels", "tickets"}},
	{Cron, cron, 300, false, []string{"price:", "stock_level:", "rank_"}, []string{"prices", "stock_levels", "rankings"}},
	{Import, importer, 200, false, nil, []string{"suppliers", "subscribers", "feed_items"}},
	{Backup, backup, 3, false, nil, []string{"archive", "ledger", "history"}},
	{Report, report, 2, false, nil, []string{"turnover", "cohorts", "monthly_totals"}},
	{Monitor, otherMonitor, 60, false, nil, []string{"failed_jobs", "dead_letters", "overdue"}},
	{SecondApp, secondApp, 0, true, []string{"social:", "community_", "feed.v3."}, []string{"likes", "follows", "bookmarks"}},
	{RollingDeploy, rollingDeploy, 4, false, []string{"conf:", "flags_", "api/"}, []string{"settings", "feature_flags", "tenants"}},
}

// NeighbourKinds lists the kinds.
func NeighbourKinds() (kinds []NeighbourKind) {
	for _, row := range neighbourRows {
		kinds = append(kinds, row.kind)
	}
	return kinds
}

// neighbourSource is a kind's own in a run, so that leaving one kind out changes no other.
func neighbourSource(run score.Truth, kind NeighbourKind, purpose string) *source {
	return rand.New(rand.NewPCG(run.Seed, xxhash.Sum64String(run.Name()+string(kind)+purpose)))
}

// drawNeighbours chooses about three in five of the kinds that may play, and never none.
func (r Run) drawNeighbours(p *profile) (kinds []NeighbourKind) {
	var last []NeighbourKind
	for _, row := range neighbourRows {
		if slices.Contains(r.Without, row.kind) || row.hits && p.fewHits {
			continue
		}
		last = []NeighbourKind{row.kind}
		if p.crowded || row.kind == r.Case.Stars || chance(neighbourSource(r.truth(), row.kind, "presence"), 0.6) {
			kinds = append(kinds, row.kind)
		}
	}
	if len(kinds) == 0 {
		return last
	}
	return kinds
}

// neighbour is one at work. It has connections of its own, and ignores the errors that a fault causes it.
type neighbour struct {
	stage  *stage
	random *source // for its start, and then for its jobs
	// starring says that the case is about it: its steady work is heavier, and the case starts its jobs.
	starring      bool
	prefix, table string
	cache         *redis.Client
	db            *sql.DB
	job           job
	// done counts its statements that MySQL has answered.
	done  atomic.Int64
	truth score.Neighbour
}

func (s *stage) startNeighbours(star NeighbourKind) {
	for _, row := range neighbourRows {
		if !slices.Contains(s.profile.neighbours, row.kind) {
			continue
		}
		r := neighbourSource(s.truth, row.kind, "work")
		n := &neighbour{
			stage: s, random: r, starring: row.kind == star, cache: s.otherClient(queueWorkers + 2), db: s.textPool(queueWorkers),
			truth: score.Neighbour{Kind: string(row.kind)},
		}
		if row.keys != nil {
			n.prefix = pick(r, row.keys...)
		}
		if row.tables != nil {
			n.table = pick(r, row.tables...)
			n.truth.Tables = []string{n.table, "orders"}
		}
		n.job = row.start(n)
		s.neighbours = append(s.neighbours, n)
		if n.job != nil {
			n.truth.Most = triage.Load
		}
		if n.starring {
			s.star = n
		} else if n.job != nil {
			s.running.Go(func() { n.workNowAndThen(row.size) })
		}
	}
}

// workNowAndThen has a period far shorter than a real job's, so that most runs meet the job.
func (n *neighbour) workNowAndThen(size int) {
	s, period := n.stage, between(n.random, 45, 90)
	for s.sleep(seconds(between(n.random, 0, period))); s.ctx.Err() == nil; s.sleep(seconds(period)) {
		n.work(size/2 + n.random.IntN(size) + 1)
	}
}

func (n *neighbour) work(size int) {
	from := time.Now()
	n.job(size)
	n.truth.Jobs = append(n.truth.Jobs, score.Span{From: from, Until: time.Now()})
}

// pace takes so many steps, one after another, spread over a time.
func (n *neighbour) pace(steps int, over time.Duration, step func(ctx context.Context, i int)) {
	s, start := n.stage, time.Now()
	for i := 0; i < steps && s.ctx.Err() == nil; i++ {
		if ahead := time.Until(start.Add(over * time.Duration(i) / time.Duration(steps))); ahead > tick {
			s.sleep(ahead)
		}
		step(s.ctx, i)
	}
}

func (n *neighbour) stream(perSecond float64, next func(*source) request) {
	n.stage.streamFrom(n.random, steady(perSecond), next)
}

func (n *neighbour) query(ctx context.Context, statement string, args ...any) {
	if _, err := n.db.ExecContext(ctx, statement, args...); err == nil {
		n.done.Add(1)
	}
}

// key returns a name under its prefix, and notes it as the example of a family.
func (n *neighbour) key(rest string) string {
	n.truth.Keys = append(n.truth.Keys, score.Bytes(n.prefix+rest))
	return n.prefix + rest
}

// createView gives it a table with the orders' rows, at no cost.
func (n *neighbour) createView(columns string) {
	n.stage.exec("CREATE OR REPLACE ALGORITHM = MERGE VIEW office." + n.table + " AS SELECT " + columns + " FROM office.orders")
}

// createTable gives it an empty table.
func (n *neighbour) createTable() {
	n.stage.exec("DROP TABLE IF EXISTS office." + n.table + "; CREATE TABLE office." + n.table + " (id INT PRIMARY KEY, owner INT NOT NULL)")
}

// starJob is a case in which a neighbour's job comes again and again, each time at a size.
func starJob(size int) func(*stage) {
	return func(s *stage) {
		for ; s.going(3 * time.Second); s.sleep(3 * time.Second) {
			before := s.star.done.Load()
			s.star.work(size)
			if done := s.star.done.Load() - before; done < int64(size)*9/10 {
				s.void("a job of %d sent only %d statements", size, done)
			}
		}
		if len(s.star.truth.Jobs) == 0 {
			s.void("no job was run")
		}
	}
}

// starSteady is a case in which a neighbour only does its steady work.
func starSteady(s *stage) {
	before := s.star.done.Load()
	s.hold()
	if rate := float64(s.star.done.Load()-before) / s.profile.length.Seconds(); rate < starRate/2 {
		s.void("the neighbour sent only %.0f statements/s", rate)
	}
}
