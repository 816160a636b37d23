package redis

import (
	"bytes"
	"cmp"
	"strconv"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// maxInfo is several times the longest INFO seen; the rest would be dropped.
	maxInfo      = 128 << 10
	maxDatabases = 256
)

// The numbers read from INFO.
const (
	infoHits = iota
	infoMisses
	infoExpired
	infoEvicted
	infoOps
	infoRejected
	infoBytesSent
	infoExpiredFields
	infoFills
	infoDeletes
	infoIncrements
	infoFlushes
	infoScans
	infoTTLs
	infoInfos
	infoConfigs
	infoOtherWrites // that always change something
	infoRejectedWrites
	infoDiscovery // calls of CLUSTER NODES, which are no traffic of the cache's
	infoChanges   // the first that may fall without a reset: a save zeroes it
	infoMemory
	infoMaxMemory
	infoClients
	infoMaxClients
	infoUptime
	infoReplicas
	infoLoading
	infoProcess
	infoTracking
	infoInput        // kilobytes a second
	infoOpsNow       // commands a second
	infoLongestInput // bytes that one client had sent at once, in the last few seconds
	infoNumbers
)

var infoFields = map[string]int{
	"keyspace_hits": infoHits, "keyspace_misses": infoMisses, "expired_keys": infoExpired, "evicted_keys": infoEvicted,
	"total_commands_processed": infoOps, "rejected_connections": infoRejected, "rdb_changes_since_last_save": infoChanges,
	"used_memory": infoMemory, "maxmemory": infoMaxMemory, "connected_clients": infoClients, "uptime_in_seconds": infoUptime,
	"connected_slaves": infoReplicas, "loading": infoLoading, "process_id": infoProcess,
	"tracking_clients": infoTracking, "instantaneous_input_kbps": infoInput, "instantaneous_ops_per_sec": infoOpsNow,
	"maxclients": infoMaxClients, "total_net_output_bytes": infoBytesSent, "client_recent_max_input_buffer": infoLongestInput,
	"expired_subkeys": infoExpiredFields, "expired_fields": infoExpiredFields, // Redis and Valkey
	"total_found": infoHits, "total_notfound": infoMisses, // Garnet
}

var infoCommands = map[string]int{
	"set": infoFills, "setex": infoFills, "psetex": infoFills, "setnx": infoFills, "mset": infoFills, "msetnx": infoFills,
	"msetex": infoFills, "getset": infoFills, "hset": infoFills, "hmset": infoFills, "hsetnx": infoFills, "hsetex": infoFills,
	"json.set": infoFills, "json.mset": infoFills,
	"del": infoDeletes, "unlink": infoDeletes, "getdel": infoDeletes, "delex": infoDeletes,
	"incr": infoIncrements, "incrby": infoIncrements, "incrbyfloat": infoIncrements, "decr": infoIncrements,
	"decrby": infoIncrements, "hincrby": infoIncrements, "hincrbyfloat": infoIncrements, "zincrby": infoIncrements,
	"expire": infoOtherWrites, "pexpire": infoOtherWrites, "lpush": infoOtherWrites, "rpush": infoOtherWrites, "xadd": infoOtherWrites,
	"config|set": infoConfigs,
	"flushall":   infoFlushes, "flushdb": infoFlushes,
	"scan": infoScans, "pttl": infoTTLs, "info": infoInfos,
	"cluster|nodes": infoDiscovery, "cluster": infoDiscovery,
}

// products are the servers that also claim a redis_version.
var products = map[string]string{
	"valkey_version": "Valkey", "kvrocks_version": "Kvrocks", "dragonfly_version": "Dragonfly", "garnet_version": "Garnet",
}

// info is what a poll keeps of INFO. What it leaves out stays unknown.
type info struct {
	numbers       [infoNumbers]stats.Counter
	name, version string
	runID, policy string
	replica       bool
	sentinel      bool
	cluster       bool
	hasKeyspace   bool
	hasCommands   bool
	hasErrors     bool
	failures      failures
	databases     []database
	redisVersion  string
}

type database struct {
	index          int
	keys, volatile uint64
}

// parse adds one INFO reply. It skips whatever it does not understand.
func (in *info) parse(reply stats.Info) {
	for name, value := range reply.Fields() {
		if field, ok := infoFields[string(name)]; ok {
			in.numbers[field] = value.Number()
		} else if command, ok := stats.CommandOf(name); ok {
			in.addCommand(command, value)
		} else {
			in.parseWords(name, value)
		}
	}
}

func (in *info) addCommand(command []byte, counts stats.InfoValue) {
	in.hasCommands = true
	in.failures.addCommand(command, counts)
	if field, ok := infoCommands[string(command)]; ok {
		in.numbers[field].N += counts.Item("calls").Number().N
		if field == infoFills || field == infoIncrements || field == infoOtherWrites {
			in.numbers[infoRejectedWrites].N += counts.Item("rejected_calls").Number().N
		}
	}
}

func (in *info) parseWords(name []byte, value stats.InfoValue) {
	word := func() string { return string(value[:min(len(value), 64)]) }
	switch string(name) {
	case "# Keyspace":
		in.hasKeyspace, in.databases = true, nil // some servers send everything, whatever section is asked for
	case "# Commandstats", "# CommandStats":
		in.hasCommands = false                   // a heading alone counts nothing
		clear(in.numbers[infoFills:infoChanges]) // some servers list them in the plain INFO too
	case "# Errorstats":
		in.hasErrors = true
		in.failures.all = 0 // some servers send them twice
	case "redis_version":
		in.redisVersion = word()
	case "run_id":
		in.runID = word()
	case "maxmemory_policy":
		in.policy = word()
	case "role":
		in.replica = stats.IsReplica(value)
	case "redis_mode", "server_mode":
		in.sentinel, in.cluster = string(value) == "sentinel", string(value) == "cluster"
	default:
		if index, ok := bytes.CutPrefix(name, []byte("db")); ok {
			in.addDatabase(stats.ParseCounter(index), value)
		} else if failure, ok := bytes.CutPrefix(name, []byte("errorstat_")); ok {
			in.failures.addError(failure, value.Item("count").Number().N)
		} else if product, ok := products[string(name)]; ok {
			in.name, in.version = product, word()
		}
	}
}

func (in *info) addDatabase(index stats.Counter, counts stats.InfoValue) {
	keys := counts.Item("keys").Number()
	if !index.OK || index.N > 1<<20 || !keys.OK {
		return
	}
	in.hasKeyspace = true
	if keys.N > 0 && len(in.databases) < maxDatabases {
		in.databases = append(in.databases, database{index: int(index.N), keys: keys.N, volatile: counts.Item("expires").Number().N})
	}
}

func (in *info) product() string {
	name, version := cmp.Or(in.name, "Redis"), cmp.Or(in.version, in.redisVersion)
	if version == "" {
		return name
	}
	return name + " " + version
}

func (in *info) identity() string {
	if in.runID == "" && in.numbers[infoProcess].OK {
		return "pid " + strconv.FormatUint(in.numbers[infoProcess].N, 10)
	}
	return in.runID
}

func (in *info) uptime() time.Duration {
	return time.Duration(min(in.numbers[infoUptime].N, 1<<32)) * time.Second
}

// hasStats is false for a proxy's INFO about itself.
func (in *info) hasStats() bool { return in.numbers[infoHits].OK || in.numbers[infoMisses].OK }

// onDisk is true of Kvrocks, whose key count is stale until someone starts a count, and whose TTL lookups count no hit.
func (in *info) onDisk() bool { return in.name == "Kvrocks" }

func (in *info) keys() (all, volatile triage.Value) {
	if !in.hasKeyspace || in.onDisk() {
		return all, volatile
	}
	all.OK, volatile.OK = true, true
	for _, db := range in.databases {
		all.V, volatile.V = all.V+float64(db.keys), volatile.V+float64(db.volatile)
	}
	return all, volatile
}
