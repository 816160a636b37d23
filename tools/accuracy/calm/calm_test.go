package calm

import (
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

func sum[T any](list []T, of func(T) float64) (total float64) {
	for _, item := range list {
		total += of(item)
	}
	return total
}

func TestTheCountersAndTheDetailAgree(t *testing.T) {
	t.Parallel()
	const interval = 7 * time.Second
	site, worked := New(1, interval), map[string]bool{}
	before := site.Poll(triage.Wanted{}).Totals()
	for range Day / interval {
		s := site.Poll(triage.Wanted{})
		m, d := s.Totals(), s.Detail
		count := func(metric triage.Metric) float64 { return m[metric].V * interval.Seconds() }
		// The digests count a long statement only as it ends.
		calls := sum(d.Statements.List, func(st triage.Statement) float64 { return st.Calls }) * interval.Seconds()
		if started := count(triage.DBReads) + count(triage.DBWrites); math.Abs(started-calls) > 2.001 {
			t.Fatalf("%s: %.0f statements started, and %.0f ended", s.At, started, calls)
		}
		for what, pair := range map[string][2]float64{
			"keys":     {m[triage.Keys].V - before[triage.Keys].V, count(triage.Born) - count(triage.Expired) - count(triage.Deletes)},
			"events":   {sum(d.Writes.Families, func(f triage.FamilyWrites) float64 { return float64(f.Events) }), count(triage.Changes) + count(triage.Expired)},
			"misses":   {sum(d.Misses.Families, func(f triage.FamilyMisses) float64 { return float64(f.Misses) }), count(triage.Misses)},
			"commands": {float64(d.Commands.Count), count(triage.RedisOps)},
			"rows":     {sum(d.Statements.List, func(st triage.Statement) float64 { return st.Rows }), m[triage.DBRowsSent].V},
			"running":  {sum(d.Processes.Running, func(p triage.Pile) float64 { return float64(p.Count) }), m[triage.Running].V},
			"shapes":   {sum(d.Processes.Shapes, func(r triage.RunningShape) float64 { return float64(r.Count) }), m[triage.Running].V},
			"activity": {sum(d.Activity.Shapes, func(a triage.ShapeActivity) float64 { return a.Time }), m[triage.Running].V},
			"hosts":    {sum(d.Processes.Hosts, func(h triage.Host) float64 { return float64(h.Count) }), m[triage.Connected].V},
			"refills":  {site.work.keys[reviews].fills, site.work.sql[readReviews].ended},
		} {
			if math.Abs(pair[0]-pair[1]) > 0.001 {
				t.Fatalf("%s: %s are %v by one count, and %v by another", s.At, what, pair[0], pair[1])
			}
		}
		if v := d.Survey; v != nil && v.Keys != m[triage.Keys].V || m[triage.DBEmpty].V > m[triage.DBReads].V {
			t.Fatalf("%s: the survey or the empty reads do not fit %v", s.At, m)
		}
		for _, name := range site.AtWork() {
			worked[name] = true
		}
		before = m
	}
	if len(worked) != len(jobs) {
		t.Errorf("of %d jobs, a day had only %v", len(jobs), worked)
	}
}

func TestASeedGivesTheSameWeeksWhateverIsAskedFor(t *testing.T) {
	t.Parallel()
	quiet, curious, other := New(4, time.Second), New(4, time.Second), New(6, time.Second)
	for range 600 {
		want := triage.Wanted{Keys: []string{"product:7", "banned:7"}, VanishedAt: curious.now, HotKeys: true, Executions: true}
		a, b, c := quiet.Poll(triage.Wanted{}), curious.Poll(want), other.Poll(triage.Wanted{})
		if !reflect.DeepEqual(a.Nodes, b.Nodes) || reflect.DeepEqual(a.Nodes, c.Nodes) {
			t.Fatalf("%s: seed 4 gave %v and %v, and seed 6 %v", a.At, a.Nodes, b.Nodes, c.Nodes)
		}
		if d := b.Detail; !d.Lookups[0].Exists || d.Lookups[1].Exists || len(d.Hot) == 0 || len(d.Executions) == 0 {
			t.Fatalf("%s: the answers are %+v", a.At, d)
		}
	}
}

func TestTrafficFollowsTheDayAndTheWeekAndGrows(t *testing.T) {
	at := func(day, hour int) float64 {
		return (&Site{peak: 100, now: Start.Truncate(Day).Add(time.Duration(24*day+hour) * time.Hour)}).traffic()
	}
	if night, saturday, wednesday, later := at(2, 4), at(5, 16), at(2, 16), at(23, 16); !slices.IsSorted([]float64{4 * night, saturday, 0.8 * wednesday, 0.7 * later}) {
		t.Errorf("%.0f at night, %.0f on Saturday, %.0f on Wednesday, and %.0f three weeks later", night, saturday, wednesday, later)
	}
}

// witness is the plainest detector that asks both servers before it blames the cache. It knows no name, and needs only the default evidence.
type witness struct {
	usual triage.Metrics
	keys  float64
	polls int
}

func (w *witness) Step(s triage.Sample) (v triage.Verdict) {
	const least, memory, manyRunning = 25, 60, 12
	m := s.Totals()
	traffic := max(1, m[triage.Hits].Over(triage.Of(w.usual[triage.Hits].V)).V)
	extra := func(metric triage.Metric) float64 { return m[metric].V - traffic*w.usual[metric].V }
	both := func(db float64) bool { return min(db, extra(triage.Misses)) > max(least, w.usual[triage.Misses].V/2) }
	var copies int
	if s.Detail != nil && s.Detail.Processes != nil && len(s.Detail.Processes.Running) > 0 {
		copies = s.Detail.Processes.Running[0].Count
	}
	var kind triage.Kind
	switch {
	case w.polls < 5:
	case both(extra(triage.DBEmpty) - max(0, extra(triage.DBWrites))): // an import writes a row for each that it did not find
		kind = triage.Penetration
	case copies >= 3:
		kind = triage.Breakdown
	case both(extra(triage.DBReads)) && m[triage.Keys].V < 0.9*w.keys:
		kind = triage.Avalanche
	case m[triage.Running].V >= manyRunning:
		kind = triage.Database
	}
	if kind != "" {
		return triage.Verdict{Findings: []triage.Finding{{ID: string(kind), Kind: kind, HasImpact: true}}}
	}
	if m[triage.Misses].OK {
		w.polls++
		w.keys = m[triage.Keys].V
		for metric := range w.usual {
			w.usual[metric].V += (m[metric].V - w.usual[metric].V) / float64(min(w.polls, memory))
		}
	}
	return v
}

func TestADetectorThatFindsRealFaultsCanScoreZero(t *testing.T) {
	t.Parallel()
	for _, run := range []string{"penetration-random.shop.mariadb.1", "breakdown-expiry.forum.mariadb.1", "avalanche-flush.shop.mariadb.1"} {
		truth, frames, err := score.Load("../../../detect/testdata/" + run)
		if err != nil {
			t.Fatal(err)
		}
		if r := score.Judge(truth, score.Redetect(frames, &witness{})); !r.Faults[0].Named {
			t.Errorf("the witness is no detector: %s: %q", run, r.Failures())
		}
	}
	for interval, stretch := range map[time.Duration]time.Duration{time.Second: 6 * time.Hour, 30 * time.Second: 7 * Day} {
		if tally := New(1, interval).Watch(t.Context(), &witness{}, stretch, score.OffByDefault...); len(tally.Alarms) > 0 {
			t.Errorf("with a poll every %v: %+v", interval, tally.Alarms)
		}
	}
}
