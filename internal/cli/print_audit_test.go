package cli

import (
	"strconv"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/act/audit"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

func TestRedactedAuditHidesNamesInFamiliesButNotAddresses(t *testing.T) {
	var out strings.Builder
	err := writeAuditJSON(&out, true, "", audit.Report{Lines: []audit.Line{
		{Check: audit.NoTTL, Subject: "user:zelda:*"},
		{Check: audit.CureGrants, Subject: "user:zelda:*"},
		{Check: audit.Memory, Subject: "cache1:6379"},
	}})
	if got := out.String(); err != nil || strings.Contains(got, "zelda") || !strings.Contains(got, `"cache1:6379"`) {
		t.Errorf("got %s, %v", got, err)
	}
}

func wantTimes(t *testing.T, page string, times map[string]int) {
	t.Helper()
	for words, want := range times {
		if got := strings.Count(page, words); got != want {
			t.Errorf("%q stands %d times, want %d:\n%s", words, got, want, page)
		}
	}
}

func TestAlikeLinesArePrintedAsOne(t *testing.T) {
	var report audit.Report
	for i, name := range strings.Fields("a b c d e f g h configured") {
		family := name + ":*"
		report.Lines = append(report.Lines, audit.Line{
			Check: audit.NoTTL, Subject: family, Status: audit.Warn, Fix: triage.M("audit.no-ttl.fix"),
			Text: triage.M("audit.no-ttl", triage.Pattern(family), triage.Percent(1), triage.Count(100+i)),
		})
	}
	report.Lines[8].Status = audit.Fail
	wantTimes(t, auditPage(text.Printer{}, report, true), map[string]int{"WARN": 1, "FAIL": 1, "fix:": 2, "7 more": 1, "h:*": 1, "configured:*: 100%": 1, "1 fail, 0 warn": 1})

	var out strings.Builder
	if err := writeAuditJSON(&out, false, "", report); err != nil {
		t.Fatal(err)
	}
	wantTimes(t, out.String(), map[string]int{`"check":"no-ttl"`: 9, `"fix":`: 9})
}

func TestEachGrantIsPrintedOnce(t *testing.T) {
	var report audit.Report
	for i, grant := range []string{"GRANT A", "GRANT A", "GRANT B", "GRANT C"} {
		family := triage.Pattern(strconv.Itoa(i) + ":*")
		report.Lines = append(report.Lines, audit.Line{
			Check: audit.CureGrants, Subject: family.S, Status: audit.Warn,
			Text: triage.M("audit.grants.query", family, triage.Name("denied")), Fix: triage.M("remedy.run", triage.Name(grant)),
		})
	}
	wantTimes(t, auditPage(text.Printer{}, report, true), map[string]int{"WARN": 1, "GRANT A": 1, "GRANT B": 1, "GRANT C": 1})
}

func TestChecksThatSayTheSameShareAHeading(t *testing.T) {
	var report audit.Report
	for check, server := range map[audit.Check]string{audit.HotKeys: "redis", audit.BigKeys: "redis", audit.Memory: "redis", audit.Connections: "mysql"} {
		report.Lines = append(report.Lines, audit.Line{
			Check: check, Status: audit.NotCheckable, Text: triage.M("audit.without", triage.Name(server)), Fix: triage.M("audit.without.fix", triage.Name(server)),
		})
	}
	wantTimes(t, auditPage(text.Printer{}, report, true), map[string]int{"needs a redis": 1, "needs a mysql": 1, "Hot keys": 1, "Big keys": 1, "Memory": 1})
}

func TestFailuresComeFirstAndTheRestIsOnlyNamed(t *testing.T) {
	line := func(check audit.Check, status audit.Status) audit.Line {
		return audit.Line{Check: check, Status: status, Text: triage.M("audit.without", triage.Name(string(check)+" "+string(status)))}
	}
	report := audit.Report{Lines: []audit.Line{
		line(audit.Faults, audit.Pass), line(audit.NoTTL, audit.Pass), line(audit.NoTTL, audit.Warn), line(audit.Locks, audit.Pass),
		line(audit.Memory, audit.Fail), line(audit.Replica, audit.Waived), line(audit.Clients, audit.NotCheckable),
	}}
	page := auditPage(text.Printer{}, report, false)
	if !strings.HasPrefix(page, "\nFAIL  Memory (memory)\n") {
		t.Errorf("the failure is not first:\n%s", page)
	}
	wantTimes(t, page, map[string]int{
		"This needs": 2, "waived         replica\n": 1, "not checkable  clients\n": 1, "pass           faults, locks\n": 1,
		"1 fail, 1 warn, 1 waived, 1 not checkable, 2 pass": 1,
	})
	wantTimes(t, auditPage(text.Printer{}, report, true), map[string]int{"This needs": len(report.Lines)})
}
