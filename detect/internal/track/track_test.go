package track

import (
	"slices"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/rules"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

type run struct {
	Tracker
	recent signal.Window
}

// hold plays so many polls in which the last row of each account holds.
func (r *run) hold(polls int, harms bool, accounts ...triage.Account) []triage.Finding {
	var result rules.Result
	for _, account := range accounts {
		m := rules.Match{Harms: harms, Share: rules.Share{Stampedes: []*observe.Stampede{{Key: "home", Rebuilders: 20}}}}
		for i := range rules.Table {
			if rules.Table[i].Account == account {
				m.Row = &rules.Table[i]
			}
		}
		result.Matches = append(result.Matches, m)
	}
	for range polls {
		r.recent = r.recent.Push(triage.Sample{At: time.Unix(1_800_000_000+int64(len(r.recent)), 0), Span: time.Second})
		now := r.recent.Newest()
		r.Update(result, &observe.Facts{At: now.At, Clock: now.Clock, Recent: r.recent}, &profile.Profile{})
	}
	return r.Findings()
}

func TestATroubleKeepsItsIDAsMoreIsKnownAndAsItsHarmOutlastsIt(t *testing.T) {
	var r run
	first := r.hold(2, true, triage.AccountSlow)[0]
	for _, next := range []struct {
		account triage.Account
		kind    triage.Kind
	}{{triage.AccountDuplicate, triage.Breakdown}, {triage.AccountRefill, triage.Avalanche}} {
		if got := r.hold(1, true, next.account); len(got) != 1 || got[0].ID != first.ID || !got[0].Since.Equal(first.Since) || got[0].Kind != next.kind {
			t.Fatalf("%s became %+v", first.ID, got)
		}
	}
	r.hold(int(rules.Hold/time.Second), false)
	if got := r.hold(1, true, triage.AccountSlow); len(got) != 1 || got[0].ID != first.ID || got[0].Kind != triage.Database {
		t.Fatalf("%s became %+v", first.ID, got)
	}
}

func TestAJobThatWasAtWorkLendsALaterFaultNeitherItsIDNorItsStart(t *testing.T) {
	var r run
	job := r.hold(10, false, triage.AccountUncached)[0]
	got := r.hold(1, true, triage.AccountAbsent)
	if at := slices.IndexFunc(got, func(f triage.Finding) bool { return f.Kind == triage.Penetration }); at != 0 || got[0].ID == job.ID {
		t.Errorf("after %s: %+v", job.ID, got)
	}
}

func TestAnIncidentFallsBackToAWarningAndThenCloses(t *testing.T) {
	var r run
	r.hold(3, true, triage.AccountAbsent)
	if got := r.hold(2, false, triage.AccountAbsent); !got[0].HasImpact {
		t.Error("two mild polls ended the incident")
	}
	if got := r.hold(4, false, triage.AccountAbsent); got[0].HasImpact {
		t.Error("it is an incident still")
	}
	if got := r.hold(5, false); len(got) > 0 {
		t.Errorf("still open: %+v", got)
	}
}
