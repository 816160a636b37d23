package mitigate

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const pickled = "\x80\x05\x95\x06\x00\x00\x00\x00\x00\x00\x00}\x94."

// pageCache is an application that caches each page under /p/ by a hash of its URL.
type pageCache struct {
	*httptest.Server
	mu      sync.Mutex
	asked   []string
	headers []http.Header                                        // of each request, files too
	answer  func(http.ResponseWriter, *http.Request) (done bool) // if set, it comes first
	files   map[string]string                                    // served as they are, by path
}

func pageKey(path string) string { return fmt.Sprintf("page:%.16x", sha256.Sum256([]byte(path))) }

func (l *lab) pageCache() *pageCache {
	l.Config.Caches = nil
	app := &pageCache{files: map[string]string{}}
	app.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		app.mu.Lock()
		defer app.mu.Unlock()
		app.headers = append(app.headers, r.Header)
		if app.answer != nil && app.answer(w, r) {
			return
		}
		if file, ok := app.files[r.URL.Path]; ok {
			_, _ = w.Write([]byte(file))
			return
		}
		if app.asked = append(app.asked, r.RequestURI); strings.HasPrefix(r.URL.Path, "/p/") {
			l.redis.SetNX(l.ctx, pageKey(r.RequestURI), pickled, time.Hour)
		}
	}))
	l.t.Cleanup(app.Close)
	return app
}

// requests returns what was asked for since the last call.
func (app *pageCache) requests() []string {
	app.mu.Lock()
	defer app.mu.Unlock()
	asked := app.asked
	app.asked = nil
	return asked
}

func (l *lab) file(name, content string) string {
	path := filepath.Join(l.t.TempDir(), name)
	get(0, os.WriteFile(path, []byte(content), 0o600))(l.t)
	return path
}

func findingOn(kind triage.Kind, statement string, keys ...string) *triage.Finding {
	return &triage.Finding{Kind: kind, Keys: keys, Queries: []triage.Query{{Shape: sqltext.Parse(statement).Shape, Example: statement, Table: "products", Column: "id"}}}
}

const readOfProduct20 = "SELECT id, name, price FROM products WHERE id = 20"

func TestAFormatThatSQLCannotWriteIsNamedAndAsksOnlyForAURL(t *testing.T) {
	l := newLab(t)
	l.Config.Caches = nil
	for value, name := range map[string]string{
		pickled:                      "Python's pickle",
		`a:1:{s:2:"id";i:1;}`:        "PHP's serialisation",
		"\x82\xa2id\x01\xa1p\x64":    "msgpack",
		"\xac\xed\x00\x05sr\x00\x01": "Java's serialisation",
		"\x04\x08{\x06:\x07idi\x06":  "Ruby's Marshal",
	} {
		l.redis.Set(l.ctx, key(1), value, time.Hour)
		plan := l.planFor(findingOn(triage.Breakdown, readOfProduct20, key(20)), triage.Warm)
		l.blocked(plan, name, "cannot be rebuilt from SQL")
		same(t, name+" asks for", plan.Asks, "url")
		same(t, name+" shows a query", field(plan, "query"), "(no such field)")
	}
}

func TestADraftThatFailsItsCheckGivesWayToAURL(t *testing.T) {
	l := newLab(t)
	l.Config.Caches = nil
	f := findingOn(triage.Breakdown, readOfProduct20, key(20))
	same(t, "with no live key it asks for", l.planFor(f, triage.Warm).Asks, "url")
	l.redis.Set(l.ctx, key(1), `{"result":[1],"time":5}`, time.Hour)
	same(t, "with another value it asks for", l.planFor(f, triage.Warm).Asks, "url")

	l.Config.Probe = "http://127.0.0.1:1/product/1"
	plan := l.planFor(f, triage.Warm)
	same(t, "the probe's page fills it in", field(plan, "url"), "http://127.0.0.1:1/product/{id}")
	same(t, "the plan can be applied", plan.Blocked.Empty(), true)
}

func TestADraftNamesItsColumnsAsTheLiveKeysDo(t *testing.T) {
	l := newLab(t)
	l.Config.Caches = nil
	l.redis.Set(l.ctx, key(1), `{"Id":1,"Name":"Lamp 1","Price":100}`, time.Hour)
	l.apply(l.planFor(findingOn(triage.Breakdown, readOfProduct20, key(20)), triage.Warm), applied, "Filled 1 key")
	same(t, "the value", l.value(key(20)), `{"Id":20,"Name":"Lamp 20","Price":100}`)
}

func TestAPlainURLWarmsAHashedKey(t *testing.T) {
	l := newLab(t)
	app := l.pageCache()
	l.redis.Set(l.ctx, pageKey("/p/other"), pickled, time.Hour)
	f := findingOn(triage.Breakdown, readOfProduct20, pageKey("/p/front"))
	l.apply(l.planFor(f, triage.Warm, "url", app.URL+"/p/wrong"), triage.Failed, "did not fill its key")
	l.apply(l.planFor(f, triage.Warm, "url", app.URL+"/p/front"), applied, "Filled 1 key")
	l.lives(pageKey("/p/front"), 55*time.Minute, 66*time.Minute)
	same(t, "the requests", fmt.Sprint(app.requests()), "[/p/wrong /p/front]")
}

func TestAHashedFamilyIsCountedByTheKeysThatAppear(t *testing.T) {
	l := newLab(t)
	app := l.pageCache()
	warm := func(url string) triage.Plan {
		return l.plan(triage.Warm, "all", "page:*", "url", app.URL+url, "ids", "SELECT id FROM products WHERE id <= 30", "rate", "5000", "busy", "1000", "added-reads", "1000000")
	}
	l.apply(warm("/p/{id}"), applied, "Filled 30 keys") // The cache is empty, so nothing shows beforehand that its keys are hashes.
	l.do("DEL " + pageKey("/p/3") + " " + pageKey("/p/4"))
	l.apply(warm("/p/{id}"), applied, "Filled 2 keys by 30 pages")
	l.apply(warm("/uncached/{id}"), triage.NoEffect, "no new key")
}

func TestAPageGivenForAListAndAStatementThatCameLateStillWarmTheFamily(t *testing.T) {
	l := newLab(t)
	app := l.pageCache()
	l.redis.Set(l.ctx, "item:1", pickled, time.Hour)
	early, later := triage.Finding{ID: "a", Kind: triage.Avalanche}, findingOn(triage.Avalanche, readOfProduct20)
	same(t, "with no statement it asks for", l.planFor(&early, triage.Warm, "all", "item:*").Asks, "pages")

	later.ID = early.ID
	l.Observe(triage.Frame{Verdict: triage.Verdict{Findings: []triage.Finding{*later}}})
	for _, page := range []string{`{"id":7}`, "<!DOCTYPE html>\n<HTML><p>Lamp"} {
		app.mu.Lock()
		app.files["/product/7"] = page
		app.mu.Unlock()
		plan := l.planFor(&early, triage.Warm, "all", "item:*", "pages", app.URL+"/product/7")
		same(t, "the URL", field(plan, "url"), app.URL+"/product/{id}")
		same(t, "the plan can be applied", plan.Blocked.Empty(), true)
	}
}

func TestWithNoStatementTheIDsComeFromTheTableThatTheFamilyNames(t *testing.T) {
	l := newLab(t)
	app := l.pageCache()
	warm := func(more ...string) triage.Plan {
		return l.planFor(&triage.Finding{Kind: triage.Avalanche}, triage.Warm, append([]string{"all", "product:*"}, more...)...)
	}
	l.redis.Set(l.ctx, "product:red-lamp", pickled, time.Hour)
	same(t, "where no key has an id of the table, it asks for", warm().Asks, "pages")
	l.redis.Set(l.ctx, key(1), pickled, time.Hour)
	same(t, "it asks for", warm().Asks, "url")
	plan := warm("url", app.URL+"/product/7")
	same(t, "the ids and the URL", field(plan, "ids")+" "+field(plan, "url"), "SELECT id FROM `products` "+app.URL+"/product/{id}")
}

func TestTheLoadOfWarmingAFamilyByURLIsDiscounted(t *testing.T) {
	l := newLab(t)
	l.Config.Caches = nil
	app := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		l.redis.Set(l.ctx, "product:"+r.URL.Path[1:], pickled, time.Hour)
	}))
	defer app.Close()
	l.redis.Set(l.ctx, key(1), pickled, time.Hour)
	l.apply(l.plan(triage.Warm, "all", "product:*", "url", app.URL+"/{id}", "ids", "SELECT id FROM products WHERE id <= 30", "rate", "5000", "busy", "1000", "added-reads", "1000000"), applied, "Filled 29 keys")

	var counted triage.Metrics
	counted[triage.Fills], counted[triage.DBReads] = triage.Of(1000), triage.Of(1000)
	s := l.Curer.Footprint().Without(func() triage.Sample {
		return triage.Sample{Span: time.Second, Nodes: []triage.Node{{Addr: l.Targets.Redis[0].Addr(), Metrics: counted}, {Addr: l.Targets.MySQL[0].Addr(), Metrics: counted}}}
	})
	for _, left := range []triage.Value{s.Nodes[0].Metrics[triage.Fills], s.Nodes[1].Metrics[triage.DBReads]} {
		if left.V > 1000-29 {
			t.Errorf("%v are left of 1,000 fills or reads, after 29 pages", left.V)
		}
	}
}

func TestAListOfPagesAsPeopleSaveIt(t *testing.T) {
	l := newLab(t)
	app := l.pageCache()
	urlset := func(paths ...string) string {
		return `<?xml version="1.0" encoding="UTF-8"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>https://shop.invalid` +
			strings.Join(paths, "</loc></url>\n<url><loc>https://shop.invalid") + "</loc></url></urlset>"
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	get(packer.Write([]byte(urlset("/p/b?x=1&amp;y=2"))))(t)
	get(0, packer.Close())(t)
	app.files["/one.xml"], app.files["/two.xml.gz"] = urlset("/p/a"), packed.String()
	app.files["/index.xml"] = "<sitemapindex><sitemap><loc>https://shop.invalid/one.xml</loc></sitemap><sitemap><loc>https://shop.invalid/two.xml.gz</loc></sitemap></sitemapindex>"

	for name, pages := range map[string]string{
		"URLs":           l.file("a.txt", app.URL+"/p/a\n"+app.URL+"/p/b?x=1&y=2\n"+app.URL+"/p/a#top"),
		"from Windows":   l.file("b.txt", "\ufeff# pages\r\n /p/a \r\n\r\n\"/p/b?x=1&y=2\"\r\n"),
		"UTF-16":         l.file("c.txt", get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("/p/a\r\n/p/b?x=1&y=2\r\n"))(t)),
		"a sitemap":      l.file("sitemap.xml", urlset("/p/a", "/p/b?x=1&amp;y=2")),
		"a site's index": app.URL + "/index.xml",
	} {
		l.do("FLUSHALL")
		l.apply(l.plan(triage.Warm, "all", "page:*", "pages", pages, "url", app.URL, "busy", "1000", "added-reads", "1000000"), applied, "Filled 2 keys")
		same(t, name, fmt.Sprint(slices.Sorted(slices.Values(app.requests()))), "[/p/a /p/b?x=1&y=2]")
	}

	var tooMany strings.Builder
	for i := range 50_001 {
		fmt.Fprintf(&tooMany, "/p/%d\n", i)
	}
	for content, why := range map[string]string{
		"/p/a\n":                                 "no site",
		"/p/a\np/b\n":                            "line 2",
		"# nothing\n":                            "names no page",
		"<urlset><url>":                          "not a sitemap",
		tooMany.String():                         "more than 50,000 pages",
		"http://a.invalid/1\nhttp://b.invalid/2": "several sites",
	} {
		l.blocked(l.plan(triage.Warm, "all", "page:*", "pages", l.file("pages", content)), why)
	}
	l.blocked(l.plan(triage.Warm, "all", "page:*", "pages", t.TempDir()), "cannot be read")
	same(t, "requests of the refused plans", len(app.requests()), 0)
}

func TestTheAccessLogGivesItsMostAskedPagesFirst(t *testing.T) {
	l := newLab(t)
	app := l.pageCache()
	var log strings.Builder
	for _, r := range []struct {
		request       string
		status, times int
	}{
		{"GET /p/seldom", 200, 3}, {"GET /p/often", 200, 9}, {"GET /p/list?page=2", 304, 4},
		{"POST /p/order", 200, 20}, {"GET /p/gone", 404, 20}, {"GET /p/logo.png", 200, 20}, {"GET /p/unsubscribe?token=once", 200, 1},
	} {
		log.WriteString(logged(r.request, r.status, r.times))
	}
	l.Config.AccessLog, l.Config.Probe = l.file("access.log", log.String()), app.URL+"/health"
	// At this rate the pages are asked for one at a time.
	plan := l.plan(triage.Warm, "all", "page:*", "rate", "9", "busy", "1000", "added-reads", "1000000")
	same(t, "the pages", field(plan, "pages"), l.Config.AccessLog)
	l.apply(plan, applied, "Filled 3 keys")
	same(t, "the requests", fmt.Sprint(app.requests()), "[/p/often /p/list?page=2 /p/seldom]")

	plan = l.planFor(findingOn(triage.Avalanche, readOfProduct20), triage.Warm, "all", "page:*", "url", app.URL+"/p/7")
	same(t, "given one page of the site, the pages", field(plan, "pages"), l.Config.AccessLog)
}
