package testbed

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// RedisOptions says how to start a Redis. The zero value gives a plain one.
type RedisOptions struct {
	// Program is the server to run: Redis, Valkey or Kvrocks. Empty means FindRedis.
	Program string
	// Args are further settings, such as "--maxmemory", "8mb". The log must stay as it is.
	Args []string
	// Password, if set, is required of the default user.
	Password string
	// TLS, if set, makes the port speak only TLS. Clients need no certificate unless Args has "--tls-auth-clients", "yes".
	TLS *Certs

	cluster  bool
	sentinel string // the configuration of a sentinel; empty for a data node
}

// Redis is a throwaway Redis. It saves nothing.
type Redis struct {
	*sandbox
	// Addr is host:port; Port is the same port as a number.
	Addr string
	Port int

	opts    RedisOptions
	busPort int
}

// StartRedis starts a Redis and returns when it accepts connections. The context bounds only the start.
func StartRedis(ctx context.Context, opts RedisOptions) (*Redis, error) {
	var err error
	if opts.Program == "" {
		opts.Program, err = FindRedis()
		if err != nil {
			return nil, err
		}
	}
	r := &Redis{opts: opts}
	r.sandbox, err = newSandbox("redis")
	if err != nil {
		return nil, err
	}
	err = onFreePort(func(port int) (err error) {
		r.Port, r.Addr = port, loopback(port)
		if opts.cluster {
			r.busPort, err = FreePort()
			if err != nil {
				return err
			}
		}
		return r.Restart(ctx)
	})
	if err != nil {
		r.Stop()
		return nil, err
	}
	return r, nil
}

// StartKvrocks starts a Kvrocks, which speaks the Redis protocol and keeps its data on disk.
func StartKvrocks(ctx context.Context, args ...string) (*Redis, error) {
	program, err := FindKvrocks()
	if err != nil {
		return nil, err
	}
	return StartRedis(ctx, RedisOptions{Program: program, Args: args})
}

// Restart kills the server if it runs, and starts it again on the same port, empty.
func (r *Redis) Restart(ctx context.Context) error {
	r.Kill()
	if err := errors.Join(os.RemoveAll(r.path("dump.rdb")), os.RemoveAll(r.path("db"))); err != nil {
		return err
	}
	if r.opts.sentinel == "" {
		return r.serve(ctx, r.opts.Program, r.args(), "ready to accept connections")
	}
	conf := r.path("sentinel.conf")
	if err := os.WriteFile(conf, []byte(r.opts.sentinel), 0o600); err != nil {
		return err
	}
	return r.serve(ctx, r.opts.Program, append([]string{conf, "--sentinel"}, r.args()...), "+monitor")
}

func (r *Redis) args() []string {
	port := strconv.Itoa(r.Port)
	args := []string{"--bind", "127.0.0.1", "--dir", r.dir}
	if c := r.opts.TLS; c != nil {
		args = append(args, "--tls-port", port, "--tls-ca-cert-file", c.CA,
			"--tls-cert-file", c.ServerCert, "--tls-key-file", c.ServerKey, "--tls-auth-clients", "no")
		port = "0"
	}
	args = append(args, "--port", port)
	switch {
	case strings.HasPrefix(filepath.Base(r.opts.Program), "kvrocks"):
		args = append(args, "--log-dir", "stdout", "--workers", "2")
	case r.opts.sentinel == "":
		args = append(args, "--save", "")
	}
	if r.opts.Password != "" {
		args = append(args, "--requirepass", r.opts.Password)
	}
	if r.opts.cluster {
		args = append(args, "--cluster-enabled", "yes", "--cluster-port", strconv.Itoa(r.busPort), "--cluster-node-timeout", "2000")
	}
	return append(args, r.opts.Args...)
}

// URL returns the server's address as --redis takes it, with the password if there is one.
func (r *Redis) URL() string {
	u := url.URL{Scheme: "redis", Host: r.Addr}
	if r.opts.TLS != nil {
		u.Scheme = "rediss"
	}
	if r.opts.Password != "" {
		u.User = url.UserPassword("", r.opts.Password)
	}
	return u.String()
}

// Options returns the settings of a client of this server.
func (r *Redis) Options() *redis.Options {
	opts := &redis.Options{Addr: r.Addr, Password: r.opts.Password, Protocol: 2, DisableIdentity: true, ReadTimeout: startTimeout}
	if r.opts.TLS != nil {
		opts.TLSConfig = r.opts.TLS.ClientConfig()
	}
	return opts
}

// NewClient returns a patient client of this server, which the caller closes.
func (r *Redis) NewClient() *redis.Client { return redis.NewClient(r.Options()) }
