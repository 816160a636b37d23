package play

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

const queueWorkers = 3

// queue has a few jobs a second pushed, and workers that read a row for each. Its job is a burst of them.
// take waits a little for one, and reports whether it came.
func (n *neighbour) queue(push func(context.Context), take func(context.Context) (bool, error)) job {
	s := n.stage
	n.createView("id, customer, total")
	n.stream(between(n.random, 1, 4), func(*source) request { return push })
	work := func() {
		for row := 0; s.ctx.Err() == nil; row = (row + 37) % orders {
			taken, err := take(s.ctx)
			if taken {
				n.query(s.ctx, "SELECT customer, total FROM "+n.table+" WHERE id = ?", 1+row)
			} else if !errors.Is(err, redis.Nil) {
				s.sleep(500 * time.Millisecond)
			}
		}
	}
	for range queueWorkers {
		s.running.Go(work)
	}
	return func(size int) {
		target := n.done.Load() + int64(size)
		n.pace(size, 2*time.Second, func(ctx context.Context, _ int) { push(ctx) })
		s.await(3*time.Second, func() bool { return n.done.Load() >= target })
	}
}

// listQueue's list vanishes whenever it is empty. Before each job a worker looks for an order to restart, which never comes.
func listQueue(n *neighbour) job {
	list, restart, heartbeat := n.key(pick(n.random, "default", "mail", "low")), n.key("restart"), n.key("worker:1")
	return n.queue(
		func(ctx context.Context) { n.cache.LPush(ctx, list, "job") },
		func(ctx context.Context) (bool, error) {
			n.cache.Get(ctx, restart)
			n.cache.Set(ctx, heartbeat, "alive", time.Minute)
			err := n.cache.BRPop(ctx, time.Second, list).Err()
			return err == nil, err
		})
}

func streamQueue(n *neighbour) job {
	const group = "workers"
	stream := n.key(pick(n.random, "orders", "async", "outbox"))
	return n.queue(
		func(ctx context.Context) {
			n.cache.XAdd(ctx, &redis.XAddArgs{Stream: stream, MaxLen: 2000, Approx: true, Values: []string{"body", "job"}})
		},
		func(ctx context.Context) (bool, error) {
			read, err := n.cache.XReadGroup(ctx, &redis.XReadGroupArgs{
				Group: group, Consumer: "one", Streams: []string{stream, ">"}, Count: 1, Block: time.Second,
			}).Result()
			if redis.HasErrorPrefix(err, "NOGROUP") {
				n.cache.XGroupCreateMkStream(ctx, stream, group, "0")
			}
			if err != nil {
				return false, err
			}
			return true, n.cache.XAck(ctx, stream, group, read[0].Messages[0].ID).Err()
		})
}
