package stream

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
)

func TestSparePrefixesCoverKeysOfUnknownFamilies(t *testing.T) {
	if got := Widen([]string{"p", "se"}, []string{"sms:*", "count:*"}, 4); !slices.Equal(got, []string{"h", "p", "se", "u"}) {
		t.Errorf("widened to %q", got)
	}
}

func TestNarrowedPrefixesNeverOverlap(t *testing.T) {
	family := rapid.StringMatching(`[abc]{0,3}:?\*`)
	rapid.Check(t, func(t *rapid.T) {
		wanted, unwanted := rapid.SliceOfN(family, 0, 8).Draw(t, "wanted"), rapid.SliceOfN(family, 0, 4).Draw(t, "unwanted")
		prefixes, dropped := Narrow(wanted, unwanted)
		if prefixes != nil {
			prefixes = Widen(prefixes, dropped, rapid.IntRange(0, 30).Draw(t, "affordable"))
		}
		covered := func(family string) bool {
			return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(literalPrefix(family), p) })
		}
		for i := 1; i < len(prefixes); i++ {
			if strings.HasPrefix(prefixes[i], prefixes[i-1]) {
				t.Fatalf("Redis refuses %q", prefixes)
			}
		}
		if prefixes != nil && (slices.ContainsFunc(dropped, covered) || slices.ContainsFunc(wanted, func(w string) bool { return w != "*" && !covered(w) })) {
			t.Fatalf("%q drops %q", prefixes, dropped)
		}
	})
}

// The leases are played on a modelled clock, at a steady rate of events.
func TestLeasesKeepWithinBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rate, budget := rapid.Float64Range(1, 30_000).Draw(t, "events a second"), 0.015/float64(rapid.IntRange(1, 10).Draw(t, "watchers"))
		overhead := rapid.Float64Range(0, 0.2).Draw(t, "overhead")
		const run = 20 * time.Minute
		var a Allowance
		now := time.Unix(1, 0)
		a.SetTerms(Terms{Budget: budget, Overhead: overhead, Room: AnyRoom, Steady: rapid.Bool().Draw(t, "steady")}, now)
		var listened, elapsed time.Duration
		for elapsed < run {
			listen, rest := a.next(now.Add(elapsed))
			if listen > maxLease || rest > maxLease {
				t.Fatalf("a lease of %s and a rest of %s", listen, rest)
			}
			if listen > 0 {
				a.cost = source.Fraction(CostOfMessage, rate*listen.Seconds())
				a.credit -= a.cost
				a.leaseEnded(listen)
			}
			listened, elapsed = listened+listen, elapsed+listen+rest
		}
		affordable := min(1, budget/(overhead+rate*CostOfMessage.Seconds()))
		if duty := listened.Seconds() / elapsed.Seconds(); duty < 0.9*affordable || duty > 1.1*affordable {
			t.Fatalf("listened for %.4f of the time, where the budget pays for %.4f", duty, affordable)
		}
	})
}

func TestOutstandingLeasesFitTheRoomHoweverQuietTheLastWas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		room := Room(1<<rapid.IntRange(0, 33).Draw(t, "size") + rapid.IntRange(0, 1<<20).Draw(t, "more"))
		a := Allowance{subscriber: rapid.Bool().Draw(t, "subscriber")}
		cutOff := a.subscriber && room >= CutOff
		now := time.Unix(1, 0)
		a.SetTerms(Terms{Budget: 0.015, Room: room, Unbroken: rapid.Bool().Draw(t, "unbroken")}, now)
		var queued time.Duration // the listening that is still outstanding when the next lease is sent
		for range 20 {
			if rapid.Bool().Draw(t, "pile-up") {
				a.Urge(now.Add(time.Millisecond))
			}
			listen, rest := a.next(now)
			if piled := (queued + listen).Seconds() * fastest; !cutOff && piled > float64(room) {
				t.Fatalf("%s after %s could pile up %.0f bytes", listen, queued, piled)
			}
			if cutOff && rest > 0 || room >= LeastRoom && listen == 0 {
				t.Fatalf("a lease of %s and a rest of %s waste the room", listen, rest)
			}
			a.leaseEnded(listen)
			now, queued = now.Add(listen+rest), listen
			if rest > 0 {
				queued = 0
			}
		}
	})
}
