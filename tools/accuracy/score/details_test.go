package score_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

func keySet(keys ...string) score.KeySet {
	var hashes []uint64
	for _, key := range keys {
		hashes = append(hashes, score.HashKey([]byte(key)))
	}
	return score.NewKeySet(hashes)
}

func TestKeySetHoldsEveryKeyAndFewOthers(t *testing.T) {
	var keys []string
	for n := range 10_000 {
		keys = append(keys, "post:"+strconv.Itoa(n))
	}
	set, taken := keySet(keys...), 0
	for _, key := range keys {
		if set.Lacks(key) {
			t.Fatalf("lacks %s", key)
		}
		if !set.Lacks(key + "x") {
			taken++
		}
	}
	if taken > 300 {
		t.Errorf("takes %d of 10,000 other keys for its own", taken)
	}
}

func TestDetails(t *testing.T) {
	sudden := func(f score.Fault) score.Truth {
		f.Onset, f.Recovery, f.Allowed = at(15.5), at(24.5), score.Sudden
		truth := truthOf(f)
		truth.Keys = keySet("transient:trending")
		return truth
	}
	renamed := sudden(score.Fault{Kind: triage.Avalanche, Cause: triage.KeyChange, Examples: []score.Bytes{"v1:post:7", "v2:post:9"}})
	rewrites := sudden(score.Fault{Kind: triage.Penetration, Unlinked: true, IDs: `^old-\d+\.html$`})
	trending := sudden(score.Fault{Kind: triage.Breakdown, Key: "transient:trending"})
	crawler := sudden(score.Fault{Kind: triage.Load, Variant: triage.ColdKeys})
	batch := truthOf()
	batch.Loaded = true
	changed := func(families ...string) triage.Finding {
		return triage.Finding{Kind: triage.Avalanche, Cause: triage.KeyChange, Families: families}
	}
	for name, c := range map[string]struct {
		truth   score.Truth
		finding triage.Finding
		want    string
	}{
		"old and new family":    {renamed, changed("v2:post:*", "v1:post:*"), ""},
		"one for both":          {renamed, changed("*:post:*"), ""},
		"only the new":          {renamed, changed("v2:post:*"), "avalanche: family wrong or not named"},
		"no word in it":         {renamed, changed("*:*:*"), "avalanche: family wrong or not named"},
		"another ending":        {renamed, changed("*:post:*:lock"), "avalanche: family wrong or not named"},
		"the value that varies": {rewrites, triage.Finding{Kind: triage.Penetration, IDs: []string{"old-12.html"}}, ""},
		"the constant, and a family": {rewrites, triage.Finding{Kind: triage.Penetration, IDs: []string{"1"}, Families: []string{"post:*"}},
			"penetration: family wrong or not named; penetration: ids named that nobody asked for"},
		"the real key": {trending, triage.Finding{Kind: triage.Breakdown, Keys: []string{"transient:trending"}}, ""},
		"an invented key": {trending, triage.Finding{Kind: triage.Breakdown, Keys: []string{"posts:publish"}},
			`breakdown: key not named; named "posts:publish", which never existed`},
		"load of another variant": {crawler, triage.Finding{Kind: triage.Load, Variant: triage.Uncached},
			"load/cold-keys: cause not right in time, said load/uncached; load: variant is not cold-keys"},
		"load in calm":        {truthOf(), triage.Finding{Kind: triage.Load}, "stray load at +1.5 s"},
		"load of a batch job": {batch, triage.Finding{Kind: triage.Load}, ""},
	} {
		r := score.Judge(c.truth, frames(span{17, 26, c.finding}))
		if got := strings.Join(append(r.Failures(), r.Flaws()...), "; "); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}
