package audit

import (
	"slices"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
)

func TestAWaiverCoversOnlyWhatItNames(t *testing.T) {
	waivers, err := ParseWaivers([]string{" Replica", "no-ttl=config:a=*"})
	must(t, err)
	r := Report{Lines: waive([]Line{
		{Check: Replica, Subject: "a:1", Status: Fail},
		{Check: Replica, Subject: "b:1", Status: Pass},
		{Check: NoTTL, Subject: "config:a=*", Status: Fail},
		{Check: NoTTL, Subject: "page:*", Status: Warn},
	}, waivers)}
	got := lists.Map(r.Lines, func(l Line) Status { return l.Status })
	if !slices.Equal(got, []Status{Waived, Pass, Waived, Warn}) || r.Status() != Warn {
		t.Errorf("got %v, and %s in all", got, r.Status())
	}
	for _, wrong := range []string{"replicas", "replica,memory", "no-ttl=", ""} {
		if _, err := ParseWaivers([]string{wrong}); err == nil {
			t.Errorf("%q was taken", wrong)
		}
	}
}
