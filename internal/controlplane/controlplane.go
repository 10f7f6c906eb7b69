// Package controlplane runs a real etcd and kube-apiserver on loopback, with runwire's CRDs.
// There is no scheduler, kubelet or controller manager.
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"runwire.dev/runwire/config/crd"
)

const (
	// timeout bounds each start and stop, and leaves room for a busy machine.
	timeout  = 2 * time.Minute
	maxTries = 3
)

// ControlPlane is a running API server.
type ControlPlane struct {
	// Config and Kubeconfig are an administrator's. Both change with each start.
	Config     *rest.Config
	Kubeconfig []byte

	env     *envtest.Environment
	scratch string
	log     *os.File
	tether  *tether
}

// Flag is one more setting of the API server.
type Flag struct{ Name, Value string }

// Start fetches the programs if they are missing, and runs them. Objects and the key that signs
// service account tokens are kept in dir; with no dir they last until Stop.
func Start(ctx context.Context, dir string, apiServerFlags ...Flag) (*ControlPlane, error) {
	programs, err := findPrograms(ctx)
	if err != nil {
		return nil, err
	}
	// Another process can take a port between its being picked and used, and envtest tries no other.
	for try := 1; ; try++ {
		c, err := start(programs, dir, apiServerFlags)
		if err == nil || try == maxTries || !strings.Contains(err.Error(), syscall.EADDRINUSE.Error()) {
			return c, err
		}
	}
}

func start(programs, dir string, apiServerFlags []Flag) (_ *ControlPlane, err error) {
	c := &ControlPlane{}
	// TMPDIR may be too long for a socket's path.
	if c.scratch, err = os.MkdirTemp("/tmp", "runwire-etcd-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, c.Stop())
		}
	}()
	durable := dir != ""
	if !durable {
		dir = c.scratch
	}
	if err := c.configure(programs, dir, durable); err != nil {
		return nil, err
	}
	for _, flag := range apiServerFlags {
		c.env.ControlPlane.APIServer.Configure().Set(flag.Name, flag.Value)
	}
	if c.Config, err = c.env.Start(); err != nil {
		return nil, fmt.Errorf("%w; its log ends:\n%s", err, c.logTail())
	}
	c.Kubeconfig = c.env.KubeConfig
	return c, nil
}

func (c *ControlPlane) configure(programs, dir string, durable bool) (err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if c.log, err = os.Create(filepath.Join(dir, "control-plane.log")); err != nil {
		return err
	}
	signingKey := filepath.Join(dir, "service-account.key")
	if _, _, err := keyutil.LoadOrGenerateKeyFile(signingKey); err != nil {
		return err
	}
	definitions, err := crd.All()
	if err != nil {
		return err
	}
	if c.tether, err = newTether(c.scratch); err != nil {
		return err
	}

	// etcd asks nobody who they are, so it listens in a private folder. envtest waits for
	// /health on the port that it picked, which the metrics listener serves.
	socket, peerSocket := "unix://"+filepath.Join(c.scratch, "client"), "unix://"+filepath.Join(c.scratch, "peer")
	etcd := &envtest.Etcd{DataDir: filepath.Join(dir, "etcd"), Out: c.log, Err: c.log}
	if etcd.Path, err = c.tether.wrap(filepath.Join(programs, "etcd")); err != nil {
		return err
	}
	if etcd.URL, err = freeURL(); err != nil {
		return err
	}
	etcd.Configure().
		Set("listen-client-urls", socket).Set("listen-peer-urls", peerSocket).
		Set("listen-metrics-urls", etcd.URL.String()).
		Set("unsafe-no-fsync", strconv.FormatBool(!durable)).
		Set("election-timeout", "500").Set("log-level", "warn")

	apiServer := &envtest.APIServer{Out: c.log, Err: c.log}
	if apiServer.Path, err = c.tether.wrap(filepath.Join(programs, "kube-apiserver")); err != nil {
		return err
	}
	apiServer.Configure().
		Set("etcd-servers", socket).
		// Tokens outlive a restart, though the port changes.
		Set("service-account-issuer", "https://kubernetes.default.svc.cluster.local").
		Set("service-account-key-file", signingKey).Set("service-account-signing-key-file", signingKey).
		// Without these it looks for a default route, which a machine that is offline lacks.
		Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").
		// Without this an open watch holds up the stop for a minute.
		Set("shutdown-send-retry-after", "true")

	c.env = &envtest.Environment{
		ControlPlane:             envtest.ControlPlane{Etcd: etcd, APIServer: apiServer},
		CRDInstallOptions:        envtest.CRDInstallOptions{CRDs: definitions, MaxTime: timeout},
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: timeout,
		ControlPlaneStopTimeout:  timeout,
	}
	return nil
}

func (c *ControlPlane) logTail() string {
	log, err := os.ReadFile(c.log.Name())
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return strings.Join(lines[max(0, len(lines)-10):], "\n")
}

// Stop ends both programs and waits for them.
func (c *ControlPlane) Stop() error {
	var err error
	if c.env != nil {
		err = c.env.Stop()
	}
	if c.tether != nil {
		c.tether.close()
	}
	c.log.Close()
	return errors.Join(err, os.RemoveAll(c.scratch))
}
