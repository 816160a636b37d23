package audit

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// servers are the audit's own connections, for what the monitor does not read. Each is opened on first use.
type servers struct {
	targets   config.Targets
	primaries []primary
	database  *conn.Pinned
}

// primary is a Redis node that takes writes.
type primary struct {
	*redis.Client
	addr   string
	target *conn.Redis
	layout conn.Topology
}

func (p primary) explain(err error) error { return p.target.Explain(p.addr, err) }

func newServers(targets config.Targets) *servers { return &servers{targets: targets} }

func (s *servers) close() {
	for _, p := range s.primaries {
		_ = p.Close()
	}
	if s.database != nil {
		_ = s.database.Close()
	}
}

// redis returns the live primaries. A lone replica stands in for its primary, since it holds the same keys.
func (s *servers) redis(ctx context.Context) ([]primary, error) {
	if s.primaries != nil {
		return s.primaries, nil
	}
	var found []primary
	for _, target := range s.targets.Redis {
		layout, err := target.Discover(ctx)
		if err != nil {
			return nil, err
		}
		nodes := layout.Primaries()
		if layout.Mode == conn.Standalone {
			nodes = layout.Nodes
		}
		for _, n := range nodes {
			if !n.Failed {
				found = append(found, primary{target.Client(n.Addr), n.Addr, target, layout})
			}
		}
	}
	s.primaries = found
	if len(found) == 0 {
		return nil, errors.New("no Redis primary answers")
	}
	return found, nil
}

// noKey is the time left to a key that does not exist; one without a TTL has -1.
const noKey time.Duration = -2

// find returns the node that holds a key, and the key's time left.
func (s *servers) find(ctx context.Context, key string) (primary, time.Duration, error) {
	all, err := s.redis(ctx)
	if err != nil {
		return primary{}, 0, err
	}
	asked := false
	for _, p := range all {
		if home, _ := p.layout.PrimaryOf(key); p.layout.Mode == conn.Cluster && home.Addr != p.addr {
			continue
		}
		asked = true
		if left, err := p.PTTL(ctx, key).Result(); err != nil || left != noKey {
			return p, left, p.explain(err)
		}
	}
	if !asked {
		return primary{}, 0, errors.New("the key's shard has no live primary")
	}
	return primary{}, noKey, nil
}

// mysql returns a read-only session on the primary.
func (s *servers) mysql(ctx context.Context) (*conn.Pinned, error) {
	if s.database != nil {
		return s.database, nil
	}
	target := s.targets.MySQL[0]
	db, err := target.Connect(ctx, callTimeout/2)
	if err != nil {
		return nil, err
	}
	if _, err := db.ExecContext(ctx, "SET SESSION TRANSACTION READ ONLY"); err != nil {
		_ = db.Close()
		return nil, target.Explain(err)
	}
	s.database = db
	return db, nil
}

// unread is the line of a check whose own reading failed. If Redis forbade it, the fix is the grant of these commands.
func (a *auditor) unread(subject string, err error, commands string) Line {
	text := triage.M("audit.unread", triage.Name(subject), triage.ErrorText(err))
	if e, ok := errors.AsType[*conn.Error](err); ok && e.Kind == conn.Forbidden && e.Server == "redis" {
		return unknown(subject, text, triage.M("remedy.run", triage.Name("ACL SETUSER "+a.servers.targets.Redis[0].User()+" "+commands)))
	}
	return unknown(subject, text, triage.M("audit.unread.fix"))
}
