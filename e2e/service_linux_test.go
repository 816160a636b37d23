package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// machine is a mount namespace with users, /etc, /run and /var of its own, so the manual's commands can be run as they are written.
// Without root it is a user namespace too, which takes newuidmap and a range in /etc/subuid, as rootless containers do.
type machine struct {
	t     *testing.T
	enter []string
}

// newMachine has the program installed, and the repository's contrib in the working folder.
// sudo only runs its command, and systemctl does nothing: startUnit stands in for it.
func newMachine(t *testing.T) *machine {
	t.Helper()
	if !strings.HasSuffix(t.Name(), "InANamespace") {
		t.Fatal("not every machine allows a namespace: end the test's name with InANamespace, so that `make test` leaves it to `make test-all`")
	}
	unshare, enter := []string{"--mount"}, []string{"nsenter", "--mount"}
	if os.Geteuid() != 0 {
		unshare, enter = append(unshare, "--user", "--map-root-user", "--map-auto"), append(enter, "--user", "--preserve-credentials")
	}
	holder := exec.Command("unshare", append(unshare, "sh", "-euc", `
		mount -t tmpfs -o mode=755 none /run
		mkdir /run/bin /run/work /run/home /run/public
		cp "$1" /run/bin && cp -r ../contrib /run/work
		printf '#!/bin/sh\nexec "$@"\n' >/run/bin/sudo
		printf '#!/bin/sh\n' >/run/bin/systemctl
		chmod 755 /run/bin /run/bin/* /run/home && chmod 1777 /run/public
		mount -t tmpfs -o mode=755 none /var && mount -t tmpfs -o mode=755 none /etc
		umask 022 && mkdir -p /var/lib /etc/systemd/system
		echo root:x:0:0::/:/bin/sh >/etc/passwd
		printf 'root:x:0:\nadm:x:4:\n' >/etc/group
		echo ready && exec sleep 600`, "sh", binary)...)
	p := launch(t, holder)
	p.until("a mount namespace, which needs root, or else the package uidmap and a line in /etc/subuid and /etc/subgid",
		func() bool { return strings.Contains(p.stdout.String(), "ready") }, p.stdout.String)
	return &machine{t, append(enter, "--target", strconv.Itoa(holder.Process.Pid))}
}

func (m *machine) command(script string) *exec.Cmd {
	cmd := exec.Command(m.enter[0], append(m.enter[1:], "sh", "-euc", "cd /run/work; "+script)...)
	cmd.Env = []string{"PATH=/run/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG=C.UTF-8", "TERM=xterm-256color"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func (m *machine) root(script string) string {
	m.t.Helper()
	return launch(m.t, m.command(script)).wait().expect(0).stdout
}

// as is a command line of a user who has just logged in.
func (m *machine) as(name, line string) *exec.Cmd {
	return m.command(fmt.Sprintf("exec setpriv --reuid %[1]s --regid %[1]s --init-groups env HOME=/run/home/%[1]s %s", name, line))
}

// startUnit does what systemd does with the lines of the installed unit that bear on the socket.
func (m *machine) startUnit() *process {
	m.t.Helper()
	unit := m.root("cat /etc/systemd/system/cachetriage.service")
	line := func(key string) string {
		found := regexp.MustCompile(`(?m)^` + key + `=(.*)$`).FindStringSubmatch(unit)
		if found == nil {
			m.t.Fatalf("the unit has no %s", key)
		}
		return found[1]
	}
	if line("RuntimeDirectoryPreserve") != "yes" || strings.Contains(unit, "\nPrivateUsers=") || !strings.Contains(unit, "~@privileged\nSystemCallFilter=@chown\n") {
		m.t.Fatal("the unit must keep its folder, see who its viewers are, and be able to give the socket to their group")
	}
	user := line("User")
	return launch(m.t, m.command(fmt.Sprintf(
		"install -d -o %[1]s -g %[1]s -m %s /var/lib/%s; install -d -o %[1]s -g %[1]s -m 755 /run/%[4]s; umask %s; exec setpriv --reuid %[1]s --regid %[1]s --groups %[6]s %s",
		user, line("StateDirectoryMode"), line("StateDirectory"), line("RuntimeDirectory"), line("UMask"),
		strings.ReplaceAll(line("SupplementaryGroups"), " ", ","), line("ExecStart"))))
}

func TestTheServiceOfTheManualServesTwoUsersInANamespace(t *testing.T) {
	t.Parallel()
	cache, receiver, m := bedtest.RedisWith(t, testbed.RedisOptions{Password: "s3cret-of-the-service"}), newOnCall(t), newMachine(t)
	m.root(fmt.Sprintf(`for name in alice bob carol; do useradd --user-group --create-home --base-dir /run/home $name; done
		cat >config.toml <<'END'
%sEND
		for name in alice bob; do install -o $name -m 600 config.toml /run/home/$name/own.toml; done`, receiver.config(cache.URL())))
	m.root(strings.Join(manualBlock(t, "service-set-up"), "\n"))
	service := m.startUnit()
	service.until("a post", func() bool { return len(receiver.posted()) == 1 }, service.stdout.String)

	attach := manualBlock(t, "attach-commands")[0]
	launch(t, m.as("carol", attach)).wait().refused("is for the group cachetriage-viewers")
	launch(t, m.as("alice", "cat /etc/cachetriage/config.toml")).wait().expect(1)
	alice, bob := onTerminal(t, 120, 40, m.as("alice", "SUDO_USER=bob "+attach)), onTerminal(t, 120, 40, m.as("bob", attach))
	alice.waitText("shop", "attached", "alice, bob")
	alice.press("m", "v2", keyEnter, "L")
	alice.waitText("only cachetriage, who runs the collector, can sample")
	bob.press(eventsKey)
	bob.waitText("mark: v2 (by alice)")
	service.waitOutput("mark: v2 (by alice)")
	alice.quit()
	bob.quit()

	// With accounts of their own both take over, and one of them has the webhook.
	alice = onTerminal(t, 120, 40, m.as("alice", "cachetriage --config /run/home/alice/own.toml"))
	bob = onTerminal(t, 120, 40, m.as("bob", "cachetriage --config /run/home/bob/own.toml"))
	bothAttached := func() bool { return alice.shows("attached", "alice, bob") && bob.shows("attached", "alice, bob") }
	alice.waitScreen("both to attach", bothAttached)
	service.stop().expect(0)
	alice.waitScreen("both to take over", func() bool {
		live := !alice.shows("STALE") && !bob.shows("STALE") && !alice.shows("attached") && !bob.shows("attached")
		return live && alice.shows("this one posts none") != bob.shows("this one posts none") && receiver.servesMetrics()
	})
	service = m.startUnit()
	alice.waitScreen("both to give way", bothAttached)
	service.waitOutput("P99")
	alice.quit()
	bob.quit()
	if !receiver.servesMetrics() {
		t.Error("the service has not got its port back")
	}
	service.stop().expect(0) // which sends what is queued
	if posts := receiver.posted(); len(posts) != 1 {
		t.Errorf("one trouble made %d posts: %q", len(posts), posts)
	}

	// carol watches the same address, and leaves her socket where anyone can.
	planted := launch(t, m.as("carol", "cachetriage watch --socket-dir /run/public --socket-group carol --redis "+cache.URL()))
	planted.waitOutput("LEARNING")
	m.root("chmod 666 /run/public/*.sock")
	launch(t, m.as("alice", "cachetriage attach /run/public/*.sock")).wait().refused("is not trusted", "carol")
	alice = onTerminal(t, 120, 40, m.as("alice", "cachetriage --socket-dir /run/public --redis "+cache.URL()))
	alice.waitText("Watching apart from another collector", "is not trusted")
}
