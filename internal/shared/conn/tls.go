package conn

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
)

// maxPEM is several times the size of a system's whole CA bundle.
const maxPEM = 4 << 20

// TLSFiles names the PEM files of a private CA and of a client certificate.
// Any may be empty. With Cert alone, that file must hold the key too.
type TLSFiles struct{ CA, Cert, Key string }

// Under returns these files where the stronger ones name none. A certificate never takes another source's key.
func (f TLSFiles) Under(stronger TLSFiles) TLSFiles {
	if stronger.Cert != "" {
		f.Cert, f.Key = stronger.Cert, ""
	}
	f.CA = cmp.Or(stronger.CA, f.CA)
	f.Key = cmp.Or(stronger.Key, f.Key)
	return f
}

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
	first, err := f.loadPair(server)
	if err != nil {
		return nil, err
	}
	var latest atomic.Pointer[tls.Certificate]
	latest.Store(first)
	// Offered even if the server lists other CAs: its refusal then names the real cause.
	cfg.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		// A certificate may be renewed during a run of weeks. While it is half written, the last one stands.
		if CanReread(f.Cert) && CanReread(cmp.Or(f.Key, f.Cert)) {
			if pair, err := f.loadPair(server); err == nil {
				latest.Store(pair)
			}
		}
		return latest.Load(), nil
	}
	return cfg, nil
}

// CanReread reports whether a file can be read a second time. A pipe, as from <(command), cannot.
func CanReread(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (f TLSFiles) loadPair(server string) (*tls.Certificate, error) {
	cert, err := readPEM(f.Cert)
	if err != nil {
		return nil, fmt.Errorf("--%s-cert: %w", server, err)
	}
	key := cert
	if f.Key != "" {
		key, err = readPEM(f.Key)
		if err != nil {
			return nil, fmt.Errorf("--%s-key: %w", server, err)
		}
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("--%[1]s-cert and --%[1]s-key must be a matching, unencrypted PEM pair: %[2]w", server, err)
	}
	return &pair, nil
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
			err = leaf.VerifyHostname(name)
			if err == nil {
				break
			}
		}
		return err
	}
}
