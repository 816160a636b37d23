package triage

// Metric names one measured quantity. Recordings hold these numbers, so the list only grows at its end.
type Metric uint8

// Rates are per second, times are in seconds, and the tool's own commands are already subtracted.
const (
	HitRate         Metric = iota // hits / (hits + misses); derived in totals
	Hits                          // keys found
	Misses                        // keys not found
	Fills                         // calls of SET, SETEX, PSETEX, SETNX, MSET, HSET, HMSET and the like, on primaries
	Deletes                       // calls of DEL and UNLINK, on primaries
	Increments                    // calls of INCR, INCRBY, DECR, HINCRBY and the like, on primaries
	Expired                       // keys, on primaries
	Evicted                       // keys, on primaries
	Born                          // change in keys + expired + evicted + deletes; negative in a flush
	Flushes                       // calls of FLUSHALL and FLUSHDB
	Changes                       // keys or fields really changed
	RedisOps                      // commands
	Keys                          // in every database
	VolatileKeys                  // keys with a TTL
	Memory                        // bytes
	MaxMemory                     // bytes; 0 is no limit
	RedisClients                  // connected
	RedisRejected                 // connections refused
	RedisRTT                      // of the poll
	DBReads                       // SELECTs started
	DBWrites                      // INSERTs, UPDATEs, DELETEs and REPLACEs
	DBEmpty                       // SELECTs that found nothing; only MariaDB counts them
	DBRowsSent                    // by SELECTs and prepared executions; needs performance_schema
	DBKeyLookups                  // Handler_read_key
	DBRowsRead                    // Innodb_rows_read, or Rows_read on MariaDB
	DBPrepared                    // executions of server-side prepared statements
	Connected                     // Threads_connected
	MaxConnected                  // max_connections
	Running                       // Threads_running, less the tool's own and the server's daemons
	DBRefused                     // connections refused
	DBSlow                        // Slow_queries
	DBLockWaits                   // row lock waits now
	DBRTT                         // of the poll
	ProbeP50                      // over the probe's window
	ProbeP99                      // over the probe's window
	ProbeErrors                   // share of the window's requests that failed or answered 5xx
	ProbeNotFound                 // share that answered 404
	ProbeRequests                 // how many requests the window holds
	RedisMaxClients               // the limit on connections
	RefusedWrites                 // writes that Redis answered with an error
	LostFills                     // at least so many fills changed nothing, as when SET NX loses
	ExpiredFields                 // of hashes, on primaries
	BytesSent                     // by Redis to its clients
	NumMetrics
)

// Unit says how a metric is printed.
type Unit uint8

// The units.
const (
	PerSecond Unit = iota
	Number
	Share // from 0 to 1
	Size  // bytes
	Seconds
)

// fold says how the nodes' values become the total.
type fold uint8

const (
	sum          fold = iota
	sumPrimaries      // replicas repeat their primary's keys and writes
	worst
)

var metrics = [NumMetrics]struct {
	name   string
	source Source
	unit   Unit
	fold   fold
}{
	HitRate:         {"hit_rate", Redis, Share, worst},
	Hits:            {"hits", Redis, PerSecond, sum},
	Misses:          {"misses", Redis, PerSecond, sum},
	Fills:           {"fills", Redis, PerSecond, sumPrimaries},
	Deletes:         {"deletes", Redis, PerSecond, sumPrimaries},
	Increments:      {"increments", Redis, PerSecond, sumPrimaries},
	Expired:         {"expired", Redis, PerSecond, sumPrimaries},
	Evicted:         {"evicted", Redis, PerSecond, sumPrimaries},
	Born:            {"keys_created", Redis, PerSecond, sumPrimaries},
	Flushes:         {"flushes", Redis, PerSecond, sumPrimaries},
	Changes:         {"changes", Redis, PerSecond, sumPrimaries},
	RedisOps:        {"redis_ops", Redis, PerSecond, sum},
	Keys:            {"keys", Redis, Number, sumPrimaries},
	VolatileKeys:    {"keys_with_ttl", Redis, Number, sumPrimaries},
	Memory:          {"memory_bytes", Redis, Size, sumPrimaries},
	MaxMemory:       {"max_memory_bytes", Redis, Size, sumPrimaries},
	RedisClients:    {"redis_clients", Redis, Number, sum},
	RedisRejected:   {"redis_rejected", Redis, PerSecond, sum},
	RedisRTT:        {"redis_rtt_seconds", Redis, Seconds, worst},
	DBReads:         {"db_reads", MySQL, PerSecond, sum},
	DBWrites:        {"db_writes", MySQL, PerSecond, sumPrimaries},
	DBEmpty:         {"db_empty_reads", MySQL, PerSecond, sum},
	DBRowsSent:      {"db_rows_sent", MySQL, PerSecond, sum},
	DBKeyLookups:    {"db_key_lookups", MySQL, PerSecond, sum},
	DBRowsRead:      {"db_rows_read", MySQL, PerSecond, sum},
	DBPrepared:      {"db_prepared_executions", MySQL, PerSecond, sum},
	Connected:       {"threads_connected", MySQL, Number, sum},
	MaxConnected:    {"max_connections", MySQL, Number, sum},
	Running:         {"threads_running", MySQL, Number, sum},
	DBRefused:       {"db_refused", MySQL, PerSecond, sum},
	DBSlow:          {"db_slow_queries", MySQL, PerSecond, sum},
	DBLockWaits:     {"db_lock_waits", MySQL, Number, sum},
	DBRTT:           {"db_rtt_seconds", MySQL, Seconds, worst},
	ProbeP50:        {"probe_p50_seconds", Probe, Seconds, worst},
	ProbeP99:        {"probe_p99_seconds", Probe, Seconds, worst},
	ProbeErrors:     {"probe_error_rate", Probe, Share, worst},
	ProbeNotFound:   {"probe_not_found_rate", Probe, Share, worst},
	ProbeRequests:   {"probe_requests", Probe, Number, sum},
	RedisMaxClients: {"redis_max_clients", Redis, Number, sum},
	RefusedWrites:   {"refused_writes", Redis, PerSecond, sum},
	LostFills:       {"lost_fills", Redis, PerSecond, sumPrimaries},
	ExpiredFields:   {"expired_fields", Redis, PerSecond, sumPrimaries},
	BytesSent:       {"redis_bytes_sent", Redis, PerSecond, sum},
}

// Name is the metric's field in JSON.
func (m Metric) Name() string { return metrics[m].name }

// Source is the kind of node that measures the metric.
func (m Metric) Source() Source { return metrics[m].source }

// Unit says how the metric is printed.
func (m Metric) Unit() Unit { return metrics[m].unit }

// Metrics holds one value for each metric: of one node, of all together, or their usual levels.
type Metrics [NumMetrics]Value

// Totals folds the nodes that answered. If one of them lacks a value that the
// others have, the total is a gap, since a partial sum would look like a fall.
// A server that is down is left out: it serves nothing. A failing probe still counts its errors.
func (s Sample) Totals() Metrics {
	var totals Metrics
	for m := range NumMetrics {
		totals[m] = s.total(m)
	}
	totals[HitRate] = totals[Hits].Over(totals[Hits].Plus(totals[Misses]))
	return totals
}

func (s Sample) total(m Metric) Value {
	var total Value
	how := metrics[m]
	for i := range s.Nodes {
		n := &s.Nodes[i]
		if n.Source != how.source || !n.Status.Answers() && n.Source != Probe || how.fold == sumPrimaries && n.Replica {
			continue
		}
		switch v := n.Metrics[m]; {
		case how.fold == worst:
			if v.OK && (!total.OK || v.V > total.V) {
				total = v
			}
		case !v.OK:
			return Value{}
		default:
			total = Of(total.V + v.V)
		}
	}
	return total
}
