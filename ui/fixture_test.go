package ui

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

var noon = time.Date(2026, 1, 5, 14, 2, 31, 0, time.UTC)

func ago(seconds int) time.Time { return noon.Add(-time.Duration(seconds) * time.Second) }

// say is a sentence of the fixture's own, so that rewording another package changes no screen here.
func say(words string) triage.Msg { return triage.Msg{ID: " ", Args: []triage.Arg{triage.Name(words)}} }

const byID = "SELECT id, name, price FROM products WHERE id = ?"

// frameAt is the textbook case: a penetration from two minutes before noon, and a breakdown from 14 s before.
func frameAt(at time.Time, faulty bool) triage.Frame {
	t := at.Sub(noon).Seconds()
	wobble := 1 + 0.05*math.Sin(t/7) + 0.04*math.Sin(t*2.3)
	misses, reads, connected, running, p99 := 400*wobble, 410*wobble, 24.0, 2*wobble, 0.018*wobble
	state := triage.Healthy
	if faulty && t > -120 {
		creep := min((t+120)*16, 1300) * wobble
		misses, reads, connected, p99, state = misses+creep, reads+creep, 24+creep/80, p99+creep/20000, triage.Incident
	}
	if faulty && t >= -14 {
		misses, reads, connected, running, p99 = misses+1200, reads+1200, 143, 121, 2.1
	}
	set := func(values map[triage.Metric]float64) (all triage.Metrics) {
		for m, v := range values {
			all[m] = triage.Of(v)
		}
		return all
	}
	return triage.Frame{
		Sample: triage.Sample{At: at, Nodes: []triage.Node{
			{Source: triage.Redis, Addr: "cache1:6379", Product: "Redis 8.2.1", Status: triage.Up, Uptime: 40 * 24 * time.Hour, Policy: "allkeys-lru", Metrics: set(map[triage.Metric]float64{
				triage.Hits: 7600, triage.Misses: misses, triage.RedisOps: 8200*wobble + misses, triage.Fills: 390 * wobble, triage.Expired: 380 * wobble, triage.Evicted: 0,
				triage.Keys: 82000, triage.Memory: 310 << 20, triage.MaxMemory: 1 << 30, triage.RedisClients: 64, triage.RedisRTT: 0.0003})},
			{Source: triage.MySQL, Addr: "db1:3306/shop", Product: "MySQL 8.4.2", Status: triage.Up, Uptime: 9 * time.Hour, Metrics: set(map[triage.Metric]float64{
				triage.DBReads: reads, triage.DBWrites: 35 * wobble, triage.Connected: math.Round(connected), triage.MaxConnected: 151, triage.Running: math.Round(running),
				triage.DBRefused: 0, triage.DBSlow: 0, triage.DBRTT: 0.0006})},
			{Source: triage.Probe, Addr: "http://shop/health", Status: triage.Up, Metrics: set(map[triage.Metric]float64{
				triage.ProbeP50: 0.004, triage.ProbeP99: p99, triage.ProbeErrors: 0, triage.ProbeRequests: 300})},
		}},
		Verdict: triage.Verdict{State: state, Usual: set(map[triage.Metric]float64{
			triage.HitRate: 0.95, triage.DBReads: 410, triage.Connected: 24, triage.Running: 2, triage.ProbeP99: 0.018, triage.Misses: 400})},
	}
}

func snapshot(faulty bool, seconds int) *triage.Snapshot {
	ring := monitor.NewRing(time.Second)
	var f triage.Frame
	for i := seconds; i >= 0; i-- {
		f = frameAt(ago(i), faulty)
		ring.Add(f, f.Sample.Totals())
	}
	survey := &triage.Survey{At: ago(8), Keys: 82000, Sampled: 2000,
		Families: []triage.Family{
			{Pattern: "product:*", Type: "string", Keys: 61000, Bytes: triage.Of(210 << 20), MinTTL: 2 * time.Second, MedianTTL: 4 * time.Minute, MaxTTL: 30 * time.Minute},
			{Pattern: "session:*", Type: "hash", Keys: 19000, Bytes: triage.Of(88 << 20), MinTTL: time.Minute, MedianTTL: 12 * time.Hour, MaxTTL: 24 * time.Hour},
			{Pattern: "商品:*", Type: "string", Keys: 2000, Bytes: triage.Of(900 << 10), NoTTL: 1},
		},
		Big:     []triage.BigKey{{Key: "session:881", Bytes: 3 << 20}},
		Cohorts: []triage.Cohort{{Family: "product:*", From: ago(-240), To: ago(-243), Keys: 41000, Around: 110}},
	}
	for i := range 30 {
		survey.Minutes[i] = 2600 + 900*math.Sin(float64(i))
	}
	survey.Minutes[4] = 41000
	hosts := []triage.Host{{Name: "10.0.3.17", Count: 71}, {Name: "10.0.3.18", Count: 47}}
	s := &triage.Snapshot{Name: "PROD", Interval: time.Second, Frame: f, Totals: f.Sample.Totals(), History: ring,
		Detail: triage.Detail{
			Survey: survey,
			Hot:    []triage.HotKey{{Key: "product:10086", Share: triage.Of(0.31)}, {Key: "product:7", Share: triage.Of(0.04), Bytes: triage.Of(3400), Expires: ago(-95)}},
			Writes: &triage.Writes{Span: time.Second, Families: []triage.FamilyWrites{{Family: "product:*", Events: 390}}, Top: []triage.KeyWrites{{Key: "rate:10.0.3.17", Events: 84}}},
			Statements: &triage.Statements{List: []triage.Statement{
				{Shape: "UPDATE stock SET units = units - ? WHERE id = ?", Schema: "shop", Calls: 35, Latency: 2 * time.Millisecond},
				{Shape: byID, Schema: "shop", Calls: 2900, Rows: 1600, Latency: 41 * time.Millisecond}},
				Rest: triage.Remainder{Calls: 12, Time: 0.008}},
			Activity: &triage.Activity{Looks: 10, Shapes: []triage.ShapeActivity{{Shape: byID, Time: 112, Sightings: 1120, Connections: 118, Hosts: hosts}}},
			Processes: &triage.Processes{Hosts: hosts, Running: []triage.Pile{
				{Shape: byID, Example: "SELECT id, name, price FROM products WHERE id = 10086", Count: 118, Oldest: 14 * time.Second, State: "executing", Hosts: hosts}}},
			SlowRedis: []triage.SlowCommand{{At: ago(70), Node: "cache1:6379", Command: "HGETALL", Key: "cart:881", Took: 38 * time.Millisecond}},
			SlowSQL:   []triage.SlowQuery{{At: ago(3), SQL: "SELECT id, name, price FROM products WHERE id = 10086", Host: "10.0.3.17", Took: 11 * time.Second}},
		},
		Events: []triage.Event{{At: ago(200), Kind: triage.Marked, Label: "deploy", Text: say("mark: deploy")}},
		Past: []triage.Episode{{End: ago(39100), Finding: triage.Finding{ID: "a1", Kind: triage.Avalanche, Cause: triage.MassExpiry, Confidence: triage.High, HasImpact: true,
			Since: ago(39148), Summary: say("Many product:* keys expired together at 03:10:03.")}}},
	}
	calm := frameAt(ago(300), false)
	s.Laps = []triage.Lap{
		{From: ago(300), To: ago(200), Mean: calm.Sample.Totals(), Max: calm.Sample.Totals()},
		{Label: "deploy", From: ago(200), To: noon, Mean: s.Totals, Max: s.Totals, Findings: []triage.Kind{triage.Breakdown}},
	}
	if !faulty {
		return s
	}
	s.Events = append(s.Events,
		triage.Event{At: ago(117), Kind: triage.Opened, Text: say("penetration began")},
		triage.Event{At: ago(14), Kind: triage.Opened, Text: say("breakdown began: product:10086")})
	s.Detail.Misses = &triage.KeyMisses{Span: 500 * time.Millisecond,
		Families: []triage.FamilyMisses{{Family: "product:*", Misses: 1400, Filled: 95}, {Family: "banner:*", Misses: 30}},
		Top: []triage.MissedKey{
			{Key: "product:10086", Misses: 16800, Recent: 600, First: ago(14), Loss: triage.LostToExpiry},
			{Key: "product:42", Misses: 12, Recent: 12, First: ago(1), Filled: ago(1).Add(80 * time.Millisecond)}}}
	v := &s.Frame.Verdict
	v.Shapes = triage.Shapes{HitRate: triage.SlowDecline, DBReads: triage.BroadClimb}
	v.Watched = []triage.WatchedKey{{Key: "product:10086", Stampedes: 1, Last: ago(14), Rebuilders: 118, Missing: true}, {Key: "product:42", Stampedes: 3, Last: ago(40), Rebuilders: 12, Expires: ago(-20)}}
	v.Findings = []triage.Finding{{
		ID: "b1", Kind: triage.Breakdown, Variant: triage.Starved, Confidence: triage.High, Since: ago(14), HasImpact: true,
		Summary:  say("product:10086 expired at 14:02:17 and is still missing; 118 requests are rebuilding it."),
		Evidence: []triage.Msg{say("DB reads 410 to 2,900/s"), say("118 identical reads running"), say("a rebuild takes over 14 s")},
		Table: []triage.Check{
			{Question: triage.M("sign.identical"), Seen: say("118, the oldest 14 s"), Support: triage.For},
			{Question: triage.M("sign.key-missing"), Seen: say("product:10086"), Support: triage.For},
			{Question: triage.M("sign.spike.not"), Support: triage.Against},
			{Question: triage.M("reason.unknown", triage.Sub(triage.M("sign.misses-match")))},
			{Question: triage.M("sign.locked.not"), Support: triage.For}},
		Keys: []string{"product:10086"}, Families: []string{"product:*"}, Hosts: hosts,
		Queries: []triage.Query{{Shape: byID, Example: "SELECT id, name, price FROM products WHERE id = 10086", Running: 118, Oldest: 14 * time.Second}},
		Actions: []triage.Action{triage.Warm, triage.Kill, triage.Hold, triage.Code},
	}, {
		ID: "p1", Kind: triage.Penetration, Variant: triage.RandomIDs, Confidence: triage.Medium, Since: ago(117), HasImpact: true,
		Summary: say("Cache misses read products at 1,300/s and find no row."), IDs: []string{"99999"},
		Actions: []triage.Action{triage.Bloom, triage.Shed, triage.Code},
	}}
	return s
}

func learning() *triage.Snapshot {
	s := snapshot(false, 6)
	s.Events, s.Past, s.Laps, s.Detail = nil, nil, nil, triage.Detail{}
	s.Frame.Verdict = triage.Verdict{State: triage.Learning}
	s.Frame.Sample.Missing = []triage.Gap{
		{Evidence: triage.EvidenceProcesslist, Why: say("user mon cannot see other sessions"), Remedy: say("GRANT PROCESS ON *.* TO 'mon'@'%'")},
		{Evidence: triage.EvidenceKeyWrites, Partial: true, Why: say("sampled, since Redis takes 90,000 writes a second")},
	}
	return s
}

func cluster(nodes int) *triage.Snapshot {
	s := snapshot(false, 60)
	sample := &s.Frame.Sample
	all := slices.Clone(sample.Nodes[1:])
	for i := range nodes {
		n := sample.Nodes[0]
		n.Addr, n.Replica, n.Shard = fmt.Sprintf("10.0.1.%d:6379", i+1), i%2 == 1, fmt.Sprintf("%d-%d", i/2*655, i/2*655+654)
		if i == 6 {
			n.Status, n.Metrics, n.Problem = triage.Down, triage.Metrics{}, say("connection refused")
		}
		all = append(all, n)
	}
	sample.Nodes = all
	return s
}

// world stands in for the loop, the cures, the replay, the demo and the terminal, and notes what is asked of them.
type world struct {
	calls    []string
	requests []triage.Request
	runs     []triage.Run
	playback triage.Playback
	amend    func(*triage.Plan)
	sent     string
	stalled  bool
}

func (w *world) note(format string, args ...any) {
	w.calls = append(w.calls, fmt.Sprintf(format, args...))
}

func (w *world) Mark(label string) { w.note("mark %s", label) }
func (w *world) Dismiss(id string, dismissed bool) {
	w.note("dismiss %s %v", id, dismissed)
}

func (w *world) Relearn()               { w.note("relearn") }
func (w *world) Acknowledge()           { w.note("acknowledge") }
func (w *world) SampleCommands(on bool) { w.note("sample %v", on) }

func (w *world) Capture(context.Context) (triage.Capture, error) {
	w.note("capture")
	return triage.Capture{At: noon, Span: 2 * time.Second, Commands: 16000, Keys: []triage.CapturedKey{{Key: "product:777", Reads: 5000}}}, nil
}

func (w *world) Playback() triage.Playback { return w.playback }
func (w *world) Pause(paused bool)         { w.note("pause %v", paused) }
func (w *world) SetSpeed(times float64)    { w.note("speed %v", times) }
func (w *world) Seek(to time.Time)         { w.note("seek %v", to.Sub(w.playback.At)) }
func (w *world) SeekIncident(forward bool) { w.note("incident %v", forward) }

func (w *world) Scenarios() []triage.Scenario {
	return []triage.Scenario{{Name: "flush", Title: say("someone flushes the cache")}, {Name: "redis-down", Title: say("Redis dies")}}
}
func (w *world) Play(name string)   { w.note("play %q", name) }
func (w *world) Tour()              { w.note("tour") }
func (w *world) Status() triage.Msg { return say("in 12 s: Redis dies") }

func (w *world) Actions() []triage.Offer {
	offer := func(a triage.Action, label string, helps triage.Helps) triage.Offer {
		return triage.Offer{Action: a, Key: map[bool]string{true: "x", false: string(a[:1])}[a == triage.Kill], Label: say(label), Help: say("What " + string(a) + " does."), Helps: helps}
	}
	shed := offer(triage.Shed, "shed load", triage.HelpsIfAppReads)
	shed.Unavailable = say("No degrade flag is configured.")
	return []triage.Offer{
		offer(triage.Warm, "warm it", triage.HelpsNow), offer(triage.Kill, "kill the pile-up", triage.HelpsNow),
		offer(triage.Hold, "hold it", triage.HelpsNextTime), offer(triage.Jitter, "spread expiry", triage.HelpsNextTime),
		offer(triage.Null, "null markers", triage.HelpsIfAppReads), offer(triage.Bloom, "bloom filter", triage.HelpsIfAppReads), shed,
		offer(triage.Code, "code", triage.HelpsAfterDeploy), offer(triage.Undo, "undo", triage.HelpsNow),
	}
}

func (w *world) Offers(f triage.Finding) []triage.Offer {
	return slices.DeleteFunc(w.Actions(), func(o triage.Offer) bool { return !slices.Contains(f.Actions, o.Action) })
}

func (w *world) Plan(_ context.Context, r triage.Request) (triage.Plan, error) {
	w.requests = append(w.requests, r)
	p := triage.Plan{ID: fmt.Sprint("plan", len(w.requests)), Action: r.Action, Helps: triage.HelpsNow, Title: say("Warm product:10086"),
		Server: say("PROD: redis cache1:6379, mysql db1:3306/shop"), Steps: []triage.Msg{say("Reads 1 row on the primary and fills 1 key, if it is still missing.")},
		Commands: []triage.Msg{say("SET product:10086 <value> NX EX 1874")}, Risks: []triage.Msg{say("One more read on MySQL.")}, WayBack: say("Undo deletes the key, if it is unchanged."),
		Fields: []triage.Field{{Name: "keys", Label: say("Keys"), Value: "product:10086"}, {Name: "encoding", Label: say("Encoding"), Value: "json", Choices: []string{"json", "hash", "string"}}}}
	if r.Action == triage.Code {
		p.Title, p.Steps, p.Fields = say("A rebuild lock, in Go"), nil, []triage.Field{{Name: "lang", Label: say("Language"), Value: "go", Choices: []string{"go", "java"}}}
		p.Source = "// Load rebuilds a key once.\nfunc Load() {\n" + strings.Repeat("\tstep()\n", 60) + "}\n"
	}
	for _, edit := range r.Fields {
		if edit.Value == "bad" {
			return triage.Plan{}, errors.New("that is no key")
		}
		p.Fields[slices.IndexFunc(p.Fields, func(f triage.Field) bool { return f.Name == edit.Name })].Value = edit.Value
	}
	if w.amend != nil {
		w.amend(&p)
	}
	return p, nil
}
func (w *world) Apply(id string) error { w.note("apply %s", id); return nil }
func (w *world) Stop()                 { w.note("stop") }
func (w *world) Runs() []triage.Run    { return w.runs }

func (w *world) Show(*grid.Grid)      {}
func (w *world) Send(sequence string) { w.sent += sequence }
func (w *world) Repaint()             {}
func (w *world) Behind() bool         { return w.stalled }
func (w *world) Suspend()             { w.note("suspend") }

func theme(name string) themes.Theme {
	t, err := themes.Choose(name, func(key string) string { return map[string]string{"LANG": "C.UTF-8", "TERM": "xterm-256color"}[key] })
	if err != nil {
		panic(err)
	}
	return t
}

// rig drives a model on a clock of its own.
type rig struct {
	*model
	world  *world
	clock  time.Time
	timers []timer
}

type timer struct {
	at  time.Time
	msg tea.Msg
}

func newRig(s *triage.Snapshot, w, h int, amend ...func(*Options, *world)) *rig {
	r := &rig{world: &world{playback: triage.Playback{From: ago(300), At: noon, To: ago(-300), Speed: 1}}, clock: noon}
	o := Options{Printer: text.Printer{Zone: time.UTC}, Theme: theme("dark"), Controls: r.world, Curer: r.world}
	for _, f := range amend {
		f(&o, r.world)
	}
	r.model = newModel(context.Background(), o, r.world)
	r.now = func() time.Time { return r.clock }
	r.after = func(d time.Duration, msg tea.Msg) tea.Cmd {
		r.timers = append(r.timers, timer{r.clock.Add(d), msg})
		return nil
	}
	r.send(tea.WindowSizeMsg{Width: w, Height: h})
	if s != nil {
		r.send(s)
	}
	return r
}

func inChinese(o *Options, _ *world) { o.Printer.Lang = text.Chinese }
func inASCII(o *Options, _ *world)   { o.Theme = theme("ascii") }
func asReplay(o *Options, w *world)  { o.Player = w }
func asDemo(o *Options, w *world)    { o.Stage = w }

func (r *rig) send(msg tea.Msg) {
	switch msg := msg.(type) {
	case nil:
	case tea.QuitMsg:
		r.world.note("quit")
	case tea.BatchMsg:
		for _, cmd := range msg {
			r.send(cmd())
		}
	default:
		_, cmd := r.Update(msg)
		if r.View(); cmd != nil {
			r.send(cmd())
		}
	}
}

func (r *rig) wait(d time.Duration) {
	r.clock = r.clock.Add(d)
	timers := r.timers
	r.timers = nil
	for _, t := range timers {
		if t.at.After(r.clock) {
			r.timers = append(r.timers, t)
		} else {
			r.send(t.msg)
		}
	}
}

func keyMsg(name string) tea.KeyMsg {
	for t := tea.KeyType(-100); t < 128; t++ {
		if t != tea.KeyRunes && t.String() == name {
			return tea.KeyMsg{Type: t, Runes: map[bool][]rune{true: {' '}}[name == " "]}
		}
	}
	rest, alt := strings.CutPrefix(name, "alt+")
	rest, paste := strings.CutPrefix(rest, "paste:")
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(rest), Alt: alt, Paste: paste}
}

// keys presses each key at once; "..." lets a second pass, with the snapshots still coming.
func (r *rig) keys(names ...string) *rig {
	for _, name := range names {
		if name == "..." {
			r.received = r.received.Add(time.Second)
			r.wait(time.Second)
		} else {
			r.send(keyMsg(name))
		}
	}
	return r
}

func (r *rig) screen() string { return trimmed(r.draw()) }

func trimmed(g *grid.Grid) string {
	var b strings.Builder
	for row := range strings.Lines(g.String()) {
		b.WriteString(strings.TrimRight(row, " \n") + "\n")
	}
	return b.String()
}
