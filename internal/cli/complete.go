package cli

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"

	"runwire.dev/runwire/api/v1alpha1"
)

const completionLimit = 3 * time.Second

var (
	sandboxKind   = v1alpha1.GroupVersion.WithResource("sandboxes")
	runKind       = v1alpha1.GroupVersion.WithResource("agentruns")
	namespaceKind = corev1.SchemeGroupVersion.WithResource("namespaces")
)

// completeFirst offers names for the first argument, and nothing for the others.
func (a *app) completeFirst(kind schema.GroupVersionResource) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.completeNames(kind)(cmd, args, typed)
	}
}

// completeNames offers nothing on an error, which a shell has nowhere to show.
func (a *app) completeNames(kind schema.GroupVersionResource) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (names []string, directive cobra.ShellCompDirective) {
		directive = cobra.ShellCompDirectiveNoFileComp
		target, err := a.Resolve()
		if err != nil || target.Kubernetes == nil {
			return nil, directive
		}
		objects, err := metadata.NewForConfig(target.Kubernetes)
		if err != nil {
			return nil, directive
		}
		if kind == namespaceKind {
			target.Namespace = metav1.NamespaceNone
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), completionLimit)
		defer cancel()
		if list, err := objects.Resource(kind).Namespace(target.Namespace).List(ctx, metav1.ListOptions{}); err == nil {
			for _, item := range list.Items {
				names = append(names, item.Name)
			}
		}
		return names, directive
	}
}

func (a *app) completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	config, _ := a.Loader().RawConfig() // a broken one has no contexts
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}
