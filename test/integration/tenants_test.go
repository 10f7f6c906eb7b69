package integration

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/client"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/scene"
)

// remakeNamespace does the work of Kubernetes's namespace controller, which local mode lacks.
func remakeNamespace(s *scene.Scene) (old, next *corev1.Namespace) {
	ctx, old := s.T.Context(), new(corev1.Namespace)
	for _, kind := range []kube.Object{&v1alpha1.AgentRun{}, &v1alpha1.Sandbox{}} {
		s.Must(s.Client.DeleteAllOf(ctx, kind, kube.InNamespace(s.Namespace)))
	}
	awaitNoPods(s)
	s.Eventually("the streamer to see the Sandbox go", func() bool { return len(expect.Must(s.API().Sandboxes(ctx)).Sandboxes) == 0 })
	next = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}
	s.Must(s.Client.Delete(ctx, next.DeepCopy()))
	s.Must(s.Client.Get(ctx, kube.ObjectKeyFromObject(next), old))
	old.Spec.Finalizers = nil
	s.Must(s.Client.SubResource("finalize").Update(ctx, old.DeepCopy()))
	s.Must(s.Client.Create(ctx, next))
	s.AwaitSandbox(s.Sandbox(), v1alpha1.ReasonReady)
	return old, next
}

func TestANamespaceIsHeldUntilItKeepsOrDeletesAnEarlierOnesThreads(t *testing.T) {
	for name, c := range map[string]struct {
		inherit bool
		files   string
		turns   int
	}{"it deletes": {false, "new\n", 1}, "it keeps": {true, "new\nold\n", 2}} {
		t.Run(name, func(t *testing.T) {
			s := parallel(t)
			turns := func(api *client.Client) (int, error) {
				list, err := api.Runs(t.Context(), scene.SandboxName, "t", client.Paging{})
				if err != nil {
					return 0, err
				}
				return len(list.Runs), nil
			}
			s.Sandbox()
			first, browser := s.Run("old", "touch old", scene.InThread("t")).Succeeds(), s.API()
			browser.Token = expect.Must(browser.NewToken(t.Context(), httpapi.TokenRequest{Sandbox: scene.SandboxName, ThreadID: "t"})).Token
			expect.Same(t, "turns at first", expect.Must(turns(browser)), 1)

			old, next := remakeNamespace(s)
			annotate := func(value string) {
				s.Edit(next, func() { next.Annotations = map[string]string{v1alpha1.AnnotationInherits: value} })
			}
			second := s.Run("new", "touch new; ls", scene.InThread("t")).Shows(v1alpha1.ReasonLogUnavailable, v1alpha1.AnnotationInherits)
			for _, value := range []string{"", "true"} {
				annotate(value)
				_, err := turns(s.API())
				expect.Contains(t, fmt.Sprint(err), v1alpha1.AnnotationInherits)
				expect.Lacks(t, fmt.Sprint(err), string(old.UID))
			}

			annotate(map[bool]string{true: string(old.UID), false: v1alpha1.InheritsNone}[c.inherit])
			second.Prints(c.files)
			expect.Same(t, "turns", expect.Must(turns(s.API())), c.turns)
			expect.Same(t, "the old log is there", expect.Must(s.Log.Tail(t.Context(), first.ID())).Ended, c.inherit)
			_, err := turns(browser)
			expect.Contains(t, fmt.Sprint(err), "namespace that has been deleted")
		})
	}
}
