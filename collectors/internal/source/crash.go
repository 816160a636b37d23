package source

import (
	"fmt"
	"path"
	"runtime"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Crash is a panic that was caught.
type Crash struct{ what, where string }

func (c *Crash) Error() string { return c.what + " in " + c.where }

// Catch runs work, and returns nil unless it panicked. Every goroutine that reads a server runs under it.
func Catch(work func()) (crash *Crash) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case runtime.Error:
			crash = &Crash{what: cause.Error(), where: panicSite()}
		default: // its text might hold a password or a cached value
			crash = &Crash{what: fmt.Sprintf("panic (%T)", cause), where: panicSite()}
		}
	}()
	work()
	return nil
}

// panicSite is the file and line that panicked. It must be called by the deferred function.
func panicSite() string {
	const skipped = 3 // Callers, panicSite and the deferred function
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(skipped, callers)])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
		}
	}
}

// Mark returns the node as it is shown in the poll that the crash has cost. The fault is ours, so the node is not called down.
func (c *Crash) Mark(node triage.Node) triage.Node {
	node = unmeasured(node)
	node.Status, node.Problem = triage.NoStats, triage.M("node.crashed", triage.ErrorText(c))
	return node
}
