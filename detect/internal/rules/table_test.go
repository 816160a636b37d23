package rules

import (
	"math"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// steady returns the facts of a surge that is the same in both halves of its window, and that began two polls ago.
func steady(s observe.Surge) *observe.Facts {
	var recent signal.Window
	for poll := range 8 {
		r := &signal.Reading{Span: time.Second}
		for name, e := range map[signal.Signal]signal.Excess{signal.Reads: s.Reads, signal.Misses: s.Misses, signal.Empty: s.Empties.Excess} {
			r.Values[name] = triage.Of(e.Usual)
			if poll >= 6 {
				r.Values[name] = triage.Of(e.Now)
			}
		}
		recent = append(recent, r)
	}
	s.Window = recent.Polls(2)
	return &observe.Facts{Recent: recent, Learned: true, Surge: s, Earlier: s, Later: s}
}

func rose(from, to float64) signal.Excess {
	return signal.Excess{OK: true, Usual: from, Now: to, Sigma: math.Sqrt(from + 1)}
}

func TestACacheFaultNeedsSignsFromBothServers(t *testing.T) {
	for _, row := range Table {
		if row.Kind.BlamesCache() && row.Cause != triage.Failover && (len(row.Cache) == 0 || len(row.Database) == 0) {
			t.Errorf("%s %s %s rests on one server", row.Kind, row.Cause, row.Variant)
		}
	}
}

func TestNothingIsFoundWhereNothingWasMeasured(t *testing.T) {
	if r := Evaluate(steady(observe.Surge{}), nil); len(r.Matches) > 0 || r.Ledger != nil {
		t.Errorf("got %+v", r)
	}
}

func TestEachPartOfTheExtraWorkGoesToOneAccount(t *testing.T) {
	empty := observe.Empties{Excess: rose(5, 205), Counted: true}
	for name, c := range map[string]struct {
		surge observe.Surge
		want  map[triage.Account]float64
	}{
		"absent ids":           {observe.Surge{Reads: rose(50, 250), Empties: empty, Misses: rose(20, 220)}, map[triage.Account]float64{triage.AccountAbsent: 200}},
		"those beside a batch": {observe.Surge{Reads: rose(50, 650), Empties: empty, Misses: rose(20, 220)}, map[triage.Account]float64{triage.AccountAbsent: 300, triage.AccountUncached: 300}},
		"no more misses":       {observe.Surge{Reads: rose(50, 250), Empties: empty, Misses: rose(20, 20)}, map[triage.Account]float64{triage.AccountUncached: 200}},
		"an import":            {observe.Surge{Reads: rose(50, 250), Empties: empty, Misses: rose(20, 220), DBWrites: rose(1, 201)}, map[triage.Account]float64{triage.AccountCold: 200}},
		"a queue":              {observe.Surge{Reads: rose(50, 250), Misses: rose(20, 220), Fills: rose(20, 20), Repeats: rose(4, 400)}, map[triage.Account]float64{triage.AccountUncached: 200}},
		"fills that fail":      {observe.Surge{Reads: rose(50, 250), Misses: rose(20, 220), Fills: rose(20, 20)}, map[triage.Account]float64{triage.AccountRefill: 200}},
		"a crawler":            {observe.Surge{Reads: rose(50, 250), Misses: rose(20, 220), Fills: rose(20, 220)}, map[triage.Account]float64{triage.AccountCold: 200}},
	} {
		ledger := Evaluate(steady(c.surge), nil).Ledger
		if len(ledger.Entries) != len(c.want) || ledger.Unexplained().Reads != 0 {
			t.Errorf("%s: got %+v", name, ledger)
		}
		for _, e := range ledger.Entries {
			if e.Reads != c.want[e.Account] {
				t.Errorf("%s: %s has %.0f, want %v", name, e.Account, e.Reads, c.want)
			}
		}
	}
}

func TestConfidenceFollowsHowMuchIsAccountedForAndHowDirectly(t *testing.T) {
	for want, s := range map[triage.Confidence]observe.Surge{
		triage.High:   {Reads: rose(50, 250), Empties: observe.Empties{Excess: rose(5, 205), Counted: true}},
		triage.Medium: {Reads: rose(50, 250), Empties: observe.Empties{Excess: rose(5, 205)}},
		triage.Low:    {Reads: rose(50, 950), Empties: observe.Empties{Excess: rose(5, 205)}},
	} {
		s.Misses = rose(20, 220)
		if m := Evaluate(steady(s), nil).Matches[0]; m.Row.Kind != triage.Penetration || m.Confidence != want {
			t.Errorf("%s of %s confidence, want %s", m.Row.Kind, m.Confidence, want)
		}
	}
}
