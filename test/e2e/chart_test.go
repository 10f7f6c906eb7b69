//go:build e2e

package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/expect"
)

func TestARunOutlivesAnUninstall(t *testing.T) {
	n := newNamespace(t)
	n.create(newSandbox("app", shell))
	n.start("before", v1alpha1.AgentRunSpec{Sandbox: "app", ThreadID: "kept", Prompt: "echo remember $((6 * 7))"})
	n.start("during", v1alpha1.AgentRunSpec{Sandbox: "app", ThreadID: "kept", Prompt: "echo one; until [ -e ~/go-on ]; do sleep 0.1; done; echo two"})
	pod := n.phase("during", v1alpha1.PhaseRunning).Status.Pod
	n.awaitTranscript("app", "kept", "remember 42")

	uninstall(t)
	n.kubectl("exec", pod, "--", "touch", "/home/agent/go-on")
	if err := install(); err != nil {
		t.Fatal(err)
	}

	if result := n.phase("during", v1alpha1.PhaseSucceeded).Status.Result; strings.TrimSpace(result) != "one\ntwo" {
		t.Errorf("the run that went on has the result %q", result)
	}
	if events := n.events("before"); events[len(events)-1].Type() != event.TypeRunFinished {
		t.Errorf("the earlier run's log ends with %+v", events[len(events)-1])
	}
	n.awaitTranscript("app", "kept", "remember 42", `one\ntwo`)
}

func TestValuesForACallerOutsideTheCluster(t *testing.T) {
	const host, origin = "runwire.example.com", "https://app.example.com"
	certificate, key, ca := newCertificate(t, host)
	secret := systemSecret(t, map[string]string{"tls.crt": certificate, "tls.key": key})
	upgrade(t, "--set", "streamer.tls.secretName="+secret+",streamer.ingress.host="+host+",streamer.allowedOrigins[0]="+origin)

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(ca))
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: host}}
	request, err := http.NewRequest(http.MethodOptions, "https://"+forward(t, systemNamespace, component("streamer"), 8080)+"/v1/namespaces/a/tokens", nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header = http.Header{"Origin": {origin}, "Access-Control-Request-Method": {http.MethodPost}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if got := response.Header.Get("Access-Control-Allow-Origin"); got != origin {
		t.Errorf("the allowed origin is %q", got)
	}
	if got := mustExecute(t, "", "kubectl", "--namespace", systemNamespace, "get", "ingress/runwire-streamer", "--output=jsonpath={.spec.tls[0].hosts[0]}"); got != host {
		t.Errorf("the Ingress serves TLS for %q", got)
	}
}

func TestWrongValuesAreRefused(t *testing.T) {
	t.Parallel()
	for value, says := range map[string]string{
		"streamer.replicas=2":                       "streamer.postgres.secretName",
		"streamer.replica=1":                        "replica",
		"streamer.logRetention=7d":                  "logRetention",
		"nats.replicas=2":                           "replicas",
		"proxy.secretName=login":                    "proxy.url",
		"sidecar.resources.requests.memory=lots":    "lots",
		"proxy.url=http://proxy:3128":               "proxy.egress",
		"proxy.url=http://user:password@proxy:3128": "proxy.secretName",
		"nats.external.url=nats://nats:4222":        "nats.external.egress",
		"caBundle=ca.pem":                           "--set-file",
		"nats.logGiB=0":                             "logGiB",
	} {
		if _, err := execute("", "helm", "template", chart, "--set", value); err == nil || !strings.Contains(strings.SplitN(err.Error(), "\n", 2)[1], says) {
			t.Errorf("%s gave %v, want an error about %s", value, err, says)
		}
	}
}

func TestTheRoles(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.start("waits", v1alpha1.AgentRunSpec{Sandbox: "absent", Prompt: "Hi"})
	viewer := *n
	viewer.token = n.tokenOf("runwire-viewer")
	if _, err := viewer.open(http.MethodPost, "/runs/waits/cancel", "*/*", ""); err == nil || !strings.Contains(err.Error(), "403") {
		t.Errorf("a viewer's cancel gave %v, want 403", err)
	}
	n.call(http.MethodPost, "/runs/waits/cancel", "*/*", "")
	if events := viewer.events("waits"); events[len(events)-1].Type() != event.TypeRunFinished {
		t.Errorf("the viewer read the ending %+v", events[len(events)-1])
	}

	n.tokenOf("runwire-admin")
	for role, want := range map[string]bool{"runwire-runner": false, "runwire-admin": true} {
		expect.Same(t, role+" may create a Sandbox", accountMay(t, n.name+":"+role, n.name, "create sandboxes.runwire.dev"), want)
	}
}

func render(t *testing.T, flags ...string) string {
	t.Helper()
	return mustExecute(t, "", "helm", append([]string{"template", "runwire", chart, "--namespace", systemNamespace}, flags...)...)
}

func TestWhatValuesRender(t *testing.T) {
	t.Parallel()
	if first := render(t); first != render(t) || strings.Contains(first, "\nkind: Secret\n") || strings.Contains(first, "helm.sh/hook") {
		t.Error("the chart renders differently each time, or has a Secret or a hook")
	}
	for values, c := range map[string]struct{ has, lacks []string }{
		"nats.external.url=tls://nats.corp:4222,nats.external.egress.to[0].ipBlock.cidr=10.1.0.0/28,nats.replicas=3": {
			has:   []string{"--nats-url=tls://nats.corp:4222", "--public-nats-url=tls://nats.corp:4222", "10.1.0.0/28", "--stream-replicas=3"},
			lacks: []string{"runwire-nats"},
		},
		"streamer.replicas=2,streamer.postgres.secretName=db": {has: []string{"kind: PodDisruptionBudget", "preStop"}, lacks: []string{"transcripts.db"}},
		"monitoring.serviceMonitor=true,monitoring.alerts=true,monitoring.dashboard=true,monitoring.labels.release=x": {
			has: []string{"kind: ServiceMonitor", "alert: RunwireNATSIsDown", `"grafana_dashboard":"1"`, `"release":"x"`},
		},
	} {
		manifests := render(t, "--set", values)
		for _, text := range c.has {
			if !strings.Contains(manifests, text) {
				t.Errorf("with %s, %s is missing", values, text)
			}
		}
		for _, text := range c.lacks {
			if strings.Contains(manifests, text) {
				t.Errorf("with %s, %s is there", values, text)
			}
		}
	}
}

func TestACABundleAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	_, _, ca := newCertificate(t, "corp.test")
	bundle := func(text string) string {
		_, data, _ := strings.Cut(render(t, "--show-only=templates/company.yaml", "--set-literal", "caBundle="+text), "ca.pem: ")
		return expect.Must(strconv.Unquote(strings.TrimSpace(data)))
	}
	for name, text := range map[string]string{
		"clean":                     ca + ca,
		"two files from Windows":    strings.Repeat("\ufeff"+strings.ReplaceAll(ca, "\n", "\r\n"), 2),
		"CR":                        strings.ReplaceAll(ca+ca, "\n", "\r"),
		"indented":                  "  " + strings.ReplaceAll(ca+ca, "\n", " \n  "),
		"joined with no line break": strings.TrimSpace(ca) + strings.TrimSpace(ca),
	} {
		expect.Same(t, name, bundle(text), ca+ca)
	}
}
