// Command accuracy plays faults and harmless disturbances on real servers, and scores what the tool says.
// It exits 1 if a target is missed, and 2 if it could not run.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9/logging"

	"github.com/cachetriage/cachetriage/tools/accuracy/play"
)

type options struct {
	scoring
	seed                 uint64
	cases, db, app       string
	neighbours, leaveOut string
	long                 bool
	lanes, maxRate       int
	healthy, creep       time.Duration
	list, rehearse, redo bool
	out, export          string
	rescore, trace       string
	few                  int
}

var errMissed = errors.New("targets missed")

func main() {
	logging.Disable()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return
	}
	fmt.Fprintln(os.Stderr, "accuracy:", err)
	if errors.Is(err, errMissed) {
		os.Exit(1)
	}
	os.Exit(2)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	var o options
	flags := flag.NewFlagSet("accuracy", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Uint64Var(&o.seed, "seed", 303, "draws each run's rate, skew, hit rate, access pattern, noise and timing")
	flags.StringVar(&o.cases, "cases", "*", "the cases to play or rescore: `patterns` with commas between, such as 'breakdown-*,textbook'")
	flags.StringVar(&o.db, "db", "*", "mysql, mariadb, or mariadb-ps, which has performance_schema on; each run takes one of those given")
	flags.StringVar(&o.app, "app", "", "shop, forum, or applications of the lab, with commas between (default: to play, lab, which is all six; to rescore, any)")
	flags.BoolVar(&o.long, "long", false, "have each application play every case that it can, which is four times as many runs")
	flags.StringVar(&o.neighbours, "neighbours", "*", fmt.Sprint("the `kinds` of neighbour that a run may draw, with commas between: ", play.NeighbourKinds()))
	flags.StringVar(&o.leaveOut, "no-neighbours", "", "leave out these `kinds` of neighbour, and the cases that are about them")
	flags.IntVar(&o.lanes, "lanes", 6, "the most runs at once; fewer play while their rates add up to more than the machine carries")
	flags.IntVar(&o.maxRate, "max-rate", play.MaxRate, fmt.Sprintf("the highest rate to draw for the shop and the forum, in requests/s; the lowest is %d", play.MinRate))
	flags.DurationVar(&o.healthy, "healthy", 12*time.Minute, "the length of the case healthy, shared among the applications")
	flags.DurationVar(&o.creep, "creep", 0, "also play one attack that creeps up for so long")
	flags.StringVar(&o.out, "out", "", "keep the recordings in this `folder`; runs that it already holds are not played again")
	flags.BoolVar(&o.redo, "redo", false, "with -out, play again the runs that were void or strained")
	flags.BoolVar(&o.rehearse, "rehearse", false, "play the cases without their calm, and say only whether each happened as described")
	flags.BoolVar(&o.list, "list", false, "list the cases")
	flags.StringVar(&o.rescore, "rescore", "", "run the detector again on the recordings in these `folders`, with commas between; needs no server")
	flags.StringVar(&o.export, "export", "", "with -rescore, put compact copies in this `folder`, as test data; they replace only runs of the same name")
	flags.StringVar(&o.trace, "trace", "", "run the detector again on this `recording`, and print it sample by sample")
	flags.IntVar(&o.few, "few", 3, "with -trace, how many keys and statements to print for each sample")
	o.define(flags)
	if err := flags.Parse(args); err != nil {
		return err
	}
	if o.rescore == "" {
		o.app = cmp.Or(o.app, "lab")
	}
	o.app = cmp.Or(o.app, "*")
	switch {
	case flags.NArg() > 0:
		return fmt.Errorf("%q is not a flag; see -help", flags.Arg(0))
	case o.list:
		o.listCases(stdout)
		return nil
	case o.calmDays != 0:
		return o.scoreCalmDays(ctx, stdout)
	case o.export != "":
		return o.exportRuns(stdout)
	case o.trace != "":
		return o.printTrace(stdout)
	case o.rescore != "":
		return o.scoreFolder(stdout)
	default:
		return o.playAll(ctx, stdout, stderr)
	}
}
