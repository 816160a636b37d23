package drill

import (
	"context"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// trialRequests show whether a page writes, before it is asked for by the thousand.
	trialRequests = 3
	// maxWritesPerRequest is well under the one that a page with a side effect makes.
	maxWritesPerRequest = 0.5
	// markerBytes is what a null marker takes in Redis, with a long name and a TTL.
	markerBytes = 200
	// maxEvictedShare of a cache's memory may go to what the drill makes the application write.
	maxEvictedShare = 0.01
)

// tryPage asks for one page a few times, and refuses if that writes to MySQL.
func (r *run) tryPage(ctx context.Context, id string) error {
	from, err := r.read(ctx)
	if err != nil {
		return err
	}
	for range trialRequests {
		if status, _ := r.get(ctx, id); status == 0 { // The next request reports it.
			break
		}
	}
	w, err := r.since(ctx, from)
	if err != nil {
		return err
	}
	return r.checkWrites(w, trialRequests)
}

// checkWrites refuses a page that changes the database.
func (r *run) checkWrites(w window, requests int) error {
	each := r.quiet.excess(w, dbWrites).per(requests)
	if each.above(maxWritesPerRequest) && !r.opts.allows(AllowWrites) {
		return triage.Refuse("drill.stop.writes", figure(each.Value))
	}
	return nil
}

// checkRoom refuses to have the application write so many keys if Redis would then refuse writes, or evict much.
func (d *Drill) checkRoom(keys int) error {
	for _, n := range d.env.Latest().Sample.Nodes {
		used, limit := n.Metrics[triage.Memory], n.Metrics[triage.MaxMemory].V
		if n.Source != triage.Redis || n.Replica || limit == 0 {
			continue
		}
		room, each := max(limit-used.V, 0), float64(markerBytes)
		if n.Policy != "noeviction" {
			room += maxEvictedShare * used.V
		}
		if d.opts.Kind == triage.Avalanche {
			each = used.Over(n.Metrics[triage.Keys]).Or(each)
		}
		if float64(keys)*each > room {
			return triage.Refuse("drill.refuse.no-room", triage.Name(n.Addr), triage.Count(keys))
		}
	}
	return nil
}

// checkReplicas refuses if the application may read a server whose reads would go uncounted, which would pass for protection.
func (d *Drill) checkReplicas(sample *triage.Sample) error {
	if d.opts.allows(AllowUnnamedReplicas) {
		return nil
	}
	if readers := sample.BinlogReaders(); readers.Unwatched() > 0 {
		return triage.Refuse("drill.refuse.replicas", triage.Count(readers.Count), triage.Count(readers.Watched))
	}
	return nil
}
