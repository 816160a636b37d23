package triage

import "time"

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
