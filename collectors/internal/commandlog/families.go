package commandlog

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// A feed keeps so many families from one interval to the next, and takes in as many again.
	keptFamilies = 256
	// leastUses is how often something must be heard to say what a family is for.
	leastUses = 10
	// leastFills is lower, since a good cache is seldom filled.
	leastFills = 3
	// leastReads give a hit rate.
	leastReads = 30
	// roleMemory is about how many commands a role is judged by.
	roleMemory = 20_000
)

// What is counted of a family.
const (
	read    = iota
	written // in any way

	stored
	filled      // stored after a read
	rewritten   // filled, though the key was there
	unasked     // stored with no read before
	unexplained // stored with a gap before, which may hide a read
	claimed     // stored if absent
	released    // deleted soon after it was stored
	renewed     // given a TTL after a read
	incremented
	pushed
	popped
	changed
	unfilled
	numCounts
)

var otherWrites = [...]int{increments: incremented, pushes: pushed, pops: popped, changes: changed}

type counts [numCounts]float64

func (c *counts) add(other *counts, times float64) {
	for i := range c {
		c[i] += times * other[i]
	}
}

func (c *counts) scale(times float64) {
	for i := range c {
		c[i] *= times
	}
}

func (c *counts) uses() float64 { return c[read] + c[written] }

// familyCounts is one family on one node.
type familyCounts struct {
	fresh counts // in this interval
	late  counts // which fade
}

// familyOf returns the fresh counts of the key's family.
func (f *Feed) familyOf(k *record) *counts {
	if k.family == "" {
		k.family, _ = f.patterns.Of(k.key)
	}
	family := f.families[k.family]
	if family == nil {
		family = &familyCounts{}
		if len(f.families) < 2*keptFamilies {
			f.families[k.family] = family
		}
	}
	return &family.fresh
}

func (f *Feed) pruneFamilies() {
	const faded = 0.01
	busiest := func(a, b string) int { return cmp.Compare(f.families[b].late.uses(), f.families[a].late.uses()) }
	for i, name := range slices.SortedFunc(maps.Keys(f.families), busiest) {
		if i >= keptFamilies || f.families[name].late.uses() < faded {
			delete(f.families, name)
		}
	}
}

// usage is what a family's role is judged by, over every node.
type usage struct {
	counts
	role triage.Role
}

// learn keeps a role that the counts no longer prove, as a cache's just after a flush, until they speak against it.
func (u *usage) learn(fresh *counts, readsElsewhere bool) {
	if u.uses() > roleMemory {
		u.scale(0.5)
	}
	u.add(fresh, 1)
	if u.role == triage.RoleCache && u.overwritten() {
		u.role = triage.RoleUnknown
	}
	u.role = cmp.Or(u.judge(readsElsewhere), u.role)
}

func (u *usage) notCache() bool { return u.role != triage.RoleUnknown && u.role != triage.RoleCache }

// oftenOverwritten also holds for sessions that are written too seldom to be given the role.
func (u *usage) oftenOverwritten() bool { return u.counts[rewritten] >= leastUses && u.overwritten() }

// judge tries the cache last: to take anything else for one is the mistake that does harm.
func (c *counts) judge(readsElsewhere bool) triage.Role {
	onlyPushed := c[read] < c[pushed]/2 && !readsElsewhere
	switch {
	case c.areMostWrites(c[pushed]+c[popped]) && (c[popped] > 0 || onlyPushed):
		return triage.RoleQueue
	case c.areMostWrites(c[incremented]):
		return triage.RoleCounter
	case c.held() && !readsElsewhere:
		return triage.RoleLock
	case c.keptUpToDate():
		return triage.RoleSession
	case c.filledAndRead() && !c.overwritten():
		return triage.RoleCache
	}
	return triage.RoleUnknown
}

// keptUpToDate reports whether its keys are changed, or kept alive, by those who read them.
func (c *counts) keptUpToDate() bool {
	afterMostReads := c[rewritten]+c[renewed] >= max(leastUses, c[read]/3)
	// A cache that is refreshed before it expires is rewritten too, but far less often.
	nowAndThen := c[rewritten] >= max(leastUses, c[read]/10) && c.overwritten()
	return afterMostReads || nowAndThen
}

// areMostWrites allows for two other commands with each, such as EXPIRE.
func (c *counts) areMostWrites(n float64) bool { return n >= max(leastUses, c[written]/3) }

// held reports whether its keys are stored to be held, and not to be read.
func (c *counts) held() bool {
	// Whoever releases a lock may first read it, to see that it is still theirs.
	briefly := c[released] >= c[stored]/2 && c[read] <= 1.5*c[stored]
	onlyClaimed := c[claimed] >= 0.8*c[stored] && c[read] <= c[stored]/2
	return c[stored] >= leastUses && c[filled] < c[stored]/4 && (briefly || onlyClaimed)
}

func (c *counts) filledAndRead() bool {
	return c[filled] >= max(leastFills, c[stored]/3) && c[read] >= max(2*leastUses, 3*c[stored])
}

// overwritten reports whether its keys are changed while they exist, as those of a store of data are.
func (c *counts) overwritten() bool {
	return c[rewritten]+c[incremented]+c[popped] > c[filled]/2
}

// familySum is one family in one interval, over every node.
type familySum struct {
	familyCounts
	rates counts
}

// shown gives the counts of an interval only if it was heard whole, with the FillWait before it.
func (s *familySum) shown(name string, role triage.Role, whole, readsElsewhere bool) triage.FamilyCommands {
	shown := triage.FamilyCommands{Family: name, Role: role, Reads: s.rates[read], Writes: s.rates[written]}
	if whole {
		shown.Unfilled = triage.Of(s.fresh[unfilled])
	}
	if whole && !readsElsewhere {
		shown.Unasked = triage.Of(s.fresh[unasked])
	}
	// The few writes that a gap leaves unexplained are taken to be like the many that it does not.
	explained := s.rates[filled] + s.rates[unasked]
	if s.rates[unexplained] > explained/2 || readsElsewhere && s.rates[unasked] > 0 {
		return shown
	}
	shown.Fills = triage.Of(s.rates[filled] * (1 + triage.Of(s.rates[unexplained]/explained).V))
	if role == triage.RoleCache && s.late[read] >= leastReads && !readsElsewhere {
		shown.HitRate = triage.Of(max(0, 1-shown.Fills.V/shown.Reads))
	}
	return shown
}

// DoubtHitRates withdraws each hit rate that could be far too high, given the misses a second that Redis counts.
// A miss that is never filled, as in a penetration or a stuck stampede, sounds like a hit.
func DoubtHitRates(heard *triage.Commands, misses float64) {
	const (
		tolerated = 0.03 // of a family's reads
		chance    = 3    // standard deviations of one second's count
	)
	if heard == nil {
		return
	}
	unexplained := misses - chance*math.Sqrt(misses)
	for _, f := range heard.Families {
		if f.HitRate.OK {
			unexplained -= f.Fills.V
		} else {
			unexplained -= f.Reads // any of them may have missed
		}
	}
	for i, f := range heard.Families {
		if unexplained > tolerated*f.Reads {
			heard.Families[i].HitRate = triage.Value{}
		}
	}
}
