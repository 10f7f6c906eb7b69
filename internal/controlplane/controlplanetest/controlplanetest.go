// Package controlplanetest gives tests a real API server with runwire's CRDs.
// It enforces RBAC, and issues and reviews service account tokens.
package controlplanetest

import (
	"context"
	"fmt"
	"os"
	"testing"

	"k8s.io/client-go/rest"

	"runwire.dev/runwire/internal/controlplane"
)

// Start runs an API server until the test ends, and returns an administrator's access.
func Start(t testing.TB, apiServerFlags ...controlplane.Flag) *rest.Config {
	t.Helper()
	plane, err := controlplane.Start(t.Context(), "", apiServerFlags...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := plane.Stop(); err != nil {
			t.Error(err)
		}
	})
	return plane.Config
}

// Main runs a package's tests against one API server, and exits:
//
//	var config *rest.Config
//
//	func TestMain(m *testing.M) { controlplanetest.Main(m, &config) }
func Main(m interface{ Run() int }, config **rest.Config) {
	plane, err := controlplane.Start(context.Background(), "")
	code := 1
	if err == nil {
		*config = plane.Config
		code = m.Run()
		err = plane.Stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}
