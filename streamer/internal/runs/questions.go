package runs

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/httpapi"
)

// Question is an approval, or a client tool's call, in a run's log.
type Question struct {
	// Number is that of its notice in the log.
	Number           uint64
	ID, CallID, Tool string
	Server           string
	Input            json.RawMessage
	Approval         bool
	// Settled is set once the question waits no more.
	Settled bool
}

// QuestionIn returns the question that an entry asks, or nil.
func QuestionIn(entry runlog.Entry) *Question {
	if event.TypeOf(entry.Data) != event.TypeCustom {
		return nil
	}
	name := gjson.GetBytes(entry.Data, "name").Str
	approval := name == event.ApprovalRequested{}.CustomName()
	if !approval && name != (event.ToolInputAvailable{}).CustomName() {
		return nil
	}
	value := gjson.GetBytes(entry.Data, "value")
	q := &Question{
		Number: entry.Number, CallID: value.Get("toolCallId").Str, Tool: value.Get("toolName").Str, Server: value.Get("serverId").Str,
		Input: json.RawMessage(value.Get("input").Raw), Approval: approval,
	}
	if q.ID = q.CallID; approval {
		q.ID = value.Get("approval.id").Str
	}
	return q
}

// Questions returns all that a run has asked, in order. It reads the log, as the status trails
// the event that a caller answers. It also brings run.Object up to date.
func (d *Directory) Questions(ctx context.Context, run *Run) (questions []*Question, err error) {
	byCall, ended := map[string][]*Question{}, false
	for entry, err := range d.log.Read(ctx, run.Run, 0) {
		if errors.Is(err, runlog.ErrNoStream) || errors.Is(err, runlog.ErrPurged) {
			break
		} else if err != nil {
			return nil, err
		}
		kind := event.TypeOf(entry.Data)
		if ended = kind.IsEnding(); kind == event.TypeToolCallResult {
			for _, q := range byCall[gjson.GetBytes(entry.Data, "toolCallId").Str] {
				q.Settled = true
			}
		} else if q := QuestionIn(entry); q != nil {
			questions, byCall[q.CallID] = append(questions, q), append(byCall[q.CallID], q)
		}
	}
	if len(questions) == 0 {
		return nil, nil
	}
	object := new(v1alpha1.AgentRun)
	if err := d.kube.Get(ctx, client.ObjectKey{Namespace: run.Namespace, Name: run.Name}, object); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if run.Object = object; string(object.UID) != run.UID {
		run.Object, object, ended = nil, new(v1alpha1.AgentRun), true
	}
	for _, q := range questions {
		_, answered := object.Spec.Answers[q.ID]
		recorded := slices.ContainsFunc(object.Status.Answers, func(a v1alpha1.SettledQuestion) bool { return a.ID == q.ID })
		q.Settled = q.Settled || ended || answered || recorded
	}
	return questions, nil
}

// ErrSettled is the refusal of an answer that comes too late.
var ErrSettled = httpapi.Problemf(http.StatusConflict, "This question has been answered, or waits no more. The AgentRun's status.answers says which.")

// Answer adds to the AgentRun's answers, of which the API server lets only the first stand.
// Repeating an answer is no error.
func (d *Directory) Answer(ctx context.Context, run *Run, q *Question, answer v1alpha1.Answer) error {
	if run.Object == nil {
		return ErrSettled
	}
	if _, answered := run.Object.Spec.Answers[q.ID]; q.Settled && !answered {
		return ErrSettled
	}
	var change patch
	change.Spec.Answers = map[string]v1alpha1.Answer{q.ID: answer}
	err := d.patch(ctx, run, change)
	if apierrors.IsInvalid(err) || apierrors.IsNotFound(err) {
		return ErrSettled
	}
	return err
}

// Annotate sets an annotation on the AgentRun, unless it is gone.
func (d *Directory) Annotate(ctx context.Context, run *Run, key, value string) error {
	if run.Object == nil || run.Object.Annotations[key] == value {
		return nil
	}
	var change patch
	change.Metadata.Annotations = map[string]string{key: value}
	return ignoreGone(d.patch(ctx, run, change))
}

// WithAnnotation returns a Sandbox's AgentRun that has the annotation, or nil. An empty threadID means any thread.
func (d *Directory) WithAnnotation(ctx context.Context, namespace, sandbox, threadID, key string) (*Run, error) {
	has := func(run *Run) bool {
		return run.Object.Annotations[key] != "" && (threadID == "" || threadID == run.ThreadID)
	}
	live, err := d.live(ctx, namespace, sandbox)
	if i := slices.IndexFunc(live, has); i >= 0 {
		return live[i], nil
	}
	return nil, err
}

// Latest returns the runs that a chat can be waiting on: a thread's open ones, and the last that ended.
func (d *Directory) Latest(ctx context.Context, thread Thread) (latest []*Run, err error) {
	h, err := d.history(ctx, thread, Paging{Limit: 1}, once)
	for _, o := range h.open {
		latest = append(latest, o.run)
	}
	for _, record := range h.stored {
		latest = append(latest, fromRecord(record))
	}
	return latest, err
}
