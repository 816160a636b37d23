package redis

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// A few keys that are about to expire are looked up once more, almost a TTL later.
// One that was filled again is then still there, and its new expiry says when that was.
const (
	leastFollowedTTL = 5 * time.Second
	mostFollowedTTL  = 10 * time.Minute
	// Each estimate adds so many keys of so many families, each of which has leastFollowedFamily in the sample.
	followedEach        = 8
	followedFamilies    = 4
	leastFollowedFamily = 20
	maxFollowed         = 512
	maxRefills          = 64
)

// followedKey is a key whose next fill is awaited.
type followedKey struct {
	key, family string
	expires     time.Time
	ttl         time.Duration
}

// followExpiries picks the keys to follow from the largest families. Their expiries are sorted, and still to come.
func followExpiries(result *triage.Survey, families map[string]*familySample) {
	fit := slices.DeleteFunc(slices.Clone(result.Families), func(f triage.Family) bool {
		return f.MaxTTL < leastFollowedTTL || f.MaxTTL > mostFollowedTTL || f.Sampled < leastFollowedFamily
	})
	for _, f := range lists.First(fit, followedFamilies) {
		for _, e := range lists.First(families[f.Pattern].expiries, followedEach) {
			if expires := time.Unix(0, e.at); expires.Sub(result.At) <= f.MaxTTL/4 {
				e.from.follow(followedKey{key: e.key, family: f.Pattern, expires: expires, ttl: f.MaxTTL})
			}
		}
	}
}

func (s *survey) follow(k followedKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sameLife := func(other followedKey) bool {
		return other.key == k.key && other.expires.Sub(k.expires).Abs() < time.Second
	}
	if len(s.followed) < maxFollowed && !slices.ContainsFunc(s.followed, sameLife) {
		s.followed = append(s.followed, k)
	}
}

// takeDue drops a key that was not looked up within its TTL, since it may have lived twice by now.
func (s *survey) takeDue(now time.Time, interval time.Duration) (due []followedKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var waiting []followedKey
	for _, k := range s.followed {
		switch left := k.ttl - now.Sub(k.expires); {
		case left > max(k.ttl/8, interval*3/2):
			waiting = append(waiting, k)
		case left > 0 && left < k.ttl/2:
			due = append(due, k)
		}
	}
	s.followed = waiting
	return lists.First(due, followedEach*followedFamilies)
}

func (n *node) lookUpFollowed() {
	s := &n.survey
	due := s.takeDue(time.Now(), n.Interval)
	if len(due) == 0 {
		return
	}
	answers := n.lookUp(lists.Map(due, func(k followedKey) string { return k.key }))
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, k := range due {
		i := slices.IndexFunc(answers, func(l triage.Lookup) bool { return l.Key == k.key })
		if i < 0 || len(s.refills) == maxRefills {
			continue
		}
		refill := triage.Refill{Family: k.family, TTL: k.ttl}
		if answers[i].Expires.After(k.expires) {
			refill.Cycle = answers[i].Expires.Sub(k.expires)
		}
		s.refills = append(s.refills, refill)
	}
}
