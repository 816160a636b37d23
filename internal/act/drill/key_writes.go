package drill

import (
	"context"

	"github.com/cachetriage/cachetriage/collectors"
)

// keyWrites counts the changes of one key, as Redis reports them to a tracking client. The count is a floor:
// Redis merges the writes of one turn of its loop, and says nothing of a SET NX that loses.
// A nil keyWrites counts nothing.
type keyWrites struct{ watch *collectors.KeyWatch }

// trackKey returns nil where the server cannot report the changes safely.
func trackKey(ctx context.Context, k key) *keyWrites {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	watch, err := collectors.WatchKey(ctx, k.Node.Cache.Target, k.Node.Addr, k.Key)
	if err != nil {
		return nil
	}
	return &keyWrites{watch}
}

// count returns the changes that have arrived so far.
func (w *keyWrites) count() float64 {
	if w == nil {
		return 0
	}
	return float64(w.watch.Changes())
}

func (w *keyWrites) close() {
	if w != nil {
		w.watch.Close()
	}
}
