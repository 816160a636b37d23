package mitigate

import (
	"context"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/journal"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/act/proof"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// undoPause spreads the misses that undoing a large warm brings back, which at once would be an avalanche.
const undoPause = time.Second

// remains is what is left of an entry's keys. A key is the cure's if it has the value and the
// deadline that the cure gave it, on whichever process holds it now.
type remains struct {
	removals      []keyspace.Call
	changed, gone int
	silent        map[*keyspace.Primary]bool // nodes that may hold more; nil stands for a whole cache
}

func planRemoval(ctx context.Context, p *cure.Planner, e *journal.Entry) error {
	left, err := findRemains(ctx, p, e)
	switch {
	case err != nil:
		return err
	case len(left.removals) > 0:
	case len(left.silent) > 0:
		return triage.Refuse("cure.proof.nodes-left", triage.Count(len(left.silent)))
	case e.Undone:
		return triage.Needless("cure.no.undone")
	default:
		return triage.Needless("cure.no.undo-gone")
	}
	keys := make([]string, len(left.removals))
	for i, c := range left.removals {
		keys[i] = c.Key
	}
	p.Step("cure.undo.step", cure.SomeKeys(cure.Distinct(keys)))
	if len(keys) > keyspace.BatchSize {
		p.Step("cure.undo.pace", triage.Count(keyspace.BatchSize))
	}
	p.Command("cure.cmd.remove", triage.Key(keys[0]))
	if e.Action == triage.Warm {
		p.Risk("cure.risk.undo-warm")
	} else {
		p.Risk("cure.risk.undo")
	}
	p.Apply = func(ctx context.Context, r *cure.Run) (proof.Judge, error) { return left.remove(ctx, r, e) }
	return nil
}

func (left remains) remove(ctx context.Context, r *cure.Run, e *journal.Entry) (proof.Judge, error) {
	unfound := 0
	if len(left.silent) == 0 {
		unfound = max(0, len(e.Changes)-len(left.removals)-left.changed-left.gone)
	}
	done := 0
	for batch := range slices.Chunk(left.removals, keyspace.BatchSize) {
		if done > 0 {
			if err := cure.Pause(ctx, undoPause); err != nil {
				return nil, err
			}
		}
		answers, err := r.Fleet.Write(ctx, batch...)
		done += len(batch)
		left.count(answers)
		r.CountWrites(answers.Count(keyspace.Done))
		r.Progress(done, len(left.removals), cure.WithCounts(triage.M("cure.did.undo", triage.Count(r.Landed)),
			cure.Counted("cure.part.changed", left.changed), cure.Counted("cure.part.gone", left.gone), cure.Counted("cure.part.not-found", unfound)))
		if err != nil {
			return nil, err
		}
	}
	if len(left.silent) > 0 {
		return proof.Settled(triage.CannotTell, "cure.proof.nodes-left", triage.Count(len(left.silent))), nil
	}
	return undoVerdict(r, e), e.MarkUndone()
}

func (left *remains) count(answers keyspace.Answers) {
	left.changed += answers.Count(keyspace.Mismatch)
	left.gone += answers.Count(keyspace.Absent)
}

func findRemains(ctx context.Context, p *cure.Planner, e *journal.Entry) (remains, error) {
	left := remains{silent: map[*keyspace.Primary]bool{}}
	example, find := string(e.Changes[0].Key), left.lookUp
	if hint := e.Changes[0].Hint; hint != nil {
		example, find = hint.Prefix, left.search
	}
	if err := p.Pin(ctx, example); err != nil {
		return left, err
	}
	for _, c := range p.Fleet.Caches {
		changes := changesOn(p, c, e)
		switch {
		case len(changes) == 0:
		case c.Down != nil:
			left.silent[nil] = true
		default:
			if err := find(ctx, p, c, changes); err != nil {
				return left, err
			}
		}
	}
	return left, nil
}

// changesOn returns the changes that were made to this cache, and those whose cache is no longer given by that address.
func changesOn(p *cure.Planner, c *keyspace.Cache, e *journal.Entry) []journal.Change {
	others := map[string]bool{}
	for _, other := range p.Fleet.Caches {
		others[other.Target.String()] = other != c
	}
	return slices.DeleteFunc(slices.Clone(e.Changes), func(ch journal.Change) bool { return others[ch.Cache] })
}

// lookUp finds the keys that the journal names.
func (left *remains) lookUp(ctx context.Context, p *cure.Planner, c *keyspace.Cache, changes []journal.Change) error {
	var looks, removals []keyspace.Call
	for _, ch := range changes {
		at, err := c.Locate(string(ch.Key))
		if err != nil {
			left.silent[at.Node] = true
			continue
		}
		looks = append(looks, keyspace.AsWritten(at, ch.Digest, ch.Deadline))
		removals = append(removals, keyspace.Remove(at, ch.Digest, ch.Deadline))
	}
	answers, err := p.Fleet.Write(ctx, looks...)
	left.count(answers)
	for i, a := range answers {
		if a == keyspace.Unchanged {
			left.removals = append(left.removals, removals[i])
		}
	}
	return err
}

// search finds the keys of a redacted journal.
func (left *remains) search(ctx context.Context, p *cure.Planner, c *keyspace.Cache, changes []journal.Change) error {
	for _, n := range c.Primaries {
		if n.Down != nil {
			left.silent[n] = true
			continue
		}
		found, err := findRedacted(ctx, p, n, changes)
		if err != nil {
			return err
		}
		left.removals = append(left.removals, found...)
	}
	return nil
}
