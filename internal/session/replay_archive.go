package session

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

const historyHint = "the dashboard and watch keep one as they run; or give a FILE made with --record"

// ErrEmptyPeriod means that the period holds no frame.
var ErrEmptyPeriod = errors.New("nothing was being watched in that period; widen --from and --to")

// Selection is a recording or a history, and the part of it that --from and --to name.
type Selection struct {
	*record.Archive
	Typed    Period
	First    time.Time // of the whole archive
	From, To time.Time
}

// Select opens the FILE in args, or else the history of the servers named, or else the only history there is.
func Select(cfg *config.Config, args []string, typed Period) (Selection, error) {
	archive, err := openArchive(cfg, args)
	if err != nil {
		return Selection{}, err
	}
	first, last, err := archive.Span()
	if err != nil {
		return Selection{}, err
	}
	from, to, err := typed.within(first, last, time.Local)
	return Selection{archive, typed, first, from, to}, err
}

// DefaultTo keeps only the last stretch of a history, unless --from was given.
func (s *Selection) DefaultTo(last time.Duration) {
	if s.IsHistory() && s.Typed.From == "" {
		s.From = laterTime(s.From, s.To.Add(-last))
	}
}

// DamageError is the error of a command that has shown all that it could read, or nil if there was no damage.
func DamageError(damage error) error {
	if damage == nil {
		return nil
	}
	return fmt.Errorf("%w; the rest was shown", damage)
}

func openArchive(cfg *config.Config, args []string) (*record.Archive, error) {
	if len(args) > 0 {
		return record.Open(args[0])
	}
	if err := cfg.NeedOneStack(); err != nil {
		return nil, err
	}
	if !cfg.HasServer() {
		return onlyHistory(cfg)
	}
	targets, err := cfg.Targets(func(string) (string, error) { return "", nil }) // the folder does not depend on a password
	if err != nil {
		return nil, err
	}
	defer targets.Close()
	dir, err := cfg.HistoryDir(targets)
	if err != nil {
		return nil, err
	}
	archive, err := record.OpenHistory(dir)
	if !errors.Is(err, record.ErrNoHistory) {
		return archive, err
	}
	if others, _ := histories(cfg); len(others) > 0 {
		return nil, fmt.Errorf("there is no history of these servers under this --name; give one of these folders: %s", describeHistories(others))
	}
	return nil, errors.New("there is no history of these servers yet; " + historyHint)
}

func onlyHistory(cfg *config.Config) (*record.Archive, error) {
	all, err := histories(cfg)
	if err != nil {
		return nil, err
	}
	if named := slices.DeleteFunc(slices.Clone(all), func(a *record.Archive) bool { return cfg.Name != "" && a.Name != cfg.Name }); len(named) == 1 {
		return named[0], nil
	}
	if len(all) == 0 {
		return nil, errors.New("there is no history yet; " + historyHint)
	}
	return nil, fmt.Errorf("which history? give its --redis and --mysql, its --name, or its folder: %s", describeHistories(all))
}

func histories(cfg *config.Config) (all []*record.Archive, err error) {
	root, err := cfg.StateRoot()
	if err != nil {
		return nil, err
	}
	root = filepath.Join(root, "history")
	entries, err := os.ReadDir(root)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%w; run as the user who watched, or pass --state-dir", err)
	}
	for _, entry := range entries {
		if archive, err := record.OpenHistory(filepath.Join(root, entry.Name())); err == nil {
			all = append(all, archive)
		}
	}
	return all, nil
}

// describeHistories names the few histories that were written last.
func describeHistories(archives []*record.Archive) string {
	type entry struct {
		text string
		last time.Time
	}
	var entries []entry
	for _, a := range archives {
		_, last, _ := a.Span()
		words := strings.Fields(a.Name)
		for f := range a.Frames(last, last) {
			for _, n := range f.Sample.Nodes[:min(2, len(f.Sample.Nodes))] {
				words = append(words, n.Addr)
			}
			break
		}
		entries = append(entries, entry{fmt.Sprintf("%s (%s)", a, strings.Join(words, " ")), last})
	}
	slices.SortFunc(entries, func(a, b entry) int { return b.last.Compare(a.last) })
	var texts []string
	for _, e := range entries[:min(5, len(entries))] {
		texts = append(texts, e.text)
	}
	return strings.Join(texts, ", ")
}
