package testbed

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"time"
)

// Certs are the PEM files of a private authority, a server (localhost and 127.0.0.1) and a client.
type Certs struct {
	CA                    string
	ServerCert, ServerKey string
	ClientCert, ClientKey string

	roots  *x509.CertPool
	client tls.Certificate
}

// NewCerts makes a fresh set of certificates, good for a day, in the folder.
func NewCerts(dir string) (*Certs, error) {
	return newCerts(dir, func() (crypto.Signer, error) { return ecdsa.GenerateKey(elliptic.P256(), rand.Reader) })
}

// NewRSACerts is NewCerts with RSA keys, which are slower to make and are all that MySQL 5.7 reads.
func NewRSACerts(dir string) (*Certs, error) {
	return newCerts(dir, func() (crypto.Signer, error) { return rsa.GenerateKey(rand.Reader, 2048) })
}

// keyMaker makes a private key.
type keyMaker func() (crypto.Signer, error)

func newCerts(dir string, newKey keyMaker) (*Certs, error) {
	in := func(name string) string { return filepath.Join(dir, name) }
	c := &Certs{
		CA:         in("ca.pem"),
		ServerCert: in("server.pem"), ServerKey: in("server-key.pem"),
		ClientCert: in("client.pem"), ClientKey: in("client-key.pem"),
		roots: x509.NewCertPool(),
	}
	ca, err := newKey.issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "cachetriage test authority"},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil, c.CA, in("ca-key.pem"))
	if err != nil {
		return nil, err
	}
	c.roots.AddCert(ca.Leaf)

	// A Redis replica presents its server certificate as a client.
	usage := []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	_, err = newKey.issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "localhost"}, KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: usage,
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}, &ca, c.ServerCert, c.ServerKey)
	if err != nil {
		return nil, err
	}
	c.client, err = newKey.issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "client"}, KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: usage[1:],
	}, &ca, c.ClientCert, c.ClientKey)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// ClientConfig trusts the authority and offers the client's certificate.
func (c *Certs) ClientConfig() *tls.Config {
	return &tls.Config{RootCAs: c.roots, Certificates: []tls.Certificate{c.client}, ServerName: "127.0.0.1", MinVersion: tls.VersionTLS12}
}

// issue writes a certificate and its new key. With no authority it is self-signed.
func (newKey keyMaker) issue(template *x509.Certificate, ca *tls.Certificate, certFile, keyFile string) (tls.Certificate, error) {
	key, err := newKey()
	if err != nil {
		return tls.Certificate{}, err
	}
	if ca == nil {
		ca = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	certDER, err := x509.CreateCertificate(rand.Reader, template, ca.Leaf, key.Public(), ca.PrivateKey)
	if err != nil {
		return tls.Certificate{}, err
	}
	keyBlock := &pem.Block{Type: "PRIVATE KEY"}
	if rsaKey, ok := key.(*rsa.PrivateKey); ok {
		keyBlock = &pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(rsaKey)}
	} else {
		keyBlock.Bytes, err = x509.MarshalPKCS8PrivateKey(key)
		if err != nil {
			return tls.Certificate{}, err
		}
	}
	for file, block := range map[string]*pem.Block{
		certFile: {Type: "CERTIFICATE", Bytes: certDER},
		keyFile:  keyBlock,
	} {
		if err := os.WriteFile(file, pem.EncodeToMemory(block), 0o600); err != nil {
			return tls.Certificate{}, err
		}
	}
	return tls.LoadX509KeyPair(certFile, keyFile)
}
