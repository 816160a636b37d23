package conn

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
)

// maxPEM is several times the size of a system's whole CA bundle.
const maxPEM = 4 << 20

// TLSFiles names the PEM files of a private CA and of a client certificate.
// Any may be empty. With Cert alone, that file must hold the key too.
type TLSFiles struct{ CA, Cert, Key string }

// load reads the files. server is "redis" or "mysql", to name the flags.
func (f TLSFiles) load(server string) (*tls.Config, error) {
	cfg := &tls.Config{MinVersion: tls.VersionTLS12}
	if f.CA != "" {
		pem, err := readPEM(f.CA)
		if err != nil {
			return nil, fmt.Errorf("--%s-ca: %w", server, err)
		}
		cfg.RootCAs = x509.NewCertPool()
		if !cfg.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--%s-ca: %s holds no certificate; give a PEM file (-----BEGIN CERTIFICATE-----)", server, f.CA)
		}
	}
	if f.Cert == "" {
		if f.Key != "" {
			return nil, fmt.Errorf("--%[1]s-key needs its certificate; add --%[1]s-cert", server)
		}
		return cfg, nil
	}
	cert, err := readPEM(f.Cert)
	if err != nil {
		return nil, fmt.Errorf("--%s-cert: %w", server, err)
	}
	key := cert
	if f.Key != "" {
		if key, err = readPEM(f.Key); err != nil {
			return nil, fmt.Errorf("--%s-key: %w", server, err)
		}
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("--%[1]s-cert and --%[1]s-key must be a matching, unencrypted PEM pair: %[2]w", server, err)
	}
	// Offered even if the server lists other CAs: its refusal then names the real cause.
	cfg.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	return cfg, nil
}

func readPEM(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxPEM+1))
	if len(data) > maxPEM {
		return nil, fmt.Errorf("%s is larger than %d MB, so it is not a PEM file", path, maxPEM>>20)
	}
	return data, err
}

// verifyAny makes cfg check the server's chain as usual, and accept a
// certificate for any of the names. With no names it checks the chain alone.
func verifyAny(cfg *tls.Config, names ...string) {
	cfg.InsecureSkipVerify = true //nolint:gosec // VerifyConnection does the checking.
	cfg.VerifyConnection = func(state tls.ConnectionState) error {
		if len(state.PeerCertificates) == 0 {
			return errors.New("tls: the server sent no certificate")
		}
		leaf, chain := state.PeerCertificates[0], x509.NewCertPool()
		for _, cert := range state.PeerCertificates[1:] {
			chain.AddCert(cert)
		}
		_, err := leaf.Verify(x509.VerifyOptions{Roots: cfg.RootCAs, Intermediates: chain})
		if err != nil {
			return err
		}
		for _, name := range names {
			if err = leaf.VerifyHostname(name); err == nil {
				break
			}
		}
		return err
	}
}
