// Package journal keeps a folder with one file of JSON lines for each cure applied, so
// that two operators never write one file. Lines are only ever appended.
package journal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// Version 2 adds redacted changes, and changes of a setting. An entry without them is written as 1, which every release can undo.
	Version = 2
	suffix  = ".jsonl"
	// MaxEntries are kept; the oldest files go first.
	MaxEntries = 500
	// MaxChanges are recorded for one cure. One that makes more cannot be undone.
	MaxChanges = 10_000
)

// line is one line of an entry. Exactly one of its parts is set.
type line struct {
	Begin   *Beginning `json:"begin,omitempty"`
	Changes []Change   `json:"changes,omitempty"`
	TooMany bool       `json:"too_many,omitempty"`
	End     *ending    `json:"end,omitempty"`
	Undone  *time.Time `json:"undone,omitempty"`
}

// Beginning is the first line of an entry.
type Beginning struct {
	Version int           `json:"version"`
	ID      string        `json:"id"`
	Who     string        `json:"who"`
	When    time.Time     `json:"when"`
	Name    string        `json:"name,omitempty"`
	Servers []string      `json:"servers"`
	Action  triage.Action `json:"action"`
	Finding string        `json:"finding,omitempty"`
	// What and Settings are for people to read, in Go's escapes.
	What     []string `json:"what,omitempty"`
	Settings []string `json:"settings,omitempty"`
	Renews   bool     `json:"renews,omitempty"` // a hold that goes on refreshing
}

// Change is what is about to be written to a key or a setting. It never holds the value.
type Change struct {
	Cache    string   `json:"cache"`
	RunID    string   `json:"run_id"`
	Key      []byte   `json:"key,omitempty"`
	Hint     *keyHint `json:"hint,omitempty"` // in place of Key, under --redact
	Digest   string   `json:"sha1,omitempty"`
	Deadline int64    `json:"deadline,omitempty"` // Unix milliseconds, by the server's clock
	Setting  *Setting `json:"setting,omitempty"`  // in place of a key
}

// Setting is a change of one node's notify-keyspace-events.
type Setting struct {
	Node   string `json:"node"`
	Before string `json:"before"`
	Added  string `json:"added"`
	// Hidden is what the operator said is on beside A and not shown: flags, or "none".
	Hidden string `json:"hidden,omitempty"`
}

type ending struct {
	When    time.Time      `json:"when"`
	Outcome triage.Outcome `json:"outcome"`
	Writes  int            `json:"writes"`
}

// Entry is one cure in the journal.
type Entry struct {
	path string
	Beginning
	Changes []Change
	TooMany bool
	Ended   *ending // nil while it runs, and if it was killed
	Undone  bool
	redacts bool
}

// Begin starts an entry in the folder, and fills in its version, who and when. With redact, its changes name no key.
func Begin(dir string, b Beginning, redact bool) (*Entry, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	paths, err := entryPaths(dir)
	if err != nil {
		return nil, err
	}
	for _, old := range paths[min(len(paths), MaxEntries-1):] {
		_ = os.Remove(old) // another operator may have been first
	}
	b.Who, b.When = whoAmI(), time.Now()
	b.Version = 1
	if redact || b.Action == triage.Trace {
		b.Version = Version
	}
	e := &Entry{Beginning: b, redacts: redact, path: filepath.Join(dir, b.When.UTC().Format("20060102T150405.000000Z-")+b.ID+suffix)}
	if err := e.append(line{Begin: &e.Beginning}); err != nil {
		return nil, err
	}
	return e, nil
}

func whoAmI() string {
	host, _ := os.Hostname()
	return config.Operator() + "@" + host
}

func (e *Entry) append(l line) error {
	encoded, err := json.Marshal(l)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(e.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if l.Undone != nil { // A killed writer may have left half a line.
		encoded = append([]byte{'\n'}, encoded...)
	}
	_, err = f.Write(append(encoded, '\n'))
	return errors.Join(err, f.Sync(), f.Close())
}

// Record notes changes before they are made.
func (e *Entry) Record(changes []Change) error {
	if e.TooMany || len(changes) == 0 {
		return nil
	}
	l := line{Changes: slices.Clone(changes)}
	for i := 0; e.redacts && i < len(changes); i++ {
		l.Changes[i].Key, l.Changes[i].Hint = nil, new(hintOf(string(changes[i].Key)))
	}
	e.Changes = append(e.Changes, changes...)
	if len(e.Changes) > MaxChanges {
		e.Changes, e.TooMany, l = nil, true, line{TooMany: true}
	}
	if err := e.append(l); err != nil {
		return triage.Refuse("cure.no.journal", triage.ErrorText(err))
	}
	return nil
}

// MarkUndone may be called from any process.
func (e *Entry) MarkUndone() error { return e.append(line{Undone: new(time.Now())}) }

// UndoneSince reads the entry again, and reports whether any process has undone it.
func (e *Entry) UndoneSince() bool {
	now, err := readEntry(e.path)
	return err == nil && now.Undone
}

// End closes the entry, which may be nil.
func (e *Entry) End(outcome triage.Outcome, writes int) {
	if e != nil {
		// Without its last line the entry reads as interrupted, and can still be undone.
		_ = e.append(line{End: &ending{When: time.Now(), Outcome: outcome, Writes: writes}})
	}
}

// entryPaths lists a journal's files, newest first.
func entryPaths(dir string) ([]string, error) {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var paths []string
	for _, f := range slices.Backward(files) {
		if strings.HasSuffix(f.Name(), suffix) {
			paths = append(paths, filepath.Join(dir, f.Name()))
		}
	}
	return paths, err
}

// ReadLatest reads the newest n entries of a folder, newest first.
func ReadLatest(dir string, n int) ([]*Entry, error) {
	paths, err := entryPaths(dir)
	if err != nil {
		return nil, err
	}
	var entries []*Entry
	for _, path := range paths[:min(n, len(paths))] {
		e, err := readEntry(path)
		if err != nil {
			return nil, err
		}
		if e.ID != "" { // Without its first line, it never began.
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// ReadOthers reads the newest n entries of each journal beside this one, and returns those of the same --name, newest first.
func ReadOthers(dir, name string, n int) []*Entry {
	var entries []*Entry
	folders, _ := os.ReadDir(filepath.Dir(dir)) // What cannot be read is not found.
	for _, folder := range folders {
		if folder.Name() != filepath.Base(dir) {
			found, _ := ReadLatest(filepath.Join(filepath.Dir(dir), folder.Name()), n)
			entries = append(entries, slices.DeleteFunc(found, func(e *Entry) bool { return e.Name != name })...)
		}
	}
	slices.SortFunc(entries, func(a, b *Entry) int { return b.When.Compare(a.When) })
	return entries
}

func readEntry(path string) (*Entry, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	e := &Entry{path: path}
	for text := range bytes.Lines(data) {
		var l line
		// A line that a crash cut short announced a write that was never sent.
		if json.Unmarshal(text, &l) != nil {
			continue
		}
		if l.Begin != nil {
			e.Beginning = *l.Begin
		}
		e.Changes = append(e.Changes, l.Changes...)
		e.TooMany = e.TooMany || l.TooMany
		e.Ended = cmp.Or(l.End, e.Ended)
		e.Undone = e.Undone || l.Undone != nil
	}
	return e, nil
}

// ChangeOf describes a write for the journal.
func ChangeOf(s keyspace.Location, digest string, deadline int64) Change {
	return Change{Cache: s.Node.Cache.Target.String(), RunID: s.Node.RunID, Key: []byte(s.Key), Digest: digest, Deadline: deadline}
}
