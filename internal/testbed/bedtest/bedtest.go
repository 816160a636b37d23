// Package bedtest gives tests real servers that stop when the test ends. A server that is not
// installed fails the test.
package bedtest

import (
	"regexp"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/testbed"
)

// keep fails the test if a server did not start, and otherwise stops it when the test ends.
func keep[S interface{ Stop() }](t testing.TB, server S, err error) S {
	t.Helper()
	check(t, err)
	t.Cleanup(server.Stop)
	return server
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// beyondApt matches the names that `make test` leaves to `make test-all`, as the Makefile's BEYOND_APT does.
var beyondApt = regexp.MustCompile(`^(?:[^/]*/){0,2}(?:[^/]*On)?(?:MySQL|Kvrocks)(?:/|$)`)

// requireName fails a test that needs a server which apt lacks, and whose name does not say so. It fails
// even where the server is installed, or the test would break `make test` only on other people's machines.
func requireName(t testing.TB, server string) {
	t.Helper()
	if _, isTest := t.(*testing.T); isTest && !beyondApt.MatchString(t.Name()) {
		t.Fatalf("apt has no %[1]s: end the test's name with On%[1]s, or use a subtest named %[1]s, so that `make test` leaves it to `make test-all`", server)
	}
}

// Redis starts a Redis with further settings, such as "--maxmemory", "8mb".
func Redis(t testing.TB, args ...string) *testbed.Redis {
	t.Helper()
	return RedisWith(t, testbed.RedisOptions{Args: args})
}

// RedisWith starts a Redis with a password, TLS or another program.
func RedisWith(t testing.TB, opts testbed.RedisOptions) *testbed.Redis {
	t.Helper()
	r, err := testbed.StartRedis(t.Context(), opts)
	return keep(t, r, err)
}

// Kvrocks starts a Kvrocks.
func Kvrocks(t testing.TB, args ...string) *testbed.Redis {
	t.Helper()
	requireName(t, "Kvrocks")
	r, err := testbed.StartKvrocks(t.Context(), args...)
	return keep(t, r, err)
}

// Client returns a client of the server that is closed when the test ends.
func Client(t testing.TB, r *testbed.Redis) *redis.Client {
	c := r.NewClient()
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// Certs makes certificates in the test's temporary folder.
func Certs(t testing.TB) *testbed.Certs {
	t.Helper()
	c, err := testbed.NewCerts(t.TempDir())
	check(t, err)
	return c
}

// Program returns the path of an installed tool, such as "promtool".
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := testbed.FindProgram(name)
	check(t, err)
	return path
}
