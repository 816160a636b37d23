package advice

import (
	"fmt"
	"hash/crc32"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// check is one kind of advice. Its times are calm time.
type check struct {
	topic triage.Topic
	// An item is listed once it has been proposed for confirm, and stays until it has not been for linger.
	confirm, linger time.Duration
	propose         func(*facts) []proposal
}

// proposal is an item without what the board gives it: its ID, topic and age.
type proposal struct {
	about string // what tells it from the others of its topic: never a key's id, since its hash is not redacted
	triage.Item
}

// Weights run from 0 to 100. What loses data comes first, then what can take the database down, then waste.
var checks = []check{
	{topic: triage.Evictable, linger: time.Minute, propose: evictableData},
	{topic: triage.NextStampede, propose: nextStampedes},
	{topic: triage.AlikeTTLs, linger: 20 * time.Second, propose: alikeTTLs},
	{topic: triage.Evictions, confirm: 10 * time.Second, linger: 2 * time.Minute, propose: evictions},
	{topic: triage.UncachedSQL, confirm: 6 * time.Second, linger: 2 * time.Minute, propose: uncachedStatements},
	{topic: triage.EmptyReads, confirm: 6 * time.Second, linger: 2 * time.Minute, propose: emptyReads},
	{topic: triage.ShortTTL, confirm: 10 * time.Second, linger: 2 * time.Minute, propose: shortTTLs},
	{topic: triage.OldVersions, confirm: 10 * time.Second, linger: 2 * time.Minute, propose: oldVersions},
	{topic: triage.NeverRead, confirm: 10 * time.Second, linger: 2 * time.Minute, propose: neverRead},
	{topic: triage.SlowCommands, linger: time.Minute, propose: slowCommands},
	{topic: triage.BigKeys, linger: 20 * time.Second, propose: bigKeys},
}

func idOf(topic triage.Topic, about string) string {
	return fmt.Sprintf("%s-%06x", topic, crc32.ChecksumIEEE([]byte(about))>>8)
}
