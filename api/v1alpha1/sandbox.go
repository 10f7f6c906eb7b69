package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Sandbox says what an agent may run in and reach, and keeps pods warm for it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.lifecycle.warm,statuspath=.status.warm,selectorpath=.status.selector
// +kubebuilder:resource:shortName=sbx,categories=runwire
// +kubebuilder:printcolumn:name=Harness,type=string,JSONPath=`.spec.harness.name`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Warm,type=integer,JSONPath=`.status.warm`
// +kubebuilder:printcolumn:name=Pods,type=integer,JSONPath=`.status.pods`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Image,type=string,JSONPath=`.spec.image`,priority=1
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63 && !self.metadata.name.contains('.')",message="metadata.name must have no dot and at most 63 characters, as it is a label's value"
type Sandbox struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is what runs get. A change replaces idle pods, and disturbs no run.
	// +required
	Spec SandboxSpec `json:"spec"`

	// status says whether runs can start, and counts the pods.
	// +optional
	Status SandboxStatus `json:"status,omitzero"`
}

// SandboxSpec describes the pod, the workspace and the agent.
//
// +kubebuilder:validation:XValidation:rule="!(self.harness.name in ['acp', 'command', 'ag-ui']) || !has(self.policy) || (!has(self.policy.ask) || self.policy.ask.all(r, r.startsWith('tool'))) && (!has(self.policy.deny) || self.policy.deny.all(r, r.startsWith('tool')))",fieldPath=".policy",message="the acp, command and ag-ui harnesses cannot be held to shell, edit and web rules; use tool rules, or another harness"
// +kubebuilder:validation:XValidation:rule="!(self.harness.name in ['acp', 'command', 'ag-ui']) || !has(self.policy) || self.policy.?default.orValue('allow') == 'allow' || has(self.policy.allow) && ['shell', 'edit', 'web'].all(r, r in self.policy.allow)",fieldPath=".policy.default",message="the acp, command and ag-ui harnesses cannot be held to it for their own actions; put shell, edit and web in allow"
// +kubebuilder:validation:XValidation:rule="self.harness.name != 'codex' || !has(self.policy) || !has(self.policy.ask) || !('web' in self.policy.ask)",fieldPath=".policy.ask",message="codex searches at its provider, where nobody can be asked; allow or deny web"
type SandboxSpec struct {
	// image is the agent's container image: any Linux image. Its entrypoint is not used, and
	// it runs as user 1000, with a writable HOME whose .local/bin is on the PATH.
	// +required
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^\S+$`
	Image string `json:"image"`

	// workspace fills /workspace, the agent's working folder. Unset, it starts empty.
	// +optional
	Workspace Workspace `json:"workspace,omitzero"`

	// harness is the agent's program and its model.
	// +required
	Harness Harness `json:"harness"`

	// env is added to the agent's environment, where the agent can read it. Values from
	// Secrets are redacted from events. Put the model's key in harness.apiKey instead.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:XValidation:rule="self.all(e, e.name != 'HOME')",message="HOME is set by runwire and cannot be changed"
	// +kubebuilder:validation:XValidation:rule="self.all(e, !has(e.valueFrom) || e.?value.orValue('') == '')",message="a variable takes either value or valueFrom"
	Env []corev1.EnvVar `json:"env,omitempty"`

	// fileEvents chooses the live events about files. It never changes the final patch.
	// +optional
	// +kubebuilder:default={}
	FileEvents FileEvents `json:"fileEvents,omitzero"`

	// network is what the pod may reach beside DNS and runwire's NATS. It takes a network
	// plug-in that enforces NetworkPolicy.
	// +optional
	// +kubebuilder:default={}
	Network Network `json:"network,omitzero"`

	// policy says which commands and tools run at once, wait for an approval, or never run.
	// +optional
	Policy Policy `json:"policy,omitzero"`

	// tools are MCP servers and code mode.
	// +optional
	Tools Tools `json:"tools,omitzero"`

	// lifecycle says how many pods there are, and for how long.
	// +optional
	// +kubebuilder:default={}
	Lifecycle Lifecycle `json:"lifecycle,omitzero"`

	// transcript trims what is stored of tool calls. The live events stay whole.
	// +optional
	Transcript Transcript `json:"transcript,omitzero"`

	// limits are defaults and ceilings for runs. A run that asks for more fails at once.
	// +optional
	Limits Limits `json:"limits,omitzero"`

	// pod sets resources, scheduling, volumes and services.
	// +optional
	Pod Pod `json:"pod,omitzero"`
}

// FileEvents chooses the live events about files.
type FileEvents struct {
	// enabled sends sandbox.file for each file that is created, changed or deleted.
	// +optional
	// +kubebuilder:default=true
	Enabled *bool `json:"enabled,omitempty"`

	// diff follows each sandbox.file with a sandbox.file.diff against the baseline.
	// +optional
	// +kubebuilder:default=false
	Diff bool `json:"diff,omitempty"`

	// ignore silences the paths that match these patterns, written as in .gitignore.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=1024
	Ignore []string `json:"ignore,omitempty"`
}

// Network is what a pod may reach. Nothing may connect to it.
type Network struct {
	// internet allows all public addresses. Private and link-local ones stay shut.
	// +optional
	// +kubebuilder:default=true
	Internet *bool `json:"internet,omitempty"`

	// allow adds NetworkPolicy egress rules, such as for a git server or a model gateway
	// inside the cluster.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	Allow []networkingv1.NetworkPolicyEgressRule `json:"allow,omitempty"`
}

// Reuse says whether a thread keeps its pod between runs.
//
// +kubebuilder:validation:Enum=thread;none
type Reuse string

// The kinds of reuse.
const (
	ReuseThread Reuse = "thread"
	ReuseNone   Reuse = "none"
)

// Lifecycle says how many pods there are, and for how long.
//
// +kubebuilder:validation:XValidation:rule="!has(self.warm) || !has(self.maxPods) || self.warm <= self.maxPods",fieldPath=".warm",message="must not be more than maxPods"
type Lifecycle struct {
	// reuse is "thread" to keep a thread's pod for its next run, or "none" to give each run
	// a fresh pod, on which the thread goes on from its checkpoint.
	// +optional
	// +kubebuilder:default=thread
	Reuse Reuse `json:"reuse,omitempty"`

	// warm is how many pods wait, cloned and set up, for a new thread. kubectl scale sets it.
	// +optional
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	Warm int32 `json:"warm,omitempty"`

	// maxPods caps the Sandbox's pods: warm, busy and idle. At the cap idle pods give way,
	// and further runs wait in order of creation.
	// +optional
	// +kubebuilder:default=50
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	MaxPods int32 `json:"maxPods,omitempty"`

	// idleTimeout is how long a thread keeps its pod after a run. Its next run then goes on
	// from the checkpoint, on another pod.
	// +optional
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+(ms|s|m|h)|[0-9]+[.][0-9]+(s|m|h))+$') && duration(self) <= duration('168h')",message="must be a duration of at most 168h, such as 10m or 1h30m"
	IdleTimeout *metav1.Duration `json:"idleTimeout,omitempty"`
}

// Transcript trims what is stored of tool calls.
type Transcript struct {
	// maxResultBytes cuts each stored tool result to this size, and says so. 0 keeps them whole.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MaxResultBytes int64 `json:"maxResultBytes,omitempty"`

	// dropToolCalls stores text only, with no tool call or result.
	// +optional
	DropToolCalls bool `json:"dropToolCalls,omitempty"`
}

// Limits are defaults and ceilings for runs.
type Limits struct {
	// timeout is the default and the most for a run's timeout.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+(ms|s|m|h)|[0-9]+[.][0-9]+(s|m|h))+$') && duration(self) >= duration('1s') && duration(self) <= duration('168h')",message="must be a duration from 1s to 168h, such as 30m or 1h30m"
	Timeout *metav1.Duration `json:"timeout,omitempty"`

	// maxTokens is the default and the most for a run's maxTokens.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MaxTokens int64 `json:"maxTokens,omitempty"`
}

// ConditionReady is True when a Sandbox has all that it needs and its pool is full.
const ConditionReady = "Ready"

// The reasons of the Ready condition, beside those that it shares with AgentRuns.
const (
	ReasonReady   = "Ready"
	ReasonWarming = "Warming"
)

// SandboxStatus says whether runs can start, and counts the pods.
type SandboxStatus struct {
	// observedGeneration is the generation of the spec that this status is about.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions holds Ready. While it is False, its reason and message say what is missing,
	// or why pods do not get warm.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// warm counts the pods that are set up and wait for a thread.
	// +optional
	Warm int32 `json:"warm"`

	// pods counts all of the Sandbox's pods.
	// +optional
	Pods int32 `json:"pods"`

	// selector is the label selector of the pods in the pool.
	// +optional
	Selector string `json:"selector,omitempty"`
}

// SandboxList is a list of Sandboxes.
//
// +kubebuilder:object:root=true
type SandboxList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Sandbox `json:"items"`
}
