package e2e

import (
	"strings"
	"testing"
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
