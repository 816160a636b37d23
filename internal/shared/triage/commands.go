package triage

import (
	"slices"
	"time"
)

// Commands is what the application was heard to ask of the cache, on every primary, while Sample.Sampling is on.
//
// No reply is heard, so a miss shows only by the write that follows it. A busy cache is heard in slices,
// and whatever a gap between them could explain is left unknown: a Value that is not OK, a zero time or duration.
type Commands struct {
	// Span is the interval, and Heard is how much of it was listened to on the node that was heard least.
	Span, Heard time.Duration
	Count       int // commands on keys that were heard in this interval, without those of any cachetriage
	Skipped     int // lines in this interval that could not be read
	// Window is how far back the rates of Hot and Families look: a minute at most, in which later seconds weigh more.
	Window    time.Duration
	Hot       []ReadKey        // most read first, at most MaxReadKeys
	Families  []FamilyCommands // busiest first, at most 48
	Stampedes []Stampede       // whose latest write was in the last 10 s; most writes first, at most 8
	Removals  []Removal        // of the last minute; latest first, at most 8
}

// MaxReadKeys is how many of the most read keys a sample holds.
const MaxReadKeys = 40

// Share is how much of the interval was heard, from 0 to 1.
func (c *Commands) Share() Value { return Of(c.Heard.Seconds()).Over(Of(c.Span.Seconds())) }

// RoleOf is what a family is used for. A nil Commands knows no role.
func (c *Commands) RoleOf(family string) Role { return c.Of(family).Role }

// Of returns what was heard of a family, which may be nothing. The Commands may be nil.
func (c *Commands) Of(family string) FamilyCommands {
	if c != nil {
		for _, f := range c.Families {
			if f.Family == family {
				return f
			}
		}
	}
	return FamilyCommands{}
}

// Merged has nothing to add, since the commands of every node are counted in one log.
func (c *Commands) Merged(*Commands) *Commands { return c }

func (c *Commands) Thinned() *Commands {
	thin := *c
	thin.Hot = head(c.Hot, thinRows/2)
	thin.Families = head(c.Families, thinRows)
	thin.Stampedes = nil
	thin.Removals = head(c.Removals, thinRows/2)
	return &thin
}

func (c *Commands) lists(family string) bool {
	return c != nil && slices.ContainsFunc(c.Families, func(f FamilyCommands) bool { return f.Family == family })
}

// ReadKey is a key that is read often, whether or not it exists.
type ReadKey struct {
	Key   string  `holds:"key"`
	Reads float64 // a second, scaled up from the time that was heard
	// Checked is when the key was last looked up, or heard to be set or deleted. Absent and Expires are as of then, and unknown while it is zero.
	Checked time.Time
	Absent  bool
	Expires time.Time // zero without a TTL
	// Rebuild is how long its latest fill took, from the read that missed to the write. It is 0 if no such pair was heard.
	Rebuild time.Duration
}

// Role is what a family is used for, as its commands show. Its name plays no part.
type Role string

// The roles. Sessions that are written only when they change are used just as a cache is, so RoleCache alone does not prove that a key may be lost.
const (
	RoleUnknown Role = ""        // too little was heard, or it fits no role
	RoleCache   Role = "cache"   // written after a read, and read far more often than written
	RoleSession Role = "session" // the same keys are written or given a new TTL after every few reads
	RoleQueue   Role = "queue"   // pushed and popped
	RoleCounter Role = "counter" // incremented
	RoleLock    Role = "lock"    // set if absent, or set and soon deleted, and hardly read
)

// FamilyCommands is the use of one family. Each key of a command counts once, so an MGET of ten keys is ten reads.
type FamilyCommands struct {
	Family string `holds:"family"`
	Role   Role
	// Reads and Writes are a second, over the Window, and scaled up from the time that was heard. Writes are changes of any kind.
	Reads, Writes float64
	// Fills are the writes a second that stored a value after a read of its key. They are unknown if gaps hide the reads of too many.
	Fills Value
	// HitRate is the share of reads that no fill followed, and is known only for a cache. A miss that is never filled passes for a hit.
	HitRate Value
	// Unfilled counts the keys whose only read has, in this interval, gone FillWait without a write. Each was either a hit on
	// a key that is seldom read, or a miss that was never filled. It is known only if all of that time was heard.
	Unfilled Value
	// Unasked counts the values stored in this interval with no read of their key in the FillWait before, as a job stores them.
	// It is known only if all of that time was heard.
	Unasked Value
}

// FillWait is the longest that a write can follow a read and count as its fill.
const FillWait = 5 * time.Second

// Stampede is a key that five or more read and then stored, after it went or had a pause in its writes. The counts are those heard, so the true ones may be higher.
type Stampede struct {
	Key           string `holds:"key"`
	Reads, Writes int    // Reads are those before the first write: since the key went, or else of the last 5 to 10 s
	Writers       int    // connections, counted up to 64
	// Began is the first read that is known to have missed; zero if none is. Filled and Last are the first write and the latest.
	Began, Filled, Last time.Time
}

// Removal is a flush, or one client's deleting of 100 keys or more within a few seconds.
type Removal struct {
	At      time.Time // of its latest command
	Client  string    `holds:"name"` // its address, as the cache sees it; empty for a script whose caller was not heard
	Command string    `holds:"name"` // FLUSHALL, FLUSHDB, DEL or UNLINK
	Keys    int       // that it was heard to name; 0 for a flush
	Family  string    `holds:"family"` // of most of those keys; empty for a flush, or if no family has most
}
