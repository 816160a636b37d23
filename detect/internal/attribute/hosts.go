package attribute

import (
	"cmp"
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	maxHosts = 8
	// Fewer connections than leastBusy are caught at work, or opened, by chance.
	leastBusy = 3
)

// hosts are those that run the finding's query, and failing that those that have opened connections since it began.
// To hold connections is no sign: a pool keeps them while idle.
func (s scene) hosts(f *triage.Finding) []triage.Host {
	now := s.Recent.Newest().Detail.Processes
	if now == nil {
		return s.earlierHosts()
	}
	running := map[string]int{}
	for _, pile := range now.Running {
		if pile.Shape == first(f.Queries).Shape {
			for _, h := range pile.Hosts {
				running[h.Name] += h.Count
			}
		}
	}
	if hosts := busiest(running); hosts != nil {
		return hosts
	}
	if hosts := s.earlierHosts(); hosts != nil {
		return hosts
	}
	return busiest(s.openedSince(f, now.Hosts))
}

func (s scene) earlierHosts() []triage.Host {
	if s.earlier == nil {
		return nil
	}
	return s.earlier.Hosts
}

// openedSince counts the connections that each host has gained, if a look from before the finding is still held.
func (s scene) openedSince(f *triage.Finding, now []triage.Host) map[string]int {
	since := f.Since
	if s.earlier != nil {
		since = s.earlier.Since
	}
	for _, r := range slices.Backward(s.Recent) {
		if r.Detail.Processes == nil || r.At.After(since) {
			continue
		}
		gained := map[string]int{}
		for _, h := range now {
			gained[h.Name] = h.Count
		}
		for _, h := range r.Detail.Processes.Hosts {
			gained[h.Name] -= h.Count
		}
		return gained
	}
	return nil
}

// busiest lists the hosts, largest first, without those that have little beside the largest.
func busiest(counts map[string]int) (hosts []triage.Host) {
	all, most := 0, 0
	for _, n := range counts {
		all, most = all+max(n, 0), max(most, n)
	}
	for name, n := range counts {
		if all >= leastBusy && 4*n > most {
			hosts = append(hosts, triage.Host{Name: name, Count: n})
		}
	}
	slices.SortFunc(hosts, func(a, b triage.Host) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name)) })
	return hosts[:min(len(hosts), maxHosts)]
}
