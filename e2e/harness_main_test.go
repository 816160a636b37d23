package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"

	// Imported so that go test reuses no result after the program has changed.
	_ "github.com/cachetriage/cachetriage/internal/cli"
	"github.com/cachetriage/cachetriage/internal/shared/earlyterm"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// atOnce is how many tests run together unless -parallel says otherwise. They
// mostly wait for polls, so the default of one for each core would waste minutes.
const atOnce = "6"

// binary is the program under test.
var binary string

func TestMain(m *testing.M) {
	earlyterm.Restore()
	// nohup ignores SIGHUP, and a shell's background job SIGINT. The programs that the tests start
	// would inherit that, but do not inherit a handler.
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
	if err := flag.Set("test.parallel", atOnce); err != nil {
		fatal(err)
	}
	flag.Parse()
	dir, err := os.MkdirTemp("", "cachetriage-e2e-")
	if err != nil {
		fatal(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "cachetriage")
	// Without symbols it links in half the time.
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "..").CombinedOutput(); err != nil {
		_ = os.RemoveAll(dir)
		fatal(fmt.Errorf("go build: %w\n%s", err, out))
	}
	bedtest.Main(m)
}

func fatal(err error) {
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}
