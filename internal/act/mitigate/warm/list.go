package warm

import (
	"cmp"
	"context"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// maxListed lines of a plan name pages.
const maxListed = 20

// byList plans to ask for the pages of a list. address is the site that the operator named, if any.
func (w *warming) byList(ctx context.Context, p *cure.Planner, address, list string) error {
	p.ShowField(optPages, hidePassword(list))
	p.ShowField(optURL, hidePassword(cmp.Or(originOf(address), address)))
	if address != "" && !isWeb(address) {
		return p.Ask(optURL, "cure.bad.url")
	}
	if address == "" && isWeb(list) {
		if err := checkSiteIsNamed(p, list); err != nil {
			return err
		}
		address = list
	}
	var headers http.Header
	if siteOf(list) == siteOf(address) {
		headers = p.Config.Headers
	}
	pages, err := readPages(ctx, clientWith(headers), list)
	if err != nil {
		return err
	}
	if address == "" {
		address, err = siteOfFile(p, pages, list)
		if err != nil {
			return err
		}
	}
	site := originOf(address)
	p.ShowField(optURL, hidePassword(site))
	if pages.fromLog {
		p.Step("cure.warm.log-step", triage.Count(leastVisitors), triage.Count(pages.leftOut))
		w.withholdCredentials(p)
		site = withoutLogin(site)
	}
	urls, foreign := pages.on(site)
	if foreign > 0 {
		p.Step("cure.warm.foreign", triage.Count(foreign))
	}
	w.asVisitors = looksPublic(site) && slices.Equal(lists.Map(pages.origins(), siteOf), []string{siteOf(site)})
	w.ids, w.hashed = nil, true
	return w.planVisits(ctx, p, site, urls)
}

// siteOfFile is the site to ask where the operator gave none: the probe's for bare paths, or else the one that the file names.
func siteOfFile(p *cure.Planner, pages *pageList, file string) (string, error) {
	origins := pages.origins()
	switch {
	case pages.hasBarePaths() && p.Config.Probe != "":
		return p.Config.Probe, nil
	case pages.hasBarePaths():
		return "", p.Ask(optURL, "cure.ask.site", triage.Count(len(pages.entries)), shown(file))
	case len(origins) > 1:
		return "", p.Ask(optURL, "cure.ask.one-site", triage.List(triage.Name, lists.Map(origins, hidePassword)))
	}
	return origins[0], checkSiteIsNamed(p, origins[0])
}

var digits = regexp.MustCompile(`\d+`)

// kindOf is alike for the pages of one folder, and for those at the top that differ only in numbers.
func kindOf(address string) string {
	file, _, _ := strings.Cut(address[len(originOf(address)):], "?")
	if folder := path.Dir(strings.TrimSuffix(file, "/")); len(folder) > 1 {
		file = folder + "/"
	}
	return digits.ReplaceAllString(file, "0")
}

// listPages names each page in the plan or, if they are many, the first of each kind.
func listPages(p *cure.Planner, urls []string) {
	kind := kindOf
	if len(urls) <= maxListed {
		kind = func(address string) string { return address }
	}
	var firsts []string
	counts := map[string]int{}
	for _, address := range urls {
		k := kind(address)
		if counts[k] == 0 && len(firsts) < maxListed {
			firsts = append(firsts, address)
		}
		counts[k]++
	}
	rest := len(urls)
	for _, first := range firsts {
		n := counts[kind(first)]
		rest -= n
		if n == 1 {
			p.Command("cure.cmd.get", shown(first))
		} else {
			p.Command("cure.cmd.get-alike", shown(first), triage.Count(n-1))
		}
	}
	if rest > 0 {
		p.Command("cure.cmd.get-rest", triage.Count(rest))
	}
}
