package conn

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// MySQLOptions supplies what a MySQL address leaves out, as an option file does
// for the mysql client. The address wins.
type MySQLOptions struct {
	User, Password string
	PasswordSource PasswordSource // of newer values of Password; may be nil
	PasswordPlaces string         // for the advice in a refusal, in place of the flags and variables
	EnvFile        string         // for that advice too, if it gave the address
	Host, Port     string
	Socket         string // used if the host is "localhost" or missing, and the address has no port
	TCPOnly        bool   // never use Socket
	Database       string
	// SSLMode is disabled, preferred, required, verify_ca or verify_identity, in any case. Empty means
	// verify_ca with a CA, required with anything else that speaks of TLS, and otherwise preferred.
	SSLMode     string
	RequireTLS  bool   // the bare option "ssl"
	TLSVersions string // such as TLSv1.2,TLSv1.3
	TLS         TLSFiles
	// ForceSSLMode and ForceTLS make SSLMode and TLS win over the address, as flags do.
	ForceSSLMode, ForceTLS bool
	Cleartext              bool // allow the plugin that sends the password unhashed
}

// dsnForm is the driver's [user[:password]@]net(address)[/database][?options].
// With an @ after it, what looks like net(address) is a piece of the password.
var dsnForm = regexp.MustCompile(`(?s)^(?:(.*)@)?(tcp[46]?|unix)\(([^()]*)\)([/?][^@]*)?$`)

// mysqlScheme takes what frameworks write: mysql2, mariadb+pymysql, r2dbc:pool:mysql, jdbc:mysql:aurora.
var mysqlScheme = regexp.MustCompile(`(?:^|:)(?:mysql|mariadb|trilogy)|^unix$`)

// secureScheme is one of those that demands TLS.
var secureScheme = regexp.MustCompile(`^r2dbcs:|(?:mysql|mariadb)s\b|ssl|tls`)

// mysqlAddress is what an address spells out.
type mysqlAddress struct {
	login
	host, port, socket, database string
	options                      options
	tls                          tlsDemands
}

// ParseMySQL is NewMySQL with no options.
func ParseMySQL(address string) (*MySQL, error) { return NewMySQL(address, MySQLOptions{}) }

// NewMySQL reads mysql://user:password@host:port/database, the same without
// mysql://, a socket's path, or the driver's DSN. Outside a URL the password is
// taken literally. It connects to nothing.
func NewMySQL(address string, o MySQLOptions) (*MySQL, error) {
	a, err := parseMySQL(address)
	var addr string
	if err == nil {
		addr, err = a.endpoint(o)
	}
	if err != nil {
		return nil, fmt.Errorf("--mysql: %w (example: mysql://user:password@db1:3306/shop)", err)
	}
	a.user = cmp.Or(a.user, o.User)
	a.login = a.orElse(o.Password, o.PasswordSource)
	a.places, a.envFile = o.PasswordPlaces, o.EnvFile

	// Other options are an application's tuning, in an address copied from it.
	// The driver would send unknown ones to the server as SET statements.
	cfg := mysql.NewConfig()
	cfg.Net, cfg.Addr = network(addr), addr
	cfg.User, cfg.Passwd = a.user, a.password
	cfg.DBName = cmp.Or(a.database, o.Database)
	cfg.AllowCleartextPasswords = o.Cleartext || isTrue(a.options.get("allowCleartextPasswords"))
	cfg.ConnectionAttributes = "program_name:cachetriage"
	cfg.InterpolateParams = true
	cfg.Timeout = dialTimeout
	cfg.Logger = &mysql.NopLogger{}
	demands, err := a.tls.settle(o, cfg.Net == "unix")
	if err == nil {
		err = demands.apply(cfg)
	}
	if err != nil {
		return nil, err
	}
	return &MySQL{cfg: cfg, login: a.login, own: new(ownSelects)}, nil
}

func isTrue(s string) bool {
	b, _ := strconv.ParseBool(s)
	return b
}

func parseMySQL(address string) (a mysqlAddress, err error) {
	address, err = unwrap(address)
	if err != nil {
		return a, err
	}
	if address == "" {
		return a, errors.New("the address is empty")
	}
	scheme, rest := cutScheme(address)
	isURL := mysqlScheme.MatchString(scheme)
	if !isURL {
		rest = address
	} else if secureScheme.MatchString(scheme) {
		a.tls.atLeast = modeRequired
	}
	var userinfo string
	switch dsn := dsnForm.FindStringSubmatch(rest); {
	case dsn != nil && dsn[2] == "unix":
		userinfo = dsn[1]
		a.socket = socketPath(dsn[3])
		rest = dsn[4]
	case dsn != nil:
		userinfo, rest = dsn[1], dsn[3]+dsn[4]
	case scheme != "" && !isURL:
		return a, errors.New("the address must start with mysql://, or be a DSN such as user:password@tcp(host:3306)/db")
	default:
		userinfo, rest, err = cutLogin(rest)
		if err != nil {
			return a, err
		}
	}
	a.login, err = parseLogin(userinfo, isURL)
	if err != nil {
		return a, err
	}
	rest, a.options, err = cutOptions(rest)
	if err != nil {
		return a, err
	}
	if a.socket == "" && (scheme == "unix" || !isURL && isPath(rest)) {
		a.socket, rest = socketPath(unescape(rest)), ""
	}
	a.user = cmp.Or(a.user, a.options.get("user"))
	a.password = cmp.Or(a.password, a.options.get("password"))
	a.socket = cmp.Or(a.socket, a.options.get("socket"), a.options.get("unix_socket"))
	err = cmp.Or(a.parsePlace(rest), checkPath(a.socket), a.tls.read(a.options))
	return a, err
}

// parsePlace reads [host[:port]][/database].
func (a *mysqlAddress) parsePlace(place string) (err error) {
	where, database, _ := strings.Cut(place, "/")
	if where != "" {
		a.host, a.port, err = splitHost(where)
		if err != nil {
			return err
		}
	}
	database = strings.TrimSuffix(database, "/")
	a.database = unescape(database)
	if strings.Contains(database, "@") {
		return errMisplaced
	}
	return checkName(database)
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
