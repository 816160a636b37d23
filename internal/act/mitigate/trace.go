package mitigate

import (
	"context"
	"strconv"
	"strings"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/journal"
	"github.com/cachetriage/cachetriage/internal/act/proof"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

var traceOptions = []cure.Option{optHidden, optDespiteSubscribers}

var (
	// optHidden takes the flags that are on beside A and that Redis does not show, or noneHidden.
	optHidden             = cure.Option{Name: "hidden"}
	optDespiteSubscribers = cure.Option{Name: "despite-subscribers", Switch: true}
)

const noneHidden = "none"

func traceUnfit(e *cure.Env, _ triage.Finding) triage.Msg {
	if len(e.Targets.Redis) == 0 {
		return triage.M("cure.no.redis")
	}
	return triage.Msg{}
}

// flagEdit is a change of one node's flags.
type flagEdit struct {
	tracedNode
	to     eventFlags
	hidden string // as OptHidden takes it; empty where the node hides nothing
}

func (e flagEdit) added() eventFlags { return e.to.minus(e.flags) }

// kept are the hidden flags that must be set again with the rest.
func (e flagEdit) kept() eventFlags {
	if e.hidden == noneHidden {
		return ""
	}
	return eventFlags(e.hidden).minus(e.to)
}

// planTrace switches Redis's miss events on. Undo switches them back.
func planTrace(ctx context.Context, p *cure.Planner) error {
	p.Title("cure.trace.title")
	despite := p.Switch(optDespiteSubscribers)
	nodes, err := readTracedNodes(ctx, p)
	if err != nil {
		return err
	}
	var edits []flagEdit
	for _, n := range nodes {
		added := wanted.minus(n.flags)
		if added == "" {
			continue
		}
		if err := n.checkRoom(ctx); err != nil {
			return err
		}
		hidden, err := hiddenOn(p, n, "")
		if err != nil {
			return err
		}
		edits = append(edits, flagEdit{n, n.flags + added, hidden})
	}
	if len(edits) == 0 {
		return triage.Needless("cure.no.traced")
	}
	var others []triage.Msg
	for _, e := range edits {
		others = append(others, otherSubscribers(ctx, e.tracedNode, e.added())...)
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
func hiddenOn(p *cure.Planner, n tracedNode, draft string) (string, error) {
	if !n.mayHide() {
		return "", nil
	}
	hidden := p.Text(optHidden, draft)
	if hidden == "" || hidden != noneHidden && strings.Trim(hidden, string(hideable)) != "" {
		return "", p.Ask(optHidden, "cure.no.hidden", triage.Name(n.addr))
	}
	return hidden, nil
}

func (e flagEdit) show(p *cure.Planner) {
	p.Command("cure.cmd.notify", triage.Name(strconv.Quote(string(e.to+e.kept()))), triage.Name(e.addr), triage.Name(strconv.Quote(string(e.flags))))
}

func (e flagEdit) apply(ctx context.Context, r *cure.Run, total int) error {
	if err := e.set(ctx, e.to, e.kept()); err != nil {
		return err
	}
	r.CountWrites(1)
	r.Progress(r.Landed, total, triage.M("cure.did.trace", triage.Count(r.Landed)))
	return nil
}
