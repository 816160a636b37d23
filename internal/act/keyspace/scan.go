package keyspace

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/time/rate"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
)

const (
	// ScanCount keys cost a server about a millisecond, so scansPerSecond take a tenth of it at most.
	ScanCount      = 1000
	scansPerSecond = 100
)

// ErrEnough, from a visitor, ends a scan early and is no failure.
var ErrEnough = errors.New("enough")

// Scan hands over the keys that match, a page at a time, at a pace that spares the server. A key may come twice,
// and a page may be empty. It reports whether it passed every key.
func Scan(ctx context.Context, client *redis.Client, glob string, visit func(keys []string) error) (whole bool, err error) {
	pace := rate.NewLimiter(scansPerSecond, scansPerSecond/4)
	cursor := conn.Cursor{Glob: glob}
	for !cursor.Wrapped() && err == nil {
		if err := pace.Wait(ctx); err != nil {
			return false, err
		}
		var args []any
		for _, word := range cursor.Command(ScanCount) {
			args = append(args, word)
		}
		call, cancel := context.WithTimeout(ctx, ReadLimit)
		page := redis.NewScanCmd(call, nil, args...)
		err = client.Process(call, page)
		if err == nil {
			keys, next := page.Val()
			cursor.Advance(strconv.FormatUint(next, 10))
			err = visit(keys)
		}
		cancel()
	}
	if errors.Is(err, ErrEnough) {
		err = nil
	}
	return cursor.Wrapped(), err
}

// Scan is Scan on one primary. It returns the share of the primary's keys that it passed.
func (n *Primary) Scan(ctx context.Context, glob string, visit func([]Location) error) (float64, error) {
	var visitErr error
	pages := 0
	whole, err := Scan(ctx, n.Client(), glob, func(keys []string) error {
		locations := make([]Location, len(keys))
		for i, key := range keys {
			locations[i] = Location{n, key}
		}
		pages++
		visitErr = visit(locations)
		return visitErr
	})
	if visitErr == nil {
		err = n.Explain(err)
	}
	if whole {
		return 1, err
	}
	return min(1, float64(pages*ScanCount)/max(n.keyCount, 1)), err
}

// Sample gathers about most of the keys that match and that keep accepts, from every
// primary alike, for a few seconds at most. It returns the share of all keys that it passed.
func (f *Fleet) Sample(ctx context.Context, glob string, most int, keep func(key string) bool) (found []Location, share float64, err error) {
	const limit = 3 * time.Second
	nodes := f.Reachable()
	for _, n := range nodes {
		seen := map[string]bool{}
		until := time.Now().Add(limit / time.Duration(len(nodes)))
		passed, err := n.Scan(ctx, glob, func(page []Location) error {
			for _, s := range page {
				if !seen[s.Key] && len(s.Key) < keyname.MaxKey && keep(s.Key) {
					seen[s.Key] = true
					found = append(found, s)
				}
			}
			if len(seen)*len(nodes) >= most || time.Now().After(until) {
				return ErrEnough
			}
			return nil
		})
		if err != nil {
			return nil, 0, err
		}
		share += passed
	}
	return found, share / float64(max(len(nodes), 1)), nil
}
