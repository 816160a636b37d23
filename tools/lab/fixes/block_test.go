//go:build fixes

package fixes

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/block"
	"github.com/cachetriage/cachetriage/internal/testbed"
)

const haproxyConf = `defaults
	mode http
	timeout client 5s
frontend site
	bind 127.0.0.1:%d
	# X-Real-IP stands for the address that a connection comes from.
	http-request set-src req.hdr_ip(X-Real-IP)
	%s
	http-request return status 200
`

func startHAProxy(t *testing.T, line string) *front {
	dir, program := folder{t, t.TempDir()}, inLab("haproxy/usr/sbin/haproxy")
	haproxy, err := testbed.StartService(t.Context(), func(port int) []string {
		dir.write("haproxy.cfg", fmt.Sprintf(haproxyConf, port, line))
		dir.run(program, "-c", "-f", "haproxy.cfg")
		return []string{program, "-db", "-n", "100", "-f", dir.path + "/haproxy.cfg"}
	})
	must(t, err)
	t.Cleanup(haproxy.Stop)
	return &front{t: t, addr: haproxy.Addr}
}

func TestABlockRefusesTheBotAlone(t *testing.T) {
	const bot6, proxy = "2001:db8::6", " 10.0.0.1"
	for _, c := range []struct {
		address         string
		forwarded       bool
		refused, served []string // as ask takes them
	}{
		{bot, false, []string{bot, "::ffff:" + bot, visitor + " " + bot}, []string{visitor, "203.0.113.6", bot + " " + visitor}},
		{"3.0.113.6", false, nil, []string{"203.0.113.6", "3.0.113.66"}},
		{bot6, false, []string{bot6}, []string{bot6 + "6", bot6 + ":1"}},
		{bot, true, []string{bot + proxy, visitor + " " + bot + " 10.0.0.2" + proxy}, []string{visitor + proxy, "10.0.0.1", bot}},
		{"3.0.113.6", true, nil, []string{"203.0.113.6" + proxy, "3.0.113.66" + proxy}},
		{bot6, true, []string{bot6 + proxy, bot6 + " 10.0.0.2" + proxy}, []string{bot6 + "6" + proxy, bot6 + ":1" + proxy}},
	} {
		client, _ := block.Parse(c.address, c.forwarded)
		for program, f := range map[block.Program]*front{
			block.Nginx: startFront(t, "", client.Line(block.Nginx)), block.HAProxy: startHAProxy(t, client.Line(block.HAProxy)),
		} {
			for status, senders := range map[int][]string{http.StatusForbidden: c.refused, http.StatusOK: c.served} {
				for _, sender := range senders {
					if got := f.ask(sender, "/", 1); got[status] != 1 {
						t.Errorf("%s: %s got %v, want %d", client.Line(program), sender, got, status)
					}
				}
			}
		}
	}
}

// The lines run in a network namespace of their own, and leave this machine's rules alone.
func TestNftablesTakesABlockAndTakesItOff(t *testing.T) {
	four, _ := block.Parse(bot, false)
	six, _ := block.Parse("2001:db8::6", false)
	script := fmt.Sprintf(`PATH=%s:$PATH; %s; %s; test "$(nft list ruleset | grep -c drop)" = 2; %s; test -z "$(nft list ruleset)"`,
		inLab("nftables/usr/sbin"), four.Line(block.Nftables), six.Line(block.Nftables), block.UndoNftables)
	folder{t, t.TempDir()}.run("unshare", "--map-root-user", "--net", "sh", "-ec", script)
}
