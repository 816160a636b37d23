package triage

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
)

// Detail is the evidence per key and per statement, merged over nodes. A nil part was not read in this poll.
type Detail struct {
	Patterns   keyname.Set // the families learned so far, by which this sample counts its keys
	Writes     *Writes
	Misses     *KeyMisses // only where the server publishes miss events
	Lookups    []Lookup   // answers to Wanted.Keys and Wanted.VanishedAt
	Hot        []HotKey   // answers to Wanted.HotKeys, hottest first, at most 16
	Survey     *Survey    // only in the polls that renew it
	Statements *Statements
	Executions []Execution // answers to Wanted.Executions, at most 64
	Processes  *Processes
	SlowRedis  []SlowCommand // new since the last poll, at most 16
	SlowSQL    []SlowQuery   // new since the last poll, at most 16
}

// Wanted is the costly evidence that the detector wants in the next sample.
type Wanted struct {
	Keys []string `holds:"key"` // to look up, at most 64
	// VanishedAt asks for lookups of the keys, at most 32, whose latest event
	// lies nearest to this time and within a second of it.
	VanishedAt time.Time
	HotKeys    bool // which keys are read most, where the server can tell
	Executions bool // single SELECTs with their values
	Survey     bool // a fresh survey soon, since the last is out of date
}

// Writes counts key events in one interval. Redis reports a write, a delete,
// a new TTL, an expiry and an eviction alike, and merges those of one loop.
type Writes struct {
	Span     time.Duration // how much of the interval was listened to
	Prefixes []string      `holds:"family"` // if narrowed to these
	Families []FamilyWrites
	Top      []KeyWrites // of keys with 2 events or more: the 3 busiest of each family, at most 48
	Returns  []KeyReturn // the quickest 6 of each family, at most 24
}

// KeyReturn is a quiet key that had an event, a silence, and another event: it may have vanished and been rebuilt.
type KeyReturn struct {
	Key        string `holds:"key"`
	Went, Back time.Time
}

// FamilyWrites counts one family's events. The 48 busiest families are kept.
type FamilyWrites struct {
	Family   string `holds:"family"`
	Events   int
	Distinct int    // keys
	Example  string `holds:"key"` // one key
}

// KeyWrites counts one key's events.
type KeyWrites struct {
	Key    string `holds:"key"`
	Events int
	Times  []time.Time // of the first 4
	Last   time.Time
	Before time.Time // its latest event before this interval; zero if none is remembered
}

// Lookup is the state of one key.
type Lookup struct {
	Key       string `holds:"key"`
	Exists    bool
	Type      string    `holds:"name"`
	Expires   time.Time // zero without a TTL
	LastEvent time.Time // zero if none is remembered
}

// HotKey is a key that is read often, whether or not it exists.
type HotKey struct {
	Key     string `holds:"key"`
	Share   Value  // of the work on keys, from HOTKEYS
	Freq    Value  // from OBJECT FREQ
	Bytes   Value  // from MEMORY USAGE
	Expires time.Time
}

// Survey is an estimate of the key space from a sample of it.
type Survey struct {
	At       time.Time
	Keys     float64
	Sampled  int
	Families []Family    // largest first, at most 48
	Minutes  [60]float64 // keys that expire in each minute from At
	Cohorts  []Cohort    // at most 2 a family and 8 in all, largest first
	Big      []BigKey    // the largest sampled keys of 10 KB or more, largest first, at most 8
}

// BigKey is a key with a large value.
type BigKey struct {
	Key   string `holds:"key"`
	Bytes float64
}

// Family is the keys of one pattern.
type Family struct {
	Pattern string `holds:"family"`
	Example string `holds:"key"`
	Type    string `holds:"name"`
	Keys    float64
	Sampled int
	Bytes   Value   // of all its keys, from MEMORY USAGE
	NoTTL   float64 // share of the keys
	// The time left, among the keys that have a TTL.
	MinTTL, MedianTTL, MaxTTL time.Duration
}

// Cohort is a window of 10 s at most in which a family's expiry is densest. Whether it is a wave is for the detector.
type Cohort struct {
	Family   string    `holds:"family"`
	From, To time.Time // the first and last expiry sampled in the window
	Keys     float64
	Sampled  int
	Around   float64 // the family's keys that expire in a mean 10 s of the minute before and the minute after
}

// Statements is what each kind of statement did in one interval, from digests and open prepared statements.
type Statements struct {
	Span time.Duration
	List []Statement // those that ran, at most 48: the busiest by calls and by time
}

// Statement is one shape's rates.
type Statement struct {
	Shape    string `holds:"name"` // from sqltext.Parse
	Schema   string `holds:"name"`
	Example  string `holds:"sql"`  // with values, where the server keeps one
	Column   string `holds:"name"` // whose value was seen to vary; empty until then
	Prepared bool
	Calls    float64       // finished per second
	Rows     float64       // sent per second
	Latency  time.Duration // mean
}

// Empty is the share of calls that found nothing: a lower bound, since one call may send many rows.
func (s Statement) Empty() Value {
	if s.Calls <= 0 {
		return Value{}
	}
	return Of(max(0, 1-s.Rows/s.Calls))
}

// Execution is one recent SELECT of the application's, reported once.
type Execution struct {
	Shape  string   `holds:"name"`
	Values []string `holds:"value"` // SQL.Values; empty where the server shows only ?
	Rows   Value    // unknown if it was caught running
	Column string   `holds:"name"`  // the one whose value was seen to vary, or else the likeliest by its name
	ID     string   `holds:"value"` // its value
}

// Processes is what other clients are doing in MySQL now.
type Processes struct {
	Running []Pile // largest first, at most 32
	Hosts   []Host // of every connection, largest first, at most 32
}

// Pile is the running statements that have one shape and the same values.
type Pile struct {
	Shape      string   `holds:"name"`
	Values     []string `holds:"value"`
	Column     string   `holds:"name"` // as in Execution
	ID         string   `holds:"value"`
	Example    string   `holds:"sql"` // the text of one, at most MaxSQL bytes
	Schema     string   `holds:"name"`
	User       string   `holds:"name"`
	Count      int
	ShapeCount int           // running with this shape, whatever their values
	Locked     int           // how many of Count wait for a lock
	State      string        `holds:"name"` // the commonest
	Oldest     time.Duration // in whole seconds on MySQL
	Began      time.Time     // of the oldest, by our clock, where the server tells it to the millisecond
	Hosts      []Host        // at most 8
}

// Host counts one client host's connections or statements.
type Host struct {
	Name  string `holds:"name"`
	Count int
}

// SlowCommand is an entry of the Redis slow log, without its values.
type SlowCommand struct {
	At      time.Time
	Node    string `holds:"name"`
	Client  string `holds:"name"` // its host
	Command string `holds:"name"`
	Key     string `holds:"key"`
	Took    time.Duration
}

// SlowQuery is a statement that was seen to take long.
type SlowQuery struct {
	At   time.Time
	SQL  string `holds:"sql"`
	Host string `holds:"name"`
	Took time.Duration
}

// Capture is what a short MONITOR saw: key names and commands, never values.
type Capture struct {
	At       time.Time
	Span     time.Duration
	Commands int
	Skipped  int           // lines that did not parse, or were dropped
	Keys     []CapturedKey // busiest first, at most 64
}

// CapturedKey counts the commands on one key.
type CapturedKey struct {
	Key           string
	Reads, Writes int
	Expires       time.Time
}
