package redis

import "strings"

// keyUse says where a command has its keys. An argument of any other command
// may be a value or a password, so it is never kept.
type keyUse struct {
	first  int // the first key's position; 0 if there is none
	step   int // to the next key; 0 if there is only one
	writes bool
	script bool // its keys are counted in the argument before them
}

var keyUses = func() map[string]keyUse {
	uses := map[string]keyUse{}
	for use, commands := range map[keyUse]string{
		{first: 1}: `GET GETEX GETRANGE GETBIT STRLEN BITCOUNT HGET HMGET HGETALL HEXISTS HKEYS HVALS HLEN HSCAN
			LINDEX LLEN LRANGE SCARD SISMEMBER SMISMEMBER SMEMBERS SRANDMEMBER SSCAN SORT
			ZCARD ZCOUNT ZRANGE ZRANGEBYSCORE ZRANK ZREVRANGE ZREVRANGEBYSCORE ZREVRANK ZSCORE ZSCAN
			XLEN XRANGE XREVRANGE PFCOUNT GEOSEARCH GEORADIUS BF.EXISTS BF.MEXISTS JSON.GET DUMP TTL`,
		{first: 1, step: 1}: `MGET EXISTS TOUCH SINTER SUNION SDIFF`,
		{first: 1, writes: true}: `SET SETEX PSETEX SETNX GETSET GETDEL APPEND SETRANGE SETBIT INCR INCRBY INCRBYFLOAT DECR DECRBY
			EXPIRE PEXPIRE EXPIREAT PEXPIREAT PERSIST RENAME RESTORE HSET HMSET HSETNX HSETEX HDEL HINCRBY HINCRBYFLOAT
			LPUSH RPUSH LPOP RPOP BLPOP BRPOP LREM LSET LTRIM LMOVE RPOPLPUSH SADD SREM SPOP
			ZADD ZINCRBY ZREM ZPOPMIN ZPOPMAX ZREMRANGEBYRANK ZREMRANGEBYSCORE XADD XTRIM XACK PFADD GEOADD
			BF.ADD BF.MADD BF.INSERT JSON.SET`,
		{first: 1, step: 1, writes: true}: `DEL UNLINK`,
		{first: 1, step: 2, writes: true}: `MSET MSETNX`,
		{first: 3, script: true}:          `EVAL EVALSHA EVAL_RO EVALSHA_RO FCALL FCALL_RO`,
	} {
		for command := range strings.FieldsSeq(commands) {
			uses[command] = use
		}
	}
	return uses
}()
