package share

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// peerOf asks the kernel which user is at the other end.
func peerOf(conn *net.UnixConn) (uid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	failure := raw.Control(func(fd uintptr) { uid, err = peerOfSocket(int(fd)) })
	return uid, errors.Join(failure, err)
}

// isOurs holds for root too, who could become this user.
func isOurs(uid int) bool { return uid == 0 || uid == os.Geteuid() }

func ownerOf(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

// nameOf keeps the number in sight where it has only the user's own word for the name, as with a directory service.
func nameOf(uid int, claimed string) string {
	if u, err := user.LookupId(strconv.Itoa(uid)); err == nil {
		return u.Username
	}
	if claimed == "" {
		return fmt.Sprintf("uid %d", uid)
	}
	return fmt.Sprintf("%.32s (uid %d)", claimed, uid)
}

// trust refuses another user's socket or file if anyone at all could have put it there.
func trust(path string, uid int) error {
	if isOurs(uid) {
		return nil
	}
	typed, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	resolved, err := filepath.EvalSymlinks(typed)
	if err != nil {
		return err
	}
	for _, entry := range []string{typed, resolved} {
		for ; entry != filepath.Dir(entry); entry = filepath.Dir(entry) {
			if !isGuarded(entry) {
				return fmt.Errorf("%s is not trusted: it is the user %s's, and anyone can write to %s; use a folder that others cannot write to",
					path, nameOf(uid, ""), filepath.Dir(entry))
			}
		}
	}
	return nil
}

// isGuarded reports whether a stranger could not have made this entry of its folder.
func isGuarded(entry string) bool {
	folder, err := os.Stat(filepath.Dir(entry))
	if err != nil {
		return false
	}
	if folder.Mode()&0o002 == 0 {
		return true
	}
	info, err := os.Lstat(entry)
	return err == nil && folder.Mode()&fs.ModeSticky != 0 && isOurs(ownerOf(info))
}
