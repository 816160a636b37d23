package triage

// The shapes of a step, which is neither a slope nor a spike.
const (
	Drop  Shape = "drop" // of the hit rate, too shallow for a cliff
	Surge Shape = "surge"
)
