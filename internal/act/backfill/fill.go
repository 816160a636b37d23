// Package backfill makes cache entries from rows: it reads a family's ids and rows, checks the
// recipe against live keys, and writes keys without ever keeping a stale one.
package backfill

import (
	"cmp"
	"context"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/journal"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/act/proof"
	"github.com/cachetriage/cachetriage/internal/act/sqlpool"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// BriefTTL is the life of a value that has not been checked against its row yet. A crash leaves no more than this.
	BriefTTL = 5 * time.Second
	// readingTime bounds the reads before each write, and so how long a stale value can be served.
	readingTime = 250 * time.Millisecond
	// keyOverhead is about what Redis spends on a key with a TTL, beside its name and value.
	keyOverhead = 100
	// maxBatchBytes ends a batch of large values early.
	maxBatchBytes = 1 << 20
)

// Filler writes keys that depend on rows, without ever keeping a stale one. The application's DEL
// of an absent key leaves no trace, so each key is placed briefly and then its row is read again.
type Filler struct {
	Run    *cure.Run
	Family cure.Family
	// Read returns what the key should hold, or false if it should not be written.
	Read func(ctx context.Context, id string) (keyspace.Value, bool, error)
	// Deadline is when a key that is kept expires.
	Deadline func(key string) time.Time
	// Bulk stops before maxmemory. A few named keys may evict as the application's own fills would.
	Bulk bool

	fillCounts
	Kept []keyspace.Location // the first few
}

type fillCounts struct {
	Filled  int
	Present int // cached already, or by the application meanwhile
	Unfit   int // no such row; for a marker, a row after all
	Raced   int // the row changed between the two reads
}

func (c fillCounts) Total() int { return c.Filled + c.Present + c.Unfit + c.Raced }

type Pending struct {
	keyspace.Location
	ID    string
	Value keyspace.Value
}

// Fill writes those of the keys that are absent. It returns the ones whose rows changed meanwhile.
func (f *Filler) Fill(ctx context.Context, keys []string) (raced []string, err error) {
	fleet := f.Run.Fleet
	locations, err := fleet.Locate(keys...)
	if err != nil {
		return nil, err
	}
	ttls, err := fleet.TTLs(ctx, locations)
	if err != nil {
		return nil, err
	}
	var batch []Pending
	size, began := 0, time.Now()
	for i, s := range locations {
		if ttls[i].Exists {
			f.Present++
		} else {
			id := f.Family.IDOf(s.Key)
			v, ok, err := f.Read(ctx, id)
			if err != nil {
				return raced, err
			}
			if ok {
				batch, size = append(batch, Pending{s, id, v}), size+v.Size()+len(s.Key)+keyOverhead
			} else {
				f.Unfit++
			}
		}
		if len(batch) > 0 && (i == len(locations)-1 || size > maxBatchBytes || time.Since(began) > readingTime) {
			more, err := f.place(ctx, batch, size, time.Since(began))
			raced = append(raced, more...)
			if err != nil {
				return raced, err
			}
			batch, size, began = nil, 0, time.Now()
		}
	}
	return raced, nil
}

// BriefFor is long enough for reads that took so long to be done again.
func BriefFor(reading time.Duration) time.Duration {
	return min(max(BriefTTL, 3*reading), 3*sqlpool.StatementLimit)
}

func (f *Filler) place(ctx context.Context, batch []Pending, size int, reading time.Duration) ([]string, error) {
	ttl := BriefFor(reading)
	calls := make([]keyspace.Call, len(batch))
	for i, p := range batch {
		// Redis would refuse a string by itself, but lets a script that has begun to write go on.
		if n := p.Node; f.Bulk || !n.Evicts && n.Limit > 0 && n.Used > n.Limit {
			if err := n.RoomFor(float64(size)); err != nil {
				return nil, err
			}
		}
		calls[i] = keyspace.Place(p.Location, p.Value, ttl)
	}
	answers, err := f.Run.Fleet.Write(ctx, calls...)
	f.Present += answers.Count(keyspace.Mismatch)
	return f.Confirm(ctx, batch, answers, ttl, err)
}

// Confirm reads again the row of each key that was placed, and keeps the key only if the row is the same.
// After a failure, its own or that of the placing, it takes back what it has not confirmed.
func (f *Filler) Confirm(ctx context.Context, batch []Pending, placed keyspace.Answers, ttl time.Duration, failure error) (raced []string, err error) {
	if failure == nil {
		failure = f.Run.DB.Writable(ctx)
	}
	var keep, remove []keyspace.Call
	var changes []journal.Change
	for i, p := range batch {
		if placed[i] != keyspace.Done {
			continue
		}
		var again keyspace.Value
		var ok bool
		if failure == nil {
			again, ok, failure = f.Read(ctx, p.ID)
		}
		digest := p.Value.Digest()
		if failure != nil || !ok || again.Digest() != digest {
			remove = append(remove, keyspace.Remove(p.Location, digest, 0))
			if failure == nil {
				raced = append(raced, p.Key)
			}
			continue
		}
		deadline := p.Node.Millis(f.Deadline(p.Key))
		keep, changes = append(keep, keyspace.Keep(p.Location, digest, ttl, deadline)), append(changes, journal.ChangeOf(p.Location, digest, deadline))
	}
	f.Raced += len(raced)

	tidy, cancel := cure.CleanupContext(ctx)
	defer cancel()
	_, err = f.Run.Fleet.Write(tidy, remove...)
	err = cmp.Or(failure, err)
	if err != nil {
		return raced, err
	}
	if err := f.Run.Entry.Record(changes); err != nil {
		return raced, err
	}
	answers, err := f.Run.Fleet.Write(ctx, keep...)
	for i, a := range answers {
		switch a {
		case keyspace.Done:
			if len(f.Kept) < proof.MaxWitnesses {
				f.Kept = append(f.Kept, keep[i].Location)
			}
		case keyspace.Absent: // The application has deleted it, so the row has changed after all.
			f.Raced++
			raced = append(raced, keep[i].Key)
		case keyspace.Mismatch:
			f.Present++
		default:
		}
	}
	f.Filled += answers.Count(keyspace.Done)
	f.Run.CountWrites(answers.Count(keyspace.Done))
	return raced, err
}

// FillNamed fills a list of keys, and tries again those whose rows changed under it.
func (f *Filler) FillNamed(ctx context.Context, keys []string, did func() triage.Msg) error {
	const tries = 3
	total := len(keys)
	for try := 0; try < tries && len(keys) > 0; try++ {
		var again []string
		f.Raced = 0
		for len(keys) > 0 {
			n := min(len(keys), keyspace.BatchSize)
			raced, err := f.Fill(ctx, keys[:n])
			f.Run.Progress(f.Total(), total, did())
			if err != nil {
				return err
			}
			keys, again = keys[n:], append(again, raced...)
		}
		keys = again
	}
	return nil
}
