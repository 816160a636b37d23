package mitigate

import (
	"cmp"
	"context"
	"slices"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/shared/block"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

var blockOptions = []cure.Option{optClient, optProgram, optForwarded}

var (
	optClient    = cure.Option{Name: "client"}
	optProgram   = cure.Option{Name: "program"}
	optForwarded = cure.Option{Name: "forwarded", Switch: true}
)

func blockUnfit(e *cure.Env, _ triage.Finding) triage.Msg {
	if e.Config.Redact {
		return triage.M("cure.block.no.redacted")
	}
	return triage.Msg{}
}

// planBlock prints the line that shuts out the finding's bot, or an address that the operator gives.
func planBlock(_ context.Context, p *cure.Planner) error {
	traffic := cmp.Or(p.Finding.Traffic, &triage.Traffic{})
	bot := cmp.Or(traffic.Bot, &triage.Bot{})
	program := block.Program(p.Text(optProgram, string(block.Nginx), asStrings([]block.Program{block.Nginx, block.HAProxy, block.Nftables})...))
	address := p.Text(optClient, bot.Address)
	draft := cure.No
	if bot.Forwarded {
		draft = cure.Yes
	}
	client, ok := block.Parse(address, p.Text(optForwarded, draft, cure.No, cure.Yes) == cure.Yes)
	switch {
	case address == "":
		return p.Ask(optClient, "cure.block.no.client")
	case !ok || slices.Contains(proxiesOf(traffic), client.Addr()):
		return triage.Refuse("cure.block.no.address")
	}
	line := client.Line(program)
	if line == "" {
		return triage.Refuse("cure.block.no.packets")
	}
	p.Title("cure.block.title", triage.ID(client.Addr().String()), triage.Name(string(program)))
	p.Sheet.Source = line + "\n"
	p.Step("cure.block.put." + triage.Phrase(program))
	if program == block.Nftables {
		p.Step("cure.block.back.nftables", triage.Name(block.UndoNftables))
	} else {
		p.Step("cure.block.back")
	}
	if client.Forwarded {
		p.Step("cure.block.forwarded")
	}
	if address != bot.Address {
		p.Risk("cure.block.risk.unchecked")
	}
	p.Risk("cure.block.risk")
	return nil
}
