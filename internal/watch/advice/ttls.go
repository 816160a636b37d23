package advice

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	leastRefills = 40
	// A TTL is too short if its family misses so often a second, and in this share of the reads.
	leastMisses    = 5
	leastMissShare = 0.1
	// A briefTTL is also too short if a key gets about two hits in it, or fewer. Twice the TTL then leaves seldomRead of the misses, or more.
	briefTTL   = 30 * time.Second
	seldomRead = 0.6
	// leastGain is the share of the misses that twice the TTL must be sure to save.
	leastGain = 0.15
	// lateRefill is what a key counts for that had not come back: between 2/3 for one that was about to, and 1 for one that never will.
	lateRefill = 0.8

	// A wave has so many keys, and is so many times as dense as the expiries around it.
	leastWave    = 500
	leastSampled = 20
	waveDensity  = 10
	// waveHolds is how long its time must stay the same. That of sessions, which are renewed, keeps moving.
	waveHolds = 16 * time.Second
	// A job that renews keys does so within this share of their life. Until then they look just like a wave.
	renewedWithin = 0.75
	// waveMemory outlasts the gap between one wave's fall and the next one's first survey.
	waveMemory = time.Hour
)

// atDouble is the share of a family's misses that would be left at twice the TTL, and the most that it could be.
// A key that is filled once in each cycle would then be filled once in each cycle plus a TTL.
func atDouble(refills []triage.Refill, ttl time.Duration) (likely, most float64, followed, back int) {
	var sum float64
	for _, r := range refills {
		if (r.TTL - ttl).Abs() > ttl/4 { // it has been changed since
			continue
		}
		followed++
		if r.Cycle > 0 {
			back++
			sum += max(0.5, r.Cycle.Seconds()/(r.Cycle+r.TTL).Seconds())
		}
	}
	late := float64(followed - back)
	return share(sum+lateRefill*late, float64(followed)), share(sum+late, float64(followed)), followed, back
}

// runsOut reports whether the family's keys have one TTL and live to its end, so that their times left are spread evenly.
func runsOut(family triage.Family) bool {
	middle := share(family.MedianTTL.Seconds(), family.MaxTTL.Seconds())
	return family.NoTTL < 0.1 && middle > 0.3 && middle < 0.7
}

func shortTTLs(f *facts) (found []proposal) {
	for _, family := range f.surveyed().Families {
		name, ttl := family.Pattern, family.MaxTTL
		if !runsOut(family) || !f.filledFromDatabase(name) {
			continue
		}
		// Each key that lives was one miss within the last TTL.
		misses := min(family.Keys/ttl.Seconds(), f.misses.rate())
		reads := f.hits.rate() + f.misses.rate()
		if hits := f.hitRate(name); hits.OK {
			reads = f.sampled(name).reads.rate()
			misses = reads * (1 - hits.V)
		}
		likely, most, followed, back := atDouble(f.families.all[name].refills, ttl)
		poor := misses >= leastMissShare*reads || ttl <= briefTTL && likely >= seldomRead
		if followed < leastRefills || most > 1-leastGain || misses < leastMisses || !poor {
			continue
		}
		saved := misses * (1 - likely)
		found = append(found, proposal{name, triage.Item{
			Summary: triage.M("advice.short-ttl", triage.Pattern(name), triage.Percent(1-likely)),
			Saves:   triage.M("advice.saves.misses", triage.Rate(saved)),
			Evidence: []triage.Msg{
				triage.M("advice.short-ttl.now", triage.Duration(ttl.Round(time.Second)), triage.Rate(misses), triage.Rate(misses-saved)),
				triage.M("advice.short-ttl.back", triage.Count(back), triage.Count(followed)),
			},
			Fix:      triage.M("advice.short-ttl.fix", triage.Duration(2*ttl.Round(time.Second))),
			Weight:   25 + 50*min(1, share(saved, f.dbReads.rate())),
			Families: []string{name}, Misses: triage.Of(misses - saved),
		}})
	}
	return found
}

// wave is a family's densest cohort.
type wave struct {
	cohort        triage.Cohort
	due           time.Time // as it was first seen
	since, seenAt time.Duration
	tooLate       time.Time // for a job to renew it
	// What became of the one before: it was put off, as by a job that refreshes the keys, or it stood until its time.
	renewed, fell bool
	stoodAt       time.Time // when it was last seen
}

func (w *wave) begin(c triage.Cohort, f *facts) {
	w.renewed = w.due.After(f.now) && c.From.After(w.due)
	w.fell = !w.due.IsZero() && !w.renewed && w.due.Sub(w.stoodAt) <= waveHolds
	w.due, w.since = c.From, f.calm
	w.tooLate = f.now.Add(time.Duration(renewedWithin * float64(w.due.Sub(f.now))))
}

// willFall reports whether there is reason to think that no job renews the keys.
func (w *wave) willFall(f *facts) bool {
	return !w.renewed && (w.fell || f.now.After(w.tooLate) || f.filledAfterMisses(w.cohort.Family))
}

func (w *wave) is(c triage.Cohort) bool { return c.From.Sub(w.due).Abs() <= waveHolds/2 }

func (f *facts) learnWaves() {
	dense := slices.DeleteFunc(slices.Clone(f.survey.Cohorts), func(c triage.Cohort) bool {
		return c.Keys < max(leastWave, waveDensity*c.Around) || c.Sampled < leastSampled
	})
	for _, c := range dense {
		w := f.waves.of(c.Family)
		stands := slices.ContainsFunc(dense, func(other triage.Cohort) bool { return other.Family == c.Family && w.is(other) })
		if !stands {
			w.begin(c, f)
		}
		if w.is(c) {
			w.cohort, w.seenAt, w.stoodAt = c, f.calm, f.now
		}
	}
	f.waves.forget(func(w *wave) bool { return f.calm-w.seenAt > waveMemory })
}

func alikeTTLs(f *facts) (found []proposal) {
	for name, w := range f.waves {
		part := min(1, share(w.cohort.Keys, f.surveyOf(name).Keys))
		holds := w.seenAt == f.surveyedAt && w.seenAt-w.since >= waveHolds && w.willFall(f)
		if !holds || part < 0.25 || !w.due.After(f.now) || !f.mayBeCache(name) {
			continue
		}
		found = append(found, proposal{name, triage.Item{
			Summary: triage.M("advice.alike", triage.Pattern(name), triage.About(w.cohort.Keys)),
			Saves:   triage.M("advice.alike.saves"),
			Evidence: []triage.Msg{
				triage.M("advice.alike.share", triage.Percent(part), triage.Clock(w.due)),
				triage.M("advice.alike.again"),
			},
			Fix:      triage.M("advice.alike.fix"),
			Weight:   40 + 30*min(1, share(w.cohort.Keys, f.survey.Keys)),
			Actions:  []triage.Action{triage.Jitter},
			Families: []string{name}, Due: w.due, Wave: new(w.cohort),
		}})
	}
	return found
}
