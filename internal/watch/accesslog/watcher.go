package accesslog

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/crash"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	readEvery = 500 * time.Millisecond
	// strangeLines in a row that do not parse mean another format. Fewer are a scanner's broken requests.
	strangeLines = 50
	// A server holds a line back for mostDelay at most. A stamp that is older, or in the future, is of another clock.
	mostDelay = 2 * time.Minute
	// zoneStep divides the offset of every time zone.
	zoneStep = 15 * time.Minute
	// A log has stopped if it is silent for leastSilence, and for silenceFactor times as long as it ever was.
	leastSilence  = 30 * time.Second
	silenceFactor = 3
)

// Watcher follows a log. It sums up the answers for each sample, and adds to each finding what rose with it.
type Watcher struct {
	tail         *tail
	strange      int // lines read before any parsed; -1 once one has
	lastLine     time.Time
	longestPause time.Duration // between two lines

	mu       sync.Mutex // never held while reading the file
	history  history
	calm     bool
	fresh    *answers   // since the last poll
	answered []*answers // of the polls within pagesSpan

	named    map[string]*triage.Traffic // by finding
	lastPoll time.Time
}

// Open returns a watcher of the lines that are added to the file from now on. It must be run.
func Open(path string) (*Watcher, error) {
	t, err := openTail(path)
	if err != nil {
		return nil, fmt.Errorf("--access-log: %w", err)
	}
	now := time.Now()
	return &Watcher{tail: t, lastLine: now, fresh: &answers{from: now}}, nil
}

// Run reads until ctx ends, and then closes the file. It warns once of each stretch of trouble.
func (w *Watcher) Run(ctx context.Context, warn func(error)) {
	defer func() { _ = w.tail.file.Close() }()
	ticker := time.NewTicker(readEvery)
	defer ticker.Stop()
	for troubled := false; ctx.Err() == nil; {
		var err error
		if crashed := crash.Catch(func() { err = w.read(time.Now()) }); crashed != nil {
			err = crashed
		}
		if err != nil && !troubled {
			warn(fmt.Errorf("--access-log: %w", err))
		}
		troubled = err != nil
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
}

func (w *Watcher) read(now time.Time) error {
	err := w.tail.read(func(line string) {
		w.longestPause = max(w.longestPause, now.Sub(w.lastLine))
		w.lastLine = now
		if r, ok := Parse(line); ok {
			w.strange = -1
			w.count(r, now)
		} else if w.strange >= 0 {
			w.strange++
		}
	})
	w.noteRead(now)
	switch {
	case err != nil:
		return err
	case w.strange >= strangeLines:
		return fmt.Errorf("%s is not in the common or the combined format, nor that of HAProxy, Envoy or an ALB, nor JSON lines with a known field for the URL", w.tail.path)
	case now.Sub(w.lastLine) > max(leastSilence, silenceFactor*w.longestPause):
		return fmt.Errorf("%s has stopped: no line has come since %s; if the server starts files with new names, give a link to the present one", w.tail.path, w.lastLine.Format(time.TimeOnly))
	}
	return nil
}

func (w *Watcher) count(r Request, now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.history.add(byOurClock(r.At, now), r)
	w.history.settle(w.calm)
	w.fresh.add(r)
}

func (w *Watcher) noteRead(now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fresh.to = now
}

// byOurClock returns the time of a line that was read just now. Some logs do not give their zone.
func byOurClock(stamp, now time.Time) time.Time {
	at := stamp.Add(now.Sub(stamp).Round(zoneStep))
	if stamp.IsZero() || at.After(now) || now.Sub(at) > mostDelay {
		return now
	}
	return at
}

// Annotate returns the findings of the poll at now, each with its Traffic and the evidence that says it. Call it once a poll.
func (w *Watcher) Annotate(now time.Time, findings []triage.Finding) []triage.Finding {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calm = !slices.ContainsFunc(findings, isAboutReads)

	named := map[string]*triage.Traffic{}
	findings = slices.Clone(findings)
	for i, f := range findings {
		if !isAboutReads(f) {
			continue
		}
		// A finding outlasts its signs, and keeps what was seen while they held.
		f.Traffic = w.named[f.ID]
		if traffic := w.history.risen(f); traffic != nil && (f.Traffic == nil || f.Until.After(w.lastPoll)) {
			f.Traffic = traffic
		}
		f.Evidence = slices.Concat(f.Evidence, f.Traffic.Evidence())
		findings[i], named[f.ID] = f, f.Traffic
	}
	w.named, w.lastPoll = named, now
	return findings
}

// isAboutReads leaves out the warning of a wave that is still to come.
func isAboutReads(f triage.Finding) bool { return f.Kind != triage.ExpiryWave }
