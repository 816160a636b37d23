package calm

import (
	"math"
	"math/rand/v2"
	"time"
)

// job is work that comes and goes beside the visitors'.
type job struct {
	name string
	// It starts once in each period, counted from midnight, at the offset and up to scatter later.
	period, offset, scatter time.Duration
	lasts                   time.Duration
	weekdays                bool
	do                      func(s *Site, p progress)
}

// pricesEvery and trendingEvery are far shorter than the TTLs, so these keys never expire.
const pricesEvery, trendingEvery = 15 * time.Minute, 10 * time.Minute

var jobs = []job{
	{name: "cron refresh", period: pricesEvery, lasts: 4 * time.Second, do: func(s *Site, p progress) {
		n := p.of(families[prices].ids)
		s.work.call(readPrice, n, 0, 1)
		s.work.keys[prices].unasked += n
	}},
	{name: "widget refresh", period: trendingEvery, offset: 2 * time.Minute, lasts: statements[readTrending].took, do: func(s *Site, p progress) {
		s.work.runLong(readTrending, p, 20)
		s.work.keys[trending].unasked += s.work.sql[readTrending].ended
	}},
	{name: "queue burst", period: 2 * time.Hour, scatter: 110 * time.Minute, lasts: 40 * time.Second, do: func(s *Site, p progress) {
		s.workOff(p.of(5000))
	}},
	{name: "import", period: 12 * time.Hour, offset: 150 * time.Minute, scatter: 10 * time.Minute, lasts: 8 * time.Minute, do: func(s *Site, p progress) {
		n := p.of(60_000)
		absent := n - s.some(n, 0.1)
		s.work.call(findSupplier, n, absent, 1)
		s.work.call(writeSupplier, absent, 0, 0)
	}},
	{name: "backup", period: Day, offset: 210 * time.Minute, lasts: statements[dumpOrders].took, do: func(s *Site, p progress) {
		s.work.runLong(dumpOrders, p, 30_000_000)
	}},
	{name: "report", period: time.Hour, offset: 5 * time.Minute, lasts: statements[sumSales].took, do: func(s *Site, p progress) {
		s.work.runLong(sumSales, p, 365)
	}},
	{name: "other monitor", period: time.Minute, offset: 23 * time.Second, lasts: time.Second, do: func(s *Site, p progress) {
		n := p.of(24)
		s.work.call(checkLag, n, n, 0)
	}},
	// The hosts restart in turn, and each loads the new release's settings through the cache.
	{name: "deploy", period: Day, offset: 10 * time.Hour, scatter: 7 * time.Hour, lasts: 2 * time.Minute, weekdays: true, do: func(s *Site, p progress) {
		const each = 60
		s.refill(settings, readSetting, each*p.of(float64(len(webHosts))), 1)
	}},
}

// turn is one run of a job.
type turn struct{ from, until time.Time }

// turnAfter draws the first run of the job that is due after t.
func (j job) turnAfter(t time.Time, chance *rand.Rand) turn {
	from := t.Truncate(j.period).Add(j.offset)
	for from.Before(t) || j.weekdays && (from.Weekday() == time.Saturday || from.Weekday() == time.Sunday) {
		from = from.Add(j.period)
	}
	// No job keeps step with the polls.
	from = from.Add(time.Duration(chance.Float64() * float64(j.scatter+time.Second)))
	return turn{from, from.Add(j.lasts)}
}

// progress is how far a turn had come at the poll before, and has now, from 0 to 1.
type progress struct {
	turn
	before, now float64
}

// of is how many of the turn's n pieces of work were done in this poll.
func (p progress) of(n float64) float64 { return math.Floor(n*p.now) - math.Floor(n*p.before) }

func (s *Site) runJobs() {
	for i, j := range jobs {
		for t := &s.turns[i]; t.from.Before(s.now); *t = j.turnAfter(t.until, s.chance) {
			done := func(at time.Time) float64 { return min(1, max(0, at.Sub(t.from).Seconds()/j.lasts.Seconds())) }
			j.do(s, progress{*t, done(s.now.Add(-s.interval)), done(s.now)})
			s.ran[i] = s.now
			if t.until.After(s.now) {
				break
			}
		}
	}
}

// runLong counts a statement that takes its job's whole turn.
func (w *work) runLong(st statement, p progress, rows float64) {
	c := &w.sql[st]
	c.scanned += p.of(rows + statements[st].scans)
	if p.before == 0 {
		c.started++
	}
	if p.now < 1 {
		c.runningSince = p.from
		return
	}
	c.ended++
	c.rows += rows
}

// AtWork names the jobs that ran in the last few seconds.
func (s *Site) AtWork() (names []string) {
	const echo = 5 * time.Second
	for i, j := range jobs {
		if s.now.Sub(s.ran[i]) <= max(echo, s.interval) {
			names = append(names, j.name)
		}
	}
	return names
}
