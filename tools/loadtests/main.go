// Command loadtests measures cachetriage compare on real servers. It records load tests of one application side by side,
// some unchanged and some with a fault, and counts the exit codes of comparing them. Recordings that -dir holds already are counted too.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// change is what a run's code has that the first had not.
type change string

const (
	unchanged   change = "unchanged"
	removedLock change = "removed-lock"
	halvedTTL   change = "halved-ttl"
	newQuery    change = "new-query"
)

var changes = []change{unchanged, removedLock, halvedTTL, newQuery}

type options struct {
	program, dir  string
	django, bare  bool
	same, changed int
	rate          float64
	length, ttl   time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.program, "program", "./cachetriage", "the binary to measure")
	flag.StringVar(&o.dir, "dir", "", "the folder for the recordings")
	flag.BoolVar(&o.django, "django", false, "load the lab's Django, which has no lock to remove, in place of the sample shop")
	flag.BoolVar(&o.bare, "bare", false, "watch without an access log and without digests")
	flag.IntVar(&o.same, "same", 7, "how many runs to record of the unchanged code")
	flag.IntVar(&o.changed, "changed", 2, "how many runs to record of each change")
	flag.Float64Var(&o.rate, "rate", 60, "requests a second")
	flag.DurationVar(&o.length, "for", time.Minute, "how long each load lasts")
	flag.DurationVar(&o.ttl, "ttl", 10*time.Second, "the TTL before it is halved")
	flag.Parse()
	if o.dir == "" {
		log.Fatal("-dir is required")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if err := o.recordAll(ctx); err != nil {
		log.Fatal(err)
	}
	if err := o.count(ctx); err != nil {
		log.Fatal(err)
	}
}

func (o options) runsOf(c change) int {
	switch {
	case c == unchanged:
		return o.same
	case c == removedLock && o.django:
		return 0
	}
	return o.changed
}

func (o options) recordAll(ctx context.Context) error {
	if err := os.MkdirAll(o.dir, 0o755); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	round := time.Now().Format("20060102-150405")
	for _, c := range changes {
		for n := range o.runsOf(c) {
			path := filepath.Join(o.dir, fmt.Sprintf("%s.%s-%d.ctr", c, round, n))
			group.Go(func() error { return o.record(ctx, c, path) })
		}
	}
	return group.Wait()
}

// count compares each unchanged run with every other run.
func (o options) count(ctx context.Context) error {
	recordings := func(c change) []string {
		paths, _ := filepath.Glob(filepath.Join(o.dir, string(c)+".*.ctr")) // a bad pattern finds nothing
		return paths
	}
	fmt.Printf("%-14s %5s %7s %7s %7s\n", "AFTER", "runs", "exit 0", "exit 1", "exit 2")
	for _, c := range changes {
		exits := map[int]int{}
		for _, before := range recordings(unchanged) {
			for _, after := range recordings(c) {
				if before == after {
					continue
				}
				compare := exec.CommandContext(ctx, o.program, "compare", before, after)
				var exited *exec.ExitError
				if err := compare.Run(); err != nil && !errors.As(err, &exited) {
					return err
				}
				exits[compare.ProcessState.ExitCode()]++
			}
		}
		fmt.Printf("%-14s %5d %7d %7d %7d\n", c, len(recordings(c)), exits[0], exits[1], exits[2])
	}
	return nil
}
