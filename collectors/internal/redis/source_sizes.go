package redis

import (
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// It has no steps of its own: the survey and the hot keys ask for sizes in their round trips.
var _ = register(row{
	Row: source.Row{Evidence: triage.EvidenceSizes, Name: "MEMORY USAGE", Grants: "+memory|usage"},
	start: func(n *node, g *source.Gate) steps {
		n.sizes = sizes{Gate: g}
		return steps{}
	},
})

type sizes struct {
	*source.Gate
	answered bool
}

// MEMORY USAGE reads no value, counts no hit, and samples five items of a large one.
func (n *node) queueSize(key string) { n.link.Queue("MEMORY", "USAGE", key) }

// readSize reads the reply to queueSize, which is unknown for an absent key.
func (n *node) readSize() triage.Value {
	size := n.link.Value()
	if err := size.Refusal(); err != nil {
		n.rest(n.sizes.Gate, err)
	} else {
		n.sizes.Grant()
		n.sizes.answered = true
	}
	return triage.Value{V: float64(max(size.N, 0)), OK: size.Kind == ':'}
}

// sizable returns those of keys that may be asked for their size. Until one has
// been answered that is only the first, so that a refusal is one line in the server's log.
func (n *node) sizable(keys []string) []string {
	switch {
	case !n.sizes.Allowed(time.Now()):
		return nil
	case n.sizes.Denied() || !n.sizes.answered:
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
