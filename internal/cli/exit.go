package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"
	"unicode"
)

// The exit codes.
const (
	exitFine      = 0
	exitFailed    = 1 // a check failed, or --fail-on was met
	exitCannotRun = 2 // could not run, or could not judge
)

// errFailed ends a command that has printed its result with exit 1, and prints nothing more.
var errFailed = errors.New("a check failed")

func exitCode(err error, stderr io.Writer) int {
	if err == nil {
		return exitFine
	}
	if errors.Is(err, errFailed) {
		return exitFailed
	}
	unstalled(func() { warn(stderr, strings.Replace(err.Error(), context.Canceled.Error(), "interrupted", 1)) })
	return exitCannotRun
}

// unstalled gives up waiting for a write to a terminal or a pipe that has stopped reading.
func unstalled(write func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		write()
	}()
	select {
	case <-done:
	case <-time.After(2 * time.Second):
	}
}

// warn prints one line that is safe for a terminal.
func warn(stderr io.Writer, message string) {
	_, _ = fmt.Fprintln(stderr, "cachetriage:", oneLine(message))
}

// urlPassword is a last line of defence, for a URL typed where a file's name belongs.
var urlPassword = regexp.MustCompile(`(://?[^\s:/@]*:)(\S+)@`)

func oneLine(message string) string {
	const limit = 1000
	message = urlPassword.ReplaceAllStringFunc(message, func(login string) string {
		if strings.HasSuffix(login, ":password@") { // an example
			return login
		}
		return urlPassword.ReplaceAllString(login, "$1***@")
	})
	if len(message) > limit {
		message = message[:limit/2] + " ... " + message[len(message)-limit/2:]
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, strings.ToValidUTF8(strings.TrimSpace(message), "?"))
}
