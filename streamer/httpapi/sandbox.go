package httpapi

// SandboxList holds a namespace's Sandboxes, by name.
type SandboxList struct {
	Sandboxes []Sandbox `json:"sandboxes"`
}

// Sandbox is what someone who starts runs needs to know of a Sandbox.
type Sandbox struct {
	Name    string `json:"name"`
	Harness string `json:"harness"`
	Model   string `json:"model,omitempty"`
	// Ready, Reason and Message are those of the Ready condition.
	Ready   bool   `json:"ready"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	Pool    Pool   `json:"pool"`
}

// Pool counts a Sandbox's pods, beside what its lifecycle asks for.
type Pool struct {
	Warm       int32 `json:"warm"`
	WantedWarm int32 `json:"wantedWarm"`
	Pods       int32 `json:"pods"`
	MaxPods    int32 `json:"maxPods"`
}
