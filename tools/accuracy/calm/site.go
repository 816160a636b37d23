// Package calm makes up weeks of samples of a busy site on which nothing goes wrong, to count a detector's false alarms.
// The counters of both servers and every part of the detail come from one account of each poll's work, so they agree.
package calm

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Start is when the first poll's interval begins: a Monday morning.
var Start = time.Date(2026, 1, 5, 9, 7, 0, 0, time.UTC)

// Day is the unit in which stretches are asked for.
const Day = 24 * time.Hour

// Site is the application, its neighbours and their two servers.
type Site struct {
	// What is asked for has a source of chance of its own, so that every detector meets the same weeks.
	chance, answers *rand.Rand
	interval        time.Duration
	mariaDB         bool
	now, surveyed   time.Time

	peak         float64     // requests a second in the first day's busiest hour
	drift, clump float64     // logarithms of the factors by which chance moves the traffic, over days and over seconds
	turns        []turn      // of each of jobs
	ran          []time.Time // when each last did
	keys         [numFamilies]float64
	lately       [numFamilies]rates
	polled       time.Duration
	flagMisses   int
	looks        []look // at the process list, over the activitySpan
	work         work
}

// New draws a site. An odd seed has MariaDB and an even one MySQL, both with performance_schema on.
func New(seed uint64, interval time.Duration) *Site {
	s := &Site{chance: rand.New(rand.NewPCG(seed, 1)), answers: rand.New(rand.NewPCG(seed, 2)), interval: interval, mariaDB: seed%2 == 1, now: Start}
	s.peak = 100 + 200*s.chance.Float64()
	for _, j := range jobs {
		s.turns = append(s.turns, j.turnAfter(Start, s.chance))
	}
	s.ran = make([]time.Time, len(jobs))
	s.stock()
	return s
}

// Poll returns the next sample, with all the evidence that there is, and answers to what the detector wants.
func (s *Site) Poll(want triage.Wanted) triage.Sample {
	s.now, s.polled = s.now.Add(s.interval), s.polled+s.interval
	s.wander()
	s.work = work{}
	s.serve(s.traffic() * math.Exp(s.clump) * s.interval.Seconds())
	s.runJobs()
	s.expire()
	detail := s.keyDetail(want)
	running := s.addStatements(detail, want)
	return triage.Sample{At: s.now, Span: s.interval, Nodes: []triage.Node{s.redis(), s.database(running)}, Detail: detail, Missing: noProbe, Sampling: true}
}

var noProbe = []triage.Gap{{Evidence: triage.EvidenceProbe, Why: triage.M("gap.not-given"), Remedy: triage.M("remedy.flag", triage.Name("--probe"))}}

// traffic is the mean rate of requests now.
func (s *Site) traffic() float64 {
	const (
		quietestHour, nightShare = 4, 0.12
		weekendDip               = 0.4 // at its deepest, between Saturday and Sunday
		dailyGrowth              = 1.01
	)
	days := s.now.Sub(Start.Truncate(Day)).Hours() / 24
	daily := nightShare + (1-nightShare)*(1-math.Cos(2*math.Pi*(days-quietestHour/24.0)))/2
	weekly := 1 - weekendDip*math.Pow(math.Cos(math.Pi*(days-6)/7), 10)
	return s.peak * daily * weekly * math.Pow(dailyGrowth, days) * math.Exp(s.drift)
}

func (s *Site) wander() {
	step := func(x, spread float64, memory time.Duration) float64 {
		kept := math.Exp(-s.interval.Seconds() / memory.Seconds())
		return kept*x + spread*math.Sqrt(1-kept*kept)*s.chance.NormFloat64()
	}
	s.drift = step(s.drift, 0.15, 2*Day)
	s.clump = step(s.clump, 0.12, 5*time.Second)
}

// count draws how many of something happen, given their mean.
func (s *Site) count(mean float64) float64 {
	const nearlyNormal = 20
	if mean >= nearlyNormal {
		return max(0, math.Round(mean+math.Sqrt(mean)*s.chance.NormFloat64()))
	}
	var n float64
	for waited := s.chance.ExpFloat64(); waited < mean; waited += s.chance.ExpFloat64() {
		n++
	}
	return n
}

// some draws how many of n have a property.
func (s *Site) some(n, share float64) float64 { return min(n, s.count(n*share)) }
