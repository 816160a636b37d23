package e2e

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestAudit(t *testing.T) {
	t.Parallel()
	sentinel := bedtest.Sentinel(t, testbed.SentinelOptions{Node: testbed.RedisOptions{Args: []string{"--maxmemory", "64mb", "--maxmemory-policy", "volatile-lfu"}}})
	client, db, u := sentinel.NewClient(), bedtest.NewDatabase(t, bedtest.MariaDB(t)), newUser(t)
	defer client.Close()
	fill := func(family string, ttl func(int) time.Duration) {
		_, err := client.Pipelined(t.Context(), func(pipe redis.Pipeliner) error {
			for i := range 500 {
				pipe.Set(t.Context(), fmt.Sprint(family, i), "a-cached-value", ttl(i))
			}
			return nil
		})
		must(t, err)
	}
	audit := func(more ...string) result {
		return u.run(append([]string{"audit", "--for", "1s", "--redis", sentinel.URL(), "--mysql", db.URLAs(db.Watcher(t))}, more...)...)
	}
	fill("user:", func(i int) time.Duration { return time.Hour + time.Duration(i)*time.Minute })
	audit("--all").expect(0, "user:* expires gradually", "has 1 replica", "GRANT CONNECTION ADMIN ON *.* TO", "not checkable", "0 fail")

	u.configure("[[cache]]\nkey = \"product:{id}\"\nnull = \"a-cached-value\"\n")
	fill("product:", func(int) time.Duration { return 30 * time.Minute })
	fill("\xac\xed\x00\x05t\x00\x08page:\x1b[2J", func(int) time.Duration { return 0 })
	audit("--lang", "zh").expect(1, "未通过", `\xac\xed`).hides("\x1b", "a-cached-value")

	audit("--waive", "ttl-spread=product:*").expect(0, "waived ", "0 fail")

	var doc struct {
		Schema int
		Status string
		Checks []struct{ Check, Subject, Status, Summary, Fix string }
	}
	must(t, json.Unmarshal([]byte(audit("--json").expect(1).hides("a-cached-value").stdout), &doc))
	uniform := false
	for _, c := range doc.Checks {
		uniform = uniform || c.Check == "ttl-spread" && c.Subject == "product:*" && c.Status == "fail"
		if c.Summary == "" || (c.Fix == "") != (c.Status == "pass") {
			t.Errorf("a line lacks its summary or its fix: %+v", c)
		}
	}
	if doc.Schema != 1 || doc.Status != "fail" || !uniform {
		t.Errorf("got %+v", doc)
	}
}

func TestAuditThatCannotJudge(t *testing.T) {
	t.Parallel()
	u, cache := newUser(t), bedtest.RedisWith(t, testbed.RedisOptions{Password: "right"})
	u.run("audit").refused("no server given")
	u.run("audit", "--redis", "redis://:mistaken@"+cache.Addr).refused("password").hides("mistaken")
	u.run("audit", "--redis", cache.URL(), "--waive", "replicas").refused("replica, ")
	cache.Kill()
	u.run("audit", "--for", "100ms", "--redis", cache.URL()).refused(cache.Addr).expect(2, "not checkable")
}
