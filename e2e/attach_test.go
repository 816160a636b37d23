package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

const eventsKey = "6"

// onCall is a webhook's receiver, and a page that can be slow enough to cross a threshold.
type onCall struct {
	url, listen string

	mu    sync.Mutex
	posts []string
}

func newOnCall(t *testing.T) *onCall {
	t.Helper()
	c := &onCall{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			time.Sleep(5 * time.Millisecond)
			return
		}
		body, _ := io.ReadAll(r.Body)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.posts = append(c.posts, string(body))
	}))
	t.Cleanup(server.Close)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	c.url, c.listen = server.URL, free.Addr().String()
	must(t, free.Close())
	return c
}

// config has a lasting trouble to post, and a port.
func (c *onCall) config(redisURL string) string {
	return fmt.Sprintf("name = 'shop'\nredis = %q\ninterval = '200ms'\nprobe = %q\nmax_probe_p99 = '1ms'\nwebhook = %q\nlisten = %q\n",
		redisURL, c.url, c.url+"/hook", c.listen)
}

func (c *onCall) posted() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.posts
}

func (c *onCall) servesMetrics() bool {
	response, err := http.Get("http://" + c.listen + "/metrics")
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func TestViewersShareOneCollector(t *testing.T) {
	t.Parallel()
	shop, u := newSite(t, demo.Options{}), newUser(t)
	u.run("attach").refused("nothing on this machine is watching")
	u.configure(shop.ConfigTOML())
	service := u.watch(shop.flags("--name", "shop")...)
	service.waitState("healthy")
	u.run("attach").expect(0, "shop", ".sock", "redis "+shop.cache.Addr).hides(shop.account.Password)
	u.run("attach", "blog").refused("there is: shop")

	// The viewers have an account of their own, so that any connection of theirs would show.
	ops := shop.db.User(t, "SELECT ON *.*")
	flags := []string{"--redis", strings.Replace(shop.cache.URL(), "127.0.0.1", "localhost", 1), "--mysql", shop.db.URLAs(ops)}
	first, second, bare := u.terminal(160, 50, flags...), u.terminal(160, 50, flags...), u.terminal(100, 30, "attach", "SHOP")
	viewers := []*terminal{first, second, bare}
	for _, viewer := range viewers {
		viewer.waitText("HEALTHY", "attached", "shop")
	}
	bare.press("m", "v2", keyEnter, "w")
	bare.waitText("a cure runs with your own accounts")
	first.press(eventsKey)
	first.waitText("mark: v2 (by ")
	first.press("1")
	var connections int
	must(t, shop.db.DB.QueryRow("SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE USER = ?", ops.Name).Scan(&connections))
	if connections != 0 {
		t.Errorf("the viewers hold %d connections to MySQL", connections)
	}

	// A slow cure from a shell shows everywhere, bars the same one, and is no load of the application's.
	shop.SetRate(0)
	must(t, bedtest.Client(t, shop.cache).FlushAll(t.Context()).Err())
	warm := append([]string{"fix", "warm", "--all", "product:*", "--unverified", "--rate", "200", "--busy", "1000", "--yes", "--no-proof"}, flags...)
	cure := u.start(warm...)
	for _, viewer := range viewers {
		viewer.waitText("warm", "Filled", "(by ")
	}
	u.run(warm...).refused("began the same warm at")
	service.skip()
	service.waitLine("the cure's reads to be left out", func(l watchLine) bool { return l.measured("db_reads") && *l.Metrics["db_reads"] < 50 })
	second.quit() // someone else's cure keeps nobody from leaving
	if cure.exited() {
		t.Fatalf("the cure ended too soon: %s", cure.stdout.String())
	}
	cure.stop()
	first.waitText("warm  stopped")
	service.waitOutput(`"kind":"proof"`)

	service.signal(syscall.SIGKILL)
	bare.waitText("STALE", "The collector has gone")
	first.waitText("viewers") // it has taken over, and the other has found it
	bare.waitGone("STALE")
	bare.press(eventsKey)
	bare.waitText("mark: v2 (by ")
	first.quit()
	bare.waitText("STALE")
	bare.quit()
}

func TestADashboardStandsInForAFrozenCollector(t *testing.T) {
	t.Parallel()
	cache, u := bedtest.Redis(t), newUser(t)
	service := u.watch("--redis", cache.URL())
	service.waitMeasured("redis_ops")
	viewer := u.terminal(120, 40, "--redis", cache.URL(), "--record", "kept.ctr", "--min-hit-rate", "90%")
	viewer.waitText("attached", "runs without --min-hit-rate")
	service.signal(syscall.SIGSTOP)
	viewer.waitText("STALE")
	viewer.waitGone("STALE")
	viewer.waitGone("attached")
	service.signal(syscall.SIGCONT)
	viewer.waitText("attached")
	viewer.quit()
	if lines := parseLines(t, u.run("replay", "--json", "kept.ctr").expect(0).stdout); len(lines) < 3 {
		t.Errorf("the recording has %d frames", len(lines))
	}
}

func TestADashboardKeepsItsWebhookFromACollectorThatHasNone(t *testing.T) {
	t.Parallel()
	cache, u, receiver := bedtest.Redis(t), newUser(t), newOnCall(t)
	plain := u.terminal(120, 40, "--redis", cache.URL())
	plain.waitText("LEARNING")
	wall := u.terminal(120, 40, "--config", u.write("wall.toml", receiver.config(cache.URL())))
	wall.waitScreen("a post", func() bool { return len(receiver.posted()) == 1 })
	plain.waitText("attached")
}

func TestAWallAttachesAndStandsInOnOnePort(t *testing.T) {
	t.Parallel()
	u, receiver := newUser(t), newOnCall(t)
	// Two applications on one Redis are still two stacks.
	u.configure(fmt.Sprintf("listen = %q\n[[stack]]\nname = 'shop'\nredis = %q\n[[stack]]\nname = 'blog'\nredis = %[2]q\n",
		receiver.listen, bedtest.Redis(t).URL()))
	wall := u.terminal(120, 30)
	wall.waitScreen("the metrics", receiver.servesMetrics)
	service := u.watch()
	service.waitMeasured("redis_ops") // so it has the port
	bare := u.terminal(120, 30, "attach")
	bare.waitText("2 stacks", "learning  shop", "learning  blog")
	wall.press(keyEnter)
	wall.waitText("attached")
	service.stop().expect(0)
	wall.waitScreen("the metrics again", receiver.servesMetrics)
	wall.waitText("viewers")
	bare.waitText("2 learning")
}

func TestAFrozenCollectorKeepsItsPlaceOnTheWall(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	watch := func(name string) *watcher {
		w := u.watch("--config", u.write(name+".toml", fmt.Sprintf("name = %q\nredis = %q\n", name, bedtest.Redis(t).URL())))
		w.waitMeasured("redis_ops")
		return w
	}
	watch("blog")
	frozen := watch("shop")
	frozen.signal(syscall.SIGSTOP)
	wall := u.terminal(120, 30, "attach")
	wall.waitText("2 stacks", "STALE", "shop")
	frozen.signal(syscall.SIGCONT)
	wall.waitText("2 learning")
}
