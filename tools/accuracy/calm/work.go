package calm

import (
	"math"
	"time"
)

// work counts all that the servers were asked in one poll's interval.
type work struct {
	keys [numFamilies]keyWork
	sql  [numStatements]sqlWork
}

type keyWork struct {
	hits, misses float64
	// fills follow a read of their key, and unasked writes do not. born counts the keys that any write made.
	fills, unasked, increments, pushes, pops float64
	born, deleted, expired                   float64
}

func (k keyWork) writes() float64 {
	return k.fills + k.unasked + k.increments + k.pushes + k.pops + k.deleted
}

type sqlWork struct {
	// A call is counted by the server as it starts, and in the digests as it ends.
	started, ended, empty, rows, scanned float64
	runningSince                         time.Time // of a long one that has not ended
}

// call counts quick statements, of which some find nothing and the others so many rows each.
func (w *work) call(st statement, n, empty, rowsEach float64) {
	c := &w.sql[st]
	c.started += n
	c.ended += n
	c.empty += empty
	c.rows += (n - empty) * rowsEach
}

// The shares of the requests that do each thing.
const (
	showsReviews = 0.3
	signedIn     = 0.25
	signsIn      = 0.01
	showsCart    = 0.12
	changesCart  = 0.02
	buys         = 0.003
	goneProduct  = 0.004 // follows an old link
	callsAPI     = 0.1
	newCaller    = 0.02
	queuesJob    = 0.02
	otherApp     = 0.15 // the second application's requests, for each of ours
)

// serve does the work of the visitors, and of the second application on the same servers.
func (s *Site) serve(requests float64) {
	w := &s.work
	n := s.count(requests)
	s.readThrough(products, readProduct, n, 1)
	s.readThrough(reviews, readReviews, s.some(n, showsReviews), 3)
	w.keys[trending].hits += s.some(n, showsReviews)
	w.keys[prices].hits += s.some(n, showsCart)

	gone := s.some(n, goneProduct)
	w.keys[products].misses += gone
	w.call(readProduct, gone, gone, 0)

	users, logins := s.some(n, signedIn), s.some(n, signsIn)
	w.keys[sessions] = keyWork{hits: users, misses: logins, fills: users + logins, born: logins}
	calls := s.some(n, callsAPI)
	w.keys[limits] = keyWork{increments: calls, born: s.some(calls, newCaller/callsAPI)}

	carts := s.some(n, showsCart)
	w.call(readCart, carts, s.some(carts, 0.3), 1)
	w.call(writeCart, s.some(n, changesCart), 0, 0)
	sold := s.some(n, buys)
	w.call(writeProduct, sold, 0, 0)
	w.keys[products].deleted += sold
	s.workOff(s.some(n, queuesJob))

	// Its misses and its empty reads are equal, and have nothing to do with each other.
	others := s.count(requests * otherApp)
	w.keys[bans].misses += others
	w.call(readLike, others, others, 0)
}

// hitRate rises ever more slowly with the share of the rows that is cached, as it does where a few are read most.
func hitRate(f family, keys float64) float64 { return min(1, math.Pow(keys/families[f].ids, 0.12)) }

func (s *Site) readThrough(f family, st statement, reads, rowsEach float64) {
	misses := s.some(reads, 1-hitRate(f, s.keys[f]))
	s.work.keys[f].hits += reads - misses
	s.refill(f, st, misses, rowsEach)
}

func (s *Site) refill(f family, st statement, misses, rowsEach float64) {
	k := &s.work.keys[f]
	k.misses += misses
	k.fills += misses
	k.born += misses
	s.work.call(st, misses, 0, rowsEach)
}

// workOff queues jobs and runs them. Before each, its worker looks for a flag that is never set.
func (s *Site) workOff(jobs float64) {
	w := &s.work
	w.keys[queue].pushes += jobs
	w.keys[queue].pops += jobs
	w.keys[pauseFlag].misses += jobs
	w.call(readOrder, jobs, 0, 1)
	w.call(writeOrder, s.some(jobs, 0.5), 0, 0)
}

// expiring are the families that nothing refreshes before their time is up.
var expiring = []family{products, reviews, sessions, limits, settings}

// expire lets each key go after its TTL on average, and brings the counts of keys up to date.
func (s *Site) expire() {
	for _, f := range expiring {
		k := &s.work.keys[f]
		left := s.keys[f] + k.born
		k.deleted = min(k.deleted, left)
		k.expired = min(left-k.deleted, s.count(s.keys[f]*s.interval.Seconds()/families[f].ttl.Seconds()))
		s.keys[f] = left - k.deleted - k.expired
	}
}

// stock fills the cache as the traffic of this hour would leave it.
func (s *Site) stock() {
	rate := s.traffic()
	for f, reads := range map[family]float64{products: rate, reviews: rate * showsReviews} {
		keys := 1.0
		for keys/families[f].ttl.Seconds() < reads*(1-hitRate(f, keys)) {
			keys++
		}
		s.keys[f] = keys
	}
	s.keys[sessions] = math.Round(rate * signsIn * families[sessions].ttl.Seconds())
	s.keys[limits] = math.Round(rate * newCaller * families[limits].ttl.Seconds())
	s.keys[prices], s.keys[trending] = families[prices].ids, 1
}
