package keyspace

// ExpireCopy brings forward the expiry of a key that still holds the value with this digest, whether or not it has a TTL.
// A deadline in the past deletes the key.
func ExpireCopy(at Location, digest string, deadline int64) Call {
	return expireCopyScript.On(at, digest, deadline)
}

var expireCopyScript = NewScript(nil, digestLua+`
local left = redis.call('PTTL', key)
if left == -2 then return ABSENT end
if digest() ~= ARGV[2] then return OTHER end
if left >= 0 and tonumber(ARGV[3]) >= now + left then return UNCHANGED end
redis.call('PEXPIREAT', key, ARGV[3])
return DONE`)
