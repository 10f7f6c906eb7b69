//go:build e2e || bench

package browser

import (
	"fmt"
	"strings"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/scene"
)

// writtenRun is a run whose log the test writes. Its Sandbox does not exist, so no pod takes it.
type writtenRun struct {
	*scene.Run
	scene *scene.Scene
}

func newWrittenRun(s *scene.Scene, name, thread string) writtenRun {
	s.T.Helper()
	return writtenRun{s.Run(name, "Do "+name+".", scene.InThread(thread)).Says("queued"), s}
}

func (r writtenRun) write(events ...event.Event) {
	s := r.scene
	s.T.Helper()
	tail, err := s.Log.Tail(s.T.Context(), r.ID())
	s.Must(err)
	_, err = s.Log.Append(s.T.Context(), r.ID(), tail, events...)
	s.Must(err)
}

func (r writtenRun) finish() {
	r.scene.T.Helper()
	r.write(&event.RunFinished{ThreadID: r.ThreadID(), RunID: r.RunID(), Outcome: &event.Outcome{Type: event.OutcomeSuccess}})
}

func custom(values ...event.Value) (events []event.Event) {
	for _, value := range values {
		events = append(events, event.NewCustom(value))
	}
	return events
}

func call(id, name, arguments string) []event.Event {
	return []event.Event{
		&event.ToolCallStart{ToolCallID: id, ToolCallName: name, ParentMessageID: id + "-parent"},
		&event.ToolCallArgs{ToolCallID: id, Delta: arguments},
		&event.ToolCallEnd{ToolCallID: id},
	}
}

const (
	largeFiles = 2000
	// maxElements is what the page may hold, however long a run is.
	maxElements = 5000
)

// largeLog returns a run's work on largeFiles files, in the given number of events, and its patch.
func largeLog(length int) (events []event.Event, patch event.Event) {
	var whole strings.Builder
	for i := range largeFiles {
		id, path := fmt.Sprint("step-", i), fmt.Sprintf("pkg%02d/file%04d.go", i/50, i)
		events = append(events, &event.TextMessageStart{MessageID: id, Role: event.RoleAssistant},
			&event.TextMessageContent{MessageID: id, Delta: fmt.Sprintf("**Step %d** of `the plan`:", i)})
		for range length/largeFiles - 9 {
			events = append(events, &event.TextMessageContent{MessageID: id, Delta: " word"})
		}
		diff := fmt.Sprintf("diff --git a/%[1]s b/%[1]s\nnew file mode 100644\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1,30 @@\n%s",
			path, strings.Repeat(fmt.Sprintf("+\tfmt.Println(\"line of file\", %d) // and a comment\n", i), 30))
		whole.WriteString(diff)
		events = append(events, &event.TextMessageEnd{MessageID: id})
		events = append(events, call(id+"-call", "Write", `{"file_path":"`+path+`"}`)...)
		events = append(events, custom(event.SandboxFile{Type: event.FileCreate, Path: "/workspace/" + path}, event.SandboxFileDiff{Path: "/workspace/" + path, Diff: diff})...)
		events = append(events, event.NewToolResult(id+"-call", "written", false))
	}
	return events, event.NewCustom(event.FileChanged{Path: ".", Diff: whole.String()})
}

// slideTo moves the slider as a drag does.
func slideTo(position string) string {
	return "(slider => { slider.value = " + position + "; return slider.dispatchEvent(new Event('input', {bubbles: true})) })(document.getElementById('slider'))"
}
