package config

import (
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

const stacksSample = "testdata/config-v1-stacks.toml"

func TestEachStackHasItsOwnSettingsOverTheDefaults(t *testing.T) {
	isolate(t)
	all := mustLoad(t, "--config", stacksSample, "--max-db-reads", "7", "--record", "out/run.ctr")
	if all.HasServer() || all.Listen != "127.0.0.1:9815" || len(all.Stacks) != 3 {
		t.Fatalf("got %+v", all)
	}
	shop, blog, accounts := all.Stacks[0], all.Stacks[1], all.Stacks[2]
	for what, pair := range map[string][2]any{
		"names":      {listStacks(all.Stacks), "shop, 博客, accounts"},
		"redis":      {[][]string{shop.Redis, blog.Redis, accounts.Redis}, [][]string{{"redis://cache1:6379/0", "cache2"}, {"cache3:6379"}, nil}},
		"intervals":  {[]time.Duration{shop.Interval, blog.Interval}, []time.Duration{2 * time.Second, 5 * time.Second}},
		"passwords":  {[]string{shop.Access.MySQL.File, accounts.Access.MySQL.File}, []string{"testdata/secrets/shop", ""}},
		"CA":         {blog.Access.RedisTLS.CA, "testdata/ca.pem"},
		"headers":    {[]int{len(shop.Headers), len(blog.Headers)}, []int{1, 0}},
		"caches":     {[]int{len(shop.Caches), len(blog.Caches)}, []int{1, 0}},
		"shed":       {[]string{shop.Shed.Key, blog.Shed.Key}, []string{"flags:degrade", ""}},
		"read only":  {[]bool{shop.ReadOnly, blog.ReadOnly}, []bool{false, true}},
		"webhooks":   {[]string{shop.Webhook.URL, blog.Webhook.URL}, []string{"https://alerts.example.com/hook", "https://chat.example.com/blog"}},
		"unredacted": {[]bool{shop.Webhook.Unredacted, blog.Webhook.Unredacted}, []bool{true, false}},
		"thresholds": {[]float64{shop.Thresholds.MinHitRate, accounts.Thresholds.MinHitRate, blog.Thresholds.MaxDBReads}, []float64{0, 0.9, 7}},
		"recordings": {[]string{shop.Record, blog.Record}, []string{"out/run.shop.ctr", "out/run.博客.ctr"}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("%s: got %v, want %v", what, pair[0], pair[1])
		}
	}
	wantError(t, all.NeedOneStack(), "--stack NAME", "shop, 博客, accounts")
}

func TestStackPicksOneAndLetsFlagsChangeIt(t *testing.T) {
	isolate(t)
	c := mustLoad(t, "--config", stacksSample, "--stack", "SHOP", "--mysql", "mysql://admin@db1/shop", "--record", "run.ctr")
	if c.NeedOneStack() != nil || c.Name != "shop" || c.MySQL[0] != "mysql://admin@db1/shop" || c.Record != "run.ctr" || len(c.EachStack()) != 1 {
		t.Errorf("got %+v", c)
	}
	_, err := load("--config", stacksSample, "--stack", "shopp")
	wantError(t, err, "--stack names no stack", "shop, 博客, accounts")
	_, err = load("--redis", "cache1", "--stack", "shop")
	wantError(t, err, "--stack picks a [[stack]]")
	mustLoad(t, "--redis", "cache1", "--stack", "default")
	mustLoad(t, "--config", write(t, t.TempDir(), "c.toml", "[[stack]]\nname='cafe\u0301'\nredis='cache1'"), "--stack", "café")
}

func TestAServerOrALoginBesideSeveralStacksIsRefused(t *testing.T) {
	isolate(t)
	_, err := load("--config", stacksSample, "--redis", "redis://:hunter2@cache9")
	wantError(t, err, "--redis is for one stack", "shop, 博客, accounts", "--stack NAME")
	t.Setenv("CACHETRIAGE_MYSQL_PASSWORD", "hunter2")
	_, err = load("--config", stacksSample)
	wantError(t, err, "CACHETRIAGE_MYSQL_PASSWORD is for one stack")
}

func TestAStackTakesNoLoginOfTheUsualClients(t *testing.T) {
	home := isolate(t)
	write(t, home, ".my.cnf", "[client]\npassword=hunter2\n")
	t.Setenv("MYSQL_PWD", "hunter3")
	t.Setenv("REDISCLI_AUTH", "hunter4")
	const stack = "[[stack]]\nname='a'\nredis='cache1'\nmysql='mysql://mon@db1'\n"
	for file, wantMySQL := range map[string]bool{stack: false, stack + "mysql_defaults_file='~/.my.cnf'": true} {
		targets, err := mustLoad(t, "--config", write(t, home, "c.toml", file)).Targets(noPrompt)
		if err != nil || targets.Redis[0].HasPassword() || targets.MySQL[0].HasPassword() != wantMySQL {
			t.Errorf("%q gives the wrong passwords (%v)", file, err)
		}
	}
}

func TestServersKeepTheirHistoryInAStackOfTheSameName(t *testing.T) {
	home := isolate(t)
	const servers = "name='PROD'\nredis='cache1'\nmysql='mysql://mon@db1'\n"
	var dirs []string
	for _, file := range []string{servers, "[[stack]]\n" + servers + "[[stack]]\nname='b'\nredis='cache2'"} {
		c := mustLoad(t, "--config", write(t, home, "c.toml", file)).EachStack()[0]
		targets, _ := c.Targets(noPrompt)
		dir, _ := c.HistoryDir(targets)
		dirs = append(dirs, dir)
	}
	if dirs[0] != dirs[1] || !filepath.IsAbs(dirs[0]) {
		t.Errorf("got %q", dirs)
	}
}

func TestMistakesInStacksNameTheirLine(t *testing.T) {
	home := isolate(t)
	const a = "[[stack]]\nname='a'\nredis='cache1'\n"
	var tooMany strings.Builder
	for i := range maxStacks + 1 {
		fmt.Fprintf(&tooMany, "[[stack]]\nname='s%d'\nredis='cache1'\n", i)
	}
	for file, want := range map[string]string{
		"mysql_password='hunter2'\n" + a:          "line 1: mysql_password is never shared",
		"header='Cookie: hunter2'\n" + a:          "line 1: header is never shared",
		a + "listen='9815'":                       "line 4: listen is the same for every stack",
		a + "[[cache]]\nkey='p:{id}'":             "line 4: a family of keys belongs to one stack",
		a + "[stack.cache]\nkey='p:{id}'":         "line 5: begin each family of keys with [[stack.cache]]",
		a + "[[stack.cache]]\nmysql='db1'":        "just below its [[stack]]",
		a + "[[stack]]\nname='A'\nredis='cache2'": "line 4: an earlier [[stack]] has the same name",
		a + "[[stack]]\nredis='cache2'":           "line 4: this [[stack]] needs a name",
		a + "[[stack]]\nname='b'":                 "line 4: this [[stack]] names no server",
		a + "intervall='1s'":                      "line 4: unknown key \"intervall\"; did you mean interval?",
		"[stack.shop]\nredis='cache1'":            "line 2: begin each stack with [[stack]]",
		"[[stacks]]\nname='a'\nredis='cache1'":    "did you mean stack?",
		tooMany.String():                          "more than 200 stacks",
	} {
		_, err := load("--config", write(t, home, "c.toml", file))
		wantError(t, err, want)
	}
}
