package streamertest

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/checkpoint"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/test/expect"
)

// CreateSandbox adds a Sandbox to the namespace.
func (e *Env) CreateSandbox(name string, transcript v1alpha1.Transcript) *v1alpha1.Sandbox {
	e.t.Helper()
	sandbox := &v1alpha1.Sandbox{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: name}}
	sandbox.Spec.Image, sandbox.Spec.Harness.Name, sandbox.Spec.Harness.Command = "busybox", "command", []string{"cat"}
	sandbox.Spec.Transcript = transcript
	e.create(sandbox)
	return sandbox
}

// Run is an AgentRun whose log the test writes.
type Run struct {
	runlog.Run
	Object *v1alpha1.AgentRun
	env    *Env
}

// CreateRun creates an AgentRun in [Sandbox], with the prompt "Do NAME." and no log.
func (e *Env) CreateRun(name, threadID string, changes ...func(*v1alpha1.AgentRun)) *Run {
	e.t.Helper()
	object := &v1alpha1.AgentRun{
		ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: name},
		Spec:       v1alpha1.AgentRunSpec{Sandbox: Sandbox, ThreadID: threadID, Prompt: "Do " + name + "."},
	}
	for _, change := range changes {
		change(object)
	}
	e.create(object)
	return e.adopt(object)
}

// GetRun returns an AgentRun that the streamer has created.
func (e *Env) GetRun(name string) *Run {
	e.t.Helper()
	object := new(v1alpha1.AgentRun)
	expect.NoError(e.t, e.Kube.Get(e.t.Context(), kube.ObjectKey{Namespace: e.Namespace, Name: name}, object))
	return e.adopt(object)
}

func (e *Env) adopt(object *v1alpha1.AgentRun) *Run {
	return &Run{runlog.Run{Namespace: e.Namespace, Name: object.Name, UID: string(object.UID)}, object, e}
}

// Thread is the run's thread.
func (r *Run) Thread() runlog.Thread {
	return runlog.ThreadOf(r.Namespace, r.Object.Spec.Sandbox, r.Object.ThreadID())
}

// Start writes RUN_STARTED and the given events.
func (r *Run) Start(events ...event.Event) *Run {
	r.env.t.Helper()
	r.env.streams.Do(func() {
		expect.NoError(r.env.t, r.env.NATS.EnsureNamespace(r.env.t.Context(), r.Namespace, runlog.Storage{}))
	})
	o := r.Object
	started := &event.RunStarted{ThreadID: o.ThreadID(), RunID: o.RunID(), ProtocolVersion: event.ProtocolVersion}
	started.Metadata = &event.Metadata{Runwire: &event.RunwireMetadata{
		Name: o.Name, Subject: r.Subject(), Sandbox: o.Spec.Sandbox, Prompt: o.Spec.Prompt, Labels: o.Labels,
		MessageID: o.Annotations[v1alpha1.AnnotationMessageID],
	}}
	return r.Write(started).Write(events...)
}

// Write adds events to the log.
func (r *Run) Write(events ...event.Event) *Run {
	r.env.t.Helper()
	r.env.NATS.Write(r.Run, events...)
	return r
}

// Ending returns the RUN_FINISHED of a run that succeeds.
func (r *Run) Ending() *event.RunFinished {
	return &event.RunFinished{ThreadID: r.Object.ThreadID(), RunID: r.Object.RunID(), Outcome: &event.Outcome{Type: event.OutcomeSuccess}}
}

// Finish ends the run as the controller does: with the ending, the mark and the status.
func (r *Run) Finish() *Run { return r.Write(r.Ending()).Close() }

// Close does what the controller does after a log has got its ending.
func (r *Run) Close() *Run {
	r.env.t.Helper()
	expect.NoError(r.env.t, r.env.NATS.MarkEnded(r.env.t.Context(), r.Run))
	patch := kube.RawPatch(types.MergePatchType, []byte(`{"status":{"phase":"Succeeded"}}`))
	expect.NoError(r.env.t, r.env.Kube.Status().Patch(r.env.t.Context(), r.Object, patch))
	return r
}

// Delete deletes the AgentRun.
func (r *Run) Delete() {
	r.env.t.Helper()
	expect.NoError(r.env.t, r.env.Kube.Delete(r.env.t.Context(), r.Object))
}

// EndingWith stores a checkpoint, and returns an ending that names it. Files maps each path to
// its content before and after; nil is a side that does not exist.
func (r *Run) EndingWith(turnPatch string, files map[string][2][]byte) *event.RunFinished {
	r.env.t.Helper()
	ctx, blobs := r.env.t.Context(), r.env.NATS.Blobs(r.Thread(), nil)
	put := func(data []byte) *checkpoint.Content {
		if data == nil {
			return nil
		}
		id, err := blobs.Put(ctx, bytes.NewReader(data))
		expect.NoError(r.env.t, err)
		return &checkpoint.Content{Mode: 0o100644, Size: int64(len(data)), Blob: id}
	}
	var manifest checkpoint.Manifest
	if turnPatch != "" {
		manifest.TurnPatch = put([]byte(turnPatch)).Blob
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		manifest.Files = append(manifest.Files, checkpoint.File{Path: []byte(path), Before: put(files[path][0]), After: put(files[path][1])})
	}
	id, err := manifest.Save(ctx, blobs)
	expect.NoError(r.env.t, err)
	expect.NoError(r.env.t, blobs.Flush())
	ending := r.Ending()
	ending.Metadata = &event.Metadata{Runwire: &event.RunwireMetadata{Checkpoint: string(id)}}
	return ending
}

// Say returns the events of one text message.
func Say(id string, deltas ...string) []event.Event {
	events := []event.Event{&event.TextMessageStart{MessageID: id, Role: event.RoleAssistant}}
	for _, delta := range deltas {
		events = append(events, &event.TextMessageContent{MessageID: id, Delta: delta})
	}
	return append(events, &event.TextMessageEnd{MessageID: id})
}

// Call returns the events of a tool call that the harness ran, and of its result.
func Call(id, parent, arguments, result string) []event.Event {
	return []event.Event{
		&event.ToolCallStart{ToolCallID: id, ToolCallName: "Bash", ParentMessageID: parent, Base: event.Base{Metadata: &event.Metadata{SandboxObserved: true}}},
		&event.ToolCallArgs{ToolCallID: id, Delta: arguments},
		&event.ToolCallEnd{ToolCallID: id},
		event.NewToolResult(id, result, false),
	}
}

// Changed returns the file.changed event for a diff.
func Changed(diff string) *event.Custom {
	return event.NewCustom(event.FileChanged{Path: ".", Diff: diff})
}

// NewFileDiff is the patch that creates a file of equal lines.
func NewFileDiff(path, line string, lines int) string {
	return fmt.Sprintf("diff --git a/%[1]s b/%[1]s\nnew file mode 100644\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1,%d @@\n%s",
		path, lines, strings.Repeat("+"+line+"\n", lines))
}
