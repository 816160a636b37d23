package play

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Case is a fault, or a disturbance that is none.
type Case struct {
	Name, About string
	// Only names the one application that can play it, if not both of those can.
	Only App
	// playable are the applications of the lab that can play it, for a case that all such do in the long form.
	playable []App
	// DB names the one server that it is about, if any.
	DB DB
	// Stars names the neighbour that it is about, if any.
	Stars NeighbourKind

	// tune changes the drawn profile. furnish may take its time; prepare runs just before the tool starts, and knows the onset.
	// play runs from the onset until the servers have recovered, and notes each finding that is due.
	furnish func(*stage)
	tune    func(*profile, *source)
	prepare func(*stage)
	play    func(*stage)
}

// Cases lists the cases of the shop and the forum that take under a minute. Programme has those of the lab.
func Cases() []Case {
	return []Case{
		{Name: "penetration-random", About: "random absent ids, at once", play: attack(triage.RandomIDs)},
		{Name: "breakdown-expiry", About: "the hot key expires, once", tune: stampede, prepare: expireAtOnset, play: oneStampede},
		{Name: "avalanche-expiry", About: "most keys expire together", prepare: alignExpiry, play: massExpiry},
		{Name: "quiet-steady", About: "nothing happens", play: (*stage).hold},
		{Name: "avalanche-flush", About: "FLUSHALL or FLUSHDB", play: flush},
		{Name: "penetration-few", About: "the same few absent ids, at once", play: attack(triage.FewIDs)},
		{Name: "breakdown-starved", About: "the hot key expires and no rebuild ends in a fill", tune: starving, play: starved},
		{Name: "avalanche-dead", About: "Redis is killed", play: killRedis},
		{Name: "quiet-lock", About: "the hot key vanishes every few seconds, behind a lock", tune: locked, play: deleteBehindLock},
		{Name: "database-slow", About: "slow reports pile up", play: slowReports},
		{Name: "textbook", About: "a starved hot key and a few absent ids together", tune: starving, play: textbook},
		{Name: "breakdown-short", About: "a stampede that is over within one poll", tune: shortStampede, prepare: expireAtOnset, play: oneStampede},
		{Name: "avalanche-eviction", About: "an export floods a full Redis", prepare: nearlyFull, play: flood},
		{Name: "quiet-ramp", About: "a load test takes traffic up fourfold", tune: quarterRate, play: ramp},
		{Name: "penetration-ramp", About: "random absent ids, ramping up over 10 s", tune: lasting(13 * time.Second), play: rampingAttack(triage.RandomIDs)},
		{Name: "breakdown-delete", About: "the hot key is deleted, once", tune: stampede, play: deleteHotKey},
		{Name: "avalanche-restart", About: "Redis restarts cold", play: restartRedis},
		{Name: "quiet-batch", About: "a batch job reads MySQL", play: batchJob},
		{Name: "breakdown-recurring", About: "the hot key expires every 4 s", tune: recurring, play: keepExpiring},
		{Name: "avalanche-frozen", About: "Redis freezes", play: freezeRedis},
		{Name: "quiet-blacklist", About: "lookups surge that miss and never reach MySQL", play: blacklist},
		{Name: "avalanche-bypass", About: "the application gives up on a Redis that still answers", play: bypass},
		{Name: "refill-oom", About: "Redis is out of memory, so rows that exist are not cached", tune: notEvicting, play: outOfMemory},
		{Name: "quiet-unread-expiry", About: "30,000 keys that nobody reads expire", prepare: unreadKeys, play: (*stage).hold},
		{Name: "underway-penetration", About: "random absent ids, since before the tool started", tune: underWay, play: attack(triage.RandomIDs)},
		{Name: "database-row-lock", About: "updates pile up behind a row lock", play: rowLock},
		{Name: "quiet-null-markers", About: "absent ids, behind null markers", tune: nullMarkers, play: markedIDs},
		{Name: "wave", About: "half the keys will expire in 4 minutes", tune: fromLaunch, prepare: loadWave, play: comingWave},
		{Name: "avalanche-db-full", About: "a flush, while MySQL refuses connections", play: flushWhileFull},
		{Name: "quiet-sixty", About: "a steady hit rate of 60%", tune: sixtyPercent, play: (*stage).hold},
		{Name: "breakdown-redeleted", About: "the hot key is deleted every 3 s", tune: recurring, play: keepDeleting},
		{Name: "quiet-stop", About: "traffic stops, and comes back", play: stopTraffic},
		{Name: "underway-breakdown", About: "a starved hot key, since before the tool started", tune: both(starving, underWay), play: starved},
		{Name: "quiet-reset", About: "both servers' counters are reset", play: resetCounters},
		{Name: "flush-and-penetration", About: "a flush during an attack with random ids", tune: lasting(12 * time.Second), play: flushDuringAttack(5 * time.Second)},
		{Name: "quiet-trickle", About: "a few requests a second", tune: trickle, play: (*stage).hold},
		{Name: "database-table-lock", About: "the cached table is locked, so misses pile up", play: tableLock},
		{Name: "quiet-logins", About: "logins and rate-limit counters surge", play: loginSurge},
		{Name: "penetration-ramp-few", About: "a few absent ids, ramping up over 10 s", tune: lasting(13 * time.Second), play: rampingAttack(triage.FewIDs)},
		{Name: "quiet-warmer", About: "a job writes every key again", play: warmer},
		{Name: "underway-few", About: "a few absent ids, since before the tool started", tune: underWay, play: attack(triage.FewIDs)},
		{Name: "breakdown-stuck", About: "the hot key's rebuilds hang and fill the pool", Only: Forum, tune: starving, play: stuck},
		{Name: "refill-bug", About: "the application fails to cache rows that exist", Only: Forum, tune: droppingFills, play: readArchive},
		{Name: "quiet-edits", About: "a burst of write-through, some of it on the hot key", Only: Forum, tune: writingThrough, play: editBurst},
	}
}

// Creep is an attack that grows so slowly that no second differs from the one before.
func Creep(length time.Duration) Case {
	return Case{Name: "creep", About: "random absent ids, creeping up over " + length.String(), tune: lasting(length), play: creep}
}

// Healthy is one harmless disturbance after another, amid every kind of neighbour.
func Healthy(length time.Duration) Case {
	return Case{Name: "healthy", About: "mixed healthy traffic for " + length.String(), tune: both(lasting(length), protected), play: mixed}
}

func both(first, second func(*profile, *source)) func(*profile, *source) {
	return func(p *profile, r *source) {
		first(p, r)
		second(p, r)
	}
}

func lasting(length time.Duration) func(*profile, *source) {
	return func(p *profile, _ *source) { p.length = length }
}

func underWay(p *profile, _ *source)   { p.calm, p.length = -4*time.Second, 16*time.Second }
func fromLaunch(p *profile, _ *source) { p.calm, p.length = 0, 13*time.Second }
