// Command recorder records the demo's tour through `cachetriage watch`. `make demo-recording` runs it.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/cachetriage/cachetriage/internal/demo"
)

func main() {
	binary := flag.String("binary", "./cachetriage", "the `program` to run")
	out := flag.String("o", "internal/demo/tour.ctr", "the `file` to write")
	length := flag.Duration("for", 280*time.Second, "how much of the tour to record; the default covers four faults")
	flag.Parse()
	if err := record(*binary, *out, *length); err != nil {
		fmt.Fprintln(os.Stderr, "recorder:", err)
		os.Exit(2)
	}
}

func record(binary, out string, length time.Duration) error {
	stage, err := demo.Launch(context.Background(), exec.Command(binary, demo.BackstageCommand), demo.Cue{Tour: true})
	if err != nil {
		return err
	}
	defer stage.Close()

	partial, addresses := out+".partial", stage.Addresses
	defer os.Remove(partial)
	watch := exec.Command(binary, "watch", "--name", "DEMO RECORDING", "--no-history", "--record", partial, "--for", length.String())
	// With a home of its own, it takes no setting from whoever runs this.
	watch.Env = []string{
		"HOME=" + addresses.StateDir,
		"CACHETRIAGE_REDIS=" + addresses.RedisURL, "CACHETRIAGE_MYSQL=" + addresses.MySQLURL, "CACHETRIAGE_PROBE=" + addresses.ProbeURL,
	}
	watch.Stdout, watch.Stderr = os.Stdout, os.Stderr
	if err := watch.Run(); err != nil {
		return err
	}
	return os.Rename(partial, out)
}
