package mitigate

import (
	"cmp"
	"context"
	"slices"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/journal"
	"github.com/cachetriage/cachetriage/internal/act/proof"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// traceUndo takes trace's flags off one node.
type traceUndo struct {
	flagEdit
	saved bool // its config file may hold them too
}

// rewrites is true only under Sentinel, which rewrites the file itself. Any other file is the operator's.
func (v traceUndo) rewrites() bool { return v.saved && v.underSentinel && v.hasFile }

// planUndoOfTrace takes back the flags that an entry added, from each of its nodes that has them all now.
// A node that has only some has been set by someone else since.
func planUndoOfTrace(ctx context.Context, p *cure.Planner, entry *journal.Entry) error {
	if why := traceUnfit(p.Env, triage.Finding{}); !why.Empty() {
		return triage.Refusal{Why: why}
	}
	nodes, err := readTracedNodes(ctx, p)
	if err != nil {
		return err
	}
	var reversals []traceUndo
	silent := 0
	for _, ch := range entry.Changes {
		i := slices.IndexFunc(nodes, func(n tracedNode) bool { return ch.Setting != nil && n.addr == ch.Setting.Node })
		if i < 0 {
			silent++
			continue
		}
		n, added := nodes[i], eventFlags(ch.Setting.Added)
		to := n.flags.without(added, eventFlags(ch.Setting.Before))
		if added.minus(n.flags) != "" || to == n.flags {
			continue
		}
		hidden, err := hiddenOn(p, n, hiddenAfter(ch.Setting))
		if err != nil {
			return err
		}
		// Flags that outlived a restart came from the file.
		reversals = append(reversals, traceUndo{flagEdit{n, to, hidden}, n.runID != ch.RunID || n.hasFile && n.mayHaveRewritten(ctx)})
	}
	switch {
	case len(reversals) > 0:
	case silent > 0:
		return triage.Refuse("cure.proof.nodes-left", triage.Count(silent))
	case entry.Undone:
		return triage.Needless("cure.no.undone")
	default:
		return triage.Needless("cure.no.untraced")
	}
	p.Step("cure.undo.trace", triage.Count(len(reversals)))
	for _, v := range reversals {
		v.show(p)
		if v.rewrites() {
			p.Command("cure.cmd.rewrite", triage.Name(v.addr))
		}
	}
	p.Risk("cure.risk.undo-trace")

	p.Apply = func(ctx context.Context, r *cure.Run) (proof.Judge, error) {
		if err := undoTrace(ctx, r, reversals); err != nil {
			return nil, err
		}
		if silent > 0 {
			return proof.Settled(triage.CannotTell, "cure.proof.nodes-left", triage.Count(silent)), nil
		}
		return proof.Settled(triage.Worked, "cure.proof.undone", triage.Name(string(entry.Action))), entry.MarkUndone()
	}
	return nil
}

// hiddenAfter returns the flags that trace left hidden beside A. It is empty if someone else has set A since.
func hiddenAfter(s *journal.Setting) string {
	before := eventFlags(s.Before)
	switch {
	case before.has('A'):
		return cmp.Or(s.Hidden, "n") // Where the journal does not say, trace set n so as not to drop it.
	case (before + eventFlags(s.Added)).makesA():
		return noneHidden // They were shown then, so Before has them.
	}
	return ""
}

// undoTrace applies the reversals, and names the nodes whose file may still hold the flags.
func undoTrace(ctx context.Context, r *cure.Run, reversals []traceUndo) error {
	var stillSaved []string
	for _, v := range reversals {
		if err := v.apply(ctx, r, len(reversals)); err != nil {
			return err
		}
		if v.rewrites() {
			v.saved = v.rewrite(ctx) != nil
		}
		if v.saved {
			stillSaved = append(stillSaved, v.addr)
		}
	}
	if len(stillSaved) > 0 {
		r.Did = triage.M("cure.did.trace-saved", triage.Sub(r.Did), triage.List(triage.Name, stillSaved))
	}
	return nil
}
