package redis

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/collectors/internal/stream"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/crash"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	captureSpan = 2 * time.Second
	// A capture ends early at this many commands, since MONITOR slows a busy server.
	maxCaptureCommands = 200_000
	// Further keys are skipped.
	maxCaptureBytes = 2 << 20
	maxCaptured     = 64
)

// tally counts the commands on each key, from every node.
type tally struct {
	mu       sync.Mutex
	keys     map[string]*tallied
	size     int
	commands int
	skipped  int
	arg      []byte
}

type tallied struct {
	triage.CapturedKey
	node *node
}

// Capture runs MONITOR on every Redis node for two seconds at most. It keeps the names of keys and drops values as they arrive.
func (f *Fleet) Capture(ctx context.Context) (triage.Capture, error) {
	nodes := f.nodes()
	if len(nodes) == 0 {
		return triage.Capture{}, errors.New("there is no Redis to listen to; give one with --redis")
	}
	if !f.capturing.CompareAndSwap(false, true) {
		return triage.Capture{}, errors.New("a capture is running already; wait for it")
	}
	defer f.capturing.Store(false)

	t := &tally{keys: map[string]*tallied{}}
	capture := triage.Capture{At: time.Now().Round(0)}
	errs, spans := make([]error, len(nodes)), make([]time.Duration, len(nodes))
	var listening sync.WaitGroup
	for i, n := range nodes {
		listening.Go(func() {
			crashed := crash.Catch(func() { spans[i], errs[i] = n.monitor(ctx, t) })
			if crashed != nil {
				errs[i] = crashed
				n.Crashed(crashed)
			}
		})
	}
	listening.Wait()
	if err := ctx.Err(); err != nil {
		return capture, err
	}
	if !slices.Contains(errs, nil) {
		return capture, errs[0]
	}
	capture.Span = slices.Max(spans)
	capture.Commands = t.commands
	capture.Skipped = t.skipped
	busiest := t.busiest()
	for _, n := range nodes {
		n.addExpiries(ctx, busiest)
	}
	for _, k := range busiest {
		capture.Keys = append(capture.Keys, k.CapturedKey)
	}
	return capture, nil
}

// monitoring is on until the connection ends.
var monitoring = stream.Switch{On: []stream.Command{{"MONITOR"}}, Off: []stream.Command{{"QUIT"}}}

// monitor returns for how long it listened.
func (n *node) monitor(ctx context.Context, t *tally) (time.Duration, error) {
	// MONITOR repeats whole values, and every command of a script. No lease ends inside a command, so only the cut-off bounds it.
	switch h := n.headroom.Load(); {
	case !h.known:
		return 0, fmt.Errorf("redis %s has not said how much memory it has free to buffer a capture; it must answer INFO with maxmemory", n.addr)
	case h.room < stream.CutOff:
		return 0, fmt.Errorf("redis %s has too little memory free to buffer a capture; keep %.0f MB free", n.addr, float64(stream.CutOff>>20)*h.watchers/triage.EventsFreeShare)
	}
	ctx, cancel := context.WithTimeout(ctx, captureSpan+resp.LinkTimeout)
	defer cancel()
	l, err := n.streams.Dial(ctx, n.target, n.addr, &n.streamUsage)
	if err != nil {
		return 0, err
	}
	defer n.streams.Close(l)
	if err := n.startMonitor(l); err != nil {
		return 0, err
	}
	began := time.Now()
	l.Err = l.SetDeadline(began.Add(captureSpan))
	for line := l.Line(); l.Err == nil && !bytes.HasPrefix(line, []byte(":")) && t.add(line, n); { // a number ends the lease
		line = l.Line()
	}
	return min(time.Since(began), captureSpan), nil
}

// startMonitor puts the capture on a lease, and under the cut-off.
func (n *node) startMonitor(l *resp.Link) error {
	lease := stream.Lease(stream.ByWait)
	if err := lease.Try(l); err != nil {
		return n.captureRefused("WAIT", stream.Rules, err)
	}
	if err := cmp.Or(l.Call("HELLO", "3"), stream.BecomeSubscriber(l)); err != nil {
		return n.captureRefused("SUBSCRIBE", stream.SubscriberRules, err)
	}
	lease.Queue(l, monitoring, captureSpan)
	l.Send()
	return n.target.Explain(n.addr, cmp.Or(l.Value().Refusal(), l.Err))
}

func (n *node) captureRefused(command, rules string, err error) error {
	if conn.Classify(err) != conn.Forbidden {
		return fmt.Errorf("a capture needs %s: %w", command, n.target.Explain(n.addr, err))
	}
	return fmt.Errorf("redis %s: without %s, a capture that froze could fill the server's memory; run ACL SETUSER %s %s", n.addr, command, n.target.User(), rules)
}

// add counts one line of MONITOR, which may be cut short, and reports whether there is room for more.
func (t *tally) add(line []byte, n *node) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.commands++
	// The client's address may hold brackets, but no quote.
	_, rest, _ := bytes.Cut(line, []byte(`] "`))
	var whole bool
	t.arg, rest, whole = unquote(t.arg[:0], rest)
	if !whole {
		t.skipped++
		return t.commands < maxCaptureCommands
	}
	for i, c := range t.arg {
		if 'a' <= c && c <= 'z' {
			t.arg[i] -= 'a' - 'A'
		}
	}
	// A script's own commands follow on lines of their own.
	use := keyUses[string(t.arg)]
	for i := 1; use.first == 1 && whole && len(rest) > 0 && (i == 1 || use.step > 0); i++ {
		t.arg, rest, whole = unquote(t.arg[:0], bytes.TrimPrefix(rest, []byte(` "`)))
		if (i-1)%max(use.step, 1) == 0 && (whole || len(t.arg) == keyname.MaxKey) {
			t.count(t.arg, use.writes, n)
		}
	}
	return t.commands < maxCaptureCommands
}

func (t *tally) count(key []byte, write bool, n *node) {
	k := t.keys[string(key)]
	if k == nil {
		if t.size >= maxCaptureBytes {
			t.skipped++
			return
		}
		k = &tallied{CapturedKey: triage.CapturedKey{Key: string(key)}, node: n}
		t.keys[k.Key] = k
		t.size += len(key) + 96
	}
	if write {
		k.Writes++
	} else {
		k.Reads++
	}
}

// unquote decodes an argument up to its closing quote, and keeps as much of it as a key may have.
func unquote(out, text []byte) (arg, rest []byte, closed bool) {
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '"' {
			return out, text[i+1:], true
		}
		if c == '\\' && i+1 < len(text) {
			i++
			c = text[i]
			if at := bytes.IndexByte([]byte("nrtab"), c); at >= 0 {
				c = "\n\r\t\a\b"[at]
			} else if c == 'x' && i+2 < len(text) {
				n, err := strconv.ParseUint(string(text[i+1:i+3]), 16, 8)
				if err != nil {
					return out[:0], nil, false
				}
				c, i = byte(n), i+2
			}
		}
		if len(out) < keyname.MaxKey {
			out = append(out, c)
		}
	}
	return out, nil, false
}

func (t *tally) busiest() []*tallied {
	list := make([]*tallied, 0, len(t.keys))
	for _, k := range t.keys {
		list = append(list, k)
	}
	slices.SortFunc(list, func(a, b *tallied) int {
		return cmp.Or(cmp.Compare(b.Reads+b.Writes, a.Reads+a.Writes), cmp.Compare(a.Key, b.Key))
	})
	return lists.First(list, maxCaptured)
}

// addExpiries asks on the node's own connection, so that the lookups are subtracted like the rest.
func (n *node) addExpiries(ctx context.Context, captured []*tallied) {
	var keys []string
	for _, k := range captured {
		if k.node == n {
			keys = append(keys, k.Key)
		}
	}
	if len(keys) == 0 {
		return
	}
	answer := make(chan []triage.Lookup, 1)
	ctx, cancel := context.WithTimeout(ctx, captureSpan)
	defer cancel()
	n.Do(ctx, func() { answer <- n.lookUp(keys) })
	select {
	case <-ctx.Done():
	case lookups := <-answer:
		for _, l := range lookups {
			captured[slices.IndexFunc(captured, func(k *tallied) bool { return k.Key == l.Key })].Expires = l.Expires
		}
	}
}
