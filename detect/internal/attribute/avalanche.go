package attribute

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func (s scene) avalanche(f *triage.Finding) {
	f.Queries = s.cacheQueries(f.ExtraReads)
	f.Families = s.cacheFamilies(f.Queries)
	if f.Variant == triage.NotRefilling || f.Variant == triage.Bypassed { // what is being written is someone else's
		f.Families = s.filledBy(f.Queries)
	}
	switch {
	case s.Outage != nil && (f.Cause == triage.RedisDown || f.Cause == triage.Restart):
		s.outage(f)
	case s.Filling != nil && f.Cause == triage.Restart:
		f.Since, f.Nodes = s.Filling.Started, []string{s.Filling.Node}
		f.Summary = triage.M("avalanche.filling", triage.Name(s.Filling.Node), triage.Rate(s.Filling.Misses), triage.Rate(s.Filling.Reads))
	case f.Cause == triage.Failover:
		s.failover(f)
	case f.Cause == triage.RedisRefusing:
		s.refusing(f)
	case f.Variant == triage.Bypassed:
		f.Summary = triage.M("avalanche.bypassed", triage.Percent(s.Later.LostLookups.Extra()/s.Later.LostLookups.Now))
	case f.Variant == triage.NotRefilling:
		f.Summary = s.notRefilling()
	case f.Variant == triage.ShortLived:
		f.Summary = triage.M("avalanche.short-lived", triage.Duration(s.Lifetime), triage.Rate(max(0, s.Misses.Now-s.Misses.Before())))
	default:
		s.lostKeys(f)
	}
	s.listStampedes(f)
	s.blameStall(f)
}

func (s scene) notRefilling() triage.Msg {
	for _, n := range s.Recent.Newest().Nodes {
		if e := n.WriteErrors; e != nil && len(e.Errors) > 0 && e.Rate >= least.Part*s.Misses.Extra() {
			return triage.M("refusing.writes", triage.Name(n.Addr), triage.Rate(e.Rate), triage.Name(e.Errors[0].Error))
		}
	}
	return triage.M("avalanche.not-refilling", triage.Rate(s.Misses.Extra()))
}

// listStampedes names the hot keys that many have rebuilt at once since the avalanche began.
func (s scene) listStampedes(f *triage.Finding) {
	const most = 8
	if s.earlier == nil {
		s.stampeded = nil
	}
	for _, st := range s.Stampedes {
		if st.Key != "" && len(s.stampeded) < most && !slices.Contains(s.stampeded, st.Key) {
			s.stampeded = append(s.stampeded, st.Key)
		}
	}
	if len(s.stampeded) > 0 {
		list := triage.M("evidence.stampedes", triage.List(triage.Key, s.stampeded))
		f.Evidence = append(slices.DeleteFunc(slices.Clone(f.Evidence), list.SamePhrase), list)
	}
}

func (s scene) lostKeys(f *triage.Finding) {
	if s.Loss != nil && s.Loss.How == f.Cause {
		f.Since = s.Loss.At
		if s.Loss.By != "" {
			f.Evidence = append(f.Evidence, triage.M("evidence.removed-by", triage.Name(s.Loss.By)))
		}
	}
	if s.earlier != nil && s.earlier.Cause == f.Cause && (s.Loss == nil || s.Loss.How != f.Cause) {
		f.Since = cmp.Or(s.earlier.KeysLost, s.earlier.Since)
	}
	f.KeysLost = f.Since
	keys, at := triage.Sub(triage.M("avalanche.keys")), triage.Clock(f.Since)
	if len(f.Families) > 0 {
		keys = triage.Sub(triage.M("avalanche.keys.of", triage.Pattern(f.Families[0])))
	}
	what := triage.M("avalanche.gone", keys)
	switch f.Cause {
	case triage.MassExpiry:
		what = triage.M("avalanche.expired", keys, at)
	case triage.Flush:
		what = triage.M("avalanche.flushed", keys, at)
	case triage.Restart:
		what, f.Nodes = triage.M("avalanche.restarted", keys, triage.Name(s.Loss.Node)), []string{s.Loss.Node}
	case triage.Eviction:
		what = triage.M("avalanche.evicted", keys, at)
		if s.Loss != nil && s.Loss.Crowding != "" && !slices.Contains(f.Families, s.Loss.Crowding) {
			what = triage.M("avalanche.crowded-out", triage.Sub(what), triage.Pattern(s.Loss.Crowding))
		}
	case triage.Invalidation:
		if what = triage.M("avalanche.deleted", keys, at); s.Loss == nil || s.Loss.How != triage.Invalidation {
			f.Summary = triage.M("avalanche.stale", keys, triage.Rate(s.Reads.Now-s.Reads.Before()))
			return
		}
	case triage.KeyChange:
		at := slices.IndexFunc(s.Families, func(f observe.FamilyRise) bool { return f.ReplacesMany })
		fresh, old := s.Families[at].Pattern, s.Families[at].Replaces
		f.Families = append([]string{fresh, old}, slices.DeleteFunc(slices.Clone(f.Families), func(p string) bool { return p == fresh || p == old })...)
		what = triage.M("avalanche.key-change", triage.Pattern(fresh), triage.Pattern(old))
	default:
	}
	misses, reads := triage.Rate(max(0, s.Misses.Now-s.Misses.Before())), triage.Rate(max(0, s.Reads.Now-s.Reads.Before()))
	switch {
	case !s.Reads.OK:
		f.Summary = triage.M("avalanche.summary", triage.Sub(what), misses)
	case s.Misses.Clear(least.Likely, 0):
		f.Summary = triage.M("avalanche.summary.reads", triage.Sub(what), misses, reads)
	default:
		f.Summary = triage.M("avalanche.summary.no-misses", triage.Sub(what), reads)
	}
}

func (s scene) outage(f *triage.Finding) {
	shard := s.Outage.Down[0]
	f.Since, f.Earlier = s.Outage.Since, !shard.Seen
	for _, one := range s.Outage.Down {
		f.Nodes = append(f.Nodes, one.Primary.Addr)
	}
	title := triage.Sub(triage.M("shard.lone", triage.Name(shard.Primary.Addr)))
	if shard.Name != "" {
		title = triage.Sub(triage.M("shard.named", triage.Name(shard.Name), triage.Name(shard.Primary.Addr)))
	}
	state := triage.Sub(triage.M("outage.silent", title))
	if shard.Primary.Status == triage.Loading {
		state = triage.Sub(triage.M("outage.loading", title))
	} else if shard.Primary.Status == triage.Down {
		state = triage.Sub(triage.M("outage.down", title))
	}
	switch {
	case !s.Learned:
		f.Summary = triage.M("outage.summary.earlier", state, triage.Rate(s.Recent.Last(time.Second).Mean(signal.Reads).V))
	case s.Outage.LostReads.Clear(least.Likely, 0) && !s.Strained():
		f.Summary = triage.M("outage.summary.stalled", state, triage.Clock(f.Since))
	default:
		f.Summary = triage.M("outage.summary", state, triage.Clock(f.Since))
	}
	if !shard.Primary.Problem.Empty() {
		f.Evidence = append(f.Evidence, shard.Primary.Problem)
	}
}

func (s scene) failover(f *triage.Finding) {
	change := triage.Sub(triage.M("failover.change", triage.Name(s.Failover.Shard), triage.Name(s.Failover.From), triage.Name(s.Failover.To)))
	f.Since, f.Nodes = s.Failover.Began, []string{s.Failover.From, s.Failover.To}
	f.Summary = triage.M("failover.unfelt", change)
	if s.Later.Work().Clear(least.Sure, least.Extra) || s.Strained() || s.earlier != nil && s.earlier.HasImpact {
		f.Summary = triage.M("failover.exposed", change, triage.Duration(s.At.Sub(f.Since).Round(time.Second)))
	}
}

func (s scene) refusing(f *triage.Finding) {
	writes := f.Variant == triage.NotRefilling
	metric := map[bool]triage.Metric{true: triage.RefusedWrites, false: triage.RedisRejected}[writes]
	worst := slices.MaxFunc(s.Recent.Newest().Nodes, func(a, b triage.Node) int { return int(a.Metrics[metric].V - b.Metrics[metric].V) })
	node, rate := triage.Name(worst.Addr), triage.Rate(worst.Metrics[metric].V)
	f.Nodes = []string{worst.Addr}
	switch limit := worst.Metrics[triage.RedisMaxClients]; {
	case writes && len(worst.Refusals) > 0:
		f.Summary = triage.M("refusing.writes", node, rate, triage.Name(worst.Refusals[0].Error))
	case writes:
		f.Summary = triage.M("refusing.writes.why", node, rate)
	case limit.OK:
		f.Summary = triage.M("refusing.connections", node, rate, triage.Count(limit.V))
	default:
		f.Summary = triage.M("refusing.connections.limit", node, rate)
	}
}

// blameStall names the command that held Redis up as the finding began.
func (s scene) blameStall(f *triage.Finding) {
	stall := s.Stall
	if stall == nil || f.Since.Before(stall.From) || f.Since.After(stall.To) {
		return
	}
	command := triage.M("stall.command", triage.Name(stall.Command))
	if stall.Key != "" {
		command = triage.M("stall.command-key", triage.Name(stall.Command), triage.Key(stall.Key))
	}
	cause := triage.M("stall.cause", triage.Sub(command), triage.Name(stall.Client), triage.Name(stall.Node), triage.Duration(stall.Took))
	if len(f.Evidence) > 0 && f.Evidence[0].SamePhrase(cause) {
		return
	}
	f.Evidence = slices.Insert(slices.Clone(f.Evidence), 0, cause)
	if f.Cause == triage.RedisDown {
		f.Summary = triage.M("stall.summary", triage.Sub(f.Summary), triage.Sub(cause))
	}
}
