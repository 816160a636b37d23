package keyspace

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const digestLua = `local function digest()
  local kind = redis.call('TYPE', key).ok
  if kind == 'none' then return nil end
  if kind == 'string' then return redis.sha1hex(redis.call('GET', key)) end
  if kind ~= 'hash' then return kind end
  local all, sums = redis.call('HGETALL', key), {}
  for i = 1, #all, 2 do sums[#sums + 1] = redis.sha1hex(#all[i] .. ':' .. all[i] .. all[i + 1]) end
  table.sort(sums)
  return 'h' .. redis.sha1hex(table.concat(sums))
end
`

// storeLua writes the value that starts at ARGV[at] to an absent key, for ttl milliseconds. Lua does
// not roll back, so a hash is written only once PEXPIREAT has been seen to work: it never lacks a TTL.
const storeLua = `local function store(at, ttl)
  if ARGV[at] == '0' then return redis.call('SET', key, ARGV[at + 1], 'PX', ttl) end
  local deadline = string.format('%.0f', now + ttl)
  redis.call('PEXPIREAT', key, deadline)
  redis.call('HSET', key, unpack(ARGV, at + 1))
  redis.call('PEXPIREAT', key, deadline)
end
`

// asWrittenLua goes on only if the key holds the value of digest ARGV[2] and expires at ARGV[3], or at any time if that is 0.
const asWrittenLua = digestLua + `local left, deadline = redis.call('PTTL', key), tonumber(ARGV[3])
if left == -2 then return ABSENT end
if left < 0 or deadline > 0 and (deadline < now + left - 2 or deadline > clock() + left + 2) then return OTHER end
if digest() ~= ARGV[2] then return OTHER end
`

// Each deadline below is in Unix milliseconds by the server's clock, as Millis gives it.

// Place fills an absent key for a short ttl.
func Place(at Location, v Value, ttl time.Duration) Call {
	return placeScript.On(at, v.args(ttl.Milliseconds())...)
}

var placeScript = NewScript(footprint.Counts{triage.Misses: 1, triage.Fills: 1, triage.Born: 1, triage.Changes: 1, triage.RedisOps: 4}, storeLua+`
if redis.call('PTTL', key) ~= -2 then return OTHER end
store(3, ARGV[2])
return DONE`)

// Replace swaps the old value, if it has a TTL, for another with a short ttl.
func Replace(at Location, old, v Value, ttl time.Duration) Call {
	return replaceScript.On(at, v.args(old.Digest(), ttl.Milliseconds())...)
}

var replaceScript = NewScript(footprint.Counts{triage.Hits: 3, triage.Fills: 1, triage.Deletes: 1, triage.Born: 1, triage.Changes: 2, triage.RedisOps: 7}, digestLua+storeLua+`
local found = digest()
if not found then return ABSENT end
if found ~= ARGV[2] then return OTHER end
if redis.call('PTTL', key) <= 0 then return NO_TTL end
if ARGV[4] == '1' then redis.call('UNLINK', key) end
store(4, ARGV[3])
return DONE`)

// Keep gives its full life to what was placed for ttl, if it is still there.
func Keep(at Location, digest string, ttl time.Duration, deadline int64) Call {
	return keepScript.On(at, digest, ttl.Milliseconds(), deadline)
}

var keepScript = NewScript(footprint.Counts{triage.Hits: 3, triage.Changes: 1, triage.RedisOps: 6}, digestLua+`
local found = digest()
if not found then return ABSENT end
local left = redis.call('PTTL', key)
if found ~= ARGV[2] or left < 0 or left > tonumber(ARGV[3]) or tonumber(ARGV[4]) <= now then return OTHER end
redis.call('PEXPIREAT', key, ARGV[4])
return DONE`)

// Remove deletes a key that still holds that value and, unless deadline is 0, expires then.
func Remove(at Location, digest string, deadline int64) Call {
	return removeScript.On(at, digest, deadline)
}

var removeScript = NewScript(footprint.Counts{triage.Hits: 3, triage.Deletes: 1, triage.Changes: 1, triage.RedisOps: 7}, asWrittenLua+`
redis.call('UNLINK', key)
return DONE`)

// AsWritten only looks, and answers Unchanged where Remove would delete.
func AsWritten(at Location, digest string, deadline int64) Call {
	return asWrittenScript.On(at, digest, deadline)
}

var asWrittenScript = NewScript(nil, asWrittenLua+"return UNCHANGED")

// Claim sets a flag or a lock that is not set.
func Claim(at Location, text string, deadline int64) Call {
	return claimScript.On(at, text, deadline)
}

var claimScript = NewScript(footprint.Counts{triage.Fills: 1, triage.Born: 1, triage.Changes: 2, triage.RedisOps: 4}, `
if tonumber(ARGV[3]) <= now then return LATE end
if not redis.call('SET', key, ARGV[2], 'PX', string.format('%.0f', ARGV[3] - now), 'NX') then return OTHER end
redis.call('PEXPIREAT', key, ARGV[3])
return DONE`)

// Shorten brings an expiry forward; a deadline in the past deletes the key. It never adds or lengthens a TTL.
func Shorten(at Location, deadline int64) Call {
	return shortenScript.On(at, deadline)
}

var shortenScript = NewScript(footprint.Counts{triage.Hits: 1, triage.Changes: 1, triage.RedisOps: 4}, `
local left = redis.call('PTTL', key)
if left < 0 then return left == -1 and NO_TTL or ABSENT end
if tonumber(ARGV[2]) >= now + left then return UNCHANGED end
redis.call('PEXPIREAT', key, ARGV[2])
return DONE`)

// Unshare gives a small number an object of its own. Redis shares one between all keys that hold it, and with it the time of the last read.
func Unshare(at Location, number string) Call {
	return unshareScript.On(at, number)
}

var unshareScript = NewScript(footprint.Counts{triage.Hits: 1, triage.Changes: 1, triage.RedisOps: 4}, `
if redis.pcall('GET', key) ~= ARGV[2] then return OTHER end
redis.call('SETRANGE', key, 0, ARGV[2])
return DONE`)
