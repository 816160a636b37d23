package triage

import (
	"math"
	"slices"
	"time"
)

// Survey is an estimate of the key space from a sample of it.
type Survey struct {
	At        time.Time
	Keys      float64
	Sampled   int
	Families  []Family    // largest first, at most 48
	Minutes   [60]float64 // keys that expire in each minute from At
	Cohorts   []Cohort    // at most 2 a family and 8 in all, largest first
	Big       []BigKey    // the largest sampled keys of 10 KB or more, largest first, at most 8
	Refills   []Refill    // that were looked up since the last survey, at most 64 a primary
	Versioned []Versioned // the most older keys first, at most 4
}

// Refill is what became of a key that was looked up again almost a TTL after it expired.
type Refill struct {
	Family string        `holds:"family"`
	TTL    time.Duration // the family's longest
	Cycle  time.Duration // from that expiry to its next, and so from one fill to the next; 0 if it had not come back
}

// Versioned is keys without a TTL whose names differ in a version.
type Versioned struct {
	Stem              string `holds:"family"` // from keyname.Version
	Newest            string `holds:"key"`    // a key of the newest version
	Versions, Sampled int
	Keys, Older       float64 // of all versions, and of all but the newest
	OlderBytes        Value
}

// Merged has nothing to add, since one estimate is made from the samples of every primary.
func (s *Survey) Merged(*Survey) *Survey { return s }

func (s *Survey) Thinned() *Survey {
	thin := *s
	thin.Families = head(s.Families, thinRows)
	thin.Refills, thin.Versioned = nil, nil
	thin.Big = head(s.Big, thinRows/2)
	for i := range thin.Families {
		thin.Families[i].round()
	}
	for i, keys := range s.Minutes {
		thin.Minutes[i] = math.Round(keys)
	}
	return &thin
}

func (s *Survey) lists(family string) bool {
	return s != nil && slices.ContainsFunc(s.Families, func(f Family) bool { return f.Pattern == family })
}

// HarmfulSize is the bytes from which a key is worth a word. Redis serves nobody else while it copies or frees
// a value, and a megabyte takes 8 ms of a gigabit link.
const HarmfulSize = 1 << 20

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

func (f *Family) round() {
	f.Keys = math.Round(f.Keys)
	f.NoTTL = math.Round(f.NoTTL*256) / 256
	f.Bytes.V = math.Round(f.Bytes.V)
	f.MinTTL = f.MinTTL.Round(time.Second)
	f.MedianTTL = f.MedianTTL.Round(time.Second)
	f.MaxTTL = f.MaxTTL.Round(time.Second)
}

// Cohort is a window of 10 s at most in which a family's expiry is densest. Whether it is a wave is for the detector.
type Cohort struct {
	Family   string    `holds:"family"`
	From, To time.Time // the first and last expiry sampled in the window
	Keys     float64
	Sampled  int
	Around   float64 // the family's keys that expire in a mean 10 s of the minute before and the minute after
}
