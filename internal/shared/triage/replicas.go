package triage

import (
	"net"
	"slices"
)

// BinlogReaders is the clients that stream a binary log from the watched servers. Replicas do, and so do backups and change-data capture.
type BinlogReaders struct {
	Count   int
	Watched int      // replicas that were given
	Hosts   []string // of the readers, less those that have a watched replica's address
}

// Unwatched is how many readers, at least, are no watched replica. It goes by numbers, since a replica may be given by another name.
func (r BinlogReaders) Unwatched() int { return max(0, r.Count-r.Watched) }

// BinlogReaders sums up the nodes.
func (s *Sample) BinlogReaders() (r BinlogReaders) {
	for i := range s.Nodes {
		r.Hosts = append(r.Hosts, s.Nodes[i].BinlogReaders...)
	}
	r.Count = len(r.Hosts)
	for i := range s.Nodes {
		if n := &s.Nodes[i]; n.Source == MySQL && n.Replica {
			r.Watched++
			host, _, _ := net.SplitHostPort(n.Addr)
			if at := slices.Index(r.Hosts, host); at >= 0 {
				r.Hosts = slices.Delete(r.Hosts, at, at+1)
			}
		}
	}
	slices.Sort(r.Hosts)
	r.Hosts = slices.Compact(r.Hosts)
	return r
}
