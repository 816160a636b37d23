package session

import (
	"strings"
	"testing"
	"time"
)

func TestPeriodsAsPeopleTypeThem(t *testing.T) {
	zone := time.FixedZone("CST", 8*3600)
	first, last := time.Date(2026, 1, 2, 9, 0, 0, 0, zone), time.Date(2026, 1, 5, 14, 20, 0, 0, zone)
	for _, c := range []struct{ from, to, want string }{
		{"", "", "01-02 09:00:00 to 01-05 14:20:00"},
		{"14:02", "", "01-05 14:02:00 to 01-05 14:20:00"},
		{"3:05", "3:10:30", "01-05 03:05:00 to 01-05 03:10:30"},
		{"14:00", "14:30", "01-05 14:00:00 to 01-05 14:20:00"},
		{"15:00", "16:00", "01-04 15:00:00 to 01-04 16:00:00"},
		{"23:50", "00:10", "01-04 23:50:00 to 01-05 00:10:00"},
		{"14:02:17", "14:02:17", "01-05 14:02:17 to 01-05 14:02:17"},
		{"", "14:00", "01-02 09:00:00 to 01-05 14:00:00"},
		{"2026-01-03 10:00", "10:30", "01-03 10:00:00 to 01-03 10:30:00"},
		{"10:00", "2026-01-03 10:30", "01-03 10:00:00 to 01-03 10:30:00"},
		{"2026/1/3", "2026-01-03", "01-03 00:00:00 to 01-03 23:59:59"},
		{"2026-01-05T06:02:17Z", "2026-01-05t14:05:00.5+08:00", "01-05 14:02:17 to 01-05 14:05:01"},
		{" 2026-01-05  06:02 UTC", "2026-01-05 01:05:00 -0500", "01-05 14:02:00 to 01-05 14:05:00"},
		{"2h", "-1h30m", "01-05 12:20:00 to 01-05 12:50:00"},
		{"1d 2h ago", "now", "01-04 12:20:00 to 01-05 14:20:00"},
		{"7d", "", "01-02 09:00:00 to 01-05 14:20:00"},
		{"01/02/2026", "", "--from: not a time"},
		{"", "25:00", "--to: not a time"},
		{"30", "", "--from: not a time"},
		{"1h", "2h", "is before --from"},
		{"2026-02-01", "", "give a time from 2026-01-02 09:00:00 +08:00 to 2026-01-05 14:20:00 +08:00"},
	} {
		from, to, err := Period{c.from, c.to}.within(first, last, zone)
		got := from.In(zone).Format("01-02 15:04:05") + " to " + to.In(zone).Format("01-02 15:04:05")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("--from %q --to %q: got %s, want %s", c.from, c.to, got, c.want)
		}
	}
}

func TestAStartJustBeforeARecordingMeansItsBeginning(t *testing.T) {
	first := time.Date(2026, 1, 5, 14, 2, 17, 0, time.UTC)
	last := first.Add(time.Minute)
	if from, to, err := (Period{"14:00", "15:00"}).within(first, last, time.UTC); err != nil || !from.Equal(first) || !to.Equal(last) {
		t.Errorf("got %v to %v, %v", from, to, err)
	}
	if from, to, err := (Period{"", "15:00"}).within(first, last, time.UTC); err != nil || !from.Equal(first) || !to.Equal(last) {
		t.Errorf("got %v to %v, %v", from, to, err)
	}
}
