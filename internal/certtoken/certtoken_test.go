package certtoken_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"slices"
	"testing"
	"time"

	"runwire.dev/runwire/internal/certtoken"
	"runwire.dev/runwire/test/expect"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func newKey() crypto.Signer { return expect.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

// issue makes a client's certificate, unless edit makes it another. With no parent it signs itself.
func issue(parent *tls.Certificate, key crypto.Signer, edit func(*x509.Certificate)) *tls.Certificate {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "dev", Organization: []string{"team"}}, NotBefore: now.Add(-time.Hour), NotAfter: now.Add(time.Hour),
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}, BasicConstraintsValid: true,
	}
	if edit != nil {
		edit(template)
	}
	if parent == nil {
		parent = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der := expect.Must(x509.CreateCertificate(rand.Reader, template, parent.Leaf, key.Public(), parent.PrivateKey))
	return &tls.Certificate{Certificate: append([][]byte{der}, parent.Certificate...), PrivateKey: key, Leaf: expect.Must(x509.ParseCertificate(der))}
}

func asCA(c *x509.Certificate) { c.Subject.CommonName, c.IsCA, c.ExtKeyUsage = rand.Text(), true, nil }

func TestOnlyAClientOfTheClusterIsAccepted(t *testing.T) {
	ca := issue(nil, newKey(), asCA)
	roots := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Leaf.Raw})
	client := issue(ca, newKey(), nil)
	sign := func(certificate *tls.Certificate) string { return expect.Must(certtoken.Sign(certificate, now)) }

	for name, token := range map[string]string{
		"P-256":           sign(client),
		"P-521":           sign(issue(ca, expect.Must(ecdsa.GenerateKey(elliptic.P521(), rand.Reader)), nil)),
		"RSA":             sign(issue(ca, expect.Must(rsa.GenerateKey(rand.Reader, 2048)), nil)),
		"Ed25519":         sign(issue(ca, ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), nil)),
		"an intermediate": sign(issue(issue(ca, newKey(), asCA), newKey(), nil)),
		"a fast clock":    expect.Must(certtoken.Sign(client, now.Add(4*time.Minute))),
	} {
		if user, err := certtoken.Verify(token, roots, now); err != nil || user.Username != "dev" || !slices.Equal(user.Groups, []string{"team", "system:authenticated"}) {
			t.Errorf("%s gave %+v, %v", name, user, err)
		}
	}
	for name, token := range map[string]string{
		"another cluster's":  sign(issue(issue(nil, newKey(), asCA), newKey(), nil)),
		"issued by a client": sign(issue(client, newKey(), nil)),
		"another key":        sign(&tls.Certificate{Certificate: client.Certificate, PrivateKey: newKey()}),
		"no certificate":     sign(&tls.Certificate{PrivateKey: newKey()}),
		"a server's":         sign(issue(ca, newKey(), func(c *x509.Certificate) { c.ExtKeyUsage[0] = x509.ExtKeyUsageServerAuth })),
		"expired":            sign(issue(ca, newKey(), func(c *x509.Certificate) { c.NotAfter = now.Add(-time.Second) })),
		"nameless":           sign(issue(ca, newKey(), func(c *x509.Certificate) { c.Subject.CommonName = "" })),
		"old":                expect.Must(certtoken.Sign(client, now.Add(-6*time.Minute))),
		"for later":          expect.Must(certtoken.Sign(client, now.Add(6*time.Minute))),
		"no JWT":             certtoken.Prefix + "x",
	} {
		if user, err := certtoken.Verify(token, roots, now); err == nil {
			t.Errorf("%s was taken for %+v", name, user)
		}
	}
	if _, err := certtoken.Verify(sign(client), nil, now); err == nil {
		t.Error("a cluster with no client CA accepted a certificate")
	}
}
