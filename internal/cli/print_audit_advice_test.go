package cli

import (
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/audit"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

func TestTheAuditAddsAWatchersAdviceToWhatItsChecksSay(t *testing.T) {
	big := func(key string) triage.Item {
		return triage.Item{Topic: triage.BigKeys, Keys: []string{key}, Summary: triage.M("table.value", triage.Key(key))}
	}
	now := time.Now()
	watched := func(ago time.Duration) *triage.Advice {
		var earlier audit.Earlier
		advice := &triage.Advice{Settled: true, Items: []triage.Item{big("feed:1"), big("page:1")}}
		earlier.Add(&triage.Frame{Sample: triage.Sample{At: now.Add(-ago)}, Advice: advice}, now)
		return earlier.Advice
	}
	report := audit.Report{Advice: watched(time.Minute), Lines: []audit.Line{{Check: audit.BigKeys, Subject: "feed:*", Status: audit.Waived}}}
	wantTimes(t, auditPage(text.Printer{}, report, false), map[string]int{"Worth fixing": 1, "1  page:1": 1, "feed:1": 0, "--for 3m": 0})
	if watched(time.Hour) != nil {
		t.Error("advice of an hour ago was taken")
	}
}
