package keyspace

import (
	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Discard deletes a key that still holds that value, even if it has no TTL. It is for a value that is known to be wrong.
func Discard(at Location, digest string) Call { return discardScript.On(at, digest) }

var discardScript = NewScript(footprint.Counts{triage.Hits: 2, triage.Deletes: 1, triage.Changes: 1, triage.RedisOps: 5}, digestLua+`
local found = digest()
if not found then return ABSENT end
if found ~= ARGV[2] then return OTHER end
redis.call('UNLINK', key)
return DONE`)

// TryDiscard sends Discard's commands for a key that is absent. It changes nothing, and fails where Discard would.
func TryDiscard(absent Location) Call { return tryDiscardScript.On(absent) }

var tryDiscardScript = NewScript(footprint.Counts{triage.Misses: 3, triage.Deletes: 1, triage.RedisOps: 6}, `
if redis.call('TYPE', key).ok ~= 'none' then return OTHER end
redis.call('GET', key)
redis.call('HGETALL', key)
redis.call('UNLINK', key)
return DONE`)
