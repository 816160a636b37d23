package commandlog

import (
	"strings"
	"time"
)

// action is what a command does to a key.
type action uint8

const (
	ignores action = iota
	reads
	stores
	renews // gives it a TTL
	deletes
	increments
	pushes
	pops
	changes // in any other way
	flushes
	runsScript
)

// grammar says which arguments of a command are of use, by position. Any other may be a value or a password, so it is never kept.
type grammar struct {
	action    action
	keyAt     int // the first key; 0 if there is none, or if it follows the word STREAMS
	step      int // to the next key; 0 if there is only one
	fieldAt   int // of a hash
	ttlAt     int
	unit      ttlUnit
	optionsAt int  // the first of the words that may follow
	resets    bool // the key loses its TTL, unless it is given one
	ifNew     bool // it stores only if the key is absent
}

// ttlUnit is how a command gives an expiry. The zero value is no unit.
type ttlUnit struct {
	size     time.Duration
	absolute bool
}

var (
	seconds        = ttlUnit{size: time.Second}
	milliseconds   = ttlUnit{size: time.Millisecond}
	atSeconds      = ttlUnit{size: time.Second, absolute: true}
	atMilliseconds = ttlUnit{size: time.Millisecond, absolute: true}

	ttlOptions = map[string]ttlUnit{"EX": seconds, "PX": milliseconds, "EXAT": atSeconds, "PXAT": atMilliseconds}
)

// grammars leaves out what a watcher sends, such as PTTL and TYPE. Those read no value.
var grammars = func() map[string]grammar {
	all := map[string]grammar{}
	for g, commands := range map[grammar]string{
		{action: reads, keyAt: 1}: `GET GETRANGE GETBIT STRLEN BITCOUNT HGETALL HGETEX HKEYS HVALS HLEN HSCAN
			LINDEX LLEN LRANGE SCARD SISMEMBER SMISMEMBER SMEMBERS SRANDMEMBER SSCAN SORT
			ZCARD ZCOUNT ZRANGE ZRANGEBYSCORE ZRANK ZREVRANGE ZREVRANGEBYSCORE ZREVRANK ZSCORE ZSCAN
			XLEN XRANGE XREVRANGE PFCOUNT GEOSEARCH GEORADIUS BF.EXISTS BF.MEXISTS JSON.GET DUMP`,
		{action: reads, keyAt: 1, optionsAt: 2}: `GETEX`,
		{action: reads, keyAt: 1, fieldAt: 2}:   `HGET HMGET HEXISTS`,
		{action: reads, keyAt: 1, step: 1}:      `MGET EXISTS TOUCH SINTER SUNION SDIFF`,

		{action: stores, keyAt: 1, resets: true, optionsAt: 3}:         `SET GETSET`,
		{action: stores, keyAt: 1, resets: true, ifNew: true}:          `SETNX`,
		{action: stores, keyAt: 1, ttlAt: 2, unit: seconds}:            `SETEX`,
		{action: stores, keyAt: 1, ttlAt: 2, unit: milliseconds}:       `PSETEX`,
		{action: stores, keyAt: 1, step: 2, resets: true}:              `MSET`,
		{action: stores, keyAt: 1, step: 2, resets: true, ifNew: true}: `MSETNX`,
		{action: stores, keyAt: 1, fieldAt: 2}:                         `HSET HMSET HSETNX`,
		{action: stores, keyAt: 1}:                                     `HSETEX JSON.SET`,

		{action: renews, keyAt: 1, ttlAt: 2, optionsAt: 3, unit: seconds}:        `EXPIRE`,
		{action: renews, keyAt: 1, ttlAt: 2, optionsAt: 3, unit: milliseconds}:   `PEXPIRE`,
		{action: renews, keyAt: 1, ttlAt: 2, optionsAt: 3, unit: atSeconds}:      `EXPIREAT`,
		{action: renews, keyAt: 1, ttlAt: 2, optionsAt: 3, unit: atMilliseconds}: `PEXPIREAT`,
		{action: renews, keyAt: 1, resets: true}:                                 `PERSIST`,

		{action: deletes, keyAt: 1, step: 1}: `DEL UNLINK`,
		{action: deletes, keyAt: 1}:          `GETDEL`,
		{action: increments, keyAt: 1}:       `INCR INCRBY INCRBYFLOAT DECR DECRBY HINCRBY HINCRBYFLOAT ZINCRBY PFADD`,
		{action: pushes, keyAt: 1}:           `LPUSH RPUSH LPUSHX RPUSHX XADD`,
		{action: pops, keyAt: 1}:             `LPOP RPOP BLPOP BRPOP LMOVE BLMOVE RPOPLPUSH BRPOPLPUSH ZPOPMIN ZPOPMAX BZPOPMIN BZPOPMAX`,
		{action: pops, optionsAt: 1}:         `XREAD XREADGROUP`,
		{action: changes, keyAt: 1}: `APPEND SETRANGE SETBIT RENAME RESTORE HDEL LREM LSET LTRIM SADD SREM SPOP
			ZADD ZREM ZREMRANGEBYRANK ZREMRANGEBYSCORE XTRIM XACK XDEL GEOADD BF.ADD BF.MADD BF.INSERT`,
		{action: flushes}:    `FLUSHALL FLUSHDB`,
		{action: runsScript}: `EVAL EVALSHA EVAL_RO EVALSHA_RO FCALL FCALL_RO`,
	} {
		for command := range strings.FieldsSeq(commands) {
			all[command] = g
		}
	}
	return all
}()

func (g grammar) hasKeyAt(position int) bool {
	return g.keyAt > 0 && (position == g.keyAt || g.step > 0 && (position-g.keyAt)%g.step == 0)
}

// FirstKey is the position of a command's first key, or 0 if none is known. A script's keys are counted in the argument before them.
func FirstKey(upperCaseCommand string) (position int, script bool) {
	g := grammars[upperCaseCommand]
	if g.action == runsScript {
		return 3, true
	}
	return g.keyAt, false
}

// Writes reports whether a command is known to change a key.
func Writes(upperCaseCommand string) bool {
	g := grammars[upperCaseCommand]
	return g.keyAt > 0 && g.action != reads
}
