package collectors

import (
	"slices"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestEveryWriteErrorIsCounted(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c, ctx := bedtest.Client(t, server), t.Context()
	must(c.Set(ctx, "text", "v", 0).Result())
	r := watch(t, server.URL())
	r.untilListening()
	badTTL := func() { c.Do(ctx, "SET", "product:1", "v", "EX", 0) }
	wrongType := func() { c.HSet(ctx, "text", "field", "v") }
	badRead := func() { c.HGet(ctx, "text", "field") }
	for name, test := range map[string]struct {
		acts                       []func()
		commands, errors, suspects []string
	}{
		"a TTL of 0":            {[]func(){badTTL}, []string{"SET"}, []string{"ERR"}, nil},
		"two errors":            {[]func(){badTTL, wrongType, wrongType}, []string{"HSET", "SET"}, []string{"WRONGTYPE", "ERR"}, nil},
		"too few words":         {[]func(){func() { c.Do(ctx, "SETEX", "product:1") }}, []string{"SETEX"}, []string{"ERR"}, nil},
		"beside a failing read": {[]func(){badTTL, badRead}, []string{"SET"}, nil, []string{"ERR", "WRONGTYPE"}},
		"beside a script's own": {[]func(){badTTL, func() { c.Eval(ctx, "return redis.error_reply('token-31337 is bad')", nil) }}, []string{"SET"}, nil, []string{"ERR"}},
		"only a read":           {acts: []func(){badRead}},
	} {
		totals := r.across(triage.RefusedWrites, func() {
			for _, act := range test.acts {
				act()
			}
		})
		var got triage.WriteErrors
		if e := r.last.Nodes[0].WriteErrors; e != nil {
			got = *e
		}
		commands := lists.Map(got.Commands, func(c triage.CommandRate) string { return c.Command })
		errors := lists.Map(got.Errors, func(e triage.ErrorRate) string { return e.Error })
		if !slices.Equal(commands, test.commands) || !slices.Equal(errors, test.errors) || !slices.Equal(got.Suspects, test.suspects) {
			t.Errorf("%s: got %+v", name, got)
		}
		if name != "too few words" && totals[triage.RefusedWrites].V != 0 {
			t.Errorf("%s counts as a refusal", name)
		}
	}
}
