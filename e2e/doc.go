// Package e2e drives the built binary as users do: with flags and files, through
// watch --json and through a pseudo-terminal, against real servers.
//
// The harness is in the harness_*_test.go files:
//
//	u := newUser(t)                      an empty home folder and a clean environment
//	u.run("audit", ...)                  runs to the end: exit code, stdout, stderr
//	u.start("watch", ...)                a process to signal and wait for
//	u.watch(s.flags()...)                follows watch --json
//	u.terminal(120, 40, s.flags()...)    a screen to read and type on
//	s := newSite(t, demo.Options{...})   the sample shop on servers of its own
//
// MySQL's counters are the whole server's, so a test that expects a verdict needs
// newSite. Any other takes a database of the one shared server, with sharedDB.
package e2e
