package play

import (
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// amongKeys adds so many keys that nobody reads. A script makes them, at a small part of the cost of commands.
func amongKeys(count int) func(*stage) {
	const batch, script = 20_000, `for n = ARGV[1], ARGV[1] + ARGV[2] - 1 do redis.call('SET', 'thumbnail:' .. n, 1) end return 0`
	return func(s *stage) {
		for n := 0; n < count; n += batch {
			s.check(s.cache.Eval(s.ctx, script, nil, n, batch).Err())
		}
	}
}

// deleteFamily takes every row's key with one DEL.
func deleteFamily(s *stage) {
	var keys []string
	for id := 1; id <= s.profile.ids; id++ {
		keys = append(keys, s.app.key(id))
	}
	onset := time.Now()
	if deleted := s.cache.Del(s.ctx, keys...).Val(); deleted < int64(len(keys))/2 {
		s.void("only %d of %d keys were there to delete", deleted, len(keys))
	}
	s.suffer(avalanche{cause: triage.Invalidation}, onset, s.restock)
}

// flushSlowly has so much to free that the slow log notes the client.
func flushSlowly(s *stage) {
	options := s.redis.Options()
	options.ClientName = pick(s.random, "deploy-hook", "cache-clear", "release-task")
	client := redis.NewClient(options)
	defer client.Close()
	onset := time.Now()
	s.check(client.Do(s.ctx, "flushall", "sync").Err())
	s.suffer(avalanche{cause: triage.Flush}, onset, s.restock)
	f := &s.truth.Faults[0]
	for _, entry := range s.cache.SlowLogGet(s.ctx, 128).Val() {
		if strings.EqualFold(entry.Args[0], "flushall") {
			f.Client = entry.ClientAddr
		}
	}
	if f.Client == "" {
		s.void("the flush is not in the slow log")
	}
}

// mostlyUncached has more reads pass the cache by than it could ever let through, so that its loss does not double them.
func mostlyUncached(p *profile, _ *source) {
	p.rate, p.background.outside = 40, 60
}

func harmlessFlush(s *stage) {
	flush(s)
	levels := s.meter.levels()
	usual := usualLevel(levels, s.onset)
	if extra := s.meter.reads(s.onset, s.until) - usual.reads; extra >= usual.reads+usual.otherReads {
		s.void("the flush doubled the reads")
	}
}

func onReplica(p *profile, _ *source) { p.replicated = true }

func flushOntoReplica(s *stage) {
	s.truth.UnwatchedReplica = true
	streams, err := s.sql.threads(s.ctx, "COMMAND = 'Binlog Dump'")
	s.check(err)
	if len(streams) == 0 {
		s.void("the primary has no replica")
	}
	flush(s)
}
