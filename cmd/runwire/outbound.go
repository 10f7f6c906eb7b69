package main

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/client-go/util/cert"

	"runwire.dev/runwire/internal/control"
)

// These keep the proxy's login off the command line.
const (
	proxyUserVariable     = "RUNWIRE_PROXY_USERNAME"
	proxyPasswordVariable = "RUNWIRE_PROXY_PASSWORD"
)

// outboundFlags say how pods' connections leave a company's network.
type outboundFlags struct {
	proxy, caFile string
	noProxy       []string
}

func (f *outboundFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.proxy, "proxy", "", "the URL of an HTTP proxy for pods; its login is $"+proxyUserVariable+" and $"+proxyPasswordVariable)
	flags.StringSliceVar(&f.noProxy, "no-proxy", nil, "a host or domain that pods reach without the proxy; repeatable")
	flags.StringVar(&f.caFile, "ca-file", "", "PEM certificates that pods trust beside the public ones")
}

func (f *outboundFlags) read() (outbound control.Outbound, err error) {
	if f.proxy != "" {
		switch proxy, err := url.Parse(f.proxy); {
		case err != nil || proxy.Scheme != "http" || proxy.Hostname() == "":
			return outbound, errors.New("--proxy must be a URL such as http://proxy.example.com:3128")
		case proxy.User != nil:
			return outbound, errors.New("agents can read --proxy, so put its login in " + proxyUserVariable + " and " + proxyPasswordVariable)
		}
		outbound = control.Outbound{
			Proxy: f.proxy, NoProxy: f.noProxy, ProxyUser: tidy(os.Getenv(proxyUserVariable)), ProxyPassword: tidy(os.Getenv(proxyPasswordVariable)),
		}
	}
	if f.caFile == "" {
		return outbound, nil
	}
	text, err := os.ReadFile(f.caFile)
	if err != nil {
		return outbound, fmt.Errorf("--ca-file: %w", err)
	}
	// Only certificates go on to agents, whatever else the file holds.
	certificates, err := cert.ParseCertsPEM([]byte(strings.ReplaceAll(string(text), "\ufeff", "")))
	if err != nil {
		return outbound, fmt.Errorf("--ca-file must hold PEM certificates: %w", err)
	}
	bundle, err := cert.EncodeCertificates(certificates...)
	outbound.CABundle = string(bundle)
	return outbound, err
}

// tidy undoes what editors and shells add to a Secret's value.
func tidy(value string) string { return strings.TrimSpace(strings.TrimPrefix(value, "\ufeff")) }
