package controlplane

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const (
	kubernetesVersion = "1.34"
	// The etcd that distributions package is 3.4, on which the API server's watches fail.
	etcdPackage, etcdVersion = "go.etcd.io/etcd/server/v3", "v3.6.17"
)

// findPrograms returns a folder that holds etcd and kube-apiserver.
func findPrograms(ctx context.Context) (string, error) {
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		return filepath.Abs(dir)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "runwire", "kubernetes-"+kubernetesVersion+"-etcd-"+etcdVersion)
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	fmt.Fprintf(os.Stderr, "Fetching etcd and kube-apiserver, once, into %s\n", dir)
	if err := fetch(ctx, dir); err != nil {
		return "", fmt.Errorf("fetch etcd and kube-apiserver (or set KUBEBUILDER_ASSETS to a folder that has them): %w", err)
	}
	return dir, nil
}

// fetch makes dir only once it is complete.
func fetch(ctx context.Context, dir string) error {
	work := dir + ".partial"
	if err := os.RemoveAll(work); err != nil {
		return err
	}
	if err := os.Mkdir(work, 0o755); err != nil {
		return err
	}
	defer os.RemoveAll(work)
	source := fromEnvtest
	// conda-forge builds the API server for Linux only.
	if _, err := exec.LookPath("micromamba"); err == nil && runtime.GOOS == "linux" {
		source = fromCondaForge
	}
	programs, err := source(ctx, work)
	if err != nil {
		return err
	}
	complete := filepath.Join(work, "complete")
	if err := os.Mkdir(complete, 0o755); err != nil {
		return err
	}
	for _, name := range []string{"etcd", "kube-apiserver"} {
		if err := os.Link(filepath.Join(programs, name), filepath.Join(complete, name)); err != nil {
			return err
		}
	}
	return os.Rename(complete, dir)
}

func fromCondaForge(ctx context.Context, work string) (string, error) {
	prefix := filepath.Join(work, "conda")
	programs := filepath.Join(prefix, "bin")
	for _, line := range [][]string{
		{"micromamba", "create", "--quiet", "--yes", "--no-deps", "--prefix", prefix, "--channel", "conda-forge", "kubernetes-server=" + kubernetesVersion},
		// go install refuses a module with replace lines, which etcd's has.
		{"go", "mod", "init", "etcd"},
		{"go", "get", etcdPackage + "@" + etcdVersion},
		{"go", "build", "-o", filepath.Join(programs, "etcd"), etcdPackage},
	} {
		cmd := exec.CommandContext(ctx, line[0], line[1:]...)
		cmd.Dir, cmd.Env = work, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
		if output, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%s: %w\n%s", cmd, err, output)
		}
	}
	return programs, nil
}

// fromEnvtest starts a control plane, as envtest offers its download in no other way.
func fromEnvtest(_ context.Context, work string) (string, error) {
	env := &envtest.Environment{
		DownloadBinaryAssets: true, DownloadBinaryAssetsVersion: kubernetesVersion, BinaryAssetsDirectory: work,
		UseExistingCluster: new(false), ControlPlaneStartTimeout: timeout, ControlPlaneStopTimeout: timeout,
	}
	if _, err := env.Start(); err != nil {
		return "", err
	}
	return filepath.Dir(env.ControlPlane.APIServer.Path), env.Stop()
}
