package conn

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/redis/go-redis/v9"
)

// deniedCommand finds the command in NOPERM, however the version words it.
var deniedCommand = regexp.MustCompile(`to run the '([\w|.-]{1,40})' command`)

// Explain turns an error from the data node at addr into an *Error. Nil stays nil.
func (r *Redis) Explain(addr string, err error) error { return r.explain("redis", addr, err) }

func (r *Redis) explain(server, addr string, err error) error {
	if err == nil || as[*Error](err) {
		return err
	}
	kind := Classify(err)
	// A reply may go on to quote the command's arguments: a password, or a value.
	said, _, _ := strings.Cut(err.Error(), ", with args beginning with")
	reason := cmp.Or(r.reason(kind, err), explainTransport(kind, "redis", err), printable(said, r.login.current(), r.sentinel.current()))
	return &Error{Kind: kind, Server: server, Addr: addr, Reason: reason + r.login.origin(kind, "--redis"), err: err}
}

func (r *Redis) reason(kind Kind, err error) string {
	sources := cmp.Or(r.login.places, "CACHETRIAGE_REDIS_PASSWORD, --redis-password-file or --ask-password")
	has := containsAny(err.Error())
	switch kind {
	case Denied:
		switch {
		case !as[redis.Error](err):
			return ""
		case has("protected mode"):
			return "the server is in protected mode; connect from its own host, or give it a password"
		case r.login.envFile != "":
			return r.login.refusedFromFile("--redis")
		case r.login.loneWord: // which is not quoted, since it may be the password
			return "the login was refused; the word before @ is read as the user, so write a password alone as redis://:PASSWORD@host, or give it with " +
				sources + r.login.hint()
		case r.login.password == "":
			return "a password is required; give it in the URL, or with " + sources
		}
		return fmt.Sprintf("the password of user %q was refused; check both, in the URL or %s%s", r.User(), sources, r.login.hint())
	case Forbidden:
		if m := deniedCommand.FindStringSubmatch(err.Error()); m != nil {
			return fmt.Sprintf("user %q may not run %s; run ACL SETUSER %s +%[2]s", r.User(), m[1], printable(r.User()))
		}
		return fmt.Sprintf("user %q lacks a permission; ACL LOG on the server names it", r.User())
	case WrongServer:
		switch {
		case has("out of range"):
			return fmt.Sprintf("there is no database %d; check the number at the end of the URL", r.db)
		case has("cluster mode"):
			return "a cluster has only database 0; drop the number at the end of the URL"
		}
		return "this port does not speak Redis; check the port"
	case Closed, Timeout, TLS:
		switch {
		case as[tls.RecordHeaderError](err), kind != TLS && errors.Is(err, errHandshake):
			return "the port is open but did not answer the TLS handshake; if it is a plain port, write redis://"
		case kind == Timeout && r.tls != nil:
			return "no answer in time; the server is stalled or, if this is a plain port, write redis://"
		case kind == Closed && r.tls == nil:
			return "the connection was closed; if this is a TLS port, write rediss://"
		case kind == Closed:
			return "the connection was closed; if the server wants a client certificate, give --redis-cert and --redis-key"
		}
	case Full:
		return "the server is at its client limit (maxclients); close idle clients or raise the limit"
	case Loading:
		return "the server is loading its data and serves nothing yet"
	case Busy:
		return "a script is blocking the server; wait, or run SCRIPT KILL"
	case OutOfMemory:
		return "the server is over maxmemory and refuses writes; free memory or set an eviction policy"
	case ReadOnly:
		return "this node is a replica; writes go to the primary"
	default:
	}
	return ""
}

// Explain turns an error from this server into an *Error. Nil stays nil.
func (m *MySQL) Explain(err error) error {
	if err == nil || as[*Error](err) {
		return err
	}
	kind := Classify(err)
	reason := cmp.Or(m.reason(kind, err), explainTransport(kind, "mysql", err), printable(err.Error(), m.login.current()))
	return &Error{Kind: kind, Server: "mysql", Addr: m.Addr(), Reason: reason + m.login.origin(kind, "--mysql"), err: err}
}

func (m *MySQL) reason(kind Kind, err error) string {
	sources := cmp.Or(m.login.places, "~/.my.cnf, CACHETRIAGE_MYSQL_PASSWORD, --mysql-password-file or --ask-password")
	switch {
	case errors.Is(err, mysql.ErrNoTLS):
		return "TLS is required here but the server offers none; turn it on there, or pass --mysql-ssl-mode preferred"
	case errors.Is(err, mysql.ErrCleartextPassword):
		return "the account sends its password unhashed (PAM, LDAP, IAM); add ?allowCleartextPasswords=true, and verify the server with --mysql-ca"
	case errors.Is(err, mysql.ErrUnknownPlugin), errors.Is(err, mysql.ErrOldPassword):
		return "the account's authentication plugin is not supported; use caching_sha2_password, mysql_native_password or ed25519"
	}
	e, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		if kind == WrongServer {
			return "this port does not speak MySQL's classic protocol; check the port (often 3306)"
		}
		return ""
	}
	said := fmt.Sprintf("%s (error %d)", printable(e.Message, m.login.current()), e.Number)
	switch e.Number {
	case 1045, 1698:
		if m.login.envFile != "" {
			return m.login.refusedFromFile("--mysql")
		}
		if m.login.password == "" {
			return fmt.Sprintf("user %q was refused without a password (error %d); give one in the URL, or with %s", m.User(), e.Number, sources)
		}
		return fmt.Sprintf("the password of user %q was refused (error %d); check it in the URL or %s, and the account's host and TLS rules%s",
			m.User(), e.Number, sources, m.login.hint())
	case 1524: // MySQL 8.4 hides which users exist behind a plugin picked at random, loaded or not
		return fmt.Sprintf("user %q does not exist, or needs an authentication plugin that the server has not loaded (error 1524); check the name, or move the account to caching_sha2_password", m.User())
	case 1044:
		return fmt.Sprintf("user %q may not use database %q (error 1044); leave it out of the URL, or grant SELECT on it", m.User(), m.Database())
	case 1049:
		return fmt.Sprintf("there is no database %q (error 1049); check the name at the end of the URL", m.Database())
	case 1130:
		return said + "; create the account for this host"
	case 3159:
		return "the server requires TLS (error 3159); pass --mysql-ssl-mode required"
	case 1040:
		return "too many connections (error 1040); an account with CONNECTION_ADMIN (SUPER on MySQL 5.7) gets the reserved slot, or use the admin port (admin_port; extra_port on MariaDB)"
	case 1203, 1226:
		return said + "; raise the account's limit, or give this tool an account of its own"
	case 1129:
		return "this host is blocked after too many broken connections (error 1129), its applications too; run mysqladmin flush-hosts from another host"
	}
	if kind == Forbidden {
		return said + "; grant it to the account"
	}
	return said
}
