package warm

import (
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// trialTime is how long visitors have to read a key that the first page filled.
	trialTime = 6 * time.Second
	// trialPages are the latest pages whose keys are looked for.
	trialPages = 8
)

// opaque is a part of a key that may be a hash.
var opaque = regexp.MustCompile(`[0-9a-fA-F]{8,}|[A-Za-z0-9+]{20,}`)

// hashesOf are the beginnings of the hashes that frameworks put in a key.
func hashesOf(text string) []string {
	b := []byte(text)
	return strings.Fields(fmt.Sprintf("%.4x %.4x %.4x", md5.Sum(b), sha1.Sum(b), sha256.Sum256(b)))
}

func holding(keys []keyspace.Location, signs []string) []keyspace.Location {
	return slices.DeleteFunc(slices.Clone(keys), func(s keyspace.Location) bool {
		return !slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(s.Key, sign) })
	})
}

// tryKeys stops the cure unless its first pages filled keys that visitors use.
// A key may hash the scheme and host, and then an internal address fills keys that nobody reads.
func (v *visitor) tryKeys(ctx context.Context) error {
	if v.asVisitors || !v.hashed || v.served < v.nextTrial {
		return nil
	}
	v.nextTrial = 2*v.served + 1 // Each trial scans the keys.
	now, err := v.takeCensus(ctx)
	if err != nil {
		return err
	}
	var ofURL, ofPath []string
	for _, address := range v.latest {
		target := address[len(originOf(address)):]
		site := siteOf(address)
		ofPath = append(ofPath, hashesOf(target)...)
		if site+target != withoutLogin(v.run.Config.Probe) { // The probe reads its own key.
			ofURL = slices.Concat(ofURL, hashesOf(site+target), hashesOf(hostOf(site)+target), []string{hostOf(site) + target})
		}
	}
	gained := now.since(v.before)
	// Where no key is known to be the page's, it may be any of the new ones, so all must be read.
	suspects := slices.DeleteFunc(slices.Clone(gained), func(s keyspace.Location) bool {
		return !opaque.MatchString(s.Key) && !strings.Contains(s.Key, v.host)
	})
	needed := len(suspects)
	switch ours := holding(now.keys, ofURL); {
	case len(ours) > 0:
		suspects, needed = ours, 1
	case len(holding(now.keys, ofPath)) > 0:
		needed = 0
	case !now.whole || !v.before.whole:
		return triage.Refuse("cure.no.keys-unread", triage.Name(v.host))
	case len(gained) == 0:
		return nil // The page was cached, or fills nothing.
	}
	if needed > 0 {
		v.run.ShowStatus("cure.wait.visitors")
		err = v.awaitReads(ctx, suspects, needed)
	}
	v.asVisitors = err == nil
	return err
}

// awaitReads waits until so many of the keys have been read.
func (v *visitor) awaitReads(ctx context.Context, keys []keyspace.Location, needed int) error {
	before, err := v.run.Fleet.Usages(ctx, keys)
	if err != nil {
		return err
	}
	for began := time.Now(); time.Since(began) < trialTime; {
		if err := cure.Pause(ctx, time.Second/2); err != nil {
			return err
		}
		// Idle time is in whole seconds, by a clock that Redis updates ten times a second.
		unreadFor := time.Since(began).Seconds() - 1.2
		now, err := v.run.Fleet.Usages(ctx, keys)
		if err != nil {
			return err
		}
		read := 0
		for i, u := range now {
			lfu := keys[i].Node.LFU
			if u.Exists && (lfu && u.Count > before[i].Count || !lfu && float64(u.Count) < unreadFor) {
				read++
			}
		}
		if read >= needed {
			return nil
		}
	}
	return triage.Refuse("cure.no.keys-unread", triage.Name(v.host))
}
