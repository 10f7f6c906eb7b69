package chat

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/auth"
	"runwire.dev/runwire/streamer/internal/runs"
)

// answersIn returns a request's answers by their question's id. It has none if it starts a new turn.
func answersIn(request *httpapi.ChatRequest) (map[string]v1alpha1.Answer, error) {
	answers := map[string]v1alpha1.Answer{}
	for _, resume := range request.Resume {
		payload := gjson.ParseBytes(resume.Payload)
		approved := resume.Status == "resolved" && (payload.Type == gjson.True || payload.Get("approved").Type == gjson.True)
		if approved && payload.Get("editedArgs").Type != gjson.Null {
			return nil, httpapi.Problemf(http.StatusBadRequest, "A call runs as the agent made it, so an approval cannot have editedArgs. Refuse it, and say what to do instead.")
		}
		answers[resume.InterruptID] = v1alpha1.Answer{Approved: &approved}
	}
	for _, message := range slices.Backward(request.Messages) {
		if len(request.Resume) > 0 || message.Role == event.RoleUser || message.Role == event.RoleAssistant {
			break
		} else if message.Role == event.RoleTool {
			answers[message.ToolCallID] = ToolAnswer(message.Content, message.Error)
		}
	}
	return answers, nil
}

// ToolAnswer is a client tool's error if it has one, and else its result, which may be any JSON.
func ToolAnswer(result []byte, failure string) v1alpha1.Answer {
	if failure != "" {
		return v1alpha1.Answer{Error: failure}
	}
	text := string(result)
	if value := gjson.Parse(text); value.Type == gjson.String {
		text = value.Str
	}
	return v1alpha1.Answer{Result: &text}
}

// maxSpecBytes leaves room for the status in the 1.5 MiB that Kubernetes stores of an object.
const maxSpecBytes = 1 << 20

// CheckSize says why a run's AgentRun cannot hold a client tool's answer.
func CheckSize(run *runs.Run, answer v1alpha1.Answer) error {
	switch size := len(answer.Error) + len(ptr.Deref(answer.Result, "")); {
	case size > v1alpha1.MaxAnswerBytes:
		return httpapi.Problemf(http.StatusRequestEntityTooLarge, "The tool's result is larger than %d KiB.", v1alpha1.MaxAnswerBytes>>10)
	case size > 0 && run.Object != nil && len(event.JSON(run.Object.Spec))+len(event.JSON(answer)) > maxSpecBytes:
		return httpapi.Problemf(http.StatusRequestEntityTooLarge, "The run's prompt and its tools' results are larger than %d MiB together.", maxSpecBytes>>20)
	}
	return nil
}

// answer returns the segment after the last question that the request answers, or false if it answers none.
func (s *Starter) answer(ctx context.Context, request *Request, answers map[string]v1alpha1.Answer) (Segment, bool, error) {
	latest, err := s.Runs.Latest(ctx, runs.Thread{Namespace: request.Namespace, Sandbox: request.Sandbox, ID: request.ThreadID})
	if err != nil {
		return Segment{}, false, err
	}
	for _, run := range latest {
		questions, err := s.Runs.Questions(ctx, run)
		if err != nil {
			return Segment{}, false, err
		}
		answered := slices.DeleteFunc(slices.Clone(questions), func(q *runs.Question) bool {
			answer, ok := answers[q.ID]
			return !ok || q.Approval != (answer.Approved != nil)
		})
		if len(answered) > 0 {
			segment := namedSegment(run, questions, answered[len(answered)-1].Number, request.RunID, request.ParentRunID)
			return segment, true, s.give(ctx, request.Caller, segment, answered, answers)
		}
	}
	return Segment{}, false, nil
}

// give passes over an answer that comes too late: the events that follow show what became of the call.
func (s *Starter) give(ctx context.Context, caller auth.Caller, segment Segment, questions []*runs.Question, answers map[string]v1alpha1.Answer) error {
	run := segment.Run
	if err := caller.May(ctx, run.Namespace, run.Name, auth.Patch); err != nil {
		return err
	} else if len(segment.ParentRunID) > maxIDBytes {
		return checkID("parentRunId", segment.ParentRunID)
	}
	if err := s.Runs.Annotate(ctx, run, annotationOf(segment.RunID), fmt.Sprint(segment.After, " ", segment.ParentRunID)); err != nil {
		return err
	}
	for _, q := range questions {
		if q.Settled {
			continue
		}
		answer := answers[q.ID]
		if err := CheckSize(run, answer); err != nil { // a chat client would never send another
			answer = v1alpha1.Answer{Error: err.Error()}
		}
		answer.By = caller.Name()
		if err := s.Runs.Answer(ctx, run, q, answer); err != nil && !errors.Is(err, runs.ErrSettled) {
			return err
		}
	}
	return nil
}

func addTools(spec *v1alpha1.AgentRunSpec, request *httpapi.ChatRequest) {
	for _, tool := range request.Tools {
		spec.Tools = append(spec.Tools, v1alpha1.ClientTool{Name: tool.Name, Description: tool.Description, Parameters: rawOrNil(tool.Parameters)})
	}
	spec.OutputSchema = rawOrNil(request.ForwardedProps.OutputSchema)
}

func rawOrNil(data []byte) *runtime.RawExtension {
	if gjson.ParseBytes(data).Type == gjson.Null {
		return nil
	}
	return &runtime.RawExtension{Raw: data}
}
