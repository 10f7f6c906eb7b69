package chat

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"time"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/auth"
	"runwire.dev/runwire/streamer/internal/runs"
)

const (
	// runTTL is how long a chat's AgentRun stays after it ends, and so how long it can be forked.
	runTTL        = 24 * time.Hour
	uploadTimeout = time.Minute
	// maxPromptLength is the AgentRun's own limit. Past it the API server may not even read the request.
	maxPromptLength = 500_000
)

// Starter starts runs.
type Starter struct {
	Runs    *runs.Directory
	Log     *runlog.Log
	Storage runlog.Storage
}

// Request is a POST to a Sandbox's chat endpoint.
type Request struct {
	httpapi.ChatRequest
	Namespace, Sandbox string
	Caller             auth.Caller
	// Resumed is set when the client has had events already.
	Resumed bool
}

// RunName names the AgentRun of a request, so that a retry finds the same one.
func RunName(sandbox, threadID, runID string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q%q", sandbox, threadID, runID))
	return fmt.Sprintf("chat-%x", sum[:12])
}

// Start returns what a request asks for: a new run, or more of one whose question it answers.
// If the error is an *event.RunError, it is for the user, and goes to the client as a run that failed.
func (s *Starter) Start(ctx context.Context, request *Request) (Segment, error) {
	if err := s.admit(ctx, request); err != nil {
		return Segment{}, err
	}
	answers, err := answersIn(&request.ChatRequest)
	if err != nil {
		return Segment{}, err
	}
	if len(answers) > 0 {
		if segment, found, err := s.answer(ctx, request, answers); found || err != nil {
			return segment, err
		}
	}
	run, err := s.run(ctx, request)
	if err != nil {
		return Segment{}, err
	}
	return firstSegment(run), nil
}

// run returns the request's run, which it creates the first time.
func (s *Starter) run(ctx context.Context, request *Request) (*runs.Run, error) {
	name := RunName(request.Sandbox, request.ThreadID, request.RunID)
	if request.Resumed {
		return s.Runs.Named(ctx, request.Namespace, name, "")
	}
	switch run, err := s.Runs.Known(ctx, request.Namespace, name); {
	case run != nil && run.Deleted:
		return nil, httpapi.Problemf(http.StatusGone, "This run has been deleted with its thread. Send a new runId to start another.")
	case run != nil || err != nil:
		return run, err
	}
	object, err := s.build(ctx, name, request)
	if err != nil {
		return nil, err
	}
	run, err := s.Runs.Create(ctx, object)
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err) {
		return nil, refuse("Kubernetes refused the run: %v", err)
	}
	return run, err
}

// admit settles the request's thread and options, and holds them to the caller's token.
func (s *Starter) admit(ctx context.Context, request *Request) (err error) {
	if err := checkID("runId", request.RunID); err != nil {
		return err
	}
	if session := request.ForwardedProps.SessionID; request.ThreadID == "" && session != "" {
		request.ThreadID, err = s.Log.ThreadOfSession(ctx, request.Namespace, request.Sandbox, session)
		if err != nil && !errors.Is(err, runlog.ErrNoStream) {
			return err
		} else if request.ThreadID == "" {
			return event.Failf(event.CodeUnknownSession, "No thread of Sandbox %s holds the session %.80q. Leave sessionId out to start a new one.", request.Sandbox, session)
		}
	}
	if err := checkID("threadId", request.ThreadID); err != nil {
		return err
	}
	if err := request.Caller.Reaches(auth.Target{Sandbox: request.Sandbox, ThreadID: request.ThreadID}); err != nil {
		return err
	}
	request.ForwardedProps, err = request.Caller.Limit(request.ForwardedProps)
	return err
}

func (s *Starter) build(ctx context.Context, name string, request *Request) (*v1alpha1.AgentRun, error) {
	if exists, err := s.Runs.HasSandbox(ctx, request.Namespace, request.Sandbox); err != nil {
		return nil, err
	} else if !exists {
		return nil, httpapi.Problemf(http.StatusNotFound, "Namespace %s has no Sandbox named %s.", request.Namespace, request.Sandbox)
	}
	t, err := newTurn(&request.ChatRequest)
	if err != nil {
		return nil, err
	} else if length := utf8.RuneCountInString(t.prompt); length > maxPromptLength {
		return nil, refuse("The message has %d characters, and may have %d at most. Attach long text as a document.", length, maxPromptLength)
	}
	options := request.ForwardedProps
	object := &v1alpha1.AgentRun{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: request.Namespace, Name: name, Labels: options.Labels,
			Annotations: map[string]string{v1alpha1.AnnotationRunID: request.RunID},
		},
		Spec: v1alpha1.AgentRunSpec{
			Sandbox: request.Sandbox, Prompt: t.prompt, ThreadID: request.ThreadID, SessionID: options.SessionID,
			Model: v1alpha1.ModelName(options.Model), Ref: v1alpha1.GitRef(options.Ref),
			TTLSecondsAfterFinished: new(int32(runTTL.Seconds())),
		},
	}
	addTools(&object.Spec, &request.ChatRequest)
	if t.messageID != "" {
		object.Annotations[v1alpha1.AnnotationMessageID] = t.messageID
	}
	if options.PushBranch != "" {
		object.Spec.Push = &v1alpha1.Push{Branch: v1alpha1.GitRef(options.PushBranch)}
	}
	if options.ForkFrom != "" {
		// A client sends the same forwardedProps with every turn, but only the first one forks.
		if begun, err := s.Runs.HasCheckpoint(ctx, runs.Thread{Namespace: request.Namespace, Sandbox: request.Sandbox, ID: request.ThreadID}); err != nil {
			return nil, err
		} else if !begun {
			object.Spec.ForkFrom = options.ForkFrom
		}
	}
	object.Spec.Attachments, err = s.upload(ctx, runlog.ThreadOf(request.Namespace, request.Sandbox, request.ThreadID), t.attachments)
	return object, err
}

func (s *Starter) upload(ctx context.Context, thread runlog.Thread, attachments []attachment) ([]v1alpha1.Attachment, error) {
	if len(attachments) == 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, uploadTimeout)
	defer cancel()
	if err := s.Log.EnsureNamespace(ctx, thread.Namespace, s.Storage); err != nil {
		return nil, err
	}
	blobs := s.Log.Blobs(thread, nil)
	var stored []v1alpha1.Attachment
	for _, a := range attachments {
		id, err := blobs.Put(ctx, bytes.NewReader(a.data))
		if err != nil {
			return nil, err
		}
		stored = append(stored, v1alpha1.Attachment{MIMEType: a.mimeType, Blob: string(id)})
	}
	if err := blobs.Flush(); err != nil {
		return nil, event.Failf(event.CodeCheckpointFailed, "The attachments could not be stored: %v", err)
	}
	return stored, nil
}
