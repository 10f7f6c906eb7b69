package control

import (
	"slices"
	"strings"
)

// CAFile is where, beside the shim's socket, the sidecar puts the certificates for the agent.
const CAFile = "ca.pem"

// Outbound is how a pod's connections leave a company's network.
type Outbound struct {
	// Proxy is a URL with no login. ProxyUser and ProxyPassword are for the sidecar alone.
	Proxy         string   `json:"proxy,omitempty"`
	ProxyUser     string   `json:"proxyUser,omitempty"`
	ProxyPassword string   `json:"proxyPassword,omitempty"`
	NoProxy       []string `json:"noProxy,omitempty"`
	// CABundle holds PEM certificates to trust beside the public ones.
	CABundle string `json:"caBundle,omitempty"`
}

// direct never goes through a proxy: the key proxy and the tool bridge are on loopback.
var direct = []string{"localhost", "127.0.0.1", "::1", ".svc", ".cluster.local"}

// ProxyEnv returns the names and values that make programs use Proxy. Some read only one case.
func (o Outbound) ProxyEnv() (env [][2]string) {
	if o.Proxy == "" {
		return nil
	}
	noProxy := strings.Join(slices.Concat(direct, o.NoProxy), ",")
	for _, v := range [][2]string{{"HTTP_PROXY", o.Proxy}, {"HTTPS_PROXY", o.Proxy}, {"NO_PROXY", noProxy}} {
		env = append(env, v, [2]string{strings.ToLower(v[0]), v[1]})
	}
	return env
}
