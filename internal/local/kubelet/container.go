package kubelet

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	reasonConfigError = "CreateContainerConfigError"
	// logTailBytes is how much of its log a real kubelet gives as a failed container's message.
	logTailBytes = 2048
)

type container struct {
	corev1.Container
	status corev1.ContainerStatus
	pid    int
	// started closes when the container first passes its startup probe.
	started     chan struct{}
	markStarted func()
}

func newContainers(specs []corev1.Container) (all []*container) {
	for _, spec := range specs {
		c := &container{Container: spec, started: make(chan struct{})}
		c.markStarted = sync.OnceFunc(func() { close(c.started) })
		c.status = corev1.ContainerStatus{Name: spec.Name, Image: spec.Image, Started: new(false)}
		c.wait("PodInitializing", "")
		all = append(all, c)
	}
	return all
}

func (c *container) isSidecar() bool {
	return c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

func (c *container) enter(state corev1.ContainerState) {
	if c.status.State.Terminated != nil {
		c.status.LastTerminationState = c.status.State
	}
	c.status.State, c.status.Ready, c.status.Started = state, false, new(false)
}

func (c *container) wait(reason, message string) {
	c.enter(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}})
}

// runOnce runs a container until it exits or ctx ends, and reports whether it succeeded.
func (w *worker) runOnce(ctx context.Context, c *container) bool {
	var view *view
	resolve := func() (err error) {
		if len(c.Command) == 0 {
			return errors.New("runwire dev runs no image, so the container needs a command")
		}
		view, err = w.viewOf(c)
		return err
	}
	if !w.whenConfigured(resolve, func(err error) { w.update(func() { c.wait(reasonConfigError, err.Error()) }) }) {
		return false
	}
	end := &corev1.ContainerStateTerminated{StartedAt: metav1.Now(), Reason: "Completed"}
	w.update(func() {
		if c.status.State.Terminated != nil || c.status.LastTerminationState.Terminated != nil {
			c.status.RestartCount++
		}
	})
	code, err := w.execute(ctx, c, view)
	switch {
	case err != nil:
		end.ExitCode, end.Reason, end.Message = 128, "StartError", err.Error()
	case code != 0:
		end.ExitCode, end.Reason = int32(code), "Error"
		if c.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
			end.Message = logTail(w.LogPath(w.pod.Namespace, w.pod.Name, c.Name))
		}
	}
	end.FinishedAt = metav1.Now()
	w.update(func() {
		c.pid = 0
		c.enter(corev1.ContainerState{Terminated: end})
	})
	return end.ExitCode == 0
}

func (w *worker) execute(ctx context.Context, c *container, view *view) (exitCode int, err error) {
	log, err := os.OpenFile(w.LogPath(w.pod.Namespace, w.pod.Name, c.Name), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer log.Close()
	cmd := view.command(w.kill, c.Command, c.Args)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, processAttributes(c.isSidecar())
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	w.update(func() {
		c.pid = cmd.Process.Pid
		c.enter(corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}})
	})
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })()

	probing, stopProbing := context.WithCancel(ctx)
	var prober sync.WaitGroup
	prober.Go(func() {
		if view.probeUntilUp(probing, c.StartupProbe) {
			w.update(func() { c.status.Ready, c.status.Started = true, new(true) })
			c.markStarted()
		} else if probing.Err() == nil {
			_ = cmd.Process.Kill()
		}
	})
	_ = cmd.Wait() // the exit code says it all
	stopProbing()
	prober.Wait()

	// A container's other processes end with its first.
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	exitCode = exitCodeOf(cmd)
	if exitCode != 0 {
		killMarked(view.marker)
	}
	return exitCode, nil
}

func exitCodeOf(cmd *exec.Cmd) int {
	status := cmd.ProcessState.Sys().(syscall.WaitStatus)
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

func logTail(path string) string {
	log, err := os.Open(path)
	if err != nil {
		return err.Error()
	}
	defer log.Close()
	size, seekErr := log.Seek(0, io.SeekEnd)
	tail, readErr := io.ReadAll(io.NewSectionReader(log, max(0, size-logTailBytes), logTailBytes))
	if err := cmp.Or(seekErr, readErr); err != nil {
		return err.Error()
	}
	return string(tail)
}
