package redis

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// ownUse is our own part in a node's counters.
type ownUse struct {
	ops, bytes, hits, misses, expired, scans, ttls, infos uint64
	// Streams send commands that Redis runs up to two leases later.
	streamOps, streamMisses uint64
}

// These are more than two leases can owe. The rest was lost with its connection.
const (
	maxOwedOps    = 64
	maxOwedMisses = 4
)

// reading is a node's counters at one moment.
type reading struct {
	info
	at  time.Time
	own ownUse // so far
	// othersScans is how often other clients called SCAN since the reading before.
	othersScans uint64
	// What our streams have sent, and the counters do not show yet.
	owedOps, owedMisses uint64
	configured          bool // CONFIG SET was called since the reading before
}

func (r *reading) gauges() (m triage.Metrics) {
	m[triage.Keys], m[triage.VolatileKeys] = r.keys()
	m[triage.Memory] = r.numbers[infoMemory].Value()
	m[triage.MaxMemory] = r.numbers[infoMaxMemory].Value()
	m[triage.RedisClients] = r.numbers[infoClients].Value()
	m[triage.RedisMaxClients] = r.numbers[infoMaxClients].Value()
	return m
}

// wasReset reports whether the counters were zeroed in between, as CONFIG RESETSTAT does.
func (r *reading) wasReset(before *reading) bool {
	for field := range infoChanges {
		calls := field >= infoFills && r.hasCommands && before.hasCommands
		if r.numbers[field].Fell(before.numbers[field]) || calls && r.numbers[field].N < before.numbers[field].N {
			return true
		}
	}
	return false
}

func (r *reading) calls(before *reading, field int) triage.Value {
	return stats.Counter{N: r.numbers[field].N, OK: r.hasCommands}.Since(stats.Counter{N: before.numbers[field].N, OK: before.hasCommands})
}

// surveyedByOthers counts the TTLs that other clients read while they scanned. A second watcher's
// survey brings thousands of such hits when keys vanish, which would hide the fall in the application's.
func (r *reading) surveyedByOthers(before *reading) uint64 {
	if r.onDisk() {
		return 0
	}
	// An application may read TTLs too, but not by SCAN. A batch may follow its SCAN into the next interval.
	batches := r.othersScans + min(1, before.othersScans)
	return min(r.othersCalls(before, infoTTLs, r.own.ttls-before.own.ttls), batches*2*scanCount)
}

func (r *reading) othersCalls(before *reading, field int, own uint64) uint64 {
	return uint64(max(0, r.calls(before, field).V-float64(own)))
}

// unseen is the part of our own count that a counter has not grown by.
func unseen(own uint64, grew triage.Value) uint64 { return own - min(own, uint64(grew.V)) }

// rates adds what happened since an earlier reading of the same process.
func (r *reading) rates(before *reading, node *triage.Node) {
	r.othersScans = r.othersCalls(before, infoScans, r.own.scans-before.own.scans)
	m := &node.Metrics
	span := r.at.Sub(before.at)
	surveyed := r.surveyedByOthers(before)
	node.Surveyed = int(surveyed)
	grew := func(field int) triage.Value { return r.numbers[field].Since(before.numbers[field]) }
	m[triage.Hits] = source.PerSecond(grew(infoHits), r.own.hits-before.own.hits+surveyed, span)
	ownMisses := r.own.misses - before.own.misses + r.own.streamMisses - before.own.streamMisses + before.owedMisses
	m[triage.Misses], r.owedMisses = source.PerSecond(grew(infoMisses), ownMisses, span), min(maxOwedMisses, unseen(ownMisses, grew(infoMisses)))
	m[triage.HitRate] = m[triage.Hits].Over(m[triage.Hits].Plus(m[triage.Misses]))
	m[triage.Expired] = source.PerSecond(grew(infoExpired), r.own.expired-before.own.expired, span)
	m[triage.Evicted] = source.PerSecond(grew(infoEvicted), 0, span)
	ownOps := r.own.ops - before.own.ops + uint64(r.calls(before, infoDiscovery).V) + r.own.streamOps - before.own.streamOps + before.owedOps
	m[triage.RedisOps], r.owedOps = source.PerSecond(grew(infoOps), ownOps, span), min(maxOwedOps, unseen(ownOps, grew(infoOps)))
	m[triage.BytesSent] = source.PerSecond(grew(infoBytesSent), r.own.bytes-before.own.bytes, span)
	m[triage.ExpiredFields] = source.PerSecond(grew(infoExpiredFields), 0, span)
	m[triage.RefusedWrites], node.Refusals = r.refusedWrites(before, span)
	node.WriteErrors = r.writeErrors(before, span, m[triage.RefusedWrites])
	m[triage.RedisRejected] = source.PerSecond(grew(infoRejected), 0, span)
	m[triage.Changes] = source.PerSecond(grew(infoChanges), 0, span)
	m[triage.Fills] = source.PerSecond(r.calls(before, infoFills), 0, span)
	m[triage.Deletes] = source.PerSecond(r.calls(before, infoDeletes), 0, span)
	m[triage.Increments] = source.PerSecond(r.calls(before, infoIncrements), 0, span)
	m[triage.Flushes] = source.PerSecond(r.calls(before, infoFlushes), 0, span)
	// Every write that succeeds changes something, so what is left over is fills that lost.
	writes := r.calls(before, infoFills).Plus(r.calls(before, infoIncrements)).Plus(r.calls(before, infoOtherWrites))
	m[triage.LostFills] = source.PerSecond(writes.Minus(grew(infoChanges)), 0, span)
	m[triage.LostFills].V = min(m[triage.LostFills].V, m[triage.Fills].V)

	// The keys that our SCAN expired have left the key count too, so they are not subtracted here.
	had, _ := before.keys()
	born := m[triage.Keys].Minus(had).Plus(grew(infoExpired)).Plus(grew(infoEvicted)).Plus(r.calls(before, infoDeletes))
	m[triage.Born] = born.Over(triage.Of(span.Seconds()))
}

// The errors that tell of refused writes. The first are given to writes alone.
var countedErrors = [...]string{"OOM", "MISCONF", "READONLY", "NOREPLICAS", "NOPERM", "NOAUTH", "MOVED", "ASK"}

const (
	errorsOfWrites = 4 // so many of countedErrors
	errorsOfAccess = 6 // up to here, they are given to reads as well
)

// refusedWrites counts the writes that were refused since an earlier reading, and says with which errors.
func (r *reading) refusedWrites(before *reading, span time.Duration) (total triage.Value, refusals []triage.ErrorRate) {
	var grew [len(countedErrors)]float64
	for i, word := range countedErrors {
		grew[i] = growth(r.failures.words[word], before.failures.words[word])
	}
	// Errors inside a script are not counted as rejected calls, and a redirect is.
	rejected := r.calls(before, infoRejectedWrites)
	for _, redirects := range grew[errorsOfAccess:] {
		rejected.V -= redirects
	}
	var named float64
	for i, count := range grew[:errorsOfAccess] {
		if i >= errorsOfWrites {
			count = min(count, rejected.V-named)
		}
		if count > 0 {
			named, refusals = named+count, append(refusals, triage.ErrorRate{Error: countedErrors[i], Rate: count / span.Seconds()})
		}
	}
	slices.SortStableFunc(refusals, func(a, b triage.ErrorRate) int { return cmp.Compare(b.Rate, a.Rate) })
	if !r.hasErrors {
		return triage.Value{}, nil
	}
	return triage.Of(max(named, rejected.V) / span.Seconds()), refusals
}

// watcherCount counts the watchers of one server, who share its budgets.
type watcherCount struct {
	watchers float64 // we are one
	infoRate float64 // other clients' calls of INFO a second, as a slowly falling peak
}

// count takes every client that tracks keys for a watcher, as far as the calls of INFO bear that out:
// an application's client-side cache tracks keys too, but does not poll.
func (c *watcherCount) count(now, before *reading, weTrack bool) {
	calls := now.othersCalls(before, infoInfos, now.own.infos-before.own.infos)
	c.infoRate = max(0.9*c.infoRate, float64(calls)/now.at.Sub(before.at).Seconds())
	others := float64(now.numbers[infoTracking].N)
	if weTrack {
		others--
	}
	c.watchers = 1 + max(0, min(others, math.Round(c.infoRate)))
}
