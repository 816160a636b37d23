package session

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// SelectRun opens what the user calls a run: a recording, a mark, or a period written FROM..TO.
// Marks and periods are those of the recording or folder named by within, or else of the history.
func SelectRun(cfg *config.Config, name, within string) (Selection, error) {
	stat, err := os.Stat(name)
	isFile := err == nil && !stat.IsDir() // a folder may well be called "before"
	if within == "" && (isFile || strings.HasSuffix(name, ".ctr")) {
		return Select(cfg, []string{name}, Period{})
	}
	var args []string
	if within != "" {
		args = []string{within}
	}
	all, err := Select(cfg, args, Period{})
	if err != nil {
		return Selection{}, fmt.Errorf("%s is no recording, and cannot be looked up as a mark: %w", name, err)
	}
	marked, err := all.fromMark(name)
	if from, to, isPeriod := strings.Cut(name, ".."); err != nil && isPeriod && from != "" {
		return Select(cfg, args, Period{from, to})
	}
	return marked, err
}

// fromMark narrows the selection to the latest mark with this label, up to the mark that follows it.
func (s Selection) fromMark(label string) (Selection, error) {
	const listed = 8
	var labels []string
	var from, to time.Time
	for f := range s.Eventful(s.From, s.To) { // damage within the stretch shows when it is read
		for _, e := range f.Events {
			if e.Kind != triage.Marked {
				continue
			}
			if e.Label == label {
				from, to = e.At, time.Time{}
			} else if to.IsZero() {
				to = e.At
			}
			labels = lists.First(slices.Insert(labels, 0, e.Label), listed)
		}
	}
	switch {
	case len(labels) == 0:
		return s, fmt.Errorf("there is no recording or mark %q; make a mark with cachetriage mark, while the servers are watched", label)
	case from.IsZero():
		return s, fmt.Errorf("there is no recording or mark %q; the latest marks are %q", label, labels)
	}
	s.From = from
	if !to.IsZero() {
		s.To = to
	}
	return s, nil
}
