// Package least holds the thresholds that more than one stage of the detector goes by, each under the name of its idea.
package least

import "time"

// How far out an excess must stand, in standard deviations. A sign is read 86,400 times a day, and
// real traffic has longer tails than a normal curve, so one sign alone needs many.
const (
	Sure     = 4.5
	Likely   = 3
	Apparent = 1.5 // enough beside a sign that is sure
)

// Shares of one excess in another. Two signals that have one cause need not be equal: a request may ask
// for several keys, run several statements, or be held up in a pool.
const (
	Most = 0.6
	Half = 0.5
	Part = 0.3
	Some = 0.1
)

const (
	// Extra reads or misses a second are the fewest that are worth a finding.
	Extra = 10
	// Plenty a second are more than a job's checks or a swing in the traffic usually add.
	Plenty = 3 * Extra
	// Pile is how many copies of one statement do not run at once by chance.
	Pile = 5
	// Crowd is how many more statements at once, of any kind, strain a database.
	Crowd = 8
	// Rebuilders is what a pool of ten lets through at once, less a few that Redis reports as one.
	Rebuilders = 7
	// Slow is far longer than a lookup by key takes.
	Slow = 200 * time.Millisecond
	// Senders is how many connections visitors come on. A job comes on fewer.
	Senders = 3
)

// Many returns how many keys are a real part of a cache that holds so many.
func Many(keys float64) float64 { return max(50, 0.03*keys) }
