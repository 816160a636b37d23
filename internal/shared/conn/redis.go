package conn

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"
)

const (
	// replyTimeout bounds a call whose context has no earlier deadline.
	replyTimeout = 30 * time.Second
	// bufferSize holds a whole INFO reply, and is a quarter of the driver's
	// default: fifty nodes with a few jobs each have many of these.
	bufferSize = 8 << 10
	// maxStatusLine bounds the reply to AUTH or SELECT.
	maxStatusLine = 4 << 10
)

// The driver's log is process-wide, and would be written over the screen.
var silenceRedis = sync.OnceFunc(logging.Disable)

// Redis is one cache as the user named it: a server, a cluster, or a primary
// behind Sentinel. It is safe for concurrent use.
type Redis struct {
	seeds    []string // host:port, or a socket's path
	master   string   // the name that Sentinel knows the primary by
	db       int
	login    login
	sentinel login
	tls      *tls.Config

	mu     sync.Mutex
	last   Topology      // the latest answer
	selfID string        // the cluster node that a tunnelled seed leads to
	kept   *redis.Client // to the node that gave the latest answer
}

// String names the cache for people: an address and a database, never a password.
func (r *Redis) String() string {
	label := r.seeds[0]
	if r.master != "" {
		label = r.master + " via " + label
	}
	if r.db != 0 {
		label += "/" + strconv.Itoa(r.db)
	}
	return label
}

// Addr is the first address given: host:port, or a socket's path.
func (r *Redis) Addr() string { return r.seeds[0] }

// DB is the database that every connection selects.
func (r *Redis) DB() int { return r.db }

// User is the ACL user, "default" if none was given.
func (r *Redis) User() string { return cmp.Or(r.login.user, "default") }

// HasPassword reports whether a password for the data nodes was given.
func (r *Redis) HasPassword() bool { return r.login.password != "" }

// SameServer reports whether both addresses spell one server, whatever their databases.
func (r *Redis) SameServer(other *Redis) bool {
	return r.Addr() == other.Addr() && r.master == other.master
}

// UsesSentinel reports whether the address names Sentinels.
func (r *Redis) UsesSentinel() bool { return r.master != "" }

// HasSentinelPassword reports whether a password for the Sentinels was given.
func (r *Redis) HasSentinelPassword() bool { return r.sentinel.password != "" }

// Client returns a client of one connection to the data node at addr, which the
// caller closes. It dials on first use, redials after a failure, obeys context
// deadlines and never sends a command twice. Take one for each job, so that a
// slow job delays no other. Each dial sends HELLO, and SELECT unless DB is 0.
func (r *Redis) Client(addr string) *redis.Client { return r.client(addr, r.login, r.db) }

func (r *Redis) client(addr string, l login, db int) *redis.Client {
	silenceRedis()
	return redis.NewClient(&redis.Options{
		Network:             network(addr),
		Addr:                addr,
		Dialer:              func(ctx context.Context, _, _ string) (net.Conn, error) { return r.dial(ctx, addr) },
		CredentialsProvider: func() (string, string) { return l.user, l.current() },
		DB:                  db,
		// A named user without a password must still log in, or it would run as "default".
		AuthEmptyPassword: l.user != "",

		Protocol:                 2,
		DisableIdentity:          true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},

		ContextTimeoutEnabled: true,
		DialTimeout:           dialTimeout,
		ReadTimeout:           replyTimeout,
		MaxRetries:            -1,
		DialerRetries:         1,

		PoolSize:         1,
		PipelinePoolSize: -1, // or pipelines get ten more connections
		ConnMaxIdleTime:  -1, // a kept connection still works at the client limit
		ReadBufferSize:   bufferSize,
		WriteBufferSize:  bufferSize,
	})
}

// errHandshake marks a failure after TCP connected and before TLS was up.
var errHandshake = errors.New("TLS handshake")

func (r *Redis) dial(ctx context.Context, addr string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	c, err := new(net.Dialer).DialContext(ctx, network(addr), addr)
	if err != nil || r.tls == nil {
		return c, err
	}
	secure := tls.Client(c, r.tlsFor(hostOf(addr)))
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = c.Close()
		return nil, fmt.Errorf("%w: %w", errHandshake, err)
	}
	return secure, nil
}

func (r *Redis) tlsFor(host string) *tls.Config {
	cfg := r.tls.Clone()
	named := hostOf(r.seeds[0])
	cfg.ServerName = cmp.Or(cfg.ServerName, host)
	// Cluster and Sentinel announce IP addresses, which certificates seldom list.
	if !cfg.InsecureSkipVerify && r.tls.ServerName == "" && isIP(host) && host != named {
		verifyAny(cfg, host, named)
	}
	return cfg
}

// Dial returns a bare connection to the data node at addr, logged in and with
// its database selected, for streams that the driver cannot bound (tracking,
// MONITOR) and for proxies that hang up on HELLO. It has no deadline set.
func (r *Redis) Dial(ctx context.Context, addr string) (net.Conn, error) {
	c, err := r.dial(ctx, addr)
	if err != nil {
		return nil, r.Explain(addr, err)
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = c.Close() })
	err = r.logIn(c)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		_ = c.Close()
		return nil, r.Explain(addr, err)
	}
	return c, nil
}

func (r *Redis) logIn(c net.Conn) error {
	var err error
	switch {
	case r.login.user != "":
		err = expectOK(c, "AUTH", r.login.user, r.login.current())
	case r.login.password != "":
		err = expectOK(c, "AUTH", r.login.current())
		// HELLO, which Client sends, accepts a password that is not needed.
		if err != nil && strings.Contains(err.Error(), "without any password configured") {
			err = nil
		}
	}
	if err == nil && r.db != 0 {
		err = expectOK(c, "SELECT", strconv.Itoa(r.db))
	}
	return err
}

// expectOK reads byte by byte, so that nothing meant for the caller is left in a buffer.
func expectOK(c net.Conn, args ...string) error {
	if _, err := c.Write(Command(args...)); err != nil {
		return err
	}
	var line []byte
	for b := make([]byte, 1); b[0] != '\n' && len(line) < maxStatusLine; line = append(line, b[0]) {
		if _, err := io.ReadFull(c, b); err != nil {
			return err
		}
	}
	switch line[0] {
	case '+':
		return nil
	case '-':
		return Reply(strings.TrimSpace(string(line[1:])))
	}
	return errNotRedis
}

// Command encodes a command for a connection from Dial.
func Command(args ...string) []byte {
	out := fmt.Appendf(nil, "*%d\r\n", len(args))
	for _, arg := range args {
		out = fmt.Appendf(out, "$%d\r\n%s\r\n", len(arg), arg)
	}
	return out
}

// Reply is an error reply read from a bare connection, without its leading
// minus sign. Classify and Explain treat it as they do the driver's.
type Reply string

func (e Reply) Error() string { return string(e) }

// RedisError makes a Reply a redis.Error.
func (Reply) RedisError() {}
