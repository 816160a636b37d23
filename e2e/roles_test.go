package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// Neither name says what its family is for.
func TestSampledRolesDecideWhatIsPrintedAndWhatIsCured(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	app := bedtest.Client(t, server)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() {
		read := func(key string) {
			if app.Get(ctx, key).Err() != nil {
				app.Set(ctx, key, "VALUE", time.Hour)
			}
		}
		for i := 0; ctx.Err() == nil; i++ {
			basket := fmt.Sprint("basket:", 9000+i%5)
			app.Get(ctx, basket)
			app.Set(ctx, basket, "VALUE", time.Hour)
			read(fmt.Sprint("item:", 100+i/3))
			read("item:7")
			time.Sleep(10 * time.Millisecond)
		}
	})
	u, flags := newUser(t), []string{"--redis", server.URL(), "--sample-commands"}

	// The role of a cache is not enough to name or hold its keys, since a login that is written once looks the same.
	fix := func(args ...string) result { return u.run(append(append([]string{"fix"}, args...), flags...)...) }
	fix("hold", "--top", "1").refused("add an entry")
	u.configure("[[cache]]\nkey = \"item:{id}\"\n")

	w := u.watch(flags...)
	line := w.waitLine("both roles", func(l watchLine) bool {
		return strings.Contains(l.raw, `"family":"basket:*","role":"session"`) && strings.Contains(l.raw, `"family":"item:*","role":"cache"`)
	})
	if !strings.Contains(line.raw, `"key":"item:7"`) {
		t.Errorf("the cache's hot key is not named: %s", line.raw)
	}
	w.stop().hides("basket:900", "VALUE")

	fix("hold", "basket:9001", "--yes").refused("is used as a session")
	fix("hold", "--top", "1").expect(0, "item:7")
}
