package score_test

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/record"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

var launch = time.Date(2026, 1, 5, 14, 0, 0, 0, time.UTC)

func at(s float64) time.Time { return launch.Add(time.Duration(s * float64(time.Second))) }

// span is a finding that is open from one second of the run to another, both included.
type span struct {
	from, to int
	finding  triage.Finding
}

func frames(spans ...span) []triage.Frame {
	all := make([]triage.Frame, 40)
	for i := range all {
		all[i].Sample.At = at(float64(i))
		for _, s := range spans {
			if s.from <= i && i <= s.to {
				all[i].Verdict.Findings = append(all[i].Verdict.Findings, s.finding)
			}
		}
		if slices.ContainsFunc(all[i].Verdict.Findings, func(f triage.Finding) bool { return f.HasImpact }) {
			all[i].Verdict.State = triage.Incident
		}
	}
	return all
}

func truthOf(faults ...score.Fault) score.Truth {
	return score.Truth{Launch: launch, Played: at(15.5), Faults: faults}
}

const javaKey = "\xac\xed\x00\x05t\x00\x06post:\""

var (
	flush    = score.Fault{Kind: triage.Avalanche, Cause: triage.Flush, Onset: at(15.5), Recovery: at(24.5), Allowed: score.Sudden}
	stampede = score.Fault{Kind: triage.Breakdown, Key: javaKey, Onset: at(15.5), Recovery: at(16), Allowed: score.Sudden}
	bypass   = score.Fault{Kind: triage.Avalanche, Variant: triage.Bypassed, Onset: at(15.5), Remedy: at(24), Recovery: at(24.5), Allowed: score.Sudden}
	earlier  = score.Fault{Kind: triage.Penetration, Onset: at(-4), Recovery: at(12), Allowed: 10}

	flushed   = triage.Finding{ID: "a", Kind: triage.Avalanche, Cause: triage.Flush}
	causeless = triage.Finding{ID: "a", Kind: triage.Avalanche}
	bypassed  = triage.Finding{ID: "a", Kind: triage.Avalanche, Variant: triage.Bypassed}
	keyless   = triage.Finding{ID: "b", Kind: triage.Breakdown}
	keyed     = triage.Finding{ID: "b", Kind: triage.Breakdown, Keys: []string{javaKey}}
	attacked  = triage.Finding{ID: "p", Kind: triage.Penetration}
	wave      = triage.Finding{ID: "w", Kind: triage.ExpiryWave}
)

func TestJudge(t *testing.T) {
	lagging, loaded := truthOf(flush), truthOf()
	lagging.Lags, loaded.WaveLoaded = map[int]score.Seconds{18: 0.8}, true
	for name, c := range map[string]struct {
		truth score.Truth
		spans []span
		want  string
	}{
		"in time":             {truthOf(flush), []span{{18, 33, flushed}}, ""},
		"late":                {truthOf(flush), []span{{19, 30, flushed}}, "avalanche/flush late: 3.5 s of 3"},
		"shown late":          {lagging, []span{{18, 30, flushed}}, "avalanche/flush late: 3.3 s of 3"},
		"missed":              {truthOf(flush), nil, "avalanche/flush missed"},
		"cause soon after":    {truthOf(flush), []span{{16, 17, causeless}, {18, 30, flushed}}, ""},
		"cause too late":      {truthOf(flush), []span{{16, 18, causeless}, {19, 30, flushed}}, "avalanche/flush: cause not right in time, said avalanche, then avalanche/flush"},
		"slow to clear":       {truthOf(flush), []span{{16, 34, flushed}}, "avalanche/flush: still open 10.5 s after recovery"},
		"open before onset":   {truthOf(flush), []span{{12, 30, flushed}}, "avalanche/flush missed; false avalanche/flush at -3.5 s"},
		"back after recovery": {truthOf(flush), []span{{16, 25, flushed}, {30, 31, flushed}}, "false avalanche/flush at +14.5 s"},
		"another kind too":    {truthOf(flush), []span{{16, 25, flushed}, {17, 20, keyless}}, "false breakdown at +1.5 s"},
		"key a little later":  {truthOf(stampede), []span{{17, 19, keyless}, {20, 22, keyed}}, ""},
		"no key":              {truthOf(stampede), []span{{17, 22, keyless}}, "breakdown: key not named"},
		"variant for cause":   {truthOf(bypass), []span{{17, 26, causeless}}, "avalanche/bypassed: cause not right in time, said avalanche; avalanche: variant is not bypassed"},
		"flickers":            {truthOf(bypass), []span{{17, 19, bypassed}, {22, 26, bypassed}}, "avalanche: closed while the fault went on"},
		"under way":           {truthOf(earlier), []span{{10, 15, attacked}}, "penetration: not said to have begun earlier"},
		"quiet":               {truthOf(), []span{{20, 22, attacked}, {3, 4, wave}}, "false penetration at +4.5 s; stray expiry-wave at -12.5 s"},
		"echo of a flush":     {truthOf(flush), []span{{3, 4, wave}, {16, 25, flushed}, {18, 39, wave}}, "stray expiry-wave at -12.5 s"},
		"wave foretold":       {loaded, []span{{3, 15, wave}}, ""},
	} {
		r := score.Judge(c.truth, frames(c.spans...))
		if got := strings.Join(append(r.Failures(), r.Flaws()...), "; "); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestFindingOpenAtTheEndHasNotCleared(t *testing.T) {
	r := score.Judge(truthOf(flush), frames(span{16, 39, flushed})[:28])
	if r.Faults[0].Cleared != score.Wrong {
		t.Errorf("cleared = %v", r.Faults[0].Cleared)
	}
}

func TestSummaryCountsStrainedRunsAndNotVoidOnes(t *testing.T) {
	void, strained := truthOf(flush), truthOf(flush)
	void.Void, strained.Strained = "too mild", "stalled"
	results := []score.Result{
		score.Judge(truthOf(flush), frames(span{17, 28, flushed})),
		score.Judge(void, frames()),
		score.Judge(strained, frames()),
		score.Judge(truthOf(), frames(span{20, 22, attacked})),
	}
	s, column := score.Summarise(results), score.Column{Heading: "by default", Results: results, Bars: score.DefaultBars}
	if s.Cause != (score.Ratio{Right: 1, Of: 2}) || s.Unstrained != (score.Ratio{Right: 1, Of: 1}) || s.FalseFaults != 1 ||
		!reflect.DeepEqual(s.Delays, []time.Duration{1500 * time.Millisecond}) || len(column.Missed()) != 3 {
		t.Errorf("summary = %+v, missed %q", s, column.Missed())
	}
	var out strings.Builder
	score.List(&out, true, column)
	for _, want := range []string{"Wrong by default (2)", "too mild", "stalled"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the list lacks %q:\n%s", want, &out)
		}
	}
}

func TestRunSurvivesTheDisk(t *testing.T) {
	dir, truth := t.TempDir(), truthOf(stampede)
	stem := filepath.Join(dir, "run")
	w, err := record.CreateWhole(stem+score.RecordingSuffix, record.Info{Interval: time.Second})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range frames(span{17, 22, keyed}) {
		if err := w.Write(f); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	if stems, _ := score.Stems(dir); len(stems) != 0 {
		t.Errorf("a recording without its truth was listed: %q", stems)
	}
	if err := truth.Save(stem + score.TruthSuffix); err != nil {
		t.Fatal(err)
	}
	loaded, recorded, err := score.Load(stem + score.RecordingSuffix)
	if err != nil {
		t.Fatal(err)
	}
	if r := score.Judge(loaded, recorded); r.Faults[0].Key != score.Right || len(r.Failures()) > 0 {
		t.Errorf("key %q: %q", loaded.Faults[0].Key, r.Failures())
	}
}
