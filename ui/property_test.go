package ui

import (
	"flag"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"pgregory.net/rapid"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

var hostile = []string{
	"a\x1b[2Jb", "\x1b]0;pwned\a", "\u009b31m", "line\nbreak\r\t", "\xac\xed\x00\x05t\x00\x06user:7", "商品:7", "", " ",
	"e\u0301\u0301", "👨\u200d👩\u200d👧", "🇨🇳🇨", "👍🏽", "❤\ufe0f", "\u202eright to left", "\u1100\u1161\u11a8", "ｶﾞ", "\u2028",
	strings.Repeat("k", 20_000), strings.Repeat("键 ", 3_000),
}

// poison overwrites the free text that v holds, and some of its numbers.
func poison(v reflect.Value, text func() string, number func() float64) {
	switch v.Kind() {
	case reflect.String:
		if v.Type().Name() == "string" && v.String() != " " {
			v.SetString(text())
		}
	case reflect.Float64:
		v.SetFloat(v.Float() * number())
	case reflect.Pointer:
		poison(v.Elem(), text, number)
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			poison(v.Index(i), text, number)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Type().Field(i).IsExported() {
				poison(v.Field(i), text, number)
			}
		}
	}
}

var ourSequences = regexp.MustCompile(`\x1b\[(0[0-9;]*m|2J|\d+;\d+H)`)

func TestAnyScreenFitsAndHoldsOnlyText(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
	}
	names := slices.Sorted(maps.Keys(screens))
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom(names).Draw(t, "screen")
		r := screens[name](80, 24)
		next := rapid.IntRange(0, 1000).Draw(t, "seed")
		text := func() string { next += 7; return hostile[next%len(hostile)] }
		number := func() float64 { next++; return []float64{1, 1, 1, 0, -1, 1e12}[next%6] }
		poison(reflect.ValueOf(r.shown()), text, number)
		if r.live.History != nil {
			totals := r.live.Totals
			r.live.History.(*monitor.Ring).Add(r.live.Frame, totals)
		}
		r.world.amend = func(p *triage.Plan) {
			poison(reflect.ValueOf(p), text, number)
			p.Source = map[bool]string{true: strings.Join(hostile[:17], "\n")}[p.Action == triage.Code]
		}
		if keys, ok := map[string][]string{"plan": {"w", "..."}, "editing": {"w", "e"}, "code": {"c"}}[name]; ok {
			r.dialog = nil
			if r.keys(keys...); r.dialog == nil {
				t.Fatal("the plan did not open again")
			}
		}
		r.world.sent = ""
		r.send(r.live)
		if title := strings.TrimSuffix(strings.TrimPrefix(r.world.sent, "\x1b]2;"), "\a"); strings.ContainsFunc(title, unicode.IsControl) {
			t.Fatalf("the title is %q", r.world.sent)
		}

		for range 3 {
			w, h := rapid.IntRange(0, 260).Draw(t, "w"), rapid.IntRange(0, 72).Draw(t, "h")
			r.Update(tea.WindowSizeMsg{Width: w, Height: h})
			g := r.draw()
			rows := slices.Collect(strings.Lines(g.String()))
			if len(rows) != h {
				t.Fatalf("the frame has %d rows of %d", len(rows), h)
			}
			for y, row := range rows {
				if got := ansi.StringWidth(row); got != w {
					t.Fatalf("row %d takes %d cells of %d: %q", y, got, w, row)
				}
			}
			left := ourSequences.ReplaceAllString(string(grid.Paint(nil, nil, g, &r.Theme)), "")
			if !utf8.ValidString(left) || strings.ContainsFunc(left, func(c rune) bool { return !unicode.IsPrint(c) || r.Theme.ASCII && c > '~' }) {
				t.Fatalf("more than text reaches the terminal: %q", left)
			}
			r.Update(keyMsg(rapid.SampledFrom([]string{"down", "end", "tab", "-", "+", "enter", "left"}).Draw(t, "key")))
		}
	})
}

// Every small size, where the arithmetic of the layout is most likely to go below zero.
func TestSmallScreensKeepTheState(t *testing.T) {
	for name, open := range screens {
		r := open(80, 24)
		for _, w := range []int{0, 1, 2, 3, 5, 8, 13, 21, 40} {
			for _, h := range []int{0, 1, 2, 3, 4, 6, 8, 10, 16} {
				r.width, r.height = w, h
				if got := r.screen(); name == "incident" && w >= 13 && h > 0 && !strings.Contains(got, "INCIDENT") {
					t.Errorf("at %dx%d:\n%s", w, h, got)
				}
			}
		}
	}
}

func TestChangesAloneRebuildTheScreen(t *testing.T) {
	const w, h = 100, 32
	terminal := vt.NewEmulator(w, h)
	_, _ = terminal.WriteString("\x1b[?7l") // no wrapping, as the dashboard sets it
	var shown *grid.Grid
	for _, name := range slices.Sorted(maps.Keys(screens)) {
		r := screens[name](w, h)
		next := r.draw()
		_, _ = terminal.Write(grid.Paint(nil, shown, next, &r.Theme))
		var got strings.Builder
		for y := range h {
			var row string
			for x := range w {
				row += terminal.CellAt(x, y).Content
			}
			got.WriteString(strings.TrimRight(row, " ") + "\n")
		}
		if shown = next; got.String() != trimmed(next) {
			t.Fatalf("%s: the terminal shows\n%s\nnot\n%s", name, got.String(), next)
		}
	}
}

// advance adds a second of the fault to s.
func advance(s *triage.Snapshot) *triage.Snapshot {
	next := *s
	next.Frame.Sample = frameAt(s.Frame.Sample.At.Add(time.Second), true).Sample
	next.Totals = next.Frame.Sample.Totals()
	s.History.(*monitor.Ring).Add(next.Frame, next.Totals)
	return &next
}

func TestBytesPerSecondAt80x24(t *testing.T) {
	for _, window := range windows[:3] {
		r := newRig(snapshot(true, 300), 80, 24)
		r.zoom = window
		shown, most := r.draw(), 0
		if again := grid.Paint(nil, shown, r.draw(), &r.Theme); len(again) > 0 {
			t.Errorf("a frame that did not change wrote %q", again)
		}
		for range 60 {
			r.wait(time.Second)
			r.send(advance(r.live))
			next := r.draw()
			most, shown = max(most, len(grid.Paint(nil, shown, next, &r.Theme))), next
		}
		if t.Logf("range %v: %d bytes at most", window, most); most > 2000 {
			t.Errorf("a second took %d bytes", most)
		}
	}
}

func BenchmarkFrame(b *testing.B) {
	for _, size := range []struct {
		name   string
		w, h   int
		window time.Duration
	}{{"80x24", 80, 24, 0}, {"200x50", 200, 50, 0}, {"200x50/hour", 200, 50, time.Hour}} {
		b.Run(size.name, func(b *testing.B) {
			r := newRig(snapshot(true, 3600), size.w, size.h)
			r.zoom = size.window
			old := r.draw()
			r.send(advance(r.live))
			var buf []byte
			b.ReportAllocs()
			for b.Loop() {
				buf = grid.Paint(buf[:0], old, r.draw(), &r.Theme)
			}
			b.ReportMetric(float64(len(buf)), "written-B/op")
		})
	}
}
