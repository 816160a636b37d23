package triage

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
)

// Sample is one poll of everything.
type Sample struct {
	At      time.Time
	Span    time.Duration // since the previous sample, by the monotonic clock; 0 for the first
	Nodes   []Node        // every known node, answering or not, in a stable order
	Detail  *Detail       // nil if there is none
	Pages   *Pages        // nil without an access log, or while no line comes
	Missing []Gap
	// Optional is the evidence that most servers do not give unasked, and that this one does not: miss events and key sizes.
	Optional []Gap
	// Sampling is whether sampled commands are asked for. If they cannot be had, Missing says why.
	Sampling bool
}

// Source is a kind of node.
type Source string

// The sources.
const (
	Redis Source = "redis"
	MySQL Source = "mysql"
	Probe Source = "probe"
)

// Status is how a node met a poll.
type Status string

// The statuses.
const (
	Connecting Status = "connecting" // no outcome yet
	Up         Status = "up"
	Loading    Status = "loading"  // gives statistics, but serves no keys
	Busy       Status = "busy"     // stuck in a script
	Down       Status = "down"     // refused, reset or unreachable
	Silent     Status = "silent"   // no answer before the deadline
	Full       Status = "full"     // at its limit of connections, and we hold none
	Denied     Status = "denied"   // refused our password, certificate or command
	NoStats    Status = "no-stats" // alive, but gives no statistics, as a proxy does
)

// Answers reports whether the node gave its statistics.
func (s Status) Answers() bool { return s == Up || s == Loading }

// Node is one server, or the probe, in one poll.
type Node struct {
	Source   Source
	Addr     string `holds:"name"` // never with a password
	Product  string `holds:"name"` // such as "Valkey 9.1.0"
	Identity string `holds:"name"` // changes when the server restarts
	// Shard is the same for a Redis primary and its replicas, and outlives a
	// failover: the slots in a cluster, the name under Sentinel, else empty.
	Shard     string `holds:"name"`
	Replica   bool
	Status    Status
	Problem   Msg           // why it is not up, and what to do
	Uptime    time.Duration // 0 if unknown
	Restarted bool          // the first answer of a new process at this address
	Policy    string        `holds:"name"` // Redis's maxmemory-policy
	Replicas  int           // connected to this Redis primary
	Metrics   Metrics       // rates are gaps after a reset, a restart or a missed poll
	Refusals  []ErrorRate   // of writes by this Redis in this interval, the commonest first
	// WriteErrors takes in the refusals and every other error. It is nil if no write is known to have failed.
	WriteErrors *WriteErrors
	// BinlogReaders has the host of each client that streams this MySQL's binary log, at most 64.
	BinlogReaders []string `holds:"name"`
	// Surveyed is how many hits are left out of Metrics as TTLs that another client read while it scanned.
	Surveyed int
}

// ErrorRate is how often Redis answers with one error.
type ErrorRate struct {
	Error string `holds:"name"` // its first word, such as OOM or MISCONF
	Rate  float64
}

// Gap is evidence that is missing, for as long as it is.
type Gap struct {
	Evidence    Evidence `cbor:"Sight"`
	Partial     bool     // narrowed, sampled or slowed, but not lost
	Unsupported bool     // the server does not offer it, so waiting will not help
	Why         Msg
	Remedy      Msg // the grant, setting or flag that would supply it; may be empty
}

// Lacks reports whether the evidence is wholly missing.
func (s Sample) Lacks(evidence Evidence) bool {
	for _, g := range s.Missing {
		if g.Evidence == evidence && !g.Partial {
			return true
		}
	}
	return false
}

// Patterns returns the families that had been learned when the sample was taken; nil if it has no detail.
func (s *Sample) Patterns() keyname.Set {
	if s.Detail == nil {
		return nil
	}
	return s.Detail.Patterns
}
