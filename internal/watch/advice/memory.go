package advice

import (
	"math"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// Memory is worth a word from so many bytes, and this share of all that is used.
	leastBytes       = 1 << 20
	leastMemoryShare = 0.05
	// leastUnread stores must be heard, in leastListening, before the want of reads means something.
	leastUnread    = 100
	leastListening = time.Minute
	// A version is shared by so many of the sampled keys, as the time of one row's last change is not.
	keysOfVersion = 3
	// leastVersionWrites, none of them of an older version, show that those are out of use.
	leastVersionWrites = 5
	// versionMemory is long, since a version's keys are written once, and then only read.
	versionMemory = time.Hour
	// Versions below firstTime were written as v3, and the others as a Unix time.
	firstTime = 1e9

	// A sample of a large cache meets a key seldom, so it is remembered.
	bigKeyMemory = 30 * time.Minute
)

func (f *facts) worthFreeing(bytes float64) bool {
	return bytes >= max(leastBytes, leastMemoryShare*f.memoryUsed())
}

func (f *facts) memoryWeight(bytes float64) float64 {
	return 15 + 40*min(1, share(bytes, f.memoryUsed()))
}

func neverRead(f *facts) (found []proposal) {
	for _, family := range f.surveyed().Families {
		name := family.Pattern
		used := f.sampled(name)
		if used == nil || family.Type != "string" || f.replicated() || !f.mayBeCache(name) || !f.worthFreeing(family.Bytes.V) {
			continue
		}
		// A read that a fill follows was a miss.
		hits := used.reads.rate() - used.fills.rate()
		stores := used.writes.rate() * used.heard
		// New keys pile up in a cache that is warming, and are read later.
		warming := used.reads.rate() > 0 && !runsOut(family)
		if hits > used.writes.rate()/50 || stores < leastUnread || used.writes.seconds < leastListening.Seconds() || warming {
			continue
		}
		found = append(found, proposal{name, triage.Item{
			Summary: triage.M("advice.unread", triage.Pattern(name)),
			Saves:   triage.M("advice.saves.bytes", triage.Bytes(family.Bytes.V)),
			Evidence: []triage.Msg{
				triage.M("advice.unread.heard", triage.About(stores), triage.Rate(used.writes.rate())),
				triage.M("advice.unread.size", triage.About(family.Keys), triage.Bytes(family.Bytes.V)),
			},
			Fix:      triage.M("advice.unread.fix"),
			Weight:   f.memoryWeight(family.Bytes.V),
			Families: []string{name},
		}})
	}
	return found
}

// versionWrites is the events of one stem's keys since one last came for an older version.
type versionWrites struct {
	newest float64
	writes int
	cached bool // they look like a cache's
	seenAt time.Duration
}

func (f *facts) learnVersions(w *triage.Writes) {
	for _, written := range w.Families {
		stem, version, ok := keyname.Version(written.Example)
		if !ok {
			continue
		}
		v := f.versions.of(stem)
		v.writes++
		if version < v.newest {
			v.writes = 0
		}
		v.newest, v.cached, v.seenAt = max(v.newest, version), f.versionsACache(written.Family, version), f.calm
	}
	f.versions.forget(func(v *versionWrites) bool { return f.calm-v.seenAt > versionMemory })
}

// versionsACache needs proof for a time, which may be that of a record. A v3 says what it is, unless the writes are seen to follow no miss.
func (f *facts) versionsACache(name string, version float64) bool {
	family := f.families.all[name]
	if family == nil || version >= firstTime {
		return f.filledAfterMisses(name)
	}
	_, most := family.toMisses.shared()
	return f.filledAfterMisses(name) || f.mayBeCache(name) && most > 0.5 && !math.IsInf(most, 1)
}

func oldVersions(f *facts) (found []proposal) {
	const leastKeys = 1000 // where sizes are not known
	for _, keys := range f.surveyed().Versioned {
		v := f.versions[keys.Stem]
		if v == nil || v.writes < leastVersionWrites || keys.Sampled < keysOfVersion*keys.Versions || !v.cached {
			continue
		}
		saves := triage.M("advice.saves.bytes", triage.Bytes(keys.OlderBytes.V))
		worth := f.worthFreeing(keys.OlderBytes.V)
		if !keys.OlderBytes.OK {
			saves = triage.M("advice.saves.keys", triage.About(keys.Older))
			worth = keys.Older >= max(leastKeys, leastMemoryShare*f.survey.Keys)
		}
		if _, newest, _ := keyname.Version(keys.Newest); !worth || newest > v.newest {
			continue
		}
		found = append(found, proposal{keys.Stem, triage.Item{
			Summary: triage.M("advice.versions", triage.Pattern(keys.Stem), triage.Percent(keys.Older/keys.Keys)),
			Saves:   saves,
			Evidence: []triage.Msg{
				triage.M("advice.versions.keys", triage.About(keys.Older)),
				triage.M("advice.versions.newest", triage.Key(keys.Newest)),
			},
			Fix:      triage.M("advice.versions.fix"),
			Weight:   f.memoryWeight(keys.OlderBytes.V),
			Families: []string{keys.Stem},
		}})
	}
	return found
}

// bigKey is the largest key of a family.
type bigKey struct {
	triage.BigKey
	seenAt time.Duration
}

func (f *facts) learnBigKeys() {
	for _, key := range f.survey.Big {
		if key.Bytes < triage.HarmfulSize {
			continue
		}
		name, _ := f.patterns.Of(key.Key)
		if largest := f.big.of(name); key.Key == largest.Key || key.Bytes > largest.Bytes {
			*largest = bigKey{key, f.calm}
		}
	}
	// A sample lasts about 10 s, so all keys have had their turn in this time.
	round := time.Duration(share(f.survey.Keys, float64(f.survey.Sampled)) * float64(10*time.Second))
	f.big.forget(func(key *bigKey) bool { return f.calm-key.seenAt > min(bigKeyMemory, 2*round) })
}

func bigKeys(f *facts) (found []proposal) {
	for name, key := range f.big {
		found = append(found, proposal{name, triage.Item{
			Summary:  triage.M("advice.big", triage.Key(key.Key), triage.Bytes(key.Bytes)),
			Saves:    triage.M("advice.saves.stalls"),
			Evidence: []triage.Msg{triage.M("advice.big.stall")},
			Fix:      triage.M("advice.big.fix"),
			Weight:   10 + min(30, key.Bytes/triage.HarmfulSize),
			Keys:     []string{key.Key},
		}})
	}
	return found
}
