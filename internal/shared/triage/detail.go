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

// Evidence is a kind of evidence that a server may withhold.
type Evidence string

// The kinds of evidence.
const (
	EvidenceRedis       Evidence = "redis"
	EvidenceMySQL       Evidence = "mysql"
	EvidenceProbe       Evidence = "probe"
	EvidenceKeyWrites   Evidence = "key-writes"
	EvidenceMisses      Evidence = "miss-events"
	EvidenceSizes       Evidence = "key-sizes"
	EvidenceSurvey      Evidence = "survey"
	EvidenceSlowLog     Evidence = "slow-log"
	EvidenceProcesslist Evidence = "processlist"
	EvidenceStatements  Evidence = "statements"
)

// UsualEvidence lists every kind of evidence, in the order to show them.
func UsualEvidence() []Evidence {
	return []Evidence{EvidenceRedis, EvidenceKeyWrites, EvidenceSurvey, EvidenceSlowLog, EvidenceMySQL, EvidenceProcesslist, EvidenceStatements, EvidenceProbe}
}

// OptionalEvidence lists the evidence whose absence is no fault.
func OptionalEvidence() []Evidence { return []Evidence{EvidenceMisses, EvidenceSizes} }
