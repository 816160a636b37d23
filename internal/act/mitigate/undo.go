package mitigate

import (
	"context"
	"slices"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/journal"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/act/mitigate/bloom"
	"github.com/cachetriage/cachetriage/internal/act/proof"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

var undoOptions = []cure.Option{optEntry, optHidden}

var optEntry = cure.Option{Name: "entry"}

// planUndo reverses the last cure, or the one named. It never moves on to an earlier one by itself, so it is safe run twice.
func planUndo(ctx context.Context, p *cure.Planner) error {
	id, _ := p.Given(optEntry)
	depth := 50
	if id != "" {
		depth = journal.MaxEntries
	}
	entries, err := p.Entries(depth)
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, changedNothing)
	e, err := chooseEntry(p, entries, id, depth)
	if err != nil {
		return err
	}
	p.Subjects = []string{p.ShowField(optEntry, e.ID)}
	p.Title("cure.undo.title", triage.Name(string(e.Action)), triage.Clock(e.When), triage.Name(e.Who))

	err = planUndoOfEntry(ctx, p, e)
	listed := 0
	for _, earlier := range entries {
		if earlier != e && !earlier.Undone && irreversible(earlier) == nil && listed < 3 {
			p.Step("cure.undo.earlier", triage.Name(earlier.ID), triage.Name(string(earlier.Action)), triage.Clock(earlier.When))
			listed++
		}
	}
	return err
}

func changedNothing(e *journal.Entry) bool {
	return e.Action == triage.Undo || e.Ended != nil && e.Ended.Writes == 0 && (len(e.Changes) == 0 || e.Ended.Outcome != triage.Failed)
}

// chooseEntry returns the entry with this id, or without one the newest. After a failover the same cache may
// have another address, and so another journal: an entry of that one is taken only by its id.
func chooseEntry(p *cure.Planner, entries []*journal.Entry, id string, depth int) (*journal.Entry, error) {
	wanted := func(e *journal.Entry) bool { return id == "" || e.ID == id }
	if i := slices.IndexFunc(entries, wanted); i >= 0 {
		return entries[i], nil
	}
	p.ShowField(optEntry, id)
	dir, _ := p.Config.JournalDir(p.Targets) // Entries has just asked the same.
	others := slices.DeleteFunc(journal.ReadOthers(dir, p.Config.Name, depth), changedNothing)
	i := slices.IndexFunc(others, wanted)
	switch {
	case i < 0 && id == "":
		return nil, triage.Needless("cure.no.journal-empty", triage.Name(dir))
	case i < 0:
		return nil, triage.Refuse("cure.no.entry", triage.Name(id), triage.Name(dir))
	case id == "":
		return nil, triage.Needless("cure.no.journal-other", triage.Name(others[i].ID), triage.Name(string(others[i].Action)), triage.List(triage.Name, others[i].Servers))
	}
	return others[i], nil
}

// irreversible says why an entry cannot be undone.
func irreversible(e *journal.Entry) error {
	switch {
	case e.Version > journal.Version:
		return triage.Refuse("cure.no.journal-newer")
	case e.Action == triage.Hold && e.Undone:
		return triage.Needless("cure.no.undone")
	case e.Action == triage.Kill:
		return triage.Refuse("cure.no.undo-kill")
	case e.Action == triage.Jitter:
		return triage.Refuse("cure.no.undo-jitter")
	case e.Action == triage.Hold && (!e.Renews || e.Ended != nil):
		return triage.Refuse("cure.no.undo-hold")
	case e.TooMany && e.Action != triage.Hold:
		return triage.Refuse("cure.no.undo-too-many", triage.Count(journal.MaxChanges))
	case len(e.Changes) == 0 && e.Action != triage.Hold:
		return triage.Refuse("cure.no.undo-unrecorded")
	}
	return nil
}

// planUndoOfEntry goes by what the servers hold now, since a restart from a snapshot or a failover can bring back what was undone.
func planUndoOfEntry(ctx context.Context, p *cure.Planner, e *journal.Entry) error {
	if err := irreversible(e); err != nil {
		return err
	}
	p.WayBack("cure.undo.back")
	switch e.Action {
	case triage.Trace:
		return planUndoOfTrace(ctx, p, e)
	case triage.Hold:
		planEndOfRefresh(p, e)
		return nil
	case triage.Bloom:
		return planSwitchOff(ctx, p, e)
	default:
		return planRemoval(ctx, p, e)
	}
}

// planEndOfRefresh needs no server: the process that refreshes reads the journal at each turn.
func planEndOfRefresh(p *cure.Planner, e *journal.Entry) {
	p.Step("cure.undo.hold")
	p.Apply = func(_ context.Context, r *cure.Run) (proof.Judge, error) {
		if err := e.MarkUndone(); err != nil {
			return nil, err
		}
		r.CountWrites(1)
		r.Did = triage.M("cure.undo.hold")
		return undoVerdict(r, e), nil
	}
}

func planSwitchOff(ctx context.Context, p *cure.Planner, e *journal.Entry) error {
	filter := string(e.Changes[0].Key)
	if err := p.Pin(ctx, filter); err != nil {
		return err
	}
	var calls []keyspace.Call
	for _, c := range p.Fleet.Caches {
		for _, ch := range changesOn(p, c, e) {
			at, err := c.Locate(string(ch.Key))
			if err != nil {
				return err
			}
			calls = append(calls, bloom.SwitchOff(at))
		}
	}
	p.Step("cure.undo.bloom", triage.Pattern(filter))
	p.Command("cure.cmd.switch-off", triage.Pattern(filter))
	p.Risk("cure.risk.undo")
	p.Apply = func(ctx context.Context, r *cure.Run) (proof.Judge, error) {
		answers, err := p.Fleet.Write(ctx, calls...)
		r.CountWrites(answers.Count(keyspace.Done))
		r.Did = triage.M("cure.did.undo", triage.Count(r.Landed))
		if err != nil {
			return nil, err
		}
		return undoVerdict(r, e), e.MarkUndone()
	}
	return nil
}

func undoVerdict(r *cure.Run, e *journal.Entry) proof.Judge {
	if r.Landed == 0 {
		return proof.Settled(triage.NoEffect, "cure.proof.nothing-to-do")
	}
	return proof.Settled(triage.Worked, "cure.proof.undone", triage.Name(string(e.Action)))
}
