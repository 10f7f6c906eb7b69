// Package streamertest runs a streamer against a real API server and a real NATS server.
// There is no controller: the test writes the logs.
package streamertest

import (
	"cmp"
	"context"
	"crypto/rand"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	kube "sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/client"
	"runwire.dev/runwire/internal/runlog/runlogtest"
	"runwire.dev/runwire/streamer"
	"runwire.dev/runwire/test/expect"
)

// Sandbox exists in every test's namespace.
const Sandbox = "app"

// unpooled keeps no connection, which might lead to a streamer that the test has stopped.
var unpooled = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// Env is a namespace of its own, with NATS and a streamer.
type Env struct {
	// Client has every right in the namespace.
	*client.Client
	NATS    *runlogtest.NATS
	Kube    kube.Client
	Options streamer.Options
	// Stop shuts the streamer down, and waits for it.
	Stop func()

	t       testing.TB
	streams sync.Once
}

// Start sets all up until the test ends. Each change is applied to the streamer's options.
func Start(t testing.TB, config *rest.Config, changes ...func(*streamer.Options)) *Env {
	t.Helper()
	ctrllog.SetLogger(logr.Discard())
	kinds := runtime.NewScheme()
	e := &Env{Client: &client.Client{Namespace: newName(), HTTP: unpooled}, NATS: runlogtest.Start(t), t: t}
	expect.NoError(e.t, scheme.AddToScheme(kinds))
	expect.NoError(e.t, v1alpha1.AddToScheme(kinds))
	config = rest.CopyConfig(config)
	config.QPS = -1
	var err error
	e.Kube, err = kube.New(config, kube.Options{Scheme: kinds})
	expect.NoError(e.t, err)
	e.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}})
	e.CreateSandbox(Sandbox, v1alpha1.Transcript{})
	e.Token = e.TokenWith(rbacv1.PolicyRule{Verbs: []string{"*"}})

	e.Options = streamer.Options{
		Kubernetes: e.streamerAccess(config), Log: e.NATS.Log, Authority: e.NATS.Authority,
		Database: filepath.Join(t.TempDir(), "transcripts.db"), PublicNATSURL: e.NATS.URL,
	}
	for _, change := range changes {
		change(&e.Options)
	}
	e.Serve()
	return e
}

func newName() string { return "t-" + strings.ToLower(rand.Text()) }

func (e *Env) create(object kube.Object) {
	e.t.Helper()
	expect.NoError(e.t, e.Kube.Create(e.t.Context(), object))
}

// Serve starts the streamer, on the address that it had if it has run before.
func (e *Env) Serve() {
	e.t.Helper()
	l, err := net.Listen("tcp", cmp.Or(strings.TrimPrefix(e.URL, "http://"), "127.0.0.1:0"))
	expect.NoError(e.t, err)
	if e.URL == "" {
		e.URL = "http://" + l.Addr().String()
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- streamer.Serve(ctx, l, e.Options) }()
	e.Stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			e.t.Errorf("Serve: %v", err)
		}
	})
	e.t.Cleanup(e.Stop)
}

// streamerAccess has only the rights that the chart gives the streamer.
func (e *Env) streamerAccess(admin *rest.Config) *rest.Config {
	name, group := newName(), []string{v1alpha1.GroupVersion.Group}
	e.create(&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: []rbacv1.PolicyRule{
		{APIGroups: group, Resources: []string{"agentruns"}, Verbs: []string{"get", "list", "watch", "create", "patch", "delete"}},
		{APIGroups: group, Resources: []string{"sandboxes"}, Verbs: []string{"get", "list", "watch"}},
		{APIGroups: []string{""}, Resources: []string{"namespaces"}, Verbs: []string{"get"}},
		{APIGroups: []string{"authentication.k8s.io"}, Resources: []string{"tokenreviews"}, Verbs: []string{"create"}},
		{APIGroups: []string{"authorization.k8s.io"}, Resources: []string{"subjectaccessreviews"}, Verbs: []string{"create"}},
	}})
	e.create(&rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name}},
	})
	e.awaitRight(name, "get", "")
	config := rest.CopyConfig(admin)
	config.Impersonate.UserName = name
	return config
}

// TokenWith returns the token of a new service account that has rule on the namespace's AgentRuns.
func (e *Env) TokenWith(rule rbacv1.PolicyRule) string {
	e.t.Helper()
	meta := metav1.ObjectMeta{Namespace: e.Namespace, Name: newName()}
	rule.APIGroups, rule.Resources = []string{v1alpha1.GroupVersion.Group}, []string{"agentruns"}
	account, request := &corev1.ServiceAccount{ObjectMeta: meta}, new(authenticationv1.TokenRequest)
	e.create(account)
	e.create(&rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{rule}})
	e.create(&rbacv1.RoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: meta.Name},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: meta.Name}},
	})
	expect.NoError(e.t, e.Kube.SubResource("token").Create(e.t.Context(), account, request))
	e.awaitRight("system:serviceaccount:"+e.Namespace+":"+meta.Name, rule.Verbs[0], cmp.Or(rule.ResourceNames...))
	return request.Status.Token
}

// awaitRight waits for the API server's own cache of roles.
func (e *Env) awaitRight(user, verb, name string) {
	e.t.Helper()
	expect.Eventually(e.t, "the role to take effect", func() bool {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user,
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Group: v1alpha1.GroupVersion.Group, Resource: "agentruns", Namespace: e.Namespace, Verb: verb, Name: name,
			},
		}}
		e.create(review)
		return review.Status.Allowed
	})
}
