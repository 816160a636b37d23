package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// watchLine is a line of watch --json, declared apart from the program's own types since it is a promise.
type watchLine struct {
	Schema   int
	Time     time.Time
	State    string
	Findings []watchFinding
	Metrics  map[string]*float64
	Pages    map[string]float64

	raw string
}

type watchFinding struct {
	ID, Kind, Cause, Confidence, Summary string
	Since                                time.Time
	Evidence, Keys, Queries, Actions     []string
	URLs, Clients                        []string
}

// finding returns the line's finding of a kind, and of a cause unless that is "".
func (l watchLine) finding(kind, cause string) (watchFinding, bool) {
	i := slices.IndexFunc(l.Findings, func(f watchFinding) bool { return f.Kind == kind && (cause == "" || f.Cause == cause) })
	if i < 0 {
		return watchFinding{}, false
	}
	return l.Findings[i], true
}

// measured reports whether each metric has a value.
func (l watchLine) measured(metrics ...string) bool {
	return !slices.ContainsFunc(metrics, func(name string) bool { return l.Metrics[name] == nil })
}

// parseLines reads the whole lines of watch --json or replay --json.
func parseLines(t *testing.T, out string) []watchLine {
	t.Helper()
	var lines []watchLine
	for raw := range strings.Lines(out[:strings.LastIndexByte(out, '\n')+1]) {
		line := watchLine{raw: raw}
		if err := json.Unmarshal([]byte(raw), &line); err != nil || line.Schema != 1 {
			t.Fatalf("not a line of schema 1 (%v): %s", err, raw)
		}
		lines = append(lines, line)
	}
	return lines
}

// watcher follows watch --json. Each wait goes on from the line at which the last one stopped.
type watcher struct {
	*process
	seen   []watchLine
	parsed int // bytes of stdout
	next   int // index in seen
}

func (u *user) watch(args ...string) *watcher {
	u.t.Helper()
	return &watcher{process: u.start(append([]string{"watch", "--json"}, args...)...)}
}

// lines returns every line so far.
func (w *watcher) lines() []watchLine {
	w.t.Helper()
	for _, line := range parseLines(w.t, w.stdout.String()[w.parsed:]) {
		w.seen, w.parsed = append(w.seen, line), w.parsed+len(line.raw)
	}
	return w.seen
}

// skip passes over the lines printed so far.
func (w *watcher) skip() { w.next = len(w.lines()) }

func (w *watcher) waitLine(what string, match func(watchLine) bool) watchLine {
	w.t.Helper()
	w.until(what, func() bool {
		for lines := w.lines(); w.next < len(lines); {
			if w.next++; match(lines[w.next-1]) {
				return true
			}
		}
		return false
	}, w.story)
	return w.seen[w.next-1]
}

func (w *watcher) waitState(state string) watchLine {
	w.t.Helper()
	return w.waitLine("the state "+state, func(l watchLine) bool { return l.State == state })
}

// waitFinding waits for a finding of a kind, and of a cause unless that is "".
func (w *watcher) waitFinding(kind, cause string) (found watchFinding) {
	w.t.Helper()
	w.waitLine("the finding "+kind+" "+cause, func(l watchLine) (ok bool) {
		found, ok = l.finding(kind, cause)
		return ok
	})
	return found
}

// waitMeasured waits for a line on which each metric has a value.
func (w *watcher) waitMeasured(metrics ...string) watchLine {
	w.t.Helper()
	return w.waitLine(fmt.Sprint("values of ", metrics), func(l watchLine) bool { return l.measured(metrics...) })
}

// story tells each change of state or findings, and gives the last line whole.
func (w *watcher) story() string {
	var story, before, last string
	for _, l := range w.lines() {
		now, summaries := l.State, ""
		for _, f := range l.Findings {
			now += " " + f.Kind + "/" + f.Cause
			summaries += " | " + f.Summary
		}
		if now != before {
			story += l.Time.Format(time.TimeOnly) + " " + now + summaries + "\n"
		}
		before, last = now, l.raw
	}
	return story + last
}
