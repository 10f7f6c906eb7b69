//go:build e2e

package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	runwire "runwire.dev/runwire/client"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/expect"
)

// namespace is one test's own, at the restricted Pod Security level.
type namespace struct {
	t    testing.TB
	name string
	// server is the streamer's URL, and api that of this namespace within it.
	server, api string
	// token has the role runwire-runner here.
	token string
}

func restrictedNamespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}}}
}

func newNamespace(t testing.TB) *namespace {
	t.Helper()
	n := &namespace{t: t, name: "e2e-" + strings.ToLower(rand.Text()[:8])}
	if err := kube.Create(t.Context(), restrictedNamespace(n.name)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(describe(n.name), describe(systemNamespace))
		}
		if err := kube.Delete(context.Background(), restrictedNamespace(n.name)); err != nil {
			t.Error(err)
		}
	})
	n.server = "http://" + forward(t, systemNamespace, component("streamer"), 8080)
	n.api, n.token = n.server+"/v1/namespaces/"+n.name, n.tokenOf("runwire-runner")
	// No pod is admitted before this account exists.
	expect.Succeeds(t, func() error { return kube.Get(t.Context(), n.key("default"), &corev1.ServiceAccount{}) })
	return n
}

// tokenOf creates a service account with a ClusterRole's rights in this namespace.
func (n *namespace) tokenOf(role string) string {
	n.t.Helper()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: role}}
	n.create(&rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: n.name, Name: role}},
	}, account)
	// The API server learns of a binding from a cache, and the streamer remembers a refusal.
	expect.Succeeds(n.t, func() error {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               "system:serviceaccount:" + n.name + ":" + role,
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: n.name, Verb: "get", Group: v1alpha1.GroupVersion.Group, Resource: "agentruns"},
		}}
		if err := kube.Create(n.t.Context(), review); err != nil || review.Status.Allowed {
			return err
		}
		return fmt.Errorf("%s gives no right", role)
	})
	request := &authenticationv1.TokenRequest{}
	if err := kube.SubResource("token").Create(n.t.Context(), account, request); err != nil {
		n.t.Fatal(err)
	}
	return request.Status.Token
}

func (n *namespace) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: n.name, Name: name}
}

func (n *namespace) create(objects ...client.Object) {
	n.t.Helper()
	for _, object := range objects {
		object.SetNamespace(n.name)
		if err := kube.Create(n.t.Context(), object); err != nil {
			n.t.Fatal(err)
		}
	}
}

func (n *namespace) kubectl(args ...string) string {
	n.t.Helper()
	return mustExecute(n.t, "", "kubectl", append([]string{"--namespace", n.name}, args...)...)
}

// apply is kubectl apply.
func (n *namespace) apply(manifests string) {
	n.t.Helper()
	mustExecute(n.t, manifests, "kubectl", "--namespace", n.name, "apply", "--filename=-")
}

// start creates an AgentRun.
func (n *namespace) start(name string, spec v1alpha1.AgentRunSpec) {
	n.t.Helper()
	n.create(&v1alpha1.AgentRun{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec})
}

// await returns a run once it is as wanted, and fails if it finishes otherwise.
func (n *namespace) await(name string, wanted func(*v1alpha1.AgentRun) bool) (run *v1alpha1.AgentRun) {
	n.t.Helper()
	expect.Succeeds(n.t, func() error {
		run = &v1alpha1.AgentRun{}
		if err := kube.Get(n.t.Context(), n.key(name), run); err != nil || wanted(run) {
			return err
		}
		err := fmt.Errorf("the run %s is %s: %+v", name, run.Status.Phase, outcome(run))
		if run.Status.Phase.Finished() {
			n.t.Fatal(err)
		}
		return err
	})
	return run
}

// phase waits until a run has that phase.
func (n *namespace) phase(name string, phase v1alpha1.Phase) *v1alpha1.AgentRun {
	n.t.Helper()
	return n.await(name, func(run *v1alpha1.AgentRun) bool { return run.Status.Phase == phase })
}

// outcome is the Succeeded condition, or an empty one.
func outcome(run *v1alpha1.AgentRun) metav1.Condition {
	if condition := meta.FindStatusCondition(run.Status.Conditions, v1alpha1.ConditionSucceeded); condition != nil {
		return *condition
	}
	return metav1.Condition{}
}

// open sends a request to a path under api. The caller closes the body.
func (n *namespace) open(method, path, accept, body string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(n.t.Context(), method, n.api+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + n.token}, "Accept": {accept}, "Content-Type": {"application/json"}}
	request.Close = true // a kept connection may lead to a pod that has gone
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		problem, _ := io.ReadAll(response.Body)
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, problem)
	}
	return response.Body, nil
}

// call returns the whole answer to a request.
func (n *namespace) call(method, path, accept, body string) string {
	n.t.Helper()
	response, err := n.open(method, path, accept, body)
	if err != nil {
		n.t.Fatal(err)
	}
	defer response.Close()
	content, err := io.ReadAll(response)
	if err != nil {
		n.t.Fatal(err)
	}
	return string(content)
}

func (n *namespace) get(path string) string {
	n.t.Helper()
	return n.call(http.MethodGet, path, "*/*", "")
}

// events reads a run's log to its end, and checks its order.
func (n *namespace) events(run string) (events []event.Event) {
	n.t.Helper()
	var order event.Order
	ctx, cancel := context.WithTimeout(n.t.Context(), patience)
	defer cancel()
	for e, err := range (&runwire.Client{URL: n.server, Token: n.token, Namespace: n.name}).Run(run).Events(ctx) {
		if err == nil {
			err = order.Observe(e)
		}
		if err != nil {
			n.t.Fatalf("after %d events of %s: %v", len(events), run, err)
		}
		events = append(events, e)
	}
	return events
}
