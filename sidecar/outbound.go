package sidecar

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"runwire.dev/runwire/internal/control"
)

// publicRoots is where the sidecar's image has them.
const publicRoots = "/etc/ssl/certs/ca-certificates.crt"

// useOutbound sets the sidecar's own environment, which git and every HTTP and TLS client in it
// follow. Go reads those variables once, so this comes before any connection.
func useOutbound(outbound control.Outbound, paths Paths) error {
	if outbound.ProxyUser != "" {
		proxy, err := url.Parse(outbound.Proxy)
		if err != nil {
			return err
		}
		proxy.User = url.UserPassword(outbound.ProxyUser, outbound.ProxyPassword)
		outbound.Proxy = proxy.String()
	}
	env := outbound.ProxyEnv()
	if outbound.CABundle != "" {
		own := filepath.Join(paths.State, control.CAFile)
		if err := writeRoots(outbound.CABundle, own, filepath.Join(filepath.Dir(paths.Socket), control.CAFile)); err != nil {
			return fmt.Errorf("write the CA bundle: %w", err)
		}
		env = append(env, [2]string{"SSL_CERT_FILE", own})
	}
	for _, variable := range env {
		if err := os.Setenv(variable[0], variable[1]); err != nil {
			return err
		}
	}
	return nil
}

// writeRoots gives the agent a copy of its own, since it can change what it shares with the sidecar.
func writeRoots(bundle, own, agents string) error {
	public, err := os.ReadFile(publicRoots)
	if err != nil {
		return err
	}
	roots := fmt.Appendf(public, "\n%s", bundle)
	if err := os.WriteFile(own, roots, 0o600); err != nil {
		return err
	}
	// After a restart there may be a link in its place, which O_EXCL does not follow.
	file, err := os.OpenFile(agents, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = file.Write(roots)
	return errors.Join(err, file.Close())
}
