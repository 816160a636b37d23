package share

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/gofrs/flock"
)

const socketSuffix = ".sock"

// Stack says what a collector watches.
type Stack struct {
	Name    string
	Servers []string // sorted, and without accounts
	// Listed is set for a [[stack]] entry. Two applications may share their servers, so its name counts too.
	Listed bool
}

// IsWatchedAs reports whether a collector of the other stack can stand for this one.
func (s Stack) IsWatchedAs(other Stack) bool {
	return slices.Equal(s.Servers, other.Servers) && (!s.Listed || other.Name == "" || s.isNamed(other.Name))
}

// Is reports whether a collector of either can stand for the other.
func (s Stack) Is(other Stack) bool { return s.IsWatchedAs(other) && other.IsWatchedAs(s) }

func (s Stack) isNamed(name string) bool { return strings.EqualFold(s.Name, name) }

// id is in the name of each of the stack's files. Releases find each other by it, so it never changes.
func (s Stack) id() string {
	return fmt.Sprintf("%08x", uint32(xxhash.Sum64String(strings.Join(s.Servers, "\n"))))
}

var unplain = regexp.MustCompile(`[^a-z0-9]+`)

// stem begins the name of the stack's socket: "shop-3fa2c1d0".
func (s Stack) stem() string {
	words := unplain.ReplaceAllString(strings.ToLower(s.Name), "-")
	return strings.TrimLeft(fmt.Sprintf("%.20s-%s", words, s.id()), "-")
}

// Folders is where sockets lie. Either may be empty, or not exist.
type Folders struct {
	Shared string // of this machine's service
	Own    string // of this user
}

// Socket is one that was found: a link to its collector, or why there is none.
type Socket struct {
	Path string
	Link *Link
	Err  error
}

// Stem is the file's name without its ending. It is all that is known of a collector that does not answer.
func (s Socket) Stem() string { return strings.TrimSuffix(filepath.Base(s.Path), socketSuffix) }

// Serves reports whether the socket's name is that of a collector of these servers.
func (s Socket) Serves(stack Stack) bool { return strings.Contains(s.Stem(), stack.id()) }

// CloseLinks closes those of the sockets that have one.
func CloseLinks(found []Socket) {
	for _, s := range found {
		if s.Link != nil {
			s.Link.Close()
		}
	}
}

// All dials every socket that has a collector. The caller closes the links.
func (f Folders) All() []Socket { return f.dial(func(string) bool { return true }) }

// Of dials the collectors of these servers, but for the one at the path except. The caller closes the links.
func (f Folders) Of(stack Stack, except string) []Socket {
	return stack.among(f.dial(func(path string) bool { return path != except && Socket{Path: path}.Serves(stack) }))
}

// At dials one socket, if a collector of these servers is there, or any if they are not known. The caller closes the link.
func (s Stack) At(path string) []Socket {
	if len(s.Servers) == 0 {
		return socketAt(path)
	}
	return s.among(socketAt(path))
}

func socketAt(path string) []Socket {
	link, err := Dial(path)
	if errors.Is(err, ErrNobody) {
		return nil
	}
	return []Socket{{path, link, err}}
}

// among keeps the stack's own collectors. Of several entries on its servers, that is the one of its name, if any is.
func (s Stack) among(found []Socket) []Socket {
	s.Listed = s.Listed || slices.ContainsFunc(found, func(socket Socket) bool {
		return socket.Link != nil && socket.Link.Stack.Listed && s.isNamed(socket.Link.Stack.Name)
	})
	return slices.DeleteFunc(found, func(socket Socket) bool {
		other := socket.Link != nil && !s.IsWatchedAs(socket.Link.Stack)
		if other {
			socket.Link.Close()
		}
		return other
	})
}

// dial greets them all at once, since each socket of a frozen collector takes seconds to give up on.
func (f Folders) dial(wanted func(path string) bool) []Socket {
	var paths []string
	for _, dir := range slices.Compact([]string{f.Shared, f.Own}) {
		entries, _ := os.ReadDir(dir) // a folder that is not there has no sockets
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if strings.HasSuffix(path, socketSuffix) && wanted(path) {
				paths = append(paths, path)
			}
		}
	}
	found := make([][]Socket, len(paths))
	var dialling sync.WaitGroup
	for i, path := range paths {
		dialling.Go(func() { found[i] = socketAt(path) })
	}
	dialling.Wait()
	return slices.Concat(found...)
}

func turnPath(dir string, stack Stack) string {
	if stack.Listed {
		return filepath.Join(dir, fmt.Sprintf("%s-%08x.turn", stack.id(), uint32(xxhash.Sum64String(strings.ToLower(stack.Name)))))
	}
	return filepath.Join(dir, stack.id()+".turn")
}

// StandIns are the stacks under which a dashboard may stand in for this one: its entry, and its bare addresses.
func (s Stack) StandIns() []Stack {
	if !s.Listed {
		return []Stack{s}
	}
	return []Stack{s, {Name: s.Name, Servers: s.Servers}}
}

// Turn takes the turn to post a stack's findings, which one dashboard holds at a time, or reports that another has it.
// It is a lock on a file that the service leaves for its viewers, so it holds between users who cannot reach each other's sockets.
func (f Folders) Turn(stack Stack) (release func(), taken bool) {
	for _, dir := range []string{f.Shared, f.Own} {
		path, flags := turnPath(dir, stack), os.O_RDONLY
		info, err := os.Lstat(path)
		switch {
		case dir == "":
			continue
		case dir == f.Own && errors.Is(err, fs.ErrNotExist):
			_ = os.MkdirAll(dir, 0o700) // if this fails, so does the lock
			flags |= os.O_CREATE
		case err != nil || !info.Mode().IsRegular() || trust(path, ownerOf(info)) != nil:
			continue
		}
		lock := flock.New(path, flock.SetFlag(flags), flock.SetPermissions(0o600))
		if taken, err := lock.TryLock(); err == nil {
			return func() { _ = lock.Close() }, taken
		}
	}
	return func() {}, true // better two posts than none
}
