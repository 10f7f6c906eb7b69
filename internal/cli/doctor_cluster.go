package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/connect"
)

// oldestKubernetes is also the chart's kubeVersion.
var oldestKubernetes = version.MajorMinor(1, 31)

// noticeWithin is how soon a controller that works has written an object's status.
const noticeWithin = 30 * time.Second

// ordinaryWaits are the reasons of a run or a Sandbox that needs only time.
var ordinaryWaits = []string{v1alpha1.ReasonWarming, v1alpha1.ReasonQueued, v1alpha1.ReasonStarting, v1alpha1.ReasonPreparing}

type cluster struct {
	*doctor
	client.Client
}

// reachCluster returns nil if there is nothing more to look at.
func (d *doctor) reachCluster(ctx context.Context, config *rest.Config) *cluster {
	config = rest.CopyConfig(config)
	config.Timeout = connect.RequestTimeout
	found, err := kubernetesVersion(config)
	if !d.check("Kubernetes", err, found+" at "+config.Host) {
		return nil
	}
	scheme := runtime.NewScheme()
	err = errors.Join(corev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme))
	c := &cluster{doctor: d}
	if err == nil {
		c.Client, err = client.New(config, client.Options{Scheme: scheme})
	}
	for _, kind := range []string{"Sandbox", "AgentRun"} {
		if err == nil {
			_, err = c.RESTMapper().RESTMapping(v1alpha1.GroupVersion.WithKind(kind).GroupKind(), v1alpha1.GroupVersion.Version)
		}
	}
	if meta.IsNoMatchError(err) {
		err = errors.New("they are missing; install runwire's chart, or choose another cluster with --context")
	}
	if !d.check("CRDs", err, "Sandbox and AgentRun are served") || ctx.Err() != nil {
		return nil
	}
	return c
}

func kubernetesVersion(config *rest.Config) (string, error) {
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return "", err
	}
	info, err := server.ServerVersion()
	if err != nil {
		return "", err
	}
	found := info.Major + "." + strings.TrimSuffix(info.Minor, "+") // as EKS and GKE write it
	if parsed, err := version.ParseGeneric(found); err == nil && parsed.LessThan(oldestKubernetes) {
		return "", fmt.Errorf("it is %s, and runwire needs %s or later", found, oldestKubernetes)
	}
	return found, nil
}

// list reports whether there is a list to look at.
func (c *cluster) list(ctx context.Context, subject string, into client.ObjectList, options ...client.ListOption) bool {
	err := c.List(ctx, into, options...)
	if apierrors.IsForbidden(err) {
		c.add(subject, skipped, "you may not list them")
	} else if err != nil {
		c.add(subject, failed, "%v", err)
	}
	return err == nil
}

func (c *cluster) examinePods(ctx context.Context, namespace string) {
	var pods corev1.PodList
	if !c.list(ctx, "Pods in "+namespace, &pods, client.InNamespace(namespace), client.MatchingLabels{"app.kubernetes.io/name": "runwire"}) {
		return
	}
	for _, component := range []string{"controller", "nats", "streamer"} {
		var found bool
		for _, pod := range pods.Items {
			if pod.Labels["app.kubernetes.io/component"] == component && pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodFailed {
				found = true
				c.check("Pod "+pod.Name, podTrouble(&pod), "it is ready")
			}
		}
		if !found && component == "nats" {
			c.add("Pod runwire-nats", skipped, "there is none, as is right with a NATS of your own")
		} else if !found {
			c.add("Pod runwire-"+component, failed, "there is none; see kubectl -n %s get deployments,statefulsets,events", namespace)
		}
	}
}

func podTrouble(pod *corev1.Pod) error {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
			return nil
		} else if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return fmt.Errorf("it has no node: %s", condition.Message)
		}
	}
	for _, container := range pod.Status.ContainerStatuses {
		if ended := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated); ended != nil {
			return fmt.Errorf("it stopped (%s, exit code %d): %s", ended.Reason, ended.ExitCode, strings.TrimSpace(ended.Message))
		} else if waiting := container.State.Waiting; waiting != nil && waiting.Message != "" {
			return fmt.Errorf("%s: %s", waiting.Reason, waiting.Message)
		}
	}
	return fmt.Errorf("it is not ready; see kubectl -n %s describe pod %s", pod.Namespace, pod.Name)
}

// examineNamespace reports whether it may exist. Many users have no right to look.
func (c *cluster) examineNamespace(ctx context.Context, name string) bool {
	missing := apierrors.IsNotFound(c.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{}))
	if missing {
		c.add("Namespace "+name, failed, "it does not exist; choose another with --namespace")
	}
	return !missing
}

func (c *cluster) examineSandboxes(ctx context.Context, namespace string) {
	var sandboxes v1alpha1.SandboxList
	if !c.list(ctx, "Sandboxes", &sandboxes, client.InNamespace(namespace)) {
		return
	} else if len(sandboxes.Items) == 0 {
		c.add("Sandboxes", skipped, "namespace %s has none", namespace)
	}
	for _, sandbox := range sandboxes.Items {
		subject := "Sandbox " + sandbox.Name
		switch ready := meta.FindStatusCondition(sandbox.Status.Conditions, v1alpha1.ConditionReady); {
		case ready == nil:
			c.unnoticed(subject, &sandbox)
		case ready.Status == metav1.ConditionTrue:
			c.add(subject, passed, "it is ready; pods: %d; warm: %d", sandbox.Status.Pods, sandbox.Status.Warm)
		default:
			c.waiting(subject, ready)
		}
	}
}

func (c *cluster) examineRuns(ctx context.Context, namespace string) {
	var runs v1alpha1.AgentRunList
	if !c.list(ctx, "Runs", &runs, client.InNamespace(namespace)) {
		return
	}
	for _, run := range runs.Items {
		subject := "Run " + run.Name
		if state := meta.FindStatusCondition(run.Status.Conditions, v1alpha1.ConditionFinished); state == nil {
			c.unnoticed(subject, &run)
		} else if run.Status.Phase == v1alpha1.PhasePending {
			c.waiting(subject, state)
		}
	}
}

func (c *cluster) waiting(subject string, condition *metav1.Condition) {
	verdict := failed
	if slices.Contains(ordinaryWaits, condition.Reason) {
		verdict = passed
	}
	c.add(subject, verdict, "%s: %s", condition.Reason, condition.Message)
}

func (c *cluster) unnoticed(subject string, object metav1.Object) {
	if created := object.GetCreationTimestamp().Time; time.Since(created) > noticeWithin {
		c.add(subject, failed, "it has no status after %s, so the controller is not at work", age(created))
	} else {
		c.add(subject, skipped, "it is too new to have a status")
	}
}
