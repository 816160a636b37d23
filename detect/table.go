package detect

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
)

// answer is what a row of the decision table can come out as; its text is "table." + the answer.
type answer string

const (
	unseen     answer = "unseen"
	answers    answer = "answers"
	noAnswer   answer = "no-answer"
	noRows     answer = "no-rows"
	rows       answer = "rows"
	oneKey     answer = "one-key"
	manyKeys   answer = "many-keys"
	fewKeys    answer = "few-keys"
	flat       answer = "flat"
	dip        answer = "dip"
	decline    answer = "decline"
	cliff      answer = "cliff"
	spike      answer = "spike"
	climb      answer = "climb"
	creep      answer = "creep"
	jump       answer = "jump"
	fixedPool  answer = "fixed-pool"
	pileOfOnes answer = "pile"
)

// row is one question of the decision table: the answers that speak for each fault, and how to read the answer.
type row struct {
	question triage.Msg
	expect   map[triage.Kind][]answer
	read     func(scene) (answer, triage.Msg)
}

// decisions is the decision table of docs/detection.md, in the order in which to ask.
var decisions = []row{
	{triage.M("table.q.redis"), byKind([]answer{answers}, []answer{answers}, []answer{answers, noAnswer}, []answer{answers}), scene.redis},
	{triage.M("table.q.results"), byKind([]answer{noRows}, []answer{rows}, []answer{rows}, []answer{rows}), scene.results},
	{triage.M("table.q.keys"), byKind([]answer{manyKeys, fewKeys}, []answer{oneKey}, []answer{manyKeys}, nil), scene.sameKey},
	{triage.M("table.q.hit-rate"), byKind([]answer{decline}, []answer{flat, dip}, []answer{cliff, noAnswer}, []answer{flat}), scene.hitRate},
	{triage.M("table.q.reads"), byKind([]answer{climb}, []answer{spike, pileOfOnes}, []answer{climb}, []answer{flat, pileOfOnes}), scene.reads},
	{triage.M("table.q.connections"), byKind([]answer{creep}, []answer{jump}, []answer{jump}, []answer{jump, creep}), scene.connections},
	{triage.M("table.q.latency"), byKind([]answer{creep}, []answer{jump}, []answer{jump}, []answer{jump, creep}), scene.latency},
}

func byKind(penetration, breakdown, avalanche, database []answer) map[triage.Kind][]answer {
	return map[triage.Kind][]answer{triage.Penetration: penetration, triage.Breakdown: breakdown, triage.Avalanche: avalanche, triage.Database: database}
}

func (a answer) text() triage.Msg { return triage.Msg{ID: "table." + string(a)} }

// scene is what the rows are read from.
type scene struct {
	*Detector
	v      view
	w      window
	f      triage.Finding
	curves triage.Shapes
}

func (d *Detector) decisionTable(f triage.Finding, on basis) []triage.Check {
	s := scene{d, d.against(on), d.recent.last(2 * time.Second), f, d.shapes(on)}
	var checks []triage.Check
	for _, r := range decisions {
		expected := r.expect[f.Kind]
		if len(expected) == 0 {
			continue
		}
		got, figures := r.read(s)
		c := triage.Check{Question: r.question, Expected: expected[0].text(), Seen: got.text(), Support: triage.Against}
		if len(expected) > 1 {
			c.Expected = triage.M("table.either", triage.Sub(c.Expected), triage.Sub(expected[1].text()))
		}
		if !figures.Empty() {
			c.Seen = triage.M("table.figures", triage.Sub(c.Seen), triage.Sub(figures))
		}
		if slices.Contains(expected, got) {
			c.Support = triage.For
		} else if got == unseen || got == fixedPool {
			c.Support = triage.Unknown
		}
		checks = append(checks, c)
	}
	return checks
}

func (s scene) change(sig signal) triage.Msg {
	m := triage.Metric(sig)
	return triage.M("table.change", triage.Measure(m, s.v.level(sig)), triage.Measure(m, s.w.polls(1).mean(sig).V))
}

func (s scene) measured(sig signal) bool { return s.w.polls(1).mean(sig).OK && s.v.levels[sig].known() }

func (s scene) redis() (answer, triage.Msg) {
	if len(s.shards.list) == 0 {
		return unseen, triage.Msg{}
	} else if len(s.shards.down()) > 0 {
		return noAnswer, triage.Msg{}
	}
	return answers, triage.Msg{}
}

func (s scene) results() (answer, triage.Msg) {
	switch e := s.empties(s.v, s.w); {
	case !e.ok:
		return unseen, triage.Msg{}
	case s.f.Kind == triage.Penetration || e.clear(3, max(10, 0.5*s.v.excess(reads, s.w).rate())) && !s.cases.any(triage.Penetration):
		return noRows, triage.M("evidence.empty.more", triage.Rate(e.rate()))
	}
	return rows, triage.Msg{}
}

func (s scene) sameKey() (answer, triage.Msg) {
	switch {
	case len(s.f.Keys) > 0:
		return oneKey, triage.M("table.value", triage.Key(s.f.Keys[0]))
	case s.f.Variant == triage.FewIDs:
		return fewKeys, triage.M("table.value", triage.Count(len(s.f.IDs)))
	case s.f.Variant == triage.RandomIDs, s.f.Kind == triage.Avalanche && (s.f.Cause != "" || len(s.f.Families) > 0):
		return manyKeys, triage.Msg{}
	}
	return unseen, triage.Msg{}
}

func (s scene) hitRate() (answer, triage.Msg) {
	fell, extra := s.v.fall(hits, s.w), s.v.excess(misses, s.w)
	switch {
	case len(s.shards.down()) > 0:
		return noAnswer, triage.Msg{}
	case !s.measured(hitRate):
		return unseen, triage.Msg{}
	case !extra.clear(3, 0):
		return flat, s.change(hitRate)
	case s.f.Kind == triage.Breakdown && s.curves.HitRate != triage.Cliff:
		return dip, s.change(hitRate)
	// An attack that starts at once makes a step, but leaves the hits level.
	case s.curves.HitRate == triage.SlowDecline && s.f.Kind != triage.Avalanche || fell.rate() < 0.3*extra.rate():
		return decline, s.change(hitRate)
	}
	return cliff, s.change(hitRate)
}

func (s scene) reads() (answer, triage.Msg) {
	switch {
	case !s.measured(reads):
		return unseen, triage.Msg{}
	case len(s.f.Queries) > 0 && s.f.Queries[0].Running >= minCrowd:
		return pileOfOnes, s.change(reads)
	case s.curves.DBReads == triage.NarrowSpike:
		return spike, s.change(reads)
	case !s.v.excess(reads, s.w).clear(2, 0):
		return flat, s.change(reads)
	case s.f.Kind == triage.Breakdown && s.curves.DBReads == "": // too young to have a shape
		return spike, s.change(reads)
	}
	return climb, s.change(reads)
}

func (s scene) connections() (answer, triage.Msg) {
	got, figures := s.rise(connected, 2)
	if got == flat { // which says nothing: a pool of fixed size queues its callers instead
		got = fixedPool
	}
	return got, figures
}

func (s scene) latency() (answer, triage.Msg) { return s.rise(probeP99, 0.002) }

func (s scene) rise(sig signal, least float64) (answer, triage.Msg) {
	if !s.measured(sig) {
		return unseen, triage.Msg{}
	}
	switch now, usual := s.w.polls(1).mean(sig).V, s.v.level(sig); {
	case now >= 2*usual+least:
		return jump, s.change(sig)
	case now >= 1.15*usual+least:
		return creep, s.change(sig)
	}
	return flat, s.change(sig)
}
