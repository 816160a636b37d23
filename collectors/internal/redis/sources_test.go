package redis

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestMain(m *testing.M) { bedtest.Main(m) }

// A source with a budget, which gives the reply to ECHO as a hot key.
var _ = register(row{
	Row: source.Row{Evidence: triage.EvidenceSizes, Name: "ECHO", Grants: "+echo", Budget: 0.5},
	start: func(n *node, g *source.Gate) steps {
		return n.command(g, []string{"ECHO", "heard"}, func(head resp.Reply, into *triage.Detail) {
			into.Hot = []triage.HotKey{{Key: string(head.Text)}}
		})
	},
})

func TestARegisteredSourceIsReadOrIsAGapWithItsGrant(t *testing.T) {
	server := bedtest.Redis(t)
	must(bedtest.Client(t, server).Do(t.Context(), "ACL", "SETUSER", "u", "on", ">p", "~*", "+@all", "-echo").Result())
	pollUntil(t, server.URL(), func(s triage.Sample) bool {
		return s.Detail != nil && len(s.Detail.Hot) == 1 && s.Detail.Hot[0].Key == "heard"
	})
	pollUntil(t, "redis://u:p@"+server.Addr, func(s triage.Sample) bool {
		return strings.Contains(fmt.Sprint(s.Optional), "ACL SETUSER u +echo")
	})
}

func pollUntil(t *testing.T, url string, holds func(triage.Sample) bool) {
	t.Helper()
	ctx, stop := context.WithTimeout(t.Context(), bedtest.Patience)
	env := &source.Env{Ctx: ctx, Interval: time.Second}
	fleet := NewFleet(env, []*conn.Redis{must(conn.ParseRedis(url))}, 0)
	defer func() {
		fleet.Suspend()
		stop()
		bedtest.Await(t, "the workers to end", env.Running.Wait)
		fleet.Close()
	}()
	var sample triage.Sample
	for seq := uint64(1); !holds(sample); seq++ {
		if ctx.Err() != nil {
			t.Fatalf("the last sample was %+v", sample)
		}
		round := source.NewRound(seq, time.Now(), time.Now().Add(time.Second), triage.Wanted{})
		fleet.Ask(ctx, round)
		round.Wait(ctx)
		result := source.Result{Detail: &triage.Detail{}}
		fleet.Collect(round, &result)
		sample = triage.Sample{}
		result.Fill(&sample)
	}
}
