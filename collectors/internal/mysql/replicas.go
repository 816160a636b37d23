package mysql

import (
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// maxBinlogReaders of one server are kept, and namedReaders of all are named.
	maxBinlogReaders = 64
	namedReaders     = 8
)

// ReplicaGaps says if the sample's servers may have a replica whose reads it does not count.
func ReplicaGaps(s *triage.Sample) []triage.Gap {
	readers := s.BinlogReaders()
	if readers.Unwatched() == 0 {
		return nil
	}
	why := triage.M("gap.binlog-readers", triage.Count(readers.Unwatched()), triage.List(triage.Name, lists.First(readers.Hosts, namedReaders)))
	return []triage.Gap{{Evidence: triage.EvidenceMySQL, Partial: true, Why: why, Remedy: triage.M("remedy.replicas")}}
}
