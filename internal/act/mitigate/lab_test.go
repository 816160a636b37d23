package mitigate

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
	"github.com/cachetriage/cachetriage/internal/testbed/manual"
)

func TestMain(m *testing.M) { bedtest.Main(m) }

const (
	products     = 100
	productQuery = "SELECT id, name, price FROM products WHERE id = ?"
	marker       = "__NULL__"
	filterKey    = "bloom:product"
	buildingKey  = "{bloom:product}:new"
	flagKey      = "flags:degrade"
)

var english text.Printer

// lab is a Redis and a database of products, and a curer with exactly the documented grants.
type lab struct {
	*Curer
	*cure.Env
	t      testing.TB
	ctx    context.Context
	server *testbed.Redis // nil in a lab of other Redis servers
	redis  redis.UniversalClient
	db     *bedtest.Database
	tap    *tap
	// account is the application's, made on first use.
	account testbed.User

	mu     sync.Mutex
	events []triage.Event
}

func newLab(t *testing.T, redisArgs ...string) *lab {
	t.Helper()
	t.Parallel()
	return labOn(t, bedtest.Shared(t, testbed.AnyFlavor), redisArgs...)
}

func labOn(t testing.TB, db *bedtest.Database, redisArgs ...string) *lab {
	t.Helper()
	server := bedtest.Redis(t, redisArgs...)
	client := bedtest.Client(t, server)
	grant(t, client)
	tap := newTap(t, server.Addr)
	l := labWith(t, db, client, "redis://cachetriage:PASSWORD@"+tap.Addr().String())
	l.server, l.tap = server, tap
	return l
}

// eachFlavor runs a test in a lab on MySQL and in one on MariaDB.
func eachFlavor(t *testing.T, test func(t *testing.T, l *lab)) {
	t.Parallel()
	bedtest.EachFlavor(t, func(t *testing.T, db *bedtest.Database) { test(t, labOn(t, db)) })
}

func labWith(t testing.TB, db *bedtest.Database, client redis.UniversalClient, urls ...string) *lab {
	t.Helper()
	l := &lab{t: t, ctx: t.Context(), redis: client, db: db}
	db.Exec(t, "CREATE TABLE products (id BIGINT PRIMARY KEY, name VARCHAR(80) NOT NULL, price INT NOT NULL)")
	l.insert(1, products)
	var grants []string
	for _, m := range regexp.MustCompile(`(?m)^GRANT (.*) TO `).FindAllStringSubmatch(manual.Block(t, "grant-cure"), -1) {
		g := strings.Replace(m[1], "shop.", db.Name+".", 1)
		if db.Server.Flavor == testbed.FlavorMariaDB {
			g = strings.Replace(g, "CONNECTION_ADMIN", "CONNECTION ADMIN", 1)
		}
		if l.mysql57() {
			g = strings.Replace(g, "CONNECTION_ADMIN", "SUPER", 1)
		}
		grants = append(grants, g)
	}
	var targets config.Targets
	for _, url := range urls {
		targets.Redis = append(targets.Redis, get(conn.ParseRedis(url))(t))
	}
	targets.MySQL = []*conn.MySQL{get(conn.ParseMySQL(db.URLAs(db.User(t, grants...))))(t)}
	t.Cleanup(targets.Close)
	l.operate(&config.Config{
		StateDir: t.TempDir(), Shed: config.Shed{Key: flagKey, Value: "1"},
		Caches: []config.Cache{{
			Key: "product:{id}", TTL: 30 * time.Minute, Query: productQuery, Encoding: config.EncodingJSON,
			IDs: "SELECT id FROM products", Null: new(marker), Bloom: filterKey,
		}},
	}, targets)
	return l
}

func (l *lab) mysql57() (is bool) {
	get(0, l.db.DB.QueryRow("SELECT VERSION() LIKE '5.%'").Scan(&is))(l.t)
	return is
}

// operate gives the lab a new curer.
func (l *lab) operate(cfg *config.Config, targets config.Targets) {
	c := New(cfg, targets, func(e triage.Event) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.events = append(l.events, e)
	})
	c.env.Patience = bedtest.Patience // The machine may be slow; the test of lateness sets its own.
	l.t.Cleanup(c.Close)
	l.Curer, l.Env = c, c.env
}

// colleague is another operator of the same servers, on the same machine.
func (l *lab) colleague() *lab {
	other := &lab{t: l.t, ctx: l.ctx, redis: l.redis, db: l.db}
	other.operate(l.Config, l.Targets)
	return other
}

// asRoot lets the cures read any table.
func (l *lab) asRoot() { l.Targets.MySQL[0] = get(conn.ParseMySQL(l.db.URL()))(l.t) }

func (l *lab) eventKinds() []triage.EventKind {
	l.mu.Lock()
	defer l.mu.Unlock()
	var kinds []triage.EventKind
	for _, e := range l.events {
		kinds = append(kinds, e.Kind)
	}
	return kinds
}

// grant creates the documented user.
func grant(t testing.TB, client *redis.Client, more ...string) {
	t.Helper()
	do(t, client, manual.Block(t, "acl-cure")+" "+strings.Join(more, " "))
}

func do(t testing.TB, client redis.UniversalClient, command string) {
	t.Helper()
	var args []any
	for word := range strings.FieldsSeq(command) {
		args = append(args, word)
	}
	if err := client.Do(context.Background(), args...).Err(); err != nil {
		t.Errorf("%s: %v", command, err)
	}
}

func (l *lab) do(command string) {
	l.t.Helper()
	do(l.t, l.redis, command)
}

// exec may be called from a tap's goroutine.
func (l *lab) exec(statement string, args ...any) {
	if _, err := l.db.DB.Exec(statement, args...); err != nil {
		l.t.Errorf("%s: %v", statement, err)
	}
}

func get[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func same[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func key(id int) string { return fmt.Sprint("product:", id) }

func keysOf(from, to int) []string {
	var keys []string
	for id := from; id <= to; id++ {
		keys = append(keys, key(id))
	}
	return keys
}

func row(id, price int) string {
	return fmt.Sprintf(`{"id":%d,"name":"Lamp %[1]d","price":%d}`, id, price)
}

func (l *lab) insert(from, to int) {
	for ; from <= to; from += 10_000 {
		var rows []string
		for id := from; id <= min(to, from+9999); id++ {
			rows = append(rows, fmt.Sprintf("(%d,'Lamp %[1]d',100)", id))
		}
		l.exec("INSERT INTO products VALUES " + strings.Join(rows, ","))
	}
}

// cache fills keys as the application would.
func (l *lab) cache(from, to int, ttl time.Duration) {
	l.t.Helper()
	get(l.redis.Pipelined(l.ctx, func(p redis.Pipeliner) error {
		for id := from; id <= to; id++ {
			p.Set(l.ctx, key(id), row(id, 100), ttl)
		}
		return nil
	}))(l.t)
}

func (l *lab) value(key string) string { return l.redis.Get(l.ctx, key).Val() }

func (l *lab) lives(key string, least, most time.Duration) {
	l.t.Helper()
	if ttl := l.redis.PTTL(l.ctx, key).Val(); ttl < least || ttl > most {
		l.t.Errorf("%q has a TTL of %v, want %v to %v", key, ttl, least, most)
	}
}

func (l *lab) absent(key string) { l.t.Helper(); l.lives(key, -2, -2) }

// plan takes the fields' names and values in turn.
func (l *lab) plan(action triage.Action, fields ...string) triage.Plan {
	l.t.Helper()
	return l.planFor(nil, action, fields...)
}

func (l *lab) planFor(f *triage.Finding, action triage.Action, fields ...string) triage.Plan {
	l.t.Helper()
	request := triage.Request{Action: action, Finding: f}
	for pair := range slices.Chunk(fields, 2) {
		request.Fields = append(request.Fields, triage.Field{Name: pair[0], Value: pair[1]})
	}
	plan := get(l.Plan(l.ctx, request))(l.t)
	l.printable(sheet(plan))
	for _, field := range plan.Fields {
		if !slices.ContainsFunc(Options(action), func(o cure.Option) bool { return o.Name == field.Name }) {
			l.t.Errorf("the field %s of %s has no flag", field.Name, action)
		}
	}
	return plan
}

var unfilled = regexp.MustCompile(`cure\.[a-z]|\{\d`)

// printable checks that every sentence is defined and filled in, and shows no cached value.
func (l *lab) printable(said string) {
	l.t.Helper()
	if unfilled.MatchString(said) || strings.Contains(said, "Lamp") || strings.Contains(said, "PASSWORD") {
		l.t.Errorf("unfit to print: %s", said)
	}
}

func sheet(p triage.Plan) string {
	var lines []string
	for _, m := range slices.Concat([]triage.Msg{p.Title, p.Server, p.WayBack, p.Blocked}, p.Steps, p.Commands, p.Risks) {
		lines = append(lines, english.Msg(m))
	}
	return strings.Join(lines, "\n")
}

func field(p triage.Plan, name string) string {
	for _, f := range p.Fields {
		if f.Name == name {
			return f.Value
		}
	}
	return "(no such field)"
}

func (l *lab) holds(said string, words ...string) {
	l.t.Helper()
	for _, word := range words {
		if !strings.Contains(said, word) {
			l.t.Errorf("%q is not in: %s", word, said)
		}
	}
}

func (l *lab) blocked(p triage.Plan, words ...string) {
	l.t.Helper()
	if p.Blocked.Empty() || l.Apply(p.ID) == nil {
		l.t.Fatalf("this plan should be blocked: %s", sheet(p))
	}
	l.holds(english.Msg(p.Blocked), words...)
}

func (l *lab) start(p triage.Plan) {
	l.t.Helper()
	if err := l.Apply(p.ID); err != nil {
		l.t.Fatalf("%v: %s", err, sheet(p))
	}
}

func (l *lab) runOf(p triage.Plan) triage.Run {
	runs := l.Runs()
	return runs[slices.IndexFunc(runs, func(r triage.Run) bool { return r.ID == p.ID })]
}

// ends waits for a run's outcome, and checks its words.
func (l *lab) ends(p triage.Plan, want triage.Outcome, words ...string) {
	l.t.Helper()
	var r triage.Run
	bedtest.Eventually(l.t, "the end of "+string(p.Action), func() bool {
		r = l.runOf(p)
		return r.Outcome != triage.Applying && r.Outcome != triage.Measuring
	})
	said := english.Msg(r.Text)
	if l.printable(said); want != "" && r.Outcome != want {
		l.t.Fatalf("%s should end as %s: %s", p.Action, want, said)
	}
	l.holds(said, words...)
}

// applied is the outcome of a cure that nothing measures.
const applied = triage.CannotTell

func (l *lab) apply(p triage.Plan, want triage.Outcome, words ...string) {
	l.t.Helper()
	l.start(p)
	l.ends(p, want, words...)
}

func (l *lab) says(p triage.Plan, words string) {
	l.t.Helper()
	bedtest.Eventually(l.t, words, func() bool { return strings.Contains(english.Msg(l.runOf(p).Text), words) })
}

// meanwhile repeats the application's work until stop is called.
func (l *lab) meanwhile(work func()) (stop func()) {
	ctx, cancel := context.WithCancel(l.ctx)
	var wg sync.WaitGroup
	wg.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			work()
		}
	})
	stop = func() {
		cancel()
		bedtest.Await(l.t, "the background work to stop", wg.Wait)
	}
	l.t.Cleanup(stop)
	return stop
}

// editing changes prices the cache-aside way: the row first, then the key.
func (l *lab) editing(from, to int) (stop func()) {
	return l.meanwhile(func() {
		id := from + rand.IntN(to-from+1)
		l.exec("UPDATE products SET price = price + 1 WHERE id = ?", id)
		l.redis.Del(context.Background(), key(id))
	})
}

// noneStale checks each cached product against its row, and returns how many there are.
func (l *lab) noneStale() (cached int) {
	l.t.Helper()
	rows := get(l.db.DB.Query("SELECT id, price FROM products"))(l.t)
	defer rows.Close()
	for rows.Next() {
		var id, price int
		get(0, rows.Scan(&id, &price))(l.t)
		if v := l.value(key(id)); v != "" {
			same(l.t, key(id), v, row(id, price))
			cached++
		}
	}
	return get(cached, rows.Err())(l.t)
}

// The lines by which a tap knows each script.
const (
	placing   = "store(3, ARGV[2])"
	keeping   = "left > tonumber(ARGV[3])"
	replacing = "store(4, ARGV[3])"
	extending = "return UNCHANGED"
	claiming  = "'NX'"
	uploading = "theirs:find"
	readying  = "'ITEMS', '__cachetriage:built"
	swapping  = "'RENAME'"
)

// tap passes the curer's traffic on to Redis, and lets the application act at the worst moment: just before a script arrives.
type tap struct {
	net.Listener
	mu   sync.Mutex
	sign string
	act  func()
	// What passes either way has from replaced by to, which is as long.
	from, to []byte
}

func (p *tap) rewrite(from, to string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.from, p.to = []byte(from), []byte(to)
}

// rewriter writes what passes the tap.
type rewriter struct {
	*tap
	to io.Writer
}

func (w rewriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	data = bytes.ReplaceAll(data, w.from, w.tap.to)
	w.mu.Unlock()
	return w.to.Write(data)
}

func newTap(t testing.TB, server string) *tap {
	p := &tap{Listener: get(net.Listen("tcp", "127.0.0.1:0"))(t)}
	t.Cleanup(func() { _ = p.Close() })
	go func() {
		for {
			client, err := p.Accept()
			if err != nil {
				return
			}
			go p.serve(client, server)
		}
	}()
	return p
}

func (p *tap) before(sign string, act func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sign, p.act = sign, act
}

func (p *tap) serve(client net.Conn, addr string) {
	defer client.Close()
	server, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(rewriter{p, client}, server)
		_ = client.Close()
	}()
	for buf := make([]byte, 1<<16); ; {
		n, err := client.Read(buf)
		p.mu.Lock()
		act := p.act
		if act != nil && bytes.Contains(buf[:n], []byte(p.sign)) {
			p.act = nil
		} else {
			act = func() {}
		}
		p.mu.Unlock()
		act()
		if _, failed := (rewriter{p, server}).Write(buf[:n]); err != nil || failed != nil {
			return
		}
	}
}
