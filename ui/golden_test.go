package ui

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

var update = flag.Bool("update", false, "rewrite the golden screens")

// screens holds every view and dialog, by name.
var screens = map[string]func(w, h int) *rig{
	"starting":         func(w, h int) *rig { return newRig(nil, w, h) },
	"learning":         func(w, h int) *rig { return newRig(learning(), w, h) },
	"healthy":          func(w, h int) *rig { return newRig(snapshot(false, 300), w, h) },
	"ordinary":         func(w, h int) *rig { return newRig(ordinaryDay(), w, h) },
	"advice":           func(w, h int) *rig { return newRig(ordinaryDay(), w, h).keys("7") },
	"incident":         incident(),
	"keys":             incident("2", "M"),
	"sample":           incident("L"),
	"sampled":          func(w, h int) *rig { return newRig(sampling(false), w, h).keys("2") },
	"sampled-incident": func(w, h int) *rig { return newRig(sampling(true), w, h).keys("2") },
	"sampled-chinese":  func(w, h int) *rig { return newRig(sampling(true), w, h, inChinese).keys("2") },
	"sampled-ascii":    func(w, h int) *rig { return newRig(sampling(false), w, h, inASCII).keys("2") },
	"queries":          incident("3"),
	"expiry":           incident("4"),
	"nodes":            func(w, h int) *rig { return newRig(cluster(50), w, h).keys("5") },
	"events":           incident("6"),
	"finding":          incident("enter"),
	"help":             incident("?"),
	"paused":           incident("shift+left"),
	"plan":             incident("w", "..."),
	"editing":          incident("w", "e"),
	"code":             incident("c"),
	"mark":             incident("m", "500 users"),
	"chinese":          func(w, h int) *rig { return newRig(snapshot(true, 300), w, h, inChinese) },
	"ascii":            func(w, h int) *rig { return newRig(snapshot(true, 300), w, h, inASCII) },
	"replay":           func(w, h int) *rig { return newRig(snapshot(true, 300), w, h, asReplay) },
	"demo":             func(w, h int) *rig { return newRig(snapshot(false, 300), w, h, asDemo).keys("d") },
	"stale": func(w, h int) *rig {
		r := newRig(snapshot(false, 300), w, h)
		r.wait(12 * time.Second)
		return r
	},
	"curing": func(w, h int) *rig {
		s := snapshot(true, 300)
		s.Events = append(s.Events, triage.Event{At: ago(2), Kind: triage.Cured, Label: "bloom", Text: say("bloom applied")})
		return newRig(s, w, h, func(_ *Options, w *world) {
			w.runs = []triage.Run{{ID: "r", Action: triage.Bloom, Began: noon, Outcome: triage.Applying, Done: 4, Total: 10, Text: say("400,000 ids loaded")}}
		}).keys("tab")
	},
}

func incident(keys ...string) func(w, h int) *rig {
	return func(w, h int) *rig { return newRig(snapshot(true, 300), w, h).keys(keys...) }
}

func TestGoldenScreens(t *testing.T) {
	check := func(name string, w, h int) {
		file := fmt.Sprintf("%s-%dx%d.txt", name, w, h)
		t.Run(file, func(t *testing.T) {
			got, path := screens[name](w, h).screen(), filepath.Join("testdata", file)
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(path); err != nil || got != string(want) {
				t.Errorf("the screen changed (%v); if that is right, run go test ./ui -run Golden -update\ngot:\n%s\nwant:\n%s", err, got, want)
			}
			if strings.Contains(got, "screen.") {
				t.Errorf("a message has no words:\n%s", got)
			}
		})
	}
	for name := range screens {
		check(name, 80, 24)
	}
	for _, name := range strings.Fields("healthy ordinary advice incident keys queries expiry events finding chinese sampled-incident sampled-chinese") {
		check(name, 200, 50)
	}
	check("incident", 40, 10)
	check("plan", 40, 10)
}
