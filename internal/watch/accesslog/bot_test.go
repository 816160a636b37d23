package accesslog

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// sender makes so many requests a second. A # stands for a number that changes.
type sender struct {
	rate                      int
	peer, agent, forwardedFor string
	status                    int
}

func botAmong(calm, fault []sender) *triage.Bot {
	var h history
	at, n := time.Date(2026, 1, 5, 14, 0, 0, 0, time.UTC), 0
	play := func(seconds int, senders []sender, isCalm bool) {
		for range seconds {
			for _, s := range senders {
				for range s.rate {
					n++
					line := fmt.Sprintf(`%s - - %s "GET /p/# HTTP/1.1" %d 1 "-" "%s" "%s"`, s.peer, stamp, cmp.Or(s.status, 200), s.agent, cmp.Or(s.forwardedFor, "-"))
					r, _ := Parse(strings.ReplaceAll(line, "#", fmt.Sprint(n%200+1)))
					h.add(at, r)
					h.settle(isCalm)
				}
			}
			at = at.Add(time.Second)
		}
	}
	play(20, calm, true)
	f := triage.Finding{Since: at}
	play(4, fault, false)
	return cmp.Or(h.risen(f), &triage.Traffic{}).Bot
}

func TestOnlyAStrangerThatCarriesNobodyElseIsABot(t *testing.T) {
	const address = "203.0.113.9"
	people := sender{rate: 20, peer: "198.51.100.#", agent: "browser #"}
	behind := sender{rate: 20, peer: "10.0.0.2", forwardedFor: "198.51.100.#"}
	edges := sender{rate: 20, peer: "203.0.112.#"}
	bot := sender{rate: 100, peer: address, agent: "curl"}
	for name, c := range map[string]struct {
		usual, extra sender
		want         *triage.Bot
	}{
		"a bot":                     {people, bot, &triage.Bot{Address: address}},
		"on IPv6":                   {people, sender{rate: 100, peer: "2001:DB8::9"}, &triage.Bot{Address: "2001:db8::9"}},
		"behind a balancer":         {behind, sender{rate: 100, peer: "10.0.0.2", forwardedFor: address}, &triage.Bot{Address: address, Forwarded: true}},
		"by nginx's real_ip":        {people, sender{rate: 100, peer: address, forwardedFor: address}, &triage.Bot{Address: address, Forwarded: true}},
		"a CDN before a balancer":   {behind, sender{rate: 100, peer: "10.0.0.2", forwardedFor: "192.0.2.1, " + address}, nil},
		"a public proxy":            {people, sender{rate: 100, peer: address, forwardedFor: "192.0.2.1"}, nil},
		"a new edge of the CDN":     {edges, bot, nil},
		"a far edge of a CDN":       {sender{rate: 20, peer: "192.0.2.7", agent: "browser #"}, bot, nil},
		"a log without agents":      {sender{rate: 20, peer: "198.51.100.#"}, sender{rate: 100, peer: address}, nil},
		"a log with - for them":     {sender{rate: 20, peer: "198.51.100.#", agent: "-"}, bot, nil},
		"a site behind Cloudflare":  {sender{rate: 20, peer: "172.70.1.#", agent: "browser #"}, bot, nil},
		"only health checks before": {sender{rate: 20, peer: "10.0.0.2", agent: "probe"}, bot, nil},
		"Cloudflare":                {people, sender{rate: 100, peer: "172.70.1.1"}, nil},
		"many browsers":             {people, sender{rate: 100, peer: address, agent: "browser #"}, nil},
		"a usual client":            {sender{rate: 2, peer: address, agent: "curl"}, bot, nil},
		"a balancer":                {people, sender{rate: 100, peer: "10.0.0.2"}, nil},
		"loopback":                  {people, sender{rate: 100, peer: "::1"}, nil},
		"no address":                {people, sender{rate: 100, peer: "2001:db8::9%;allow"}, nil},
		"a search engine":           {people, sender{rate: 100, peer: address, agent: "Mozilla/5.0 (compatible; Googlebot/2.1)"}, nil},
		"refused already":           {people, sender{rate: 100, peer: address, status: 403}, nil},
	} {
		if got := botAmong([]sender{c.usual}, []sender{c.usual, c.extra}); fmt.Sprint(got) != fmt.Sprint(c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
	for name, got := range map[string]*triage.Bot{
		"with no usual traffic known":        botAmong(nil, []sender{people, bot}),
		"when the visitors moved behind it":  botAmong([]sender{people}, []sender{bot}),
		"when a crowd made most of the rise": botAmong([]sender{people}, []sender{people, bot, {rate: 200, peer: "192.0.2.#"}}),
	} {
		if got != nil {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestRequestsThatAStallHeldUpAreNoRise(t *testing.T) {
	for _, stall := range []int{6, 15} {
		var h history
		at := time.Date(2026, 1, 5, 14, 0, 0, 0, time.UTC)
		play := func(seconds, rate int, isCalm bool) {
			for range seconds {
				for range rate {
					h.add(at, Request{Target: "/p/1"})
					h.settle(isCalm)
				}
				at = at.Add(time.Second)
			}
		}
		play(30, 20, true)
		f := triage.Finding{Since: at}
		play(stall, 0, false)
		play(1, 20*(stall+1), false)
		for range 15 {
			play(1, 20, false)
			if risen := h.risen(f); risen != nil {
				t.Fatalf("after a stall of %d s: %+v", stall, risen.URLs)
			}
		}
	}
}
