package mitigate

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/time/rate"

	"github.com/cachetriage/cachetriage/internal/conn"
	"github.com/cachetriage/cachetriage/internal/triage"
)

const (
	// batchSize is how many keys share a round trip, and a check of the primary.
	batchSize = 250
	// scanCount keys cost a server about a millisecond, so scansPerSecond take a tenth of it at most.
	scanCount      = 1000
	scansPerSecond = 100
)

// byNode groups the indices of spots by their primary, in the order first seen.
func byNode(spots []spot) (nodes []*primary, indices map[*primary][]int) {
	indices = map[*primary][]int{}
	for i, s := range spots {
		if indices[s.node] == nil {
			nodes = append(nodes, s.node)
		}
		indices[s.node] = append(indices[s.node], i)
	}
	return nodes, indices
}

// ask sends one read for each spot. A key that is absent, or of another type, is the command's error and not ask's.
func ask[C redis.Cmder](ctx context.Context, f *fleet, spots []spot, read func(redis.Pipeliner, string) C) ([]C, error) {
	replies := make([]C, len(spots))
	nodes, indices := byNode(spots)
	for _, n := range nodes {
		pipe := n.client().Pipeline()
		for _, i := range indices[n] {
			replies[i] = read(pipe, spots[i].key)
		}
		ctx, cancel := context.WithTimeout(ctx, readLimit)
		cmds, err := pipe.Exec(ctx)
		cancel()
		if _, isReply := errors.AsType[redis.Error](err); err != nil && !isReply {
			return nil, n.explain(err)
		}
		misses := 0
		for _, cmd := range cmds {
			if err := cmd.Err(); err != nil && !errors.Is(err, redis.Nil) && !redis.HasErrorPrefix(err, "WRONGTYPE") {
				return nil, n.explain(err)
			}
			if missed(cmd) {
				misses++
			}
		}
		f.own.add(n.addr, tally{triage.RedisOps: len(cmds), triage.Hits: len(cmds) - misses, triage.Misses: misses})
	}
	return replies, nil
}

func missed(cmd redis.Cmder) bool {
	switch cmd := cmd.(type) {
	case *redis.DurationCmd:
		return cmd.Val() == -2
	case *redis.StatusCmd:
		return cmd.Val() == "none"
	}
	return errors.Is(cmd.Err(), redis.Nil)
}

// life is whether a key exists, and until when.
type life struct {
	exists  bool
	expires time.Time // by our clock; zero without a TTL
}

// lives looks keys up without making them look read.
func (f *fleet) lives(ctx context.Context, spots []spot) ([]life, error) {
	lives := make([]life, 0, len(spots))
	for from := 0; from < len(spots); from += scanCount {
		replies, err := ask(ctx, f, spots[from:min(from+scanCount, len(spots))], func(p redis.Pipeliner, key string) *redis.DurationCmd { return p.PTTL(ctx, key) })
		if err != nil {
			return nil, err
		}
		now := time.Now()
		for _, reply := range replies {
			l := life{exists: reply.Val() != -2}
			if reply.Val() >= 0 {
				l.expires = now.Add(reply.Val())
			}
			lives = append(lives, l)
		}
	}
	return lives, nil
}

// existing returns the places in which the keys are now.
func (f *fleet) existing(ctx context.Context, keys ...string) ([]spot, []life, error) {
	spots, err := f.spots(keys...)
	if err != nil {
		return nil, nil, err
	}
	lives, err := f.lives(ctx, spots)
	n := 0
	for i, l := range lives {
		if l.exists {
			spots[n], lives[n] = spots[i], l
			n++
		}
	}
	return spots[:n], lives[:n], err
}

// errEnough ends a scan of one primary early.
var errEnough = errors.New("enough")

// scan hands over the primary's keys that match, a page at a time, and returns the share of its keys that it passed.
func (n *primary) scan(ctx context.Context, glob string, visit func([]spot) error) (float64, error) {
	pace := rate.NewLimiter(scansPerSecond, scansPerSecond/4)
	for cursor, calls := uint64(0), 1; ; calls++ {
		if err := pace.Wait(ctx); err != nil {
			return 0, err
		}
		call, cancel := context.WithTimeout(ctx, readLimit)
		keys, next, err := n.client().Scan(call, cursor, glob, scanCount).Result()
		cancel()
		if err != nil {
			return 0, n.explain(err)
		}
		spots := make([]spot, len(keys))
		for i, key := range keys {
			spots[i] = spot{n, key}
		}
		switch err := visit(spots); {
		case err != nil && !errors.Is(err, errEnough):
			return 0, err
		case next == 0:
			return 1, nil
		case err != nil:
			return min(1, float64(calls*scanCount)/max(n.keys, 1)), nil
		}
		cursor = next
	}
}

// sample gathers about most of the keys that match and that keep accepts, from every
// primary alike, for a few seconds at most. It returns the share of all keys that it passed.
func (f *fleet) sample(ctx context.Context, glob string, most int, keep func(key string) bool) ([]spot, float64, error) {
	const limit = 3 * time.Second
	var found []spot
	var share float64
	nodes := f.live()
	for _, n := range nodes {
		seen := map[string]bool{}
		until := time.Now().Add(limit / time.Duration(len(nodes)))
		passed, err := n.scan(ctx, glob, func(page []spot) error {
			for _, s := range page {
				if !seen[s.key] && len(s.key) < triage.MaxKey && keep(s.key) {
					seen[s.key] = true
					found = append(found, s)
				}
			}
			if len(seen)*len(nodes) >= most || time.Now().After(until) {
				return errEnough
			}
			return nil
		})
		if err != nil {
			return nil, 0, err
		}
		share += passed
	}
	return found, share / float64(max(len(nodes), 1)), nil
}

// call is one run of a script.
type call struct {
	spot
	beside string // a second key, in the same slot
	args   []any
}

// write runs the script once for each call, on primaries that it has just checked.
// With an error it still returns the answers that it has; the rest are unanswered.
func (f *fleet) write(ctx context.Context, s *script, calls ...call) ([]answer, error) {
	answers := make([]answer, len(calls))
	spots := make([]spot, len(calls))
	for i, c := range calls {
		answers[i], spots[i] = unanswered, c.spot
	}
	nodes, indices := byNode(spots)
	for _, n := range nodes {
		var own []spot
		for _, i := range indices[n] {
			own = append(own, spots[i])
		}
		if err := n.cache.stillLeads(ctx, own); err != nil {
			return answers, err
		}
		now, err := n.check(ctx)
		if err != nil {
			return answers, err
		}
		if err := f.send(ctx, n, s, now, calls, indices[n], answers); err != nil {
			return answers, err
		}
	}
	return answers, nil
}

func (f *fleet) send(ctx context.Context, n *primary, s *script, now time.Time, calls []call, indices []int, answers []answer) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// Once sent, the answers are worth waiting for even after a stop: they say how far the cure got.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), f.patience+n.lag+time.Second)
	defer cancel()
	pipe := n.client().Pipeline()
	replies := make([]*redis.Cmd, len(indices))
	for j, i := range indices {
		keys := []string{calls[i].key}
		if calls[i].beside != "" {
			keys = append(keys, calls[i].beside)
		}
		args := append([]any{now.Add(f.patience).UnixMilli()}, calls[i].args...)
		if j == 0 { // EVAL loads the script for the rest, and needs no right to SCRIPT.
			replies[j] = s.Eval(ctx, pipe, keys, args...)
		} else {
			replies[j] = s.EvalSha(ctx, pipe, keys, args...)
		}
	}
	_, err := pipe.Exec(ctx)
	for j, i := range indices {
		if code, err := replies[j].Int(); err == nil {
			answers[i] = answer(code)
			f.own.script(n.addr, calls[i].key, s, answers[i])
		}
	}
	switch kind := conn.Classify(err); {
	case err == nil && count(answers, late) > 0:
		return refuse("cure.no.late", triage.Name(n.addr))
	case kind == conn.Timeout || kind == conn.Closed:
		return refuse("cure.no.unknown", triage.Name(n.addr))
	}
	return n.explain(err)
}

// writeOne is write for a single call.
func (f *fleet) writeOne(ctx context.Context, s *script, c call) (answer, error) {
	answers, err := f.write(ctx, s, c)
	return answers[0], err
}

func count(answers []answer, want answer) int {
	n := 0
	for _, a := range answers {
		if a == want {
			n++
		}
	}
	return n
}

// changeOf describes a write for the journal.
func changeOf(s spot, digest string, deadline int64) change {
	return change{Cache: s.node.cache.target.String(), RunID: s.node.runID, Key: []byte(s.key), Digest: digest, Deadline: deadline}
}
