package redis

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// maxSlowRead is the default length of the log. A stall is followed by many lesser entries, which must not hide it.
const maxSlowRead = 128

// slowLog follows SLOWLOG. Each poll fetches only the newest entry, and the rest when there are more.
type slowLog struct {
	source.Permit
	next   int64 // the id after the last one reported
	newest int64
	behind bool
}

type slowEntry struct {
	id      int64
	command triage.SlowCommand
	client  string
}

func (n *node) readSlowLog() []triage.SlowCommand {
	s := &n.slowLog
	head := n.link.Result(0)
	if err := head.Refusal(); willRepeat(err) {
		s.Deny(n.refused(triage.EvidenceSlowLog, "SLOWLOG GET", "+slowlog|get", err), source.RetryForbidden)
	} else if head.Kind == '*' {
		s.Grant()
	}
	entries := parseSlowLog(&n.link.Reader, head.Items())
	if len(entries) == 0 {
		return nil
	}
	s.newest = entries[0].id
	if s.behind = len(entries) == 1 && s.newest > s.next && !s.behind; s.behind {
		return nil
	}
	var commands []triage.SlowCommand
	for _, e := range slices.Backward(entries) {
		if e.id >= s.next && e.client != n.link.LocalAddr().String() {
			e.command.Node, e.command.Client = n.addr, source.HostOf(e.client)
			commands = append(commands, e.command)
		}
	}
	s.next = s.newest + 1
	return commands
}

func (n *node) readRestOfSlowLog() {
	if s := &n.slowLog; s.behind {
		n.link.Queue("SLOWLOG", "GET", strconv.FormatInt(min(maxSlowRead, s.newest-s.next+1), 10))
		n.link.Send()
		n.PostSlow(n.readSlowLog(), nil)
		s.behind = false
	}
}

// parseSlowLog reads the entries, newest first. Of a command's arguments it keeps only the key.
func parseSlowLog(r *resp.Reader, count int64) (entries []slowEntry) {
	for ; count > 0 && r.Err == nil; count-- {
		fields := r.Next().Items()
		if fields < 4 || len(entries) == maxSlowRead {
			r.Skip(fields)
			continue
		}
		e := slowEntry{id: r.Scalar().N}
		e.command.At = time.Unix(min(max(r.Scalar().N, 0), 1<<33), 0)
		e.command.Took = time.Duration(min(max(r.Scalar().N, 0), 1<<40)) * time.Microsecond
		var use keyUse
		for i, args := int64(0), r.Next().Items(); i < args && r.Err == nil; i++ {
			switch arg := r.Scalar().Text; {
			case i == 0:
				e.command.Command = strings.ToUpper(string(arg[:min(len(arg), 32)]))
				use = keyUses[e.command.Command]
			case use.script && i == 2 && string(arg) == "0":
				use = keyUse{}
			case i == int64(use.first):
				e.command.Key = string(arg)
			}
		}
		if fields -= 4; fields > 0 {
			e.client = string(r.Scalar().Text)
			r.Skip(fields - 1)
		}
		entries = append(entries, e)
	}
	return entries
}
