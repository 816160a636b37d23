// Command advise plays ordinary days on the lab's frameworks, and holds "Worth fixing" against what the lab itself counted.
// It exits 1 if a bar is missed, and 2 if it could not run.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/redis/go-redis/v9/logging"
	"golang.org/x/sync/errgroup"
)

func main() {
	logging.Disable()
	out := flag.String("out", "", "the `folder` of the recordings; all that it holds are scored")
	runs := flag.String("play", "", "first play these runs side by side, such as django/neglected,gozero/hot-key; the cases are well-run, neglected, hot-key and full")
	seed := flag.Uint64("seed", 1, "draws the rates, the skew, the TTL and the rebuild time")
	list := flag.Bool("list", false, "print each run's advice")
	flag.Parse()
	met, err := run(*out, *runs, *seed, *list)
	switch {
	case err != nil:
		fmt.Fprintln(os.Stderr, "advise:", err)
		os.Exit(2)
	case !met:
		os.Exit(1)
	}
}

func run(out, runs string, seed uint64, list bool) (met bool, err error) {
	if out == "" {
		return false, errors.New("give a folder with -out")
	}
	if err := os.MkdirAll(out, 0o750); err != nil {
		return false, err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	var playing errgroup.Group
	for name := range strings.FieldsFuncSeq(runs, func(r rune) bool { return r == ',' }) {
		app, kind, _ := strings.Cut(name, "/")
		stem := filepath.Join(out, fmt.Sprint(kind, "-", app, "-", seed))
		playing.Go(func() error {
			if err := play(ctx, app, kind, seed, stem); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return nil
		})
	}
	if err := playing.Wait(); err != nil {
		return false, err
	}
	return scoreFolder(out, list)
}
