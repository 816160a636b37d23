package redis

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/collectors/internal/stream"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/crash"
)

const (
	// keyWatchBudget is a share of one of the server's cores. It is large because a count with holes is of no use.
	keyWatchBudget = 0.1
	// keyWatchCheck is how often the server's memory is looked at again.
	keyWatchCheck = time.Second
)

var errNoRoom = errors.New("the server has too little memory free for key events")

// KeyWatch counts the changes of one key, on a stream of its own. It ends by itself if the server runs short of memory.
type KeyWatch struct {
	key       string
	changes   atomic.Int64
	listening func() // says that the first lease has begun
	stop      context.CancelFunc
	running   sync.WaitGroup
}

// WatchKey returns once the primary at addr reports the key's changes, or with the reason why it does not.
func WatchKey(ctx context.Context, target *conn.Redis, addr, key string) (*KeyWatch, error) {
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	begun, ended := make(chan struct{}), make(chan error, 1)
	w := &KeyWatch{key: key, stop: stop, listening: sync.OnceFunc(func() { close(begun) })}
	w.running.Go(func() {
		defer stop()
		if err := crash.Catch(func() { ended <- w.run(life, target, addr) }); err != nil {
			ended <- err
		}
	})
	select {
	case <-begun:
		return w, nil
	case err := <-ended:
		return nil, err
	case <-ctx.Done():
		w.Close()
		return nil, ctx.Err()
	}
}

func (w *KeyWatch) run(ctx context.Context, target *conn.Redis, addr string) error {
	asking, err := resp.Dial(ctx, target, addr, new(resp.Usage))
	if err != nil {
		return err
	}
	room, err := ampleRoom(asking)
	if err != nil {
		return err
	}
	w.running.Go(func() {
		defer w.stop()
		_ = crash.Catch(func() { awaitShortage(ctx, asking) })
	})
	s := &stream.Stream{Topic: oneKey{w}, Lease: stream.ByWait, Allowance: new(stream.Allowance), Trial: new(stream.Trial)}
	s.Allowance.SetTerms(stream.Terms{Budget: keyWatchBudget, Room: room, Unbroken: true}, time.Now())
	s.Link, err = resp.Dial(ctx, target, addr, new(resp.Usage))
	if err != nil {
		return err
	}
	return s.Run(ctx)
}

// ampleRoom returns the server's room, if that allows listening without a break.
func ampleRoom(l *resp.Link) (stream.Room, error) {
	l.Queue("INFO")
	l.Send()
	var in info
	in.parse(l.Result(maxInfo).Text)
	if h := headroomOf(&in, 0, 1); h.room >= stream.CutOff {
		return h.room, nil
	}
	return 0, errNoRoom
}

// awaitShortage returns when the server no longer has ample room, or ctx ends.
func awaitShortage(ctx context.Context, l *resp.Link) {
	for err := error(nil); err == nil; _, err = ampleRoom(l) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(keyWatchCheck):
		}
	}
}

// Changes is the count so far. It is a floor: Redis merges the changes of one turn of its loop, and drops those of the turn in which a lease ends.
func (w *KeyWatch) Changes() int64 { return w.changes.Load() }

// Close ends its connections.
func (w *KeyWatch) Close() {
	w.stop()
	w.running.Wait()
}

// oneKey is the topic of a KeyWatch. Redis takes the key for a prefix, so it sends the longer names too: the key is the one of its length.
type oneKey struct{ *KeyWatch }

func (oneKey) Try(l *resp.Link) error { return tryTracking(l) }

func (k oneKey) Switches() (listen, rest stream.Switch) { return broadcast(k.key), stream.Switch{} }

func (k oneKey) Hear(r *resp.Reader, parts int64) time.Duration {
	return readChanges(r, parts, func(key resp.Reply, _ int64) {
		if key.N == int64(len(k.key)) {
			k.changes.Add(1)
		}
	})
}

func (k oneKey) SetListening(on bool) {
	if on {
		k.listening()
	}
}
