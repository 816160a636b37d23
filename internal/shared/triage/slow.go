package triage

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
)

// MaxSlow is how many slow commands, and how many slow statements, a sample holds.
const MaxSlow = 16

// SlowCommand is an entry of the Redis slow log, without its values.
type SlowCommand struct {
	At      time.Time
	Node    string `holds:"name"`
	Client  string `holds:"name"` // its host
	Command string `holds:"name"`
	Key     string `holds:"key"`
	Took    time.Duration
}

// slowest keeps the commands that took longest, oldest first.
func slowest(commands []SlowCommand) []SlowCommand {
	for len(commands) > MaxSlow {
		quickest := slices.MinFunc(commands, func(a, b SlowCommand) int { return cmp.Compare(a.Took, b.Took) })
		at := slices.Index(commands, quickest)
		commands = slices.Delete(commands, at, at+1)
	}
	slices.SortStableFunc(commands, func(a, b SlowCommand) int { return a.At.Compare(b.At) })
	return commands
}

// SlowQuery is a statement that was seen to take long.
type SlowQuery struct {
	At   time.Time
	SQL  string `holds:"sql"`
	Host string `holds:"name"`
	Took time.Duration
}

func firstSlow(queries []SlowQuery) []SlowQuery { return lists.First(queries, MaxSlow) }
