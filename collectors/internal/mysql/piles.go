package mysql

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

type pile struct {
	triage.Pile
	call          uint64 // alike for one shape and the same values, even where those are not kept
	hosts, states nameCounts
	clients       []client
}

func (p *pile) add(running stats.Process) {
	if p.Count == 0 {
		p.Schema, p.User = cut(running.Schema(), 64), cut(running.User(), 64)
	}
	host := source.HostOf(running.Client())
	p.Count++
	p.Oldest = max(p.Oldest, running.Age())
	p.hosts.add(host, 1)
	p.states.add(running.State()[:min(len(running.State()), 64)], 1)
	p.clients = append(p.clients, client{running.ID(), string(host)})
	if running.WaitsForLock() {
		p.Locked++
	}
}

func (p *pile) absorb(other *pile) {
	p.Count += other.Count
	p.Locked += other.Locked
	p.Oldest = max(p.Oldest, other.Oldest)
	p.clients = append(p.clients, other.clients...)
	for name, n := range other.hosts {
		p.hosts.add([]byte(name), *n)
	}
	for name, n := range other.states {
		p.states.add([]byte(name), *n)
	}
}

// pileSet holds running statements by their text, within maxLookStatements and maxLookBytes.
type pileSet struct {
	byText map[string]*pile
	bytes  int
}

// place returns the text's pile, or nil if there is no room for another.
func (s *pileSet) place(text []byte) *pile {
	if p := s.byText[string(text)]; p != nil {
		return p
	}
	s.bytes += len(text)
	if len(s.byText) == maxLookStatements || s.bytes > maxLookBytes {
		return nil
	}
	if s.byText == nil {
		s.byText = map[string]*pile{}
	}
	p := &pile{Pile: triage.Pile{Example: string(text)}, hosts: nameCounts{}, states: nameCounts{}}
	s.byText[p.Example] = p
	return p
}

// grouped joins the piles by shape and values, since their texts may differ in a comment. The largest is first.
func (s *pileSet) grouped(learner *sqltext.Learner) (piles []*pile) {
	shapes := map[string]int{}
	for _, p := range s.byText {
		parsed := learner.Observe(p.Example)
		p.Example = parsed.Text
		p.call = parsed.Call
		p.Column = parsed.Column
		p.ID, _ = parsed.ID()
		p.Shape, p.Values = parsed.Shape, parsed.Values
		if !isMonitoring(p.Shape) {
			piles = append(piles, p)
			shapes[p.Shape] += p.Count
		}
	}
	slices.SortFunc(piles, func(a, b *pile) int { return cmp.Compare(a.Example, b.Example) })
	piles = lists.MergeBy(piles, func(p **pile) uint64 { return (*p).call }, func(into, p **pile) { (*into).absorb(*p) })
	for _, p := range piles {
		p.ShapeCount = shapes[p.Shape]
	}
	slices.SortStableFunc(piles, func(a, b *pile) int { return triage.ComparePiles(a.Pile, b.Pile) })
	return piles
}

// members is the connections behind the lists of a triage.Processes.
type members struct {
	running, further [][]client
	ofShape          map[string][]client
}

func (m members) sightings() (seen []sighting) {
	for shape, clients := range m.ofShape {
		for _, c := range clients {
			seen = append(seen, sighting{shape, c})
		}
	}
	return seen
}

// processes lists what the look found.
func (l *look) processes() (*triage.Processes, members) {
	result := &triage.Processes{Hosts: l.hosts.largest(triage.MaxHosts), Unread: l.unread}
	behind := members{ofShape: map[string][]client{}}
	piles := l.piles.grouped(l.learner)
	listed := min(len(piles), triage.MaxPiles)
	piles = append(piles, l.crowdedOut.grouped(&sqltext.Learner{})...)
	slices.SortStableFunc(piles[listed:], func(a, b *pile) int { return cmp.Compare(b.Count, a.Count) })
	shapes := map[string]triage.RunningShape{}
	for i, p := range piles {
		shape := shapes[p.Shape]
		shape.Add(triage.RunningShape{Shape: p.Shape, Count: p.Count, Locked: p.Locked, Oldest: p.Oldest})
		shapes[p.Shape] = shape
		behind.ofShape[p.Shape] = append(behind.ofShape[p.Shape], p.clients...)
		switch {
		case i < listed:
			result.Running = append(result.Running, p.described())
			behind.running = append(behind.running, p.clients)
		case p.Count >= triage.LeastPile && len(result.Further) < triage.MaxFurtherPiles:
			result.Further = append(result.Further, p.described())
			behind.further = append(behind.further, p.clients)
		}
	}
	result.SetShapes(slices.Collect(maps.Values(shapes)))
	return result, behind
}

func (p *pile) described() triage.Pile {
	p.Hosts, p.State = p.hosts.largest(triage.MaxPileHosts), p.states.largest(1)[0].Name
	return p.Pile
}
