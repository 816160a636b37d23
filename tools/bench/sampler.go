package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

// traffic is a steady flow of commands, of which one in twenty is a SET and the rest are GETs.
type traffic struct {
	name                 string
	perSecond, pipelined int
	valueSize            int
}

var traffics = []traffic{
	{"1,000 commands/s", 1000, 1, 200},
	{"50,000 commands/s", 50_000, 10, 200},
	{"1,000 commands/s with 100 KB values", 1000, 1, 100 << 10},
}

// samplerCost is what sampling adds to Redis's CPU, and the share of the time that it hears.
type samplerCost struct {
	traffic
	extra estimate
	heard float64
}

// measureSampler gives two servers the same traffic in the same seconds, and samples one. Both are watched, so that the rest cancels out.
func (s *site) measureSampler(ctx context.Context, r *results) error {
	twin, err := testbed.StartRedis(ctx, testbed.RedisOptions{})
	if err != nil {
		return err
	}
	defer twin.Stop()
	for _, t := range traffics {
		cost, err := s.sampleUnder(ctx, t, twin)
		if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		r.sampler = append(r.sampler, cost)
	}
	return nil
}

func (s *site) sampleUnder(ctx context.Context, t traffic, twin *testbed.Redis) (samplerCost, error) {
	folder, err := s.scratch()
	if err != nil {
		return samplerCost{}, err
	}
	recording := filepath.Join(folder, "watch.rec")
	sending, stop := context.WithCancelCause(ctx)
	var senders sync.WaitGroup
	defer senders.Wait()
	defer stop(nil)
	var watchers []*process
	for server, args := range map[*testbed.Redis][]string{s.cache: {"--sample-commands", "--record", recording}, twin: nil} {
		senders.Go(func() { stop(t.send(sending, server)) })
		p, err := s.command(ctx, s.binary, append([]string{"watch", "--redis", server.URL()}, args...)...)
		if err != nil {
			return samplerCost{}, err
		}
		if err := p.start(nil); err != nil {
			return samplerCost{}, err
		}
		defer p.stop()
		watchers = append(watchers, p)
	}
	if pause(sending, s.warm/2) != nil {
		return samplerCost{}, context.Cause(sending)
	}

	began := time.Now()
	extra := make([]float64, 2*s.rounds)
	for i := range extra {
		before, errBefore := cpuOver(s.cache, twin)
		_ = pause(sending, s.window)
		after, errAfter := cpuOver(s.cache, twin)
		if err := cmp.Or(context.Cause(sending), errBefore, errAfter, watchers[0].died(), watchers[1].died()); err != nil {
			return samplerCost{}, err
		}
		extra[i] = (after - before).Seconds() / s.window.Seconds()
	}
	for _, p := range watchers {
		p.stop()
	}
	heard, err := shareHeard(recording, began)
	return samplerCost{t, estimateOf(extra), heard}, err
}

// cpuOver is how much more CPU time one server has taken than the other.
func cpuOver(server, other *testbed.Redis) (time.Duration, error) {
	more, errMore := cpuTime(server.PID())
	less, errLess := cpuTime(other.PID())
	return more - less, errors.Join(errMore, errLess)
}

func shareHeard(recording string, from time.Time) (float64, error) {
	frames, err := record.ReadFile(recording)
	var heard, span time.Duration
	for _, f := range frames {
		if d := f.Sample.Detail; d != nil && d.Commands != nil && f.Sample.At.After(from) {
			heard += d.Commands.Heard
			span += d.Commands.Span
		}
	}
	if heard == 0 {
		return 0, cmp.Or(err, errors.New("no command was sampled"))
	}
	return heard.Seconds() / span.Seconds(), err
}

// send catches up after a delay, so that the rate holds on a busy machine. Its values are random bytes, which cost MONITOR the most to quote.
func (t traffic) send(ctx context.Context, server *testbed.Redis) error {
	const keys, setEvery = 1000, 20
	client := server.NewClient()
	defer client.Close()
	value := make([]byte, t.valueSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(value)
	began := time.Now()
	for sent := 0; ; sent += t.pipelined {
		if err := pause(ctx, time.Until(began.Add(time.Duration(sent)*time.Second/time.Duration(t.perSecond)))); err != nil {
			return err
		}
		_, err := client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
			for i := sent; i < sent+t.pipelined; i++ {
				if key := "product:" + strconv.Itoa(i%keys); i%setEvery == 0 {
					pipe.Set(ctx, key, value, time.Hour)
				} else {
					pipe.Get(ctx, key)
				}
			}
			return nil
		})
		if err != nil && !errors.Is(err, redis.Nil) {
			return err
		}
	}
}

func (r *results) samplerRows(options) []row {
	return lists.Map(r.sampler, func(c samplerCost) row {
		cost := c.extra.row("Redis CPU added by sampling, at "+c.name, 0.02)
		cost.measured += fmt.Sprintf(", hearing %.0f%% of the time", 100*c.heard)
		return cost
	})
}
