package mitigate

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/md5"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// logged is a request as an access log has it, once from each of so many visitors.
func logged(request string, status, visitors int) (lines string) {
	for i := range visitors {
		lines += fmt.Sprintf("203.0.113.%d - - [05/Jan/2026:14:02:17 +0000] \"%s HTTP/1.1\" %d 5\n", i+1, request, status)
	}
	return lines
}

// warmPages lifts the limits on MySQL's load, since other tests share the server.
func (l *lab) warmPages(pages string, more ...string) triage.Plan {
	l.t.Helper()
	return l.plan(triage.Warm, append(more, "all", "page:*", "pages", pages, "busy", "1000", "added-reads", "1000000")...)
}

func (l *lab) listOf(pages int) string {
	var list strings.Builder
	for i := range pages {
		fmt.Fprintf(&list, "/p/%d\n", i)
	}
	return l.file("pages", list.String())
}

func (app *pageCache) answers(answer func(http.ResponseWriter, *http.Request) bool) {
	app.mu.Lock()
	defer app.mu.Unlock()
	app.answer = answer
}

func (app *pageCache) heard() string {
	app.mu.Lock()
	defer app.mu.Unlock()
	return fmt.Sprint(app.headers)
}

func TestALogGivesOnlyPublicPagesAndTheyGetNoCredential(t *testing.T) {
	l := newLab(t)
	app := l.pageCache()
	l.Config.Headers = http.Header{"Cookie": {"SECRET"}, "X-Api-Key": {"SECRET"}, "X-Forwarded-For": {"SECRET"}, "Accept-Language": {"de"}}
	log := logged("GET /p/a", 200, 3) + logged("GET /p/a", 301, 3) + logged("GET /p/b?page=2", 200, 3) +
		strings.Repeat(logged("GET /p/mine", 200, 2), 20) +
		logged("GET /p/bye", 200, 3) + logged("GET /p/bye", 302, 3) + logged("GET /p/staff", 200, 3) + logged("GET /p/staff", 403, 1)
	for _, action := range []string{
		"/logout", "/user/signOut", "/log-out", "/%6cogout", "/unsubscribe/abc", "/admin/cache/flush",
		"/p/a?action=delete", "/p/a?op=zap", "/u/xKqTzB7nWvLpRmHsYdGc1", "/job/4/retry", "/todo/3/done/", "/post/7/zan?page=1",
	} {
		log += logged("GET "+action, 200, 9)
	}
	plan := l.warmPages(l.file("log", log), "url", strings.Replace(app.URL, "//", "//me:PASSWORD@", 1))
	l.apply(plan, applied, "Filled 2 keys")
	same(t, "the requests", fmt.Sprint(slices.Sorted(slices.Values(app.requests()))), "[/p/a /p/b?page=2]")
	l.holds(sheet(plan), "GET "+app.URL+"/p/a", "GET "+app.URL+"/p/b?page=2", "Leaves out 15", "without Cookie, X-Api-Key, X-Forwarded-For")
	l.holds(app.heard(), "Accept-Language:[de]")
	same(t, "a credential was sent", strings.Contains(app.heard(), "SECRET") || strings.Contains(app.heard(), "Authorization"), false)

	l.blocked(l.warmPages(l.file("log", strings.Repeat(logged("GET /p/a", 200, 1), 9)), "url", app.URL), "3 different visitors")
}

func TestHeadersGoOnlyToTheSiteThatWasNamed(t *testing.T) {
	l := newLab(t)
	app, other := l.pageCache(), l.pageCache()
	l.Config.Headers = http.Header{"Authorization": {"SECRET"}}
	other.files["/s.xml"] = "<urlset><url><loc>" + app.URL + "/p/a</loc></url></urlset>"
	app.files["/index.xml"] = "<sitemapindex><sitemap><loc>" + other.URL + "/away.xml</loc></sitemap></sitemapindex>"
	app.answers(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/away.xml" {
			http.Redirect(w, r, other.URL+"/s.xml", http.StatusFound)
		}
		return r.URL.Path == "/away.xml"
	})
	l.apply(l.warmPages(other.URL+"/s.xml", "url", app.URL), applied, "Filled 1 key")
	l.holds(app.heard(), "SECRET")
	same(t, "the sitemap's host got the header", strings.Contains(other.heard(), "SECRET"), false)
	l.blocked(l.warmPages(app.URL+"/index.xml", "url", app.URL), "redirects to another site")

	mixed := l.file("mixed", other.URL+"/p/x\n/p/b\n/p/c\n")
	l.blocked(l.warmPages(mixed), "no site")
	l.Config.Probe = app.URL + "/health"
	l.blocked(l.warmPages(other.URL+"/s.xml"), "only to a site that you name")
	l.blocked(l.warmPages(l.file("foreign", other.URL+"/p/x\n")), "only to a site that you name")
	plan := l.warmPages(mixed)
	l.holds(sheet(plan), "Leaves out 1 page of other sites")
	l.apply(plan, applied, "Filled 2 keys")
	same(t, "the requests", fmt.Sprint(slices.Sorted(slices.Values(app.requests())), other.requests()), "[/p/a /p/b /p/c] []")
	same(t, "the other site got the header", strings.Contains(other.heard(), "SECRET"), false)
}

func TestASitemapAsSitesServeIt(t *testing.T) {
	l := newLab(t)
	app := l.pageCache()
	l.Config.Headers = http.Header{"Accept-Encoding": {"gzip"}}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	get(packer.Write([]byte("<urlset><url><loc>" + app.URL + "/p/a</loc></url></urlset>")))(t)
	get(0, packer.Close())(t)
	app.answers(func(w http.ResponseWriter, r *http.Request) bool {
		switch r.URL.Path {
		case "/moved.xml":
			http.Redirect(w, r, app.URL+"/s.xml.gz", http.StatusMovedPermanently)
		case "/loop.xml":
			http.Redirect(w, r, "/loop.xml", http.StatusFound)
		case "/encoded.xml", "/encoded.xml.gz":
			w.Header().Set("Content-Encoding", "gzip")
		}
		_, _ = w.Write(packed.Bytes())
		return true
	})
	for _, sitemap := range []string{"/encoded.xml", "/encoded.xml.gz", "/s.xml.gz?v=2", "/moved.xml"} {
		l.holds(sheet(l.warmPages(app.URL+sitemap, "url", app.URL)), "GET "+app.URL+"/p/a")
	}
	l.blocked(l.warmPages(app.URL+"/loop.xml", "url", app.URL), "HTTP 302")
}

func TestWarmHonoursRetryAfterAndStopsWhenTheSiteFails(t *testing.T) {
	l := newLab(t)
	app := l.pageCache()
	var times []time.Time
	fails := func(status, first int, retryAfter string) {
		app.answers(func(w http.ResponseWriter, _ *http.Request) bool {
			times = append(times, time.Now())
			if len(times) <= first {
				w.Header().Set("Retry-After", retryAfter)
				w.WriteHeader(status)
			}
			return len(times) <= first
		})
	}
	taken := func() (were []time.Time) {
		app.mu.Lock()
		defer app.mu.Unlock()
		were, times = times, nil
		return were
	}
	fails(http.StatusTooManyRequests, 1, "2")
	l.apply(l.warmPages(l.listOf(3), "url", app.URL), applied, "Filled 3 keys")
	asked := taken()
	same(t, "it waited as told", asked[1].Sub(asked[0]) >= 2*time.Second, true)

	fails(http.StatusServiceUnavailable, 1000, time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
	l.apply(l.warmPages(l.listOf(700), "url", app.URL), triage.Failed, "asked for a wait")
	same(t, "requests after a long Retry-After", len(taken()), 1)

	fails(http.StatusBadGateway, 1000, "")
	l.apply(l.warmPages(l.listOf(700), "url", app.URL), triage.Failed, "is failing (HTTP 502")
	same(t, "requests of a failing site", len(taken()), 3)
}

func TestKeysThatHashTheHostAreWarmedOnlyAsVisitorsReadThem(t *testing.T) {
	l := newLab(t)
	app := l.pageCache()
	keyOf := func(url string) string { return fmt.Sprintf("page:%x", md5.Sum([]byte(url))) }
	app.answers(func(_ http.ResponseWriter, r *http.Request) bool {
		l.redis.SetNX(l.ctx, keyOf(cmp.Or(r.Header.Get("X-Forwarded-Proto"), "http")+"://"+r.Host+r.RequestURI), pickled, time.Hour)
		return true
	})
	list := l.listOf(20)
	l.apply(l.warmPages(list, "url", app.URL), triage.Failed, "no visitor was seen to read", "set public")
	same(t, "keys that nobody reads", l.redis.DBSize(l.ctx).Val(), 1)

	l.apply(l.warmPages(list, "url", app.URL, "public", "https://shop.example"), applied, "Filled 20 keys")
	l.lives(keyOf("https://shop.example/p/19"), 55*time.Minute, 66*time.Minute)

	l.do("FLUSHALL")
	l.meanwhile(func() {
		l.value(keyOf(app.URL + "/p/0"))
		time.Sleep(50 * time.Millisecond)
	})
	l.apply(l.warmPages(list, "url", app.URL), applied, "Filled 20 keys")
}

func TestWarmLengthensNoKeyThatAVisitorMadeMeanwhile(t *testing.T) {
	l := newLab(t)
	app := l.pageCache()
	const link = "voucher:7"
	deadline := time.Now().Add(time.Hour)
	app.answers(func(http.ResponseWriter, *http.Request) bool {
		l.redis.Do(l.ctx, "SET", link, "x", "PXAT", deadline.UnixMilli(), "NX")
		return false
	})
	l.apply(l.warmPages(l.listOf(20), "url", app.URL, "all", "*:*"), applied, "by 20 pages")
	l.lives(link, 0, time.Until(deadline)+time.Second)
}

func TestAURLWithNoIDIsNoWayToWarmAFamily(t *testing.T) {
	l := newLab(t)
	app := l.pageCache()
	plan := l.planFor(findingOn(triage.Avalanche, readOfProduct20), triage.Warm, "all", "page:*", "url", app.URL+"/post-1/")
	l.blocked(plan, "holds no id", "list of pages")
	same(t, "it asks for", plan.Asks, "pages")
}

func TestARedactedPlanShowsNoURLsLoginOrQuery(t *testing.T) {
	l := newLab(t)
	app := l.pageCache()
	app.files["/bad.xml"] = "<urlset>"
	site := strings.Replace(app.URL, "//", "//SECRET:SECRET@", 1)
	for _, plan := range []triage.Plan{
		l.plan(triage.Warm, "keys", key(1), "url", site+"/p/1?t=SECRET"),
		l.plan(triage.Warm, "all", "page:*", "url", site+"/p/?t=SECRET"),
		l.warmPages(l.file("list", "/p/a?t=SECRET\n"), "url", site),
		l.warmPages(site + "/bad.xml?t=SECRET"),
		l.warmPages("htp://me:SECRET@shop/s.xml?t=SECRET"),
		l.warmPages(strings.Replace(app.URL, "//", "//me:SECRET/x@", 1) + "/s.xml"),
	} {
		for _, m := range slices.Concat(plan.Steps, plan.Commands, []triage.Msg{plan.Title, plan.Blocked}) {
			if said := (text.Printer{Redact: true}).Msg(m); strings.Contains(said, "SECRET") {
				t.Errorf("under redaction: %s", said)
			}
		}
	}
}
