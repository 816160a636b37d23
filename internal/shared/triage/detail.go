package triage

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
)

// Detail is the evidence per key and per statement, merged over nodes. A nil part was not read in this poll.
// Each field but Patterns is a part in a row of evidenceRows.
type Detail struct {
	Patterns   keyname.Set // the families learned so far, by which this sample counts its keys
	Writes     *Writes
	Misses     *KeyMisses // only where the server publishes miss events
	Commands   *Commands  // only while Sample.Sampling is on
	Lookups    []Lookup   // answers to Wanted.Keys and Wanted.VanishedAt
	Hot        []HotKey   // answers to Wanted.HotKeys, hottest first, at most 16
	Survey     *Survey    // only in the polls that renew it
	Statements *Statements
	Executions []Execution // answers to Wanted.Executions, at most 64
	Processes  *Processes
	Activity   *Activity
	SlowRedis  []SlowCommand // new since the last poll, at most 16
	SlowSQL    []SlowQuery   // new since the last poll, at most 16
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
	EvidenceCommands    Evidence = "sampled-commands"
	EvidenceSizes       Evidence = "key-sizes"
	EvidenceSurvey      Evidence = "survey"
	EvidenceSlowLog     Evidence = "slow-log"
	EvidenceProcesslist Evidence = "processlist"
	EvidenceStatements  Evidence = "statements"
)

// evidenceRows has every kind of evidence, in the order to show them.
var evidenceRows = []EvidenceRow{{
	Evidence: EvidenceRedis, From: Redis, English: "Redis counters", Chinese: "Redis 计数器",
	parts: []part{
		answers(func(d *Detail) *[]Lookup { return &d.Lookups }, asTheyAre),
		answers(func(d *Detail) *[]HotKey { return &d.Hot }, Hottest),
	},
}, {
	Evidence: EvidenceKeyWrites, From: Redis, PrimariesOnly: true, English: "rebuilt keys", Chinese: "被重建的键",
	parts: []part{latest(func(d *Detail) **Writes { return &d.Writes })},
}, {
	Evidence: EvidenceSurvey, From: Redis, PrimariesOnly: true, English: "key families and TTLs", Chinese: "键族与 TTL",
	parts: []part{latest(func(d *Detail) **Survey { return &d.Survey })},
}, {
	Evidence: EvidenceSlowLog, From: Redis, English: "Redis slow log", Chinese: "Redis 慢日志",
	parts: []part{entries(func(d *Detail) *[]SlowCommand { return &d.SlowRedis }, slowest, func(c SlowCommand) time.Time { return c.At })},
}, {
	Evidence: EvidenceMySQL, From: MySQL, English: "MySQL counters", Chinese: "MySQL 计数器",
}, {
	Evidence: EvidenceProcesslist, From: MySQL, English: "running statements", Chinese: "正在执行的语句",
	parts: []part{
		latest(func(d *Detail) **Processes { return &d.Processes }),
		latest(func(d *Detail) **Activity { return &d.Activity }),
		entries(func(d *Detail) *[]SlowQuery { return &d.SlowSQL }, firstSlow, func(q SlowQuery) time.Time { return q.At }),
	},
}, {
	Evidence: EvidenceStatements, From: MySQL, English: "rates per statement", Chinese: "各语句的速率",
	parts: []part{
		latest(func(d *Detail) **Statements { return &d.Statements }),
		answers(func(d *Detail) *[]Execution { return &d.Executions }, BalanceShapes),
	},
}, {
	Evidence: EvidenceProbe, From: Probe, English: "API latency", Chinese: "接口延迟",
}, {
	Evidence: EvidenceMisses, From: Redis, Optional: true, English: "miss events", Chinese: "未命中事件",
	parts: []part{latest(func(d *Detail) **KeyMisses { return &d.Misses })},
}, {
	Evidence: EvidenceCommands, From: Redis, PrimariesOnly: true, Optional: true, English: "sampled commands", Chinese: "命令采样",
	parts: []part{latest(func(d *Detail) **Commands { return &d.Commands })},
}, {
	Evidence: EvidenceSizes, From: Redis, PrimariesOnly: true, Optional: true, English: "key sizes", Chinese: "键的大小",
}}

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
