package hold

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// probeKeys of the cohort are tried against each of the commonest mostForms forms of name.
	probeKeys = 20
	mostForms = 16
	// mostStamp is the longest value that can be a time: milliseconds, in a serialiser's wrapping.
	mostStamp = 32
)

// companion is a second key without which a key's value is not used, so that moving one alone has no effect.
// Its name is made from the key's, in one of two ways:
//   - it holds the same hash, as the list of headers does for a cached page;
//   - it is the key's own name under a further prefix, and its value is the time at which the key was written.
//
// A shared number is not enough: stock:7 is no part of product:7.
type companion struct {
	before, after string
	head          string // that the shared part follows in the key; empty if it is a hash
	hash          int    // which of the key's hashes is shared
}

// shared returns the part of a key's name that its companion has too, or "".
func (c companion) shared(key string) string {
	if rest, ok := strings.CutPrefix(key, c.head); ok && c.head != "" {
		return rest
	}
	if hashes := cure.Hashes(key); c.head == "" && c.hash < len(hashes) {
		return hashes[c.hash]
	}
	return ""
}

func (c companion) of(key string) string { return c.before + c.shared(key) + c.after }

func (c companion) pattern() string { return keyname.Quote(c.before) + "*" + keyname.Quote(c.after) }

// findCompanions learns which companions the cohort's keys have, from a sample of the other keys.
func findCompanions(ctx context.Context, p *cure.Planner, c *cohort, probes []expiring) error {
	others, _, err := p.Fleet.Sample(ctx, "*", jitterSample, func(string) bool { return true })
	if err != nil {
		return err
	}
	head, hashes := sharedHead(probes), len(cure.Hashes(probes[0].Key))
	counts := map[companion]int{}
	for _, other := range others {
		forms := formsOf(other.Key, head, hashes)
		if len(forms) == 0 || c.shapeOf(other.Key) == c.shape || p.Guarded(other.Key) {
			continue
		}
		for _, form := range forms {
			counts[form]++
		}
	}
	forms := slices.SortedFunc(maps.Keys(counts), func(a, b companion) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a.pattern(), b.pattern()), a.hash-b.hash)
	})
	for _, form := range forms[:min(len(forms), mostForms)] {
		found, err := accompanies(ctx, p.Fleet, c.markers, form, probes)
		if err != nil {
			return err
		}
		if found {
			c.companions = append(c.companions, form)
			p.Step("cure.jitter.companions", triage.Pattern(form.pattern()))
		}
	}
	return nil
}

// sharedHead is the start that all the keys have, less any digits at its end, which are of their ids.
func sharedHead(keys []expiring) string {
	head := keys[0].Key
	for _, k := range keys {
		head = head[:sharedLength(head, k.Key)]
	}
	return strings.TrimRight(head, "0123456789")
}

func sharedLength(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// formsOf lists the ways in which a key might be the companion of one that begins with head and holds so many hashes.
func formsOf(other, head string, hashes int) (forms []companion) {
	for _, hash := range cure.Hashes(other) {
		before, after, _ := strings.Cut(other, hash)
		for i := range hashes {
			forms = append(forms, companion{before: before, after: after, hash: i})
		}
	}
	own := head[sharedLength(head, other):]
	if at := strings.LastIndex(other, own); own != "" && at >= 0 {
		forms = append(forms, companion{before: other[:at+len(own)], head: head})
	}
	return forms
}

// accompanies reports whether most of the probes have a companion of this form to themselves, which expires when they do.
func accompanies(ctx context.Context, fleet *keyspace.Fleet, m keyspace.Markers, form companion, probes []expiring) (bool, error) {
	expires := map[string]time.Time{}
	for _, probe := range probes {
		if form.shared(probe.Key) != "" && form.of(probe.Key) != probe.Key {
			expires[form.of(probe.Key)] = probe.at
		}
	}
	locations, ttls, err := fleet.Existing(ctx, slices.Collect(maps.Keys(expires))...)
	if err != nil {
		return false, err
	}
	var together []keyspace.Location
	for i, s := range locations {
		if ttls[i].Expires.Sub(expires[s.Key]).Abs() <= cure.SameExpiry {
			together = append(together, s)
		}
	}
	if 2*len(together) <= len(probes) {
		return false, nil
	}
	if form.head == "" {
		return true, nil
	}
	values, err := m.Heads(ctx, fleet, together[:1], mostStamp+1)
	return err == nil && isPastTime(values[together[0]]), err
}

// isPastTime reports whether a value is no more than a Unix time that has come, in seconds or milliseconds.
func isPastTime(value string) bool {
	digits := strings.TrimFunc(value, func(r rune) bool { return r < '0' || r > '9' })
	if len(value) > mostStamp || len(digits) < len("1000000000") {
		return false
	}
	seconds, err := strconv.ParseInt(digits[:len("1000000000")], 10, 64)
	return err == nil && time.Until(time.Unix(seconds, 0)) < time.Minute
}

// deadline is a key's new expiry. Keys that share a companion get the same.
func (c cohort) deadline(key string) time.Time {
	if len(c.companions) > 0 {
		key = cmp.Or(c.companions[0].shared(key), key)
	}
	return c.to.Add(cure.Scatter(key, c.spread))
}

// moveCompanions gives the companions of keys that were moved the same deadlines.
func (c cohort) moveCompanions(ctx context.Context, r *cure.Run, moved []string) error {
	var calls []keyspace.Call
	for _, key := range moved {
		for _, form := range c.companions {
			locations, err := r.Fleet.Locate(form.of(key))
			if err != nil {
				return err
			}
			for _, s := range locations {
				from, to := s.Node.Millis(c.from.Add(-cure.SameExpiry)), s.Node.Millis(c.to.Add(cure.SameExpiry))
				calls = append(calls, c.markers.ExtendWithin(s, c.deadline(key), from, to))
			}
		}
	}
	_, err := r.Fleet.Write(ctx, calls...)
	return err
}
