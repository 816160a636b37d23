package main

import (
	"cmp"
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// The other writes come in small batches, as from many clients, so that Redis sends a message for each batch.
	otherBatch = 10
	otherKeys  = 5000
	// otherTTL clears those keys away once they are no longer written.
	otherTTL = 5 * time.Second
)

// measureMissEvents counts both what publishing them costs Redis, and what the watcher does.
func (s *site) measureMissEvents(ctx context.Context, r *results) (err error) {
	publish := func(flags string) error { return s.client.ConfigSet(ctx, "notify-keyspace-events", flags).Err() }
	r.redisExtraWithMisses, err = s.settledRedisCPU(ctx, func() error { return publish("Emxe") })
	return cmp.Or(err, publish(""))
}

// measureBusyRedis adds more writes than the budget for key events pays for.
func (s *site) measureBusyRedis(ctx context.Context, r *results) (err error) {
	writing, stop := context.WithCancel(ctx)
	var writer sync.WaitGroup
	writer.Go(func() { s.writeSteadily(writing) })
	defer writer.Wait()
	defer stop()
	r.redisExtraWhenBusy, err = s.settledRedisCPU(ctx, func() error { return nil })
	return err
}

// settledRedisCPU is what one watcher adds to Redis's CPU once it has spent the budget that it starts with.
func (s *site) settledRedisCPU(ctx context.Context, beforeWatching func() error) (estimate, error) {
	without := make([]turn, s.rounds)
	for i := range without {
		var err error
		without[i], err = s.steadyTurn(ctx)
		if err != nil {
			return estimate{}, err
		}
	}
	if err := beforeWatching(); err != nil {
		return estimate{}, err
	}
	p, err := s.tool(ctx, nil, "watch")
	if err != nil {
		return estimate{}, err
	}
	defer p.stop()
	if err := pause(ctx, s.warm); err != nil {
		return estimate{}, err
	}
	var extra []float64
	for _, before := range without {
		with, err := s.steadyTurn(ctx)
		if err != nil {
			return estimate{}, err
		}
		extra = append(extra, with.redisCPUOver(before))
	}
	return estimateOf(extra), p.died()
}

// writeSteadily catches up after a delay, so that the rate holds on a busy machine.
func (s *site) writeSteadily(ctx context.Context) {
	began := time.Now()
	for sent := 0; pause(ctx, time.Until(began.Add(time.Duration(sent)*time.Second/time.Duration(s.otherWrites)))) == nil; sent += otherBatch {
		if _, err := s.client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
			for i := range otherBatch {
				pipe.Set(ctx, "seen:"+strconv.Itoa((sent+i)%otherKeys), "1", otherTTL)
			}
			return nil
		}); err == nil {
			s.writes.Add(otherBatch)
		}
	}
}
