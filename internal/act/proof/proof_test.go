package proof

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// load is one second's measurements.
type load struct{ reads, misses, running, notFound float64 }

var (
	calm     = load{reads: 380, misses: 380, running: 2}
	attacked = load{reads: 2900, misses: 2900, running: 2}
	shielded = load{reads: 380, misses: 2900, running: 2}
	piledUp  = load{reads: 380, misses: 380, running: 42}
)

func (l load) metrics() (m triage.Metrics) {
	m[triage.DBReads], m[triage.Misses] = triage.Of(l.reads), triage.Of(l.misses)
	m[triage.Running], m[triage.ProbeNotFound] = triage.Of(l.running), triage.Of(l.notFound)
	return m
}

func TestVerdicts(t *testing.T) {
	breakdown, avalanche := triage.Finding{ID: "b", Kind: triage.Breakdown}, triage.Finding{ID: "a", Kind: triage.Avalanche}
	piling := triage.Finding{ID: "b", Kind: triage.Breakdown, Queries: []triage.Query{{Running: 40}}}
	for want, c := range map[string]struct {
		trial
		before load
		after  []load // the last one stays
	}{
		"worked: DB reads 2,900 → 380/s, easing after 2 s":               {trial{action: triage.Bloom, reading: readLately}, attacked, []load{attacked, shielded}},
		"no effect: nothing has read k; DB reads 2,900 →":                {trial{action: triage.Bloom}, attacked, []load{attacked}},
		"no effect: the load has not fallen":                             {trial{action: triage.Null, reading: readLately}, attacked, []load{calm, attacked}},
		"ended by itself: …, but nothing has read k":                     {trial{action: triage.Shed}, attacked, []load{calm}},
		"ended by itself: …, but the misses stopped too":                 {trial{action: triage.Bloom, reading: readLately}, attacked, []load{calm}},
		"ended by itself: …, but k is no longer asked for":               {trial{action: triage.Null, reading: readBefore}, attacked, []load{calm}},
		"cannot tell: …, but Redis does not show":                        {trial{action: triage.Null, reading: readUnknown}, attacked, []load{calm}},
		"cannot tell: …404s rose from 0% to 100%":                        {trial{action: triage.Bloom, reading: readLately}, attacked, []load{{misses: 2900, notFound: 1}}},
		"worked: DB reads 2,900 → 380/s, easing after 3 s":               {trial{action: triage.Bloom, reading: readLately}, attacked, []load{attacked, attacked, {reads: 380, misses: 2900, notFound: 0.08}}},
		"worked: running threads 42 → 2, easing after 1 s":               {trial{action: triage.Kill, landed: 37, reading: readUnknown}, piledUp, []load{calm}},
		"ended by itself: …, but the 2 killed":                           {trial{action: triage.Kill, landed: 2, reading: readUnknown}, piledUp, []load{calm}},
		"no effect: …running threads 42 → 42":                            {trial{action: triage.Kill, landed: 37, reading: readUnknown}, piledUp, []load{calm, calm, piledUp}},
		"worked: running threads 42 → 2, easing after 2 s":               {trial{action: triage.Warm, finding: breakdown, landed: 1, reading: readLately}, piledUp, []load{piledUp, calm}},
		"ended by itself: …, but it fell too long after":                 {trial{action: triage.Warm, finding: breakdown, landed: 1, reading: readLately}, piledUp, []load{piledUp, piledUp, piledUp, piledUp, piledUp, piledUp, calm}},
		"ended by itself: …refilled about 2,500 keys":                    {trial{action: triage.Warm, finding: avalanche, landed: 10, reading: readLately}, attacked, []load{calm}},
		"worked: DB reads 2,900 → 380/s, easing after 1 s":               {trial{action: triage.Warm, finding: avalanche, landed: 9000, reading: readUnknown}, attacked, []load{calm}},
		"cannot tell: …, but 40 requests were rebuilding":                {trial{action: triage.Warm, asked: true, finding: piling, landed: 1, reading: readLately}, piledUp, []load{calm}},
		"worked: running threads 42 → 2, easing after 3 s":               {trial{action: triage.Warm, finding: piling, landed: 1, reading: readLately}, piledUp, []load{piledUp, piledUp, calm}},
		"cannot tell: …, but it fell long before":                        {trial{action: triage.Warm, finding: avalanche, landed: 9000, reading: readUnknown, ended: time.Unix(40, 0)}, attacked, []load{attacked, calm}},
		"worked: DB reads 2,900 → 380/s, easing after 21 s":              {trial{action: triage.Warm, finding: avalanche, landed: 90_000, reading: readUnknown, ended: time.Unix(40, 0)}, attacked, append(slices.Repeat([]load{attacked}, 20), calm)},
		"cannot tell: …own requests hid the application's load for 40 s": {trial{action: triage.Warm, finding: avalanche, landed: 90_000, reading: readUnknown, unaccounted: true, ended: time.Unix(40, 0)}, attacked, append(slices.Repeat([]load{attacked}, 40), calm)},
		"worked: DB reads 2,900 → 380/s, easing after 4 s":               {trial{action: triage.Warm, finding: avalanche, landed: 20_000, reading: readUnknown, ended: time.Unix(25, 0)}, attacked, []load{attacked, attacked, attacked, calm}},
		"cannot tell: …, but no fault had been named":                    {trial{action: triage.Warm, landed: 1, reading: readLately}, attacked, []load{calm}},
	} {
		at := func(second int, l load) Poll {
			return Poll{at: time.Unix(int64(second), 0), span: time.Second, totals: l.metrics(), Verdict: triage.Verdict{Usual: calm.metrics()}}
		}
		tr := c.trial
		tr.aimed, tr.witness, tr.began, tr.ended, tr.before = true, "k", time.Unix(0, 0), cmp.Or(tr.ended, time.Unix(0, 0)), []Poll{at(0, c.before)}
		for i := 0; i == 0 || !tr.decidable(); i++ {
			tr.after = append(tr.after, at(i+1, c.after[min(i, len(c.after)-1)]))
		}
		outcome, why := tr.judge()
		got := strings.ReplaceAll(string(outcome), "-", " ") + ": " + text.Printer{}.Msg(why)
		if begins, holds, _ := strings.Cut(want, "…"); !strings.HasPrefix(got, begins) || !strings.Contains(got, holds) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
