//go:build chaos && linux

// Package chaos runs runwire's parts as processes, breaks them, and holds each run to the
// promises of docs/reliability.md.
package chaos

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/go-logr/logr"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	authenticationv1 "k8s.io/api/authentication/v1"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/controlplane"
	"runwire.dev/runwire/internal/credentials"
	"runwire.dev/runwire/internal/local/collector"
	"runwire.dev/runwire/internal/natsauth"
)

// dirVariable tells the test binary that it is in its own mount namespace, and where its files are.
const dirVariable = "RUNWIRE_CHAOS_DIR"

// home is the namespace of the root key and the lease.
const home = "default"

var seed = flag.Uint64("seed", 0, "the seed of the runs and faults; 0 picks one")

// cluster is what the tests share. They run one at a time.
var cluster struct {
	*controlplane.ControlPlane
	dir       string
	client    client.WithWatch
	api       *kubernetes.Clientset
	authority *natsauth.Authority
	token     string
}

func TestMain(m *testing.M) {
	run := buildAndUnshare
	if cluster.dir = os.Getenv(dirVariable); cluster.dir != "" {
		run = func() error { return runTests(m) }
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// buildAndUnshare starts this binary again where it may mount small disks that nobody else sees.
func buildAndUnshare() error {
	dir, err := os.MkdirTemp("", "runwire-chaos-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	build := exec.Command("go", "build", "-o", dir, "runwire.dev/runwire/cmd/...", "github.com/nats-io/nats-server/v2")
	build.Stderr = os.Stderr
	if err := errors.Join(os.Chmod(dir, 0o711), build.Run()); err != nil {
		return err
	}
	tests := exec.Command(os.Args[0], os.Args[1:]...)
	tests.Env, tests.Stdout, tests.Stderr = append(os.Environ(), dirVariable+"="+dir), os.Stdout, os.Stderr
	tests.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL}
	if uid, gid := os.Getuid(), os.Getgid(); uid != 0 {
		attributes := tests.SysProcAttr
		attributes.Cloneflags, attributes.AmbientCaps = unix.CLONE_NEWUSER, []uintptr{unix.CAP_SYS_ADMIN}
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
	}
	if err := tests.Start(); err != nil {
		return fmt.Errorf("the tests need a mount namespace, so run them as root or allow user namespaces: %w", err)
	}
	return tests.Wait()
}

func runTests(m *testing.M) (err error) {
	errorsOnly := slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})
	slog.SetDefault(slog.New(errorsOnly))
	ctrllog.SetLogger(logr.FromSlogHandler(errorsOnly))
	ctx, stop := context.WithCancel(context.Background())
	if cluster.ControlPlane, err = controlplane.Start(ctx, ""); err != nil {
		stop()
		return err
	}
	defer func() { stop(); err = errors.Join(err, cluster.Stop()) }()
	if err := install(ctx); err != nil {
		return err
	}
	go collector.Run(ctx, metadata.NewForConfigOrDie(cluster.Config)) //nolint:errcheck // the leak test shows if it does not run
	if m.Run() != 0 {
		return errors.New("a test failed")
	}
	return nil
}

// install gives the processes their keys, and the tests a caller's token.
func install(ctx context.Context) (err error) {
	kinds, root := runtime.NewScheme(), natsauth.NewRoot()
	if err := errors.Join(scheme.AddToScheme(kinds), v1alpha1.AddToScheme(kinds),
		os.WriteFile(shared("kubeconfig"), cluster.Kubeconfig, 0o600), os.WriteFile(shared("root-key"), []byte(root), 0o600)); err != nil {
		return err
	}
	cluster.api = kubernetes.NewForConfigOrDie(cluster.Config)
	if cluster.client, err = client.NewWithWatch(cluster.Config, client.Options{Scheme: kinds}); err != nil {
		return err
	}
	if cluster.authority, err = natsauth.New(root); err != nil {
		return err
	}
	caller := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: "caller"}}
	request := new(authenticationv1.TokenRequest)
	request.Spec.ExpirationSeconds = new(int64(24 * 3600))
	err = errors.Join(
		cluster.client.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: credentials.SecretName}, StringData: map[string]string{"root-key": root},
		}),
		cluster.client.Create(ctx, caller),
		cluster.client.Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: caller.Name}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: home, Name: caller.Name}},
		}),
		cluster.client.SubResource("token").Create(ctx, caller, request))
	cluster.token = request.Status.Token
	return err
}

func shared(name string) string { return filepath.Join(cluster.dir, name) }

// sized returns the size for the short form, or the full one.
func sized(short, full int) int {
	if testing.Short() {
		return short
	}
	return full
}
