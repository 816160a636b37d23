package demo

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/cachetriage/cachetriage/internal/act/recipes"
)

const (
	// redisTimeout is longer than production would choose, so that a busy laptop does not look like an outage.
	redisTimeout   = time.Second
	requestTimeout = 5 * time.Second
	// A pool up to this size keeps its connections, as HikariCP does; a larger one gives back idle ones.
	fixedPool = 20
)

// Shop is a running shop.
type Shop struct {
	// URL is its address, such as "http://127.0.0.1:8080". Products are at /product/{id}.
	URL string

	opts Options
	// The application's own clients, and those with long timeouts, through which scenarios act on it.
	cache, adminRedis redis.UniversalClient
	db, adminDB       *sql.DB
	statement         *sql.Stmt // nil unless Options.Prepared
	server            *http.Server

	read     recipes.Load
	hot      hotProduct
	degraded atomic.Bool
	rate     atomic.Int64
	// stocking keeps an edit from falling between restock's read of a row and its write of the key.
	stocking sync.RWMutex

	requests, dbReads, notFound, fallbacks, failures atomic.Int64

	life *workers

	mu      sync.Mutex
	playing map[Scenario]*workers
}

// Stats count what the shop has done since it opened.
type Stats struct {
	Requests int64
	DBReads  int64 // of products
	// Requests that did not get their product.
	NotFound, Fallbacks, Failures int64
}

// Open creates the tables, fills the cache and starts serving. The context bounds only that.
func Open(ctx context.Context, opts Options) (*Shop, error) {
	opts, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	s := &Shop{opts: opts, life: newWorkers(), playing: map[Scenario]*workers{}}
	if err := s.connect(); err != nil {
		return nil, err
	}
	if err := s.open(ctx); err != nil {
		s.Close()
		return nil, fmt.Errorf("open the sample shop: %w", err)
	}
	return s, nil
}

func (s *Shop) connect() error {
	cfg := s.opts.MySQL.Clone()
	cfg.InterpolateParams, cfg.Logger = true, &mysql.NopLogger{}
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return err
	}
	s.db, s.adminDB = sql.OpenDB(connector), sql.OpenDB(connector)
	s.db.SetMaxOpenConns(s.opts.Pool)
	s.db.SetMaxIdleConns(s.opts.Pool)
	if s.opts.Pool > fixedPool {
		s.db.SetConnMaxIdleTime(3 * time.Second)
	}

	logging.Disable()
	adminOptions, requestOptions := *s.opts.Redis, *s.opts.Redis
	adminOptions.ReadTimeout, adminOptions.WriteTimeout, adminOptions.ContextTimeoutEnabled = time.Minute, time.Minute, true
	timeout := cmp.Or(s.opts.RedisTimeout, redisTimeout)
	requestOptions.DialTimeout, requestOptions.PoolTimeout = timeout, timeout
	requestOptions.ReadTimeout, requestOptions.WriteTimeout = timeout, timeout
	requestOptions.ContextTimeoutEnabled = true
	requestOptions.MaxRetries, requestOptions.DialerRetries = -1, 1
	requestOptions.PoolSize = 32
	s.cache, s.adminRedis = redis.NewUniversalClient(&requestOptions), redis.NewUniversalClient(&adminOptions)
	return nil
}

func (s *Shop) open(ctx context.Context) (err error) {
	s.rate.Store(int64(s.opts.Rate))
	s.read = s.readPath()
	if err := s.createTables(ctx); err != nil {
		return err
	}
	if s.opts.Prepared {
		s.statement, err = s.db.PrepareContext(ctx, Query)
		if err != nil {
			return err
		}
	}
	if err := s.Restock(ctx); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.URL = "http://" + listener.Addr().String()
	mux := http.NewServeMux()
	mux.HandleFunc("GET /product/{id}", s.serveProduct)
	s.server = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute, IdleTimeout: time.Minute}
	s.life.do(func(context.Context) { _ = s.server.Serve(listener) })

	s.life.do(s.visitors)
	if s.opts.Noise {
		s.life.do(s.noise)
	}
	if s.opts.Honour.Shed {
		s.life.do(s.watchShedFlag)
	}
	return nil
}

// Close stops the shop and whatever plays on it. It leaves the servers running, and repairs nothing in them.
func (s *Shop) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.server != nil {
		_ = s.server.Close()
	}
	for _, scene := range s.playing {
		scene.stop()
	}
	s.life.stop()
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	s.wake(ctx, "")
	_ = errors.Join(s.cache.Close(), s.adminRedis.Close(), s.db.Close(), s.adminDB.Close())
}

// ProductURL returns the address of a product's page. The id may be the placeholder "{id}".
func (s *Shop) ProductURL(id string) string { return s.URL + "/product/" + id }

// SetRate changes the visitors' requests a second.
func (s *Shop) SetRate(perSecond int) { s.rate.Store(int64(perSecond)) }

// Stats returns the counts so far.
func (s *Shop) Stats() Stats {
	return Stats{
		Requests: s.requests.Load(), DBReads: s.dbReads.Load(),
		NotFound: s.notFound.Load(), Fallbacks: s.fallbacks.Load(), Failures: s.failures.Load(),
	}
}

// ConfigTOML returns the lines of a config file that describe the shop to the cures. It ends in a table,
// so other settings go before it.
func (s *Shop) ConfigTOML() string {
	return fmt.Sprintf("shed = { key = %q, value = %q }\n\n[[cache]]\nkey = %q\nttl = \"%.0fs\"\nquery = %q\nids = %q\nnull = %q\nbloom = %q\n",
		ShedKey, ShedValue, KeyPattern, math.Ceil(s.opts.TTL.Seconds()), Query, IDsQuery, NullMarker, FilterKey)
}

func (s *Shop) serveProduct(w http.ResponseWriter, r *http.Request) {
	status, body := s.page(r.Context(), r.PathValue("id"))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// page answers one request. The shop's own visitors call it directly, which halves the demo's CPU.
func (s *Shop) page(ctx context.Context, id string) (status int, body []byte) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	s.requests.Add(1)
	body, err := s.read(ctx, id)
	switch {
	case err == nil:
		return http.StatusOK, body
	case errors.Is(err, recipes.ErrNotFound):
		s.notFound.Add(1)
		return http.StatusNotFound, []byte(`{"error":"no such product"}`)
	case errors.Is(err, recipes.ErrShed), errors.Is(err, recipes.ErrRebuilding):
		s.fallbacks.Add(1)
		return http.StatusOK, []byte(`{"fallback":true}`)
	default:
		s.failures.Add(1)
		return http.StatusServiceUnavailable, []byte(`{"error":"try again"}`)
	}
}
