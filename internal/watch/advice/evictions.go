package advice

import (
	"regexp"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// Evictions are worth a word from so many a second, if they could be behind the misses of this share of the reads.
	leastEvicted   = 5
	leastEvictCost = 0.1
	// nearlyFull is the share of maxmemory from which eviction is at hand.
	nearlyFull = 0.8
)

func evictions(f *facts) []proposal {
	cost := min(f.evicted.rate(), f.misses.rate())
	reads := f.hits.rate() + f.misses.rate()
	if !f.evicted.steady() || cost < max(leastEvicted, leastEvictCost*reads) {
		return nil
	}
	item := triage.Item{
		Summary: triage.M("advice.evictions", triage.Rate(f.evicted.rate())),
		Saves:   triage.M("advice.saves.misses.at-most", triage.Rate(cost)),
		Evidence: []triage.Msg{
			triage.M("advice.evictions.misses", triage.Rate(f.misses.rate()), triage.Percent(f.hits.rate()/reads)),
			triage.M("advice.evictions.bound"),
		},
		Fix:    triage.M("advice.evictions.fix", triage.Bytes(f.memoryUsed())),
		Weight: 40 + 40*cost/reads,
	}
	var largest triage.Family
	for _, family := range f.surveyed().Families {
		if family.Bytes.V > largest.Bytes.V {
			largest = family
		}
	}
	if largest.Bytes.OK {
		item.Evidence = append(item.Evidence, triage.M("advice.evictions.largest", triage.Pattern(largest.Pattern), triage.Bytes(largest.Bytes.V)))
	}
	return []proposal{{Item: item}}
}

var (
	sessionName = regexp.MustCompile(`(?i)session|sessid|(^|[^a-z])sess([^a-z]|$)`)
	queueName   = regexp.MustCompile(`(?i)queue|celery|sidekiq|(^|[^a-z])(jobs?|bull)([^a-z]|$)`)
)

// dataRole says whether a family holds sessions or a queue, and how that is known.
func (f *facts) dataRole(family triage.Family) (triage.Role, triage.Msg) {
	if role, heard := f.verdict.NotCache(f.patterns, family.Pattern); heard {
		return role, triage.M("advice.evictable.heard")
	}
	byName := triage.M("advice.evictable.named")
	switch {
	case queueName.MatchString(family.Pattern) && (family.Type == "list" || family.Type == "stream"):
		return triage.RoleQueue, byName
	// Django's cached_db keeps each session in the database too.
	case sessionName.MatchString(family.Pattern) && !strings.Contains(family.Pattern, "cached_db"):
		return triage.RoleSession, byName
	}
	return triage.RoleUnknown, triage.Msg{}
}

// evictingPolicy is empty unless every primary may soon evict such keys: the survey does not say which of them holds a family.
func (f *facts) evictingPolicy(family triage.Family) (policy string, fullest float64) {
	for i := range f.primaries {
		n := &f.primaries[i]
		reaches := strings.HasPrefix(n.Policy, "allkeys-") || strings.HasPrefix(n.Policy, "volatile-") && family.NoTTL < 0.5
		full := n.Metrics[triage.Memory].Over(n.Metrics[triage.MaxMemory]).V
		if !reaches || full < nearlyFull {
			return "", 0
		}
		policy, fullest = n.Policy, max(fullest, min(1, full))
	}
	return policy, fullest
}

func evictableData(f *facts) (found []proposal) {
	for _, family := range f.surveyed().Families {
		policy, full := f.evictingPolicy(family)
		if policy == "" {
			continue
		}
		role, how := f.dataRole(family)
		name := triage.Pattern(family.Pattern)
		item := triage.Item{
			Evidence: []triage.Msg{triage.M("advice.evictable.policy", triage.Percent(full), triage.Name(policy)), how},
			Fix:      triage.M("advice.evictable.fix"),
			Weight:   95,
			Families: []string{family.Pattern},
		}
		switch role {
		case triage.RoleSession:
			item.Summary, item.Saves = triage.M("advice.evictable.sessions", name), triage.M("advice.evictable.logins")
		case triage.RoleQueue:
			item.Summary, item.Saves = triage.M("advice.evictable.queue", name), triage.M("advice.evictable.jobs")
		default:
			continue
		}
		found = append(found, proposal{family.Pattern, item})
	}
	return found
}
