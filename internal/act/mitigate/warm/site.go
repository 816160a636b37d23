package warm

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/page"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

var (
	webURL = regexp.MustCompile(`(?i)^https?://[^/?#]+`)
	login  = regexp.MustCompile(`^(\w+://)[^/?#]*@`)
	// badLogin has a password with a /, ? or # that should have been escaped.
	badLogin = regexp.MustCompile(`^(\w+://)[^/?#]*:.*@`)
)

func isWeb(address string) bool { return webURL.MatchString(address) }

// originOf is the URL up to its path, or "" if it is not one of the web.
func originOf(address string) string { return webURL.FindString(address) }

func withoutLogin(address string) string { return login.ReplaceAllString(address, "$1") }

// siteOf is the scheme, host and port of a URL, spelt one way.
func siteOf(address string) string {
	site := strings.ToLower(withoutLogin(originOf(address)))
	if strings.HasPrefix(site, "https:") {
		return strings.TrimSuffix(site, ":443")
	}
	return strings.TrimSuffix(site, ":80")
}

func hostOf(address string) string {
	_, host, _ := strings.Cut(siteOf(address), "://")
	return host
}

// hidePassword hides the user too, which may be a token.
func hidePassword(address string) string {
	if _, err := url.Parse(address); err != nil && badLogin.MatchString(address) {
		return badLogin.ReplaceAllString(address, "$1***@")
	}
	return login.ReplaceAllString(address, "$1***@")
}

// shown is a URL or a file's name for a message. Redaction hides a URL's query, and the parts of its path that are not plain words.
func shown(address string) triage.Arg {
	address, query, hasQuery := strings.Cut(hidePassword(address), "?")
	arg := triage.Name(address)
	if origin := originOf(address); origin != "" {
		arg = triage.Sub(triage.M("cure.url", triage.Name(origin), triage.Pattern(address[len(origin):])))
	}
	if hasQuery {
		return triage.Sub(triage.M("cure.url-query", arg, triage.ID(query)))
	}
	return arg
}

func clientWith(headers http.Header) page.Client {
	return page.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: requestsAtOnce},
		Timeout:   requestLimit, UserAgent: "cachetriage", Headers: headers,
	}
}

// anonymousHeaders choose among the forms of a public page. Any other header may be a credential, X-Forwarded-For among them.
var anonymousHeaders = []string{
	"Accept", "Accept-Encoding", "Accept-Language", "Host", "User-Agent",
	"X-Forwarded-Host", "X-Forwarded-Port", "X-Forwarded-Proto", "X-Forwarded-Scheme", "X-Forwarded-Ssl",
}

// withholdCredentials leaves the headers that any visitor could send, and names the others in the plan.
func (w *warming) withholdCredentials(p *cure.Planner) {
	var withheld []string
	for _, name := range slices.Sorted(maps.Keys(w.headers)) {
		if !slices.Contains(anonymousHeaders, http.CanonicalHeaderKey(name)) {
			withheld = append(withheld, name)
			delete(w.headers, name)
		}
	}
	if len(withheld) > 0 {
		p.Step("cure.warm.withheld", triage.List(triage.Name, withheld))
	}
}

// checkSiteIsNamed keeps the operator's headers from a site that only a list of pages has named.
func checkSiteIsNamed(p *cure.Planner, site string) error {
	if len(p.Config.Headers) == 0 || siteOf(site) == siteOf(p.Config.Probe) {
		return nil
	}
	return p.Ask(optURL, "cure.ask.named-site", triage.Name(hostOf(hidePassword(site))))
}

// planPublicSite has the requests name the site as visitors do, if the operator says how that is.
func (w *warming) planPublicSite(p *cure.Planner, address string) error {
	given, _ := p.Given(optPublic)
	p.ShowField(optPublic, hidePassword(given))
	switch {
	case given == "":
		w.asVisitors = w.asVisitors || cmp.Or(w.headers.Get("Host"), w.headers.Get("X-Forwarded-Host")) != ""
		return nil
	case !isWeb(given):
		return p.Ask(optPublic, "cure.bad.public")
	case siteOf(given) != siteOf(address):
		scheme, host, _ := strings.Cut(siteOf(given), "://")
		w.headers.Set("Host", host)
		w.headers.Set("X-Forwarded-Proto", scheme)
	}
	w.asVisitors = true
	return nil
}

var (
	domainName   = regexp.MustCompile(`^[^:]+\.[a-z][a-z0-9-]+$`)
	internalName = regexp.MustCompile(`\.(internal|local|localhost|localdomain|lan|svc|consul|corp|intranet)$`)
)

// looksPublic holds for a domain name with no port, and not for an address or a name inside a network.
func looksPublic(site string) bool {
	return domainName.MatchString(hostOf(site)) && !internalName.MatchString(hostOf(site))
}
