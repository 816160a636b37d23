// Command bench measures what cachetriage costs, beside the two Prometheus exporters. `make bench` runs it,
// and the README beside it gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/cachetriage/cachetriage/internal/testbed"
)

type options struct {
	binary      string
	parts       []part
	tenfold     bool
	flavor      testbed.Flavor
	rate        int
	keys        int
	otherWrites int
	// warm is how long a watcher runs before it is measured, and measure for how long it is.
	warm, measure time.Duration
	fill          time.Duration
	// Each of the rounds compares a window with a watcher to one without.
	rounds int
	window time.Duration
	day    time.Duration
}

func main() {
	o := options{parts: parts}
	flag.Func("only", "measure only these `parts`, of "+partNames(), func(names string) (err error) {
		o.parts, err = partsNamed(names)
		return err
	})
	flag.StringVar(&o.binary, "binary", "./cachetriage", "the `program` to measure")
	flag.BoolVar(&o.tenfold, "tenfold", false, "add millions of keys, 10,000 digests, 2,000 connections and Redis writes flat out")
	flag.StringVar((*string)(&o.flavor), "flavor", "", "MySQL or MariaDB (default: the first found); churn is always on MariaDB")
	flag.IntVar(&o.rate, "rate", 2000, "the shop's requests a second")
	flag.IntVar(&o.otherWrites, "other-writes", 10_000, "the writes a second that make Redis busy, for one measurement")
	flag.IntVar(&o.keys, "keys", 10_000_000, "the keys that -tenfold adds")
	flag.DurationVar(&o.warm, "warm", 15*time.Second, "how long a watcher runs before it is measured")
	flag.DurationVar(&o.measure, "for", 30*time.Second, "how long CPU and server time are each measured")
	flag.DurationVar(&o.fill, "fill", fillTime, "how long a watcher runs before its memory is measured")
	flag.IntVar(&o.rounds, "rounds", 3, "the comparisons of throughput with and without a watcher")
	flag.DurationVar(&o.window, "window", 4*time.Second, "the length of each step of a round")
	flag.DurationVar(&o.day, "day", 24*time.Hour, "the length of the recording to replay")
	flag.Parse()
	if o.tenfold { // it has other writes of its own, and one size
		o.parts = slices.DeleteFunc(slices.Clone(o.parts), func(p part) bool { return p.name == "writes" || p.name == "stacks" || p.load != usualLoad })
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
}

func run(ctx context.Context, o options) error {
	switch {
	case runtime.GOOS != "linux":
		return errors.New("it reads /proc, and so needs Linux")
	case o.rounds < 2 || o.otherWrites < 1 || o.measure < time.Second || o.window <= 0 || o.day < time.Second:
		return errors.New("it needs -rounds of 2 or more, -other-writes, a -window, and -for and -day of 1s or more")
	}
	var r results
	for _, l := range []load{usualLoad, churnLoad, bareLoad} {
		if err := measureUnder(ctx, l, o, &r); err != nil {
			return err
		}
	}
	return r.print(os.Stdout, o)
}

// measureUnder runs the chosen parts that need this load, on servers of their own.
func measureUnder(ctx context.Context, l load, o options, r *results) error {
	chosen := slices.DeleteFunc(slices.Clone(o.parts), func(p part) bool { return p.load != l })
	if len(chosen) == 0 {
		return nil
	}
	progress("starting the servers")
	s, err := openSite(ctx, o, l)
	if err != nil {
		return err
	}
	defer s.close()
	for _, p := range chosen {
		progress(p.name)
		if err := p.measure(s, ctx, r); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	fmt.Println(s.describe(ctx))
	return nil
}

func progress(what string) { fmt.Fprintln(os.Stderr, time.Now().Format(time.TimeOnly), what) }

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
