// Package trace switches Redis's miss events on, and back.
package trace

import (
	"context"
	"strconv"
	"strings"

	"github.com/cachetriage/cachetriage/internal/mitigate/cure"
	"github.com/cachetriage/cachetriage/internal/mitigate/journal"
	"github.com/cachetriage/cachetriage/internal/mitigate/proof"
	"github.com/cachetriage/cachetriage/internal/triage"
)

var Options = []cure.Option{OptHidden, optDespite}

var (
	// OptHidden takes the flags that are on beside A and that Redis does not show, or noneHidden.
	OptHidden  = cure.Option{Name: "hidden"}
	optDespite = cure.Option{Name: "despite-subscribers", Switch: true}
)

const noneHidden = "none"

func Unfit(e *cure.Env, _ triage.Finding) triage.Msg {
	if len(e.Targets.Redis) == 0 {
		return triage.M("cure.no.redis")
	}
	return triage.Msg{}
}

// edit is a change of one node's flags.
type edit struct {
	node
	to     flags
	hidden string // as OptHidden takes it; empty where the node hides nothing
}

func (e edit) added() flags { return e.to.minus(e.flags) }

// kept are the hidden flags that must be set again with the rest.
func (e edit) kept() flags {
	if e.hidden == noneHidden {
		return ""
	}
	return flags(e.hidden).minus(e.to)
}

func Plan(ctx context.Context, p *cure.Planner) error {
	p.Title("cure.trace.title")
	despite := p.Switch(optDespite)
	nodes, err := readNodes(ctx, p)
	if err != nil {
		return err
	}
	var edits []edit
	for _, n := range nodes {
		added := wanted.minus(n.flags)
		if added == "" {
			continue
		}
		hidden, err := hiddenOn(p, n, "")
		if err != nil {
			return err
		}
		edits = append(edits, edit{n, n.flags + added, hidden})
	}
	if len(edits) == 0 {
		return triage.Needless("cure.no.traced")
	}
	var others []triage.Msg
	for _, e := range edits {
		others = append(others, otherSubscribers(ctx, e.node, e.added())...)
	}
	if len(others) > 0 && !despite {
		return triage.Refuse("cure.no.subscribers", triage.Sub(others[0]))
	}
	p.Step("cure.trace.step", triage.Count(len(edits)), triage.Count(len(nodes)))
	if len(others) == 0 {
		p.Step("cure.trace.alone")
	}
	for _, e := range edits {
		e.show(p)
	}
	p.Sheet.Risks = append(p.Sheet.Risks, others...)
	p.Risk("cure.risk.trace")
	p.WayBack("cure.trace.back")

	p.Apply = func(ctx context.Context, r *cure.Run) (proof.Judge, error) {
		if !despite {
			if err := refuseSubscribers(ctx, edits); err != nil {
				return nil, err
			}
		}
		for _, e := range edits {
			set := &journal.Setting{Node: e.addr, Before: string(e.flags), Added: string(e.added()), Hidden: e.hidden}
			if err := r.Entry.Record([]journal.Change{{Cache: e.target.String(), RunID: e.runID, Setting: set}}); err != nil {
				return nil, err
			}
			if err := e.apply(ctx, r, len(edits)); err != nil {
				return nil, err
			}
		}
		return proof.Settled(triage.Worked, "cure.proof.traced"), nil
	}
	return nil
}

// hiddenOn returns what the operator, or else the draft, says that the node hides. It asks if neither says.
func hiddenOn(p *cure.Planner, n node, draft string) (string, error) {
	if !n.mayHide() {
		return "", nil
	}
	hidden := p.Text(OptHidden, draft)
	if hidden == "" || hidden != noneHidden && strings.Trim(hidden, string(hideable)) != "" {
		return "", p.Ask(OptHidden, "cure.no.hidden", triage.Name(n.addr))
	}
	return hidden, nil
}

func (e edit) show(p *cure.Planner) {
	p.Command("cure.cmd.notify", triage.Name(strconv.Quote(string(e.to+e.kept()))), triage.Name(e.addr), triage.Name(strconv.Quote(string(e.flags))))
}

func (e edit) apply(ctx context.Context, r *cure.Run, total int) error {
	if err := e.set(ctx, e.to, e.kept()); err != nil {
		return err
	}
	r.CountWrites(1)
	r.Progress(r.Landed, total, triage.M("cure.did.trace", triage.Count(r.Landed)))
	return nil
}
