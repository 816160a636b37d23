package source

import (
	"cmp"
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Slowest keeps the commands that took longest, oldest first.
func Slowest(commands []triage.SlowCommand) []triage.SlowCommand {
	for len(commands) > MaxSlow {
		quickest := slices.MinFunc(commands, func(a, b triage.SlowCommand) int { return cmp.Compare(a.Took, b.Took) })
		at := slices.Index(commands, quickest)
		commands = slices.Delete(commands, at, at+1)
	}
	slices.SortStableFunc(commands, func(a, b triage.SlowCommand) int { return a.At.Compare(b.At) })
	return commands
}

// PostSlow keeps slow commands and statements for the next sample. They are read only
// once, and often in a poll that they themselves made too late for its own sample.
func (w *Worker) PostSlow(commands []triage.SlowCommand, queries []triage.SlowQuery) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.slow.SlowRedis = Slowest(append(w.slow.SlowRedis, commands...))
	w.slow.SlowSQL = lists.First(append(w.slow.SlowSQL, queries...), MaxSlow)
}

// MaxSlow is how many slow commands, and how many slow statements, a sample holds.
const MaxSlow = 16
