package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// waitPolls waits until the server has been sent n more INFO commands by others.
func waitPolls(t *testing.T, cache *testbed.Redis, n int) {
	t.Helper()
	client, own := bedtest.Client(t, cache), 0
	others := func() (calls int) {
		_, stat, _ := strings.Cut(client.Info(t.Context(), "commandstats").Val(), "cmdstat_info:calls=")
		_, _ = fmt.Sscanf(stat, "%d", &calls)
		own++
		return calls - own
	}
	target := others() + n
	bedtest.Eventually(t, "the polls go on", func() bool { return others() >= target })
}

func TestTheDashboardEndsWellHoweverItEnds(t *testing.T) {
	t.Parallel()
	cache := bedtest.Redis(t)
	open := func() *terminal {
		screen := newUser(t).terminal(80, 24, "--redis", cache.Addr, "--interval", "100ms")
		screen.waitText("Hit rate", cache.Addr)
		return screen
	}
	for name, end := range map[string]func(*terminal){
		"q":       func(s *terminal) { s.press("q") },
		"Ctrl-C":  func(s *terminal) { s.press(keyCtrlC) },
		"SIGTERM": func(s *terminal) { s.signal(syscall.SIGTERM) },
		"SIGHUP":  func(s *terminal) { s.signal(syscall.SIGHUP) },
	} {
		screen := open()
		end(screen)
		screen.wait().expect(0).hides("\x1b]11;?", "\x1b[6n")
		screen.waitScreen("the terminal to be restored after "+name, screen.restored)
	}

	screen := open()
	screen.hangUp()
	screen.wait().expect(0)

	// Each resize repaints the whole screen, which soon fills what the system holds for a frozen link.
	screen = open()
	screen.stall()
	for i := range 15 {
		screen.resize(250-i, 70)
		waitPolls(t, cache, 2)
	}
	screen.stop().expect(0)
}

// The letters of a colour include cure keys, such as b and c.
func TestALateReplyOfTheTerminalIsNotReadAsKeys(t *testing.T) {
	t.Parallel()
	cache := bedtest.Redis(t)
	screen := newUser(t).terminal(100, 30, "--redis", cache.Addr, "--interval", "100ms")
	screen.waitText("Hit rate")
	screen.press("\x1b]11;rgb:1b1b/2c2c/3b3b\x1b\\", "\x1b]11;rgb:bbbb/cccc/2222\a")
	waitPolls(t, cache, 5)
	screen.waitText("Hit rate", "q quit")
	screen.quit()
}

func TestLanguageAndGlyphsFollowTheSettings(t *testing.T) {
	t.Parallel()
	cache, u := bedtest.Redis(t), newUser(t)
	u.setenv("LANG=C")
	screen := u.terminal(80, 24, "--redis", cache.Addr)
	screen.waitText("Hit rate")
	screen.resize(40, 10)
	screen.waitGone("Redis ops")
	screen.quit()
	if sent := screen.stdout.String(); strings.ContainsFunc(sent, func(r rune) bool { return r > '~' }) {
		t.Errorf("under LANG=C the terminal was sent more than ASCII: %q", tail(sent))
	}
	u.terminal(80, 24, "--redis", cache.Addr, "--lang", "zh").waitText("命中率")
	u.setenv("LANG=zh_CN.UTF-8")
	u.terminal(80, 24, "--redis", cache.Addr).waitText("命中率")
}

// A stream that nobody reads grows in the server's memory until it evicts the cache.
func TestCtrlZClosesTheStreamsFirst(t *testing.T) {
	t.Parallel()
	for command, exit := range map[string]string{"": "0", "watch": "0", "audit --for 10m": "2"} {
		t.Run("cachetriage "+command, func(t *testing.T) {
			t.Parallel()
			cache := bedtest.Redis(t)
			client := bedtest.Client(t, cache)
			// The subscription outlasts a lease, so it ends only when the connection does.
			streaming := func() bool {
				return client.PubSubNumSub(t.Context(), "__redis__:invalidate").Val()["__redis__:invalidate"] > 0
			}
			shell := newUser(t).command()
			bash, err := exec.LookPath("bash")
			must(t, err)
			shell.Path, shell.Args = bash, []string{"bash", "--norc", "-i"}
			screen := onTerminal(t, 200, 40, shell)
			t.Cleanup(screen.hangUp) // before the shell is killed, so that it passes the hang-up on to its job
			screen.press(fmt.Sprintf("%s %s --redis %s --interval 200ms", binary, command, cache.Addr) + keyEnter)
			bedtest.Eventually(t, "the stream opens", streaming)

			screen.press(keyCtrlZ)
			screen.waitText("Stopped")
			bedtest.Eventually(t, "the stream is closed", func() bool { return !streaming() })

			screen.press("fg; echo ended with $?" + keyEnter)
			bedtest.Eventually(t, "the stream opens again", streaming)
			screen.press(keyCtrlC)
			screen.waitText("ended with " + exit)
		})
	}
}
