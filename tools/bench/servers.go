package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/watch/record"
)

// serverTime is time that the servers have spent on the watcher, in seconds or as a share of a core.
type serverTime struct {
	redisPolling, redisAll float64
	mysqlPolling, mysqlAll float64
}

// ownCommands are those of the shop and of this program. Any other is the watcher's: the survey's
// SCAN, PTTL and MEMORY USAGE, and the CLIENT TRACKING, SUBSCRIBE, WAIT and PING of each lease.
var ownCommands = []string{"get", "set", "del", "incr", "expire"}

// accounts is a reading of the servers' own books.
type accounts struct {
	redisPolling, redisAll float64 // seconds in commands
	// MySQL times statements by the wall clock, which on a busy machine counts waiting for a core.
	// So its threads' CPU is the measure, and the statements' times only divide that up.
	threads              map[int]time.Duration
	statements, evidence float64
}

// measureServers runs one watcher alone. What it records is replayed later.
func (s *site) measureServers(ctx context.Context, r *results) error {
	recording := filepath.Join(s.cache.Dir(), "watch.rec")
	p, err := s.tool(ctx, nil, "watch", "--record", recording)
	if err != nil {
		return err
	}
	defer p.stop()
	if err := pause(ctx, s.warm); err != nil {
		return err
	}
	before, err := s.readAccounts(ctx)
	began := time.Now()
	if err := cmp.Or(err, pause(ctx, s.measure), p.died()); err != nil {
		return err
	}
	seconds := time.Since(began).Seconds()
	after, err := s.readAccounts(ctx)
	if err != nil {
		return err
	}
	var mysql float64
	for thread, ran := range after.threads {
		mysql += (ran - before.threads[thread]).Seconds()
	}
	if mysql == 0 {
		return fmt.Errorf("the watcher did not poll %s", s.db.Flavor)
	}
	evidence := min((after.evidence-before.evidence)/(after.statements-before.statements), 1)
	r.servers = serverTime{
		redisPolling: (after.redisPolling - before.redisPolling) / seconds,
		redisAll:     (after.redisAll - before.redisAll) / seconds,
		mysqlPolling: mysql * (1 - evidence) / seconds,
		mysqlAll:     mysql / seconds,
	}
	s.frames, err = record.ReadFile(recording)
	r.gaps = gapsOf(s.frames)
	return err
}

func (s *site) readAccounts(ctx context.Context) (accounts, error) {
	a := accounts{threads: map[int]time.Duration{}}
	info, err := s.client.Info(ctx, "commandstats").Result()
	if err != nil {
		return a, err
	}
	a.redisPolling, a.redisAll = commandTime(info)

	// The evidence is whatever reads a table of statements, other than this very query.
	if err := s.db.Admin.QueryRowContext(ctx, `SELECT
		(SELECT COALESCE(SUM(SUM_TIMER_WAIT), 0) FROM performance_schema.events_statements_summary_by_user_by_event_name WHERE USER = ?),
		(SELECT COALESCE(SUM(SUM_TIMER_WAIT), 0) FROM performance_schema.events_statements_summary_by_digest
			WHERE DIGEST_TEXT LIKE '%\_statements\_%' AND DIGEST_TEXT NOT LIKE '%by\_user\_by%')`,
		watcherName).Scan(&a.statements, &a.evidence); err != nil {
		return a, err
	}
	rows, err := s.db.Admin.QueryContext(ctx, "SELECT THREAD_OS_ID FROM performance_schema.threads WHERE PROCESSLIST_USER = ?", watcherName)
	if err != nil {
		return a, err
	}
	defer rows.Close()
	for rows.Next() {
		var thread int
		if err := rows.Scan(&thread); err != nil {
			return a, err
		}
		a.threads[thread], err = threadTime(s.db.PID(), thread)
		if err != nil {
			return a, err
		}
	}
	return a, rows.Err()
}

// commandTime adds up the watcher's seconds in INFO commandstats.
func commandTime(info string) (polling, all float64) {
	for line := range strings.Lines(info) {
		name, counts, _ := strings.Cut(strings.TrimPrefix(line, "cmdstat_"), ":")
		var calls, micros int64
		if _, err := fmt.Sscanf(counts, "calls=%d,usec=%d", &calls, &micros); err != nil || slices.Contains(ownCommands, name) {
			continue
		}
		all += float64(micros) / 1e6
		if name == "info" {
			polling += float64(micros) / 1e6
		}
	}
	return polling, all
}
