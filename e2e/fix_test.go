package e2e

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
	"github.com/cachetriage/cachetriage/internal/testbed/demotest"
)

func TestFixAndUndoFromAScript(t *testing.T) {
	t.Parallel()
	cache, db, u := bedtest.Redis(t), sharedDB(t), newUser(t)
	shop, client, ctx := demotest.Open(t, cache, db, demo.Options{Products: 300}), bedtest.Client(t, cache), t.Context()
	u.configure(shop.ConfigTOML())
	u.setenv("CACHETRIAGE_REDIS="+cache.URL(), "CACHETRIAGE_MYSQL="+db.URL())
	exists := func(key string, want bool) {
		t.Helper()
		if got := client.Exists(ctx, key).Val() == 1; got != want {
			t.Errorf("%q exists: %t", key, got)
		}
	}

	client.Del(ctx, "product:7", "product:8")
	u.run("undo").expect(0, "nothing to undo")
	u.run("fix", "warm", "product:7").expect(0, "Server:", cache.Addr, "SET product:7", "Risk:", "Way back:", "Add --yes")
	u.run("fix", "warm", "product:7", "--yes", "--read-only").refused("--read-only")
	u.run("fix", "warm", "product:7", "--redact").expect(0, "product:*").hides("product:7")
	u.run("fix", "warm", "product:7", "--lang", "zh").expect(0, "预热 product:7")
	exists("product:7", false)
	u.run("fix", "warm", "product:7", "--yes", "--no-proof").expect(0, "Filled 1 key").hides("Kettle")
	u.run("undo").expect(0, "Undo the warm", "Add --yes")
	exists("product:7", true)
	u.run("undo", "--yes").expect(0, "worked")
	u.run("undo", "--yes").expect(0, "undone already")
	exists("product:7", false)
	u.run("fix", "warm", "product:8", "--url", shop.ProductURL("{id}"), "--yes", "--no-proof").expect(0, "Filled 1 key")
	exists("product:8", true)

	const java = "\xac\xed\x00\x05t\x00\x06user:7"
	client.Set(ctx, java, "v", 5*time.Minute)
	u.run("fix", "hold", `\xac\xed\x00\x05t\x00\x06user:7`, "--by", "1h", "--yes", "--no-proof").expect(0, `Hold \xac\xed`, "Extended 1 key")
	if ttl := client.TTL(ctx, java).Val(); ttl < time.Hour {
		t.Errorf("the held key's TTL is %v", ttl)
	}
	u.run("undo", "--yes").refused("could delete the key")

	u.run("fix", "warm", "other:7").refused("(--url)")

	client.FlushAll(ctx)
	slow := u.start("fix", "warm", "--all", "product:*", "--unverified", "--rate", "5", "--busy", "1000", "--yes", "--no-proof")
	slow.waitOutput("Filled")
	slow.signal(syscall.SIGINT)
	slow.wait().refused("stopped: Filled")
}

func TestFixMeasuresItsCure(t *testing.T) {
	t.Parallel()
	shop, u := newSite(t, demo.Options{Honour: demo.HonourAll()}), newUser(t)
	shop.begin(demo.Penetration)
	u.run(append([]string{"fix", "bloom", "product:*", "--ids", demo.IDsQuery, "--yes"}, shop.flags()...)...).expect(0, "5,001 ids", "worked: DB reads")
}

func TestFixMistakesAndCode(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("fix", "code", "lock").expect(0, "package cache")
	u.run("fix", "code", "filter", "java", "--family", "sku:{id}").expect(0, "org.springframework", `"bloom:sku"`)
	u.run("fix", "code", "magic").refused("singleflight")
	u.run("fix").refused("warm, kill, hold")
	u.run("fix", "wram", "--yes").refused("warm, kill, hold")
	u.run("fix", "shed").refused("--redis")
	u.run("fix", "warm", "--help").expect(0, "--all PATTERN", "--yes").hides("cure.")

	u.setenv("CACHETRIAGE_REDIS=" + bedtest.Redis(t).URL())
	for why, args := range map[string]string{
		"no key is named":       "hold",
		"with its unit":         "hold k --by 10",
		"not both":              "warm k --all product:*",
		"a pattern needs quote": "jitter product:1 product:2",
		"no flag is configured": "shed --yes",
		"no marker":             "null product:9 --yes",
		"--mysql":               "kill --yes",
	} {
		u.run(append([]string{"fix"}, strings.Fields(args)...)...).refused(why)
	}
}
