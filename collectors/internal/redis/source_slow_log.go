package redis

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/commandlog"
	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// maxSlowRead is the default length of the log. A stall is followed by many lesser entries, which must not hide it.
const maxSlowRead = 128

var _ = register(row{
	Row:   source.Row{Evidence: triage.EvidenceSlowLog, Name: "SLOWLOG GET", Grants: "+slowlog|get"},
	start: startSlowLog,
})

// slowLog follows SLOWLOG. Each poll fetches only the newest entry, and the rest when there are more.
type slowLog struct {
	*node
	next   int64 // the id after the last one reported
	newest int64
	behind bool
}

func startSlowLog(n *node, g *source.Gate) steps {
	log := &slowLog{node: n}
	s := n.command(g, []string{"SLOWLOG", "GET", "1"}, log.post)
	s.after = log.catchUp
	return s
}

type slowEntry struct {
	id      int64
	command triage.SlowCommand
	client  string
}

// post hands the new entries to the worker, since this poll may be too late for its sample.
func (s *slowLog) post(head resp.Reply, _ *triage.Detail) {
	entries := parseSlowLog(&s.link.Reader, head.Items())
	if len(entries) == 0 {
		return
	}
	s.newest = entries[0].id
	s.behind = len(entries) == 1 && s.newest > s.next && !s.behind
	if s.behind {
		return
	}
	var commands []triage.SlowCommand
	for _, e := range slices.Backward(entries) {
		if e.id >= s.next && e.client != s.link.LocalAddr().String() {
			e.command.Node, e.command.Client = s.addr, source.HostOf(e.client)
			commands = append(commands, e.command)
		}
	}
	s.next = s.newest + 1
	if len(commands) > 0 {
		s.Post(&triage.Detail{SlowRedis: commands})
	}
}

func (s *slowLog) catchUp(job, *source.Report) {
	if s.behind {
		s.link.Queue("SLOWLOG", "GET", strconv.FormatInt(min(maxSlowRead, s.newest-s.next+1), 10))
		s.link.Send()
		s.post(s.link.Result(0), nil)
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
		var keyAt int
		var script bool
		for i, args := int64(0), r.Next().Items(); i < args && r.Err == nil; i++ {
			switch arg := r.Scalar().Text; {
			case i == 0:
				e.command.Command = strings.ToUpper(string(arg[:min(len(arg), 32)]))
				keyAt, script = commandlog.FirstKey(e.command.Command)
			case script && i == 2 && string(arg) == "0":
				keyAt = 0
			case i == int64(keyAt):
				e.command.Key = string(arg)
			}
		}
		fields -= 4
		if fields > 0 {
			e.client = string(r.Scalar().Text)
			r.Skip(fields - 1)
		}
		entries = append(entries, e)
	}
	return entries
}
