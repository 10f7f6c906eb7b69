// Package controllers holds the reconcilers of AgentRuns and Sandboxes.
//
// A run's log is the truth about it, and its status follows the log. A pod's own report is the
// truth about which thread it serves, and its labels follow the report. So neither a restart nor
// a stale cache can give a prompt twice, and no API write stands between a run and a warm pod.
package controllers

import (
	"cmp"
	"context"
	"errors"
	"sync"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/controllers/podspec"
	"runwire.dev/runwire/internal/metrics"
	"runwire.dev/runwire/internal/natsauth"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/internal/tenant"
)

// Options are what the controllers need beside Kubernetes.
type Options struct {
	Log       *runlog.Log
	Authority *natsauth.Authority
	Storage   runlog.Storage
	Pods      podspec.Settings
	// Namespace is the only one that is served, if it is set.
	Namespace string
	// LeaderElectionNamespace holds the lease. Without it there is no election.
	LeaderElectionNamespace string
	// ProbeAddress and MetricsAddress are not listened on if empty.
	ProbeAddress, MetricsAddress string
}

// operator is what the two reconcilers share.
type operator struct {
	Options
	client client.Client
	// api reads past the cache.
	api        client.Reader
	blueprints *blueprints
	fleet      *fleet
	memory     *runMemory
	firstLook  sync.Once
	rush       rush
	runs       waker[runlog.Run]
	sandboxes  waker[client.ObjectKey]
}

// Run runs both controllers until ctx ends.
func Run(ctx context.Context, kubernetes *rest.Config, opts Options) error {
	mgr, err := newManager(kubernetes, opts)
	if err != nil {
		return err
	}
	tenants, err := tenant.NewRegister(mgr.GetConfig())
	if err != nil {
		return err
	}
	o := &operator{Options: opts, client: mgr.GetClient(), api: mgr.GetAPIReader(), memory: newRunMemory()}
	o.blueprints, o.fleet = &blueprints{operator: o}, newFleet(o)
	err = errors.Join(
		addIndexes(ctx, mgr.GetFieldIndexer()),
		watchRuns(mgr, &runReconciler{operator: o, tenants: tenants, events: mgr.GetEventRecorder("runwire")}),
		watchSandboxes(mgr, &sandboxReconciler{operator: o, events: mgr.GetEventRecorder("runwire")}),
		mgr.Add(manager.RunnableFunc(o.listen)),
		mgr.Add(&metrics.State{Cache: o.client, Log: o.Log}),
		mgr.AddHealthzCheck("alive", healthz.Ping),
		mgr.AddReadyzCheck("alive", healthz.Ping),
	)
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func newManager(kubernetes *rest.Config, opts Options) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), networkingv1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	ours, err := labels.Parse(v1alpha1.LabelSandbox)
	if err != nil {
		return nil, err
	}
	var namespaces map[string]cache.Config
	if opts.Namespace != "" {
		namespaces = map[string]cache.Config{opts.Namespace: {}}
	}
	kubernetes = rest.CopyConfig(kubernetes)
	kubernetes.QPS = -1 // the API server's own priority and fairness does this better
	return manager.New(kubernetes, manager.Options{
		Scheme: scheme,
		Cache: cache.Options{
			DefaultNamespaces: namespaces,
			DefaultTransform:  cache.TransformStripManagedFields(),
			ByObject: map[client.Object]cache.ByObject{
				&corev1.Pod{}:                 {Label: ours},
				&networkingv1.NetworkPolicy{}: {Label: ours},
				&corev1.Secret{}:              {Transform: keepIdentity},
			},
		},
		Controller:                    config.Controller{SkipNameValidation: new(true), UsePriorityQueue: new(false)},
		LeaderElection:                opts.LeaderElectionNamespace != "",
		LeaderElectionNamespace:       opts.LeaderElectionNamespace,
		LeaderElectionID:              "runwire-controller",
		LeaderElectionReleaseOnCancel: true,
		HealthProbeBindAddress:        opts.ProbeAddress,
		Metrics:                       metricsserver.Options{BindAddress: cmp.Or(opts.MetricsAddress, "0")},
	})
}

// keepIdentity drops the rest of a Secret's metadata, where kubectl apply keeps a copy of its data.
func keepIdentity(object any) (any, error) {
	if m, ok := object.(*metav1.PartialObjectMetadata); ok {
		m.ObjectMeta = metav1.ObjectMeta{Namespace: m.Namespace, Name: m.Name, UID: m.UID, ResourceVersion: m.ResourceVersion}
	}
	return object, nil
}
