//go:build chaos && linux

package chaos

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/client"
	"runwire.dev/runwire/internal/local"
	"runwire.dev/runwire/internal/local/kubelet"
	"runwire.dev/runwire/internal/local/localtest"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/test/postgres"
	"runwire.dev/runwire/test/scene"
)

// stack is one test's runwire. The test's own Log goes straight to NATS, and all else through links.
type stack struct {
	*scene.Scene
	dir string

	nats                           []*process
	postgres, controller, streamer *process
	natsDisk, nodeDisk, dataDisk   disk
	natsLink, dataLink, httpLink   *link
	natsMonitors                   []string
	metrics                        string
	http                           *http.Transport
	app                            *nats.Conn
}

func newStack(t *testing.T, natsServers int, flags ...string) *stack {
	t.Helper()
	s := newController(t, natsServers, flags...)
	s.nodeDisk = s.newDisk("node")
	var err error
	s.Kubelet, err = kubelet.Start(t.Context(), cluster.api, kubelet.Options{
		Dir: filepath.Join(s.nodeDisk.path, "kubelet"), Programs: map[string]string{"runwire-pod": shared("runwire-pod")},
	})
	s.Must(err)
	t.Cleanup(func() { s.Must(s.Kubelet.Stop()) })

	address := freeAddress()
	s.startPostgres()
	s.httpLink, s.http = s.newLink(address), new(http.Transport)
	s.streamer = s.newProcess("streamer", answers(address, "/readyz"), append([]string{
		shared("runwire"), "streamer", "--listen", address, "--root-key-file", shared("root-key"),
		"--nats-url", s.natsLink.address, "--stream-replicas", strconv.Itoa(natsServers), "--database", databaseURL(s.dataLink.address),
	}, flags...)...)
	s.streamer.start()
	s.Namespace = s.Runwire.Namespace(t)
	return s
}

// newController starts only NATS and the controller.
func newController(t testing.TB, natsServers int, flags ...string) *stack {
	t.Helper()
	runwire := &localtest.Runwire{Instance: &local.Instance{Config: cluster.Config, Client: cluster.client, Authority: cluster.authority}}
	s := &stack{Scene: &scene.Scene{Runwire: runwire, T: t}, metrics: freeAddress()}
	var err error
	s.dir, err = os.MkdirTemp(cluster.dir, "stack-") //nolint:usetesting // PostgreSQL's user cannot enter t.TempDir
	s.Must(err)
	s.Must(os.Chmod(s.dir, 0o711))
	s.startNATS(natsServers)
	probe := freeAddress()
	s.controller = s.newProcess("controller", answers(probe, "/readyz"), append([]string{
		shared("runwire"), "controller", "--namespace", home, "--image", "runwire", "--probe-address", probe, "--metrics-address", s.metrics,
		"--nats-egress", `{"to":[{"ipBlock":{"cidr":"127.0.0.1/32"}}]}`, "--nats-url", s.natsLink.address, "--stream-replicas", strconv.Itoa(natsServers),
	}, flags...)...)
	s.startController()
	return s
}

// startController spares the new one the 15 s that a dead one's lease lasts.
func (s *stack) startController() {
	s.T.Helper()
	s.Must(s.Client.DeleteAllOf(s.T.Context(), &coordinationv1.Lease{}, kube.InNamespace(home)))
	s.controller.start()
}

func (s *stack) startNATS(count int) {
	trust, err := cluster.authority.ServerConfig()
	s.Must(err)
	s.natsDisk = s.newDisk("nats")
	var addresses, routes []string
	for range count {
		addresses, routes, s.natsMonitors = append(addresses, freeAddress()), append(routes, freeAddress()), append(s.natsMonitors, freeAddress())
	}
	for i := range count {
		name := fmt.Sprint("nats-", i)
		config := fmt.Sprintf("%sserver_name: %s\nlisten: %q\nhttp: %q\njetstream: {store_dir: %q, max_file_store: 1024TB, sync_interval: %q}\n",
			trust, name, addresses[i], s.natsMonitors[i], filepath.Join(s.natsDisk.path, name), runlog.SyncInterval)
		if count > 1 {
			config += fmt.Sprintf("cluster: {name: runwire, listen: %q, no_advertise: true, routes: [\"nats://%s\"]}\n", routes[i], strings.Join(routes, `", "nats://`))
		}
		file := filepath.Join(s.dir, name+".conf")
		s.Must(os.WriteFile(file, []byte(config), 0o600))
		s.nats = append(s.nats, s.newProcess(name, answers(s.natsMonitors[i], "/healthz"), shared("nats-server"), "--config", file))
		s.nats[i].launch()
	}
	for _, server := range s.nats {
		server.await()
	}
	s.natsLink, s.NATSURL = s.newLink(addresses...), strings.Join(addresses, ",")
	s.Log, err = cluster.authority.Connect(s.NATSURL, "test")
	s.Must(err)
	s.T.Cleanup(s.Log.Close)
	s.app = s.connect(runlog.AppRights("*", ""))
}

func (s *stack) connect(rights runlog.Rights) *nats.Conn {
	creds, err := cluster.authority.Sign(rights, time.Time{})
	s.Must(err)
	conn, err := nats.Connect(s.NATSURL, nats.UserCredentialBytes([]byte(creds)), nats.MaxReconnects(-1),
		nats.ReconnectWait(runlog.SyncInterval), nats.RetryOnFailedConnect(true), nats.IgnoreAuthErrorAbort())
	s.Must(err)
	s.T.Cleanup(conn.Close)
	return conn
}

func databaseURL(address string) string {
	return "postgres://test@" + address + "/postgres?sslmode=disable"
}

func (s *stack) startPostgres() {
	s.dataDisk = s.newDisk("postgres")
	command, owner := postgres.Init(s.T, filepath.Join(s.dataDisk.path, "data"))
	address := freeAddress()
	host, port, _ := strings.Cut(address, ":")
	s.postgres = s.newProcess("postgres", func() bool {
		conn, err := pgx.Connect(s.T.Context(), databaseURL(address))
		return err == nil && conn.Close(context.Background()) == nil
	}, append(command, "-h", host, "-p", port, "-k", "", "-c", "shared_buffers=16MB", "-c", "dynamic_shared_memory_type=mmap")...)
	s.postgres.user = owner
	s.T.Cleanup(func() { s.postgres.end(syscall.SIGQUIT) }) // which frees its shared memory
	s.postgres.start()
	s.dataLink = s.newLink(address)
}

// tenant returns the same stack with another namespace.
func (s *stack) tenant() *stack {
	other := *s
	other.Scene = scene.New(s.T, s.Runwire)
	return &other
}

func (s *stack) caller() *client.Client {
	return &client.Client{URL: "http://" + s.httpLink.address, Token: cluster.token, Namespace: s.Namespace, HTTP: &http.Client{Transport: s.http}}
}

func (s *stack) pod(name string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: name}}
}

// signal reports whether the container was running.
func (s *stack) signal(pod, container string, signal syscall.Signal) bool {
	pid := s.Kubelet.PID(s.Namespace, pod, container)
	return pid != 0 && syscall.Kill(pid, signal) == nil
}

// destroyPod gives the pod no time to do anything.
func (s *stack) destroyPod(name string) bool {
	// A sidecar that is only stopped is not restarted. The kubelet kills it two seconds later.
	hit := s.signal(name, "sidecar", syscall.SIGSTOP)
	s.signal(name, "agent", syscall.SIGSTOP)
	s.Must(kube.IgnoreNotFound(s.Client.Delete(s.T.Context(), s.pod(name), kube.GracePeriodSeconds(0))))
	return hit
}
