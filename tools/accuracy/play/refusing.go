package play

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// spareClients is how many more connections Redis takes than it has in calm.
const spareClients = 80

func limitClients(s *stage) {
	s.config("maxclients", strconv.Itoa(s.stat("clients", "connected_clients")+spareClients))
}

// leakConnections keeps taking each connection that comes free, as a leaking neighbour does.
func leakConnections(s *stage) {
	var leaked []net.Conn
	leak := func(n int) {
		for range n {
			c, err := new(net.Dialer).DialContext(s.ctx, "tcp", s.redis.Addr)
			if s.check(err); err == nil {
				leaked = append(leaked, c)
			}
		}
	}
	onset := time.Now()
	for leak(spareClients + 20); s.going(0); s.sleep(200 * time.Millisecond) {
		leak(1)
	}
	s.suffer(avalanche{cause: triage.RedisRefusing, nameless: true, lasting: true}, onset, func() {
		for _, c := range leaked {
			_ = c.Close()
		}
		s.restock()
	})
	if s.stat("stats", "rejected_connections") < 2*spareClients {
		s.void("Redis refused few connections")
	}
}

// refuseWrites checks that Redis has come to answer writes with the error, and has rows read that it would have to cache.
func (s *stage) refuseWrites(refusal string, remedy func()) {
	if !s.await(3*time.Second, func() bool {
		err := s.cache.Set(s.ctx, "health", 1, time.Second).Err()
		return err != nil && strings.HasPrefix(err.Error(), refusal)
	}) {
		s.void("Redis did not refuse writes with %s", refusal)
	}
	s.readUncached(avalanche{cause: triage.RedisRefusing, variant: triage.NotRefilling, refusal: refusal}, func() {
		remedy()
		s.restock()
	})
}

func outOfMemory(s *stage) {
	s.config("maxmemory", "1")
	s.refuseWrites("OOM", func() { s.config("maxmemory", "0") })
}

// failToSave puts a folder where the snapshot belongs, which stops even a Redis that runs as root.
func failToSave(s *stage) {
	s.check(os.Mkdir(filepath.Join(s.redis.Dir(), "dump.rdb"), 0o700))
	s.config("save", "3600 1")
	s.check(s.cache.BgSave(s.ctx).Err())
	s.refuseWrites("MISCONF", func() { s.config("save", "") })
}

// demote makes Redis the replica of a port of the player's own, which never answers.
func demote(s *stage) {
	primary, err := net.Listen("tcp", "127.0.0.1:0")
	if s.check(err); err != nil {
		return
	}
	s.check(s.cache.Do(s.ctx, "replicaof", "127.0.0.1", primary.Addr().(*net.TCPAddr).Port).Err())
	s.refuseWrites("READONLY", func() {
		s.check(errors.Join(s.cache.Do(s.ctx, "replicaof", "no", "one").Err(), primary.Close()))
	})
}
