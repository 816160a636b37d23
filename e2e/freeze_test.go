package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// nearlyFull is a Redis with 12 MB free, whose keys have long names, so that their events would soon fill that.
type nearlyFull struct {
	*redis.Client
	t    *testing.T
	addr string
	next int
}

func newNearlyFull(t *testing.T, policy string) *nearlyFull {
	server := bedtest.Redis(t, "--maxmemory-policy", policy)
	r := &nearlyFull{Client: bedtest.Client(t, server), t: t, addr: server.Addr}
	r.write(2000)
	must(t, r.ConfigSet(t.Context(), "maxmemory", strconv.Itoa(r.info("Memory", "used_memory")+12<<20)).Err())
	return r
}

func (r *nearlyFull) info(section, field string) int {
	n, err := strconv.Atoi(r.InfoMap(r.t.Context(), section).Item(section, field))
	must(r.t, err)
	return n
}

// write overwrites keys, which needs no more memory.
func (r *nearlyFull) write(keys int) {
	r.t.Helper()
	pipe := r.Pipeline()
	for range keys {
		r.next++
		pipe.Set(r.t.Context(), fmt.Sprint(strings.Repeat("page:", 100), r.next%2000), "v", time.Hour)
	}
	_, err := pipe.Exec(r.t.Context())
	must(r.t, err)
}

// writeUntil keeps the application writing, a few thousand keys a second.
func (r *nearlyFull) writeUntil(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(bedtest.Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if r.write(40); time.Now().After(deadline) {
			r.t.Fatalf("never saw %s", what)
		}
	}
}

func TestAFrozenWatcherHarmsNothing(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"noeviction", "allkeys-lru"} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			r := newNearlyFull(t, policy)
			w := newUser(t).watch("--no-history", "--redis", r.addr)
			tracking := func() bool { return r.info("Clients", "tracking_clients") > 0 }
			r.writeUntil("a stream that has run for a while", func() bool { return len(w.lines()) >= 4 && tracking() })
			w.signal(syscall.SIGSTOP)
			defer w.signal(syscall.SIGCONT)
			r.writeUntil("Redis end the stream", func() bool { return !tracking() || r.info("Stats", "evicted_keys") > 0 })
			for range 200 {
				r.write(200) // 20 MB of events, if anybody listened
			}
			if evicted := r.info("Stats", "evicted_keys"); evicted > 0 {
				t.Errorf("%d keys were evicted", evicted)
			}
			w.signal(syscall.SIGCONT)
			r.writeUntil("the stream again", tracking)
		})
	}
}
