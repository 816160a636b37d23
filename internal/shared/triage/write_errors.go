package triage

// WriteErrors is the writes that a Redis answered with any error in one interval. Redis counts failures
// by command and errors by their first word, but never both at once. Each list has the commonest first, and at most 8.
type WriteErrors struct {
	Rate     float64
	Commands []CommandRate
	Errors   []ErrorRate // at least so many of each went to writes
	// Suspects are the other errors of the interval, if those do not account for all. They may have gone to reads.
	Suspects []string `holds:"name"`
}

// CommandRate is how often one command fails.
type CommandRate struct {
	Command string `holds:"name"`
	Rate    float64
}
