package e2e

import (
	"fmt"
	"math"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestAFindingNamesTheBotFromTheAccessLog(t *testing.T) {
	t.Parallel()
	const visitor, bot = "198.51.100.7", "203.0.113.9"
	s, u := newSite(t, demo.Options{}), newUser(t)
	path := u.write("access.log", "")
	var scraping atomic.Bool
	logRequests(t, path, func(n int) (client, page string) {
		if scraping.Load() && n%2 == 0 {
			return bot, fmt.Sprintf("/product/%d?token=s3cret", 900_000+n)
		}
		return visitor, "/"
	})
	w := u.watch(s.flags("--no-history", "--access-log", path)...)
	opened := w.waitState("healthy").Time
	w.waitLine("enough calm to know the usual traffic", func(l watchLine) bool { return l.Time.Sub(opened) > 15*time.Second })
	w.waitLine("how the pages answer", func(l watchLine) bool { return l.Pages["requests"] > 0 && math.Abs(l.Pages["p50_seconds"]-0.1) < 0.005 })

	scraping.Store(true)
	s.begin(demo.Penetration)
	w.waitLine("the bot and its URLs alone", func(l watchLine) bool {
		f, _ := l.finding("penetration", "")
		return slices.Equal(f.Clients, []string{bot}) && slices.Equal(f.URLs, []string{"/product/*"})
	})
	w.stop().expect(0).hides("s3cret")

	u.run(append([]string{"watch"}, s.flags("--access-log", u.path("absent.log"))...)...).refused("absent.log")
}

// logRequests appends 100 requests a second in the common format, until the test ends.
func logRequests(t *testing.T, path string, request func(n int) (client, page string)) {
	t.Helper()
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	var writer sync.WaitGroup
	t.Cleanup(func() { bedtest.Await(t, "the log's writer", writer.Wait) })
	writer.Go(func() {
		defer log.Close()
		for n, tick := 0, time.Tick(10*time.Millisecond); t.Context().Err() == nil; n++ {
			client, page := request(n)
			fmt.Fprintf(log, "%s - - [%s] \"GET %s HTTP/1.1\" 200 512 0.100\n", client, (<-tick).Format("02/Jan/2006:15:04:05 -0700"), page)
		}
	})
}
