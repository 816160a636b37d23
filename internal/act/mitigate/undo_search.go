package mitigate

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/journal"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// findRedacted scans a primary for the keys that are still as the redacted changes wrote them.
func findRedacted(ctx context.Context, p *cure.Planner, n *keyspace.Primary, changes []journal.Change) (found []keyspace.Call, err error) {
	index, prefix := journal.Index{}, changes[0].Hint.Prefix
	index.Add(changes)
	if slices.ContainsFunc(changes, func(ch journal.Change) bool { return ch.Hint.Prefix != prefix }) {
		prefix = ""
	}
	_, err = n.Scan(ctx, keyname.Quote(prefix)+"*", func(page []keyspace.Location) error {
		page = slices.DeleteFunc(page, func(s keyspace.Location) bool { return !index.MayHold(s.Key) })
		ttls, err := p.Fleet.TTLs(ctx, page)
		if err != nil {
			return err
		}
		var looks, removals []keyspace.Call
		for i, s := range page {
			for _, ch := range index.Candidates(s.Key, n.Millis(ttls[i].Expires), keyspace.ClockSlack) {
				looks, removals = append(looks, keyspace.AsWritten(s, ch.Digest, ch.Deadline)), append(removals, keyspace.Remove(s, ch.Digest, ch.Deadline))
			}
		}
		answers, err := p.Fleet.Write(ctx, looks...)
		for i, a := range answers {
			if a == keyspace.Unchanged && !slices.ContainsFunc(found, func(c keyspace.Call) bool { return c.Key == looks[i].Key }) {
				found = append(found, removals[i])
			}
		}
		return err
	})
	if deadline, _ := ctx.Deadline(); err != nil && (errors.Is(err, context.DeadlineExceeded) || time.Until(deadline) < time.Second) {
		return nil, triage.Refuse("cure.no.undo-search")
	}
	return found, err
}
