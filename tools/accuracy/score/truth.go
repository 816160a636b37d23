// Package score holds a detector's verdicts against what really happened. It needs no server, so that
// recordings of played faults can serve as fast tests.
package score

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const truthVersion = 1

// Truth is what happened in one run, as the player saw it from the application's side.
type Truth struct {
	Version int    `json:"version"`
	Case    string `json:"case"`
	App     string `json:"app"`
	DB      string `json:"db"`
	Seed    uint64 `json:"seed"`
	// Setup gives the drawn rate, hit rate, access pattern and noise, for people.
	Setup string `json:"setup"`

	// Interval is how often the tool polled; 0 in the first recordings, where it is a second.
	Interval Seconds   `json:"interval,omitempty"`
	Launch   time.Time `json:"launch"`
	// Played is when the case's disturbance began, fault or not.
	Played time.Time `json:"played"`
	Faults []Fault   `json:"faults,omitempty"`
	// WaveLoaded says that keys were set to expire together, so that a warning of it is no mistake.
	WaveLoaded bool `json:"wave_loaded,omitempty"`
	// Loaded says that MySQL was given harmless work beyond the traffic, so that a load finding is no mistake.
	Loaded bool `json:"loaded,omitempty"`

	// Lags are by how much slow verdicts trailed their samples' times, by the frame's index. They add to the delay.
	Lags map[int]Seconds `json:"lags,omitempty"`

	// Void says why the run did not play what its case describes. Such a run is listed, and left out of the figures.
	Void string `json:"void,omitempty"`
	// Strained says how the machine failed to keep up. Such a run is counted all the same.
	Strained string `json:"strained,omitempty"`

	// Keys are all that any client but the tool named to Redis. The first recordings have none, and are not judged by them.
	Keys KeySet `json:"keys,omitempty"`
}

// Fault is one finding that is due. Empty fields are not judged.
type Fault struct {
	Kind    triage.Kind    `json:"kind"`
	Cause   triage.Cause   `json:"cause,omitempty"`
	Variant triage.Variant `json:"variant,omitempty"`
	Key     Bytes          `json:"key,omitempty"`
	Table   string         `json:"table,omitempty"`
	// Examples are keys that the named families must cover: for a change of names, an old and a new one.
	// The first recordings give the Family's exact pattern instead.
	Examples []Bytes `json:"examples,omitempty"`
	Family   Bytes   `json:"family,omitempty"`
	// Unlinked says that no family of keys has a part in it, so that none may be named.
	Unlinked bool `json:"unlinked,omitempty"`
	// IDs is a regular expression that every id which is named must match.
	IDs string `json:"ids,omitempty"`

	// Onset is when it began to reach the servers; before Launch if it was under way.
	Onset time.Time `json:"onset"`
	// Allowed is the time to name it, from Onset or Launch, whichever is later.
	Allowed Seconds `json:"allowed"`
	// Remedy is set for a fault that stays at full strength until then, as its finding must.
	Remedy time.Time `json:"remedy,omitzero"`
	// Recovery is when the servers stopped feeling it; zero if they did not.
	Recovery time.Time `json:"recovery,omitzero"`
	// Measured says how strong it really was, for people.
	Measured string `json:"measured,omitempty"`
}

// Seconds is a length of time that reads well in JSON.
type Seconds float64

func (s Seconds) duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }

// Bytes is a name that need not be UTF-8. JSON holds it with Go's escapes.
type Bytes string

// MarshalText escapes the name.
func (b Bytes) MarshalText() ([]byte, error) {
	quoted := strconv.QuoteToASCII(string(b))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

// UnmarshalText undoes MarshalText.
func (b *Bytes) UnmarshalText(text []byte) error {
	s, err := strconv.Unquote(`"` + string(text) + `"`)
	*b = Bytes(s)
	return err
}

// Name tells the run from every other, and is the stem of its files.
func (t Truth) Name() string { return fmt.Sprintf("%s.%s.%s.%d", t.Case, t.App, t.DB, t.Seed) }

// Save writes the truth to a file, which appears whole.
func (t Truth) Save(path string) error {
	t.Version = truthVersion
	data, err := json.MarshalIndent(t, "", " ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".partial", append(data, '\n'), 0o644); err != nil {
		return err
	}
	return os.Rename(path+".partial", path)
}

// LoadTruth reads what Save wrote.
func LoadTruth(path string) (Truth, error) {
	var t Truth
	data, err := os.ReadFile(path)
	if err != nil {
		return t, err
	}
	if err := json.Unmarshal(data, &t); err != nil {
		return t, fmt.Errorf("%s: %w", path, err)
	}
	if t.Version != truthVersion {
		return t, fmt.Errorf("%s: ground truth of version %d, where this program reads %d", path, t.Version, truthVersion)
	}
	return t, nil
}
