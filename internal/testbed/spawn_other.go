//go:build !linux

package testbed

import (
	"os/exec"
	"syscall"
)

// tieToParent only detaches the child from the terminal's signals: here the janitor alone ends it.
func tieToParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
}
