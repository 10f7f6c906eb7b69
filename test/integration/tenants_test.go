package integration

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/client"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/scene"
)

// remakeNamespace does the work of Kubernetes's namespace controller, which local mode lacks.
func remakeNamespace(s *scene.Scene, inherit bool) {
	ctx, old := s.T.Context(), new(corev1.Namespace)
	for _, kind := range []kube.Object{&v1alpha1.AgentRun{}, &v1alpha1.Sandbox{}} {
		s.Must(s.Client.DeleteAllOf(ctx, kind, kube.InNamespace(s.Namespace)))
	}
	awaitNoPods(s)
	s.Eventually("the streamer to see the Sandbox go", func() bool { return len(expect.Must(s.API().Sandboxes(ctx)).Sandboxes) == 0 })
	next := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}
	s.Must(s.Client.Delete(ctx, next.DeepCopy()))
	s.Must(s.Client.Get(ctx, kube.ObjectKeyFromObject(next), old))
	old.Spec.Finalizers = nil
	s.Must(s.Client.SubResource("finalize").Update(ctx, old.DeepCopy()))
	if inherit {
		next.Annotations = map[string]string{v1alpha1.AnnotationInherits: string(old.UID)}
	}
	s.Must(s.Client.Create(ctx, next))
	s.AwaitSandbox(s.Sandbox(), v1alpha1.ReasonReady)
}

func TestANamespaceGetsNothingOfAnEarlierOneUnlessItInherits(t *testing.T) {
	for name, c := range map[string]struct {
		inherit, askFirst bool
		files             string
		turns             int
	}{
		"the controller is first": {files: "new\n", turns: 1},
		"the streamer is first":   {askFirst: true, files: "new\n", turns: 1},
		"it inherits":             {inherit: true, askFirst: true, files: "new\nold\n", turns: 2},
	} {
		t.Run(name, func(t *testing.T) {
			s := parallel(t)
			turns := func() int {
				return len(expect.Must(s.API().Runs(t.Context(), scene.SandboxName, "t", client.Paging{})).Runs)
			}
			s.Sandbox()
			old := s.Run("old", "touch old", scene.InThread("t")).Succeeds()
			expect.Same(t, "turns at first", turns(), 1)

			remakeNamespace(s, c.inherit)
			if c.askFirst {
				threads := expect.Must(s.API().Threads(t.Context(), scene.SandboxName, nil, client.Paging{})).Threads
				expect.Same(t, "the old thread is listed", len(threads) > 0, c.inherit)
			}
			s.Run("new", "touch new; ls", scene.InThread("t")).Prints(c.files)
			expect.Same(t, "turns", turns(), c.turns)
			expect.Same(t, "the old log is there", expect.Must(s.Log.Tail(t.Context(), old.ID())).Ended, c.inherit)
			patch, err := s.API().Run("old").Patch(t.Context())
			if expect.Same(t, "the old patch is served", err == nil, c.inherit); err == nil {
				patch.Close()
			}
		})
	}
}
