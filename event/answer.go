package event

// Answer records how one of a run's questions was settled.
type Answer struct {
	// ID is that of the approval, or of the client tool's call.
	ID      string        `json:"id"`
	Tool    string        `json:"tool"`
	Outcome AnswerOutcome `json:"outcome"`
	By      string        `json:"by,omitempty"`
}

// AnswerOutcome says what a question got.
type AnswerOutcome string

// The outcomes of a question.
const (
	AnswerApproved AnswerOutcome = "Approved"
	AnswerDenied   AnswerOutcome = "Denied"
	// AnswerGiven is a client tool's result or error.
	AnswerGiven   AnswerOutcome = "Given"
	AnswerExpired AnswerOutcome = "Expired"
	// AnswerInvalid is an answer of the wrong kind, such as a result for an approval.
	AnswerInvalid AnswerOutcome = "Invalid"
	// AnswerWithdrawn is for a call or a run that ended while it waited.
	AnswerWithdrawn AnswerOutcome = "Withdrawn"
)
