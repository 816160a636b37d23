package config

import (
	"encoding/binary"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/spf13/pflag"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// isolate gives the test an empty home folder and none of the variables that are read.
func isolate(t testing.TB) (home string) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "CACHETRIAGE_") {
			t.Setenv(name, "")
		}
	}
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "REDISCLI_AUTH", "MYSQL_PWD"} {
		t.Setenv(name, "")
	}
	home = t.TempDir()
	t.Setenv("HOME", home)
	return home
}

func write(t testing.TB, dir, name, content string) string {
	t.Helper()
	name = filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func load(args ...string) (*Config, error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, group := range []Group{Servers, Login, Watching, Display, Alerts, Gate, Checklist} {
		flags.AddFlagSet(Flags(group))
	}
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	return Load(flags)
}

func mustLoad(t *testing.T, args ...string) *Config {
	t.Helper()
	c, err := load(args...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// wantError checks for one line that holds each text, and no secret: every secret in these tests has "hunter" in it.
func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("no error; want one with %q", texts)
		return
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("the error lacks %q: %v", text, err)
		}
	}
	if strings.Contains(err.Error(), "hunter") || strings.Contains(err.Error(), "\n") {
		t.Errorf("the error shows a secret, or is not one line: %v", err)
	}
}

// savedForms are the ways in which editors save the same text.
func savedForms(text string) map[string]string {
	wide := func(order binary.AppendByteOrder) string {
		var out []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))) {
			out = order.AppendUint16(out, unit)
		}
		return string(out)
	}
	return map[string]string{
		"clean": text, "BOM": "\ufeff" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"),
		"no last line end": strings.TrimSuffix(text, "\n"), "blank lines": "\n" + text + "\n\n",
		"UTF-16LE": wide(binary.LittleEndian), "UTF-16BE": wide(binary.BigEndian),
	}
}

func TestStoredFileOfVersion1(t *testing.T) {
	home := isolate(t)
	sample, err := os.ReadFile("testdata/config-v1.toml")
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(home, ".config", "cachetriage")
	want := &Config{
		File: filepath.Join(dir, "config.toml"), Name: "PROD",
		Redis: []string{"redis://cache1:6379/0", "cache2"}, MySQL: []string{"mysql://monitor@db1:3306/shop"},
		Access: Access{MySQL: Password{File: filepath.Join(dir, "secrets", "mysql")}},
		Probe:  "http://shop/product/1", Headers: http.Header{"Authorization": {"Bearer abc"}, "X-Site": {"商店"}},
		Interval: 2 * time.Second, ReadOnly: true,
		Thresholds: triage.Thresholds{MinHitRate: 0.9, MaxDBReads: 2000, MaxProbeP99: 250 * time.Millisecond},
		Shed:       Shed{Key: "flags:degrade", Value: "on"},
		Caches: []Cache{
			{
				Key: "product:{id}", TTL: 30 * time.Minute, Query: "SELECT id, name, price FROM products WHERE id = ?",
				Encoding: EncodingHash, IDs: "SELECT id FROM products", Null: new("__NULL__"), Bloom: "bloom:product",
			},
			{Key: "page:{id}:html", TTL: 36 * time.Hour, Encoding: EncodingJSON, URL: "http://shop/product/{id}", Null: new("")},
		},
	}
	for form, content := range savedForms(string(sample)) {
		write(t, dir, "config.toml", content)
		if got, err := load(); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v\n got %+v\nwant %+v", form, err, got, want)
		}
	}
}

// samples has a value for each setting that takes no plain word.
var samples = map[string]string{
	"probe": "http://shop/", "webhook": "https://hooks/x", "webhook-level": "blind", "header": "A: b", "mysql-ssl-mode": "required", "lang": "zh",
	"interval": "5s", "for": "1m", "max-probe-p99": "1s", "min-hit-rate": "90%", "max-db-reads": "10", "redis-max-commands": "5", "listen": ":9815", "fail-on": "warning",
}

func TestEveryFlagHasAVariableAndAKey(t *testing.T) {
	for _, s := range new(Config).settings() {
		if s.group == "" {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			home := isolate(t)
			value, ok := samples[s.name]
			if s.form == toggle {
				value = "true"
			} else if !ok {
				value = "/word"
			}
			byFlag := mustLoad(t, "--"+s.name+"="+value)
			if reflect.DeepEqual(byFlag, mustLoad(t)) {
				t.Error("the flag changes nothing")
			}
			for _, key := range []string{s.key(), s.name} {
				byKey := mustLoad(t, "--config", write(t, home, "c.toml", fmt.Sprintf("%s = %q", key, value)))
				if byKey.File = ""; !reflect.DeepEqual(byKey, byFlag) {
					t.Errorf("the key %s gives %+v, the flag %+v", key, byKey, byFlag)
				}
			}
			t.Setenv(s.variable(), value)
			if byVariable := mustLoad(t); !reflect.DeepEqual(byVariable, byFlag) {
				t.Errorf("the variable gives %+v, the flag %+v", byVariable, byFlag)
			}
		})
	}
}

func TestFlagsBeatVariablesBeatTheFile(t *testing.T) {
	home := isolate(t)
	t.Setenv("CACHETRIAGE_CONFIG", write(t, home, "c.toml", `name = "file"
theme = "file"
record = "~/file"
redis = ["f1", "f2"]
mysql = ["f1"]
redact = true
redis_password = "file"
mysql_password_file = "file"`))
	t.Setenv("CACHETRIAGE_NAME", "variable")
	t.Setenv("CACHETRIAGE_THEME", "variable")
	t.Setenv("CACHETRIAGE_REDIS", "v1")
	t.Setenv("CACHETRIAGE_MYSQL", "mysql://u:a b,c@v1 mysql://v2,mysql://v3")
	t.Setenv("CACHETRIAGE_MYSQL_PASSWORD", "variable")
	c := mustLoad(t, "--name", "flag", "--redis", "r1", "--redis", "r2", "--redact=false", "--redis-password-file", "flag")
	if c.Name != "flag" || c.Theme != "variable" || c.Record != filepath.Join(home, "file") || c.Redact {
		t.Errorf("got %+v", c)
	}
	if !slices.Equal(c.Redis, []string{"r1", "r2"}) || !slices.Equal(c.MySQL, []string{"mysql://u:a b,c@v1", "mysql://v2", "mysql://v3"}) {
		t.Errorf("a stronger list must replace a weaker one: %q, %q", c.Redis, c.MySQL)
	}
	if c.Access.Redis != (Password{File: "flag"}) || c.Access.MySQL != (Password{Text: "variable"}) {
		t.Errorf("the stronger source of a password must win: %#v", c.Access)
	}
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	isolate(t)
	for _, share := range []string{"0.9", "90%", "90", " 90 %"} {
		if got := mustLoad(t, "--min-hit-rate", share).Thresholds.MinHitRate; got != 0.9 {
			t.Errorf("%q is %v", share, got)
		}
	}
	c := mustLoad(t, "--lang", "zh_CN.UTF-8", "--listen", "9815", "--fail-on", "Incident", "--for", "1d", "--mysql-ssl-mode", "VERIFY-CA")
	if c.Lang != "zh" || c.Listen != "127.0.0.1:9815" || c.FailOn != "incident" || c.For != day || c.Access.MySQLSSLMode != "verify_ca" {
		t.Errorf("got %+v", c)
	}
}

func TestBadValuesNameTheirSource(t *testing.T) {
	isolate(t)
	for arg, want := range map[string]string{
		"--interval=5":                          "--interval must be a time with its unit",
		"--interval=1ms":                        "--interval must be at least 100ms",
		"--interval=1h":                         "--interval must be at most 1m",
		"--for=-1s":                             "--for must be at least",
		"--for=9999d2562047h":                   "--for must be at most",
		"--fail-on=fire":                        "--fail-on must be warning or incident",
		"--lang=fr":                             "--lang must be en or zh",
		"--min-hit-rate=NaN":                    "--min-hit-rate must be a share",
		"--min-hit-rate=101":                    "--min-hit-rate must be a share",
		"--max-db-reads=2,000":                  "--max-db-reads must be a plain number",
		"--probe=shop/x?token=hunter":           "--probe must be a URL",
		"--webhook=https://u:hunter%zz@h/":      "--webhook must be a URL",
		"--header=Bearer hunter":                "--header must be one line",
		"--header=A: hunter\r\nB: c":            "--header must be one line",
		"--listen=localhost":                    "--listen must be host:port",
		"--name=a\x1b[2J":                       "--name must be at most 64 printable",
		"--redis=":                              "--redis is empty",
		"--redact=maybe":                        "--redact must be true or false",
		"--config=/no/such/file":                "cannot read /no/such/file: no such file",
		"--config=" + os.TempDir():              "is a directory",
		"--config=/dev/zero":                    "larger than 1024 KB",
		"--name=" + strings.Repeat("n", 100000): "--name must be at most 64",
	} {
		_, err := load(arg)
		wantError(t, err, want)
	}
	_, err := load(slices.Repeat([]string{"--redis=a"}, maxValues+1)...)
	wantError(t, err, "--redis has more than 256 values")
	t.Setenv("CACHETRIAGE_INTERVAL", "soon")
	_, err = load()
	wantError(t, err, "CACHETRIAGE_INTERVAL must be a time")
}

func TestBadFilesNameTheLine(t *testing.T) {
	home := isolate(t)
	const family = "[[cache]]\nkey = \"p:{id}\"\n"
	for content, want := range map[string]string{
		"name = \"a\"\r\n\r\nreids = \"x\"":               `line 3: unknown key "reids"; did you mean redis?`,
		"\ufeff# note\nintervall = \"1s\"":                `line 2: unknown key "intervall"; did you mean interval?`,
		"# note\rname = 'a'\r":                            "line 1: lines end in CR alone",
		"colour = 1":                                      `line 1: unknown key "colour"; cachetriage --help`,
		"\ninterval = 5":                                  "line 2: interval must be a time with its unit",
		"name = [\"a\", \"b\"]":                           "line 1: name takes one value",
		"\nmysql_password = hunter2":                      "line 2: not valid TOML",
		"mysql_password = \"hunter\\q\"":                  "line 1: a backslash",
		"name = “PROD”":                                   "line 1: has curly quotes",
		"name = \"\xc9\xcc\"":                             "line 1: not UTF-8",
		"n\x00a\x00":                                      "is not text",
		"redis = \"a\"\nredis = \"b\"":                    "line 2: this key or table is given twice",
		"read_only = true\nread-only = false":             "line 2: read_only is given twice",
		"[redis]\nurl = \"redis://:hunter@h\"":            `line 2: unknown key "redis.url"; write redis = `,
		"later = 1\nversion = 2":                          "line 2: this release reads only version = 1",
		"shed = \"flag\"":                                 "line 1: unknown key \"shed\"; write shed = {",
		"\nshed = { value = \"1\" }":                      "line 2: shed.value needs shed.key",
		"[cache]\nkey = \"p:{id}\"":                       "line 2: begin each family of keys with [[cache]]",
		"[[caches]]\nkey = \"p:{id}\"":                    `line 1: unknown key "caches"; did you mean cache?`,
		"\n[[cache]]\nttl = \"1m\"":                       "line 2: this [[cache]] entry needs a key",
		"[[cache]]\nkey = \"p:*\"":                        "line 2: key must hold {id} once",
		"[[cache]]\nkey = \"{id}\"":                       "line 2: key must hold {id} once",
		family + "qeury = \"x\"":                          `line 3: unknown key "qeury"; did you mean query?`,
		family + "redis = \"x\"":                          "line 3: unknown key \"redis\"; move redis to the top",
		family + "ttl = 1800":                             "line 3: ttl must be a time with its unit",
		family + "encoding = \"xml\"":                     "line 3: encoding must be json, hash or string",
		family + "url = \"http://shop/p\"":                "line 3: url must hold {id}",
		family + "query = \"DELETE FROM p WHERE id = ?\"": "line 3: query must be one SELECT",
		family + "query = \"SELECT ?; DROP TABLE p\"":     "line 3: query must be one SELECT",
		family + "query = \"SELECT '?' FROM p\"":          "line 3: query must be one SELECT with one ?",
		family + "ids = \"SELECT id FROM p WHERE a = ?\"": "line 3: ids must be one SELECT",
		family + family:                                   "line 3: an earlier [[cache]] entry has the same key",
		strings.Repeat("[[cache]]\n", maxEntries+9):       "more than 5000 keys",
		"a = " + strings.Repeat("[", maxFile/2):           "line 1: not valid TOML",
	} {
		_, err := load("--config", write(t, home, "c.toml", content))
		wantError(t, err, "c.toml", want)
	}
}

func TestOtherWaysToWriteTheSameTOML(t *testing.T) {
	home := isolate(t)
	c := mustLoad(t, "--config", write(t, home, "c.toml", `Redis = 'a'
headers = ["A: b"]
cache = [{ key = "p:{id}", query = """
  SELECT a, ';?' -- why?
  FROM p WHERE id = ?;
""" }, { key = "q:{id}" }]
[shed]
key = "flag"
value = 2`))
	if len(c.Redis) != 1 || c.Headers.Get("A") != "b" || c.Shed != (Shed{"flag", "2"}) || len(c.Caches) != 2 || !strings.HasSuffix(c.Caches[0].Query, "id = ?") {
		t.Errorf("got %+v", c)
	}
}

func FuzzConfigFile(f *testing.F) {
	sample, _ := os.ReadFile("testdata/config-v1.toml")
	for _, seed := range []string{string(sample), "cache = [{}, [1], {key = {a = []}}]", "[a.b]\nc.d = 1979-05-27", "[[cache]]\n[[cache.key]]", "stack = [{cache = [{}]}]\n[[stack.stack]]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		c, top := new(Config), &section{found: map[string]given{}}
		_, err := parseFile(content, top)
		if err == nil {
			err = top.describeApplication(c)
		}
		if err != nil {
			var line int
			if _, scan := fmt.Sscanf(strings.TrimPrefix(err.Error(), " line "), "%d:", &line); scan != nil || line < 1 || line > strings.Count(content, "\n")+1 {
				t.Errorf("the error names no line of the file: %v", err)
			}
		}
		for _, family := range c.Caches {
			if strings.Count(family.Key, placeholder) != 1 {
				t.Errorf("accepted the key %q", family.Key)
			}
		}
	})
}

func TestFamilies(t *testing.T) {
	c := &Config{Caches: []Cache{{Key: "product:{id}", URL: "http://shop/p/{id}"}, {Key: "a[1]/{id}/html"}}}
	for key, want := range map[string]string{"product:7": "7", "product:7:lock": "", "product:": "", "a[1]/x/html": "x", "a[1]/x/y/html": "", "user:7": ""} {
		if _, id, ok := c.CacheOf(key); id != want || ok != (want != "") {
			t.Errorf("the id in %q is %q, want %q", key, id, want)
		}
	}
	if got := c.Caches[0].URLFor("../a b?&"); got != "http://shop/p/..%2Fa%20b%3F%26" {
		t.Errorf("URLFor gave %s", got)
	}
	if got := c.Caches[1].Glob(); got != `a\[1\]/*/html` {
		t.Errorf("Glob gave %s", got)
	}
	if _, ok := c.CacheNamed("product:*"); !ok {
		t.Error("product:* names no family")
	}
}
