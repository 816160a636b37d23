package mitigate

import (
	"context"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// checkRoom refuses a node whose miss events watching would not listen to, for want of memory to buffer them.
// The account may not read keys, so what evictions would free is taken at its most: their share of all the memory in use.
func (n tracedNode) checkRoom(ctx context.Context) error {
	return n.use(ctx, func(ctx context.Context, client *redis.Client) error {
		info := client.InfoMap(ctx)
		if info.Err() != nil {
			return n.target.Explain(n.addr, info.Err())
		}
		limit, limitErr := strconv.ParseFloat(info.Item("Memory", "maxmemory"), 64)
		used, usedErr := strconv.ParseFloat(info.Item("Memory", "used_memory"), 64)
		switch {
		case info.Item("Replication", "role") == "slave", limitErr == nil && limit == 0: // neither evicts
			return nil
		case limitErr != nil || usedErr != nil:
			return triage.Refuse("cure.no.trace-room-unknown", triage.Name(n.addr))
		}
		free := max(0, limit-used)
		room := triage.EventsFreeShare * free
		if info.Item("Memory", "maxmemory_policy") != "noeviction" {
			room += triage.EventsEvictableShare * used
		}
		if room < triage.SubscriberCutOff {
			return triage.Refuse("cure.no.trace-room", triage.Name(n.addr), triage.Bytes(free), triage.Bytes(triage.SubscriberCutOff/triage.EventsFreeShare))
		}
		return nil
	})
}
