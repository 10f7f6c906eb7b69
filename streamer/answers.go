package streamer

import (
	"net/http"
	"slices"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/chat"
	"runwire.dev/runwire/streamer/internal/runs"
)

func (s *server) answerQuestion(w http.ResponseWriter, r *request) error {
	run, err := s.findRun(r)
	if err != nil {
		return err
	}
	var body httpapi.Answer
	if err := r.decodeKnown(w, 6*v1alpha1.MaxAnswerBytes, &body); err != nil { // JSON may take six bytes for one
		return err
	}
	questions, err := s.runs.Questions(r.Context(), run)
	if err != nil {
		return err
	}
	if run.Object != nil { // the status can be a moment ahead of the log
		for _, q := range run.Object.Status.Questions {
			questions = append(questions, &runs.Question{ID: q.ID, Approval: q.Kind == v1alpha1.QuestionApproval})
		}
	}
	i := slices.IndexFunc(questions, func(q *runs.Question) bool { return q.ID == r.PathValue("id") })
	if i < 0 {
		return httpapi.Problemf(http.StatusNotFound, "Run %s has asked no question with the id %.80q. It is an approval's approval.id, or a client tool's toolCallId.", run.Name, r.PathValue("id"))
	}
	answer, hasResult := chat.ToolAnswer(body.Result, body.Error), body.Result != nil || body.Error != ""
	switch q := questions[i]; {
	case q.Approval && (body.Approved == nil || hasResult):
		return httpapi.Problemf(http.StatusBadRequest, `An approval takes {"approved": true} or {"approved": false}.`)
	case q.Approval:
		answer = v1alpha1.Answer{Approved: body.Approved}
	case body.Approved != nil || !hasResult:
		return httpapi.Problemf(http.StatusBadRequest, `A client tool's call takes {"result": …} or {"error": "…"}.`)
	}
	if err := chat.CheckSize(run, answer); err != nil {
		return err
	}
	answer.By = r.caller.Name()
	if err := s.runs.Answer(r.Context(), run, questions[i], answer); err != nil {
		return err
	}
	w.WriteHeader(http.StatusAccepted)
	return nil
}
