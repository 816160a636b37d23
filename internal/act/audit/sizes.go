package audit

import (
	"cmp"
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// bigHotKey fills a gigabit link at some 1,200 reads a second.
const bigHotKey = 100 << 10

// noteBig keeps the largest keys of every survey, since each samples other keys.
func (s *seen) noteBig(found []triage.BigKey) {
	for _, k := range found {
		s.big = append(slices.DeleteFunc(s.big, func(old triage.BigKey) bool { return old.Key == k.Key }), k)
	}
	slices.SortStableFunc(s.big, func(a, b triage.BigKey) int { return cmp.Compare(b.Bytes, a.Bytes) })
	s.big = s.big[:min(len(s.big), shownItems)]
}

func hasSizes(survey *triage.Survey) bool {
	return slices.ContainsFunc(survey.Families, func(f triage.Family) bool { return f.Bytes.OK })
}

// awaitsSizes reports whether the survey has none and no reason is given yet. The reason can come a poll after the survey.
func (s *seen) awaitsSizes() bool {
	explained := slices.ContainsFunc(s.frame.Sample.Optional, func(g triage.Gap) bool { return g.Evidence == triage.EvidenceSizes })
	return s.survey != nil && len(s.survey.Families) > 0 && !hasSizes(s.survey) && !explained
}

// bigKeys only warns, since a large key that is read in parts, such as a filter or a queue, does no harm.
func (a *auditor) bigKeys() []Line {
	if _, none := a.families(); none != nil {
		return none
	}
	survey := a.seen.survey
	if !hasSizes(survey) {
		return []Line{a.seen.lacking(triage.EvidenceSizes)}
	}
	var lines []Line
	var named []string
	for _, k := range a.seen.hot {
		if a.isHot(k) && k.Bytes.V >= bigHotKey {
			named = append(named, k.Key)
			lines = append(lines, warn(a.familyOf(k.Key), triage.M("audit.big.hot", a.keyArg(k.Key), triage.Bytes(k.Bytes.V)), triage.M("audit.big.hot.fix")))
		}
	}
	for _, k := range a.seen.big {
		if k.Bytes >= triage.HarmfulSize && !slices.Contains(named, k.Key) {
			lines = append(lines, warn(a.familyOf(k.Key), triage.M("audit.big", a.keyArg(k.Key), triage.Bytes(k.Bytes)), triage.M("audit.big.fix")))
		}
	}
	return orElse(lines[:min(len(lines), shownItems)], triage.M("audit.big.none", triage.Count(survey.Sampled), triage.About(survey.Keys), triage.Bytes(triage.HarmfulSize)))
}

// keyArg leaves out the id of a login, since an audit's page ends up in the logs of CI.
func (a *auditor) keyArg(key string) triage.Arg {
	if keyname.Credential(key) {
		return triage.Pattern(a.seen.families.Redact(key))
	}
	return triage.Key(key)
}
