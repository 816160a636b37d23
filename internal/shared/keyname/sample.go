package keyname

import (
	"slices"
	"strings"
)

const (
	// A full sample takes no more keys until it has been mined, and then gives up its older half.
	sampleBytes = 1 << 20
	// A sample of more than quickKeys is mined once in restPolls, unless mining has just explained some of it.
	quickKeys, restPolls = 256, 5
	// The keys of loose families never stop coming, and seldom show a new family. The pause before mining them doubles until they do.
	longestLooseRest = 20
)

// sample is distinct keys that wait to be mined, oldest first.
type sample struct {
	keys  []string
	has   map[string]bool
	bytes int
	grew  bool // since it was mined
	due   int  // the poll before which it is not mined
	rest  int  // the latest, in polls
}

func (s *sample) full(limit int) bool { return len(s.keys) >= limit || s.bytes >= sampleBytes }

// add reports whether it took the key.
func (s *sample) add(key string, limit int) bool {
	if s.full(limit) || len(key) > MaxKey || s.has[key] {
		return false
	}
	if s.has == nil {
		s.has = map[string]bool{}
	}
	key = strings.Clone(key)
	s.keys = append(s.keys, key)
	s.has[key] = true
	s.bytes += len(key)
	s.grew = true
	return true
}

func (s *sample) mine(poll, longestRest int) []template {
	if !s.grew || poll < s.due {
		return nil
	}
	found := mine(s.keys)
	s.grew = false
	if len(s.keys) > quickKeys {
		s.rest = min(max(restPolls, 2*s.rest), longestRest)
		s.due = poll + s.rest
	}
	return found
}

// makeRoom drops the older half of a sample that is still full after mining.
func (s *sample) makeRoom(limit int) {
	if older := len(s.keys) / 2; s.full(limit) && !s.grew {
		due, rest := s.due, s.rest
		s.drop(func(string) bool { older--; return older >= 0 })
		s.due, s.rest = due, rest
	}
}

func (s *sample) drop(explained func(key string) bool) {
	s.keys = slices.DeleteFunc(s.keys, func(key string) bool {
		if !explained(key) {
			return false
		}
		delete(s.has, key)
		s.bytes, s.due, s.rest = s.bytes-len(key), 0, 0
		return true
	})
}
