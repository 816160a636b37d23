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

	// Strict says that Neighbours, Harms and each fault's Guilty were noted, so that an empty one means "none".
	// Only such a run is judged for innocent names, for a trouble with two ids, and for red without harm.
	Strict bool `json:"strict,omitempty"`
	// Neighbours are the other users of the two servers. None of them is a fault.
	Neighbours []Neighbour `json:"neighbours,omitempty"`
	// Harms are in order of time, and may touch. An incident is wrong outside them, but for the time that a finding takes to ease.
	Harms []Harm `json:"harms,omitempty"`
	// CalmReads is set where a case holds the reads of MySQL steady before its onset, and gives them, a second.
	// From the end of learning until Played, the usual reads of each verdict must be within a factor of two of it.
	CalmReads float64 `json:"calm_reads,omitempty"`
	// UnwatchedReplica says that the application reads from a replica which the tool was not given. It must say that there is one.
	UnwatchedReplica bool `json:"unwatched_replica,omitempty"`
}

// Span is a stretch of time.
type Span struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

// Neighbour is other work on the same servers.
type Neighbour struct {
	// Kind is such as "cron" or "sessions".
	Kind string `json:"kind"`
	// Most is the most that it may be called: nothing if empty, or else triage.Load. Such a finding is never due.
	// It is no mistake if it opens during one of the Jobs, or in the few seconds after.
	Most triage.Kind `json:"most,omitempty"`
	// Jobs are the times when it did more than its steady work.
	Jobs []Span `json:"jobs,omitempty"`
	// Tables are those that it reads, which a load finding during its Jobs may name.
	Tables []string `json:"tables,omitempty"`
	// Keys has one key of each family of its own. A fault's family that matches one of them is innocent, or too wide.
	Keys []Bytes `json:"keys,omitempty"`
}

// Harm is a time in which the lab itself measured that something suffered, to about a second.
type Harm struct {
	Span
	Sign HarmSign `json:"sign"`
	// Grave harm is beyond doubt and lasts 2 s or more: a fault that it overlaps must be an incident at some time.
	// During lesser harm, an incident and a warning are both right.
	Grave bool `json:"grave,omitempty"`
}

// HarmSign is how harm showed. Where several did, it is the first of the gravest.
type HarmSign string

// The signs of harm.
const (
	RedisLost       HarmSign = "redis-lost"       // Redis was dead or frozen, or refused the application
	DatabaseStrain  HarmSign = "database-strain"  // more statements ran at once than in calm
	PagesSuffered   HarmSign = "pages"            // pages were slow, or failed
	ReadsMultiplied HarmSign = "reads-multiplied" // a cache fault at least doubled the reads of MySQL
)

// Guilty is all that the finding of a fault may name. Any other key, table or family is innocent. To name none is no mistake here.
type Guilty struct {
	Keys []Bytes `json:"keys,omitempty"`
	// Tables are without their schema. A statement whose table the tool does not give is not judged.
	Tables []string `json:"tables,omitempty"`
	// A family is guilty if its pattern matches one of the Members, none of the Spared, and none of a neighbour's Keys.
	// So the family of a key with no id can be only that key.
	Members []Bytes `json:"members,omitempty"`
	Spared  []Bytes `json:"spared,omitempty"`
}

// Fault is one trouble, and so one finding that is due. Empty fields are not judged.
//
// In a Strict run, that finding has one id from first to last. It may begin as a database or a load finding, if it keeps
// its id as it is revised. A second id for the same trouble is wrong, whether beside the first or after it has closed.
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

	Guilty Guilty `json:"guilty,omitzero"`
	// OrKind is as right as Kind, with any cause and variant.
	OrKind triage.Kind `json:"or_kind,omitempty"`
	// OrNoCalm says that it began with the watching, so that it is as right to say that there was no calm to compare with.
	OrNoCalm bool `json:"or_no_calm,omitempty"`
	// Stampedes are the keys that many rebuilt at once within an avalanche. Its finding must list them, and they get none of their own.
	Stampedes []Bytes `json:"stampedes,omitempty"`
	// Error is the first word of the error with which Redis answered the fills, such as OOM or ERR. The finding must give it.
	Error string `json:"error,omitempty"`
	// Client is the host:port that flushed, as the slow log has it. The finding must give it.
	Client string `json:"client,omitempty"`
	// Lifetime is the TTL that the keys now get by mistake. The finding must give it, to within a factor of two.
	// Any cause and variant is then right but a mass expiry.
	Lifetime Seconds `json:"lifetime,omitempty"`

	// Onset is when it began to reach the servers; before Launch if it was under way.
	Onset time.Time `json:"onset"`
	// Allowed is the time to name it, from Onset or Launch, whichever is later.
	Allowed Seconds `json:"allowed"`
	// Remedy is set for a fault that stays at full strength until then, as its finding must.
	Remedy time.Time `json:"remedy,omitzero"`
	// Refilled is when a breakdown's first rebuild ended. Its key was missing or stale from Onset until then.
	Refilled time.Time `json:"refilled,omitzero"`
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
