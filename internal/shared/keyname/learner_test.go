package keyname

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func patterns(s Set) (all []string) {
	for _, f := range s {
		all = append(all, f.Glob)
	}
	slices.Sort(all)
	return all
}

func expect(t *testing.T, s Set, want ...string) {
	t.Helper()
	if slices.Sort(want); !slices.Equal(patterns(s), want) {
		t.Errorf("learned %q\n   want %q", patterns(s), want)
	}
}

func allForms() map[string]string {
	all := map[string]string{}
	for _, families := range applications {
		maps.Copy(all, families)
	}
	return all
}

func TestTheFamiliesOfRealApplications(t *testing.T) {
	cases := maps.Clone(applications)
	cases["all in one Redis"] = allForms()
	for name, families := range cases {
		forms := slices.Sorted(maps.Keys(families))
		for _, perPoll := range []int{2, 25, 300} {
			t.Run(fmt.Sprint(name, "/", perPoll), func(t *testing.T) {
				var l Learner
				var set Set
				m := newMaker(uint64(perPoll))
				for range max(3, 100/perPoll) {
					set = m.feed(&l, perPoll, forms...)
				}
				for form, want := range families {
					for range 20 {
						key := m.key(form)
						if got, _ := set.Of(key); got != want {
							t.Fatalf("%q is of %q, not %q", key, got, want)
						}
					}
				}
				for range 6 {
					if later := m.feed(&l, perPoll, forms...); !slices.Equal(patterns(later), patterns(set)) {
						t.Fatalf("the families went from %q\nto %q", patterns(set), patterns(later))
					}
				}
			})
		}
	}
}

func TestTheIDIsThePartThatVariesMost(t *testing.T) {
	var l Learner
	set := newMaker(1).feed(&l, 100, "reviews:<n>:<page>", "shop:<n>:item:<n>", "java user:<name>:feed", ":1:product_<n>")
	for _, c := range []struct{ key, id, other string }{
		{"reviews:7:2", "7", "reviews:99:2"},
		{"shop:5:item:7", "7", "shop:5:item:99"},
		{Wrap("user:alice:feed"), "alice", Wrap("user:99:feed")},
		{":1:product_7", "7", ":1:product_99"},
		{"unseen:7", "7", "unseen:99"},
	} {
		_, id := set.Of(c.key)
		if other, _ := set.WithID(c.key, "99"); id != c.id || other != c.other {
			t.Errorf("%q has the id %q, and gives %q", c.key, id, other)
		}
	}
}

func TestAStatementMaySpellMoreThanVaries(t *testing.T) {
	set := newMaker(1).feed(new(Learner), 20, "url:old-<n>.html")
	key, _ := set.WithID("url:old-7.html", "old-9.html")
	if key != "url:old-9.html" || !set.HasID(key, []string{"old-9.html"}) || !set.HasID(key, []string{"9"}) || set.HasID(key, []string{"7"}) {
		t.Errorf("got %q from %v", key, set)
	}
}

func TestAHotKeyIsOneKey(t *testing.T) {
	var l Learner
	for i := range 1_000_000 {
		if l.Observe("user:alice:post:7"); i%20000 == 0 {
			l.Learn()
		}
	}
	expect(t, l.Learn())
	expect(t, newMaker(1).feed(&l, 20, "user:<name>:post:<n>"), "user:*:post:*")
}

func TestAHandfulOfKeysIsEnoughAmidAFlood(t *testing.T) {
	var l Learner
	m := newMaker(1)
	for range 4 {
		m.feed(&l, 5000, "product:<n>")
		m.feed(&l, 1, ":1:report..<hex>.en")
	}
	expect(t, l.Learn(), "product:*", ":1:report..*.en")
}

func TestADeploysFamiliesStayApartFromTheOld(t *testing.T) {
	for _, prefixes := range [][]string{{"v1", "v2", "v3", "v4"}, {":1", ":2", ":3", ":4"}, {"a1b2c3", "d4e5f6", "07aa9b", "c0ffee1"}, {"blue", "green"}} {
		var l Learner
		var want []string
		m := newMaker(1)
		for _, prefix := range prefixes {
			for _, n := range []int{1, 1, 5, 200} {
				m.feed(&l, n, prefix+":product:<n>", prefix+":user:<name>")
			}
			want = append(want, prefix+":product:*", prefix+":user:*")
		}
		expect(t, l.Learn(), want...)
	}
}

func TestWeeksOfDeploysDoNotMakeThePrefixVary(t *testing.T) {
	var l Learner
	m := newMaker(1)
	for range 40 {
		prefix := m.key("<hex8>")
		if set := m.feed(&l, 50, prefix+":product:<n>"); !set.Knows(prefix+":product:*") || len(set) > 4 {
			t.Fatalf("learned %q", patterns(set))
		}
		for range forgetAfter / 3 {
			l.Learn()
		}
	}
}

func TestABusyUserIsNoFamily(t *testing.T) {
	var l Learner
	m := newMaker(1)
	m.feed(&l, 100, "user:alice:post:<n>", "user:lock:post:<n>", "shop:7:item:<n>")
	set := m.feed(&l, 20, "user:<name>:post:<n>", "shop:<n>:item:<n>")
	if got := set.Redact("user:alice:post:7"); got != "user:*:post:*" {
		t.Errorf("redacted to %q", got)
	}
	m.feed(&l, 300, "user:<name>:post:<n>", "user:alice:post:<n>")
	expect(t, l.Learn(), "user:*:post:*", "user:lock:post:*", "shop:*:item:*")
}

func TestManyFixedNamesAreToldApartInTheEnd(t *testing.T) {
	var l Learner
	var forms, want []string
	m := newMaker(1)
	for range 40 {
		name := m.key("<name>")
		forms, want = append(forms, "app:"+name+":<n>"), append(want, "app:"+name+":*")
	}
	var set Set
	for range 60 {
		set = m.feed(&l, 1, forms...)
	}
	for i, form := range forms {
		if !set.Has(want[i], m.key(form)) {
			t.Fatalf("%s is not among %q", want[i], patterns(set))
		}
	}
}

func TestAFamilyIsFoundBehindAStarForText(t *testing.T) {
	var l Learner
	m := newMaker(1)
	expect(t, m.feed(&l, 30, "app:<slug>"), "app:*")
	expect(t, m.feed(&l, 30, "app:item_<n>"), "app:*", "app:item_*")
}

func TestAFamilyIsStillFoundBehindAStarAfterALongCalm(t *testing.T) {
	var l Learner
	m := newMaker(1)
	for range 100 {
		m.feed(&l, 30, "app:<slug>")
	}
	for range 2 * longestLooseRest {
		m.feed(&l, 30, "app:<slug>", "app:item_<n>")
	}
	if set := l.Learn(); !set.Knows("app:item_*") {
		t.Errorf("learned %q", patterns(set))
	}
}

func TestRedactionShowsOnlyWhatManyKeysShare(t *testing.T) {
	var l Learner
	m := newMaker(1)
	m.feed(&l, 4, "wombat:alice:<n>")
	set := m.feed(&l, 100, "wombat:<name>:burrow", "zebra:13800138000:<n>", "zebra:bob@example.com:<n>")
	for key, want := range map[string]string{
		"wombat:carol:burrow": "wombat:*:burrow", "wombat:alice:7": "*:*:*", "zebra:13800138000:7": "zebra:*:*", "zebra:bob@example.com:7": "zebra:*:*",
	} {
		got := set.Redact(key)
		if again := set.Redacted().Redact(got); got != want || again != want {
			t.Errorf("%q is shown as %q, and from a redacted recording as %q", key, got, again)
		}
	}
	if all := fmt.Sprint(set.Redacted()); strings.Contains(all, "alice") || strings.Contains(all, "138") || strings.Contains(all, "bob") {
		t.Errorf("a redacted recording would hold %s", all)
	}
}

func TestTheLearnerIsBoundedAndRepeatable(t *testing.T) {
	run := func() (*Learner, Set) {
		l, m := new(Learner), newMaker(1)
		for range 12 {
			for range 60 {
				form := m.key("<name>:<name>:") + "<n>"
				for range 10 {
					l.Observe(m.key(form))
					l.Observe(m.text("ab:/_\x01\xff1", 1+m.IntN(MaxKey)))
				}
			}
			l.Learn()
		}
		return l, l.Learn()
	}
	l, set := run()
	if _, again := run(); !slices.Equal(set, again) {
		t.Error("the same keys gave other families")
	}
	if len(set) > maxFamilies || l.unknown.bytes+l.loose.bytes > 2*(sampleBytes+MaxKey) {
		t.Errorf("%d families, %d and %d bytes of keys", len(set), l.unknown.bytes, l.loose.bytes)
	}
}

func TestAKnownKeyCostsNoAllocation(t *testing.T) {
	var l Learner
	m := newMaker(1)
	forms := slices.Sorted(maps.Keys(allForms()))
	m.feed(&l, 30, forms...)
	set := m.feed(&l, 30, forms...)
	for _, key := range []string{"product:7", Wrap("user:7"), m.key("page:<slug>.html")} {
		if n := testing.AllocsPerRun(10, func() { set.Of(key); l.Observe(key) }); n > 0 {
			t.Errorf("%q costs %v allocations", key, n)
		}
	}
}

// globMatches is Redis's rule, for the wildcards that patterns have.
func globMatches(glob, key string) bool {
	switch {
	case glob == "":
		return key == ""
	case glob[0] == '*':
		return globMatches(glob[1:], key) || key != "" && globMatches(glob, key[1:])
	case key == "":
		return false
	case glob[0] == '\\':
		return glob[1] == key[0] && globMatches(glob[2:], key[1:])
	}
	return (glob[0] == '?' || glob[0] == key[0]) && globMatches(glob[1:], key[1:])
}

func TestRedisFindsEveryKeyByItsPattern(t *testing.T) {
	pieces := rapid.SampledFrom([]string{":", "/", "_", "-", ".", "*", "\\", "[", "@", "user", "v2", "7", "商", "\xff", "<n>", "<page>", "<name>", "<hex8>", "<slug>", "<base64>"})
	rapid.Check(t, func(t *rapid.T) {
		var l Learner
		var keys []string
		m := newMaker(rapid.Uint64().Draw(t, "seed"))
		for _, form := range rapid.SliceOfN(rapid.SliceOfN(pieces, 0, 8), 1, 4).Draw(t, "forms") {
			for range rapid.IntRange(1, 40).Draw(t, "keys") {
				keys = append(keys, m.key(strings.Join(form, "")))
				l.Observe(keys[len(keys)-1])
			}
			l.Learn()
		}
		set := l.Learn()
		for _, key := range keys {
			pattern, id := set.Of(key)
			if again, ok := set.WithID(key, id); !globMatches(pattern, key) || ok != (id != "") || ok && again != key {
				t.Fatalf("%q is of %q, with the id %q, which gives %q", key, pattern, id, again)
			}
		}
	})
}

// A recording may hold any family.
func FuzzSet(f *testing.F) {
	f.Add(`a:*\`, "c", 9, "a:7")
	f.Fuzz(func(t *testing.T, pattern, stars string, star int, key string) {
		set := Set{{pattern, stars, star, true}}
		set.Redact(key)
		set.WithID(key, "7")
		if _, id := set.Of(key); !strings.Contains(key, id) {
			t.Errorf("%q has the id %q", key, id)
		}
	})
}

// BenchmarkPoll is one second at 20,000 key events, from every application at once.
func BenchmarkPoll(b *testing.B) {
	var l Learner
	m := newMaker(1)
	forms := slices.Sorted(maps.Keys(allForms()))
	keys := make([]string, 400_000)
	for i := range keys {
		keys[i] = m.key(forms[m.IntN(len(forms))])
	}
	b.ReportAllocs()
	for poll := 0; b.Loop(); poll++ {
		for _, key := range keys[poll%20*20_000:][:20_000] {
			l.Observe(key)
		}
		l.Learn()
	}
	b.ReportMetric(float64(len(l.set)), "families")
}
