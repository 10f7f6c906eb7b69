// Package connect finds the streamer for the command line, and signs in to it as the user.
package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/transport"

	"runwire.dev/runwire/client"
	"runwire.dev/runwire/internal/local"
)

// The variables that stand in for [Options.Server] and [Options.Token].
const (
	ServerVariable = "RUNWIRE_SERVER"
	TokenVariable  = "RUNWIRE_TOKEN"
)

// Options are what the user chose. Any may be empty.
type Options struct {
	Kubeconfig, Context, Namespace string
	// Server is the streamer's URL. With it, no credential of the kubeconfig is used.
	Server string
	// Token goes to the streamer in place of the kubeconfig's identity.
	Token string
}

// Target is the install that the options lead to.
type Target struct {
	Namespace string
	// Kubernetes is nil when the user gave only a streamer.
	Kubernetes *rest.Config

	server, token string
}

// Connection leads to a streamer.
type Connection struct {
	// URL is for the two transports alone, unless the streamer is reached directly.
	URL       *url.URL
	Namespace string
	// SystemNamespace holds the chart's pods. It is empty for a streamer that is reached directly.
	SystemNamespace string
	// Anonymous adds no credentials, and SignedIn adds the user's.
	Anonymous, SignedIn http.RoundTripper
	// LacksToken is set if the user named a streamer, and gave no token for it.
	LacksToken bool
}

// Resolve reads the environment and the kubeconfig, and makes no request.
func (o Options) Resolve() (*Target, error) {
	t := &Target{server: cmp.Or(o.Server, os.Getenv(ServerVariable)), token: strings.TrimSpace(cmp.Or(o.Token, os.Getenv(TokenVariable)))}
	if t.server == "" && o.Kubeconfig == "" && o.Context == "" {
		if dev := local.Find(local.DefaultDir); dev != nil {
			o.Kubeconfig = dev.Kubeconfig
		}
	}
	loader := o.Loader()
	namespace, _, err := loader.Namespace()
	if t.Namespace = cmp.Or(o.Namespace, namespace, "default"); t.server != "" {
		return t, nil
	}
	if err == nil {
		t.Kubernetes, err = loader.ClientConfig()
	}
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("there is no cluster to ask: set KUBECONFIG, give --server, or start runwire dev in this folder")
	} else if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	t.Kubernetes.QPS = -1
	raw, err := loader.RawConfig()
	if chosen := raw.Contexts[cmp.Or(o.Context, raw.CurrentContext)]; chosen != nil && local.IsKubeconfig(chosen.LocationOfOrigin) {
		dir := filepath.Dir(chosen.LocationOfOrigin)
		dev := local.Find(dir)
		if dev == nil {
			return nil, fmt.Errorf("the kubeconfig is that of a runwire dev which is not running; start it with: runwire dev --dir %q", dir)
		}
		t.server, t.token = dev.URL, cmp.Or(t.token, dev.Token)
	}
	return t, err
}

// Loader reads kubeconfigs as kubectl does.
func (o Options) Loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.Kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: o.Context})
}

// Connect finds the target's streamer.
func (t *Target) Connect(ctx context.Context) (*Connection, error) {
	if t.server != "" {
		return Direct(t.server, t.token, t.Namespace)
	}
	return t.throughAPIServer(ctx)
}

// Direct is the connection to a streamer that this machine can reach. The token may be empty.
func Direct(server, token, namespace string) (*Connection, error) {
	address, err := url.Parse(strings.TrimSpace(server))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, fmt.Errorf("%q is not the URL of a streamer, such as https://runwire.example.com", server)
	}
	c := &Connection{URL: address, Namespace: namespace, Anonymous: http.DefaultTransport, SignedIn: http.DefaultTransport, LacksToken: token == ""}
	if token != "" {
		c.SignedIn = transport.NewBearerAuthRoundTripper(token, c.Anonymous)
	}
	return c, nil
}

// HTTP acts as the user. It follows no redirect, which would take their token elsewhere.
func (c *Connection) HTTP() *http.Client {
	return &http.Client{Transport: c.SignedIn, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// Client acts as the user, in their namespace.
func (c *Connection) Client() *client.Client {
	return &client.Client{URL: c.URL.String(), Namespace: c.Namespace, HTTP: c.HTTP()}
}
