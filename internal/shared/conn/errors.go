package conn

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"strings"
	"syscall"
	"unicode"

	"github.com/go-sql-driver/mysql"
	"github.com/redis/go-redis/v9"
)

// Kind is why a call to a server failed.
type Kind string

// The kinds of failure, with the replies and error numbers behind them.
const (
	Other       Kind = "other"
	Refused     Kind = "refused"      // nothing listens there
	Unreachable Kind = "unreachable"  // no route, or the name does not resolve
	Timeout     Kind = "timeout"      // no answer in time: a write may still happen
	Closed      Kind = "closed"       // the connection was reset or closed
	TLS         Kind = "tls"          // a certificate was refused, or one side insists on TLS
	Denied      Kind = "denied"       // the login: NOAUTH, WRONGPASS, 1045
	WrongServer Kind = "wrong-server" // another protocol, a Sentinel as the cache, no such database
	Forbidden   Kind = "forbidden"    // a missing grant: NOPERM, 1142, 1227
	Unsupported Kind = "unsupported"  // an unknown command, table or variable
	Full        Kind = "full"         // the client limit; 1040
	Blocked     Kind = "blocked"      // 1129: too many broken connections from this host
	Slow        Kind = "slow"         // our statement met its server-side limit; the connection lives
	Loading     Kind = "loading"      // LOADING
	Busy        Kind = "busy"         // BUSY
	OutOfMemory Kind = "oom"          // OOM
	ReadOnly    Kind = "read-only"    // READONLY; 1290, 1792
	Moved       Kind = "moved"        // MOVED, ASK
	ClusterDown Kind = "cluster-down" // CLUSTERDOWN, MASTERDOWN, TRYAGAIN
)

// Fatal reports whether the settings are wrong, so that trying again is no use.
func (k Kind) Fatal() bool { return k == Denied || k == TLS || k == WrongServer }

// Silent reports whether the server gave no answer at all.
func (k Kind) Silent() bool { return k == Refused || k == Unreachable || k == Timeout || k == Closed }

// Error is a failure explained in one line of printable text without a password.
type Error struct {
	Kind   Kind
	Server string // "redis", "sentinel" or "mysql"
	Addr   string
	Reason string // the cause and the cure
	err    error
}

func newError(kind Kind, server, addr, reason string) *Error {
	return &Error{Kind: kind, Server: server, Addr: addr, Reason: reason}
}

func (e *Error) Error() string { return e.Server + " " + e.Addr + ": " + e.Reason }

// Unwrap returns the driver's error. Its text is not safe to show.
func (e *Error) Unwrap() error { return e.err }

var errNotRedis = errors.New("redis: can't parse the reply")

// Classify returns the kind of an error from either driver or from this
// package, and "" for nil.
func Classify(err error) Kind {
	if err == nil {
		return ""
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return mysqlKind(e.Number)
	}
	if e, ok := errors.AsType[redis.Error](err); ok {
		return replyKind(e.Error())
	}
	return transportKind(err)
}

func mysqlKind(number uint16) Kind {
	switch number {
	case 1044, 1045, 1130, 1251, 1524, 1698, 1820, 1862, 3118, 4151:
		return Denied
	case 1049:
		return WrongServer
	case 3159:
		return TLS
	case 1095, 1142, 1143, 1227, 1370:
		return Forbidden
	case 1054, 1109, 1146, 1193, 1235, 1305:
		return Unsupported
	case 1040, 1135, 1203, 1226:
		return Full
	case 1129:
		return Blocked
	case 1205, 1969, 3024:
		return Slow
	case 1290, 1792, 1836:
		return ReadOnly
	case 1053, 1927, 4031:
		return Closed
	}
	return Other
}

// replyKind goes by the first word where it can: the rest differs by product and version.
func replyKind(reply string) Kind {
	word, _, _ := strings.Cut(reply, " ")
	switch word {
	case "NOAUTH", "WRONGPASS", "DENIED":
		return Denied
	case "NOPERM":
		return Forbidden
	case "LOADING":
		return Loading
	case "BUSY":
		return Busy
	case "OOM":
		return OutOfMemory
	case "READONLY":
		return ReadOnly
	case "MOVED", "ASK":
		return Moved
	case "CLUSTERDOWN", "MASTERDOWN", "TRYAGAIN":
		return ClusterDown
	}
	has := containsAny(strings.ToLower(reply))
	switch {
	case has("unknown command", "unknown subcommand", "unsupported command", "not supported"):
		return Unsupported
	case has("max number of clients"):
		return Full
	case has("invalid password", "invalid username-password"):
		return Denied
	case has("db index is out of range", "select is not allowed"):
		return WrongServer
	// Inside a script these replies are wrapped in ERR.
	case has("no permissions", "the user executing the script", "acl failure"):
		return Forbidden
	case has("oom command not allowed"):
		return OutOfMemory
	case has("readonly you can't"):
		return ReadOnly
	}
	return Other
}

func transportKind(err error) Kind {
	is := func(targets ...error) bool {
		for _, target := range targets {
			if errors.Is(err, target) {
				return true
			}
		}
		return false
	}
	has := containsAny(err.Error())
	netErr, isNet := errors.AsType[net.Error](err)
	switch {
	case as[*net.DNSError](err), is(syscall.EHOSTUNREACH, syscall.ENETUNREACH, syscall.EADDRNOTAVAIL):
		return Unreachable
	case is(syscall.ECONNREFUSED, syscall.ENOENT):
		return Refused
	case is(syscall.EACCES, mysql.ErrCleartextPassword, mysql.ErrOldPassword, mysql.ErrUnknownPlugin):
		return Denied
	case is(context.DeadlineExceeded, redis.ErrPoolTimeout), isNet && netErr.Timeout():
		return Timeout
	case is(mysql.ErrNoTLS), as[tls.RecordHeaderError](err), has("x509: ", "remote error: tls: ", "tls: server selected unsupported"):
		return TLS
	case is(io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE, net.ErrClosed,
		driver.ErrBadConn, mysql.ErrInvalidConn, sql.ErrConnDone):
		return Closed
	case has("redis: can't parse", "redis: invalid reply", "unsupported protocol version"):
		return WrongServer
	}
	return Other
}

func as[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func containsAny(text string) func(...string) bool {
	return func(parts ...string) bool {
		for _, part := range parts {
			if strings.Contains(text, part) {
				return true
			}
		}
		return false
	}
}

// oldTLSRemedy is for a MySQL that shares no version of TLS, or no cipher, with this tool.
const oldTLSRemedy = "if the server has only an old TLS, as MySQL 5.7 may, add ?tls-version=TLSv1.1 to the address, or pass --mysql-ssl-mode disabled"

// explainTransport covers what both servers share. server names the flags.
func explainTransport(kind Kind, server string, err error) string {
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	switch {
	case isLookup && !strings.Contains(lookup.Name, "."):
		return "the host name does not resolve; if it is a Docker service's, it is known only inside that network: run there, or give the published port with --" + server
	case isLookup:
		return "the host name does not resolve; check its spelling and your DNS or VPN"
	case errors.Is(err, syscall.ENOENT):
		return "there is no such socket; check the path and that the server is running"
	case errors.Is(err, syscall.EACCES):
		return "permission denied; run as a user who may open this socket"
	case kind == Refused:
		return "connection refused; check the port and that the server is running"
	case kind == Unreachable:
		return "no route to the host; check the network, VPN or tunnel"
	case kind == Timeout:
		return "no answer in time; the server is stalled, or a firewall drops the packets"
	case kind == Closed:
		return "the connection was closed"
	case as[x509.UnknownAuthorityError](err):
		return "its certificate is signed by an unknown authority; give that CA with --" + server + "-ca"
	case as[x509.HostnameError](err):
		return printable(err.Error()) + "; connect by a name in the certificate, or add ?server_name=NAME to the URL"
	case server == "mysql" && containsAny(err.Error())("tls: handshake failure", "protocol version"):
		return printable(err.Error()) + "; " + oldTLSRemedy
	case strings.Contains(err.Error(), "remote error: tls: "):
		return printable(err.Error()) + "; give a client certificate that the server trusts with --" + server + "-cert and --" + server + "-key"
	}
	return ""
}

// printable makes a server's words safe for one line of a terminal, without the secrets.
func printable(text string, secrets ...string) string {
	const limit = 300
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	if len(text) > limit {
		text = text[:limit] + "..."
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, strings.ToValidUTF8(text, "?"))
}
