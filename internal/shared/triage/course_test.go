package triage

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestWhichDiagnosisSettles(t *testing.T) {
	// A letter is a poll, and a capital one an incident.
	accounts := map[rune]Finding{
		'd': {Kind: Database}, 'b': {Kind: Breakdown}, 'k': {Kind: Breakdown, Keys: []string{"k"}},
		'o': {Kind: Breakdown, Keys: []string{"o"}}, 'a': {Kind: Avalanche},
	}
	for polls, want := range map[string]string{
		"DDDDDDDDB":                   "breakdown [] incident",
		"DBBk":                        "breakdown [k] incident",
		"KBBBBBBBBBBBBBB":             "breakdown [k] incident",
		"KKKKOKOOKO":                  "breakdown [k] incident",
		"KAAA":                        "avalanche [] incident",
		"KKddddddddddddddd":           "breakdown [k] incident",
		"kkDDDDD":                     "database [] incident",
		"kkkkkkkkkkkkkkkkooooooooooo": "breakdown [o] warning",
	} {
		var c Course
		for i, poll := range strings.ToLower(polls) {
			f := accounts[poll]
			f.HasImpact = rune(polls[i]) != poll
			c.Add(f, time.Unix(int64(i), 0))
		}
		if got := fmt.Sprintf("%s %v %s", c.Settled.Kind, c.Settled.Keys, c.Settled.Severity()); got != want {
			t.Errorf("%s: got %s, want %s", polls, got, want)
		}
	}
}
