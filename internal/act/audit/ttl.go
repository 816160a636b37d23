package audit

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// A family smaller than this could expire at once, or never, and do no harm.
	minFamily = 100
	// bigFamily keys expiring at once are a wave, whatever they hold.
	bigFamily = 1000
	// minSampled keys of a family are needed to say how its TTLs lie.
	minSampled = 10
	// minFresh keys that share one TTL are no chance.
	minFresh = 4
	// A family is bunched if most of it expires within 10 s, or all within this share of its TTL: the usual jitter is 5 to 10%.
	minJitter = 0.02
	// shortLived families are refilled all the time, so any moment finds their expiry close together.
	shortLived = time.Minute
	// soon is how near a hot key's expiry must be to count as "about to".
	soon = 10 * time.Minute
	// An LFU counter reaches hotFreq after some 500 reads; hotShare is of all the work on keys.
	hotFreq, hotShare = 15, 0.01
	// HOTKEYS listens for a fifth of a second, in which one command of a quiet server is such a share. So a share must
	// stand for hotRate commands a second, and below quietOps even a key with a tenth of the work does not.
	hotRate, quietOps = 50, 500
	// A few keys without a TTL are as logical expiry leaves them.
	maxNoTTL = 0.05
)

// inQuotes keeps a name from the server inside the single quotes of a command that will be pasted into a shell.
func inQuotes(name string) string { return strings.ReplaceAll(name, `'`, `'"'"'`) }

func (a *auditor) familyOf(key string) string {
	pattern, _ := a.seen.families.Of(key)
	return pattern
}

// configured reports whether the user has said that a key caches a row.
func (a *auditor) configured(key string) bool {
	_, _, ok := a.cfg.CacheOf(key)
	return ok
}

// guarded reports whether keys look like locks, logins or limits, whose TTL must not be lengthened.
// A family that the user has configured is a cache, whatever its name.
func (a *auditor) guarded(pattern, example string) bool {
	return keyname.Guarded(pattern) && !a.configured(example)
}

// ifCache gives advice that lengthens TTLs only for a family that is known to be a cache.
func (a *auditor) ifCache(pattern, example string, advice triage.Msg) triage.Msg {
	if a.cfg.Describes(example) || slices.Contains(a.seen.frame.Verdict.Caches, pattern) {
		return advice
	}
	return triage.M("audit.unknown-cache.fix")
}

// families returns those large enough to matter, or the line that says why there are none to judge.
func (a *auditor) families() ([]triage.Family, []Line) {
	switch survey := a.seen.survey; {
	case len(a.seen.up(triage.Redis)) == 0:
		return nil, without(triage.Redis)
	case survey == nil:
		return nil, []Line{a.seen.lacking(triage.EvidenceSurvey)}
	case survey.Keys == 0:
		return nil, []Line{unknown("", triage.M("audit.empty"), triage.M("audit.empty.fix"))}
	default:
		return slices.DeleteFunc(slices.Clone(survey.Families), func(f triage.Family) bool {
			return f.Sampled < minSampled || f.Keys < minFamily && !a.configured(f.Example)
		}), nil
	}
}

func (a *auditor) ttlSpread() []Line {
	families, lines := a.families()
	for _, f := range families {
		if float64(f.Sampled)*(1-f.NoTTL) >= minSampled {
			lines = append(lines, a.spreadOf(f))
		}
	}
	return orElse(lines, triage.M("audit.spread.none", triage.Count(minFamily)))
}

func (a *auditor) spreadOf(f triage.Family) Line {
	name, keys := triage.Pattern(f.Pattern), f.Keys*(1-f.NoTTL)
	fix := a.ifCache(f.Pattern, f.Example, triage.M("audit.spread.fix", triage.Pattern(inQuotes(f.Pattern))))
	switch {
	case a.guarded(f.Pattern, f.Example):
		return unknown(f.Pattern, triage.M("audit.guarded", name), triage.M("audit.guarded.fix"))
	case f.MaxTTL < shortLived:
		return pass(f.Pattern, triage.M("audit.spread.short", name, triage.Duration(f.MaxTTL)))
	}
	certain := a.configured(f.Example) || keys >= bigFamily
	if width := f.MaxTTL - f.MinTTL; width.Seconds() < minJitter*f.MedianTTL.Seconds() {
		return failIf(certain, f.Pattern, triage.M("audit.spread.uniform", name, triage.About(keys),
			triage.Duration(max(width, time.Second)), triage.Duration(f.MedianTTL)), fix)
	}
	for _, c := range a.seen.survey.Cohorts {
		if c.Family == f.Pattern && c.Keys >= keys/2 && c.Sampled >= minSampled {
			return failIf(certain, f.Pattern, triage.M("audit.spread.uniform", name, triage.About(c.Keys),
				triage.Duration(max(c.To.Sub(c.From), time.Second)), triage.Duration(c.From.Sub(a.seen.survey.At))), fix)
		}
	}
	// Null markers share the family, with a TTL of their own.
	fresh := slices.DeleteFunc(slices.Clone(a.seen.fresh[f.Pattern]), func(t freshTTL) bool { return t.left < f.MaxTTL/2 })
	if len(fresh) < minFresh {
		return pass(f.Pattern, triage.M("audit.spread.even", name, triage.Duration(f.MinTTL), triage.Duration(f.MaxTTL)))
	}
	// Each was given between left and left+age. If one TTL fits them all, there is no jitter to speak of.
	longest := slices.MaxFunc(fresh, func(x, y freshTTL) int { return cmp.Compare(x.left, y.left) })
	shortest := slices.MinFunc(fresh, func(x, y freshTTL) int { return cmp.Compare(x.left+x.age, y.left+y.age) })
	if longest.left <= shortest.left+shortest.age+time.Second {
		return warn(f.Pattern, triage.M("audit.spread.fixed", name, triage.Count(len(fresh)), triage.Duration(longest.left)), a.ifCache(f.Pattern, f.Example, triage.M("audit.spread.fixed.fix")))
	}
	return pass(f.Pattern, triage.M("audit.spread.jittered", name, triage.Duration(longest.left-shortest.left)))
}

func (a *auditor) waves() []Line {
	_, lines := a.families()
	for _, f := range a.seen.frame.Verdict.Findings {
		if f.Kind != triage.ExpiryWave || f.Wave == nil {
			continue
		}
		family := f.Wave.Family
		if example, _ := keyname.WithID(family, "1"); a.guarded(family, example) {
			lines = append(lines, warn(family, f.Summary, triage.M("audit.guarded.fix")))
		} else {
			lines = append(lines, fail(family, f.Summary, a.ifCache(family, family, triage.M("audit.waves.fix", triage.Pattern(inQuotes(family))))))
		}
	}
	return orElse(lines, triage.M("audit.waves.none"))
}

func (a *auditor) isHot(k triage.HotKey) bool {
	ops := a.seen.leastOps
	often := !ops.OK || k.Share.V*ops.V >= hotRate
	return k.Freq.V >= hotFreq || k.Share.V >= hotShare && often
}

func (a *auditor) hotKeys() []Line {
	if len(a.seen.up(triage.Redis)) == 0 {
		return without(triage.Redis)
	}
	var lines []Line
	hot := 0
	check := func(key string, expires time.Time, stampeded bool) {
		hot++
		left := expires.Sub(a.seen.frame.Sample.At)
		if expires.IsZero() || left >= soon {
			return
		}
		family := a.familyOf(key)
		text := triage.M("audit.hot.expiring", triage.Key(key), triage.Duration(max(left, 0)))
		// A stampede shows that the key is rebuilt from MySQL, whatever its name.
		if !stampeded && a.guarded(family, key) {
			lines = append(lines, unknown(family, text, triage.M("audit.guarded.fix")))
			return
		}
		lines = append(lines, failIf(stampeded || a.configured(key), family, text, a.ifCache(family, key, triage.M("audit.hot.fix", triage.Key(inQuotes(key))))))
	}
	watched := a.seen.frame.Verdict.Watched
	for _, w := range watched {
		check(w.Key, w.Expires, true)
	}
	for _, k := range a.seen.hot {
		known := slices.ContainsFunc(watched, func(w triage.WatchedKey) bool { return w.Key == k.Key })
		if !known && a.isHot(k) {
			check(k.Key, k.Expires, false)
		}
	}
	switch {
	case len(lines) > 0:
		return lines
	case len(a.seen.hot) == 0:
		return []Line{unknown("", triage.M("audit.hot.unknown"), triage.M("audit.hot.unknown.fix"))}
	case hot == 0 && a.seen.leastOps.Or(quietOps) < quietOps && !a.seen.hot[0].Freq.OK:
		return []Line{unknown("", triage.M("audit.hot.quiet"), triage.M("audit.hot.quiet.fix"))}
	case hot == 0:
		return []Line{pass("", triage.M("audit.hot.none"))}
	}
	return []Line{pass("", triage.M("audit.hot.fine", triage.Count(hot), triage.Duration(soon)))}
}

func (a *auditor) noTTL(ctx context.Context) []Line {
	families, lines := a.families()
	for _, f := range families {
		if f.NoTTL < maxNoTTL {
			continue
		}
		name := triage.Pattern(f.Pattern)
		switch share, err := a.endlessShare(ctx, f); {
		case err != nil:
			line := a.unread(f.Pattern, err, ttlGrants(err))
			line.Text = triage.M("audit.no-ttl.fields", name)
			lines = append(lines, line)
		case !share.OK:
			lines = append(lines, unknown(f.Pattern, triage.M("audit.no-ttl.fields", name), triage.M("audit.no-ttl.fields.fix")))
		case share.V >= maxNoTTL:
			lines = append(lines, failIf(a.configured(f.Example), f.Pattern,
				triage.M("audit.no-ttl", name, triage.Percent(share.V), triage.About(f.Keys)), triage.M("audit.no-ttl.fix")))
		}
	}
	return orElse(lines, triage.M("audit.no-ttl.none", triage.Count(minFamily)))
}
