package mitigate

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/detect"
	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/manual"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

// codeSheet is a plan, with all that it says in English.
type codeSheet struct {
	triage.Plan
	said string
}

func codePlan(t *testing.T, env *cure.Env, finding triage.Finding, fields ...string) codeSheet {
	t.Helper()
	request := triage.Request{Action: triage.Code, Finding: &finding}
	for pair := range slices.Chunk(fields, 2) {
		request.Fields = append(request.Fields, triage.Field{Name: pair[0], Value: pair[1]})
	}
	s := codeSheet{Plan: (&cure.Cure{Action: triage.Code, Plan: planCode}).NewPlan(t.Context(), env, request).Sheet}
	for _, m := range slices.Concat([]triage.Msg{s.Title, s.Blocked}, s.Steps, s.Risks) {
		s.said += english.Msg(m) + "\n"
	}
	if strings.Contains(s.said, "cure.") {
		t.Errorf("a sentence is not defined in:\n%s", s.said)
	}
	return s
}

func (s codeSheet) holds(t *testing.T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(s.said+s.Source, part) {
			t.Errorf("no %q in:\n%s%.300s", part, s.said, s.Source)
		}
	}
}

func newEnv() *cure.Env { return &cure.Env{Config: &config.Config{}} }

// watching has surveyed a family of this type for each key. The finding is about the first.
func watching(keyType string, keys ...string) (*cure.Env, triage.Finding) {
	env, survey := newEnv(), &triage.Survey{}
	for _, key := range keys {
		pattern, _ := keyname.Guess(key)
		survey.Families = append(survey.Families, triage.Family{Pattern: pattern, Example: key, Type: keyType, Keys: 1000, MaxTTL: time.Hour})
	}
	env.Frames.Add(triage.Frame{Sample: triage.Sample{Detail: &triage.Detail{Survey: survey}}})
	return env, triage.Finding{Kind: triage.Breakdown, Keys: keys[:1]}
}

func TestTheFrameworkIsToldOrSaidToBeUnknown(t *testing.T) {
	const plainSQL = "SELECT id, name FROM products WHERE id = 7 LIMIT 1"
	for _, c := range []struct {
		want recipes.Target
		sql  string
		keys []string
	}{
		{recipes.Spring, plainSQL, []string{"products::7"}},
		{recipes.Spring, "select p1_0.id,p1_0.name from product p1_0 where p1_0.id=7", []string{"Product::7"}},
		{recipes.Java, plainSQL, []string{keyname.Wrap("products::7")}},
		{recipes.Django, plainSQL, []string{":1:product_7"}},
		{recipes.Django, plainSQL, []string{"shop:1:product_7", "shop:1:django.contrib.sessions.cachek3j2h4"}},
		{recipes.DjangoPages, plainSQL, []string{":1:views.decorators.cache.cache_page..GET.c25fe7a8.d41d8cd9.en-us.UTC"}},
		{recipes.Laravel, plainSQL, []string{"laravel_database_laravel_cache_:product:7"}},
		{recipes.Laravel, plainSQL, []string{"my-shop-database-my-shop-cache-product:7"}},
		{recipes.Laravel, plainSQL, []string{"laravel_database_product:7"}},
		{recipes.Laravel, "select * from `products` where `id` = 7 limit 1", []string{"shop_database_product:7"}},
		{recipes.WordPress, plainSQL, []string{"wp:posts:7"}},
		{recipes.WordPress, "SELECT * FROM wp_posts WHERE ID = 7 LIMIT 1", []string{"blog:posts:7"}},
		{recipes.Rails, plainSQL, []string{"products/7-20260105100000000000/price"}},
		{recipes.Rails, "SELECT `products`.* FROM `products` WHERE `products`.`id` = 7 LIMIT 1", []string{"products/7"}},
		{recipes.GoZero, "select `id`,`name` from `user` where `id` = ? limit 1", []string{"cache:user:id:7"}},

		{"", plainSQL, []string{"product:7"}},
		{"", plainSQL, []string{"keyv::keyv:product:7"}},
		{"", plainSQL, []string{"shop::shop:product:7"}},
		{"", plainSQL, []string{"user_database_id:7"}},
		{"", plainSQL, []string{"tenant:1:product:7"}},
		{"", plainSQL, []string{"Shop::Product/7"}},
		{"", plainSQL, []string{"cache:user:id:7"}},
		{"", plainSQL, []string{"product:7", "users::7", ":1:another_application"}},
		{"", "SELECT products.id AS products_id, products.name AS products_name FROM products WHERE products.id = 7", []string{"product:7"}},
		{"", "SELECT * FROM wp_posts WHERE ID = 7", []string{"posts::7"}},
	} {
		env, finding := watching("string", c.keys...)
		finding.Queries = []triage.Query{{Shape: sqltext.Parse(c.sql).Shape, Example: c.sql}}
		if s := codePlan(t, env, finding); c.want == "" {
			s.holds(t, "show no framework", "lock, for go\n")
		} else {
			s.holds(t, fmt.Sprintf("Looks like %s. Signs: ", c.want), fmt.Sprintf("lock, for %s\n", c.want))
		}
	}
}

func TestTheOperatorCorrectsTheFramework(t *testing.T) {
	env, finding := watching("string", "products::7")
	codePlan(t, env, finding, "in", "rails").holds(t, "Looks more like spring. Signs: key products::7", "Rails.cache", "Not built into rails", "Tested on Rails")
	codePlan(t, env, finding, "in", "rails", "kind", "filter").holds(t, "there is no filter fix for rails; choose from null, ratelimit, lock")
	codePlan(t, env, finding, "in", "cobol").holds(t, "cobol", "laravel")
}

func TestTheLabsFaultsOpenOnTheirFrameworksFix(t *testing.T) {
	for name, want := range map[string]string{
		"breakdown-expiry.django":          "lock, for django",
		"breakdown-expiry+pages.django":    "lock, for django-pages",
		"breakdown-expiry.laravel":         "lock, for laravel",
		"breakdown-expiry.typeorm":         "lock, for typeorm",
		"avalanche-flush.gozero":           "breaker, for go-zero",
		"avalanche-flush.typeorm":          "breaker, for typeorm",
		"avalanche-expiry.typeorm":         "jitter, for typeorm",
		"avalanche-dead.django":            "breaker, for django",
		"penetration-few.django":           "null, for django",
		"penetration-random.gozero":        "ratelimit, for nginx",
		"penetration-random+uuid.forum-*":  "ratelimit, for nginx",
		"avalanche-flush.mediawiki":        "breaker, for go",
		"breakdown-expiry+busy.forum-*":    "lock, for go",
		"avalanche-dead+signed-in.laravel": "timeout, for laravel",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files, _ := filepath.Glob("../../../tools/accuracy/testdata/" + name + ".*.202.rec")
			if len(files) == 0 {
				t.Fatal("no recording")
			}
			frames, err := record.ReadFile(files[0])
			if err != nil {
				t.Fatal(err)
			}
			// c is pressed at the fifth poll that has a finding.
			env, detector, polls := newEnv(), detect.New(triage.Thresholds{}), 0
			for _, frame := range frames {
				frame.Verdict = detector.Step(frame.Sample)
				env.Frames.Add(frame)
				if polls += min(len(frame.Verdict.Findings), 1); polls == 5 {
					s := codePlan(t, env, frame.Verdict.Findings[0])
					if s.holds(t, want+"\n"); s.Source == "" || !s.Blocked.Empty() {
						t.Errorf("it opens on no code:\n%s", s.said)
					}
					return
				}
			}
			t.Fatal("no finding")
		})
	}
}

func TestTheCodeFollowsTheKeysThatWereSeen(t *testing.T) {
	const uuid = "f5338f19-294a-4d48-ae4e-ac63e5a20836"
	for _, c := range []struct{ keyType, key, kind, want string }{
		{"string", "post:" + uuid, "validate", "ValidUUIDs("},
		{"string", "post:red-shoes", "validate", "neither numbers nor UUIDs"},
		{"string", "post:7", "validate", "taken from one key, post:7"},
		{"hash", "post::7", "lock", "Store: Hashes{}"},
		{"hash", "post:7", "null", "could not decode"},
		{"zset", "post:7", "lock", "of another type"},
		{"string", keyname.Wrap("post:7"), "lock", `RedisTemplate<Object, Object> redis`},
		{"hash", keyname.Wrap("post:7"), "lock", "of another type"},
	} {
		env, finding := watching(c.keyType, c.key)
		codePlan(t, env, finding, "kind", c.kind).holds(t, c.want)
	}

	env, finding := watching("hash", "site:posts")
	env.Frames.Survey().Families[0].Keys = 2
	codePlan(t, env, finding).holds(t, "hold many rows each")

	env = newEnv()
	env.Config.Caches = []config.Cache{{Key: "post:{id}", Encoding: config.EncodingHash}}
	codePlan(t, env, triage.Finding{}, "kind", "jitter").holds(t, "Store: Hashes{}")
}

func TestTheLockOutlastsARebuildThatIsStillRunning(t *testing.T) {
	env, finding := watching("string", ":1:product_7")
	finding.Queries = []triage.Query{{Oldest: 14 * time.Second}}
	codePlan(t, env, finding).holds(t, "LEASE = 42 ")
}

func TestPenetrationOpensOnWhatWouldStopIt(t *testing.T) {
	env, _ := watching("string", "post:7")
	finding := triage.Finding{Kind: triage.Penetration, Variant: triage.RandomIDs, Families: []string{"post:*"}, IDs: []string{"900001"}}
	codePlan(t, env, finding).holds(t, "ratelimit, for nginx", `"~^/" `)
	env.Config.Caches = []config.Cache{{Key: "post:{id}", Bloom: "known:posts"}}
	codePlan(t, env, finding).holds(t, "filter, for go", `"known:posts"`)
	finding.IDs = []string{"-1"}
	codePlan(t, env, finding).holds(t, "validate, for go")
}

func TestTheRateLimitIsForTheURLsThatRose(t *testing.T) {
	env := newEnv()
	crawl := func(url string, rate float64) triage.Finding {
		traffic := &triage.Traffic{URLs: []triage.Riser{{Name: url}}, Clients: []triage.Riser{{Name: "203.0.113.66", Rate: rate, Usual: triage.Of(0)}}}
		return triage.Finding{Kind: triage.Load, Variant: triage.ColdKeys, Traffic: traffic}
	}
	s := codePlan(t, env, crawl("/products/*", 150))
	if s.holds(t, `"~^/products/" `, "rate=10r/s"); len(s.Risks) != 1 {
		t.Errorf("it warns of too much:\n%s", s.said)
	}
	codePlan(t, env, crawl("/a/b{}\n/*", 4)).holds(t, `"~^/a/" `, "makes 4/s, which this limit lets through")
	codePlan(t, env, crawl("/a/*", 4), "per-client", "2", "path", "/b/").holds(t, `"~^/b/" `, "rate=2r/s")
	codePlan(t, env, crawl("/a/*", 4), "path", "/b; x").holds(t, "the path must begin with /")
	for client, want := range map[string]string{"10.0.0.7": "taken for your proxy", "100.116.0.5": "taken for your proxy", "203.0.113.66;\nallow all": ""} {
		finding := crawl("/a/*", 150)
		finding.Traffic.Clients[0].Name = client
		s := codePlan(t, env, finding)
		if s.holds(t, want, "limit_req"); strings.Contains(s.Source, "allow all") {
			t.Errorf("%q is in:\n%s", client, s.Source)
		}
	}
	env.Config.Redact = true
	s = codePlan(t, env, crawl("/users/alice/*", 150))
	if s.holds(t, `"~^/users/" `); strings.Contains(s.Source, "203.0") {
		t.Errorf("the client is not redacted in:\n%s", s.Source)
	}
}

func TestTheRateLimitSparesWhatCarriesTheUsualTraffic(t *testing.T) {
	const balancer = `(?!203\.0\.113\.66(?:,|$)|`
	rose := func(usual triage.Value, proxies ...string) triage.Finding {
		return triage.Finding{Kind: triage.Load, Traffic: &triage.Traffic{
			URLs:    []triage.Riser{{Name: "/products/*", Rate: 190, Usual: triage.Of(40)}},
			Clients: []triage.Riser{{Name: "203.0.113.66", Rate: 190, Usual: usual}}, Proxies: proxies,
		}}
	}
	for usual, isProxy := range map[triage.Value]bool{triage.Of(40): true, triage.Of(2): false, {}: false} {
		if s := codePlan(t, newEnv(), rose(usual)); strings.Contains(s.Source, balancer) != isProxy {
			t.Errorf("a client that usually makes %v gave:\n%s", usual, s.Source)
		}
	}
	codePlan(t, newEnv(), rose(triage.Of(0), "198.51.100.1", "x;")).holds(t, `(?!198\.51\.100\.1(?:,|$)|10`)

	env := newEnv()
	env.Config.Redact = true
	codePlan(t, env, rose(triage.Of(40))).holds(t, "--redact hides")
}

func TestWithoutAServer(t *testing.T) {
	for fields, want := range map[string][]string{
		"":                            {"lock, for go"},
		"kind validate":               {"no id was seen"},
		"kind validate id-form uuid":  {"ValidUUIDs(", "product:{id} stands in"},
		"kind penetration":            {"validate, for go"},
		"kind avalanche in java":      {"jitter, for java"},
		"kind penetration in laravel": {"ratelimit, for nginx"},
		"kind lock family posts::*":   {"lock, for go", "Looks more like spring", "takes them for strings"},
		"kind lock family a*b*":       {"a*b*"},
		"kind breaker reads 40":       {"Breaker(40,"},
		"kind magic":                  {"singleflight"},
		"kind ratelimit in nginx":     {"limit_req"},
		"kind jitter in go-zero":      {"go-zero already"},
	} {
		codePlan(t, newEnv(), triage.Finding{}, strings.Fields(fields)...).holds(t, want...)
	}
}

func TestTheManualIsCurrentOnFixesAndEachIsWorded(t *testing.T) {
	table := manual.Table{{"Framework", "With its own means", "With added code", "It does this already"}}
	for _, target := range recipes.Applications() {
		cells := map[recipes.Support][]string{}
		for _, kind := range kindsFor(target) {
			fix, _ := recipes.Find(kind, target)
			if s := codePlan(t, newEnv(), triage.Finding{}, "kind", string(kind), "in", string(target), "id-form", "number"); (s.Source == "") != s.Needless {
				t.Errorf("%v gave:\n%s", fix, s.said)
			}
			if fix.Target == target {
				cells[fix.Support] = append(cells[fix.Support], string(kind))
			}
		}
		if len(cells[""]) == 0 { // Go and Java are no frameworks
			table.Add(manual.Code(string(target)), manual.Code(cells[recipes.BuiltIn]...), manual.Code(cells[recipes.Added]...), manual.Code(cells[recipes.Already]...))
		}
	}
	manual.Generate(t, "fixes of each framework", table.String())
}
