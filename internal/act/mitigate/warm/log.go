package warm

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/watch/accesslog"
)

// leastVisitors makes a page everyone's. One person may come from two addresses.
const leastVisitors = 3

// demand is what a log says of one page.
type demand struct {
	served, turnedAway int
	visitors           []string // leastVisitors at most
}

func (d *demand) add(r accesslog.Request) {
	switch r.Status {
	case http.StatusOK, http.StatusNotModified:
		d.served++
		if r.Client != "" && len(d.visitors) < leastVisitors && !slices.Contains(d.visitors, r.Client) {
			d.visitors = append(d.visitors, r.Client)
		}
	// An action redirects its visitor, and a private page refuses strangers. A permanent redirect is only to https or www.
	case http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusUnauthorized, http.StatusForbidden:
		d.turnedAway++
	}
}

func (d *demand) isPublic() bool {
	return len(d.visitors) == leastVisitors && 10*d.turnedAway <= d.served
}

// addMostAsked takes the pages that the log shows to be public, and that nothing marks as an action.
func (l *pageList) addMostAsked(log string) {
	l.fromLog = true
	pages := map[string]*demand{}
	for line := range strings.Lines(log) {
		r, ok := accesslog.Parse(line)
		file, _, _ := strings.Cut(r.Target, "?")
		if !ok || r.Method != http.MethodGet || slices.Contains(staticFiles, strings.ToLower(path.Ext(file))) {
			continue
		}
		if pages[r.Target] == nil {
			pages[r.Target] = &demand{}
		}
		pages[r.Target].add(r)
	}
	mostServed := func(a, b string) int { return cmp.Or(pages[b].served-pages[a].served, cmp.Compare(a, b)) }
	for _, target := range slices.SortedFunc(maps.Keys(pages), mostServed) {
		switch {
		case !pages[target].isPublic() || mayAct(target):
			l.leftOut++
		case len(l.entries) < maxPages:
			l.add(target)
		}
	}
}

var (
	// staticFiles are served without the cache.
	staticFiles = strings.Fields(".css .js .mjs .map .png .jpg .jpeg .gif .webp .avif .svg .ico .woff .woff2 .ttf .mp4 .pdf .zip .txt")
	// readingWords are those of the parameters that only choose what is shown.
	readingWords = strings.Fields(`p page paged pg per size limit offset start no num id slug cat category tag type brand color year month
		author product post item article q s query search keyword filter sort order orderby by dir lang language locale format`)
	// actionWords are the second guard, for an action that many visitors take and that answers 200.
	actionWords = strings.Fields(`logout logoff signout signoff login signin auth oauth sso callback session token verify confirm activate
		deactivate reset invite subscribe unsubscribe unsub optout admin administrator manage internal debug actuator cron install setup migrate
		flush purge clear invalidate refresh rebuild reindex reload restart shutdown sync import export run trigger webhook action ajax
		add create edit update set save del delete destroy remove cancel approve reject accept enable disable toggle send resend
		cart basket checkout pay buy redeem claim vote upvote like follow unfollow track click download`)

	word      = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	tokenLike = regexp.MustCompile(`[A-Za-z0-9]{20,}`)
	// verbAfterID is how routes name an action in any language, as in /job/4/retry. A plural there is a list, as in /product/4/reviews.
	verbAfterID = regexp.MustCompile(`(?i)[a-z]/\d+/[a-z_]*[a-rt-z]/?(\?|$)`)
)

func wordsOf(s string) []string {
	return strings.Fields(strings.ToLower(strings.Join(word.FindAllString(s, -1), " ")))
}

// mayAct reports whether asking for the target may do more than show a page.
func mayAct(target string) bool {
	plain, err := url.QueryUnescape(target)
	if err != nil || tokenLike.MatchString(plain) || verbAfterID.MatchString(plain) {
		return true
	}
	previous := ""
	for _, w := range wordsOf(plain) {
		if slices.Contains(actionWords, w) || slices.Contains(actionWords, previous+w) { // as in log-out
			return true
		}
		previous = w
	}
	_, query, _ := strings.Cut(target, "?")
	parameters, err := url.ParseQuery(query)
	for name := range parameters {
		words := wordsOf(name)
		if len(words) == 0 || slices.ContainsFunc(words, func(w string) bool { return !slices.Contains(readingWords, w) }) {
			return true
		}
	}
	return err != nil
}
