package audit

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// overtime is how much longer the watching may last while a server, or the survey, has yet to answer.
	overtime = 20 * time.Second
	// The TTLs of freshly written keys are kept for this many families, and this many of each.
	maxFreshFamilies, maxFresh = 48, 16
)

// seen is the latest of each kind of evidence in the monitor's frames.
type seen struct {
	frame     triage.Frame
	advice    *triage.Advice
	dbReads   []float64    // a second, in each poll of an hour at most
	leastOps  triage.Value // of Redis in any poll: a job or another monitor swells some
	survey    *triage.Survey
	families  keyname.Set
	big       []triage.BigKey // the largest of all the surveys, at most shownItems
	hot       []triage.HotKey
	processes *triage.Processes
	faults    []triage.Finding      // any that was open at some time, at most one of each kind
	evicted   map[string]float64    // the highest rate of each Redis node
	fresh     map[string][]freshTTL // by family
}

// freshTTL is the time left to a key that was written at most age ago.
type freshTTL struct {
	key       string
	left, age time.Duration
}

func watch(ctx context.Context, env Env, servers *servers) (*seen, error) {
	s := &seen{evicted: map[string]float64{}, fresh: map[string][]freshTTL{}}
	enough, limit := time.Now().Add(env.Watch), time.After(env.Watch+overtime)
	for time.Now().Before(enough) || s.awaited() {
		select {
		case f, open := <-env.Frames:
			if !open {
				return s, ctx.Err()
			}
			s.add(*f)
			s.timeFreshKeys(ctx, servers)
		case <-limit:
			return s, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return s, nil
}

func (s *seen) add(f triage.Frame) {
	s.frame, s.advice = f, cmp.Or(f.Advice, s.advice)
	if reads := f.Sample.Totals()[triage.DBReads]; reads.OK {
		s.dbReads = append(s.dbReads, reads.V)
	}
	if ops := f.Sample.Totals()[triage.RedisOps]; ops.OK {
		s.leastOps = triage.Of(min(ops.V, s.leastOps.Or(ops.V)))
	}
	for _, n := range f.Sample.Nodes {
		s.evicted[n.Addr] = max(s.evicted[n.Addr], n.Metrics[triage.Evicted].V)
	}
	for _, found := range f.Verdict.Findings {
		if found.Kind != triage.ExpiryWave {
			s.faults = append(slices.DeleteFunc(s.faults, func(old triage.Finding) bool { return old.Kind == found.Kind }), found)
		}
	}
	d := f.Sample.Detail
	if d == nil {
		return
	}
	if d.Patterns != nil {
		s.families = d.Patterns
	}
	if d.Survey != nil {
		s.survey = d.Survey
		s.noteBig(d.Survey.Big)
	}
	if d.Hot != nil {
		s.hot = d.Hot
	}
	if d.Processes != nil {
		s.processes = d.Processes
	}
}

// timeFreshKeys looks up keys that were just written. Only they show the TTL that the application gives:
// the time left to a family that is filled all day is spread out, with jitter or without.
func (s *seen) timeFreshKeys(ctx context.Context, servers *servers) {
	sample := s.frame.Sample
	if sample.Detail == nil || sample.Detail.Writes == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for _, w := range sample.Detail.Writes.Families {
		have, known := s.fresh[w.Family]
		if !known && len(s.fresh) >= maxFreshFamilies || len(have) >= maxFresh ||
			slices.ContainsFunc(have, func(f freshTTL) bool { return f.key == w.Example }) {
			continue
		}
		_, left, err := servers.find(ctx, w.Example)
		if err != nil {
			return
		}
		if left > 0 {
			s.fresh[w.Family] = append(have, freshTTL{w.Example, left, sample.Span + time.Since(sample.At)})
		}
	}
}

// awaited reports whether evidence that should come has not.
func (s *seen) awaited() bool {
	sample := s.frame.Sample
	connecting := func(n triage.Node) bool { return n.Status == triage.Connecting }
	if len(sample.Nodes) == 0 || slices.ContainsFunc(sample.Nodes, connecting) {
		return true
	}
	awaitsSurvey := s.survey == nil && !sample.Lacks(triage.EvidenceSurvey)
	if len(s.up(triage.Redis)) > 0 && (awaitsSurvey || s.awaitsSizes()) {
		return true
	}
	return len(s.up(triage.MySQL)) > 0 && s.processes == nil && !sample.Lacks(triage.EvidenceProcesslist)
}

func (s *seen) up(source triage.Source) []triage.Node {
	return slices.DeleteFunc(slices.Clone(s.frame.Sample.Nodes), func(n triage.Node) bool {
		return n.Source != source || n.Status != triage.Up
	})
}

func (s *seen) unseen(targets config.Targets) triage.Msg {
	switch {
	case len(targets.Redis) > 0 && len(s.up(triage.Redis)) == 0:
		return s.whyNot(triage.Redis)
	case len(targets.MySQL) > 0 && len(s.up(triage.MySQL)) == 0:
		return s.whyNot(triage.MySQL)
	}
	return triage.Msg{}
}

// whyNot says why no node of a source answers.
func (s *seen) whyNot(source triage.Source) triage.Msg {
	for _, n := range s.frame.Sample.Nodes {
		if n.Source == source && n.Status != triage.Up {
			return silent(n)
		}
	}
	return triage.M("audit.without", triage.Name(string(source)))
}

func silent(n triage.Node) triage.Msg {
	why := n.Problem
	if why.Empty() {
		why = triage.Term(n.Status)
	}
	return triage.M("audit.silent", triage.Name(string(n.Source)), triage.Name(n.Addr), triage.Sub(why))
}

// without is the line of a check whose server gives nothing.
func without(source triage.Source) []Line {
	return []Line{unknown("", triage.M("audit.without", triage.Name(string(source))), triage.M("audit.without.fix", triage.Name(string(source))))}
}

// lacking is the line of a check whose evidence is missing.
func (s *seen) lacking(evidence triage.Evidence) Line {
	text := triage.M("audit.lacking", triage.Sub(triage.Term(evidence)))
	for _, g := range slices.Concat(s.frame.Sample.Missing, s.frame.Sample.Optional) {
		if g.Evidence == evidence && !g.Remedy.Empty() {
			return unknown("", text, g.Remedy)
		}
		if g.Evidence == evidence && g.Unsupported { // watching for longer would not help
			return unknown("", text, triage.M("audit.console"))
		}
	}
	return unknown("", text, triage.M("audit.longer"))
}
