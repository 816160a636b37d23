package mitigate

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/shared/block"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// planRateLimit is for the URLs that rose in the access log, or else for all.
func planRateLimit(p *cure.Planner) error {
	fix, _ := recipes.Find(recipes.KindRateLimit, recipes.Nginx)
	p.Title("cure.code.title", triage.Name(string(fix.Kind)), triage.Name(string(fix.Target)))
	traffic, path := cmp.Or(p.Finding.Traffic, &triage.Traffic{}), ""
	if len(traffic.URLs) > 0 {
		path = traffic.URLs[0].Name
	}
	if p.Config.Redact {
		path = keyname.RedactPattern(path)
	}
	params := recipes.Params{
		Path: p.Text(optPath, recipes.PathPrefix(path)), Rate: p.Number(optPerClient, recipes.UsualPerClient, 1, maxPerClient),
		Proxies: proxiesOf(traffic),
	}
	if len(traffic.Clients) > 0 {
		client := traffic.Clients[0]
		address := addressOf(client.Name)
		proxy := block.IsInternal(address) || slices.Contains(params.Proxies, address)
		if proxy {
			p.Risk("cure.code.risk.proxy")
		} else if client.Rate <= float64(params.Rate) {
			p.Risk("cure.code.risk.under-limit", triage.Rate(client.Rate))
		}
	}
	if p.Config.Redact && slices.ContainsFunc(params.Proxies, func(a netip.Addr) bool { return !block.IsInternal(a) }) {
		return triage.Refuse("cure.code.no.redacted")
	}
	return writeFix(p, fix, params)
}

// proxiesOf lists the proxies that the log names, and each client that carries the usual traffic as a proxy would.
func proxiesOf(traffic *triage.Traffic) (proxies []netip.Addr) {
	names := slices.Clone(traffic.Proxies)
	var usual float64
	for _, url := range traffic.URLs {
		usual += url.Usual.Or(0)
	}
	for _, client := range traffic.Clients {
		if client.Usual.Or(0) > max(usual/4, block.StrangerRate) {
			names = append(names, client.Name)
		}
	}
	for _, name := range names {
		if address := addressOf(name); address.IsValid() {
			proxies = append(proxies, address)
		}
	}
	return proxies
}

// addressOf returns the zero address for a name that is none.
func addressOf(name string) netip.Addr {
	address, _ := netip.ParseAddr(name)
	return address.Unmap()
}
