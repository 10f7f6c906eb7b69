package controllers

import (
	"context"
	"fmt"
	"time"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/internal/runlog"
)

// sendAnswers repeats each answer for as long as the pod reports its question as open.
func (p *pass) sendAnswers(ctx context.Context, pod runlog.Pod, open []control.Question) error {
	for _, question := range open {
		given, ok := p.run.Spec.Answers[question.ID]
		if !ok {
			continue
		}
		answer := control.Answer{Run: p.id, ID: question.ID, Approved: ptr.Deref(given.Approved, false), Result: given.Result, Error: given.Error, By: given.By}
		if answer.By == "" {
			// The cache holds no managed fields.
			run, err := getRun(ctx, p.api, p.id)
			if run == nil {
				return err
			}
			answer.By = managerOf(run, question.ID)
		}
		if len(event.JSON(answer)) > runlog.MaxCommandBytes {
			answer.Result, answer.Error = nil, fmt.Sprintf("The tool's result is larger than %d KiB.", v1alpha1.MaxAnswerBytes>>10)
		}
		p.lookAgainIn(offerInterval)
		if err := p.command(pod, control.Command{Answer: &answer}); err != nil {
			return err
		}
	}
	return nil
}

func managerOf(run *v1alpha1.AgentRun, answerID string) string {
	for _, entry := range run.ManagedFields {
		if gjson.GetBytes(event.JSON(entry.FieldsV1), "f:spec.f:answers.f:"+gjson.Escape(answerID)).Exists() {
			return "field manager " + entry.Manager
		}
	}
	return ""
}

func (p *pass) showQuestions(open []control.Question, settled []event.Answer) {
	status := &p.run.Status
	status.Questions, status.Answers = nil, nil
	for _, q := range open {
		kind := v1alpha1.QuestionClientTool
		if q.Approval {
			kind = v1alpha1.QuestionApproval
		}
		status.Questions = append(status.Questions, v1alpha1.Question{
			ID: q.ID, Kind: kind, Tool: event.Printable(q.Tool), Input: event.Printable(q.Input), Deadline: metav1.NewTime(q.Deadline.Truncate(time.Second)),
		})
	}
	for _, a := range settled {
		status.Answers = append(status.Answers, v1alpha1.SettledQuestion{ID: a.ID, Tool: event.Printable(a.Tool), Outcome: string(a.Outcome), By: event.Printable(a.By)})
	}
}

func waitingFor(q control.Question) string {
	if q.Approval {
		return fmt.Sprintf("A call of %s waits for approval. Set spec.answers.%s.approved to true or false.", q.Tool, q.ID)
	}
	return fmt.Sprintf("A call of the client tool %s waits. Set spec.answers.%s.result.", q.Tool, q.ID)
}
