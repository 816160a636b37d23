package pane

import (
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

func TestBigLettersSpellEveryWord(t *testing.T) {
	words := text.Printer{}.T("screen.stale") + text.Printer{}.T("screen.starting")
	for _, state := range []triage.State{triage.Incident, triage.Blind, triage.Warning, triage.Learning, triage.Healthy} {
		words += text.Word(text.Printer{}, state)
	}
	for _, kind := range []triage.Kind{triage.Penetration, triage.Breakdown, triage.Avalanche, triage.Database, triage.ExpiryWave} {
		words += text.Word(text.Printer{}, kind)
	}
	for _, r := range strings.ToUpper(words) {
		if len(strings.Fields(letters[r])) != letterHeight {
			t.Errorf("there is no big %q", r)
		}
	}
}
