package export

import (
	"encoding/json"
	"io"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/testbed/exporttest"
	"github.com/cachetriage/cachetriage/internal/testbed/manual"
)

func jsonOf(t *testing.T, redact bool, f triage.Frame) string {
	t.Helper()
	var b strings.Builder
	exporttest.Check(t, NewJSONLines(&b, "PROD", redact).Write(f))
	return b.String()
}

func TestTheJSONLineKeepsItsContract(t *testing.T) {
	f := exporttest.Frame(139, exporttest.Breakdown("b1", 137, "product:10086"))
	f.Sample.At = f.Sample.At.Add(250 * time.Millisecond).In(time.FixedZone("CST", 8*3600))
	exporttest.Contains(t, jsonOf(t, false, f),
		`{"schema":1,"time":"2026-01-05T14:02:19Z","time_ms":1767621739250,"name":"PROD","state":"incident",`,
		`"findings":[{"id":"b1","kind":"breakdown","severity":"incident","confidence":"high","since":"2026-01-05T14:02:17Z",`,
		`"summary":"about product:10086","evidence":["about SELECT name FROM products WHERE id = '10086'"],"keys":["product:10086"],"families":["product:*"]`,
		`"queries":["SELECT name FROM products WHERE id = ?"]`, `"actions":["hold","code"]`,
		`"metrics":{"hit_rate":0.6,"hits":600,"misses":400,"fills":null,`, `"db_reads":2900,`, `"threads_connected":12,`, `"usual":{"hit_rate":0.95,`)
	exporttest.Lacks(t, jsonOf(t, true, f), "10086")
	exporttest.Contains(t, jsonOf(t, false, exporttest.Blind(0)), `"state":"blind","why":"about no answer"`, `"findings":[],"alerts":[],"events":[]`, `"hit_rate":null`, `"db_reads":null`)
}

func TestTheJSONLineHasSampledCommandsWithNullForTheUnknown(t *testing.T) {
	f := exporttest.Frame(0)
	exporttest.Lacks(t, jsonOf(t, false, f), `"commands"`)
	at := f.Sample.At
	f.Sample.Detail = &triage.Detail{Commands: &triage.Commands{Span: 2 * time.Second, Heard: time.Second, Window: time.Minute,
		Hot: []triage.ReadKey{{Key: "product:10086", Reads: 300, Checked: at, Expires: at, Rebuild: time.Second / 2}, {Key: "product:7", Reads: 2}},
		Families: []triage.FamilyCommands{
			{Family: "product:*", Role: triage.RoleCache, Reads: 400, Writes: 5, Fills: triage.Of(4), HitRate: triage.Of(0.99), Unfilled: triage.Of(6)},
			{Family: "banner:*", Reads: 1}},
		Removals: []triage.Removal{{At: at, Command: "FLUSHDB", Client: "10.0.3.40:51122"}},
	}}
	exporttest.Contains(t, jsonOf(t, false, f), `"commands":{"heard":0.5,"window_seconds":60,`,
		`{"key":"product:10086","reads":300,"exists":true,"expires":"2026-01-05T14:00:00Z","rebuild_seconds":0.5}`,
		`{"key":"product:7","reads":2,"exists":null,"expires":null,"rebuild_seconds":null}`,
		`{"family":"product:*","role":"cache","reads":400,"writes":5,"fills":4,"hit_rate":0.99,"lone_reads":3,"lone_writes":null}`,
		`{"family":"banner:*","role":null,`,
		`"stampedes":[],"removals":[{"time":"2026-01-05T14:00:00Z","command":"FLUSHDB","client":"10.0.3.40:51122"}]`)
	exporttest.Lacks(t, jsonOf(t, true, f), "10086")
}

func TestLinesAreSoundForAnyBytesAndNumbers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + exporttest.Hostile
		found := exporttest.Breakdown(s, 0, s)
		found.ExtraReads = rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), 1e300, 0.1}).Draw(t, "number")
		found.Hosts, found.Nodes = []triage.Host{{Name: s}}, []string{s}
		f := exporttest.Frame(0, found)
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
	page := manual.Reference(t, "json.md")
	for _, of := range []any{jsonLine{}, jsonFinding{}, jsonWave{}, jsonEntry{}, jsonSuspect{}, jsonAlert{}, EventJSON{}, jsonNode{}, jsonGap{}, jsonDatabaseTime{}, jsonStatement{}, jsonPile{}, jsonWriteErrors{}, jsonPages{}, post{},
		AdviceJSON{}, jsonItem{}, jsonCommands{}, jsonReadKey{}, jsonFamily{}, jsonStampede{}, jsonRemoval{}} {
		for field := range reflect.TypeOf(of).Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !strings.Contains(page, "`"+name+"`") {
				t.Errorf("json.md lacks the field %s", name)
			}
		}
	}
}

func TestPlainLinesTellOnlyWhatChanged(t *testing.T) {
	found := exporttest.Breakdown("b1", 2, "product:7")
	frames := []triage.Frame{exporttest.Frame(0), exporttest.Frame(1), exporttest.Frame(2, found), exporttest.Frame(3, found), exporttest.Frame(4), exporttest.Frame(5), exporttest.Frame(6), exporttest.Frame(7), exporttest.Blind(8)}
	frames[2].Events = []triage.Event{{Kind: triage.Opened, Finding: "b1"}, {Kind: triage.StateChanged}}
	frames[4].Events = []triage.Event{{Kind: triage.Closed, Finding: "b1", Text: exporttest.Words(triage.Name("the end"))}}
	gap := []triage.Gap{{Evidence: triage.EvidenceSurvey, Why: exporttest.Words(triage.Name("SCAN")), Remedy: exporttest.Words(triage.Name("+scan"))}}
	frames[5].Sample.Missing, frames[7].Sample.Missing = gap, gap
	var b strings.Builder
	lines := NewPlainLines(&b, text.Printer{Zone: time.UTC})
	for _, f := range frames {
		exporttest.Check(t, lines.Write(f))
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
		return func(n int) triage.Frame { f := exporttest.Frame(n); edit(&f); return f }
	}
	during := func(from, to int, then func(int) triage.Frame) func(int) triage.Frame {
		return func(n int) triage.Frame {
			if n >= from && n < to {
				return then(n)
			}
			return exporttest.Frame(n)
		}
	}
	incident := func(n int) triage.Frame { return exporttest.Frame(n, exporttest.Breakdown("b1", 5, "product:7")) }
	coming := func(n int) triage.Frame { return exporttest.Frame(n, exporttest.Wave("report:*")) }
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
		"briefly blind":     {triage.Incident, during(3, 6, exporttest.Blind), Passed, "blind 3 s"},
		"mostly blind":      {triage.Incident, during(3, 15, exporttest.Blind), CouldNotJudge, "blind for 12 s of 20 s: about no answer"},
		"blind after a fault": {triage.Incident, func(n int) triage.Frame {
			return []triage.Frame{incident(n), exporttest.Blind(n)}[min(n, 1)]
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
			exporttest.Contains(t, gate.Summary(text.Printer{Zone: time.UTC}), c.says)
		})
	}
}

func TestTheSummaryOfARunTellsWhatIsOverInThePast(t *testing.T) {
	f := exporttest.Breakdown("b1", 0, "product:7")
	f.Summary = triage.M("breakdown.absent", triage.Key("product:7"), triage.Sub(triage.M("breakdown.crowd", triage.Count(9))))
	gate := NewGate("", time.Second)
	gate.Add(exporttest.Frame(0, f))
	exporttest.Contains(t, gate.Summary(text.Printer{}), "product:7 is missing; 9 requests are")
	gate.Add(exporttest.Frame(1))
	exporttest.Contains(t, gate.Summary(text.Printer{}), "product:7 was missing; 9 requests were")
}

func BenchmarkJSONLine(b *testing.B) {
	f, lines := exporttest.Frame(0), NewJSONLines(io.Discard, "PROD", false)
	for m := range triage.ProbeP50 {
		f.Sample.Nodes[0].Metrics[m], f.Sample.Nodes[1].Metrics[m] = triage.Of(1234.5678), triage.Of(0.000432)
	}
	b.ReportAllocs()
	for b.Loop() {
		exporttest.Check(b, lines.Write(f))
	}
}

func TestABlindLineIsNotRepeatedForEachKindOfEvidence(t *testing.T) {
	var b strings.Builder
	lines := NewPlainLines(&b, text.Printer{})
	blind, seeing := exporttest.Blind(0), exporttest.Frame(1)
	blind.Sample.Missing = []triage.Gap{{Evidence: triage.EvidenceRedis, Why: triage.M("gap.node", triage.Name("cache2:6379"), triage.Name("denied"))}}
	seeing.Sample.Missing = blind.Sample.Missing
	exporttest.Check(t, lines.Write(blind))
	exporttest.Lacks(t, b.String(), "cache2")
	exporttest.Check(t, lines.Write(seeing))
	exporttest.Contains(t, b.String(), "cache2")
}
