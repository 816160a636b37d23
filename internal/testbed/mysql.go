package testbed

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// MySQLOptions says how to start an SQL server. The zero value gives the first one found, set up as it
// ships: performance_schema is on in MySQL and off in MariaDB.
type MySQLOptions struct {
	Flavor Flavor
	// Program is the server to run, whatever Flavor says. Empty means FindMySQL.
	Program string
	// Args are further settings, such as "--max-connections=20" or "--performance-schema=ON".
	Args []string
	// TLS, if set, has the server offer TLS with these certificates.
	TLS *Certs
	// CacheDataDir keeps a freshly initialised data folder in the user's cache folder and starts from a copy,
	// which saves seconds. Without it nothing is left behind.
	CacheDataDir bool
}

// WatchGrant is all that watching asks for, in the form that CreateUser takes.
const WatchGrant = "PROCESS, SELECT ON *.*"

// User is an account on an SQL server.
type User struct {
	Name, Password string
}

// MySQL is a throwaway MySQL or MariaDB.
type MySQL struct {
	*sandbox
	// Addr is host:port; Port is the same port as a number.
	Addr string
	Port int
	// Socket is the path of the Unix socket, on which root needs no password.
	Socket string
	Flavor Flavor
	// Version is the server's own number, such as "8.4.2".
	Version string
	// Admin is a pool of root connections, with no database chosen. A call may hold several statements.
	Admin *sql.DB
	// Root is an account with every privilege, for use over TCP.
	Root User

	opts MySQLOptions
}

// StartMySQL starts an SQL server and returns when it answers. The context bounds only the start.
func StartMySQL(ctx context.Context, opts MySQLOptions) (*MySQL, error) {
	var err error
	if opts.Program == "" {
		opts.Program, err = FindMySQL(opts.Flavor)
		if err != nil {
			return nil, err
		}
	}
	version, err := sqlVersion(opts.Program)
	if err != nil {
		return nil, err
	}
	m := &MySQL{opts: opts, Flavor: flavorOf(version), Version: version[:strings.IndexAny(version+" ", " -")]}
	m.sandbox, err = newSandbox("mysql")
	if err != nil {
		return nil, err
	}
	m.Socket = m.path("s")
	if err := m.start(ctx); err != nil {
		m.Stop()
		return nil, err
	}
	return m, nil
}

func (m *MySQL) start(ctx context.Context) error {
	cfg := mysql.NewConfig()
	cfg.User, cfg.Net, cfg.Addr = "root", "unix", m.Socket
	cfg.MultiStatements, cfg.InterpolateParams, cfg.Logger = true, true, &mysql.NopLogger{}
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return err
	}
	m.Admin = sql.OpenDB(connector)

	if err := m.makeDataDir(ctx); err != nil {
		return err
	}
	if err := onFreePort(func(port int) error {
		m.Port, m.Addr = port, loopback(port)
		return m.Restart(ctx)
	}); err != nil {
		return err
	}
	// MariaDB's installer lets root in over TCP without a password, which would let in every user of this machine.
	if _, err := m.Admin.ExecContext(ctx, "DROP USER IF EXISTS 'root'@'127.0.0.1', 'root'@'::1'"); err != nil {
		return err
	}
	m.Root, err = m.CreateUser(ctx, "admin")
	if err != nil {
		return err
	}
	_, err = m.Admin.ExecContext(ctx, "GRANT ALL ON *.* TO 'admin'@'%' WITH GRANT OPTION")
	return err
}

// Restart kills the server if it runs, and starts it again on the same port with the same data.
func (m *MySQL) Restart(ctx context.Context) error {
	args := append(m.storageArgs(), "--socket="+m.Socket, "--pid-file="+m.path("pid"), "--bind-address=127.0.0.1",
		"--port="+strconv.Itoa(m.Port), "--skip-name-resolve",
		// Written at each commit and never synced: fast, and a killed server loses nothing.
		"--innodb-flush-log-at-trx-commit=2", "--innodb-buffer-pool-load-at-startup=OFF")
	if m.Flavor == FlavorMariaDB {
		args = append(args, "--character-set-server=utf8mb4", "--collation-server=utf8mb4_general_ci") // as Debian sets them
	} else {
		args = append(args, "--loose-mysqlx=OFF", "--skip-log-bin", "--secure-file-priv=NULL")
	}
	if c := m.opts.TLS; c != nil {
		args = append(args, "--ssl-ca="+c.CA, "--ssl-cert="+c.ServerCert, "--ssl-key="+c.ServerKey)
	}
	if err := m.serve(ctx, m.opts.Program, append(args, m.opts.Args...), "ready for connections"); err != nil {
		return err
	}
	return waitFor(ctx, "the SQL server to answer", func() (bool, error) {
		if c := m.current(); c.exited() {
			return false, m.failure(m.opts.Program, c.err)
		}
		return m.Admin.PingContext(ctx) == nil, nil
	})
}

// storageArgs are the settings that the installer and the server must agree on.
func (m *MySQL) storageArgs() []string {
	// Asynchronous I/O draws on a small machine-wide allowance, which a few servers at once use up.
	args := []string{"--no-defaults", "--datadir=" + m.path("data"), "--innodb-doublewrite=0", "--loose-innodb-use-native-aio=0"}
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	old := m.Flavor == FlavorMySQL && strings.HasPrefix(m.Version, "5.")
	if old {
		// conda-forge's 5.7 does not find its own messages, and would then log and answer with empty ones.
		base := filepath.Dir(filepath.Dir(m.opts.Program))
		args = append(args, "--basedir="+base, "--lc-messages-dir="+filepath.Join(base, "share", "mysql"))
	}
	if old || m.Flavor == FlavorMariaDB {
		return append(args, "--innodb-log-file-size=8M")
	}
	return append(args, "--loose-innodb-redo-log-capacity=16M", "--innodb-flush-method=nosync")
}

// Stop ends the server for good and removes its files. It may be called more than once.
func (m *MySQL) Stop() {
	m.sandbox.Stop()
	if m.Admin != nil {
		_ = m.Admin.Close()
	}
}

// CreateDatabase makes an empty database.
func (m *MySQL) CreateDatabase(ctx context.Context, name string) error {
	_, err := m.Admin.ExecContext(ctx, "CREATE DATABASE "+quoteName(name))
	return err
}

// DropDatabase removes a database, if it exists.
func (m *MySQL) DropDatabase(ctx context.Context, name string) error {
	_, err := m.Admin.ExecContext(ctx, "DROP DATABASE IF EXISTS "+quoteName(name))
	return err
}

// CreateUser makes an account with a random password, replacing any of that name. Each grant is
// what stands between GRANT and TO, such as "PROCESS, SELECT ON *.*".
func (m *MySQL) CreateUser(ctx context.Context, name string, grants ...string) (User, error) {
	u := User{Name: name, Password: rand.Text()}
	if _, err := m.Admin.ExecContext(ctx, "DROP USER IF EXISTS ?@'%'; CREATE USER ?@'%' IDENTIFIED BY ?", name, name, u.Password); err != nil {
		return User{}, fmt.Errorf("create user %s: %w", name, err)
	}
	for _, grant := range grants {
		if _, err := m.Admin.ExecContext(ctx, "GRANT "+grant+" TO ?@'%'", name); err != nil {
			return User{}, fmt.Errorf("grant %s: %w", grant, err)
		}
	}
	return u, nil
}

// URL returns the address of a database as --mysql takes it.
func (m *MySQL) URL(u User, database string) string {
	return (&url.URL{Scheme: "mysql", User: url.UserPassword(u.Name, u.Password), Host: m.Addr, Path: "/" + database}).String()
}

// Config returns the driver's settings for a database, with its logging off.
func (m *MySQL) Config(u User, database string) *mysql.Config {
	cfg := mysql.NewConfig()
	cfg.User, cfg.Passwd = u.Name, u.Password
	cfg.Net, cfg.Addr = "tcp", m.Addr
	cfg.DBName = database
	cfg.Logger = &mysql.NopLogger{}
	return cfg
}

// DSN returns the address of a database as the driver takes it.
func (m *MySQL) DSN(u User, database string) string { return m.Config(u, database).FormatDSN() }

// Open returns a pool of connections to a database, which the caller closes.
func (m *MySQL) Open(u User, database string) (*sql.DB, error) {
	connector, err := mysql.NewConnector(m.Config(u, database))
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

func quoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
