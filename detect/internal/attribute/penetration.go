package attribute

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func (s scene) penetration(f *triage.Finding) {
	f.Queries = s.emptyQuery()
	rate := s.share.Matched
	f.Families = s.absentFrom(f.Queries)
	if s.earlier == nil {
		s.ids = absentIDs{}
	}
	s.ids.variant = cmp.Or(f.Variant, s.ids.variant)
	s.noteIDs(f)
	f.Variant, f.IDs = s.ids.variant, s.ids.examples()

	missed := s.Standing != nil || s.Misses.Clear(least.Likely, least.Some*rate)
	what := triage.M("penetration.summary", triage.Rate(rate))
	switch table := first(f.Queries).Table; {
	case !missed:
		what = triage.M("penetration.reads", triage.Rate(rate), triage.Name(cmp.Or(table, "MySQL")))
	case table != "":
		what = triage.M("penetration.summary.table", triage.Rate(rate), triage.Name(table))
	}
	f.Summary = triage.M("finding.both", triage.Sub(what), triage.Sub(idsSentence(f)))
	if s.Standing != nil {
		f.Evidence = []triage.Msg{triage.M("evidence.no-calm")}
		return
	}
	f.Evidence = []triage.Msg{triage.M("evidence.empty.more", triage.Rate(rate))}
	if missed {
		f.Evidence = append(f.Evidence, triage.M("evidence.misses", triage.Rate(s.Misses.Before()), triage.Rate(s.Misses.Now)))
	}
	if s.marksAbsence() {
		f.Evidence = append(f.Evidence, s.markerEvidence(f.Families))
	}
}

// emptyQuery is the statement that finds nothing: by the digests, or else one that is caught running and fills the cache.
func (s scene) emptyQuery() []triage.Query {
	switch earlier := s.earlierQueries(); {
	case len(earlier) > 0:
		return []triage.Query{s.queryOf(earlier[0].Shape)}
	case s.Standing != nil && s.Standing.Shape != "":
		return []triage.Query{s.queryOf(s.Standing.Shape)}
	case s.Empties.Shape != "" && s.Empties.Clear(least.Likely, 0):
		return []triage.Query{s.queryOf(s.Empties.Shape)}
	}
	return s.caught()
}

// absentFrom is the family whose misses or notes of absence rose, or else the one that the query fills.
func (s scene) absentFrom(queries []triage.Query) []string {
	if s.earlier != nil && len(s.earlier.Families) > 0 {
		return s.earlier.Families
	}
	for _, f := range s.Families {
		noted := s.marksAbsence() && f.Written.Clear(least.Likely, least.Half*s.NewKeys.Extra())
		if (noted || f.Missed.Clear(least.Likely, least.Part*s.share.Matched)) && s.mayBeCache(f) {
			return []string{f.Pattern}
		}
	}
	return s.filledBy(queries)
}

// marksAbsence reports whether the application caches the empty results, which helps only if an id comes again.
func (s scene) marksAbsence() bool {
	return (s.Loss == nil || !s.Loss.InUse) && s.NewKeys.Clear(least.Likely, least.Half*max(s.share.Matched, s.Misses.Extra())) && s.Fills.Clear(least.Apparent, 0)
}

func (s scene) markerEvidence(families []string) triage.Msg {
	if family := s.profile.Surveyed(first(families)); family.Bytes.OK && family.Keys > 0 {
		return triage.M("evidence.markers.size", triage.Rate(s.NewKeys.Extra()), triage.Bytes(s.NewKeys.Extra()*family.Bytes.V/family.Keys*time.Hour.Seconds()))
	}
	return triage.M("evidence.markers", triage.Rate(s.NewKeys.Extra()))
}

func idsSentence(f *triage.Finding) triage.Msg {
	ids := triage.List(triage.ID, f.IDs[:min(len(f.IDs), 3)])
	switch {
	case len(f.IDs) == 0 && f.Variant == triage.RandomIDs:
		return triage.M("penetration.ids.unrepeated")
	case len(f.IDs) == 0:
		return triage.M("penetration.ids.unseen")
	case f.Variant == triage.RandomIDs:
		return triage.M("penetration.ids.random", ids)
	case f.Variant == triage.FewIDs:
		return triage.M("penetration.ids.few", ids)
	}
	return triage.M("penetration.ids.some", ids)
}

func first[T any](list []T) (item T) {
	if len(list) > 0 {
		return list[0]
	}
	return item
}

// absentIDs is a sample of the ids that a penetration asks for.
type absentIDs struct {
	asked   []askedID         // the latest maxIDs, whether or not they proved absent
	absent  []string          // those that did
	unsure  map[string]string // by key: ids whose keys are being looked up
	variant triage.Variant
}

type askedID struct {
	id string
	at time.Time
}

const (
	// oneRequest is how long a request may go on repeating its query. An id comes again only after that.
	oneRequest = 1500 * time.Millisecond
	maxIDs     = 256
	// Eight random ids have no repeat. Twenty ids repeat within eight draws four times in five.
	enoughIDs = 8
)

func (s scene) noteIDs(f *triage.Finding) {
	ids, now := &s.ids, &s.Recent.Newest().Detail
	var asked, absent []string
	for _, l := range now.Lookups {
		if id, ok := ids.unsure[l.Key]; ok && !l.Exists {
			absent = append(absent, id)
		}
	}
	ids.unsure = map[string]string{}
	family := s.profile.Family(first(f.Families))
	for _, e := range now.Executions {
		id := idOf(e)
		if e.Shape != first(f.Queries).Shape || id == "" || e.Rows.V > 0 || slices.ContainsFunc(s.Piles, func(p *observe.Pile) bool { return p.Value == id }) {
			continue
		}
		if asked = append(asked, id); e.Rows.OK {
			absent = append(absent, id)
		} else if family != nil && !s.marksAbsence() {
			// Where the server does not say what it found, a key that is still absent a poll later does.
			if key, ok := now.Patterns.WithID(family.Example, id); ok && len(ids.unsure) < 2*enoughIDs {
				ids.unsure[key], s.want.Keys = id, append(s.want.Keys, key)
			}
		}
	}
	distinct := func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
	for _, id := range distinct(asked) {
		ids.asked = append(ids.asked, askedID{id, s.At})
	}
	ids.asked, ids.absent = latest(ids.asked), latest(append(ids.absent, distinct(absent)...))
	ids.variant = cmp.Or(s.variantByMisses(f), ids.variantBySample(), ids.variant)
	if s.marksAbsence() && ids.variant == "" { // a few ids would have been cached by now
		ids.variant = triage.RandomIDs
	}
	s.want.Executions = true
}

func latest[T any](ids []T) []T { return ids[max(0, len(ids)-maxIDs):] }

func idOf(e triage.Execution) string {
	if e.ID == "" && len(e.Values) == 1 && sqltext.Parse(e.Shape).Column != "" {
		return e.Values[0]
	}
	return e.ID
}

// variantByMisses counts instead of sampling, where there are miss events. It notes the ids of the keys that are missed again and again.
func (s scene) variantByMisses(f *triage.Finding) triage.Variant {
	now := &s.Recent.Newest().Detail
	if now.Misses == nil || s.Loss != nil && s.Loss.InUse || s.Standing == nil && !s.Later.Misses.Clear(least.Likely, 0) {
		return ""
	}
	at := slices.IndexFunc(now.Misses.Families, func(m triage.FamilyMisses) bool { return m.Family == first(f.Families) })
	// Only in a family that holds many rows does a key's id stand for a row's.
	if usual := s.profile.Family(first(f.Families)); at < 0 || usual == nil || !usual.InUse || keyname.Guarded(usual.Pattern) {
		return ""
	}
	var again int
	for _, k := range now.Misses.Top {
		if pattern, id := now.Patterns.Of(k.Key); pattern == f.Families[0] && k.Filled.IsZero() && s.At.Sub(k.First) >= oneRequest && !s.isPiled(k.Key) {
			if again += k.Recent; id != "" {
				s.ids.absent = latest(append(s.ids.absent, id))
			}
		}
	}
	// Only the four most missed keys of a family are listed.
	extra := max(s.Later.Misses.Extra(), s.share.Matched) * now.Misses.Span.Seconds()
	switch {
	case float64(again) >= 0.15*extra:
		return triage.FewIDs
	case s.earlier != nil || float64(now.Misses.Families[at].Distinct) >= 0.5*extra:
		return triage.RandomIDs
	}
	return ""
}

func (s scene) isPiled(key string) bool {
	return slices.ContainsFunc(s.Stampedes, func(st *observe.Stampede) bool { return st.Key == key })
}

func (a *absentIDs) variantBySample() triage.Variant {
	firstAsked := map[string]time.Time{}
	var fresh, again int
	for _, asked := range a.asked {
		if since, seen := firstAsked[asked.id]; !seen {
			firstAsked[asked.id], fresh = asked.at, fresh+1
		} else if asked.at.Sub(since) >= oneRequest {
			again++
		}
	}
	switch {
	case again > 0 && 5*again >= fresh:
		return triage.FewIDs
	case fresh > enoughIDs && 2*enoughIDs*again <= fresh && (fresh > 3*enoughIDs || a.asked[len(a.asked)-1].at.Sub(a.asked[0].at) >= oneRequest):
		return triage.RandomIDs
	}
	return ""
}

// examples lists the commonest ids: all of a few, since markers need them, or five of many.
func (a *absentIDs) examples() []string {
	const ofMany, ofFew = 5, 64
	counts := map[string]int{}
	var ids []string
	for _, id := range a.absent {
		if counts[id]++; counts[id] == 1 {
			ids = append(ids, id)
		}
	}
	if a.variant != triage.FewIDs {
		return ids[:min(len(ids), ofMany)]
	}
	slices.SortFunc(ids, func(x, y string) int { return cmp.Or(counts[y]-counts[x], cmp.Compare(x, y)) })
	return ids[:min(len(ids), ofFew)]
}
