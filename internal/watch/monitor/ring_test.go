package monitor

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func addReads(r *Ring, at time.Time, reads triage.Value, state triage.State) {
	node := triage.Node{Source: triage.MySQL, Status: triage.Up}
	node.Metrics[triage.DBReads] = reads
	f := triage.Frame{Sample: triage.Sample{At: at, Nodes: []triage.Node{node}}, Verdict: triage.Verdict{State: state}}
	f.Verdict.Usual[triage.DBReads] = triage.Of(100)
	r.Add(f, node.Metrics)
}

func TestSpikeSurvivesADay(t *testing.T) {
	r := NewRing(time.Second)
	const seconds, spike = 26 * 3600, 5*3600 + 17
	for i := 1; i <= seconds; i++ {
		if at := dawn.Add(time.Duration(i) * time.Second); i == spike || i == seconds-100 {
			addReads(r, at, triage.Of(9000), triage.Incident)
		} else {
			addReads(r, at, triage.Of(100), triage.Healthy)
		}
	}
	from, to := r.Span()
	if held := to.Sub(from); held < 24*time.Hour || held > 24*time.Hour+time.Minute {
		t.Errorf("holds %v", held)
	}
	for i, b := range r.Series(triage.DBReads, to.Add(-24*time.Hour), to, 24) {
		want := triage.Bucket{Min: triage.Of(100), Max: triage.Of(100), Mean: b.Mean, Usual: triage.Of(100), State: triage.Healthy}
		if i == 3 || i == 23 {
			want.Max, want.State = triage.Of(9000), triage.Incident
		}
		if b != want || math.Abs(b.Mean.V/(101)-1) > 0.02 {
			t.Errorf("hour %d is %+v", i, b)
		}
	}
	for back, nodes := range map[time.Duration]int{time.Minute: 1, 30 * time.Minute: 0, 10 * time.Hour: 0} {
		f, totals, ok := r.FrameAt(to.Add(-back))
		if age := to.Sub(f.Sample.At) - back; !ok || age < 0 || age > stretchSpan || len(f.Sample.Nodes) != nodes || totals[triage.DBReads].V != 100 || totals[triage.Hits].OK {
			t.Errorf("%v back: %+v, %v", back, f.Sample, totals)
		}
	}
	if _, _, ok := r.FrameAt(dawn); ok {
		t.Error("a frame from before the ring's day")
	}
}

func TestGapsStayGaps(t *testing.T) {
	r := NewRing(time.Second)
	if b := r.Series(triage.DBReads, dawn, dawn.Add(time.Minute), 3); len(b) != 3 || b[0] != (triage.Bucket{}) {
		t.Errorf("an empty ring gives %+v", b)
	}
	addReads(r, dawn.Add(time.Second), triage.Of(5), triage.Healthy)
	addReads(r, dawn.Add(2*time.Second), triage.Value{}, triage.Blind)
	addReads(r, dawn.Add(4*time.Second), triage.Of(7), triage.Healthy)
	b := r.Series(triage.DBReads, dawn, dawn.Add(4*time.Second), 4)
	if b[0].Mean.V != 5 || b[1].Mean.OK || b[1].State != triage.Blind || b[2] != (triage.Bucket{}) || b[3].Mean.V != 7 {
		t.Errorf("%+v", b)
	}
}

func TestClockSetBackKeepsThePast(t *testing.T) {
	r := NewRing(time.Second)
	addReads(r, dawn, triage.Of(1), triage.Healthy)
	back := dawn.Add(-time.Hour)
	addReads(r, back, triage.Of(2), triage.Healthy)
	if b := r.Series(triage.DBReads, back.Add(-2*time.Second), back, 2); b[0].Mean.V != 1 || b[1].Mean.V != 2 {
		t.Errorf("%+v", b)
	}
}

func TestHeavyFramesAreKeptForLess(t *testing.T) {
	r := NewRing(time.Second)
	slow := []triage.SlowQuery{{SQL: strings.Repeat("x", 100<<10)}}
	for i := range 300 {
		r.Add(triage.Frame{Sample: triage.Sample{At: dawn.Add(time.Duration(i) * time.Second), Detail: &triage.Detail{SlowSQL: slow}}}, triage.Metrics{})
	}
	if r.frames.Len() > 20 || r.frames.Len() < 15 || r.points.Len() != 300 {
		t.Errorf("%d frames of 100 KB, and %d points", r.frames.Len(), r.points.Len())
	}
}
