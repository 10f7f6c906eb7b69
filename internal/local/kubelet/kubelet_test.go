package kubelet_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/yaml"

	"runwire.dev/runwire/internal/controlplane/controlplanetest"
	"runwire.dev/runwire/internal/local/kubelet"
	"runwire.dev/runwire/test/expect"
)

type node struct {
	*kubelet.Kubelet
	core corev1client.CoreV1Interface
}

func TestPods(t *testing.T) {
	t.Setenv("NOT_FOR_PODS", "leaked")
	api := kubernetes.NewForConfigOrDie(controlplanetest.Start(t))
	k, err := kubelet.Start(t.Context(), api, kubelet.Options{
		Dir: filepath.Join(t.TempDir(), strings.Repeat("long ", 30)),
		Admit: func(_ context.Context, pod *corev1.Pod) error {
			if pod.Name == "refused" {
				return errors.New("not this one")
			}
			return nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := k.Stop(); err != nil {
			t.Error(err)
		}
	})
	n := node{k, api.CoreV1()}
	for name, test := range map[string]func(*testing.T){
		"start and end in order":                 n.testOrder,
		"wait for their Secrets":                 n.testSecrets,
		"restart a sidecar but not the agent":    n.testRestarts,
		"say why they are refused or have ended": n.testFailures,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t) })
	}
}

func (n node) testOrder(t *testing.T) {
	n.create(t, "order", `
volumes: [{name: v, emptyDir: {}}]
initContainers:
- {name: first, image: x, command: [sh, -c, 'mkdir "$0/sub"; echo first >"$0/sub/order"', /v], volumeMounts: [{name: v, mountPath: /v}]}
- name: side
  image: x
  restartPolicy: Always
  command: [sh, -c, 'trap "echo side ended >>\"\$0\"; cat \"\$0\"; exit" TERM; echo side >>"$0"; while :; do sleep 0.02; done', /w/order]
  startupProbe: {exec: {command: [grep, side, /w/order]}, timeoutSeconds: 30}
  volumeMounts: [{name: v, mountPath: /w, subPath: sub}]
containers:
- name: main
  image: x
  command: [sh, -c, 'trap "echo main ended >>\"\$0\"; exit 0" TERM; echo main >>"$0"; echo "$1"; while :; do sleep 0.02; done', /w/order, /w/a.sock]
  volumeMounts: [{name: v, mountPath: /w, subPath: sub}]`)
	n.await(t, "order", func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodRunning && n.log("order", "main") != ""
	})
	if socket := strings.TrimSpace(n.log("order", "main")); len(socket) > 103 || !exists(filepath.Join(filepath.Dir(socket), "order")) {
		t.Errorf("the socket's path is %q, want a short one into the volume", socket)
	}
	if err := n.core.Pods("default").Delete(t.Context(), "order", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	expect.Eventually(t, "the pod to go", func() bool {
		_, err := n.core.Pods("default").Get(t.Context(), "order", metav1.GetOptions{})
		return apierrors.IsNotFound(err)
	})
	if got, want := n.log("order", "side"), "first\nside\nmain\nmain ended\nside ended\n"; got != want {
		t.Errorf("the order was %q, want %q", got, want)
	}
}

func (n node) testSecrets(t *testing.T) {
	n.create(t, "secrets", `
volumes: [{name: v, secret: {secretName: file}}]
containers:
- name: main
  image: x
  command: [sh, -c, 'cat "$0"; echo " $BOTH $NOT_FOR_PODS$ABSENT"', /v/key]
  volumeMounts: [{name: v, mountPath: /v}]
  env:
  - {name: KEY, valueFrom: {secretKeyRef: {name: variable, key: key}}}
  - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
  - {name: ABSENT, valueFrom: {configMapKeyRef: {name: absent, key: key, optional: true}}}
  - {name: BOTH, value: "$(KEY),$(POD),$$(POD)"}`)
	createSecret := func(name string) {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, StringData: map[string]string{"key": name}}
		if _, err := n.core.Secrets("default").Create(t.Context(), secret, metav1.CreateOptions{}); err != nil {
			t.Fatal(err)
		}
	}
	createSecret("file")
	n.await(t, "secrets", waitsWith(`secret "variable" not found`))
	createSecret("variable")
	n.await(t, "secrets", func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodSucceeded })
	if got, want := n.log("secrets", "main"), "file variable,secrets,$(POD) \n"; got != want {
		t.Errorf("the container printed %q, want %q", got, want)
	}
}

func (n node) testRestarts(t *testing.T) {
	n.create(t, "restarts", `
initContainers: [{name: side, image: x, restartPolicy: Always, command: [sleep, "600"]}]
containers: [{name: main, image: x, command: [sh, -c, 'sleep 600 & echo $!; wait']}]`)
	n.await(t, "restarts", func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodRunning && n.log("restarts", "main") != ""
	})
	n.kill(t, "restarts", "side")
	n.await(t, "restarts", func(pod *corev1.Pod) bool {
		side := pod.Status.InitContainerStatuses[0]
		return side.Ready && side.RestartCount == 1 && side.LastTerminationState.Terminated.ExitCode == 137
	})
	n.kill(t, "restarts", "main")
	n.await(t, "restarts", func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodFailed && pod.Status.InitContainerStatuses[0].State.Terminated != nil
	})
	child, err := strconv.Atoi(strings.TrimSpace(n.log("restarts", "main")))
	if err != nil {
		t.Fatal(err)
	}
	expect.Eventually(t, "the container's child to end", func() bool {
		stat, _ := os.ReadFile("/proc/" + strconv.Itoa(child) + "/stat") // init may be slow to reap it
		return syscall.Kill(child, 0) != nil || strings.Contains(string(stat), ") Z ")
	})
}

func (n node) testFailures(t *testing.T) {
	n.create(t, "refused", `containers: [{name: main, image: x, command: ["true"]}]`)
	n.await(t, "refused", waitsWith("not this one"))
	n.create(t, "no-command", `containers: [{name: main, image: x}]`)
	n.await(t, "no-command", waitsWith("needs a command"))
	n.create(t, "bad-init", `
initContainers: [{name: first, image: x, command: [sh, -c, 'echo oops; exit 3'], terminationMessagePolicy: FallbackToLogsOnError}]
containers: [{name: main, image: x, command: ["true"]}]`)
	n.await(t, "bad-init", func(pod *corev1.Pod) bool {
		if pod.Status.Phase != corev1.PodFailed {
			return false
		}
		end := pod.Status.InitContainerStatuses[0].State.Terminated
		return end.ExitCode == 3 && end.Message == "oops\n" && pod.Status.ContainerStatuses[0].State.Waiting != nil
	})
}

func waitsWith(message string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		for _, status := range pod.Status.ContainerStatuses {
			if waiting := status.State.Waiting; waiting != nil && waiting.Reason == "CreateContainerConfigError" {
				return strings.Contains(waiting.Message, message)
			}
		}
		return false
	}
}

func (n node) create(t *testing.T, name, spec string) {
	t.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever}}
	if err := yaml.UnmarshalStrict([]byte(spec), &pod.Spec); err != nil {
		t.Fatal(err)
	}
	if _, err := n.core.Pods("default").Create(t.Context(), pod, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
}

func (n node) kill(t *testing.T, pod, container string) {
	t.Helper()
	pid := n.PID("default", pod, container)
	if pid == 0 || syscall.Kill(pid, syscall.SIGKILL) != nil {
		t.Fatalf("%s is not running", container)
	}
}

func (n node) log(pod, container string) string {
	log, _ := os.ReadFile(n.LogPath("default", pod, container))
	return string(log)
}

func (n node) await(t *testing.T, name string, done func(*corev1.Pod) bool) {
	t.Helper()
	expect.Eventually(t, "the pod "+name, func() bool {
		pod, err := n.core.Pods("default").Get(t.Context(), name, metav1.GetOptions{})
		return err == nil && done(pod)
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
