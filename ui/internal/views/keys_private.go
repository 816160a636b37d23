package views

import (
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// shownOfToken tells two keys apart, and lets nobody in.
const shownOfToken = 6

// isSession reports whether a key is used as a session is, or named like a login and not known to be a cache.
func isSession(s *pane.Scene, key string) bool {
	family, _ := s.Detail.Patterns.Of(key)
	role, _ := s.Verdict.NotCache(s.Detail.Patterns, key)
	live := s.Detail.Commands.RoleOf(family)
	return role == triage.RoleSession || live == triage.RoleSession || keyname.Credential(key) && live != triage.RoleCache
}

// listedKey is a key as the lists show it. The screen may hang on a wall, so whatever could be a login's id is hidden.
func listedKey(s *pane.Scene, key string) string {
	if s.Redact {
		return s.Key(key)
	}
	return s.Key(withoutLogin(s, key))
}

func withoutLogin(s *pane.Scene, key string) string {
	if isSession(s, key) || keyname.Credential(key) {
		return s.Detail.Patterns.Redact(key)
	}
	// Laravel's session ids lie among its cache's keys, under no name of their own. A hash has letters of one case.
	for _, token := range keyname.Tokens(key) {
		if token != strings.ToLower(token) && token != strings.ToUpper(token) {
			key = strings.Replace(key, token, token[:shownOfToken]+"*", 1)
		}
	}
	return key
}

// withListedKeys is a sentence whose keys are as the lists show them.
func withListedKeys(s *pane.Scene, m triage.Msg) string {
	var hide func(triage.Arg) triage.Arg
	hide = func(a triage.Arg) triage.Arg {
		if a.Kind == triage.ArgKey && !s.Redact {
			a.S = withoutLogin(s, a.S)
		}
		a.List = lists.Map(a.List, hide)
		return a
	}
	m.Args = lists.Map(m.Args, hide)
	return s.BriefMsg(m)
}
