// Package control holds what the controller and a pod's sidecar tell each other.
// A pod outlives an upgrade of the controller, so fields are only ever added.
package control

import "runwire.dev/runwire/internal/runlog"

// ConfigFile is the key of [PodConfig] in a pod's Secret, and so its file's name.
const ConfigFile = "config.json"

// PodConfig is all that a sidecar knows before it has a run.
type PodConfig struct {
	Pod         runlog.Pod         `json:"pod"`
	NATSURL     string             `json:"natsUrl"`
	Credentials runlog.Credentials `json:"credentials"`
	// Warm makes the pod clone and set up at once. Other pods wait to see what their run needs.
	Warm     bool     `json:"warm,omitempty"`
	Sandbox  Sandbox  `json:"sandbox"`
	Outbound Outbound `json:"outbound,omitzero"`
}

// Sandbox is the part of a Sandbox that a sidecar acts on, with the values of its Secrets.
type Sandbox struct {
	Git     *Git              `json:"git,omitempty"`
	Files   map[string]string `json:"files,omitempty"`
	Setup   []string          `json:"setup,omitempty"`
	Harness Harness           `json:"harness"`

	Policy   Policy      `json:"policy,omitzero"`
	MCP      []MCPServer `json:"mcp,omitempty"`
	CodeMode *CodeMode   `json:"codeMode,omitempty"`

	FileEvents bool     `json:"fileEvents,omitempty"`
	FileDiffs  bool     `json:"fileDiffs,omitempty"`
	Ignore     []string `json:"ignore,omitempty"`
	// Secrets are the values to keep out of events.
	Secrets []string `json:"secrets,omitempty"`
}

// Git is a repository and the way in.
type Git struct {
	URL        string `json:"url"`
	Ref        string `json:"ref,omitempty"`
	PushPrefix string `json:"pushPrefix,omitempty"`
	Username   string `json:"username,omitempty"`
	Token      string `json:"token,omitempty"`
	SSHKey     string `json:"sshKey,omitempty"`
	KnownHosts string `json:"knownHosts,omitempty"`
}

// Harness is the agent's program and the way to its model.
type Harness struct {
	Name         string            `json:"name"`
	Command      []string          `json:"command,omitempty"`
	Model        string            `json:"model,omitempty"`
	APIKey       string            `json:"apiKey,omitempty"`
	BaseURL      string            `json:"baseURL,omitempty"`
	Headers      map[string]string `json:"headers,omitempty"`
	Instructions string            `json:"instructions,omitempty"`
	Skills       map[string]string `json:"skills,omitempty"`
}
