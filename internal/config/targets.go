package config

import "github.com/cachetriage/cachetriage/internal/conn"

// Targets are the servers, ready to connect to. The first MySQL is the primary,
// and any others are its read replicas.
type Targets struct {
	Redis []*conn.Redis
	MySQL []*conn.MySQL
}

// Close closes the connections that the targets keep for themselves.
func (t Targets) Close() {
	for _, r := range t.Redis {
		_ = r.Close()
	}
}
