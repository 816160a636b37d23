package record

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func storedAgain(t *testing.T, info Info, f triage.Frame) string {
	t.Helper()
	path, _ := recorded(t, info, f)
	frames, err := ReadFile(path)
	check(t, err)
	var plain bytes.Buffer
	check(t, appendFrame(&plain, frames[0]))
	return plain.String()
}

func TestAStoredPasswordIsNotReadBack(t *testing.T) {
	f := filled(func(path string) string {
		switch path {
		case "Query.Example", "Statement.Example", "Pile.Example", "SlowQuery.SQL":
			return "CREATE USER u IDENTIFIED BY 'hunter2'"
		case "Pile.Values":
			return "hunter2"
		}
		return "plain"
	})
	if got := storedAgain(t, Info{}, f); strings.Contains(got, "hunter2") || !strings.Contains(got, "IDENTIFIED BY ?") {
		t.Errorf("got %q", got)
	}
}

func TestRedactionHidesANameInAPattern(t *testing.T) {
	f := filled(func(path string) string {
		switch _, name, _ := strings.Cut(path, "."); name {
		case "Key", "Keys", "Family", "Families", "Pattern", "Prefixes":
			return "user:alice:*"
		}
		return "plain"
	})
	f.Verdict.Why = triage.M("why", triage.Pattern("user:alice:*"), triage.Key("user:alice:feed"))
	if got := storedAgain(t, Info{Redacted: true}, f); strings.Contains(got, "alice") || !strings.Contains(got, "user:*:*") {
		t.Errorf("got %q", got)
	}
}

func TestARedactedFileKeepsOnlyTheFamiliesThatManyKeysShare(t *testing.T) {
	f := quiet(0)
	f.Sample.Detail.Patterns = keyname.Set{{Glob: "wombat:alice:*", Stars: "a"}, {Glob: "wombat:*:burrow", Stars: "c", Shared: true}}
	f.Verdict.Findings = []triage.Finding{{Keys: []string{"wombat:bob:burrow", "wombat:alice:7"}}}
	path, _ := recorded(t, Info{Redacted: true}, f)
	frames, err := ReadFile(path)
	check(t, err)
	keys, patterns := frames[0].Verdict.Findings[0].Keys, frames[0].Sample.Patterns()
	if !slices.Equal(keys, []string{"wombat:*:burrow", "*:*:*"}) || !slices.Equal(patterns, f.Sample.Detail.Patterns[1:]) {
		t.Errorf("got %q and %v", keys, patterns)
	}
}
