package triage

import "time"

// State is the one word on the banner.
type State string

// The states. The first that holds is the one reported.
const (
	Incident State = "incident"
	Blind    State = "blind"
	Warning  State = "warning"
	Learning State = "learning"
	Healthy  State = "healthy"
)

// Kind is a kind of fault.
type Kind string

// The kinds.
const (
	Penetration Kind = "penetration"
	Breakdown   Kind = "breakdown"
	Avalanche   Kind = "avalanche"
	Database    Kind = "database"
	ExpiryWave  Kind = "expiry-wave"
	Load        Kind = "load"
)

// Cause is why an avalanche began; empty while unknown.
type Cause string

// The causes.
const (
	MassExpiry    Cause = "mass-expiry"
	Flush         Cause = "flush"
	Eviction      Cause = "eviction"
	Restart       Cause = "restart"
	RedisDown     Cause = "redis-down"
	Failover      Cause = "failover"
	KeyChange     Cause = "key-change"
	Invalidation  Cause = "invalidation"
	RedisRefusing Cause = "redis-refusing"
)

// Variant narrows a kind where the cures differ; empty while unknown.
type Variant string

// The variants.
const (
	RandomIDs    Variant = "random-ids"    // penetration
	FewIDs       Variant = "few-ids"       // penetration
	Starved      Variant = "starved"       // breakdown: the key is still missing
	Recurring    Variant = "recurring"     // breakdown: it keeps expiring
	Deleted      Variant = "deleted"       // breakdown: it keeps being deleted
	NotRefilling Variant = "not-refilling" // avalanche: rows are found, but not cached
	Bypassed     Variant = "bypassed"      // avalanche: the application has stopped asking Redis
	ShortLived   Variant = "short-lived"   // avalanche: keys expire almost as soon as they are written
	Locked       Variant = "locked"        // database: statements wait for a lock
	ColdKeys     Variant = "cold-keys"     // load: rows that exist, and that nobody asked for lately
	Uncached     Variant = "uncached"      // load: reads that pass the cache by
	Unreachable  Variant = "unreachable"   // database: it does not answer, or refuses connections
)

// Confidence is how well the evidence agrees. Even a low one is an alarm.
type Confidence string

// The confidences.
const (
	Low    Confidence = "low"
	Medium Confidence = "medium"
	High   Confidence = "high"
)

// Finding is one trouble. It owns its evidence. Its ID and Since stay as it is revised, even to another Kind.
type Finding struct {
	ID         string `holds:"name"` // the same for as long as the fault lasts
	Kind       Kind
	Cause      Cause
	Variant    Variant
	Topic      Topic // only of one that stands for an item of advice
	Confidence Confidence
	Since      time.Time
	Until      time.Time // when its signs were last seen; it stays open a few seconds more
	Earlier    bool      // it began before the watching did
	HasImpact  bool      `cbor:"Felt"` // it does harm: an incident, not a warning
	Summary    Msg
	Evidence   []Msg
	Table      []Check    // the signs that decided
	Ledger     *Ledger    // as of Until; nil if the database's work was not measured
	Suspect    *Suspicion // only of a load or database finding

	Keys     []string `holds:"key"`    // the rebuilt key
	Families []string `holds:"family"` // the patterns hit
	IDs      []string `holds:"value"`  // examples of absent ids
	Queries  []Query
	Hosts    []Host   // where the load comes from
	Traffic  *Traffic // nil without an access log, or if nothing in it rose
	Nodes    []string `holds:"name"` // addresses of the Redis nodes at fault
	Actions  []Action // the cures that fit, best first

	ExtraReads float64       // DB reads per second that are put down to it
	Rebuilders int           // breakdown: how many rebuilt the key
	Rebuild    time.Duration // breakdown: how long one rebuild takes; 0 if unknown
	KeysLost   time.Time     // avalanche: when the keys went, which is after Since if it began as another kind
	Wave       *Cohort       // expiry-wave
}

// Query is a statement named by a finding.
type Query struct {
	Shape   string `holds:"name"`
	Example string `holds:"sql"` // with values, where the server shows them
	Schema  string `holds:"name"`
	Table   string `holds:"name"`
	Column  string `holds:"name"` // that the id is compared with
	Running int
	Oldest  time.Duration
}

// Check is one row of the decision table, held against what was seen.
type Check struct {
	Question Msg
	Expected Msg
	Seen     Msg
	Support  Support
}

// Support says which way a row points.
type Support int8

// The ways.
const (
	Against Support = -1
	Unknown Support = 0
	For     Support = 1
)

// Shape is the form of a curve; empty when it has none to speak of.
type Shape string

// The shapes.
const (
	SlowDecline Shape = "slow-decline"
	Cliff       Shape = "cliff"
	NarrowSpike Shape = "narrow-spike"
	BroadClimb  Shape = "broad-climb"
)

// Shapes are the forms of the main curves now.
type Shapes struct{ HitRate, DBReads Shape }

// Verdict is what the detector makes of the samples so far.
type Verdict struct {
	State    State
	Why      Msg       // of a state that no finding explains, or a limit of a healthy one; may be empty
	Findings []Finding // the gravest first
	Alerts   []Alert   // the user's thresholds that are crossed
	Idle     bool      // there is too little traffic to judge
	NoCalm   bool      // reads have found no row, beside as many misses, since the watching began
	Usual    Metrics
	Shapes   Shapes
	Watched  []WatchedKey // keys rebuilt lately, with their countdown; at most 16
	// Caches are the sorted patterns, at most 256, that were seen to be filled after reads of the database, or heard to be used as caches. The config may name more.
	Caches []string `holds:"family"`
	// NotCaches are the families, at most 128, that were heard to be used for something else. The config may overrule that.
	NotCaches []FamilyRole
	Want      Wanted
	Accepted  Msg // says that a new level has been taken for the usual one, in the poll in which it was
}

// Thresholds are the user's own, and raise a warning when crossed. Zero turns one off.
type Thresholds struct {
	MinHitRate  float64 // from 0 to 1
	MaxDBReads  float64 // per second
	MaxProbeP99 time.Duration
}

// Alert is a crossed threshold.
type Alert struct {
	Metric Metric
	Text   Msg
}

// WatchedKey is a key that has been rebuilt by many at once.
type WatchedKey struct {
	Key        string `holds:"key"`
	Stampedes  int
	Last       time.Time
	Rebuilders int
	Missing    bool
	Expires    time.Time // zero if unknown or never
}

// Title names the finding in a few words: "avalanche (mass expiry)".
func (f Finding) Title() Msg {
	detail := Term(f.Cause)
	if detail.Empty() {
		detail = Term(f.Variant)
	}
	if detail.Empty() {
		return Term(f.Kind)
	}
	return M("title.detail", Sub(Term(f.Kind)), Sub(detail))
}

// Severity is the state that a finding amounts to: an incident while it does harm, else a warning.
func (f Finding) Severity() State {
	if f.HasImpact {
		return Incident
	}
	return Warning
}
