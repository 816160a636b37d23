package collectors

import (
	"errors"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/mysql"
	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/collectors/internal/stream"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/crash"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestWatchingGoesOnAfterAPanic(t *testing.T) {
	t.Parallel()
	server, db := bedtest.Redis(t), bedtest.SharedMariaDB(t)
	c := bedtest.Client(t, server)
	r := watch(t, server.URL(), db.URLAs(db.Watcher(t)))
	for place, spoil := range map[string]func(){
		"a worker":   func() { r.backends[1].(*mysql.Server).Do(t.Context(), func() { panic("request") }) },
		"the poller": func() { r.backends = append(r.backends, nil) },
	} {
		r.untilMeasured(triage.DBReads)
		spoil()
		s := r.until("the crash of "+place, func(s triage.Sample) bool { return s.Nodes[1].Status == triage.NoStats })
		contains(t, english(s.Nodes[1].Problem), "a bug in cachetriage", ".go:")
		r.untilMeasured(triage.DBReads)
		r.untilHeard(c, "k:1", "k:*")
	}
}

// brittle is a topic that panics in the goroutine that renews the leases.
type brittle struct{ asked int }

func (b *brittle) Switches() (listen, rest stream.Switch) {
	b.asked++
	if b.asked > 1 {
		panic("renewing")
	}
	return listen, rest
}

func (*brittle) Try(*resp.Link) error                   { return nil }
func (*brittle) Hear(*resp.Reader, int64) time.Duration { return 0 }
func (*brittle) SetListening(bool)                      {}

func TestAPanicInRenewingEndsTheStream(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	l := must(resp.Dial(t.Context(), must(conn.ParseRedis(server.URL())), server.Addr, new(resp.Usage)))
	s := stream.Stream{Link: l, Topic: new(brittle), Lease: stream.ByWait, Allowance: new(stream.Allowance), Trial: new(stream.Trial)}
	if err := s.Run(t.Context()); !errors.As(err, new(*crash.Error)) {
		t.Errorf("ended with %v", err)
	}
}
