package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/scene"
)

func warm(count int32) func(*sandboxSpec) {
	return func(spec *sandboxSpec) { spec.Lifecycle.Warm = count }
}

// awaitPool waits until count pods are warm, none of them among old, and returns their names.
func awaitPool(s *scene.Scene, sandbox *v1alpha1.Sandbox, count int, old ...string) (names []string) {
	s.T.Helper()
	s.Eventually(fmt.Sprint(count, " warm pods"), func() bool {
		names = nil
		for _, pod := range s.Pods() {
			if pod.Labels[v1alpha1.LabelThread] == "" {
				names = append(names, pod.Name)
			}
		}
		s.Must(s.Client.Get(s.T.Context(), client.ObjectKeyFromObject(sandbox), sandbox))
		return len(names) == count && int(sandbox.Status.Warm) == count && !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(old, name) })
	}, &sandbox.Status, &names)
	return names
}

func TestEachWarmPodServesOneThreadAndThePoolRefills(t *testing.T) {
	s := parallel(t)
	const size = 6
	sandbox := s.Sandbox(warm(size), func(spec *sandboxSpec) { spec.Workspace.Setup = []string{"echo once >> ~/setups"} })
	pool := awaitPool(s, sandbox, size)
	var runs []*scene.Run
	for i := range size {
		runs = append(runs, s.Run(fmt.Sprint("run-", i), "cat ~/setups", func(spec *runSpec) { spec.Model = "its-own" }))
	}
	var used []string
	for _, run := range runs {
		expect.Lacks(t, run.Prints("once\n").Progress(), "setup")
		used = append(used, run.Status.Pod)
	}
	if slices.Sort(used); !slices.Equal(used, pool) {
		t.Errorf("the runs had %v of the pool %v", used, pool)
	}
	awaitPool(s, sandbox, size, pool...)
}

func TestAWarmPodNeverServesAnOldCommit(t *testing.T) {
	s := parallel(t)
	repo := s.Repo()
	repo.Git("branch", "old")
	repo.Commit("README.md", "warmed\n")
	sandbox := s.Sandbox(repo.AsWorkspace, warm(2), func(spec *sandboxSpec) { spec.Workspace.Setup = []string{"cat README.md >> ~/setups"} })
	pool := awaitPool(s, sandbox, 2)
	repo.Commit("README.md", "pushed\n")
	latest, onRef := s.Run("latest", "cat ~/setups"), s.Run("on-ref", "cat ~/setups", func(spec *runSpec) { spec.Ref = "old" })
	for _, run := range []*scene.Run{latest.Prints("warmed\npushed\n"), onRef.Prints("warmed\nhello\n")} {
		if !slices.Contains(pool, run.Status.Pod) || run.Patch() != "" {
			t.Errorf("run %s had pod %s and the patch %q", run.Name, run.Status.Pod, run.Patch())
		}
	}
}

func TestARunTakesAPodThatIsStillWarming(t *testing.T) {
	s := parallel(t)
	gate := s.Gate()
	started := filepath.Join(t.TempDir(), "started")
	s.Sandbox(warm(1), func(spec *sandboxSpec) {
		spec.Lifecycle.MaxPods, spec.Workspace.Setup = 1, []string{"touch " + started + "; " + gate.Wait + "; echo $((6 * 7))"}
	})
	s.Eventually("setup to start", func() bool { _, err := os.Stat(started); return err == nil })
	run := s.Run("a", "echo done").Says("setup: Running setup line 1")
	gate.Open()
	expect.Contains(t, run.Prints("done\n").Progress(), "42")
}

func TestThePoolRollsWithItsSecretAndScales(t *testing.T) {
	s := parallel(t)
	secret := s.Secret("env", "value", "old")
	sandbox := s.Sandbox(warm(2), func(spec *sandboxSpec) {
		spec.Env = []corev1.EnvVar{{Name: "VALUE", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{
			LocalObjectReference: corev1.LocalObjectReference{Name: "env"}, Key: "value",
		}}}}
	})
	gate := s.Gate()
	busy := s.Run("busy", "echo started; "+gate.Wait+"; echo $VALUE").Says("started")
	old := awaitPool(s, sandbox, 2)
	s.Edit(secret, func() { secret.Data["value"] = []byte("new") })
	awaitPool(s, sandbox, 2, old...)
	s.Run("next", "echo $VALUE").Prints("new\n")
	gate.Open()
	busy.Prints("started\nold\n")

	for _, size := range []int32{3, 0} {
		scale := &autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: size}}
		s.Must(s.Client.SubResource("scale").Update(t.Context(), sandbox.DeepCopy(), client.WithSubResourceBody(scale)))
		awaitPool(s, sandbox, int(size))
	}
}

func TestAPoolWhoseSetupFailsShowsWhyAndRecovers(t *testing.T) {
	s := parallel(t)
	mirror := filepath.Join(t.TempDir(), "mirror")
	sandbox := s.Sandbox(warm(3), func(spec *sandboxSpec) { spec.Workspace.Setup = []string{"cat " + mirror} })
	expect.Contains(t, s.AwaitSandbox(sandbox, "SetupFailed"), "Line 1", "No such file")
	s.Run("a", "true").Fails(event.CodeSetupFailed, "No such file")
	s.Eventually("the pool to try one pod at a time", func() bool { return len(s.Pods()) <= 1 })
	s.Must(os.WriteFile(mirror, nil, 0o600))
	s.AwaitSandbox(sandbox, v1alpha1.ReasonReady)
}

func TestMaxPodsQueuesRunsInOrder(t *testing.T) {
	s := parallel(t)
	s.Sandbox(func(spec *sandboxSpec) { spec.Lifecycle.MaxPods = 1 })
	gate, order := s.Gate(), filepath.Join(t.TempDir(), "order")
	s.Run("z", gate.Wait, inThread)
	var runs []*scene.Run
	for _, name := range []string{"y", "x", "w"} {
		runs = append(runs, s.Run(name, fmt.Sprintf("echo %s >> %s; cat %[2]s", name, order)))
	}
	runs[2].Shows(v1alpha1.ReasonQueued, "maxPods of 1").Says("queued: Waiting for a pod")
	gate.Open()
	runs[2].ReadUntil(func() bool {
		if pods := s.Pods(); len(pods) > 1 {
			t.Errorf("there are %d pods", len(pods))
		}
		return false
	})
	runs[2].Prints("y\nx\nw\n")
}
