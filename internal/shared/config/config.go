// Package config gathers the settings from flags, CACHETRIAGE_* variables and
// the TOML file, in that order of strength, and turns them into targets.
package config

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Config is every setting. Each field's flag, variable and key is in settings.go.
type Config struct {
	File string // the config file that was read, if any
	Name string // shown in the header and in every plan; "" if none was given, which StackName makes up for
	// Listed is set for a [[stack]] entry.
	Listed bool

	// Stacks is set only if there are several. This Config then has no server, and holds what the whole process shares.
	Stacks []*Config

	// Redis and MySQL are addresses as typed. They may hold passwords: show the targets instead.
	Redis, MySQL []string
	Access       Access
	env          envFiles

	Probe     string
	Headers   http.Header // sent with the probe, and with each request to the application
	AccessLog string      // of the web server
	Interval  time.Duration
	// RedisMaxCommands is how many commands a second watching may send to each Redis node; 0 is no bound.
	RedisMaxCommands int
	SampleCommands   bool

	Record    string
	NoHistory bool
	StateDir  string // holds the history and the journal of cures
	ReadOnly  bool
	Redact    bool
	Theme     string // "" to choose by the terminal
	Lang      string // "en" or "zh"; "" to choose by the locale

	SocketDir   string // of the sockets that users share; "" for the service's
	SocketGroup string // whose members may attach; "" for the owner alone

	Thresholds triage.Thresholds

	// These belong to watch.
	JSON    bool
	For     time.Duration
	FailOn  string // "", "warning" or "incident"
	Listen  string
	Webhook Webhook

	Waive []string // checks of the audit

	Shed   Shed
	Caches []Cache
}

// Access is how to log in, where the addresses do not say.
type Access struct {
	RedisTLS, MySQLTLS              conn.TLSFiles
	Redis, Sentinel, MySQL          Password
	MySQLDefaultsFile, MySQLSSLMode string
	AskPassword                     bool
	// OwnLoginOnly is set for a [[stack]]: nothing says which server ~/.my.cnf, MYSQL_PWD and REDISCLI_AUTH are meant for.
	OwnLoginOnly bool
	// envFile names the files that gave the address, if any did.
	envFile string
}

// Password is a secret given directly, or the file that holds it.
type Password struct{ Text, File string }

// String keeps the secret out of any formatted Config.
func (Password) String() string { return "***" }

// Shed is the flag that makes the application degrade. An empty Key means that there is none.
type Shed struct{ Key, Value string }

// HasServer reports whether the user named any server.
func (c *Config) HasServer() bool {
	return len(c.Redis) > 0 || len(c.MySQL) > 0 || len(c.env.names) > 0 || c.Access.MySQLDefaultsFile != ""
}

// HistoryDir is the folder of the history of these servers under this name.
func (c *Config) HistoryDir(t Targets) (string, error) { return c.stateDir("history", t) }

// JournalDir is the folder of the journal of cures applied to these servers under this name.
func (c *Config) JournalDir(t Targets) (string, error) { return c.stateDir("journal", t) }

// StateRoot is the folder under which every history and journal lies. It is not created.
func (c *Config) StateRoot() (string, error) {
	if c.StateDir != "" {
		return c.StateDir, nil
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "cachetriage"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", errors.New("there is no home folder to keep the history and the journal in; pass --state-dir")
	}
	return filepath.Join(home, ".local", "state", "cachetriage"), nil
}

// stateDir counts the name in, since tunnels to different sites all read 127.0.0.1.
func (c *Config) stateDir(kind string, t Targets) (string, error) {
	root, err := c.StateRoot()
	if err != nil {
		return "", err
	}
	var servers []string
	for _, r := range t.Redis {
		servers = append(servers, "redis "+r.String())
	}
	for _, m := range t.MySQL {
		servers = append(servers, "mysql "+m.Addr())
	}
	slices.Sort(servers)
	id := xxhash.Sum64String(c.Name + "\n" + strings.Join(servers, "\n"))
	return filepath.Join(root, kind, fmt.Sprintf("%016x", id)), nil
}
