// Package play plays faults and harmless disturbances on real servers while the real monitor watches,
// and notes what really happened.
package play

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/tools/accuracy/forum"
	"github.com/cachetriage/cachetriage/tools/lab"
)

// DB names an SQL server.
type DB string

// The servers. As they ship, performance_schema is on in MySQL and off in MariaDB.
const (
	MySQL   DB = "mysql"
	MariaDB DB = "mariadb"
	// MariaDBWithDigests has performance_schema on.
	MariaDBWithDigests DB = "mariadb-ps"
)

const (
	forumDatabase = "forum"
	// maxConnections leaves room for a pool of 100 beside the back office and a pile-up.
	maxConnections = 300

	// The back office's tables.
	orders, customers, coupons = 10_000, 2500, 200
)

// Lane plays runs one after another. Each gets a Redis of its own, but the SQL servers are kept.
type Lane struct {
	// Depot may be shared among lanes.
	Depot   *Depot
	servers map[serverID]*sqlServer
}

// Close stops the lane's servers.
func (l *Lane) Close() {
	for _, server := range l.servers {
		server.Stop()
	}
	l.servers = nil
}

type serverID struct {
	db         DB
	replicated bool
}

type sqlServer struct {
	*testbed.MySQL
	// replica is nil for most.
	replica *testbed.MySQL
	// The accounts of the application, of everything else that uses the server, and of the tool.
	app, office, watcher testbed.User
	forum                *sql.DB
	// installed has the applications' databases that are there.
	installed map[string]bool
}

func (l *Lane) server(ctx context.Context, id serverID) (*sqlServer, error) {
	if s, ok := l.servers[id]; ok {
		return s, s.reset(ctx)
	}
	options := testbed.MySQLOptions{Flavor: testbed.FlavorMariaDB, CacheDataDir: true}
	switch id.db {
	case MySQL:
		options.Flavor = testbed.FlavorMySQL
	case MariaDBWithDigests:
		options.Args = []string{"--performance-schema=ON"}
	}
	if id.replicated {
		options.Args = append(options.Args, "--log-bin=binlog", "--server-id=2")
	}
	m, err := testbed.StartMySQL(ctx, options)
	if err != nil {
		return nil, err
	}
	s := &sqlServer{MySQL: m, installed: map[string]bool{}}
	if id.replicated {
		err = s.startReplica(ctx)
	}
	if err == nil {
		err = s.install(ctx)
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	if l.servers == nil {
		l.servers = map[serverID]*sqlServer{}
	}
	l.servers[id] = s
	return s, s.reset(ctx)
}

func (s *sqlServer) install(ctx context.Context) (err error) {
	if s.app, err = s.CreateUser(ctx, "app", "ALL ON forum.*", "ALL ON shop.*", "ALL ON catalogue.*", "ALL ON wiki.*"); err != nil {
		return err
	}
	if s.office, err = s.CreateUser(ctx, "office", "ALL ON office.*", "SELECT ON *.*"); err != nil {
		return err
	}
	if s.watcher, err = s.CreateUser(ctx, "watcher", testbed.WatchGrant); err != nil {
		return err
	}
	if s.forum, err = s.Open(s.Root, forumDatabase); err != nil {
		return err
	}
	var placed, issued []string
	for n := 1; n <= orders; n++ {
		placed = append(placed, fmt.Sprintf("(%d,%d,%d)", n, n%customers, n%977))
		if n <= coupons {
			issued = append(issued, fmt.Sprintf("('%s',10)", coupon(n)))
		}
	}
	_, err = s.Admin.ExecContext(ctx, `CREATE DATABASE office;
		CREATE TABLE office.orders (id INT PRIMARY KEY, customer INT NOT NULL, total INT NOT NULL, KEY (customer));
		CREATE TABLE office.coupons (code VARCHAR(12) PRIMARY KEY, rebate INT NOT NULL);
		CREATE TABLE office.stock (item INT PRIMARY KEY, sold INT NOT NULL);
		CREATE TABLE office.audit_log (actor INT NOT NULL);
		CREATE VIEW office.sales_report AS SELECT item, sold, SLEEP(4) AS trend FROM office.stock;
		CREATE ALGORITHM = MERGE VIEW office.deliveries AS SELECT id, SLEEP(0.1 + id % 10 / 50) AS status FROM office.orders;
		INSERT INTO office.stock VALUES (1, 0);
		INSERT INTO office.orders VALUES `+strings.Join(placed, ",")+`;
		INSERT INTO office.coupons VALUES `+strings.Join(issued, ","))
	return err
}

// need installs an application's database, unless an earlier run has.
func (s *sqlServer) need(ctx context.Context, db lab.Database) error {
	if s.installed[db.Name] {
		return nil
	}
	if err := s.renew(ctx, db.Name); err != nil {
		return err
	}
	err := db.Install(ctx, s.Admin, s.settings())
	s.installed[db.Name] = err == nil
	if err != nil {
		return err
	}
	return s.awaitReplica(ctx)
}

func (s *sqlServer) forumTables() lab.Database {
	return lab.Database{Name: forumDatabase, Install: func(ctx context.Context, _ *sql.DB, _ lab.Settings) error { return forum.Install(ctx, s.forum) }}
}

// settings are those of a framework that connects straight to the server.
func (s *sqlServer) settings() lab.Settings {
	return lab.Settings{DBPort: s.Port, User: s.app.Name, Password: s.app.Password}
}

func coupon(n int) string { return fmt.Sprintf("SAVE%04d", n) }

// Stop ends the server.
func (s *sqlServer) Stop() {
	s.MySQL.Stop()
	if s.replica != nil {
		s.replica.Stop()
	}
	if s.forum != nil {
		_ = s.forum.Close()
	}
}

// reset undoes whatever the last run left behind.
func (s *sqlServer) reset(ctx context.Context) error {
	_, err := s.Admin.ExecContext(ctx, fmt.Sprintf("SET GLOBAL max_connections = %d", maxConnections))
	return errors.Join(err, s.kill(ctx, "CONNECTION", "USER IN ('app', 'office', 'watcher')"))
}

// renew leaves an empty database of the name.
func (s *sqlServer) renew(ctx context.Context, name string) error {
	if err := s.DropDatabase(ctx, name); err != nil {
		return err
	}
	return s.CreateDatabase(ctx, name)
}

// threads returns the ids of the connections that meet a condition on the process list.
func (s *sqlServer) threads(ctx context.Context, condition string) ([]int64, error) {
	return column[int64](ctx, s.Admin, "SELECT ID FROM information_schema.PROCESSLIST WHERE "+condition)
}

// column returns the values of a query's one column.
func column[T any](ctx context.Context, db *sql.DB, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var values []T
	for rows.Next() {
		var value T
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

// kill ends the QUERY or the CONNECTION of the threads that meet the condition.
func (s *sqlServer) kill(ctx context.Context, what, condition string) error {
	ids, err := s.threads(ctx, condition)
	for _, id := range ids {
		_, _ = s.Admin.ExecContext(ctx, "KILL "+what+" ?", id) // It may have ended since.
	}
	return err
}
