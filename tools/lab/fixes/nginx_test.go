//go:build fixes

package fixes

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/testbed"
)

// The site sends every URL to one script, as most PHP sites do.
const nginxConf = `daemon off; master_process off; pid nginx.pid; error_log stderr crit; events {}
http {
	access_log off;
	client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
	# X-Real-IP stands for the address that a connection comes from.
	set_real_ip_from 127.0.0.1;
	include rule.conf;
	server {
		listen 127.0.0.1:%d;
		location / { rewrite ^ /index.php last; }
		location = /index.php { proxy_pass %s; }
		location ~ ^/shop/(\w+)/(.+)$ { proxy_pass %[2]s/$2/$1; }
		include server.conf;
	}
}`

const bot, visitor = "203.0.113.66", "198.51.100.7"

// front is nginx with a rule, before an application that counts what reaches it.
type front struct {
	t       *testing.T
	addr    string
	reached atomic.Int64
	last    atomic.Pointer[string] // the path that it was asked for
}

func startFront(t *testing.T, rule, inServer string) *front {
	f, dir := &front{t: t}, folder{t, t.TempDir()}
	application := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		f.reached.Add(1)
		f.last.Store(&r.URL.Path)
	}))
	t.Cleanup(application.Close)
	dir.write("rule.conf", rule)
	dir.write("server.conf", inServer)
	nginx, err := testbed.StartService(t.Context(), func(port int) []string {
		dir.write("nginx.conf", fmt.Sprintf(nginxConf, port, application.URL))
		return []string{inLab("nginx/usr/sbin/nginx"), "-e", "stderr", "-p", dir.path, "-c", "nginx.conf"}
	})
	must(t, err)
	t.Cleanup(nginx.Stop)
	f.addr = nginx.Addr
	return f
}

// ask makes n requests for pages under the path, and counts the answers by their status.
// The client is a list of addresses, of which the last connects and the others are in X-Forwarded-For.
func (f *front) ask(client, path string, n int) map[int]int {
	statuses, browser := map[int]int{}, http.Client{Timeout: 5 * time.Second}
	for i := range n {
		request, err := http.NewRequestWithContext(f.t.Context(), http.MethodGet, fmt.Sprint("http://", f.addr, path, i), nil)
		must(f.t, err)
		hops := strings.Fields(client)
		request.Header.Set("X-Real-IP", hops[len(hops)-1])
		if len(hops) > 1 {
			request.Header.Set("X-Forwarded-For", strings.Join(hops[:len(hops)-1], ", "))
		}
		response, err := browser.Do(request)
		must(f.t, err)
		must(f.t, response.Body.Close())
		statuses[response.StatusCode]++
	}
	return statuses
}

func TestRateLimit(t *testing.T) {
	const requests, rate, burst = 300, recipes.UsualPerClient, 2 * recipes.UsualPerClient
	fix, _ := recipes.Find(recipes.KindRateLimit, recipes.Nginx)
	// What follows the path in the log must not reach the rule.
	rule := render(t, fix, recipes.Params{Path: recipes.PathPrefix(`/v1.2/products/";} deny all; #/*`)})
	f, start := startFront(t, rule, ""), time.Now()
	refused := f.ask(bot, "/v1.2/products/", requests)[http.StatusTooManyRequests]
	took, reached := time.Since(start), int(f.reached.Load())
	t.Logf("%d requests in %.1f s: %d reached the application", requests, took.Seconds(), reached)
	if reached+refused != requests || refused == 0 || float64(reached) > burst+1+rate*took.Seconds() {
		t.Errorf("%d were refused", refused)
	}
	for _, c := range []struct {
		client, path string
		requests     int
	}{{visitor, "/v1.2/products/", burst}, {bot, "/images/", requests}, {bot, "/v1x2/products/", requests}} {
		if statuses := f.ask(c.client, c.path, c.requests); statuses[http.StatusOK] != c.requests {
			t.Errorf("%+v got %v", c, statuses)
		}
	}
}

func TestRateLimitBehindAProxy(t *testing.T) {
	const requests, balancer, edge = 100, "100.116.0.5", "192.0.2.9"
	fix, _ := recipes.Find(recipes.KindRateLimit, recipes.Nginx)
	rule := render(t, fix, recipes.Params{Rate: 1, Proxies: []netip.Addr{netip.MustParseAddr(edge)}})
	f := startFront(t, rule, "")
	for name, c := range map[string]struct {
		client  string // %d differs with each request
		path    string
		limited bool
	}{
		"many visitors":             {"198.51.100.%d " + balancer, "/", false},
		"many, through two proxies": {"2001:db8::%d " + edge + " 10.0.0.1", "/", false},
		"a proxy that names nobody": {"172.31.0.%d " + balancer, "/", false},
		"a bot":                     {"198.51.100.%d 203.0.113.1 " + edge + " " + balancer, "/", true},
		"a bot with no proxy":       {"198.51.100.%d 192.0.2.99", "/", true},
		"static files":              {"198.51.100.%d 203.0.113.2", "/app.CSS?v=", false},
		"a page that ends like one": {"198.51.100.%d 203.0.113.3", "/products/7?a=.css?", true},
	} {
		refused := 0
		for i := range requests {
			refused += f.ask(fmt.Sprintf(c.client, i+1), c.path, 1)[http.StatusTooManyRequests]
		}
		if (refused > 0) != c.limited {
			t.Errorf("%s: %d of %d were refused", name, refused, requests)
		}
	}
	if statuses := f.ask(balancer, "/", requests); statuses[http.StatusOK] != requests {
		t.Errorf("the balancer itself got %v", statuses)
	}
}

func TestRateLimitLeavesALocationItsCaptures(t *testing.T) {
	fix, _ := recipes.Find(recipes.KindRateLimit, recipes.Nginx)
	f := startFront(t, render(t, fix, recipes.Params{}), "")
	for path, want := range map[string]string{"/shop/en/page": "/page0/en", "/shop/en/a.css?v=": "/a.css/en"} {
		if f.ask(visitor, path, 1)[http.StatusOK] != 1 || *f.last.Load() != want {
			t.Errorf("%s did not reach the application as %s", path, want)
		}
	}
}
