package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/creack/pty"
	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/testbed"
)

const (
	manyStacks = 50
	// stackProducts keeps fifty shops quick to open.
	stackProducts = 2000
)

// stacksCost is what one process takes for manyStacks.
type stacksCost struct{ wall, watch usage }

// measureStacks gives each stack a Redis and a shop of its own, with a share of the usual rate. Their databases are on one MySQL.
func (s *site) measureStacks(ctx context.Context, r *results) error {
	if err := s.needFrames(ctx); err != nil {
		return err
	}
	s.stopLoad()
	file, caches, err := s.openStacks(ctx)
	if err != nil {
		return err
	}
	state, err := s.daysOfHistory(ctx, file)
	if err != nil {
		return err
	}
	r.stacks.wall, err = s.watchStacks(ctx, caches, largeScreen, "--config", file, "--state-dir", state)
	if err != nil {
		return err
	}
	r.stacks.watch, err = s.watchStacks(ctx, caches, nil, "watch", "--config", file, "--state-dir", state)
	return err
}

// openStacks returns their config file, and a client of each one's Redis.
func (s *site) openStacks(ctx context.Context) (file string, caches []*redis.Client, err error) {
	if _, err := s.db.Admin.ExecContext(ctx, "SET GLOBAL max_connections = 3000"); err != nil {
		return "", nil, err
	}
	var config strings.Builder
	for i := range manyStacks {
		name := fmt.Sprintf("shop%02d", i)
		cache, err := s.openStack(ctx, name)
		if err != nil {
			return "", nil, err
		}
		client := cache.NewClient()
		s.onClose(func() { _ = client.Close() })
		caches = append(caches, client)
		fmt.Fprintf(&config, "[[stack]]\nname = %q\nredis = %q\nmysql = %q\n", name, cache.URL(), s.db.URL(s.watcher, name))
	}
	file = filepath.Join(s.cache.Dir(), "stacks.toml")
	return file, caches, os.WriteFile(file, []byte(config.String()), 0o600)
}

func (s *site) openStack(ctx context.Context, name string) (*testbed.Redis, error) {
	cache, err := testbed.StartRedis(ctx, testbed.RedisOptions{})
	if err != nil {
		return nil, err
	}
	s.onClose(cache.Stop)
	if err := s.db.CreateDatabase(ctx, name); err != nil {
		return nil, err
	}
	shop, err := demo.Open(ctx, demo.Options{
		Redis: &redis.UniversalOptions{Addrs: []string{cache.Addr}}, MySQL: s.db.Config(s.db.Root, name),
		Rate: max(s.rate/manyStacks, 1), Products: stackProducts, Pool: 4, Noise: true,
	})
	if err != nil {
		return nil, err
	}
	s.onClose(shop.Close)
	return cache, nil
}

// daysOfHistory returns a state folder in which every stack has the same day, which fills its rings at once.
func (s *site) daysOfHistory(ctx context.Context, file string) (state string, err error) {
	one, err := s.dayOfHistory(ctx)
	if err != nil {
		return "", err
	}
	day, _ := filepath.Glob(filepath.Join(one, "history", "*"))
	state, err = s.scratch()
	if err != nil {
		return "", err
	}
	// The tool itself names the histories' folders.
	p, err := s.command(ctx, s.binary, "watch", "--config", file, "--state-dir", state, "--for", "1s")
	if err != nil {
		return "", err
	}
	if err := p.start(nil); err != nil {
		return "", err
	}
	<-p.ended
	folders, _ := filepath.Glob(filepath.Join(state, "history", "*"))
	if len(folders) != manyStacks {
		return "", p.died()
	}
	for _, folder := range folders {
		if err := cmp.Or(os.RemoveAll(folder), os.CopyFS(folder, os.DirFS(day[0]))); err != nil {
			return "", err
		}
	}
	return state, nil
}

// watchStacks fails if a stack went unpolled, which would measure as cheap.
func (s *site) watchStacks(ctx context.Context, caches []*redis.Client, terminal *pty.Winsize, args ...string) (usage, error) {
	p, err := s.command(ctx, s.binary, args...)
	if err != nil {
		return usage{}, err
	}
	if err := p.start(terminal); err != nil {
		return usage{}, err
	}
	defer p.stop()
	if err := cmp.Or(pause(ctx, s.fill), p.awaitHistories(ctx)); err != nil {
		return usage{}, err
	}
	for _, cache := range caches {
		cache.ConfigResetStat(ctx)
	}
	used, err := p.usageOver(ctx, s.measure)
	if err != nil {
		return usage{}, err
	}
	for i, cache := range caches {
		var polls float64
		_, _ = fmt.Sscanf(cache.InfoMap(ctx, "commandstats").Item("Commandstats", "cmdstat_info"), "calls=%g", &polls)
		if polls < 0.8*s.measure.Seconds() {
			return usage{}, fmt.Errorf("stack %d was polled %g times in %s", i, polls, s.measure)
		}
	}
	return used, nil
}

// awaitHistories returns once the process has had no file of a history open for reading for a second.
func (p *process) awaitHistories(ctx context.Context) error {
	for lastRead := time.Now(); time.Since(lastRead) < time.Second; {
		files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.cmd.Process.Pid))
		if slices.ContainsFunc(files, readsHistory) {
			lastRead = time.Now()
		}
		if err := pause(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

// readsHistory goes by the mode of a link in /proc, which is that in which the file was opened.
func readsHistory(link string) bool {
	target, _ := os.Readlink(link)
	info, err := os.Lstat(link)
	return err == nil && filepath.Ext(target) == ".ctr" && info.Mode()&0o200 == 0
}

func (r *results) stacksRows(options) []row {
	rows := func(front string, u usage) []row {
		return []row{
			{fmt.Sprintf("CPU of %s, %d stacks", front, manyStacks), percent(u.cpu) + " of a core", "under 50%", u.cpu < 0.5},
			{fmt.Sprintf("Memory of %s, %d stacks", front, manyStacks), u.memory.String(), "under 300 MB", u.memory.peak < 300},
		}
	}
	return append(rows("the wall", r.stacks.wall), rows("`watch`", r.stacks.watch)...)
}
