package export

import (
	"encoding/json"
	"io"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/cachetriage/cachetriage/internal/text"
	"github.com/cachetriage/cachetriage/internal/triage"
)

func jsonOf(t *testing.T, redact bool, f triage.Frame) string {
	t.Helper()
	var b strings.Builder
	check(t, NewJSONLines(&b, "PROD", redact).Write(f))
	return b.String()
}

func TestTheJSONLineKeepsItsContract(t *testing.T) {
	f := frame(139, breakdown("b1", 137, "product:10086"))
	f.Sample.At = f.Sample.At.Add(250 * time.Millisecond).In(time.FixedZone("CST", 8*3600))
	contains(t, jsonOf(t, false, f),
		`{"schema":1,"time":"2026-01-05T14:02:19Z","time_ms":1767621739250,"name":"PROD","state":"incident",`,
		`"findings":[{"id":"b1","kind":"breakdown","severity":"incident","confidence":"high","since":"2026-01-05T14:02:17Z",`,
		`"summary":"about product:10086","evidence":["about SELECT name FROM products WHERE id = '10086'"],"keys":["product:10086"],"families":["product:*"]`,
		`"queries":["SELECT name FROM products WHERE id = ?"]`, `"actions":["hold","code"]`,
		`"metrics":{"hit_rate":0.6,"hits":600,"misses":400,"fills":null,`, `"db_reads":2900,`, `"threads_connected":12,`, `"usual":{"hit_rate":0.95,`)
	lacks(t, jsonOf(t, true, f), "10086")
	contains(t, jsonOf(t, false, blind(0)), `"state":"blind","why":"about no answer"`, `"findings":[],"alerts":[],"events":[]`, `"hit_rate":null`, `"db_reads":null`)
}

func TestLinesAreSoundForAnyBytesAndNumbers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + hostile
		found := breakdown(s, 0, s)
		found.ExtraReads = rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), 1e300, 0.1}).Draw(t, "number")
		found.Hosts, found.Nodes = []triage.Host{{Name: s}}, []string{s}
		f := frame(0, found)
		f.Sample.Nodes[0].Addr, f.Sample.Nodes[0].Metrics[triage.Fills] = s, triage.Of(rapid.Float64().Draw(t, "value"))
		f.Events = []triage.Event{{Kind: triage.Opened, Finding: s, Label: s}}
		var line, plain strings.Builder
		if NewJSONLines(&line, s, false).Write(f) != nil || NewPlainLines(&plain, text.Printer{}).Write(f) != nil || !json.Valid([]byte(line.String())) {
			t.Fatalf("invalid: %q", line.String())
		}
		for _, out := range []string{line.String(), plain.String()} {
			if !utf8.ValidString(out) || strings.ContainsFunc(strings.TrimSuffix(out, "\n"), unicode.IsControl) {
				t.Fatalf("unsafe: %q", out)
			}
		}
	})
}

func TestTheManualListsEveryJSONField(t *testing.T) {
	manual, err := os.ReadFile("../../docs/alerts.md")
	check(t, err)
	for _, of := range []any{jsonLine{}, jsonFinding{}, jsonWave{}, jsonAlert{}, jsonEvent{}, jsonNode{}, jsonGap{}, post{}} {
		for field := range reflect.TypeOf(of).Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !strings.Contains(string(manual), "`"+name+"`") {
				t.Errorf("docs/alerts.md lacks the field %s", name)
			}
		}
	}
	for _, m := range allMetrics {
		if !strings.Contains(string(manual), "`"+m.Name()+"`") {
			t.Errorf("docs/alerts.md lacks the metric %s", m.Name())
		}
	}
}

func TestPlainLinesTellOnlyWhatChanged(t *testing.T) {
	found := breakdown("b1", 2, "product:7")
	frames := []triage.Frame{frame(0), frame(1), frame(2, found), frame(3, found), frame(4), frame(5), frame(6), frame(7), blind(8)}
	frames[2].Events = []triage.Event{{Kind: triage.Opened, Finding: "b1"}, {Kind: triage.StateChanged}}
	frames[4].Events = []triage.Event{{Kind: triage.Closed, Finding: "b1", Text: words(triage.Name("the end"))}}
	gap := []triage.Gap{{Sight: triage.SightSurvey, Why: words(triage.Name("SCAN")), Remedy: words(triage.Name("+scan"))}}
	frames[5].Sample.Missing, frames[7].Sample.Missing = gap, gap
	var b strings.Builder
	lines := NewPlainLines(&b, text.Printer{Zone: time.UTC})
	for _, f := range frames {
		check(t, lines.Write(f))
	}
	want := `2026-01-05 14:00:00  HEALTHY
2026-01-05 14:00:02  INCIDENT  breakdown, high confidence: about product:7 | about SELECT name FROM products WHERE id = '7' | SELECT name FROM products WHERE id = ? | cures that fit: hold, code
2026-01-05 14:00:04  HEALTHY  about the end
2026-01-05 14:00:05  HEALTHY  cannot see key families and TTLs: about SCAN | about +scan
2026-01-05 14:00:08  BLIND  about no answer
`
	if b.String() != want {
		t.Errorf("got\n%swant\n%s", b.String(), want)
	}
}

func TestTheGateNeverPassesWhatItCouldNotSee(t *testing.T) {
	change := func(edit func(*triage.Frame)) func(int) triage.Frame {
		return func(n int) triage.Frame { f := frame(n); edit(&f); return f }
	}
	during := func(from, to int, then func(int) triage.Frame) func(int) triage.Frame {
		return func(n int) triage.Frame {
			if n >= from && n < to {
				return then(n)
			}
			return frame(n)
		}
	}
	incident := func(n int) triage.Frame { return frame(n, breakdown("b1", 5, "product:7")) }
	coming := func(n int) triage.Frame { return frame(n, wave("report:*")) }
	redisOnly := change(func(f *triage.Frame) { f.Sample.Nodes = f.Sample.Nodes[:1] })
	for name, c := range map[string]struct {
		failOn triage.State
		frames func(int) triage.Frame
		want   Result
		says   string
	}{
		"healthy":           {triage.Incident, during(0, 0, nil), Passed, "Watched for 20 s: healthy 20 s\n  Hit rate: mean 95%, worst 95%\n"},
		"one bad second":    {triage.Incident, during(5, 6, incident), Failed, "FAILED: --fail-on incident was met by breakdown"},
		"worse than asked":  {triage.Warning, during(5, 9, incident), Failed, "14:00:05 breakdown, incident for 3 s: about product:7"},
		"milder than asked": {triage.Incident, coming, Passed, "PASSED"},
		"a warning":         {triage.Warning, coming, Failed, "expiry wave"},
		"no gate":           {"", incident, Passed, "DB reads: mean 2,900/s"},
		"briefly blind":     {triage.Incident, during(3, 6, blind), Passed, "blind 3 s"},
		"mostly blind":      {triage.Incident, during(3, 15, blind), CouldNotJudge, "blind for 12 s of 20 s: about no answer"},
		"blind after a fault": {triage.Incident, func(n int) triage.Frame {
			return []triage.Frame{incident(n), blind(n)}[min(n, 1)]
		}, Failed, "FAILED"},
		"suspended": {triage.Incident, during(9, 10, change(func(f *triage.Frame) { f.Sample.Span = time.Minute })), CouldNotJudge, "nothing was measured for 57 s"},
		"idle":      {triage.Incident, change(func(f *triage.Frame) { f.Verdict.Idle = true }), CouldNotJudge, "no traffic"},
		"only batch jobs": {triage.Incident, change(func(f *triage.Frame) {
			f.Sample.Nodes[0].Metrics = triage.Metrics{triage.Hits: triage.Of(0), triage.Misses: triage.Of(0)}
		}), CouldNotJudge, "no traffic"},
		"no MySQL":        {triage.Incident, redisOnly, CouldNotJudge, "give --redis and --mysql"},
		"no Redis":        {triage.Incident, change(func(f *triage.Frame) { f.Sample.Nodes = f.Sample.Nodes[1:] }), CouldNotJudge, "give --redis and --mysql"},
		"Redis is enough": {triage.Warning, redisOnly, Passed, "PASSED"},
		"one poll":        {triage.Incident, change(func(f *triage.Frame) { f.Sample.Span = 0 }), CouldNotJudge, "longer --for"},
	} {
		t.Run(name, func(t *testing.T) {
			gate := NewGate(c.failOn, time.Second)
			for n := range 20 {
				gate.Add(c.frames(n))
			}
			if got, _ := gate.Result(); got != c.want {
				t.Errorf("result %d, want %d", got, c.want)
			}
			contains(t, gate.Summary(text.Printer{Zone: time.UTC}), c.says)
		})
	}
}

func BenchmarkJSONLine(b *testing.B) {
	f, lines := frame(0), NewJSONLines(io.Discard, "PROD", false)
	for m := range triage.ProbeP50 {
		f.Sample.Nodes[0].Metrics[m], f.Sample.Nodes[1].Metrics[m] = triage.Of(1234.5678), triage.Of(0.000432)
	}
	b.ReportAllocs()
	for b.Loop() {
		check(b, lines.Write(f))
	}
}
