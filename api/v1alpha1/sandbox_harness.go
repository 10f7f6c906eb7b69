package v1alpha1

// HarnessName picks the protocol that the agent's program speaks.
//
// +kubebuilder:validation:Enum=claude-code;codex;opencode;grok-build;acp;command;ag-ui
type HarnessName string

// Harness is the agent's program and its model.
//
// +kubebuilder:validation:XValidation:rule="!(self.name in ['acp', 'command', 'ag-ui']) || has(self.command)",fieldPath=".command",reason="FieldValueRequired",message="the acp, command and ag-ui harnesses have no default program"
// +kubebuilder:validation:XValidation:rule="!(self.name in ['acp', 'command', 'ag-ui']) || has(self.baseURL) || !(has(self.apiKey) || has(self.headers))",fieldPath=".baseURL",reason="FieldValueRequired",message="the acp, command and ag-ui harnesses have no default provider to send apiKey and headers to"
// +kubebuilder:validation:XValidation:rule="self.name != 'opencode' || has(self.baseURL) || !has(self.model) || !self.model.contains('/') || self.model.startsWith('anthropic/')",fieldPath=".baseURL",reason="FieldValueRequired",message="opencode calls Anthropic by default, so a model of another provider needs that provider's URL"
type Harness struct {
	// name is claude-code, codex, opencode or grok-build, or one of the generic harnesses:
	// acp speaks the Agent Client Protocol, command reads the prompt and prints text, and
	// ag-ui reads the prompt and prints one AG-UI event a line.
	// +required
	Name HarnessName `json:"name"`

	// command is the program and its first arguments, looked up on the agent's PATH. The four
	// named harnesses default to their CLI, which must be in the image or installed by setup.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=100000
	// +kubebuilder:validation:XValidation:rule="self.size() == 0 || self[0] != ''",message="must start with a program"
	Command []string `json:"command,omitempty"`

	// model is the model's name as the CLI knows it. The default is the CLI's own.
	// +optional
	Model ModelName `json:"model,omitempty"`

	// apiKey is the model's key. Only the sidecar gets it, and adds it to the agent's calls.
	// +optional
	APIKey *SecretKey `json:"apiKey,omitempty"`

	// baseURL is where model calls go, such as a gateway. The default is the harness's own
	// provider. One inside the cluster also needs a rule in network.allow.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/@?#[:space:]]+(/[^?#[:space:]]*)?$') && isURL(self)",message="must be an http or https URL with no user, query or fragment"
	BaseURL string `json:"baseURL,omitempty"`

	// headers are added to each model call by the sidecar, for a gateway.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	Headers []Header `json:"headers,omitempty"`

	// instructions are added to the agent's system prompt.
	// +optional
	// +kubebuilder:validation:MaxLength=100000
	Instructions string `json:"instructions,omitempty"`

	// skills maps a skill's name to its SKILL.md, which is put where the CLI looks for it.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(name, name.matches('^[a-z0-9][-a-z0-9]{0,63}$'))",message="each name must be lower-case letters, digits and hyphens, at most 64"
	Skills map[string]string `json:"skills,omitempty"`
}

// ModelName is a model's name as a CLI knows it.
//
// +kubebuilder:validation:MaxLength=256
// +kubebuilder:validation:Pattern=`^[A-Za-z0-9@][A-Za-z0-9@._:/+\[\]-]*$`
type ModelName string

// SecretKey is one key of a Secret in the Sandbox's namespace.
type SecretKey struct {
	// name is the Secret's name.
	// +required
	Name ObjectName `json:"name"`

	// key is the key within it. White space around its value is dropped.
	// +required
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	Key string `json:"key"`
}

// Header is an HTTP header.
//
// +kubebuilder:validation:XValidation:rule="has(self.value) != has(self.valueFrom)",message="needs either value or valueFrom"
type Header struct {
	// name is the header's name.
	// +required
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_-]+$`
	Name string `json:"name"`

	// value is the header's value.
	// +optional
	// +kubebuilder:validation:MaxLength=8192
	// +kubebuilder:validation:Pattern=`^[^\x00-\x1f\x7f]+$`
	Value string `json:"value,omitempty"`

	// valueFrom takes the value from a Secret.
	// +optional
	ValueFrom *HeaderSource `json:"valueFrom,omitempty"`
}

// HeaderSource is where a header's value comes from.
type HeaderSource struct {
	// secretKeyRef is the Secret's key that holds the value.
	// +required
	SecretKeyRef SecretKey `json:"secretKeyRef"`
}
