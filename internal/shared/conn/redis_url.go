package conn

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
)

// RedisOptions supplies what a Redis URL leaves out. The URL wins.
type RedisOptions struct {
	Password         string
	SentinelPassword string
	// PasswordSource and SentinelPasswordSource give newer values of those; either may be nil.
	PasswordSource, SentinelPasswordSource PasswordSource
	PasswordPlaces                         string // for the advice in a refusal, in place of the flags and variables
	EnvFile                                string // for that advice too, if it gave the address
	TLS                                    TLSFiles
}

// ParseRedis is NewRedis with no options.
func ParseRedis(address string) (*Redis, error) { return NewRedis(address, RedisOptions{}) }

// NewRedis reads redis://, rediss://, unix://, host:port, a socket's path, or
// redis+sentinel://host:port,host:port/NAME[/DB] (rediss+sentinel:// for TLS).
// It connects to nothing.
func NewRedis(address string, o RedisOptions) (*Redis, error) {
	r := &Redis{}
	u, err := r.parse(address)
	if err != nil {
		return nil, fmt.Errorf("--redis: %w (example: redis://user:password@cache1:6379/0)", err)
	}
	r.login = r.login.orElse(o.Password, o.PasswordSource)
	r.login.places, r.login.envFile = o.PasswordPlaces, o.EnvFile
	r.sentinel = r.sentinel.orElse(o.SentinelPassword, o.SentinelPasswordSource)

	if o.TLS != (TLSFiles{}) || u.skipVerify || u.serverName != "" {
		if u.plain {
			return nil, errors.New("--redis-ca, --redis-cert, --redis-key, skip_verify and server_name need TLS; write rediss:// in place of redis://")
		}
		u.tls = network(r.seeds[0]) == "tcp"
	}
	if u.tls {
		r.tls, err = o.TLS.load("redis")
		if err != nil {
			return nil, err
		}
		r.tls.InsecureSkipVerify, r.tls.ServerName = u.skipVerify, u.serverName
	}
	return r, nil
}

// transport is what a URL says about TLS. host:port sets neither tls nor plain.
type transport struct {
	tls, plain, skipVerify bool
	serverName             string
}

func (r *Redis) parse(address string) (t transport, err error) {
	address, err = unwrap(address)
	if err != nil {
		return t, err
	}
	scheme, rest := cutScheme(address)
	scheme = strings.Replace(scheme, "valkey", "redis", 1)
	userinfo, rest, err := cutLogin(rest)
	if err != nil {
		return t, err
	}
	r.login, err = parseLogin(userinfo, true)
	if err != nil {
		return t, err
	}
	rest, options, err := cutOptions(rest)
	if err != nil {
		return t, err
	}
	if scheme == "" && (strings.HasPrefix(rest, "/") || strings.HasPrefix(rest, "./")) {
		scheme = "unix"
	}
	hosts, db, _ := strings.Cut(rest, "/")
	switch scheme {
	case "unix", "redis+unix":
		if rest == "" {
			return t, errors.New("the socket's path is missing")
		}
		r.seeds, db = []string{socketPath(unescape(rest))}, ""
		err = checkPath(r.seeds[0])
	case "", "redis", "rediss":
		err = r.parseHosts(hosts, "6379")
	case "redis+sentinel", "rediss+sentinel", "redis-sentinel", "rediss-sentinel":
		r.master, db, _ = strings.Cut(db, "/")
		if r.master == "" {
			return t, errors.New("the primary's name is missing; write redis+sentinel://host:26379/NAME")
		}
		err = cmp.Or(r.parseHosts(hosts, "26379"), checkName(r.master))
		r.master = unescape(r.master)
	default:
		return t, errors.New("the address must start with redis://, rediss://, redis+sentinel:// or unix://, or be host:port")
	}
	if err != nil {
		return t, err
	}
	t.tls = strings.HasPrefix(scheme, "rediss")
	t.plain = !t.tls && scheme != "" && network(r.seeds[0]) == "tcp"
	db = cmp.Or(options.get("db"), strings.TrimSuffix(db, "/"))
	if db != "" {
		r.db, err = strconv.Atoi(db)
		if err != nil || r.db < 0 {
			return t, errors.New("the database must be a number")
		}
	}
	return t, r.parseOptions(options, &t)
}

// parseHosts takes several hosts too: sentinels, or seeds of one cluster.
func (r *Redis) parseHosts(hosts, defaultPort string) error {
	if hosts == "" {
		return errors.New("the host is missing")
	}
	for each := range strings.SplitSeq(hosts, ",") {
		host, port, err := splitHost(strings.TrimSpace(each))
		if err != nil {
			return err
		}
		r.seeds = append(r.seeds, net.JoinHostPort(host, cmp.Or(port, defaultPort)))
	}
	return nil
}

func (r *Redis) parseOptions(all options, t *transport) error {
	for _, o := range all {
		switch value := o.value; o.name {
		case "db":
		case "username":
			r.login.user = value
		case "password":
			r.login.password = value
		case "sentinel_username":
			r.sentinel.user = value
		case "sentinel_password":
			r.sentinel.password = value
		case "server_name":
			t.serverName = value
		case "skip_verify":
			var err error
			t.skipVerify, err = strconv.ParseBool(value)
			if err != nil {
				return errors.New("skip_verify must be true or false")
			}
		case "protocol", "client_name", "max_retries", "pool_size", "pool_timeout", "min_idle_conns", "max_idle_conns",
			"timeout", "dial_timeout", "read_timeout", "write_timeout":
			// An application's tuning, in a URL copied from it. Watching has its own.
		default:
			if SpeaksOfTLS(o.name) {
				return errors.New("an option after ? speaks of TLS in a way that this tool cannot obey; " +
					"remove it, write rediss://, and say what it means with --redis-ca, --redis-cert, --redis-key or ?skip_verify=true")
			}
			return errors.New("an option after ? is unknown; known are db, username, password, sentinel_username, sentinel_password, server_name and skip_verify")
		}
	}
	return nil
}

// socketPath keeps a slash in a relative path, which is what marks an address as a socket.
func socketPath(path string) string {
	if strings.Contains(path, "/") {
		return path
	}
	return "./" + path
}
