package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Verdict is what happens to an action.
//
// +kubebuilder:validation:Enum=allow;ask;deny
type Verdict string

// Rule covers some of an agent's actions: shell (every command), shell(COMMAND) (those that start
// so), edit (changes to files), web (fetch and search), tool (every bridged tool), or tool(NAME)
// and tool(SERVER/NAME). In the brackets, * stands for any text.
//
// +kubebuilder:validation:MaxLength=512
// +kubebuilder:validation:XValidation:rule="self.matches('^(shell|edit|web|tool|(shell|tool)[(].*[^[:space:]].*[)])$')",message="must be shell, shell(COMMAND), edit, web, tool or tool(NAME)"
type Rule string

// Policy says what an agent may do unasked. deny beats ask, and ask beats allow.
type Policy struct {
	// default is for an action that no rule covers. Unset, it is allow. Reading files with the
	// harness's own tools is always allowed.
	// +optional
	Default Verdict `json:"default,omitempty"`

	// allow lists what runs at once.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Allow []Rule `json:"allow,omitempty"`

	// ask lists what waits for an approval.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Ask []Rule `json:"ask,omitempty"`

	// deny lists what never runs. The agent is told so, and goes on.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Deny []Rule `json:"deny,omitempty"`

	// answerTimeout is how long an approval or a client tool waits. No answer by then means no.
	// Unset, it is 15m. The run's own timeout goes on meanwhile.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+(ms|s|m|h)|[0-9]+[.][0-9]+(s|m|h))+$') && duration(self) >= duration('1s') && duration(self) <= duration('168h')",message="must be a duration from 1s to 168h, such as 30m or 1h30m"
	AnswerTimeout *metav1.Duration `json:"answerTimeout,omitempty"`
}

// Tools are offered to the agent beside its own.
type Tools struct {
	// mcp lists servers that speak MCP over HTTP. Only the sidecar gets their headers. One inside
	// the cluster also needs a rule in network.allow.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	MCP []MCPServer `json:"mcp,omitempty"`

	// codeMode lets the agent call these tools from TypeScript, and keep such code as snippets.
	// +optional
	CodeMode CodeMode `json:"codeMode,omitzero"`
}

// MCPServer is a server of tools.
type MCPServer struct {
	// name is the server's name in rules and events.
	// +required
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][-_A-Za-z0-9]*$`
	Name string `json:"name"`

	// url is the server's Streamable HTTP endpoint.
	// +required
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/@?#[:space:]]+([/?][^#[:space:]]*)?$') && isURL(self)",message="must be an http or https URL with no user or fragment; put credentials in headers"
	URL string `json:"url"`

	// headers are added to each request, such as for Authorization.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	Headers []Header `json:"headers,omitempty"`

	// timeout is how long a call may take before the agent gets an error.
	// +optional
	// +kubebuilder:default="2m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+(ms|s|m|h)|[0-9]+[.][0-9]+(s|m|h))+$') && duration(self) >= duration('1s') && duration(self) <= duration('168h')",message="must be a duration from 1s to 168h, such as 30m or 1h30m"
	Timeout *metav1.Duration `json:"timeout,omitempty"`
}

// CodeMode runs TypeScript in the agent's container.
type CodeMode struct {
	// enabled offers execute_typescript and the snippet tools.
	// +optional
	Enabled bool `json:"enabled,omitempty"`

	// timeout ends code that has run this long, not counting its waits for tools.
	// +optional
	// +kubebuilder:default="30s"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+(ms|s|m|h)|[0-9]+[.][0-9]+(s|m|h))+$') && duration(self) >= duration('1s') && duration(self) <= duration('168h')",message="must be a duration from 1s to 168h, such as 30m or 1h30m"
	Timeout *metav1.Duration `json:"timeout,omitempty"`

	// memory ends code that holds more than this. It counts toward the agent container's limit.
	// +optional
	// +kubebuilder:default="128Mi"
	// +kubebuilder:validation:XValidation:rule="isQuantity(string(self)) && !quantity(string(self)).isLessThan(quantity('32Mi')) && !quantity(string(self)).isGreaterThan(quantity('64Gi'))",message="must be from 32Mi to 64Gi"
	Memory *resource.Quantity `json:"memory,omitempty"`
}
