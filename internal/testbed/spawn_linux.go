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
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
