package connect

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	rbac "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"runwire.dev/runwire/internal/certtoken"
	"runwire.dev/runwire/streamer/httpapi"
)

// The chart's ClusterRole says where the streamer is.
const (
	roleName            = "runwire-cli"
	namespaceAnnotation = "runwire.dev/namespace"
	serviceAnnotation   = "runwire.dev/service"
)

// TryDoctor ends the errors that runwire doctor can say more about.
const TryDoctor = " Try runwire doctor."

// RequestTimeout bounds a request that streams nothing.
const RequestTimeout = 30 * time.Second

// throughAPIServer uses the service proxy. Unlike a port-forward, RBAC can limit it to one Service.
func (t *Target) throughAPIServer(ctx context.Context) (*Connection, error) {
	namespace, service, err := t.findStreamer(ctx)
	if err != nil {
		return nil, err
	}
	server, _, err := rest.DefaultServerUrlFor(t.Kubernetes)
	if err != nil {
		return nil, err
	}
	proxy := *server
	proxy.Path = path.Join("/", server.Path, "api/v1/namespaces", namespace, "services", service, "proxy", httpapi.RelayPath)
	c := &Connection{URL: &url.URL{Scheme: "http", Host: "runwire-streamer"}, Namespace: t.Namespace, SystemNamespace: namespace}
	if c.Anonymous, err = newRelay(proxy, t.Kubernetes); err != nil {
		return nil, err
	}
	if t.token != "" {
		c.SignedIn = transport.NewBearerAuthRoundTripper(t.token, c.Anonymous)
		return c, nil
	}
	config, err := withIdentity(t.Kubernetes)
	if err == nil {
		c.SignedIn, err = newRelay(proxy, config)
	}
	return c, err
}

func (t *Target) findStreamer(ctx context.Context) (namespace, service string, err error) {
	roles, err := rbac.NewForConfig(t.Kubernetes)
	if err != nil {
		return "", "", err
	}
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	role, err := roles.ClusterRoles().Get(ctx, roleName, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return "", "", fmt.Errorf("runwire is not installed at %s: install its chart, or choose another cluster with --context", t.Kubernetes.Host)
	case apierrors.IsForbidden(err):
		return "", "", fmt.Errorf("runwire is not installed at %s, or its chart's cli.subjects leave you out: %w", t.Kubernetes.Host, err)
	case err != nil:
		return "", "", fmt.Errorf("ask the cluster where runwire is: %w", err)
	}
	return role.Annotations[namespaceAnnotation], role.Annotations[serviceAnnotation], nil
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// withIdentity returns a config whose requests tell the streamer who the API server takes them for.
func withIdentity(config *rest.Config) (*rest.Config, error) {
	if user := config.Impersonate.UserName; user != "" {
		return nil, fmt.Errorf("the kubeconfig acts as %s, which the streamer cannot check; give that user's token with --token", user)
	}
	tlsConfig, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	// This is the innermost wrapper, so it sees the token of a file or of an exec plug-in, fresh.
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			authorization := r.Header.Get("Authorization")
			if authorization == "" {
				token, err := certificateToken(tlsConfig)
				if err != nil {
					return nil, httpapi.Problemf(http.StatusUnauthorized, "%v; give a token with --token", err)
				}
				authorization = "Bearer " + token
			}
			r = r.Clone(r.Context())
			r.Header.Set(httpapi.HeaderRelayAuthorization, authorization)
			return next.RoundTrip(r)
		})
	})
	return config, nil
}

func certificateToken(config *tls.Config) (token string, err error) {
	var certificate *tls.Certificate
	if config != nil && config.GetClientCertificate != nil {
		if certificate, err = config.GetClientCertificate(&tls.CertificateRequestInfo{}); err != nil {
			return "", err
		}
	}
	if certificate == nil || certificate.PrivateKey == nil {
		return "", errors.New("the kubeconfig has neither a token nor a client certificate")
	}
	return certtoken.Sign(certificate, time.Now())
}

// newRelay wraps each request as [httpapi.RelayPath] asks.
func newRelay(proxy url.URL, config *rest.Config) (http.RoundTripper, error) {
	next, err := rest.TransportFor(config)
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		wrapped, address := r.Clone(r.Context()), proxy
		address.RawQuery = url.Values{httpapi.RelayTarget: {r.URL.RequestURI()}}.Encode()
		wrapped.URL, wrapped.Host = &address, ""
		wrapped.Header.Set(httpapi.HeaderRelayAuthorization, r.Header.Get("Authorization"))
		wrapped.Header.Del("Authorization")
		response, err := next.RoundTrip(wrapped)
		if err == nil && response.StatusCode >= http.StatusBadRequest && response.Header.Get("Content-Type") != httpapi.MediaProblem {
			restateAsProblem(response)
		}
		return response, err
	}), err
}

// restateAsProblem gives an answer of the API server's own the form of the streamer's.
func restateAsProblem(response *http.Response) {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10)) // what arrives is enough to show
	response.Body.Close()
	status := metav1.Status{Message: string(body)}
	_ = json.Unmarshal(body, &status) // it may be plain text
	body, _ = json.Marshal(httpapi.Problemf(response.StatusCode, "Kubernetes did not pass the request on to the streamer: %s.%s", status.Message, TryDoctor))
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	response.Header = http.Header{"Content-Type": {httpapi.MediaProblem}}
}
