package keyspace

import (
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// BatchSize is how many keys share a round trip, and a check of the primary.
const BatchSize = 250

// Answer is what a script made of its key.
type Answer int

// The answers, which a script returns by their names in capitals.
const (
	Unanswered Answer = iota - 2
	Late              // it ran after its deadline, and did nothing
	Absent
	Done
	Mismatch  // the key is not what the caller expected
	NoTTL     // the key never expires
	Unchanged // it was as wanted already
	IsMarker  // it holds a null marker
)

// Answers has one answer for each call.
type Answers []Answer

// Count returns how many calls got this answer.
func (all Answers) Count(want Answer) (n int) {
	for _, a := range all {
		if a == want {
			n++
		}
	}
	return n
}

// Script is a guarded write. Its body has key and now, by the server's clock. Its own arguments
// start at ARGV[2]: the first is the time after which it refuses, since a call that timed out still runs when Redis thaws.
type Script struct {
	lua  *redis.Script
	cost footprint.Counts
}

// NewScript takes what the script adds to the server's counters when it answers DONE.
func NewScript(cost footprint.Counts, body string) *Script {
	return &Script{cost: cost, lua: redis.NewScript(footprint.ScriptMark + `local LATE, ABSENT, DONE, OTHER, NO_TTL, UNCHANGED, MARKER = -1, 0, 1, 2, 3, 4, 5
local function clock()
  local t = redis.call('TIME')
  return t[1] * 1000 + math.floor(t[2] / 1000)
end
local key, now = KEYS[1], clock()
if now > tonumber(ARGV[1]) then return LATE end
` + body)}
}

// Call is one run of a script.
type Call struct {
	Location
	script *Script
	keys   []string
	args   []any
}

// On returns a run of the script on one key.
func (s *Script) On(at Location, args ...any) Call { return Call{at, s, []string{at.Key}, args} }

// With gives the script a second key, of the same slot.
func (c Call) With(key string) Call {
	c.keys = []string{c.Key, key}
	return c
}

// Write runs the calls in batches, each on a primary that it has just checked. Nothing is retried.
// With an error it still returns the answers that it has.
func (f *Fleet) Write(ctx context.Context, calls ...Call) (Answers, error) {
	answers := slices.Repeat(Answers{Unanswered}, len(calls))
	locations := make([]Location, len(calls))
	for i, c := range calls {
		locations[i] = c.Location
	}
	for n, batch := range batches(locations, BatchSize) {
		if err := n.stillLeads(ctx, locations, batch); err != nil {
			return answers, err
		}
		now, err := n.Check(ctx)
		if err == nil {
			err = f.send(ctx, n, now, calls, batch, answers)
		}
		if err != nil {
			return answers, err
		}
	}
	return answers, nil
}

// WriteOne is Write for a single call.
func (f *Fleet) WriteOne(ctx context.Context, c Call) (Answer, error) {
	answers, err := f.Write(ctx, c)
	return answers[0], err
}

func (f *Fleet) send(ctx context.Context, n *Primary, now time.Time, calls []Call, batch []int, answers Answers) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// Once sent, the answers are worth waiting for even after a stop: they say how far the work got.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), f.Patience+n.lag+time.Second)
	defer cancel()
	pipe := n.Client().Pipeline()
	replies := make([]*redis.Cmd, len(batch))
	var loaded *Script // EVAL loads a script for the calls after it, and needs no right to SCRIPT.
	for j, i := range batch {
		c := calls[i]
		run := c.script.lua.EvalSha
		if c.script != loaded || f.NoEvalSHA {
			run, loaded = c.script.lua.Eval, c.script
		}
		replies[j] = run(ctx, pipe, c.keys, append([]any{now.Add(f.Patience).UnixMilli()}, c.args...)...)
	}
	_, err := pipe.Exec(ctx)
	for j, i := range batch {
		if code, err := replies[j].Int(); err == nil {
			answers[i] = Answer(code)
			f.account(calls[i], answers[i])
		}
	}
	switch kind := conn.Classify(err); {
	case err == nil && answers.Count(Late) > 0:
		return triage.Refuse("cure.no.late", triage.Name(n.Addr))
	case kind == conn.Timeout || kind == conn.Closed:
		return triage.Refuse("cure.no.unknown", triage.Name(n.Addr))
	}
	return n.Explain(err)
}

func (f *Fleet) account(c Call, a Answer) {
	switch a {
	case Done:
		f.Footprint.Commands(c.Node.Addr, c.script.cost)
		f.Footprint.KeyWritten(c.Key)
	case Absent:
		f.Footprint.Commands(c.Node.Addr, footprint.Counts{triage.Misses: 1, triage.RedisOps: 3})
	default:
		f.Footprint.Commands(c.Node.Addr, footprint.Counts{triage.Hits: 1, triage.RedisOps: 3})
	}
}
