package record

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const token = "xKqTzB7nWvLpRmHsYdGc"

// tagOf gives the tag of the field that filled calls Owner.Name.
func tagOf(path string) content {
	for owner, f := range fieldsOfText() {
		if owner+"."+f.Name == path {
			return content(f.Tag.Get("holds"))
		}
	}
	return ""
}

// beside returns a frame with key in every place outside its findings, and a finding about something else.
func beside(key, family, value string) triage.Frame {
	sql := "SELECT name FROM visits WHERE k = '" + value + "'"
	f := filled(func(path string) string {
		return map[content]string{holdsName: "plain", holdsKey: key, holdsFamily: family, holdsSQL: sql, holdsValue: value}[tagOf(path)]
	})
	said := triage.M("why", triage.Key(key), triage.Sub(triage.M("inner", triage.Pattern(family), triage.SQLText(sql), triage.ID(value))))
	f.Sample.Detail.Patterns = keyname.Set{{Glob: family, Stars: "c", Shared: true}}
	f.Verdict.Why, f.Verdict.Caches = said, nil
	f.Verdict.Findings = []triage.Finding{{ID: "a", Kind: triage.Load, Families: []string{"product:*"}}}
	f.Events = []triage.Event{{Kind: triage.Opened, Finding: "a"}, {Kind: triage.Noted, Text: said}}
	return f
}

func encoded(t *testing.T, frames ...triage.Frame) string {
	t.Helper()
	var plain bytes.Buffer
	for _, f := range frames {
		check(t, appendFrame(&plain, f))
	}
	return plain.String()
}

func TestAKeyOrValueThatNoFindingNamesIsNotStored(t *testing.T) {
	for family, key := range map[string]string{"visit:*": "visit:" + token, "api:" + token + ":*": "api:" + token + ":7", token: token} {
		f, dir := beside(key, family, token), t.TempDir()
		f.Sample.Nodes[0].Addr = "http://shop/health/" + token
		f.Sample.Nodes[0].Problem = triage.M("node.down", triage.ErrorText(errors.New("Get http://shop/?key="+token)))
		before := encoded(t, f)
		path := filepath.Join(dir, "run.ctr")
		w, err := Create(path, Info{})
		check(t, err)
		h := keepIn(t, dir)
		check(t, errors.Join(w.Write(f), w.Close(), h.Write(f), h.Close()))
		for _, frames := range [][]triage.Frame{kept(t, path), kept(t, dir)} {
			if got := encoded(t, frames...); strings.Contains(got, token) {
				t.Errorf("%s: the file holds %q", key, got[max(0, strings.Index(got, token)-60):][:70])
			}
			d := frames[0].Sample.Detail
			if d.Hot[0].Key != strings.Replace(family, token, "*", 1) || d.SlowSQL[0].SQL != "SELECT name FROM visits WHERE k = ?" {
				t.Errorf("%s is stored as %q, and its statement as %q", key, d.Hot[0].Key, d.SlowSQL[0].SQL)
			}
		}
		if encoded(t, f) != before {
			t.Error("a published frame was changed")
		}
	}
}

func TestWhichKeysKeepTheirNames(t *testing.T) {
	seen := func(_ *Sieve, f *triage.Frame) { f.Verdict.Caches = []string{f.Sample.Patterns()[0].Glob} }
	configured := func(s *Sieve, _ *triage.Frame) { s.Configured = func(string) bool { return true } }
	named := func(_ *Sieve, f *triage.Frame) { f.Verdict.Findings[0].Keys = []string{f.Sample.Detail.Hot[0].Key} }
	onlyItsFamily := func(_ *Sieve, f *triage.Frame) {
		f.Verdict.Findings[0].Families = []string{f.Sample.Patterns()[0].Glob}
	}
	for _, c := range []struct {
		prefix, id string
		how        func(*Sieve, *triage.Frame)
		kept       bool
	}{
		{"page:", "spring-sale", seen, true}, {"page:", token, seen, false},
		{"page:", token, configured, true}, {"page:", token, named, true}, {"page:", token, onlyItsFamily, false},
		{"session:", token, seen, false}, {"session:", token, configured, false}, {"session:", token, named, false},
		{"auth:user:", "31337", named, true}, {"auth:user:", "31337", seen, false},
	} {
		var s Sieve
		key := c.prefix + c.id
		f := beside(key, c.prefix+"*", c.id)
		f.Verdict.Findings[0].Queries = []triage.Query{{Example: "SELECT 1"}}
		c.how(&s, &f)
		got := s.Sift(f)
		if kept := got.Sample.Detail.Lookups[0].Key == key; kept != c.kept || !kept && strings.Contains(encoded(t, got), c.id) {
			t.Errorf("%s is stored as %q", key, got.Sample.Detail.Lookups[0].Key)
		}
	}
	f := beside("session:"+token+":7", "session:"+token+":*", "7")
	named(nil, &f)
	if got := new(Sieve).Sift(f); strings.Contains(encoded(t, got), token) {
		t.Errorf("a login is stored as %q", got.Verdict.Findings[0].Keys)
	}
}

func TestAStatementKeepsOnlyTheValuesThatAFindingNeeds(t *testing.T) {
	const form = "SELECT name FROM pages WHERE path = %s"
	f := quiet(0)
	f.Verdict.Findings = []triage.Finding{{Queries: []triage.Query{{Example: fmt.Sprintf(form, "'old.html'")}}}}
	f.Sample.Detail.Processes = &triage.Processes{}
	for _, value := range []string{"'old.html'", "42", "'" + token + "'", "42 /* " + token + " */"} {
		f.Sample.Detail.Processes.Running = append(f.Sample.Detail.Processes.Running, triage.Pile{Example: fmt.Sprintf(form, value)})
	}
	for i, pile := range new(Sieve).Sift(f).Sample.Detail.Processes.Running {
		if want := fmt.Sprintf(form, []string{"'old.html'", "42", "?", "?"}[i]); pile.Example != want {
			t.Errorf("got %q, want %q", pile.Example, want)
		}
	}
}

func TestARealIncidentKeepsItsFindingsAndItsKey(t *testing.T) {
	var s Sieve
	looked := false
	for i, f := range kept(t, "testdata/v1.ctr") {
		got := s.Sift(f)
		if !reflect.DeepEqual(got.Verdict.Findings, f.Verdict.Findings) || !reflect.DeepEqual(got.Events, f.Events) {
			t.Errorf("frame %d: got\n%+v\nwant\n%+v", i, got.Verdict.Findings, f.Verdict.Findings)
		}
		if d := got.Sample.Detail; d != nil {
			looked = looked || slices.ContainsFunc(d.Lookups, func(l triage.Lookup) bool { return l.Key == "product:10086" })
		}
	}
	if !looked {
		t.Error("the rebuilt key's lookups have lost its name")
	}
}

func TestAFieldWithoutATagIsHidden(t *testing.T) {
	type later struct {
		Text  string
		Pair  [2]string
		Table map[string]int
	}
	for _, p := range []policy{&Sieve{}, redaction{}} {
		if got := fmt.Sprint(rewritten(later{"open", [2]string{"open", "open"}, map[string]int{"open": 1}}, p)); strings.Contains(got, "open") {
			t.Errorf("%T leaves %s", p, got)
		}
	}
}
