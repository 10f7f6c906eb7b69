package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	// MaxAnswerBytes caps a client tool's result.
	MaxAnswerBytes = 256 << 10
	// MaxOutputBytes is the size up to which a structured output is copied to the status.
	MaxOutputBytes = 128 << 10
)

// ClientTool is a tool that the run's caller runs itself.
type ClientTool struct {
	// name is what the agent calls it. No tool of the Sandbox may have it.
	// +required
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_.-]+$`
	Name string `json:"name"`

	// description tells the model what the tool does.
	// +optional
	// +kubebuilder:validation:MaxLength=20000
	Description string `json:"description,omitempty"`

	// parameters is the JSON Schema of the tool's arguments, which are an object.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	Parameters *runtime.RawExtension `json:"parameters,omitempty"`
}

// Answer settles one of the run's questions.
//
// +kubebuilder:validation:XValidation:rule="(has(self.approved) ? 1 : 0) + (has(self.result) ? 1 : 0) + (has(self.error) ? 1 : 0) == 1",message="needs one of approved, result and error"
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="the first answer stands, and cannot be changed"
type Answer struct {
	// approved answers an approval.
	// +optional
	Approved *bool `json:"approved,omitempty"`

	// result is the text that a client tool gives the agent, which may be JSON.
	// +optional
	// +kubebuilder:validation:MaxLength=262144
	Result *string `json:"result,omitempty"`

	// error says why a client tool failed.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=262144
	Error string `json:"error,omitempty"`

	// by is who answered. The HTTP API sets it, and the chart's admission policy lets anyone else
	// give only their own user name. Unset, the field manager is recorded.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	By string `json:"by,omitempty"`
}

// QuestionKind says what answer a question takes.
//
// +kubebuilder:validation:Enum=Approval;ClientTool
type QuestionKind string

// The kinds of question.
const (
	QuestionApproval   QuestionKind = "Approval"
	QuestionClientTool QuestionKind = "ClientTool"
)

// Question is a call that waits for an answer.
type Question struct {
	// id is the key to answer under, in spec.answers.
	ID string `json:"id"`
	// kind is Approval, which takes approved, or ClientTool, which takes result or error.
	Kind QuestionKind `json:"kind"`
	// tool is the name of the call's tool.
	Tool string `json:"tool"`
	// input is the call's arguments. If it ends in … it was cut, and the run's events have it whole.
	Input string `json:"input"`
	// deadline is when no answer comes to mean no.
	Deadline metav1.Time `json:"deadline"`
}

// SettledQuestion records what a question got, and from whom.
type SettledQuestion struct {
	// id is the question's.
	ID string `json:"id"`
	// tool is the name of the call's tool.
	Tool string `json:"tool"`
	// outcome is Approved, Denied, Given (a client tool's result or error), Invalid, Expired or Withdrawn.
	Outcome string `json:"outcome"`
	// by is who answered.
	// +optional
	By string `json:"by,omitempty"`
}
