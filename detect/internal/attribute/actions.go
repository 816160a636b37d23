package attribute

import (
	"slices"

	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// cures lists what fits each fault, best first. The first row that matches is used; an empty field matches anything.
var cures = []struct {
	kind    triage.Kind
	cause   triage.Cause
	variant triage.Variant
	actions []triage.Action
}{
	// Random ids never repeat, so markers would only eat memory.
	{triage.Penetration, "", triage.RandomIDs, []triage.Action{triage.Bloom, triage.Shed, triage.Code}},
	{triage.Penetration, "", triage.FewIDs, []triage.Action{triage.Null, triage.Bloom, triage.Code}},
	{triage.Penetration, "", "", []triage.Action{triage.Bloom, triage.Null, triage.Code}},
	{triage.Breakdown, "", triage.Starved, []triage.Action{triage.Warm, triage.Kill, triage.Hold, triage.Code}},
	// No TTL outlasts a delete.
	{triage.Breakdown, "", triage.Deleted, []triage.Action{triage.Code}},
	{triage.Breakdown, "", triage.Recurring, []triage.Action{triage.Hold, triage.Warm, triage.Kill, triage.Code}},
	{triage.Breakdown, "", "", []triage.Action{triage.Kill, triage.Hold, triage.Code}},
	{triage.Avalanche, triage.MassExpiry, "", []triage.Action{triage.Warm, triage.Jitter, triage.Shed, triage.Code}},
	{triage.Avalanche, triage.Flush, "", []triage.Action{triage.Warm, triage.Shed, triage.Code}},
	{triage.Avalanche, triage.Restart, "", []triage.Action{triage.Warm, triage.Shed, triage.Code}},
	{triage.Avalanche, triage.KeyChange, "", []triage.Action{triage.Warm, triage.Shed, triage.Code}},
	{triage.Avalanche, triage.Invalidation, "", []triage.Action{triage.Warm, triage.Shed, triage.Code}},
	// The flag lives in Redis.
	{triage.Avalanche, triage.RedisRefusing, "", []triage.Action{triage.Code}},
	{triage.Avalanche, triage.RedisDown, "", []triage.Action{triage.Code}},
	{triage.Avalanche, "", triage.ShortLived, []triage.Action{triage.Shed}},
	// More keys or longer TTLs cure nothing while Redis evicts, or is not being filled or read.
	{triage.Avalanche, "", "", []triage.Action{triage.Shed, triage.Code}},
	// Behind a lock, killing the waiters frees nothing.
	{triage.Database, "", triage.Locked, nil},
	{triage.Database, "", "", []triage.Action{triage.Kill}},
	// A crawler is stopped at the web server.
	{triage.Load, "", triage.ColdKeys, []triage.Action{triage.Shed, triage.Code}},
	{triage.Load, "", "", []triage.Action{triage.Shed}},
	{triage.ExpiryWave, "", "", []triage.Action{triage.Jitter, triage.Code}},
}

func actionsFor(f triage.Finding) []triage.Action {
	for _, row := range cures {
		if row.kind == f.Kind && (row.cause == "" || row.cause == f.Cause) && (row.variant == "" || row.variant == f.Variant) {
			return slices.DeleteFunc(slices.Clone(row.actions), func(a triage.Action) bool { return !canAim(a, f) })
		}
	}
	return nil
}

func canAim(a triage.Action, f triage.Finding) bool {
	switch {
	case a == triage.Kill: // fewer are not worth its risk
		return len(f.Queries) > 0 && f.Queries[0].Running >= least.Pile && signal.IsRead(f.Queries[0].Shape)
	case a == triage.Null:
		return len(f.IDs) > 0
	case f.Variant == triage.Recurring && a == triage.Warm: // between two stampedes the key is there
		return len(f.Keys) > 0 && first(f.Queries).Running > 0
	case f.Kind == triage.Breakdown && (a == triage.Warm || a == triage.Hold):
		return len(f.Keys) > 0
	}
	return true
}
