// Package certtoken makes a bearer token from a Kubernetes client certificate, for the kubeconfigs
// that have no token. It is a JWT that carries the certificate and is signed with its key, so it
// proves just what a TLS handshake with the API server would. Only a streamer accepts it.
package certtoken

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	authenticationv1 "k8s.io/api/authentication/v1"
)

// Prefix tells these tokens from all others.
const Prefix = "rwc_"

const (
	audience = "runwire.dev"
	// validity is how far from now a token's time may be, either way, as clocks differ.
	validity = 5 * time.Minute
	maxBytes = 32 << 10
)

type claims struct {
	jwt.RegisteredClaims
	Chain [][]byte `json:"chain"`
}

// Sign returns a token that is good for five minutes around now.
func Sign(certificate *tls.Certificate, now time.Time) (string, error) {
	var method jwt.SigningMethod
	switch key := certificate.PrivateKey.(type) {
	case *rsa.PrivateKey:
		method = jwt.SigningMethodPS256
	case *ecdsa.PrivateKey:
		method = jwt.GetSigningMethod(fmt.Sprintf("ES%d", min(key.Params().BitSize, 512)))
	case ed25519.PrivateKey:
		method = jwt.SigningMethodEdDSA
	}
	if method == nil {
		return "", fmt.Errorf("cannot sign with the client certificate's key, a %T", certificate.PrivateKey)
	}
	signed, err := jwt.NewWithClaims(method, claims{
		jwt.RegisteredClaims{Audience: jwt.ClaimStrings{audience}, IssuedAt: jwt.NewNumericDate(now)}, certificate.Certificate,
	}).SignedString(certificate.PrivateKey)
	return Prefix + signed, err
}

// Verify returns the user that the API server would take the token's certificate for.
// The roots are those of the cluster's client CA, as PEM.
func Verify(token string, roots []byte, now time.Time) (user authenticationv1.UserInfo, err error) {
	if len(token) > maxBytes {
		return user, errors.New("it is too long")
	}
	var (
		c    claims
		leaf *x509.Certificate
	)
	_, err = jwt.ParseWithClaims(strings.TrimPrefix(token, Prefix), &c, func(*jwt.Token) (key any, err error) {
		if leaf, err = verifyChain(c.Chain, roots, now); err != nil {
			return nil, err
		}
		return leaf.PublicKey, nil
	}, jwt.WithAudience(audience), jwt.WithValidMethods([]string{"PS256", "ES256", "ES384", "ES512", "EdDSA"}))
	switch {
	case err != nil:
		return user, err
	case c.IssuedAt == nil || now.Sub(c.IssuedAt.Time).Abs() > validity:
		return user, fmt.Errorf("it was signed more than %v from now; check this machine's clock", validity)
	case leaf.Subject.CommonName == "":
		return user, errors.New("the certificate names no user")
	}
	return authenticationv1.UserInfo{
		Username: leaf.Subject.CommonName, Groups: slices.Concat(leaf.Subject.Organization, []string{"system:authenticated"}),
	}, nil
}

func verifyChain(chain [][]byte, roots []byte, now time.Time) (*x509.Certificate, error) {
	certificates, err := x509.ParseCertificates(slices.Concat(chain...))
	if err != nil || len(certificates) == 0 {
		return nil, errors.New("it holds no certificate")
	}
	options := x509.VerifyOptions{
		Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), CurrentTime: now,
		KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	options.Roots.AppendCertsFromPEM(roots)
	for _, intermediate := range certificates[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	_, err = certificates[0].Verify(options)
	return certificates[0], err
}
