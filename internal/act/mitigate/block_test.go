package mitigate

import (
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestBlockGivesOneLineOrSaysWhyNot(t *testing.T) {
	env := newEnv()
	env.Config.ReadOnly = true
	row, _ := cureOf(triage.Block)
	gives := func(want string, bot *triage.Bot, fields ...triage.Field) {
		t.Helper()
		f := triage.Finding{Traffic: &triage.Traffic{Bot: bot, Proxies: []string{"192.0.2.1"}}}
		plan := row.NewPlan(t.Context(), env, triage.Request{Action: triage.Block, Finding: &f, Fields: fields}).Sheet
		if got := plan.Source + english.Msg(plan.Blocked); !strings.Contains(got, want) || (plan.Source == "") == plan.Blocked.Empty() {
			t.Errorf("%v: got %q, want %q", fields, got, want)
		}
	}
	direct, forwarded := &triage.Bot{Address: "203.0.113.9"}, &triage.Bot{Address: "2001:db8::9", Forwarded: true}
	gives(`if ($remote_addr ~ "(^|:)203\.0\.113\.9$") { return 403; }`+"\n", direct)
	gives("ip saddr 203.0.113.9 ", direct, triage.Field{Name: "program", Value: "nftables"})
	gives("{ req.hdr_ip(X-Forwarded-For) 2001:db8::9 }", forwarded, triage.Field{Name: "program", Value: "haproxy"})
	gives("sees only the proxy", forwarded, triage.Field{Name: "program", Value: "nftables"})
	gives("give the client's address", nil)
	for _, address := range []string{"192.0.2.1", "10.0.0.2", "::ffff:127.0.0.1", "0.0.0.0", "100.64.0.1", "162.158.0.1", "203.0.113.0/24", "2001:db8::9%'; reboot", "bot.example"} {
		gives("one public address", direct, triage.Field{Name: "client", Value: address})
	}
	env.Config.Redact = true
	gives("--redact", direct)
}
