package conn

import (
	"crypto/tls"
	"os"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestNoTLSOptionOfMySQLIsIgnored(t *testing.T) {
	t.Parallel()
	certs := bedtest.Certs(t)
	plain := bedtest.NewDatabase(t, bedtest.MariaDB(t, "--skip-ssl")).URL()
	secure := bedtest.NewDatabase(t, bedtest.SQLWith(t, testbed.MySQLOptions{Flavor: testbed.FlavorMariaDB, TLS: certs})).URL()
	stranger := MySQLOptions{TLS: TLSFiles{CA: bedtest.Certs(t).CA}}

	for _, options := range []string{
		"ssl=true", "SSL=1", "ssl", "useSSL=true&requireSSL=true", "useSSL=false&requireSSL=true", "sslaccept=accept_invalid_certs", "sslmode=require",
		"useSSL=true&verifyServerCertificate=false", `ssl={"rejectUnauthorized":false}`, "ssl=false&ssl=true", "tlsVersions=TLSv1.2,TLSv1.3",
		"ssl_ca=" + certs.CA + "&ssl_verify_cert=true", "ssl-cert=" + certs.ClientCert + "&ssl-key=" + certs.ClientKey, "server_name=db1",
	} {
		wantKind(t, refusal(t, plain+"?"+options, MySQLOptions{}), TLS, "the server offers none")
		wantEncrypted(t, true, secure+"?"+options, MySQLOptions{})
	}
	for _, scheme := range []string{"mysqls", "mysql+ssl", "r2dbcs:mysql"} {
		wantKind(t, refusal(t, scheme+strings.TrimPrefix(plain, "mysql"), MySQLOptions{}), TLS, "the server offers none")
	}
	for _, options := range []string{"sslaccept=strict", `ssl={"rejectUnauthorized":true}`, "ssl[rejectUnauthorized]=true", "ssl_verify_identity=True", "sslMode=verify-full", "SslMode=VerifyFull"} {
		wantKind(t, refusal(t, secure+"?"+options, MySQLOptions{}), TLS, "--mysql-ca")
		wantEncrypted(t, true, secure+"?"+options, MySQLOptions{TLS: TLSFiles{CA: certs.CA}})
	}
	wantEncrypted(t, false, secure+"?useSSL=false&verifyServerCertificate=false", MySQLOptions{})
	// Asking for encryption does not take back what the option file verifies.
	wantKind(t, refusal(t, secure+"?useSSL=true", MySQLOptions{SSLMode: "verify_identity"}), TLS, "--mysql-ca")
	wantKind(t, refusal(t, secure+"?ssl=true", stranger), TLS, "--mysql-ca")

	for _, options := range []string{
		"trustCertificateKeyStoreUrl=file:hunter.jks", "ssl=Amazon+RDS", `ssl={"ca":"hunter"}`, "ssl-cipher=hunter", "requireSSL=hunter",
		"tlsVersions=SSLv3", "charset=utf8?ssl=true", "encrypt=hunter",
	} {
		_, err := ParseMySQL(plain + "?parseTime=true&" + options)
		wantError(t, err, "option 2", "--mysql-ssl-mode")
	}
}

// MySQL 5.7 shares with Go only the ciphers of RSA key exchange. make compat has 5.7 itself.
func TestAServerWithOnlyOldCiphers(t *testing.T) {
	t.Parallel()
	certs, err := testbed.NewRSACerts(t.TempDir())
	must(t, err)
	with := func(cipher string) string {
		options := testbed.MySQLOptions{Flavor: testbed.FlavorMariaDB, TLS: certs, Args: []string{"--tls-version=TLSv1.2", "--ssl-cipher=TLS_AES_256_GCM_SHA384:" + cipher}}
		return bedtest.NewDatabase(t, bedtest.SQLWith(t, options)).URL()
	}
	address := with("DHE-RSA-AES256-SHA:AES256-SHA")
	wantEncrypted(t, true, address, MySQLOptions{})
	wantEncrypted(t, true, address, MySQLOptions{SSLMode: "verify_identity", TLS: TLSFiles{CA: certs.CA}})
	wantError(t, refusal(t, address+"?tls-version=TLSv1.3", MySQLOptions{}), "?tls-version=")
	wantKind(t, refusal(t, with("DHE-RSA-AES256-SHA"), MySQLOptions{}), TLS, "--mysql-ssl-mode disabled")
}

func TestNoTLSOptionOfRedisIsIgnored(t *testing.T) {
	t.Parallel()
	for _, options := range []string{"skip_verify=true", "server_name=cache1", "ssl=true", "ssl_cert_reqs=required"} {
		_, err := ParseRedis("redis://cache1?" + options)
		wantError(t, err, "rediss://")
	}
	server := bedtest.RedisWith(t, testbed.RedisOptions{TLS: bedtest.Certs(t)})
	must(t, reachRedis(t, server.Addr+"?skip_verify=true", RedisOptions{}))
}

func TestARenewedClientCertificateIsUsed(t *testing.T) {
	old, renewed := bedtest.Certs(t), bedtest.Certs(t)
	cfg, err := TLSFiles{Cert: old.ClientCert, Key: old.ClientKey}.load("redis")
	must(t, err)
	want, err := tls.LoadX509KeyPair(renewed.ClientCert, renewed.ClientKey)
	must(t, err)
	must(t, os.Rename(renewed.ClientCert, old.ClientCert))
	if got, err := cfg.GetClientCertificate(nil); err != nil || got.Leaf.Equal(want.Leaf) {
		t.Errorf("a certificate was offered without its key (%v)", err)
	}
	must(t, os.Rename(renewed.ClientKey, old.ClientKey))
	if got, err := cfg.GetClientCertificate(nil); err != nil || !got.Leaf.Equal(want.Leaf) {
		t.Errorf("the old certificate is still offered (%v)", err)
	}
}
