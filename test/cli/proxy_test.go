package cli

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"runwire.dev/runwire/internal/controlplane"
	"runwire.dev/runwire/internal/controlplane/controlplanetest"
	"runwire.dev/runwire/streamer"
	"runwire.dev/runwire/streamer/streamertest"
	"runwire.dev/runwire/test/expect"
)

// podIP is never dialled. The API server refuses to proxy to a loopback address, so it gets a tunnel.
const podIP = "192.0.2.1"

const egress = `
apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - {name: cluster, connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %q}}}}
`

// tunnel returns the flag that has an API server reach each pod at the same port of 127.0.0.1.
func tunnel(t *testing.T) controlplane.Flag {
	dir := expect.Must(os.MkdirTemp("/tmp", "runwire-tunnel-")) //nolint:usetesting // that may be too long for a socket's path
	t.Cleanup(func() { os.RemoveAll(dir) })
	socket, config := filepath.Join(dir, "socket"), filepath.Join(dir, "egress.yaml")
	server := &httptest.Server{Listener: expect.Must(net.Listen("unix", socket)), Config: &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			pod, err := net.Dial("tcp", "127.0.0.1:"+r.URL.Port())
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadGateway)
				return
			}
			defer pod.Close()
			apiServer, _, err := http.NewResponseController(w).Hijack()
			if err != nil {
				t.Error(err)
				return
			}
			defer apiServer.Close()
			fmt.Fprint(apiServer, "HTTP/1.1 200 OK\r\n\r\n")
			go io.Copy(pod, apiServer) //nolint:errcheck // it ends when either side does
			_, _ = io.Copy(apiServer, pod)
		}),
	}}
	server.Start()
	t.Cleanup(server.Close)
	expect.NoError(t, os.WriteFile(config, fmt.Appendf(nil, egress, socket), 0o600))
	return controlplane.Flag{Name: "egress-selector-config-file", Value: config}
}

func TestAStreamerWithTLSThroughTheAPIServer(t *testing.T) {
	u := newUser(t)
	cluster := controlplanetest.Start(t, tunnel(t))
	certificate, key, err := cert.GenerateSelfSignedCertKey("runwire-streamer", nil, nil)
	pair := filepath.Join(u.dir, "tls.pem")
	u.Must(errors.Join(err, os.WriteFile(pair, append(certificate, key...), 0o600)))
	env := streamertest.Start(t, cluster, func(o *streamer.Options) { o.TLSCertFile, o.TLSKeyFile = pair, pair })
	port := expect.Must(net.ResolveTCPAddr("tcp", strings.TrimPrefix(env.URL, "http://"))).AddrPort().Port()

	kubeconfig := filepath.Join(u.dir, "kubeconfig")
	u.Must(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"it": {Server: cluster.Host, CertificateAuthorityData: cluster.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"it": {ClientCertificateData: cluster.CertData, ClientKeyData: cluster.KeyData}},
		Contexts:       map[string]*clientcmdapi.Context{"it": {Cluster: "it", AuthInfo: "it"}},
		CurrentContext: "it",
	}, kubeconfig))
	u.env = append(u.env, "KUBECONFIG="+kubeconfig, "NAMESPACE="+env.Namespace, "RUNWIRE_TOKEN="+env.Token)

	// As the chart has it with streamer.tls.secretName.
	u.Must(env.Kube.Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "runwire-cli", Annotations: map[string]string{
		"runwire.dev/namespace": env.Namespace, "runwire.dev/service": "https:runwire-streamer:api",
	}}}))
	name := metav1.ObjectMeta{Namespace: env.Namespace, Name: "runwire-streamer"}
	u.Must(env.Kube.Create(t.Context(), &corev1.Service{ObjectMeta: name, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "api", Port: 8080}}}}))
	u.has(u.exits(1, `rw threads app`), "Kubernetes did not pass the request on", "Try runwire doctor.")
	if found := u.exits(1, `rw doctor`); !strings.Contains(found, "✗ Streamer: Kubernetes did not pass") || strings.Contains(found, "Try runwire doctor") {
		t.Errorf("with no pod behind the Service, doctor says:\n%s", found)
	}

	pod := &corev1.Pod{ObjectMeta: name, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "streamer", Image: "any"}}}}
	u.Must(env.Kube.Create(t.Context(), pod))
	pod.Status.PodIPs = []corev1.PodIP{{IP: podIP}}
	u.Must(env.Kube.Status().Update(t.Context(), pod))
	u.Must(env.Kube.Create(t.Context(), &corev1.Endpoints{ObjectMeta: name, Subsets: []corev1.EndpointSubset{{ //nolint:staticcheck // the proxy reads these
		Addresses: []corev1.EndpointAddress{{IP: podIP, TargetRef: &corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}}},
		Ports:     []corev1.EndpointPort{{Name: "api", Port: int32(port)}},
	}}}))

	run := env.CreateRun("a", "t").Start(streamertest.Say("m", "while it runs")...)
	session := u.atTerminal("logs", "--follow", "a").shows("while it runs")
	u.runs(`rw cancel a`)
	run.Finish()
	u.has(session.exits(0), "Succeeded")
}
