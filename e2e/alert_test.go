package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestATestAlertOpensAndClosesAndShowsNoSecret(t *testing.T) {
	t.Parallel()
	const token, secret = "hook-t0ken", "SECs1gn"
	u := newUser(t)
	hook, posts := receiver(t)
	u.run("test-alert").refused("CACHETRIAGE_WEBHOOK")
	u.run("test-alert", "--webhook", hook, "--webhook-format", "pagerduty").refused("routing key")

	u.setenv("CACHETRIAGE_WEBHOOK_SECRET=" + secret)
	feishu := []string{"test-alert", "--name", "PROD", "--webhook-format", "feishu", "--webhook"}
	u.run(append(feishu, hook+"/"+token, "--listen", unusedAddress(t))...).expect(0, "posted as feishu", "ignores --listen").hides(token, secret)
	for _, want := range []string{`"sign":`, "[cachetriage PROD] INCIDENT: test alert", "[cachetriage PROD] ENDED: test alert"} {
		if !strings.Contains(posts.String(), want) {
			t.Errorf("no %q in %s", want, posts)
		}
	}
	u.run(append(feishu, "http://"+unusedAddress(t)+"/"+token)...).refused("connection refused").hides(token, secret)
}

func TestEachStackPostsOnceInItsOwnFormat(t *testing.T) {
	t.Parallel()
	u, page, cache := newUser(t), newOnCall(t), bedtest.Redis(t)
	u.write("key", "0123456789abcdef0123456789abcdef")
	config := "interval = '200ms'\nmax_probe_p99 = '1ms'\n"
	bodies := map[string]string{"slack": `"blocks":`, "pagerduty": `"event_action":"trigger"`, "alertmanager": `"alertname":"CacheFault"`}
	posts := map[string]*output{}
	for format := range bodies {
		var hook string
		hook, posts[format] = receiver(t)
		config += fmt.Sprintf("[[stack]]\nname = %q\nredis = %q\nprobe = %q\nwebhook = %q\nwebhook_format = %[1]q\nwebhook_level = 'warning'\n",
			format, cache.URL(), page.url, hook)
		if format == "pagerduty" {
			config += fmt.Sprintf("webhook_secret_file = %q\n", u.path("key"))
		}
	}
	u.configure(config)
	w := u.watch()
	for format, body := range bodies {
		w.waitPost(posts[format], body)
	}
	w.stop().expect(0).hides("0123456789abcdef")
	for format, got := range posts {
		if strings.Count(got.String(), "\n") != 1 || !strings.Contains(got.String(), "[cachetriage "+format+"] WARNING") {
			t.Errorf("%s got %s", format, got)
		}
	}
}
