package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// userOfStacks has three: one whose Redis is frozen, one whose Redis refuses the password, and one that works.
func userOfStacks(t *testing.T) *user {
	t.Helper()
	stuck, locked, fine := bedtest.Redis(t), bedtest.RedisWith(t, testbed.RedisOptions{Password: "right"}), bedtest.Redis(t)
	stuck.Freeze()
	t.Cleanup(stuck.Thaw)
	u := newUser(t)
	u.configure(fmt.Sprintf(`interval = "200ms"
[[stack]]
name = "stuck"
redis = %q
[[stack]]
name = "locked"
redis = %q
redis_password = "hunter2"
[[stack]]
name = "fine"
redis = %q
`, stuck.Addr, locked.Addr, fine.Addr))
	return u
}

func TestWatchKeepsStacksApart(t *testing.T) {
	t.Parallel()
	u, listen := userOfStacks(t), unusedAddress(t)
	w := u.watch("--listen", listen, "--record", "run.ctr")
	of := func(name string, holds func(watchLine) bool) func(watchLine) bool {
		return func(l watchLine) bool { return strings.Contains(l.raw, `"name":"`+name+`"`) && holds(l) }
	}
	w.waitLine("the refusal", of("locked", func(l watchLine) bool { return l.State == "blind" && strings.Contains(l.raw, `"denied"`) }))
	w.waitLine("the stack that works", of("fine", func(l watchLine) bool { return l.measured("hits") }))
	w.waitMetric(listen, `cachetriage_state{stack="locked",state="blind"} 1`)
	w.waitMetric(listen, `cachetriage_state{stack="fine",state="blind"} 0`)
	w.stop().expect(0).hides("hunter2")

	if histories, _ := filepath.Glob(u.path(".local/state/cachetriage/history/*")); len(histories) != 3 {
		t.Errorf("the histories are %q", histories)
	}
	u.run("replay", "--json", "run.locked.ctr").expect(0, `"name":"locked"`).hides(`"name":"fine"`)
	u.run("replay", "--json", "--stack", "fine").expect(0, `"name":"fine"`).hides(`"name":"locked"`)
	for _, command := range []string{"report", "audit", "undo"} {
		u.run(command).refused("--stack NAME", "stuck, locked, fine")
	}
	u.run("watch", "--stack", "locked").refused("the [[stack]]'s redis_password_file")
	u.run("watch", "--for", "1s", "--fail-on", "warning").refused("stack locked: ").expect(2, "\nfine    ", "\nlocked  ")
}

func TestTheWallOpensAStackAndComesBack(t *testing.T) {
	t.Parallel()
	s := userOfStacks(t).terminal(100, 14)
	s.waitText("3 stacks", "locked", "BLIND")
	s.press("\x1b[F", "\r")
	s.waitText("all stacks", "BLIND locked", "Overview")
	s.press("0")
	s.waitText("3 stacks")
	s.quit()
}

func TestTheDemoShowsTheWallWithoutServers(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.setenv("PATH=")
	s := u.terminal(80, 24, "demo", "wall")
	s.waitText("1 INCIDENT", "shop", "blog", "accounts")
	s.quit()
}
