//go:build compat

package e2e

import (
	"flag"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// pairs are the programs to try. scripts/compat.sh installs and names them.
var pairs []string

func init() {
	flag.Func("pair", "the paths `REDIS,MYSQL` of two servers to try together; repeat for more", func(pair string) error {
		pairs = append(pairs, pair)
		return nil
	})
}

var versionLine = regexp.MustCompile(`(redis|valkey)_version:(\S+)`)

// TestCompat takes the tour on each pair, and prints a table of the results.
func TestCompat(t *testing.T) {
	if len(pairs) == 0 {
		t.Fatal("no servers are named; run make compat")
	}
	table := "| Cache | Database |"
	for _, step := range tourSteps {
		table += " " + step.name + " |"
	}
	table += "\n" + strings.Repeat("|---", len(tourSteps)+2) + "|\n"
	for _, pair := range pairs {
		t.Run("pair", func(t *testing.T) {
			cacheProgram, sqlProgram, _ := strings.Cut(pair, ",")
			cache := bedtest.RedisWith(t, testbed.RedisOptions{Program: cacheProgram})
			// Every server offers TLS, since MySQL 5.7's is one that Go does not speak by default.
			certs, err := testbed.NewRSACerts(t.TempDir())
			must(t, err)
			server := bedtest.SQLWith(t, testbed.MySQLOptions{Program: sqlProgram, TLS: certs, Args: []string{"--performance-schema=ON"}})
			s := newSiteOn(t, server, demo.Options{Redis: &redis.UniversalOptions{Addrs: []string{cache.Addr}}, Honour: demo.HonourAll()})
			s.cache = cache

			// Valkey gives a Redis version too, before its own.
			versions := versionLine.FindAllStringSubmatch(bedtest.Client(t, cache).Info(t.Context(), "server").Val(), -1)
			own := versions[len(versions)-1]
			table += fmt.Sprintf("| %s%s %s | %s %s |", strings.ToUpper(own[1][:1]), own[1][1:], own[2], server.Flavor, server.Version)
			tour := &tour{site: s}
			for _, step := range tourSteps {
				if t.Run(step.name, func(t *testing.T) { step.check(tour.in(t)) }) {
					table += " pass |"
				} else {
					table += " FAIL |"
				}
			}
			table += "\n"
		})
	}
	fmt.Printf("\n%s\n", table)
}
