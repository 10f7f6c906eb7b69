package v1alpha1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// AgentRun is one turn of one thread: a prompt, given once to the agent of a Sandbox.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=ar;run,categories=runwire
// +kubebuilder:selectablefield:JSONPath=`.spec.sandbox`
// +kubebuilder:selectablefield:JSONPath=`.status.phase`
// +kubebuilder:selectablefield:JSONPath=`.status.threadId`
// +kubebuilder:printcolumn:name=Sandbox,type=string,JSONPath=`.spec.sandbox`
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Succeeded")].reason`
// +kubebuilder:printcolumn:name=Files,type=integer,JSONPath=`.status.changes.files`
// +kubebuilder:printcolumn:name=Tokens,type=integer,JSONPath=`.status.usage.totalTokens`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Thread,type=string,JSONPath=`.status.threadId`,priority=1
// +kubebuilder:printcolumn:name=Pod,type=string,JSONPath=`.status.pod`,priority=1
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Succeeded")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63 && !self.metadata.name.contains('.')",message="metadata.name must have no dot and at most 63 characters, as it is part of a NATS subject"
type AgentRun struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata. Its labels are stored with the transcript.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is what to run. Only cancel and answers may change once the run is created.
	// +required
	Spec AgentRunSpec `json:"spec"`

	// status is how far the run has come.
	// +optional
	Status AgentRunStatus `json:"status,omitzero"`
}

// AgentRunSpec names no image, Secret or URL, so it grants only what its Sandbox offers.
//
// +kubebuilder:validation:XValidation:rule="self.sandbox == oldSelf.sandbox",fieldPath=".sandbox",message="cannot be changed; create another AgentRun"
// +kubebuilder:validation:XValidation:rule="self.prompt == oldSelf.prompt",fieldPath=".prompt",message="cannot be changed; create another AgentRun"
// +kubebuilder:validation:XValidation:rule="has(self.attachments) ? has(oldSelf.attachments) && self.attachments == oldSelf.attachments : !has(oldSelf.attachments)",fieldPath=".attachments",message="cannot be changed; create another AgentRun"
// +kubebuilder:validation:XValidation:rule="has(self.threadId) ? has(oldSelf.threadId) && self.threadId == oldSelf.threadId : !has(oldSelf.threadId)",fieldPath=".threadId",message="cannot be changed; create another AgentRun"
// +kubebuilder:validation:XValidation:rule="has(self.sessionId) ? has(oldSelf.sessionId) && self.sessionId == oldSelf.sessionId : !has(oldSelf.sessionId)",fieldPath=".sessionId",message="cannot be changed; create another AgentRun"
// +kubebuilder:validation:XValidation:rule="has(self.forkFrom) ? has(oldSelf.forkFrom) && self.forkFrom == oldSelf.forkFrom : !has(oldSelf.forkFrom)",fieldPath=".forkFrom",message="cannot be changed; create another AgentRun"
// +kubebuilder:validation:XValidation:rule="has(self.ref) ? has(oldSelf.ref) && self.ref == oldSelf.ref : !has(oldSelf.ref)",fieldPath=".ref",message="cannot be changed; create another AgentRun"
// +kubebuilder:validation:XValidation:rule="has(self.model) ? has(oldSelf.model) && self.model == oldSelf.model : !has(oldSelf.model)",fieldPath=".model",message="cannot be changed; create another AgentRun"
// +kubebuilder:validation:XValidation:rule="duration(self.?timeout.orValue('0s')) == duration(oldSelf.?timeout.orValue('0s'))",fieldPath=".timeout",message="cannot be changed; create another AgentRun"
// +kubebuilder:validation:XValidation:rule="has(self.maxTokens) ? has(oldSelf.maxTokens) && self.maxTokens == oldSelf.maxTokens : !has(oldSelf.maxTokens)",fieldPath=".maxTokens",message="cannot be changed; create another AgentRun"
// +kubebuilder:validation:XValidation:rule="has(self.push) ? has(oldSelf.push) && self.push == oldSelf.push : !has(oldSelf.push)",fieldPath=".push",message="cannot be changed; create another AgentRun"
// +kubebuilder:validation:XValidation:rule="has(self.ttlSecondsAfterFinished) ? has(oldSelf.ttlSecondsAfterFinished) && self.ttlSecondsAfterFinished == oldSelf.ttlSecondsAfterFinished : !has(oldSelf.ttlSecondsAfterFinished)",fieldPath=".ttlSecondsAfterFinished",message="cannot be changed; delete the AgentRun when you are done with it"
// +kubebuilder:validation:XValidation:rule="has(self.tools) ? has(oldSelf.tools) && self.tools == oldSelf.tools : !has(oldSelf.tools)",fieldPath=".tools",message="cannot be changed; create another AgentRun"
// +kubebuilder:validation:XValidation:rule="has(self.outputSchema) ? has(oldSelf.outputSchema) && self.outputSchema == oldSelf.outputSchema : !has(oldSelf.outputSchema)",fieldPath=".outputSchema",message="cannot be changed; create another AgentRun"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.answers) || oldSelf.answers.all(id, has(self.answers) && id in self.answers)",fieldPath=".answers",message="an answer cannot be taken back"
// +kubebuilder:validation:XValidation:rule="self.?cancel.orValue(false) || !oldSelf.?cancel.orValue(false)",fieldPath=".cancel",message="cannot be taken back; create another AgentRun"
// +kubebuilder:validation:XValidation:rule="!has(self.forkFrom) || !has(self.sessionId)",fieldPath=".forkFrom",message="starts a new thread, so it cannot go with sessionId, which continues one"
// +kubebuilder:validation:XValidation:rule="!has(self.forkFrom) || !has(self.ref)",fieldPath=".forkFrom",message="keeps that run's baseline, so it cannot go with ref"
type AgentRunSpec struct {
	// sandbox names the Sandbox to run in, in this namespace. The run waits until it exists.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Sandbox string `json:"sandbox"`

	// prompt is the user's message. It is given to the agent at most once.
	// +required
	// +kubebuilder:validation:MaxLength=500000
	// +kubebuilder:validation:XValidation:rule="self.trim() != ''",message="must not be blank"
	Prompt string `json:"prompt"`

	// attachments are images and documents that go with the prompt. The run fails if the
	// harness cannot take one of them.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=20
	Attachments []Attachment `json:"attachments,omitempty"`

	// threadId is any string. Runs of one Sandbox that share it share a workspace and the
	// harness's session, and go one at a time in order of creation. Unset, the run gets a
	// thread of its own, named by its UID.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	ThreadID string `json:"threadId,omitempty"`

	// sessionId continues the thread that holds this session, from an earlier run's status or
	// its session-id event. An unknown id fails the run, as does a threadId of another thread.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	SessionID string `json:"sessionId,omitempty"`

	// forkFrom names an AgentRun of the same Sandbox. This run waits for it to finish, and starts
	// a new thread from the files and the session that it left.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	ForkFrom string `json:"forkFrom,omitempty"`

	// ref is the branch, tag or full commit id to start the thread on, in place of the
	// Sandbox's. A thread keeps its baseline, so a later turn may only repeat it.
	// +optional
	Ref GitRef `json:"ref,omitempty"`

	// model is used in place of the Sandbox's harness.model.
	// +optional
	Model ModelName `json:"model,omitempty"`

	// tools are the caller's own. A call of one waits for its result in answers.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=128
	Tools []ClientTool `json:"tools,omitempty"`

	// outputSchema is a JSON Schema that the agent's last message must fit. An answer that does
	// not goes back to the agent twice, and then fails the run.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	OutputSchema *runtime.RawExtension `json:"outputSchema,omitempty"`

	// timeout fails the run this long after its creation, time in a queue included. The
	// default is the Sandbox's limits.timeout, or else 1h.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+(ms|s|m|h)|[0-9]+[.][0-9]+(s|m|h))+$') && duration(self) >= duration('1s') && duration(self) <= duration('168h')",message="must be a duration from 1s to 168h, such as 30m or 1h30m"
	Timeout *metav1.Duration `json:"timeout,omitempty"`

	// maxTokens fails the run once its model calls have used more input and output tokens
	// than this. The default is the Sandbox's limits.maxTokens, or else no limit.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MaxTokens int64 `json:"maxTokens,omitempty"`

	// push commits the work of a successful run and pushes it to a branch.
	// +optional
	Push *Push `json:"push,omitempty"`

	// ttlSecondsAfterFinished deletes the AgentRun this long after it ends; its transcript
	// stays. Leave it unset under GitOps, which would create the run, and so run it, again.
	// +optional
	// +kubebuilder:validation:Minimum=0
	TTLSecondsAfterFinished *int32 `json:"ttlSecondsAfterFinished,omitempty"`

	// cancel stops the run. What the agent has done so far is kept.
	// +optional
	Cancel bool `json:"cancel,omitempty"`

	// answers settle the questions in the status, each under its id. One can be added, but
	// never changed or removed.
	// +optional
	// +kubebuilder:validation:MaxProperties=1000
	Answers map[string]Answer `json:"answers,omitempty"`
}

// Attachment is an image or a document.
//
// +kubebuilder:validation:XValidation:rule="has(self.data) != has(self.blob)",message="needs either data or blob"
type Attachment struct {
	// mimeType is the media type, such as image/png or application/pdf.
	// +required
	// +kubebuilder:validation:MinLength=3
	// +kubebuilder:validation:MaxLength=255
	MIMEType string `json:"mimeType"`

	// data is the content in base64. A whole AgentRun must stay under 1.5 MB.
	// +optional
	// +kubebuilder:validation:MaxLength=1400000
	Data []byte `json:"data,omitempty"`

	// blob names content that the chat endpoint has stored with the thread.
	// +optional
	// +kubebuilder:validation:Pattern=`^[cl][0-9a-f]{64}$`
	// +kubebuilder:validation:MaxLength=65
	Blob string `json:"blob,omitempty"`
}

// Push says where a run's work goes.
type Push struct {
	// branch must start with the Sandbox's workspace.git.pushPrefix. It is never forced, and a
	// thread's next turn adds a commit to it.
	// +required
	Branch GitRef `json:"branch"`

	// message is the commit message. The default is the prompt's first line.
	// +optional
	// +kubebuilder:validation:MaxLength=10000
	Message string `json:"message,omitempty"`
}

// RunID is the runId of the run's events.
func (r *AgentRun) RunID() string { return cmp.Or(r.Annotations[AnnotationRunID], r.Name) }

// ThreadID is the run's thread. It is empty while a run that gave only a sessionId is unresolved.
func (r *AgentRun) ThreadID() string {
	if id := cmp.Or(r.Status.ThreadID, r.Spec.ThreadID); id != "" || r.Spec.SessionID != "" {
		return id
	}
	return string(r.UID)
}

// AgentRunList is a list of AgentRuns.
//
// +kubebuilder:object:root=true
type AgentRunList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AgentRun `json:"items"`
}
