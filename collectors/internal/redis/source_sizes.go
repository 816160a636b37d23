package redis

import (
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// MEMORY USAGE reads no value, counts no hit, and samples five items of a large one.
func (n *node) queueSize(key string) { n.link.Queue("MEMORY", "USAGE", key) }

// readSize reads the reply to queueSize, which is unknown for an absent key.
func (n *node) readSize() triage.Value {
	size := n.link.Value()
	if err := size.Refusal(); willRepeat(err) {
		n.lookup.size.Deny(n.refused(triage.EvidenceSizes, "MEMORY USAGE", "+memory|usage", err), source.RetryForbidden)
	} else if err == nil {
		n.lookup.size.Grant()
		n.lookup.sizeWorks = true
	}
	return triage.Value{V: float64(max(size.N, 0)), OK: size.Kind == ':'}
}

// sizable returns those of keys that may be asked for their size. Until one has
// been answered that is only the first, so that a refusal is one line in the server's log.
func (n *node) sizable(keys []string) []string {
	switch {
	case !n.lookup.size.Allowed(time.Now()):
		return nil
	case n.lookup.size.Denied() || !n.lookup.sizeWorks:
		return keys[:min(1, len(keys))]
	}
	return keys
}

// sizeUp is a round trip of its own.
func (n *node) sizeUp(hot []triage.HotKey, keys []string) {
	keys = n.sizable(keys)
	for _, key := range keys {
		n.queueSize(key)
	}
	n.link.Send()
	for i := range keys {
		hot[i].Bytes = n.readSize()
	}
}
