package redis

import (
	"cmp"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// leastPileUp is how many identical statements at once may be a stampede.
const leastPileUp = 4

// databaseLoad is what MySQL was last seen to do, which says where Redis is worth listening to.
type databaseLoad struct {
	reads     triage.Value // a second, as a slowly falling peak
	pileBegan time.Time    // zero without a pile-up
	absent    []string     // the keys that have been found absent during it
}

// Follow takes a finished sample. At the first sign of a pile-up every key is listened to, and
// for as long as it lasts the keys that changed as it began are looked up.
func (f *Fleet) Follow(s *triage.Sample) {
	load := &f.load
	if reads := s.Totals()[triage.DBReads]; reads.OK {
		load.reads = triage.Of(max(reads.V, 0.8*load.reads.V))
	}
	if s.Detail == nil || s.Detail.Processes == nil {
		return
	}
	piles, fresh := s.Detail.Processes.Running, load.pileBegan.IsZero()
	if len(piles) == 0 || piles[0].Count < leastPileUp {
		load.pileBegan, load.absent = time.Time{}, nil
		return
	}
	load.pileBegan, load.absent = cmp.Or(piles[0].Began, s.At.Add(-piles[0].Oldest)), nil
	for _, l := range s.Detail.Lookups {
		if !l.Exists && len(load.absent) < maxLookups/4 {
			load.absent = append(load.absent, l.Key)
		}
	}
	if fresh {
		for _, n := range f.nodes() {
			f.Running.Go(func() { n.Do(n.life, func() { n.trackInFull(*n.latestJob.Load()) }) })
		}
	}
}
