package conn

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// MySQLOptions supplies what a MySQL address leaves out, as an option file does
// for the mysql client. The address wins.
type MySQLOptions struct {
	User, Password string
	Host, Port     string
	Socket         string // used if the host is "localhost" or missing, and the address has no port
	TCPOnly        bool   // never use Socket
	Database       string
	// SSLMode is disabled, preferred, required, verify_ca or verify_identity, in
	// any case. Empty means verify_ca with a CA, and otherwise preferred.
	SSLMode string
	// ForceSSLMode makes SSLMode win over the address, as a flag does.
	ForceSSLMode bool
	TLS          TLSFiles
	Cleartext    bool // allow the plugin that sends the password unhashed
}

// dsnForm is the driver's [user[:password]@]net(address)[/database][?options].
// With an @ after it, what looks like net(address) is a piece of the password.
var dsnForm = regexp.MustCompile(`(?s)^(?:(.*)@)?(tcp[46]?|unix)\(([^()]*)\)([/?][^@]*)?$`)

// mysqlAddress is what an address spells out.
type mysqlAddress struct {
	login
	host, port, socket, database string
	options                      url.Values
}

// ParseMySQL is NewMySQL with no options.
func ParseMySQL(address string) (*MySQL, error) { return NewMySQL(address, MySQLOptions{}) }

// NewMySQL reads mysql://user:password@host:port/database, the same without
// mysql://, a socket's path, or the driver's DSN. Outside a URL the password is
// taken literally. It connects to nothing.
func NewMySQL(address string, o MySQLOptions) (*MySQL, error) {
	a, err := parseMySQL(strings.TrimSpace(address))
	var addr string
	if err == nil {
		addr, err = a.endpoint(o)
	}
	if err != nil {
		return nil, fmt.Errorf("--mysql: %w (example: mysql://user:password@db1:3306/shop)", err)
	}
	a.user = cmp.Or(a.user, a.options.Get("user"), o.User)
	a.password = cmp.Or(a.password, a.options.Get("password"), o.Password)

	// Other options are an application's tuning, in an address copied from it.
	// The driver would send unknown ones to the server as SET statements.
	cfg := mysql.NewConfig()
	cfg.Net, cfg.Addr = network(addr), addr
	cfg.User, cfg.Passwd = a.user, a.password
	cfg.DBName = cmp.Or(a.database, o.Database)
	cfg.AllowCleartextPasswords = o.Cleartext || isTrue(a.options.Get("allowCleartextPasswords"))
	cfg.ConnectionAttributes = "program_name:cachetriage"
	cfg.InterpolateParams = true
	cfg.Timeout = dialTimeout
	cfg.Logger = &mysql.NopLogger{}
	if err := a.secure(cfg, o); err != nil {
		return nil, err
	}
	return &MySQL{cfg: cfg, login: a.login, own: new(ownSelects)}, nil
}

func isTrue(s string) bool {
	b, _ := strconv.ParseBool(s)
	return b
}

func parseMySQL(address string) (a mysqlAddress, err error) {
	if len(address) > maxAddress {
		return a, errTooLong
	}
	if address == "" {
		return a, errors.New("the address is empty")
	}
	scheme, rest := cutScheme(strings.TrimPrefix(address, "jdbc:"))
	isURL := scheme == "mysql" || scheme == "mariadb" || scheme == "unix" || strings.HasPrefix(scheme, "mysql+")
	if !isURL {
		rest = address
	}
	var userinfo, where string
	if m := dsnForm.FindStringSubmatch(rest); m != nil {
		userinfo, where, rest = m[1], m[3], m[4]
		if m[2] == "unix" {
			a.socket, where = socketPath(where), ""
		}
		rest = where + rest
	} else {
		if scheme != "" && !isURL {
			return a, errors.New("the address must start with mysql://, or be a DSN such as user:password@tcp(host:3306)/db")
		}
		whole := rest
		if _, rest, err = cutLogin(whole); err != nil {
			return a, err
		}
		userinfo = strings.TrimSuffix(strings.TrimSuffix(whole, rest), "@")
	}
	a.user, a.password, _ = strings.Cut(userinfo, ":")
	if typed := a.password; isURL {
		a.user, a.password = unescape(a.user), unescape(typed)
		a.decoded = a.password != typed
	}
	if rest, a.options, err = cutOptions(rest); err != nil {
		return a, err
	}
	if a.socket == "" && (scheme == "unix" || !isURL && isPath(rest)) {
		a.socket = socketPath(unescape(rest))
		return a, nil
	}
	where, a.database, _ = strings.Cut(rest, "/")
	a.database = unescape(strings.TrimSuffix(a.database, "/"))
	if a.socket = cmp.Or(a.socket, a.options.Get("socket"), a.options.Get("unix_socket")); where != "" {
		a.host, a.port, err = splitHost(where)
	}
	return a, err
}

// isPath tells /run/mysqld.sock from the DSN /shop.
func isPath(s string) bool {
	return strings.HasPrefix(s, "./") || strings.HasPrefix(s, "/") && (strings.Count(s, "/") > 1 || strings.HasSuffix(s, ".sock"))
}

// endpoint has no default host: the tool connects only where it was told to.
func (a mysqlAddress) endpoint(o MySQLOptions) (string, error) {
	host := cmp.Or(a.host, strings.Trim(o.Host, "[]"))
	port := cmp.Or(a.port, o.Port, "3306")
	switch {
	case a.socket != "":
		return socketPath(a.socket), nil
	case o.Socket != "" && !o.TCPOnly && a.port == "" && (host == "" || host == "localhost"):
		return socketPath(o.Socket), nil
	case host == "":
		return "", errors.New("the host is missing, and the option file names no host or socket")
	case !isIP(host) && !isHostName(host):
		return "", errHost
	case !validPort(port):
		return "", errPort
	}
	return net.JoinHostPort(host, port), nil
}

// sslMode reads the mysql client's, JDBC's and the Go driver's spellings.
func (a mysqlAddress) sslMode(o MySQLOptions) string {
	mode := cmp.Or(a.options.Get("ssl-mode"), a.options.Get("ssl_mode"), a.options.Get("sslMode"), a.options.Get("sslmode"), a.options.Get("tls"), o.SSLMode)
	if o.ForceSSLMode {
		mode = o.SSLMode
	}
	switch mode = strings.ReplaceAll(strings.ToLower(mode), "-", "_"); mode {
	case "true":
		return "verify_identity"
	case "false":
		return "disabled"
	case "skip_verify":
		return "required"
	case "":
		if o.TLS.CA != "" {
			return "verify_ca"
		}
		return "preferred"
	}
	return mode
}

func (a mysqlAddress) secure(cfg *mysql.Config, o MySQLOptions) (err error) {
	mode := a.sslMode(o)
	// A socket is private already, and the mysql client does not encrypt it either.
	if mode == "disabled" || mode == "preferred" && cfg.Net == "unix" {
		return nil
	}
	if cfg.TLS, err = o.TLS.load("mysql"); err != nil {
		return err
	}
	cfg.TLS.ServerName = cmp.Or(a.options.Get("server_name"), hostOf(cfg.Addr), "localhost")
	switch mode {
	case "preferred", "required":
		cfg.AllowFallbackToPlaintext = mode == "preferred"
		cfg.TLS.InsecureSkipVerify = true // what these two modes mean
		if o.TLS.CA != "" {
			verifyAny(cfg.TLS) // a CA that was given is never ignored
		}
	case "verify_ca":
		if o.TLS.CA == "" {
			return errors.New("ssl-mode verify_ca needs the CA to verify against; add --mysql-ca")
		}
		verifyAny(cfg.TLS)
	case "verify_identity":
	default:
		return errors.New("--mysql: ssl-mode (or tls) must be disabled, preferred, required, verify_ca or verify_identity")
	}
	return nil
}
