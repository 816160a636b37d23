package conn

import "strconv"

// Cursor is a place in a walk over one database's keys, for a caller that sends the commands itself. The zero value is at the start.
type Cursor struct {
	Glob string // "" for every key
	at   string
}

// Command returns the SCAN for about count more keys.
func (c *Cursor) Command(count int) []string {
	command := []string{"SCAN", "0", "COUNT", strconv.Itoa(count)}
	if c.at != "" {
		command[1] = c.at
	}
	if c.Glob != "" {
		command = append(command, "MATCH", c.Glob)
	}
	return command
}

// Advance takes the cursor of SCAN's reply.
func (c *Cursor) Advance(next string) { c.at = next }

// Wrapped reports whether the walk has passed every key. The next command begins it again.
func (c *Cursor) Wrapped() bool { return c.at == "0" }
