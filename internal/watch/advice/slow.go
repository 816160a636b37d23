package advice

import (
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// leastSlow is the slow log's default threshold. A server may log far quicker commands.
	leastSlow = 10 * time.Millisecond
	// A command recurs if it is slow on so many occasions, at least slowApart apart, within slowMemory.
	leastOccasions = 4
	slowApart      = 5 * time.Second
	slowMemory     = time.Hour
	maxOccasions   = 64
)

// quickByNature are slow only when the machine is, or when a key is big, which is an item of its own.
var quickByNature = strings.Fields(`GET SET SETEX PSETEX SETNX HGET HSET EXISTS EXPIRE PEXPIRE TTL PTTL TYPE INCR INCRBY DECR LPUSH RPUSH LPOP RPOP
	BLPOP BRPOP UNLINK SELECT PING AUTH HELLO CLIENT INFO MEMORY SLOWLOG SCAN CONFIG COMMAND WAIT MULTI SUBSCRIBE UNSUBSCRIBE MONITOR RESET`)

// slowCommand is one command on one family.
type slowCommand struct {
	family    string
	occasions []triage.SlowCommand // oldest first
}

func (f *facts) learnSlow(entries []triage.SlowCommand) {
	for _, entry := range entries {
		if entry.Took < leastSlow || slices.Contains(quickByNature, entry.Command) {
			continue
		}
		var family string
		if entry.Key != "" {
			family, _ = f.patterns.Of(entry.Key)
		}
		c := f.slow.of(entry.Command + " " + family)
		c.family = family
		if n := len(c.occasions); n == 0 || entry.At.Sub(c.occasions[n-1].At) >= slowApart {
			c.occasions = append(c.occasions[max(0, n+1-maxOccasions):], entry)
		}
	}
	for _, c := range f.slow {
		c.occasions = slices.DeleteFunc(c.occasions, func(entry triage.SlowCommand) bool { return f.now.Sub(entry.At) > slowMemory })
	}
	f.slow.forget(func(c *slowCommand) bool { return len(c.occasions) == 0 })
}

func slowCommands(f *facts) (found []proposal) {
	for about, c := range f.slow {
		n := len(c.occasions)
		if n < leastOccasions {
			continue
		}
		first, last := c.occasions[0], c.occasions[n-1]
		if usualGap := last.At.Sub(first.At) / time.Duration(n-1); f.now.Sub(last.At) > max(forgetAfter, 5*usualGap) {
			continue // it has stopped
		}
		var total time.Duration
		for _, entry := range c.occasions {
			total += entry.Took
		}
		took := total / time.Duration(n)
		item := triage.Item{
			Summary:  triage.M("advice.slow", triage.Name(last.Command), triage.Duration(took)),
			Saves:    triage.M("advice.saves.stalls"),
			Evidence: []triage.Msg{triage.M("advice.slow.seen", triage.Count(n), triage.Clock(first.At), triage.Name(last.Client))},
			Fix:      slowFix(last.Command),
			Weight:   20 + min(40, 100*took.Seconds()),
		}
		if c.family != "" {
			item.Summary = triage.M("advice.slow.on", triage.Name(last.Command), triage.Duration(took), c.subject())
			item.Families = []string{c.family}
		}
		found = append(found, proposal{about, item})
	}
	return found
}

// subject is the key, if it is always the same: a lone key's family may be as wide as blog:*.
func (c *slowCommand) subject() triage.Arg {
	key := c.occasions[0].Key
	if slices.ContainsFunc(c.occasions, func(entry triage.SlowCommand) bool { return entry.Key != key }) {
		return triage.Pattern(c.family)
	}
	return triage.Key(key)
}

func slowFix(command string) triage.Msg {
	switch command {
	case "KEYS":
		return triage.M("advice.slow.fix.keys")
	case "DEL":
		return triage.M("advice.slow.fix.del")
	case "EVAL", "EVALSHA", "FCALL":
		return triage.M("advice.slow.fix.script")
	}
	return triage.M("advice.slow.fix")
}
