// Package crash turns a panic into an error, so that a fault in one part does not end the watching.
package crash

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// Error is a panic that was caught.
type Error struct{ where, what string }

func (e *Error) Error() string { return "internal error at " + e.where + ": " + e.what }

// Catch runs work. If that panics, it returns an *Error that says where.
func Catch(work func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &Error{origin(), describe(cause)}
		}
	}()
	work()
	return nil
}

// describe passes on only the runtime's own words, since any other value may hold a key or a password.
func describe(cause any) string {
	if e, ok := cause.(runtime.Error); ok {
		return e.Error()
	}
	return "panic"
}

// origin names the line that panicked. Call it from the deferred function.
func origin() string {
	const ownFrames = 3 // Callers, origin and the deferred function
	var stack [16]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(ownFrames, stack[:])])
	for {
		f, more := frames.Next()
		if !more || !strings.HasPrefix(f.Function, "runtime.") {
			return fmt.Sprintf("%s/%s:%d", path.Base(path.Dir(f.File)), path.Base(f.File), f.Line)
		}
	}
}
