package collectors

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func redisCPU(b *testing.B, c *redis.Client) (seconds float64) {
	cpu := must(c.InfoMap(b.Context(), "cpu").Result())["CPU"]
	return must(strconv.ParseFloat(cpu["used_cpu_sys"], 64)) + must(strconv.ParseFloat(cpu["used_cpu_user"], 64))
}

// BenchmarkTrackingCost gives the prices in internal/stream: how much more of
// Redis's CPU a write takes while it is tracked.
func BenchmarkTrackingCost(b *testing.B) {
	for _, c := range []struct {
		name     string
		batch    int
		prefixes []string
	}{
		{"message", 1, nil},
		{"key", 200, nil},
		{"write", 200, []string{"a"}},
		{"16 prefixes", 200, []string{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "l", "m", "n", "o", "p", "q"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			server := bedtest.Redis(b)
			client := bedtest.Client(b, server)
			target := must(conn.ParseRedis(server.URL()))
			writes := func() float64 {
				before := redisCPU(b, client)
				for i := range 100 {
					fill(b, client, fmt.Sprint("k:", i), c.batch, lasts(0))
					time.Sleep(500 * time.Microsecond)
				}
				return (redisCPU(b, client) - before) / float64(100*c.batch)
			}
			var extra float64
			for b.Loop() {
				extra -= writes()
				l := must(resp.Dial(b.Context(), target, server.Addr, new(resp.Usage)))
				start := []string{"CLIENT", "TRACKING", "ON", "BCAST"}
				for _, p := range c.prefixes {
					start = append(start, "PREFIX", p)
				}
				if err := cmp.Or(l.Call("HELLO", "3"), l.Call(start...)); err != nil {
					b.Fatal(err)
				}
				go func() { _, _ = io.Copy(io.Discard, l) }()
				extra += writes()
				l.Close()
			}
			b.ReportMetric(extra/float64(b.N)*1e6, "server-µs/write")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkFastestEvents gives the speed that leases are sized by: the names that Redis can report in a second of its own time.
func BenchmarkFastestEvents(b *testing.B) {
	for _, length := range []int{40, 1000, 8000} {
		b.Run(strconv.Itoa(length), func(b *testing.B) {
			server := bedtest.Redis(b)
			client := bedtest.Client(b, server)
			l := must(resp.Dial(b.Context(), must(conn.ParseRedis(server.URL())), server.Addr, new(resp.Usage)))
			defer l.Close()
			if err := cmp.Or(l.Call("HELLO", "3"), l.Call("CLIENT", "TRACKING", "ON", "BCAST")); err != nil {
				b.Fatal(err)
			}
			go func() { _, _ = io.Copy(io.Discard, l) }()
			const keys = 1000
			var pairs []string
			for i := range keys {
				pairs = append(pairs, fmt.Sprintf("%0*d", length, i), "v")
			}
			before := redisCPU(b, client)
			for b.Loop() {
				must(client.MSet(b.Context(), pairs).Result())
			}
			b.ReportMetric(float64(b.N*keys*length)/(1<<20)/(redisCPU(b, client)-before), "server-MB/s")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkPoll is one poll of a Redis and a MySQL at rest, with a second's worth of survey.
func BenchmarkPoll(b *testing.B) {
	server, db := bedtest.Redis(b), bedtest.SharedMySQL(b)
	client := bedtest.Client(b, server)
	fill(b, client, "product:", 30_000, lasts(time.Hour))
	r := watchEvery(b, time.Second, server.URL(), db.URLAs(db.Watcher(b)))
	r.untilListening()
	b.ReportAllocs()
	before := redisCPU(b, client)
	for b.Loop() {
		r.poll()
	}
	b.ReportMetric((redisCPU(b, client)-before)/float64(b.N)*1e6, "redis-µs/op")
}
