// Package localtest gives tests and benchmarks the whole of runwire, in local mode with host agents.
package localtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/nats-io/nats.go"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/local"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/test/expect"
)

// Runwire is a running instance. Its Token works in every namespace.
type Runwire struct {
	*local.Instance
	// Log has every right in NATS.
	Log *runlog.Log
}

// Main runs a package's tests against one instance, and exits:
//
//	var runwire localtest.Runwire
//
//	func TestMain(m *testing.M) { localtest.Main(m, &runwire) }
func Main(m interface{ Run() int }, runwire *Runwire) {
	code, err := run(m, runwire)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func run(m interface{ Run() int }, runwire *Runwire) (code int, err error) {
	warnings := slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})
	slog.SetDefault(slog.New(warnings))
	ctrllog.SetLogger(logr.FromSlogHandler(warnings))
	dir, err := os.MkdirTemp("", "runwire-test-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	if err := Build(dir, "runwire-pod", "runwire-code"); err != nil {
		return 0, err
	}
	runwire.Instance, err = local.Start(context.Background(), local.Options{
		Dir: dir, Listen: "127.0.0.1:0", PodProgram: filepath.Join(dir, "runwire-pod"), HostAgents: true,
	})
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, runwire.Stop()) }()
	if runwire.Log, err = runwire.Authority.Connect(runwire.NATSURL, "test"); err != nil {
		return 0, err
	}
	defer runwire.Log.Close()
	return m.Run(), nil
}

// Build puts programs of cmd/ into dir.
func Build(dir string, programs ...string) error {
	build := exec.Command("go", "build", "-o", dir+string(filepath.Separator))
	for _, program := range programs {
		build.Args = append(build.Args, "runwire.dev/runwire/cmd/"+program)
	}
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", build, err, output)
	}
	return nil
}

// Namespace creates one at the restricted Pod Security level. When the test ends, its runs and
// Sandboxes are deleted; if the test failed, its containers' logs are shown.
func (r *Runwire) Namespace(t testing.TB) string {
	t.Helper()
	name := "test-" + strings.ToLower(rand.Text()[:8])
	labels := map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}
	if err := r.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			paths, _ := filepath.Glob(r.Kubelet.LogPath(name, "*", "*"))
			for _, path := range paths {
				if log, _ := os.ReadFile(path); len(log) > 0 {
					t.Logf("%s:\n%s", filepath.Base(path), log)
				}
			}
		}
		for _, kind := range []client.Object{&v1alpha1.AgentRun{}, &v1alpha1.Sandbox{}} {
			if err := r.Client.DeleteAllOf(context.Background(), kind, client.InNamespace(name)); err != nil {
				t.Error(err)
			}
		}
	})
	return name
}

// PID waits until a container runs, and returns its process.
func (r *Runwire) PID(t testing.TB, namespace, pod, container string) (pid int) {
	t.Helper()
	expect.Eventually(t, "the container "+container+" of "+pod+" to run", func() bool {
		pid = r.Kubelet.PID(namespace, pod, container)
		return pid != 0
	})
	return pid
}

// RestartController replaces the controller with one that remembers nothing.
// It must not be called by two tests at once.
func (r *Runwire) RestartController(t testing.TB) {
	t.Helper()
	if err := r.StopController(); err != nil {
		t.Error(err)
	}
	r.StartController()
}

// ConnectNATS connects as an app does, with the right to subscribe to runs, until the test ends.
func (r *Runwire) ConnectNATS(t testing.TB) *nats.Conn {
	t.Helper()
	conn, err := nats.Connect(r.NATSURL, nats.UserCredentials(r.NATSCreds), nats.Timeout(expect.Patience))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}
