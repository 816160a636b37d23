package keylog

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// bench is a log whose streams are listening, with a clock in milliseconds.
type bench struct {
	*Log
	start time.Time
}

func newBench() bench {
	b := bench{New(), time.Now()}
	b.Changes.Set(&Feed{}, true)
	b.Misses.Set(&Feed{}, true)
	return b
}

func (b bench) at(ms int) time.Time {
	return time.Unix(0, b.start.Add(time.Duration(ms)*time.Millisecond).UnixNano())
}

func (b bench) change(key string, ms int) { b.Changed([]byte(key), b.at(ms).UnixNano()) }
func (b bench) miss(key string, ms int)   { b.Missed([]byte(key), b.at(ms).UnixNano()) }
func (b bench) expire(key string, ms int) {
	b.Lost([]byte(key), triage.LostToExpiry, b.at(ms).UnixNano())
}
func (b bench) take(ms int) Interval { return b.Take(b.at(ms), triage.Of(100)) }

func TestKeyLogRemembersTheEventBefore(t *testing.T) {
	b := newBench()
	b.change("product:1", 100)
	b.take(1000)
	for i := range 6 {
		for id := range min(5, i+1) {
			b.change(fmt.Sprint("product:", id+1), 1100+i)
		}
	}
	b.change("token:9", 1500)
	w := b.take(2000).Writes
	if want := (triage.FamilyWrites{Family: "product:*", Events: 20, Distinct: 5, Example: "product:5"}); len(w.Families) != 2 || w.Families[0] != want {
		t.Errorf("families %+v", w.Families)
	}
	if k := w.Top[0]; len(w.Top) != topPerFamily || k.Key != "product:1" || k.Events != 6 || len(k.Times) != 4 ||
		k.Before != b.at(100) || k.Times[0] != b.at(1100) || k.Last != b.at(1105) || !w.Top[1].Before.IsZero() {
		t.Errorf("top %+v", w.Top)
	}
	if got := b.Recall(nil, b.at(2400)); len(got) != 1 || got[0].Key != "token:9" || got[0].LastEvent != b.at(1500) {
		t.Errorf("recalled %+v", got)
	}
	b.take(40_000)
	b.take(80_000)
	if got := b.Recall([]string{"token:9"}, time.Time{}); !got[0].LastEvent.IsZero() {
		t.Errorf("remembered for good: %+v", got)
	}
}

func TestAQuietKeyThatGoesAndComesBackIsAReturn(t *testing.T) {
	b := newBench()
	for ms := 0; ms < 1000; ms += 100 {
		b.change("rate:1", ms)
	}
	b.change("product:1", 900)
	b.change("product:2", 900)
	b.change("product:2", 902) // an ordinary refill
	b.take(1000)
	b.change("product:1", 1200)
	b.change("rate:1", 1200)
	if got, want := b.take(2000).Writes.Returns, (triage.KeyReturn{Key: "product:1", Went: b.at(900), Back: b.at(1200)}); len(got) != 1 || got[0] != want {
		t.Errorf("%+v", got)
	}
}

// An expiry comes on both streams, in either order.
func TestTheEchoOfAnExpiryIsNoFill(t *testing.T) {
	for _, order := range []string{"cxm", "xcm", "xmc"} {
		b := newBench()
		for _, event := range order {
			map[rune]func(string, int){'c': b.change, 'x': b.expire, 'm': b.miss}[event]("product:1", 700)
		}
		b.miss("product:1", 800)
		b.miss("product:404", 800)
		m := b.take(1000).Misses
		if f := m.Families[0]; f.Misses != 3 || f.Distinct != 2 || f.Filled != 0 || f.Expired != 1 || len(f.Examples) != 2 || !m.Top[0].Filled.IsZero() {
			t.Errorf("%s: %+v", order, m)
		}
		b.ExpectOwn("product:1", 1)
		b.miss("product:1", 1001)
		b.miss("product:1", 1100)
		b.change("product:1", 1200)
		b.change("product:1", 1201)
		m = b.take(2000).Misses
		want := triage.MissedKey{Key: "product:1", Misses: 3, Recent: 1, First: b.at(700), Filled: b.at(1200), Loss: triage.LostToExpiry}
		if f := m.Families[0]; len(m.Top) != 1 || m.Top[0] != want || f.Filled != 1 || f.Wait != 500*time.Millisecond {
			t.Errorf("%s: %+v", order, m)
		}
	}
}

func TestKeyLogStaysBounded(t *testing.T) {
	b := newBench()
	letters := strings.NewReplacer("0", "a", "1", "b", "2", "c", "3", "d", "4", "e", "5", "f", "6", "g", "7", "h", "8", "i", "9", "j")
	for i := range 100_000 {
		b.change(letters.Replace(fmt.Sprint(i)), 0) // each a family of its own, until they are learned
		if i%40_000 == 39_999 {
			b.take(1 + i/100)
		}
		if len(b.active) > maxActiveKeys {
			t.Fatalf("%d active keys", len(b.active))
		}
	}
	b.take(1000)
	if keys := len(b.newer) + len(b.older); keys > 2*generationKeys || len(b.usage.families) > maxJudgedFamilies+maxActiveKeys/leastEvents {
		t.Errorf("%d keys and %d families", keys, len(b.usage.families))
	}
	b.change("product:1", 1500)
	if w := b.take(2000).Writes; len(w.Families) != 1 {
		t.Errorf("a real family was crowded out: %+v", w)
	}
}

func TestKnownKeyCostsNoAllocation(t *testing.T) {
	l, key := New(), []byte("rate:1")
	if n := testing.AllocsPerRun(100, func() { l.Changed(key, 1); l.Missed(key, 2) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestOnlyWhatMySQLCannotHaveFilledIsLeftOut(t *testing.T) {
	b := newBench()
	var latest Interval
	for poll := range 2 * pollsToJudge {
		for i := range 100 {
			b.change(fmt.Sprint("rate:", i%5), poll*1000)
			b.change(fmt.Sprint("product:", poll*100+i/2), poll*1000) // an expiry and its refill
			b.change("banner:1", poll*1000)
		}
		for i := range 1000 {
			b.change(fmt.Sprint("visit:", poll*1000+i), poll*1000)
			if poll >= pollsToJudge {
				b.change(fmt.Sprint("product:", 1000*poll+i), poll*1000) // a mass expiry
			}
		}
		latest = b.take(poll*1000 + 1000)
	}
	b.Recall([]string{"banner:1"}, time.Time{})
	if _, others := b.SortFamilies(latest.Patterns); !slices.Equal(others, []string{"rate:*", "visit:*"}) {
		t.Errorf("left out: %q", others)
	}
}

func TestOurOwnMissIsLeftOutThoughItsEventComesAfterThePoll(t *testing.T) {
	b := newBench()
	b.ExpectOwn("product:1", 1)
	b.Take(b.at(1000), triage.Value{})
	for ms := range 3 {
		b.Missed([]byte("product:1"), b.at(1001+ms).UnixNano())
	}
	if got := b.Take(b.at(2000), triage.Value{}).Misses.Top; len(got) != 1 || got[0].Misses != 2 {
		t.Errorf("want the application's 2 misses, got %+v", got)
	}
}
