package e2e

import (
	"regexp"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// operator sits at the dashboard of a shop, and follows the screen.
type operator struct {
	*terminal
	shop *site
}

func newOperator(t *testing.T, opts demo.Options, configured bool) operator {
	t.Helper()
	t.Parallel()
	shop, u := newSite(t, opts), newUser(t)
	if configured {
		u.configure(shop.ConfigTOML())
	}
	o := operator{u.terminal(160, 50, shop.rootFlags()...), shop}
	o.waitText("HEALTHY")
	return o
}

// cure waits for the screen to offer a cure, applies it, and waits for its outcome.
func (o operator) cure(key, offer, action, outcome string) {
	o.t.Helper()
	o.waitText("[" + key + "] " + offer)
	o.press(key)
	o.waitText("Way back", "[y] apply")
	o.press("y")
	o.outcome(action, outcome)
}

func (o operator) outcome(action, outcome string) {
	o.t.Helper()
	final := regexp.MustCompile(action + `  (worked|no effect|ended by itself|cannot tell|failed|stopped):`)
	o.waitScreen("the outcome of "+action, func() bool { return final.MatchString(o.text()) })
	if screen := o.text(); !regexp.MustCompile(action + "  " + outcome).MatchString(screen) {
		o.t.Fatalf("%s should say %q:\n%s", action, outcome, screen)
	}
}

// relieved waits until the shop, by its own count, sends few of its requests to MySQL and fails none.
func (o operator) relieved() {
	o.t.Helper()
	from := o.shop.Stats()
	bedtest.Eventually(o.t, "the load to fall", func() bool {
		now := o.shop.Stats()
		requests := now.Requests - from.Requests
		if requests < lightRate {
			return false
		}
		calm := 6*(now.DBReads-from.DBReads) < requests && now.Failures == from.Failures
		from = now
		return calm
	})
}

const fell = `worked: (DB reads|running threads) \d+ → \d+`

func TestCuresOfPenetrationOnAShopThatHonoursThem(t *testing.T) {
	o := newOperator(t, demo.Options{Honour: demo.HonourAll()}, true)
	o.shop.begin(demo.PenetrationFew)
	o.waitText(o.shop.AbsentIDs()...)
	o.cure("n", "null markers", "null", fell)
	o.relieved()
	o.shop.end(demo.PenetrationFew)
	o.waitText("HEALTHY")

	o.shop.begin(demo.Penetration)
	o.waitText("FROM products")
	o.cure("b", "bloom filter", "bloom", fell)
	o.relieved()
	o.quit()
}

func TestCuresOfAnAvalancheOnAShopThatHonoursThem(t *testing.T) {
	o := newOperator(t, demo.Options{Honour: demo.HonourAll(), Products: 20_000}, true)
	o.shop.begin(demo.Flush)
	o.cure("s", "shed load", "shed", fell)
	o.relieved()
	o.waitText("left)")
	o.quit()
}

func TestCuresThatTheShopIgnoresSayNoEffect(t *testing.T) {
	o := newOperator(t, demo.Options{}, true)
	o.shop.begin(demo.PenetrationFew)
	o.waitText(o.shop.AbsentIDs()...)
	o.cure("n", "null markers", "null", "no effect: the load has not fallen")
	o.cure("b", "bloom filter", "bloom", "no effect: nothing has read bloom:product")
	o.press("s")
	o.waitText("Way back", "[y] apply")
	o.press("y")
	o.outcome("shed", "no effect: nothing has read flags:degrade")
}

func TestAUselessCureGetsNoCreditWhenTheFaultEnds(t *testing.T) {
	o := newOperator(t, demo.Options{}, false)
	o.shop.begin(demo.Penetration)
	o.waitText("[b] bloom filter", "FROM products")
	o.press("b")
	o.waitText("SELECT id FROM products", "[y] apply")
	o.press("y")
	o.waitText("bloom  measuring")
	o.shop.end(demo.Penetration)
	o.waitText("bloom  ended by itself", "nothing has read bloom:product")
}

func TestWarmAndHoldNeedNoConfigAndNoSupport(t *testing.T) {
	o := newOperator(t, demo.Options{}, false)
	o.shop.begin(demo.Breakdown)
	o.cure("w", "warm it", "warm", fell)
	o.relieved()
	o.shop.end(demo.Breakdown)
	o.waitText("HEALTHY")

	o.shop.begin(demo.BreakdownRecurring)
	o.cure("h", "hold it", "hold", "worked: product:10086 outlived")
	o.relieved()
}

func TestKillAndWarmAllNeedNoSupport(t *testing.T) {
	o := newOperator(t, demo.Options{}, true)
	o.shop.begin(demo.Breakdown)
	o.waitText("[x] kill")
	o.shop.awaitOldPile()
	o.cure("x", "kill", "kill", fell)
	o.relieved()
	o.shop.end(demo.Breakdown)
	o.waitText("HEALTHY")

	o.shop.begin(demo.Flush)
	o.cure("w", "warm it", "warm", fell)
	o.relieved()
}

func TestJitterKeepsAWaveFromComing(t *testing.T) {
	o := newOperator(t, demo.Options{Notice: 25 * time.Second}, false)
	o.shop.begin(demo.MassExpiry)
	o.cure("j", "spread the expiry", "jitter", `worked: \S+ passed without an avalanche`)
	o.relieved()
}

func TestOnlyADeliberateKeyConfirmsACure(t *testing.T) {
	t.Parallel()
	cache, u := bedtest.Redis(t), newUser(t)
	client := bedtest.Client(t, cache)
	u.configure(`shed = { key = "flag", value = "on" }`)
	screen := u.terminal(120, 40, "--redis", cache.URL())
	screen.waitText("q quit")
	for _, slip := range []string{"\x1b[200~y\x1b[201~", "yyy", "s"} {
		screen.press("s")
		screen.waitText("[y] apply")
		screen.press(slip)
		screen.waitText("Nothing was changed")
		screen.waitGone("Way back")
	}
	if n := client.DBSize(t.Context()).Val(); n != 0 {
		t.Fatalf("%d keys were written", n)
	}
	screen.press("s")
	screen.waitText("[y] apply")
	screen.press("y")
	screen.waitText("Set flag until")
	screen.press("u")
	screen.waitText("Undo the shed", "[y] apply")
	screen.press("y")
	screen.waitText("the shed is undone")
	screen.quit()

	screen = u.terminal(120, 40, "--redis", cache.URL(), "--read-only")
	screen.waitText("q quit")
	screen.press("s")
	screen.waitText("--read-only allows no write")
	screen.press("c")
	screen.waitText("package cache")
	if n := client.DBSize(t.Context()).Val(); n != 0 {
		t.Errorf("%d keys are left", n)
	}
}
