package cli

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/client"
)

const completionLimit = 3 * time.Second

var (
	sandboxKind   = v1alpha1.GroupVersion.WithResource("sandboxes")
	runKind       = v1alpha1.GroupVersion.WithResource("agentruns")
	namespaceKind = corev1.SchemeGroupVersion.WithResource("namespaces")

	plainWord = regexp.MustCompile(`^\w[\w./-]*$`)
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

func (a *app) completeSandboxAndThread(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 1 {
		return a.completeThreads(cmd, args, typed)
	}
	return a.completeFirst(sandboxKind)(cmd, args, typed)
}

// completeThreads offers the latest threads of the Sandbox that is the first argument.
func (a *app) completeThreads(cmd *cobra.Command, args []string, _ string) (ids []string, directive cobra.ShellCompDirective) {
	directive = cobra.ShellCompDirectiveNoFileComp
	if len(args) == 0 {
		return nil, directive
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionLimit)
	defer cancel()
	connection, err := a.connect(ctx)
	if err != nil {
		return nil, directive
	}
	if list, err := connection.Client().Threads(ctx, args[0], nil, client.Paging{}); err == nil {
		for _, thread := range list.Threads {
			// An id is any text, and a shell's completion script may expand what it is given.
			if plainWord.MatchString(thread.ID) {
				ids = append(ids, thread.ID)
			}
		}
	}
	return ids, directive
}

func (a *app) completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	config, _ := a.Loader().RawConfig() // a broken one has no contexts
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}
