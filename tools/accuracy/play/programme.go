package play

import (
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Lab lists the lab's applications.
func Lab() []App { return []App{MediaWiki, Django, TypeORM, GoZero, Laravel, ForumPlus} }

// programme names the cases that each application of the lab plays: those that its habits make hard, and a spread of the rest.
// Those that are only in the long form follow a bar.
var programme = map[App]string{
	MediaWiki: `penetration-random avalanche-flush avalanche-dead database-slow
		| penetration-few penetration-ramp underway-penetration quiet-backlog avalanche-expiry avalanche-restart avalanche-key-change`,
	Django: `breakdown-panel breakdown-and-inserts breakdown-ttl-changed breakdown-starved
		penetration-beside-slow penetration-few-hits penetration-few quiet-second-app
		avalanche-replica avalanche-harmless avalanche-short-ttl avalanche-then-bot avalanche-key-change refusing-misconf
		| penetration-random penetration-random+widgets penetration-random+pages underway-penetration+3s
		breakdown-expiry breakdown-recurring breakdown-expiry+pages breakdown-delete+pages textbook
		avalanche-key-change+pages avalanche-flush+pages avalanche-expiry avalanche-dead avalanche-bypass
		refusing-connections load-crawler database-table-lock quiet-ramp quiet-blacklist`,
	TypeORM: `database-uncached database-just-under penetration-and-stampede refill-bad-ttl load-crawler-dip quiet-monitor
		breakdown-delete+panel avalanche-eviction wave
		| penetration-random penetration-ramp flush-after-penetration
		breakdown-expiry breakdown-short breakdown-delete breakdown-starved breakdown-redeleted
		avalanche-flush avalanche-expiry avalanche-frozen avalanche-key-change refusing-readonly
		load-crawler database-row-lock quiet-null-markers quiet-unread-expiry`,
	GoZero: `database-strain penetration-and-batch penetration-in-load-test avalanche-one-delete avalanche-slow-flush quiet-cron
		avalanche-expiry avalanche-restart
		| penetration-random penetration-ramp underway-penetration flush-after-penetration
		avalanche-flush avalanche-eviction avalanche-db-full avalanche-key-change refill-oom
		load-crawler load-batch quiet-lock quiet-null-markers quiet-stop quiet-reset`,
	Laravel: `breakdown-panel breakdown-stale avalanche-stampedes database-uncached quiet-job-burst quiet-import
		avalanche-invalidation penetration-ramp-few
		| penetration-random penetration-random+rewrites underway-few
		breakdown-expiry breakdown-delete breakdown-starved breakdown-recurring
		avalanche-invalidation+stamps avalanche-dead+signed-in avalanche-flush avalanche-restart
		avalanche-key-change refusing-misconf load-crawler quiet-logins quiet-trickle`,
	ForumPlus: `breakdown-delete+one-hash avalanche-field-expiry penetration-random+uuid avalanche-bypass breakdown-recurring
		| penetration-random+one-hash avalanche-flush+one-hash quiet-steady+one-hash
		penetration-few+local avalanche-flush+local breakdown-expiry+local quiet-edits+local
		flush-and-penetration+uuid breakdown-stuck+uuid refill-bug+uuid quiet-sixty+uuid
		quiet-steady+busy avalanche-flush+busy breakdown-expiry+busy
		breakdown-short+writes breakdown-blink+writes breakdown-redeleted+writes penetration-random+writes
		underway-penetration+3s underway-breakdown+uuid`,
}

// Sets of applications that can play a case.
var (
	withPanels = []App{Django, TypeORM, Laravel}
	// ofOneRow read one row for a page, so that they can be asked for hundreds a second.
	ofOneRow        = []App{Django, TypeORM, GoZero, ForumPlus}
	plainFrameworks = []App{Django, TypeORM, GoZero}
	allButWiki      = []App{Django, TypeORM, GoZero, Laravel, ForumPlus}
	fastAndLight    = []App{TypeORM, GoZero, ForumPlus}
)

// productionCases are what a site with many endpoints, small pools and neighbours meets.
// In the long form, each is played by every application that can.
func productionCases() []Case {
	return []Case{
		{Name: "database-uncached", About: "an uncached query with a constant turns slow, and fills the pool", playable: withPanels,
			tune: readingNotices(10), play: slowNotices(2 * time.Second)},
		{Name: "database-just-under", About: "for a minute, a pool of ten is full of statements that take 0.9 s", playable: []App{TypeORM},
			tune: both(readingNotices(14), lasting(time.Minute)), play: slowNotices(900 * time.Millisecond)},
		{Name: "database-strain", About: "ten times the reads and 13 running, for 16 minutes", playable: []App{GoZero},
			tune: both(lightLoad, lasting(16*time.Minute)), play: strain},

		{Name: "quiet-second-app", About: "each request of a second application misses a ban list, and finds no row", playable: Lab(),
			Stars: SecondApp, play: starSteady},
		{Name: "quiet-job-burst", About: "bursts of queued jobs read rows", playable: Lab(), Stars: ListQueue, play: starJob(400)},
		{Name: "quiet-cron", About: "a cron job refreshes 1,200 cached rows in 4 s", playable: Lab(), Stars: Cron, play: starJob(1200)},
		{Name: "quiet-import", About: "an import looks for rows, finds none, and creates them", playable: Lab(), Stars: Import, play: starJob(800)},
		{Name: "quiet-monitor", About: "another monitor's checks find no rows", playable: Lab(), Stars: Monitor, play: starJob(400)},
		{Name: "load-crawler-dip", About: "a crawler, while the visitors thin out for 2 s", playable: ofOneRow, play: crawlThroughDip},

		{Name: "breakdown-panel", About: "a key with no id expires for the first time, and 13 to 32 workers rebuild it", playable: withPanels,
			tune: hotPanel(firstPanel), prepare: expireAtOnset, play: oneStampede},
		{Name: "breakdown-stale", About: "a fragment's version goes stale, so that its rebuilds follow hits", playable: []App{Laravel},
			tune: hotPanel(fragmentID), play: staleFragment},
		{Name: "breakdown-ttl-changed", About: "the hot key's TTL is cut just before it expires", playable: []App{Django, Laravel, ForumPlus},
			tune: stampede, play: shortenHotTTL},
		{Name: "breakdown-and-inserts", About: "40 identical reads beside 45 inserts that wait for a lock", playable: withPanels,
			tune: fortyRebuilds, play: stampedeBesideInserts},

		{Name: "penetration-few-hits", About: "absent ids, where Redis has 2 hits a second beside 55 other reads", playable: plainFrameworks,
			tune: fewHits, furnish: readBeside, play: attackBesideReads},
		{Name: "penetration-and-batch", About: "200 absent ids a second beside a batch of 400 reads", playable: fastAndLight,
			DB: MariaDB, play: attackBesideBatch},
		{Name: "penetration-and-stampede", About: "absent ids come in gusts through a pool that stampedes fill", playable: []App{TypeORM},
			tune: both(smallPool, recurring), play: attackThroughFullPool},
		{Name: "penetration-in-load-test", About: "a bot and a load test start as the tool does", playable: allButWiki,
			tune: both(thirdRate, fromLaunch), play: attackInLoadTest},
		{Name: "penetration-beside-slow", About: "absent ids, while another table has the slowest statement", playable: withPanels,
			DB: MariaDB, tune: readingNotices(4), furnish: slowestNotices, play: attack(triage.RandomIDs)},

		{Name: "avalanche-stampedes", About: "a flush makes the hot keys stampede, and they fill the pool", playable: withPanels,
			tune: costlyPanels, play: flushIntoStampedes},
		{Name: "avalanche-replica", About: "a flush, whose reads go to a replica that the tool was not given", playable: []App{Django, TypeORM, GoZero, Laravel},
			DB: MariaDB, tune: onReplica, play: flushOntoReplica},
		{Name: "avalanche-then-bot", About: "one flush that heals for 80 s, and a bot 90 s after it", playable: allButWiki,
			tune: lasting(80 * time.Second), play: flushThenAttack},
		{Name: "avalanche-harmless", About: "a flush that does not double the reads", playable: plainFrameworks, tune: mostlyUncached, play: harmlessFlush},
		{Name: "avalanche-one-delete", About: "one DEL takes a whole family, among 600,000 keys", playable: allButWiki,
			furnish: amongKeys(600_000), play: deleteFamily},
		{Name: "avalanche-field-expiry", About: "the fields of one hash expire together", playable: []App{ForumPlus},
			tune: traits["one-hash"].tune, prepare: alignFieldExpiry, play: massExpiry},
		{Name: "avalanche-short-ttl", About: "a TTL of 30 s becomes 300 ms", playable: []App{Django}, tune: briefLives, play: mistakeUnit},
		{Name: "avalanche-slow-flush", About: "a flush whose client is in the slow log", playable: Lab(), furnish: amongKeys(200_000), play: flushSlowly},
		{Name: "refill-bad-ttl", About: "every fill fails with ERR invalid expire time", playable: []App{TypeORM}, play: negativeTTL},
	}
}

// labCases are played only in the lab.
func labCases() []Case {
	return []Case{
		{Name: "flush-after-penetration", About: "a flush, after 18 s of random absent ids", tune: lasting(27 * time.Second), play: flushDuringAttack(18 * time.Second)},
		{Name: "breakdown-blink", About: "40 to 125 rebuild the hot key within 0.3 s", tune: blink, prepare: expireAtOnset, play: oneStampede},
		{Name: "avalanche-key-change", About: "a deploy changes the keys' prefix", tune: slowToPrepare, prepare: deployNext, play: changeKeys},
		{Name: "avalanche-invalidation", About: "a tag of every page is invalidated each 5 s", play: invalidate},
		{Name: "refusing-connections", About: "leaked connections take Redis to maxclients", prepare: limitClients, play: leakConnections},
		{Name: "refusing-misconf", About: "Redis cannot save, and refuses writes", play: failToSave},
		{Name: "refusing-readonly", About: "Redis has become a replica, and refuses writes", play: demote},
		{Name: "load-crawler", About: "a crawler walks cold ids that exist", play: crawl},
		{Name: "load-batch", About: "a batch job reads MySQL, far more than the application does", play: loadByBatch},
		{Name: "quiet-backlog", About: "the tool starts while a queue of jobs drains, and polls of it then find nothing", tune: backlogged, prepare: queueJobs, play: drainJobs},
	}
}

// Programme returns the cases that an application plays, in the short form or the long one. The shop and the forum have one form.
func Programme(app App, long bool) (cases []Case) {
	list, inLab := programme[app]
	if !inLab {
		return slices.DeleteFunc(Cases(), func(c Case) bool { return c.Only != "" && c.Only != app })
	}
	short, rest, _ := strings.Cut(list, "|")
	names := strings.Fields(short)
	if long {
		names = append(names, strings.Fields(rest)...)
		for _, c := range productionCases() {
			if slices.Contains(c.playable, app) && !slices.Contains(names, c.Name) {
				names = append(names, c.Name)
			}
		}
	}
	known := slices.Concat(Cases(), labCases(), productionCases())
	for _, name := range names {
		name, trait, hasTrait := strings.Cut(name, "+")
		c := known[slices.IndexFunc(known, func(c Case) bool { return c.Name == name })]
		if hasTrait {
			c = c.with(trait)
		}
		cases = append(cases, c)
	}
	return cases
}
