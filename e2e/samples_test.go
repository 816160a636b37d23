package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// A figure has its unit and margin with it, since 900 ms may be 1.1 s in the next run. Families come in a sample's order.
var (
	figures = regexp.MustCompile(`\d([\d,.]*\d)?( (µs|ms|s|min|h)\b)?( ± [\d.]+)?|\w+:\*`)
	layout  = regexp.MustCompile(`[\s█]+`)
)

// showsSample checks a block of the manual against the output, word for word but for figures and families. An ellipsis skips text.
func (r result) showsSample(label string) {
	r.t.Helper()
	wording := func(s string) string {
		return layout.ReplaceAllString(figures.ReplaceAllString(strings.Join(strings.Fields(s), " "), "#"), "")
	}
	rest := wording(r.stdout)
	for part := range strings.SplitSeq(strings.Join(manualBlock(r.t, label), "\n"), "…") {
		var found bool
		if _, rest, found = strings.Cut(rest, wording(part)); !found {
			r.t.Errorf("the manual shows, as %s:\n%s\nThe program prints:\n%s", label, part, r.stdout)
			return
		}
	}
}

func TestTheManualShowsARealDrill(t *testing.T) {
	t.Parallel()
	s := newSiteOn(t, bedtest.MariaDB(t, "--performance-schema=ON"), demo.Options{Products: 400, Rate: 1, Rebuild: 200 * time.Millisecond})
	s.SetRate(0)
	must(t, s.Restock(t.Context()))
	u := newUser(t)
	u.configure(s.ConfigTOML())
	drilled := u.run(s.flags("drill", "breakdown", "--url", s.ProductURL(demo.HotID), "--key", demo.HotKey, "--yes",
		"--concurrency", "50", "--step", "100ms", "--calm", "500ms", "--max-p99", "30s")...).expect(1)
	drilled.showsSample("drill-result")
}

func TestTheManualShowsARealAudit(t *testing.T) {
	t.Parallel()
	s, u := newSite(t, demo.Options{Products: 400}), newUser(t)
	client := bedtest.Client(t, s.cache).Pipeline()
	for _, family := range []string{"brand", "category", "review", "seller"} {
		for id := range 500 {
			client.Set(t.Context(), fmt.Sprint(family, ":", id), "row", 0)
		}
	}
	_, err := client.Exec(t.Context())
	must(t, err)
	u.run(s.flags("audit", "--for", "3s")...).expect(1).showsSample("audit-page")
}
