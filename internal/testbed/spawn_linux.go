package testbed

import (
	"os/exec"
	"runtime"
	"syscall"
)

// tieToParent has the kernel kill the child when this program dies. Linux sends the signal when the
// starting thread ends, so the calling goroutine keeps its thread and must outlive the child.
func tieToParent(cmd *exec.Cmd) {
	runtime.LockOSThread()
	// Linux shares the processors out by session, so a server in its client's session would stall whenever that is busy.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}
