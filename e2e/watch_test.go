package e2e

import (
	"bufio"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestTheGatePassesOnlyWhatItSaw(t *testing.T) {
	t.Parallel()
	s, u := newSite(t, demo.Options{}), newUser(t)
	gate := func(flags ...string) *process {
		return u.start(append([]string{"watch", "--no-history", "--for", "8s"}, flags...)...)
	}
	dead, idle := bedtest.Redis(t), bedtest.Redis(t)
	dead.Kill()
	var (
		calm     = gate(s.flags("--fail-on", "incident")...)
		asJSON   = gate(s.flags("--fail-on", "incident", "--json")...)
		strict   = gate(s.flags("--fail-on", "warning", "--min-hit-rate", "100%")...)
		blind    = gate("--fail-on", "incident", "--json", "--redis", dead.Addr, "--mysql", s.db.URLAs(s.account))
		halfSeen = gate("--fail-on", "incident", "--redis", s.cache.Addr)
		unused   = gate("--fail-on", "warning", "--redis", idle.Addr)
		ungated  = gate("--redis", dead.Addr)
		cutShort = gate(s.flags("--fail-on", "incident", "--for", "1h")...)
	)
	calm.wait().expect(0, "Hit rate", "PASSED")
	if r := asJSON.wait().expect(0, "PASSED"); len(parseLines(t, r.stdout)) < 4 {
		t.Errorf("too few lines: %s", r.stdout)
	}
	strict.wait().expect(1, "FAILED", "hit rate")
	blind.wait().refused("blind")
	halfSeen.wait().refused("MySQL")
	unused.wait().refused("traffic")
	ungated.wait().expect(0, "connection refused")
	cutShort.stop().refused("before --for was over")
}

func TestServersThatAreDownAtTheStartArePickedUp(t *testing.T) {
	t.Parallel()
	cache, db := bedtest.Redis(t), sharedDB(t)
	link := bedtest.Proxy(t, db.Server.Addr)
	cache.Kill()
	link.Refuse()
	w := newUser(t).watch("--interval", "500ms", "--redis", cache.Addr, "--mysql", strings.Replace(db.URL(), db.Server.Addr, link.Addr, 1))
	line := w.waitState("blind")
	if hitRate, listed := line.Metrics["hit_rate"]; hitRate != nil || !listed || len(line.Findings) > 0 {
		t.Errorf("what was not measured must be null, and no finding: %s", line.raw)
	}
	must(t, cache.Restart(t.Context()))
	link.Restore()
	w.waitMeasured("redis_ops", "db_reads")
	if r := w.stop().expect(0); r.stderr != "" {
		t.Errorf("a driver wrote to stderr: %s", r.stderr)
	}
}

func TestOneServerAndNoPlaceForAHistoryAreEnough(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	w := u.watch("--interval", "200ms", "--redis", bedtest.Redis(t).Addr, "--state-dir", u.write("a-file", ""))
	if line := w.waitMeasured("redis_ops"); line.measured("db_reads") || !strings.Contains(line.raw, "--mysql") {
		t.Errorf("it does not say that MySQL is missing: %s", line.raw)
	}
	w.signal(syscall.SIGHUP)
	w.wait().expect(0, "history")

	w = u.watch("--interval", "200ms", "--mysql", sharedDB(t).URL(), "--no-history")
	if line := w.waitMeasured("db_reads"); line.measured("redis_ops") || !strings.Contains(line.raw, "--redis") {
		t.Errorf("it does not say that Redis is missing: %s", line.raw)
	}
	w.signal(syscall.SIGINT)
	w.wait().expect(0)
	if _, err := os.Stat(u.path(".local")); err == nil {
		t.Error("--no-history wrote to the state folder")
	}
}

// fullPipe returns a pipe on which the next write blocks.
func fullPipe(t *testing.T) *os.File {
	t.Helper()
	r, w, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { _, _ = r.Close(), w.Close() })
	must(t, w.SetWriteDeadline(time.Now().Add(time.Second)))
	_, _ = w.Write(make([]byte, 2<<20))
	return w
}

func TestAStalledOrClosedOutputStopsNeitherThePollsNorTheExit(t *testing.T) {
	t.Parallel()
	cache, u := bedtest.Redis(t), newUser(t)
	args := []string{"watch", "--json", "--interval", "100ms", "--redis", cache.Addr}
	cmd := u.command(args...)
	cmd.Stdout = fullPipe(t)
	cmd.Stderr = cmd.Stdout
	p := launch(t, cmd)
	waitPolls(t, cache, 20)
	p.stop().expect(0)

	r, w, err := os.Pipe()
	must(t, err)
	cmd = u.command(args...)
	cmd.Stdout = w
	p = launch(t, cmd)
	must(t, w.Close())
	_, err = bufio.NewReader(r).ReadString('\n')
	must(t, err)
	must(t, r.Close())
	p.wait().expect(0)
}
