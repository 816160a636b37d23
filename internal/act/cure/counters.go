package cure

import (
	"context"
	"regexp"
	"slices"
	"strconv"

	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// counterDigits covers counts and one-time codes, and leaves out Unix times.
const counterDigits = 8

var counter = regexp.MustCompile(`^-?\d{1,` + strconv.Itoa(counterDigits) + `}$`)

// CheckCounters refuses a key that holds only a number and is not known to be a cache's. Whatever its name, that is how a rate limit or a one-time code is kept.
func (p *Planner) CheckCounters(ctx context.Context, m keyspace.Markers, locations []keyspace.Location) error {
	unknown := slices.DeleteFunc(slices.Clone(locations), func(s keyspace.Location) bool { return p.KnownKey(s.Key) })
	heads, err := m.Heads(ctx, p.Fleet, unknown, counterDigits+2) // a sign, and a byte to show a longer value
	if err != nil {
		return err
	}
	i := slices.IndexFunc(unknown, func(s keyspace.Location) bool { return counter.MatchString(heads[s]) })
	if i < 0 || p.Switch(OptAllowGuarded) {
		return nil
	}
	return triage.Refuse("cure.no.counter", triage.Key(unknown[i].Key))
}
