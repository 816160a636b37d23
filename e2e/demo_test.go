package e2e

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// demoUser keeps the demo's files in a folder of their own.
func demoUser(t *testing.T) (u *user, tmp string) {
	t.Helper()
	cache, err := testbed.FindRedis()
	must(t, err)
	db, err := testbed.FindMySQL(testbed.FlavorMariaDB)
	must(t, err)
	tmp, err = os.MkdirTemp("/tmp", "demo-") // short enough for a socket
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(tmp) })
	u = newUser(t)
	u.setenv("TMPDIR="+tmp, testbed.EnvRedis+"="+cache, testbed.EnvMySQL+"="+db)
	return u, tmp
}

// descendants returns the ids of the live processes below one.
func descendants(t *testing.T, root string) []string {
	t.Helper()
	var found []string
	for pid, parent := range liveProcesses(t) {
		if parent == root {
			found = append(append(found, pid), descendants(t, pid)...)
		}
	}
	return found
}

// liveProcesses maps each process's id to its parent's.
func liveProcesses(t *testing.T) map[string]string {
	t.Helper()
	out, err := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "stat=").Output()
	must(t, err)
	parents := map[string]string{}
	for line := range strings.Lines(string(out)) {
		if f := strings.Fields(line); len(f) == 3 && f[2][0] != 'Z' {
			parents[f[0]] = f[1]
		}
	}
	return parents
}

func entries(t *testing.T, dir string) int {
	t.Helper()
	list, err := os.ReadDir(dir)
	must(t, err)
	return len(list)
}

// leavesNothing ends a running demo, and waits until its processes and files are gone.
func leavesNothing(t *testing.T, screen *terminal, tmp string, end func()) {
	t.Helper()
	started := descendants(t, strconv.Itoa(screen.cmd.Process.Pid))
	if len(started) == 0 || entries(t, tmp) == 0 {
		t.Fatal("the demo has started nothing")
	}
	end()
	screen.wait()
	bedtest.Eventually(t, "the demo's processes and files to go", func() bool {
		live := liveProcesses(t)
		return entries(t, tmp) == 0 && !slices.ContainsFunc(started, func(pid string) bool { return live[pid] != "" })
	})
}

func TestDemoNamesAFaultThatAKeyCures(t *testing.T) {
	t.Parallel()
	u, tmp := demoUser(t)
	u.setenv("REDISCLI_AUTH=for-production")
	u.configure("name = \"PROD\"\nread_only = true\n")
	screen := u.terminal(140, 40, "demo", "breakdown")
	screen.waitText("DEMO", "the hot key expires")
	screen.waitText("BREAKDOWN", "product:10086", "[w]")
	screen.press("w")
	screen.waitText("[y]")
	screen.press("y")
	screen.waitText("worked")
	leavesNothing(t, screen, tmp, func() { screen.press("\x03") })
	if !screen.restored() || entries(t, u.home) != 1 {
		t.Error("the terminal was not restored, or a file was left in the home folder")
	}
}

func TestDemoLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*terminal){
		"hang-up": (*terminal).hangUp,
		"kill -9": func(screen *terminal) { screen.signal(syscall.SIGKILL) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, tmp := demoUser(t)
			screen := u.terminal(80, 24, "demo")
			screen.waitText("DEMO")
			leavesNothing(t, screen, tmp, func() { end(screen) })
		})
	}
	t.Run("Ctrl-C while the servers start", func(t *testing.T) {
		t.Parallel()
		u, tmp := demoUser(t)
		screen := u.terminal(80, 24, "demo")
		bedtest.Eventually(t, "a server's folder", func() bool { return entries(t, tmp) > 0 })
		leavesNothing(t, screen, tmp, func() { screen.signal(syscall.SIGINT) })
		screen.wait().expect(0)
	})
}

func TestDemoWithoutAServerIsAReplay(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.setenv(testbed.EnvRedis + "=" + u.path("no-such-server"))
	screen := u.terminal(100, 30, "demo")
	screen.waitText("DEMO RECORDING", "REPLAY")
	screen.quit()
	screen.waitOutput("a replay of a recorded demo")
}

func TestDemoRefusesWhatItCannotDo(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("demo", "stampede").refused("breakdown", "mass-expiry")
	u.run("demo", "--name", "PROD").refused("its own servers", "--name")
	u.run("demo").refused("terminal")
}
