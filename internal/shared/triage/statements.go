package triage

import "time"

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
