package controllers

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/runlog"
)

const (
	// These two leave out finished AgentRuns, so that their number costs nothing.
	indexSandbox = "sandbox"
	indexThread  = "thread"
	// indexCheckpoint has the AgentRuns that left a checkpoint, by thread.
	indexCheckpoint = "checkpoint"
	indexSecret     = "secret"
)

func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	unfinished := func(key func(*v1alpha1.AgentRun) string) client.IndexerFunc {
		return func(o client.Object) []string {
			if run := o.(*v1alpha1.AgentRun); !run.Status.Phase.Finished() {
				return []string{key(run)}
			}
			return nil
		}
	}
	return errors.Join(
		indexer.IndexField(ctx, &v1alpha1.AgentRun{}, indexSandbox, unfinished(func(run *v1alpha1.AgentRun) string { return run.Spec.Sandbox })),
		indexer.IndexField(ctx, &v1alpha1.AgentRun{}, indexThread, unfinished(func(run *v1alpha1.AgentRun) string { return threadOf(run).Key })),
		indexer.IndexField(ctx, &v1alpha1.AgentRun{}, indexCheckpoint, func(o client.Object) []string {
			if run := o.(*v1alpha1.AgentRun); run.Status.Checkpoint != "" {
				return []string{threadOf(run).Key}
			}
			return nil
		}),
		indexer.IndexField(ctx, &corev1.Pod{}, indexSandbox, func(o client.Object) []string { return []string{o.GetLabels()[v1alpha1.LabelSandbox]} }),
		indexer.IndexField(ctx, &v1alpha1.Sandbox{}, indexSecret, func(o client.Object) []string { return secretNames(o.(*v1alpha1.Sandbox)) }),
	)
}

// unfinishedRuns lists from the cache without copying: the caller must not change them.
// It cannot fail once the cache has started.
func (o *operator) unfinishedRuns(ctx context.Context, namespace, index, value string) []v1alpha1.AgentRun {
	var list v1alpha1.AgentRunList
	_ = o.client.List(ctx, &list, client.InNamespace(namespace), client.MatchingFields{index: value}, client.UnsafeDisableDeepCopy)
	return list.Items
}

func idOf(run *v1alpha1.AgentRun) runlog.Run {
	return runlog.Run{Namespace: run.Namespace, Name: run.Name, UID: string(run.UID)}
}

func threadOf(run *v1alpha1.AgentRun) runlog.Thread {
	return runlog.ThreadOf(run.Namespace, run.Spec.Sandbox, run.ThreadID())
}

func sandboxOf(run *v1alpha1.AgentRun) client.ObjectKey {
	return client.ObjectKey{Namespace: run.Namespace, Name: run.Spec.Sandbox}
}

func sandboxOfPod(pod client.Object) client.ObjectKey {
	return client.ObjectKey{Namespace: pod.GetNamespace(), Name: pod.GetLabels()[v1alpha1.LabelSandbox]}
}

func addressOf(pod client.Object) runlog.Pod {
	return runlog.Pod{Namespace: pod.GetNamespace(), Name: pod.GetName()}
}
