package source

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// fragile panics once, and has no answer from then until it is reset.
type fragile struct {
	Worker
	panicsIn string
	spoilt   bool
}

func (f *fragile) step(name string) {
	if f.panicsIn == name {
		f.panicsIn, f.spoilt = "", true
		panic("hunter2")
	}
}

func (f *fragile) Poll(r *Round) {
	f.step("poll")
	if !f.spoilt {
		f.Deliver(r, Report{Node: triage.Node{Status: triage.Up}})
	}
}

func (f *fragile) Between(*Round) { f.step("between") }
func (f *fragile) Reset()         { f.spoilt = false }
func (f *fragile) Close()         {}

func TestAPanicCostsOnePoll(t *testing.T) {
	for _, place := range []string{"poll", "between", "request"} {
		ctx, stop := context.WithCancel(t.Context())
		env, f := &Env{Ctx: ctx}, &fragile{panicsIn: place}
		f.Start(env, triage.Node{}, f)
		f.Do(ctx, func() { f.step("request") })
		var lost []triage.Node
		for seq := range uint64(4) {
			r := NewRound(seq+1, time.Now(), time.Now().Add(time.Minute), triage.Wanted{})
			f.Ask(r)
			r.Wait(ctx)
			if node := f.Collect(r).Node; node.Status != triage.Up {
				lost = append(lost, node)
			}
		}
		stop()
		bedtest.Await(t, "the worker to end", env.Running.Wait)
		if len(lost) != 1 || lost[0].Status != triage.NoStats {
			t.Fatalf("%s: %+v", place, lost)
		}
		if told := lost[0].Problem.Args[0].S; !strings.Contains(told, "crash_test.go:") || strings.Contains(told, "hunter2") {
			t.Errorf("%s: %q", place, told)
		}
	}
}
