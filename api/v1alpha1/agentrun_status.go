package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Phase is where a run is in its life.
//
// +kubebuilder:validation:Enum=Pending;Running;Waiting;Succeeded;Failed;Cancelled
type Phase string

// The phases. The last three are final.
const (
	PhasePending   Phase = "Pending"
	PhaseRunning   Phase = "Running"
	PhaseWaiting   Phase = "Waiting"
	PhaseSucceeded Phase = "Succeeded"
	PhaseFailed    Phase = "Failed"
	PhaseCancelled Phase = "Cancelled"
)

// Finished reports whether the phase is final.
func (p Phase) Finished() bool {
	return p == PhaseSucceeded || p == PhaseFailed || p == PhaseCancelled
}

// Underway reports whether the agent has the prompt and has not finished.
func (p Phase) Underway() bool { return p == PhaseRunning || p == PhaseWaiting }

// The conditions of an AgentRun. Both carry the same reason and message.
const (
	// ConditionFinished is False until the run's log has its ending, then True.
	ConditionFinished = "Finished"
	// ConditionSucceeded is Unknown until then, and then True or False.
	ConditionSucceeded = "Succeeded"
)

// The reasons of an AgentRun's conditions. That of a failed run is its error's code in CamelCase.
const (
	ReasonSandboxNotFound = "SandboxNotFound"
	ReasonSecretNotFound  = "SecretNotFound"
	ReasonQueued          = "Queued"
	ReasonPodRefused      = "PodRefused"
	ReasonUnschedulable   = "Unschedulable"
	ReasonImagePull       = "ImagePull"
	ReasonStarting        = "Starting"
	ReasonPreparing       = "Preparing"
	ReasonLogUnavailable  = "LogUnavailable"
	ReasonRunning         = "Running"
	ReasonWaiting         = "Waiting"
	ReasonSucceeded       = "Succeeded"
	ReasonCancelled       = "Cancelled"
)

// AgentRunStatus follows the run's log, and does not change once the run has finished.
type AgentRunStatus struct {
	// phase is Pending until the agent has the prompt, then Running, or Waiting while it has
	// questions, and at last Succeeded, Failed or Cancelled.
	// +optional
	Phase Phase `json:"phase,omitempty"`

	// conditions are Finished and Succeeded. Their reason and message say what the run waits
	// for, or how it ended.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// subject is the NATS subject of the run's events.
	// +optional
	Subject string `json:"subject,omitempty"`

	// pod names the pod that serves or served the run.
	// +optional
	Pod string `json:"pod,omitempty"`

	// threadId is the run's thread.
	// +optional
	ThreadID string `json:"threadId,omitempty"`

	// sessionId is the harness's session.
	// +optional
	SessionID string `json:"sessionId,omitempty"`

	// commit is the baseline, which all diffs are against.
	// +optional
	Commit string `json:"commit,omitempty"`

	// branch is where the work was pushed. It is unset if there was nothing to push.
	// +optional
	Branch string `json:"branch,omitempty"`

	// checkpoint identifies the stored state that the run left, which forkFrom starts from.
	// +optional
	Checkpoint string `json:"checkpoint,omitempty"`

	// usage counts the run's tokens, over all models.
	// +optional
	Usage *Usage `json:"usage,omitempty"`

	// result is the agent's last text, cut to 8 KiB. The transcript has it whole.
	// +optional
	Result string `json:"result,omitempty"`

	// output is the answer that fit spec.outputSchema, if it has at most 128 KiB. The run's
	// ending and the transcript have it at any size.
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Output *runtime.RawExtension `json:"output,omitempty"`

	// questions are the calls that wait for an entry in spec.answers.
	// +optional
	// +listType=atomic
	Questions []Question `json:"questions,omitempty"`

	// answers records how each earlier question was settled, and by whom.
	// +optional
	// +listType=atomic
	Answers []SettledQuestion `json:"answers,omitempty"`

	// changes sizes the thread's patch at the end of this run.
	// +optional
	Changes *Changes `json:"changes,omitempty"`

	// acceptedAt is when the controller first saw the run. The timeout counts from it, and it
	// orders the runs that were created within one second.
	// +optional
	AcceptedAt *metav1.MicroTime `json:"acceptedAt,omitempty"`

	// finishedAt is when the run ended.
	// +optional
	FinishedAt *metav1.Time `json:"finishedAt,omitempty"`
}

// Usage counts tokens.
type Usage struct {
	// inputTokens includes the cached ones.
	InputTokens int64 `json:"inputTokens"`
	// outputTokens includes reasoning.
	OutputTokens int64 `json:"outputTokens"`
	// totalTokens is the sum of input and output.
	TotalTokens int64 `json:"totalTokens"`
	// cachedInputTokens were read from the provider's cache.
	// +optional
	CachedInputTokens int64 `json:"cachedInputTokens,omitempty"`
}

// Changes sizes a patch.
type Changes struct {
	// files is the number of files in the patch.
	Files int64 `json:"files"`
	// insertions is the number of lines added.
	Insertions int64 `json:"insertions"`
	// deletions is the number of lines removed.
	Deletions int64 `json:"deletions"`
}
