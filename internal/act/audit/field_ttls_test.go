package audit

import (
	"fmt"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestHashFieldsWithTTLs(t *testing.T) {
	t.Parallel()
	cache, ctx := bedtest.Redis(t), t.Context()
	admin := bedtest.Client(t, cache)
	must(t, admin.ACLSetUser(ctx, "few", "on", ">pw", "~*", "+info", "+ping", "+scan", "+pttl", "+type").Err())
	hashes := []string{"lock:product:1"}
	for id := range 120 {
		hashes = append(hashes, fmt.Sprint("product:", id))
	}
	each := func(command string, args ...any) error {
		_, err := admin.Pipelined(ctx, func(pipe redis.Pipeliner) error {
			for _, key := range hashes {
				pipe.Do(ctx, append([]any{command, key}, args...)...)
			}
			return nil
		})
		return err
	}
	a := direct(t, "redis://few:pw@"+cache.Addr, "", config.Cache{Key: "product:{id}"})
	a.seen.survey = &triage.Survey{Keys: 120, Families: []triage.Family{{Pattern: "product:*", Example: "product:1", Type: "hash", Keys: 120, Sampled: 120, NoTTL: 1}}}

	must(t, each("hset", "name", "lamp", "price", "7"))
	want(t, a.noTTL(ctx), Fail, "stale for ever")
	want(t, a.locks(ctx), Warn, "held for ever")

	err := each("hexpire", 3600, "fields", 1, "name")
	if redis.HasErrorPrefix(err, "unknown command") {
		return // Before Redis 7.4 no field has a TTL.
	}
	must(t, err)
	forbidden := a.noTTL(ctx)
	want(t, forbidden, NotCheckable, "+hrandfield +hpttl")
	want(t, a.locks(ctx), NotCheckable, "+hrandfield +hpttl")
	applyACL(t, admin, forbidden[0])
	want(t, a.noTTL(ctx), Fail, "stale for ever")

	must(t, each("hexpire", 3600, "fields", 1, "price"))
	want(t, a.noTTL(ctx), Pass, "has TTLs")
	want(t, a.locks(ctx), Pass, "1 was found")
}
