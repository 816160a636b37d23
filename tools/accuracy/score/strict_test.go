package score_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

// strict is a run with a cron job from second 4 to 6, sessions, and lesser harm while its faults last.
func strict(faults ...score.Fault) score.Truth {
	truth := truthOf(faults...)
	truth.Strict = true
	truth.Neighbours = []score.Neighbour{
		{Kind: "cron", Most: triage.Load, Jobs: []score.Span{{From: at(4), Until: at(6)}}, Tables: []string{"prices"}},
		{Kind: "sessions", Jobs: []score.Span{{From: at(30), Until: at(33)}}, Keys: []score.Bytes{"app:session:7"}},
	}
	if len(faults) > 0 {
		truth.Harms = []score.Harm{{Span: score.Span{From: at(16), Until: at(20)}}}
	}
	return truth
}

func with[T any](v T, edit func(*T)) T {
	edit(&v)
	return v
}

func red(f triage.Finding) triage.Finding {
	f.HasImpact = true
	return f
}

func reading(table string, f triage.Finding) triage.Finding {
	f.Queries = []triage.Query{{Table: table}}
	return f
}

func saying(f triage.Finding, args ...triage.Arg) triage.Finding {
	f.Evidence = []triage.Msg{{ID: "any", Args: []triage.Arg{{Kind: triage.ArgList, List: args}}}}
	return f
}

var (
	widget = score.Fault{
		Kind: triage.Breakdown, Key: "app:menu", Onset: at(15.5), Refilled: at(18.5), Recovery: at(20), Allowed: score.Sudden,
		Guilty: score.Guilty{Keys: []score.Bytes{"app:menu"}, Tables: []string{"menus"}, Members: []score.Bytes{"app:menu"}, Spared: []score.Bytes{"app:map"}},
	}
	menu = triage.Finding{ID: "b", Kind: triage.Breakdown, Keys: []string{"app:menu"}}
	slow = triage.Finding{ID: "d", Kind: triage.Database}
	busy = triage.Finding{ID: "l", Kind: triage.Load}
)

func TestStrictJudging(t *testing.T) {
	family := func(pattern string) triage.Finding {
		return with(menu, func(f *triage.Finding) { f.Families = []string{pattern} })
	}
	flushWith := func(edit func(*score.Fault)) score.Truth { return strict(with(flush, edit)) }
	grave := with(strict(widget), func(t *score.Truth) { t.Harms[0].Grave = true })
	herd := flushWith(func(f *score.Fault) { f.Stampedes = []score.Bytes{"app:menu"} })
	refused := flushWith(func(f *score.Fault) { f.Error = "ERR" })
	byClient := flushWith(func(f *score.Fault) { f.Client = "10.0.0.7:4100" })
	brief := flushWith(func(f *score.Fault) { f.Cause, f.Lifetime = "", 0.3 })
	expired := with(flushed, func(f *triage.Finding) { f.Cause = triage.MassExpiry })
	for name, c := range map[string]struct {
		truth score.Truth
		spans []span
		want  string
	}{
		"only guilty names":      {strict(widget), []span{{17, 22, reading("shop.menus", family("app:menu"))}}, ""},
		"innocent key":           {strict(widget), []span{{16, 16, with(menu, func(f *triage.Finding) { f.Keys = []string{"jobs"} })}, {17, 22, menu}}, `innocent key "jobs"`},
		"innocent table":         {strict(widget), []span{{17, 22, reading("prices", menu)}}, `innocent table "prices"`},
		"another family":         {strict(widget), []span{{17, 22, family("post:*")}}, `innocent family "post:*"`},
		"family takes a spared":  {strict(widget), []span{{17, 22, family("app:m*")}}, `innocent family "app:m*"`},
		"family takes neighbour": {strict(widget), []span{{17, 22, family("app:*n*")}}, `innocent family "app:*n*"`},

		"revised in place":    {strict(widget), []span{{16, 17, with(slow, func(f *triage.Finding) { f.ID = "b" })}, {18, 22, menu}}, ""},
		"revised with new id": {strict(widget), []span{{16, 17, slow}, {18, 22, menu}}, `breakdown: 2 ids (database, breakdown "app:menu")`},
		"opened again":        {strict(flush), []span{{16, 18, flushed}, {21, 25, with(flushed, func(f *triage.Finding) { f.ID = "z" })}}, "avalanche/flush: 2 ids (avalanche/flush, avalanche/flush)"},
		"never revised":       {strict(widget), []span{{16, 22, slow}}, "breakdown missed, said database"},
		"stampede listed":     {herd, []span{{16, 25, saying(flushed, triage.Key("app:menu"))}}, ""},
		"stampede apart": {herd, []span{{16, 17, menu}, {18, 25, flushed}},
			`avalanche/flush: 2 ids (breakdown "app:menu", avalanche/flush); avalanche/flush: stampedes not listed`},

		"red in harm, and easing": {grave, []span{{16, 28, red(menu)}}, ""},
		"red too long":            {strict(flush), []span{{16, 32, red(flushed)}}, "avalanche/flush red without harm at +15.5 s"},
		"grave harm, never red":   {grave, []span{{16, 22, menu}}, "breakdown: never red, despite grave harm"},

		"job called load":      {strict(), []span{{5, 12, reading("prices", busy)}}, ""},
		"job's load is red":    {strict(), []span{{5, 12, red(busy)}}, "load red without harm at -10.5 s"},
		"job's load, our rows": {strict(), []span{{5, 12, reading("menus", busy)}}, `innocent table "menus"`},
		"job called database":  {strict(), []span{{5, 8, slow}}, "a neighbour called database at -10.5 s"},
		"job called avalanche": {strict(), []span{{5, 8, causeless}}, "false avalanche at -10.5 s"},
		"sessions called load": {strict(), []span{{31, 33, busy}}, "a neighbour called load at +15.5 s"},

		"key named too late": {strict(widget), []span{{17, 18, keyless}, {19, 22, menu}}, "breakdown: key named only once it was back"},
		"the other kind":     {flushWith(func(f *score.Fault) { f.OrKind = triage.Load }), []span{{17, 25, busy}}, ""},
		"error given":        {refused, []span{{17, 25, saying(flushed, triage.Name("ERR invalid expire time"))}}, ""},
		"another error":      {refused, []span{{17, 25, saying(flushed, triage.Name("ERRATIC"))}}, "avalanche/flush: error not given"},
		"client given":       {byClient, []span{{17, 25, saying(flushed, triage.Name("10.0.0.7"))}}, ""},
		"no client":          {byClient, []span{{17, 25, flushed}}, "avalanche/flush: client not given"},
		"lifetime given":     {brief, []span{{17, 25, saying(bypassed, triage.Duration(400*time.Millisecond))}}, ""},
		"called mass expiry": {brief, []span{{17, 25, saying(expired, triage.Duration(time.Second))}},
			"avalanche: cause not right in time, said avalanche/mass-expiry; avalanche: lifetime not given"},

		"not strict": {truthOf(widget), []span{{5, 8, red(busy)}, {16, 17, slow}, {18, 22, family("app:*")}}, "stray load at -10.5 s; stray database at +0.5 s"},
	} {
		r := score.Judge(c.truth, frames(c.spans...))
		if got := strings.Join(append(r.Failures(), r.Flaws()...), "; "); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestWhatAWholeRunMustShow(t *testing.T) {
	noCalm := strict(with(earlier, func(f *score.Fault) { f.OrNoCalm = true }))
	steady := with(strict(), func(t *score.Truth) { t.CalmReads = 55 })
	replicated := with(strict(), func(t *score.Truth) { t.UnwatchedReplica = true })
	usual := func(reads float64) func(*triage.Frame) {
		return func(f *triage.Frame) { f.Verdict.Usual[triage.DBReads] = triage.Of(reads) }
	}
	doubting := func(state triage.State) func(*triage.Frame) {
		return func(f *triage.Frame) { f.Verdict.State, f.Verdict.Why = state, triage.Msg{ID: "any"} }
	}
	for name, c := range map[string]struct {
		truth score.Truth
		edit  func(*triage.Frame)
		want  string
	}{
		"says there was no calm": {noCalm, doubting(triage.Warning), ""},
		"healthy all the same":   {noCalm, doubting(triage.Healthy), "penetration missed"},
		"level holds":            {steady, usual(70), ""},
		"level jumps":            {steady, usual(561), "the usual reads are far off"},
		"replica unmentioned":    {replicated, usual(70), "the unwatched replica is not pointed out"},
		"replica mentioned": {replicated, func(f *triage.Frame) {
			f.Sample.Nodes = []triage.Node{{Source: triage.MySQL, BinlogReaders: []string{"db2"}}}
			f.Sample.Missing = []triage.Gap{{Evidence: triage.EvidenceMySQL, Partial: true}}
		}, ""},
	} {
		all := frames()
		for i := range all {
			c.edit(&all[i])
		}
		if got := strings.Join(score.Judge(c.truth, all).Failures(), "; "); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestEachMistakeMissesItsOwnBar(t *testing.T) {
	for want, r := range map[string]score.Result{
		"":                                     score.Judge(strict(widget), frames(span{17, 22, menu})),
		"Keys named while still missing":       score.Judge(strict(widget), frames(span{17, 18, keyless}, span{19, 22, menu})),
		"Innocent keys, tables or families":    score.Judge(strict(widget), frames(span{17, 22, reading("prices", menu)})),
		"One trouble with two ids":             score.Judge(strict(widget), frames(span{16, 17, slow}, span{18, 22, menu})),
		"Cache faults that were not there":     score.Judge(strict(), frames(span{5, 8, causeless})),
		"Neighbours called more than they are": score.Judge(strict(), frames(span{5, 8, slow})),
		"Incidents in calm runs; Red without harm, in all runs": score.Judge(strict(), frames(span{5, 8, red(busy)})),
	} {
		if got := strings.Join(score.Column{Results: []score.Result{r}, Bars: score.SampledBars}.Missed(), "; "); got != want {
			t.Errorf("missed %q, want %q", got, want)
		}
	}
}

func TestAFindingThatIsWrongTwiceOverIsOneFalseAlarm(t *testing.T) {
	r := score.Judge(strict(), frames(span{5, 8, red(causeless)})[:37])
	if got := score.Summarise([]score.Result{r}).AlarmsAnHour(); got != 100 {
		t.Errorf("%v an hour, for one in 36 s", got)
	}
}

// asker wants one key, and notes the lookups that it is given.
type asker struct{ given []string }

func (a *asker) Step(s triage.Sample) triage.Verdict {
	a.given = nil
	for _, l := range s.Detail.Lookups {
		a.given = append(a.given, l.Key)
	}
	return triage.Verdict{Want: triage.Wanted{Keys: []string{"asked"}}}
}

func TestALookupThatOnlyTheRecordingDetectorAskedForIsWithheld(t *testing.T) {
	all := frames()[:2]
	all[0].Sample.Detail = &triage.Detail{Processes: &triage.Processes{Running: []triage.Pile{{Count: 9, Began: at(-1)}}}}
	all[1].Sample.Detail = &triage.Detail{Lookups: []triage.Lookup{{Key: "asked"}, {Key: "heard"}, {Key: "changed with the pile", LastEvent: at(-1)}}}
	var a asker
	strict().Rerun(all, &a)
	if !slices.Equal(a.given, []string{"asked", "changed with the pile"}) || len(all[1].Sample.Detail.Lookups) != 3 {
		t.Errorf("given %q, of %v", a.given, all[1].Sample.Detail.Lookups)
	}
}
