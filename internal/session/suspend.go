package session

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/cachetriage/cachetriage/internal/watch/monitor"
)

// PauseOnCtrlZ closes the streams from Redis before Ctrl-Z stops the process:
// one that nobody reads grows in the server's memory until it evicts the cache.
func PauseOnCtrlZ(ctx context.Context, monitors ...*monitor.Monitor) {
	// The session leader's group has no shell to resume it, so the system itself ignores Ctrl-Z there.
	if leader, err := unix.Getsid(0); err != nil || leader == unix.Getpgrp() {
		return
	}
	stopping, continued := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(stopping, syscall.SIGTSTP)
	defer signal.Stop(stopping)
	for {
		select {
		case <-ctx.Done():
			return
		case <-stopping:
		}
		var suspending sync.WaitGroup
		for _, m := range monitors {
			suspending.Go(m.Suspend)
		}
		suspending.Wait()
		signal.Notify(continued, syscall.SIGCONT)
		// Go cannot give SIGTSTP its default action back.
		if syscall.Kill(os.Getpid(), syscall.SIGSTOP) == nil {
			<-continued
		}
		signal.Stop(continued)
		for _, m := range monitors {
			m.Resume()
		}
	}
}
