package conn

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// sslMode is how much a connection demands of TLS, from the least to the most.
type sslMode int

const (
	modeUnset sslMode = iota
	modeDisabled
	modePreferred
	modeRequired
	modeVerifyCA
	modeVerifyIdentity
)

// sslModes has the spellings of the mysql client and of the usual drivers, folded.
var sslModes = map[string]sslMode{
	"":         modeUnset,
	"disabled": modeDisabled, "disable": modeDisabled, "none": modeDisabled,
	"preferred": modePreferred, "prefer": modePreferred,
	"required": modeRequired, "require": modeRequired, "skipverify": modeRequired, "trust": modeRequired,
	"verifyca":       modeVerifyCA,
	"verifyidentity": modeVerifyIdentity, "verifyfull": modeVerifyIdentity,
}

// tlsSwitches are the options that take true or false, with what true demands at the least.
var tlsSwitches = map[string]sslMode{
	"ssl": modeRequired, "usessl": modeRequired, "requiressl": modeRequired, "trustservercertificate": modeUnset,
	"verifyservercertificate": modeVerifyCA, "sslverifycert": modeVerifyCA,
	"tls": modeVerifyIdentity, "sslverifyidentity": modeVerifyIdentity, "sslverifyservercert": modeVerifyIdentity,
	"sslcheckhostname": modeVerifyIdentity, "sslrejectunauthorized": modeVerifyIdentity,
}

var (
	switchValues    = map[string]bool{"": true, "true": true, "1": true, "yes": true, "on": true, "false": false, "0": false, "no": false, "off": false}
	tlsVersions     = map[string]uint16{"tlsv1": tls.VersionTLS10, "tlsv10": tls.VersionTLS10, "tlsv11": tls.VersionTLS11, "tlsv12": tls.VersionTLS12, "tlsv13": tls.VersionTLS13}
	tlsWord         = regexp.MustCompile(`(?i)ssl|tls|cert|cipher|encrypt|secure|keystore|truststore|fingerprint|rejectunauthorized`)
	dropPunctuation = strings.NewReplacer("-", "", "_", "", ".", "", "[", "", "]", "", " ", "")
)

// fold makes one spelling of ssl-mode, ssl_mode, sslMode and ssl[mode].
func fold(s string) string { return dropPunctuation.Replace(strings.ToLower(s)) }

// SpeaksOfTLS reports whether an option's name has to do with TLS, so that passing over it might weaken a connection.
func SpeaksOfTLS(name string) bool { return tlsWord.MatchString(name) }

// tlsDemands is what an address says about TLS. Where its options disagree, the strictest holds.
type tlsDemands struct {
	mode       sslMode // named outright: it replaces the option file's
	atLeast    sslMode // asked for by a switch: it never lowers the option file's
	files      TLSFiles
	versions   string
	serverName string
}

// read takes in the options that speak of TLS. The others are an application's tuning.
func (d *tlsDemands) read(all options) error {
	for i, o := range all {
		if !d.obey(fold(o.name), o.value) {
			// The option is counted and not quoted: it may be a piece of a password that holds an &.
			return fmt.Errorf("option %d after ? speaks of TLS in a way that this tool cannot obey; "+
				"remove it, and say what it means with --mysql-ssl-mode, --mysql-ca, --mysql-cert and --mysql-key", i+1)
		}
	}
	return nil
}

// obey reports false for an option that speaks of TLS and is not understood.
func (d *tlsDemands) obey(name, value string) bool {
	on, isSwitch := switchValues[fold(value)]
	if demand, ok := tlsSwitches[name]; ok && isSwitch {
		d.flip(name, demand, on)
		return true
	}
	switch name {
	case "sslmode", "ssl", "tls":
		mode, ok := sslModes[fold(value)]
		d.mode = max(d.mode, mode)
		return ok || d.obeyObject(value)
	case "ssldisabled":
		if on {
			d.mode = max(d.mode, modeDisabled)
		}
		return isSwitch
	case "sslaccept":
		demand, ok := map[string]sslMode{"strict": modeVerifyIdentity, "acceptinvalidcerts": modeRequired}[fold(value)]
		d.atLeast = max(d.atLeast, demand)
		return ok
	case "sslca", "sslrootcert":
		d.files.CA = value
	case "sslcert":
		d.files.Cert = value
	case "sslkey":
		d.files.Key = value
	case "servername":
		d.serverName = value
	case "tlsversion", "tlsversions", "enabledtlsprotocols":
		d.versions = value
		_, _, err := versionRange(value)
		return err == nil
	case "password":
	default:
		// In charset=utf8?ssl=true, a wrong separator has put one option inside another.
		return !SpeaksOfTLS(name) && (!strings.Contains(value, "=") || !SpeaksOfTLS(value))
	}
	return true
}

func (d *tlsDemands) flip(name string, demand sslMode, on bool) {
	switch {
	case on:
		d.atLeast = max(d.atLeast, demand)
	case name == "ssl" || name == "usessl" || name == "tls":
		d.mode = max(d.mode, modeDisabled)
	case name == "sslrejectunauthorized":
		d.atLeast = max(d.atLeast, modeRequired)
	}
}

// obeyObject reads Node's ssl={"rejectUnauthorized":true}, which verifies unless told not to.
func (d *tlsDemands) obeyObject(value string) bool {
	object := struct{ RejectUnauthorized bool }{true}
	decoder := json.NewDecoder(strings.NewReader(value))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&object) != nil {
		return false
	}
	d.flip("sslrejectunauthorized", modeVerifyIdentity, object.RejectUnauthorized)
	return true
}

// versionRange reads a list such as TLSv1.2,TLSv1.3.
func versionRange(list string) (oldest, newest uint16, err error) {
	for name := range strings.SplitSeq(list, ",") {
		version, ok := tlsVersions[fold(name)]
		if !ok {
			return 0, 0, errors.New("tls-version must list TLSv1, TLSv1.1, TLSv1.2 or TLSv1.3")
		}
		oldest = min(cmp.Or(oldest, version), version)
		newest = max(newest, version)
	}
	return oldest, newest, nil
}

// settle lays the address over the option file, and the flags over both.
func (d tlsDemands) settle(o MySQLOptions, overSocket bool) (tlsDemands, error) {
	given, ok := sslModes[fold(o.SSLMode)]
	if !ok {
		return d, errors.New("ssl-mode must be disabled, preferred, required, verify_ca or verify_identity")
	}
	if d.namesDetails() && !overSocket && d.mode == modeUnset {
		d.atLeast = max(d.atLeast, modeRequired)
	}
	// What asks for TLS, in the address or by a flag, beats what turns it off.
	wanted := o.ForceTLS || d.atLeast != modeUnset
	d.mode = cmp.Or(d.mode, given)
	if d.mode == modeDisabled && wanted {
		d.mode = modeUnset
	}
	if o.ForceTLS {
		d.files = d.files.Under(o.TLS)
	} else {
		d.files = o.TLS.Under(d.files)
	}
	d.versions = cmp.Or(d.versions, o.TLSVersions)

	switch {
	case o.ForceSSLMode:
		d.mode, d.atLeast = given, modeUnset
	case d.mode != modeUnset:
	case d.files.CA != "":
		d.mode = modeVerifyCA
	case !overSocket && (o.RequireTLS || d.namesDetails()):
		d.mode = modeRequired
	default:
		d.mode = modePreferred
	}
	d.mode = max(d.mode, d.atLeast)
	return d, nil
}

// namesDetails reports whether a file, a version or a name is given, which makes sense only with TLS.
func (d tlsDemands) namesDetails() bool {
	return d.files != TLSFiles{} || d.versions != "" || d.serverName != ""
}

func (d tlsDemands) apply(cfg *mysql.Config) (err error) {
	// A socket is private already, and the mysql client does not encrypt it either.
	if d.mode == modeDisabled || d.mode == modePreferred && cfg.Net == "unix" {
		return nil
	}
	if d.mode == modeVerifyCA && d.files.CA == "" {
		return errors.New("ssl-mode verify_ca needs the CA to verify against; add --mysql-ca")
	}
	cfg.TLS, err = d.files.load("mysql")
	if err != nil {
		return err
	}
	cfg.TLS.ServerName = cmp.Or(d.serverName, hostOf(cfg.Addr), "localhost")
	cfg.TLS.CipherSuites = mysqlCiphers()
	if d.mode != modeVerifyIdentity {
		cfg.TLS.InsecureSkipVerify = true // what the lesser modes mean
		if d.files.CA != "" {
			verifyAny(cfg.TLS) // a CA that was given is never ignored
		}
	}
	if d.mode == modePreferred {
		// This mode accepts no encryption at all, so the TLS 1.1 of an early MySQL 5.7 is a gain.
		cfg.AllowFallbackToPlaintext, cfg.TLS.MinVersion = true, tls.VersionTLS10
		// Anyone on the way could ask for the password as it is, and be given it.
		cfg.AllowCleartextPasswords = false
	}
	if d.versions != "" {
		cfg.TLS.MinVersion, cfg.TLS.MaxVersion, err = versionRange(d.versions)
	}
	return err
}

// mysqlCiphers adds RSA key exchange to Go's defaults: it is the only kind that Go and MySQL 5.7 share.
func mysqlCiphers() []uint16 {
	var ids []uint16
	for _, suite := range tls.CipherSuites() {
		ids = append(ids, suite.ID)
	}
	return append(ids, tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
		tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA)
}
