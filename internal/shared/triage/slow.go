package triage

import "time"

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
