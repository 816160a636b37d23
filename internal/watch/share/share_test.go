package share

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

func TestMain(m *testing.M) { bedtest.Main(m) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

const interval = 100 * time.Millisecond

var shop = Stack{Name: "Shop 1", Servers: []string{"redis cache1:6379"}}

// collector is a monitor of a real Redis, behind a hub.
type collector struct {
	*Hub
	loop *monitor.Monitor
	dir  string
}

func newCollector(t *testing.T, hello Hello, past ...triage.Frame) collector {
	t.Helper()
	hello.Stack, hello.Interval = shop, interval
	c := collector{NewHub(hello, nil), nil, t.TempDir()}
	c.loop = monitor.New(monitor.Options{Name: shop.Name, Interval: interval, Redis: []*conn.Redis{must(conn.ParseRedis(bedtest.Redis(t).URL()))}})
	if err := c.Listen(c.dir, ""); err != nil {
		t.Fatal(err)
	}
	c.Serve(c.loop, &footprint.Ledger{})
	for _, f := range past {
		c.loop.Preload(f)
	}
	var running sync.WaitGroup
	running.Go(func() { _ = c.loop.Run(t.Context()) })
	t.Cleanup(func() { running.Wait(); c.Close() })
	return c
}

func (c collector) mark(label string) {
	_ = c.loop.Obey(triage.Order{Kind: triage.Marked, Label: label}) // which refuses only an unknown kind
}

func (c collector) dial(t *testing.T) *Link {
	t.Helper()
	l := must(Dial(c.Path()))
	t.Cleanup(l.Close)
	return l
}

// watchUntil returns the first view that holds. A link can be watched once.
func watchUntil(t *testing.T, l *Link, what string, holds func(triage.Snapshot, Presence) bool) (seen triage.Snapshot) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), bedtest.Patience)
	defer cancel()
	l.Watch(ctx, monitor.NewTimeline(l.Stack.Name, l.Interval), func(v View) {
		if s := v.Timeline.Snapshot(); ctx.Err() == nil && holds(s, v.Presence) {
			seen = s
			cancel()
		}
	})
	if seen.History == nil {
		t.Fatalf("waited in vain for %s", what)
	}
	return seen
}

func atOnce(triage.Snapshot, Presence) bool { return true }

// day has a mark, and then a breakdown of this key.
func day(key string) (frames []triage.Frame) {
	const step = 10 * time.Second
	for at := time.Now().Add(-23 * time.Hour); time.Since(at) > time.Minute; at = at.Add(step) {
		node := triage.Node{Source: triage.Redis, Addr: "cache1:6379", Status: triage.Up}
		node.Metrics[triage.Hits] = triage.Of(float64(len(frames) % 977))
		frames = append(frames, triage.Frame{Sample: triage.Sample{At: at.Round(0), Span: step, Nodes: []triage.Node{node}}, Verdict: triage.Verdict{State: triage.Healthy}})
	}
	frames[10].Events = []triage.Event{{At: frames[10].Sample.At, Kind: triage.Marked, Label: "deploy", By: "ana"}}
	frames[20].Verdict.Findings = []triage.Finding{{ID: "f1", Kind: triage.Breakdown, Keys: []string{key}}}
	frames[20].Events = []triage.Event{{At: frames[20].Sample.At, Kind: triage.Opened, Finding: "f1", Text: triage.M("timeline.mark", triage.Key(key))}}
	return frames
}

func TestTheFirstFrameHasTheDay(t *testing.T) {
	t.Parallel()
	past := day("product:10086")
	c := newCollector(t, Hello{}, past...)
	got := watchUntil(t, c.dial(t), "a frame", atOnce)
	want := c.loop.Snapshot()

	// The collector polls on, so both ends of its day may have moved since the viewer's frame.
	from, to := past[len(past)/4].Sample.At, past[3*len(past)/4].Sample.At
	if a, b := got.History.Series(triage.Hits, from, to, 500), want.History.Series(triage.Hits, from, to, 500); !reflect.DeepEqual(a, b) || !a[250].Max.OK {
		t.Errorf("the charts differ: %v, and at the collector %v", a[250], b[250])
	}
	if time.Since(got.Frame.Sample.At) > bedtest.Patience || got.Name != shop.Name {
		t.Errorf("the frame of %q is of %v, and not a live one", got.Name, got.Frame.Sample.At)
	}
	if len(got.Past) != 1 || got.Past[0].Finding.Keys[0] != "product:10086" || got.Events[0].By != "ana" {
		t.Errorf("past findings %+v, events %+v", got.Past, got.Events)
	}
	if len(got.Laps) != 1 || got.Laps[0].Label != "deploy" || got.Laps[0].Max[triage.Hits] != triage.Of(976) {
		t.Errorf("laps %+v", got.Laps)
	}
}

func TestAViewerGetsABackfillWithoutLosingItsCollector(t *testing.T) {
	t.Parallel()
	past, earlier := day("product:10086"), monitor.NewTimeline(shop.Name, interval)
	for _, f := range past {
		earlier.Add(f)
	}
	c := newCollector(t, Hello{})
	backfill := sync.OnceFunc(func() { c.mark("live"); c.loop.Backfill(earlier) })
	got := watchUntil(t, c.dial(t), "the day", func(s triage.Snapshot, _ Presence) bool {
		backfill()
		if s.Frame.Sample.At.IsZero() {
			t.Error("a view came without a frame")
		}
		return len(s.Past) > 0
	})
	marks := slices.DeleteFunc(slices.Clone(got.Events), func(e triage.Event) bool { return e.Kind != triage.Marked })
	if begins, _ := got.History.Span(); !begins.Equal(past[0].Sample.At) || len(marks) != 2 {
		t.Errorf("the charts begin at %v, and the marks are %+v", begins, marks)
	}
}

func TestEntriesOnTheSameServersAreToldApart(t *testing.T) {
	t.Parallel()
	folders := Folders{Own: t.TempDir()}
	entry := func(name string) Stack { return Stack{Name: name, Servers: shop.Servers, Listed: true} }
	for _, name := range []string{"blog", "shop"} {
		hub := NewHub(Hello{Stack: entry(name)}, nil)
		t.Cleanup(hub.Close)
		if err := hub.Listen(folders.Own, ""); err != nil {
			t.Fatal(err)
		}
		release, taken := folders.Turn(entry(name))
		t.Cleanup(release)
		if !taken {
			t.Errorf("%s may not post", name)
		}
	}
	for _, c := range []struct {
		seeker Stack
		want   string
	}{
		{entry("SHOP"), "shop"}, {entry("wiki"), ""},
		{Stack{Name: "shop", Servers: shop.Servers}, "shop"}, {Stack{Name: "PROD", Servers: shop.Servers}, "blog shop"},
	} {
		var names []string
		for _, socket := range folders.Of(c.seeker, "") {
			names = append(names, socket.Link.Stack.Name)
			socket.Link.Close()
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%+v found %q, want %q", c.seeker, got, c.want)
		}
	}
}

func TestSocketsAreGreetedAtOnce(t *testing.T) {
	t.Parallel()
	// Neither answers until both have been dialled.
	folders := Folders{Own: t.TempDir()}
	var dialled sync.WaitGroup
	dialled.Add(2)
	for _, name := range []string{"blog", "shop"} {
		l := must(listen(folders.Own, Hello{Stack: Stack{Name: name}}, must(accessFor(""))))
		t.Cleanup(l.close)
		go func() {
			viewer := must(l.Accept())
			dialled.Done()
			dialled.Wait()
			_, _ = viewer.Write(append([]byte(signature), must(encode(Hello{Protocol: protocol}))...))
			_ = viewer.Close()
		}()
	}
	for _, socket := range folders.All() {
		if socket.Err != nil {
			t.Fatal(socket.Err)
		}
		socket.Link.Close()
	}
}

func TestAnOrderShowsOnceAndUnderTheKernelsName(t *testing.T) {
	t.Parallel()
	c := newCollector(t, Hello{}, day("product:1")...)
	var marked time.Time
	give := sync.OnceFunc(func() {
		l := c.dial(t)
		if err := errors.Join(l.Order(triage.Order{Kind: triage.Acknowledged}), l.Order(triage.Order{Kind: triage.Marked, Label: "run 2", By: "the boss"})); err != nil {
			t.Error(err)
		}
		if refusal, _ := errors.AsType[triage.Refusal](l.Order(triage.Order{Kind: "of a later release"})); refusal.Why.ID != "team.unknown" {
			t.Errorf("an unknown order gave %v", refusal)
		}
		marked = time.Now()
	})
	got := watchUntil(t, c.dial(t), "the frames after the mark", func(s triage.Snapshot, _ Presence) bool {
		give()
		return s.Frame.Sample.At.After(marked.Add(2 * interval))
	})
	marks := slices.DeleteFunc(slices.Clone(got.Events), func(e triage.Event) bool { return e.Label != "run 2" })
	if len(marks) != 1 || marks[0].By != nameOf(os.Geteuid(), "") || !got.Past[0].Acknowledged {
		t.Errorf("marks %+v, acknowledged %t", marks, got.Past[0].Acknowledged)
	}
}

func TestNoKeyPassesARedactingCollector(t *testing.T) {
	t.Parallel()
	c := newCollector(t, Hello{Redacted: true}, day("product:7654321")...)
	run := triage.Run{ID: "r", Action: triage.Warm, Outcome: triage.Applying, Text: triage.M("timeline.mark", triage.Key("product:7654321"))}
	c.Seat("ana").Report(Progress{Runs: []triage.Run{run}, Events: []triage.Event{{Kind: triage.Cured, Text: run.Text}}})
	var presence Presence
	got := watchUntil(t, c.dial(t), "the cure", func(_ triage.Snapshot, r Presence) bool { presence = r; return len(r.Runs) == 1 })
	if all := fmt.Sprint(got.Events, got.Past, presence); strings.Contains(all, "7654321") || !strings.Contains(all, "product:") {
		t.Errorf("a viewer was sent %s", all)
	}
}

func TestAGuestIsNotSentLogins(t *testing.T) {
	const login = "session:9f86d081884c7d659a2feaa0c55ad015"
	frame := triage.Frame{
		Sample:  triage.Sample{Detail: &triage.Detail{Writes: &triage.Writes{Top: []triage.KeyWrites{{Key: login, Events: 9}}}}},
		Verdict: triage.Verdict{Findings: []triage.Finding{{Keys: []string{"product:10086"}}}},
	}
	for guest, want := range map[bool]bool{false: true, true: false} {
		sent := string(encodeUpdate(newRedactor(false, guest, nil), monitor.Update{Frame: &frame}))
		if strings.Contains(sent, login) != want || !strings.Contains(sent, "product:10086") {
			t.Errorf("guest %t: sent %q", guest, sent)
		}
	}
}

func TestAGuestCannotReachTheServers(t *testing.T) {
	h := NewHub(Hello{}, nil)
	h.Serve(monitor.New(monitor.Options{}), &footprint.Ledger{})
	guest := newClient(h, nil, os.Geteuid()+1)
	for _, r := range []request{{Sample: new(true)}, {Capture: true}} {
		if why := triage.WhyFailed(guest.obey(r, &reply{}), "team.failed"); why.ID != "team.owner-only" {
			t.Errorf("%+v gave %v", r, why)
		}
	}
}

func TestOneCureAtATime(t *testing.T) {
	t.Parallel()
	c := newCollector(t, Hello{})
	claim := func(id string, action triage.Action, subjects ...uint64) Claim {
		return Claim{triage.Run{ID: id, Action: action, Outcome: triage.Applying}, subjects}
	}
	first, second := c.dial(t), c.dial(t)
	if err := first.Claim(claim("a", triage.Warm, 1, 2)); err != nil {
		t.Fatal(err)
	}
	for _, seat := range []Seat{second, c.Seat("ana")} {
		refusal, _ := errors.AsType[triage.Refusal](seat.Claim(claim("b", triage.Warm, 2, 3)))
		if said := (text.Printer{}).Msg(refusal.Why); !strings.HasPrefix(said, nameOf(os.Geteuid(), "")+" began the same warm at ") {
			t.Errorf("the same cure was answered with %q", said)
		}
	}
	if err := errors.Join(second.Claim(claim("c", triage.Warm, 3)), second.Claim(claim("d", triage.Hold, 1))); err != nil {
		t.Errorf("another key or another cure was refused: %v", err)
	}
	first.Close()
	bedtest.Eventually(t, "the claim to end with its process", func() bool { return second.Claim(claim("e", triage.Warm, 1)) == nil })
	if run := c.Presence().Runs[0]; run.ID != "a" || run.Outcome != triage.CannotTell {
		t.Errorf("the abandoned cure is %+v", run)
	}
}

func TestOnlyWhoCuresCanHideTraffic(t *testing.T) {
	t.Parallel()
	h, ledger := NewHub(Hello{}, nil), &footprint.Ledger{}
	h.Serve(monitor.New(monitor.Options{}), ledger)
	seat, load := h.Seat("ana"), &footprint.Load{Nodes: map[string]footprint.Counts{"localhost:1": {triage.Misses: 5, triage.NumMetrics: 1}}}
	seat.Report(Progress{Load: load})
	if got := ledger.Take(); got != nil {
		t.Errorf("without a cure, %v was left out", got)
	}
	seat.Report(Progress{Load: load, Runs: []triage.Run{{ID: "a"}}})
	if got := ledger.Take(); got == nil || !reflect.DeepEqual(got.Nodes, map[string]footprint.Counts{"127.0.0.1:1": {triage.Misses: 5}}) {
		t.Errorf("with a cure, %v was left out", got)
	}
}

func TestFrozenAndBrokenViewersAreDropped(t *testing.T) {
	t.Parallel()
	c := newCollector(t, Hello{}, day("product:1")...)
	clients := func() int {
		c.mu.Lock()
		defer c.mu.Unlock()
		return len(c.clients)
	}
	raw := func(says []byte) net.Conn {
		viewer := must(atAddress(c.Path(), func(address string) (net.Conn, error) { return net.Dial("unix", address) }))
		t.Cleanup(func() { _ = viewer.Close() })
		must(viewer.Write(says))
		return viewer
	}
	for _, says := range [][]byte{[]byte("GET / HTTP/1.1\r\n\r\n"), {0, 0, 0, 2, 0xff, 0xff}, binary.BigEndian.AppendUint32(nil, maxRequest+1)} {
		viewer := raw(says)
		bedtest.Await(t, "the collector to hang up", func() { _, _ = io.Copy(io.Discard, viewer) })
	}

	raw(must(encode(request{Watch: true}))) // and never reads
	bedtest.Eventually(t, "the frozen viewer to attach", func() bool { return len(c.Presence().Viewers) == 1 })
	watchUntil(t, c.dial(t), "the frozen viewer to be dropped, and this one kept", func(triage.Snapshot, Presence) bool {
		c.mark("one more") // which comes back as the next change
		return clients() == 1
	})
}

func TestAViewerShowsNoFrameThatComesLate(t *testing.T) {
	const skew = time.Hour
	v := View{Timeline: monitor.NewTimeline("", interval)}
	come := func(age time.Duration) error {
		return v.take(serverMessage{Frame: must(record.MarshalFrame(triage.Frame{Sample: triage.Sample{At: time.Now().Add(-skew - age)}}))})
	}
	if err := errors.Join(come(time.Minute), come(0), come(time.Second)); err != nil {
		t.Errorf("a slow start, or another machine's clock: %v", err)
	}
	if err := come(time.Minute); !errors.Is(err, errBehind) {
		t.Errorf("a frame that is a minute late gave %v", err)
	}
}

func TestAWallsSmallerRingHoldsTheWholeDay(t *testing.T) {
	t.Parallel()
	past := day("product:1")
	ring, timeline := monitor.NewRing(interval), monitor.NewTimeline("", interval)
	for _, f := range past {
		ring.Add(f, f.Sample.Totals())
	}
	timeline.ShareMemory(50)
	for chunk := range ring.Chunks(time.Now()) {
		timeline.RestoreCharts(chunk)
	}
	from, to := past[0].Sample.At.Add(-time.Second), time.Now()
	got, want := timeline.Snapshot().History.Series(triage.Hits, from, to, 1)[0], ring.Series(triage.Hits, from, to, 1)[0]
	if begins, _ := timeline.Snapshot().History.Span(); !begins.Equal(past[0].Sample.At) || got.Min != want.Min || got.Max != want.Max || math.Abs(got.Mean.V-want.Mean.V) > 1 {
		t.Errorf("it begins at %v with %+v, want %+v", begins, got, want)
	}
}

func TestOtherReleases(t *testing.T) {
	t.Parallel()
	type laterHello struct {
		Hello
		Colour string
	}
	serve := func(greeting []byte) (*Link, error) {
		l := must(listen(t.TempDir(), Hello{Stack: shop}, must(accessFor(""))))
		t.Cleanup(l.close)
		go func() {
			viewer := must(l.Accept())
			defer viewer.Close()
			_, _ = viewer.Write(greeting)
			_, _ = io.Copy(io.Discard, viewer)
		}()
		return Dial(l.path)
	}
	greeting := func(h laterHello) []byte { return append([]byte(signature), must(encode(h))...) }

	l, err := serve(greeting(laterHello{Hello{Protocol: protocol, Stack: shop}, "red"}))
	if err != nil || l.Stack.Name != shop.Name {
		t.Fatalf("a new field kept the viewer out: %v", err)
	}
	l.Close()
	if _, err := serve(greeting(laterHello{Hello: Hello{Protocol: protocol + 1, Release: "v9.0.0"}})); err == nil || !strings.Contains(err.Error(), "v9.0.0") {
		t.Errorf("another protocol gave %v", err)
	}
	if _, err := serve([]byte("SSH-2.0-OpenSSH_9.2 and so on\r\n")); err == nil || !strings.Contains(err.Error(), "not a socket of cachetriage") {
		t.Errorf("another program gave %v", err)
	}

	// A release that knows one metric, and one that knows far more.
	for _, metrics := range []int{1, 200} {
		row := monitor.ChunkRow{First: 10, Mean: slices.Repeat([]byte{0x40, 0, 0, 0}, metrics)}
		v := View{Timeline: monitor.NewTimeline("", interval)}
		if err := v.take(must(record.Unmarshal[serverMessage](must(record.Marshal(serverMessage{Charts: &monitor.Chunk{Points: []monitor.ChunkRow{row}}}))))); err != nil {
			t.Fatal(err)
		}
		_, totals, _ := v.Timeline.Snapshot().History.FrameAt(time.Unix(1, 0))
		if totals[0] != triage.Of(2) || totals[1].OK != (metrics > 1) {
			t.Errorf("with %d metrics: %v", metrics, totals[:2])
		}
	}
}

func TestSocketsAreFoundByTheirServers(t *testing.T) {
	t.Parallel()
	c := newCollector(t, Hello{Service: true})
	if info := must(os.Stat(c.Path())); info.Name() != "shop-1-d318d7bc.sock" || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket is %s, with mode %v", info.Name(), info.Mode())
	}
	// A collector that is killed leaves its socket, and the next takes the name back.
	killed := must(listen(c.dir, Hello{Stack: shop}, must(accessFor(""))))
	_, _ = killed.Close(), killed.lock.Close()
	folders := Folders{Own: c.dir}
	found := folders.Of(Stack{Name: "another name", Servers: shop.Servers}, "")
	if len(found) != 1 || found[0].Path != c.Path() {
		t.Fatalf("found %v", found)
	}
	found[0].Link.Close()
	if found := folders.Of(Stack{Name: shop.Name, Servers: []string{"redis cache2:6379"}}, ""); len(found) != 0 {
		t.Errorf("other servers found %v", found)
	}
	next := must(listen(c.dir, Hello{Stack: shop}, must(accessFor(""))))
	defer next.close()
	if next.path != killed.path {
		t.Errorf("the next socket is %s", next.path)
	}

	release, first := folders.Turn(shop)
	_, second := folders.Turn(shop)
	release()
	release, third := folders.Turn(shop)
	defer release()
	if !first || second || !third {
		t.Errorf("the turn was taken: %t, then %t, and once free %t", first, second, third)
	}
}

func TestAStrangersSocketIsTrustedOnlyWhereStrangersCannotWrite(t *testing.T) {
	stranger := os.Geteuid() + 1
	for mode, trusted := range map[os.FileMode]bool{0o755: true, 0o775: true, 0o777: false} {
		open := t.TempDir()
		path := filepath.Join(open, "inner", "shop.sock")
		link := filepath.Join(t.TempDir(), "link.sock")
		if err := errors.Join(os.Mkdir(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o600), os.Symlink(path, link), os.Chmod(open, mode)); err != nil {
			t.Fatal(err)
		}
		for _, path := range []string{path, link} {
			if err := trust(path, stranger); (err == nil) != trusted || trust(path, os.Geteuid()) != nil {
				t.Errorf("%s, under a folder of mode %o: %v", path, mode, err)
			}
		}
	}
}
