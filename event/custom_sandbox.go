package event

// Workspace is where events place the agent's files.
const Workspace = "/workspace"

// SessionID names the harness's session, once a run.
type SessionID struct {
	// Harness is the first part of the event's name.
	Harness   string `json:"-"`
	SessionID string `json:"sessionId"`
}

// SandboxPhase is what a run waits for.
type SandboxPhase string

// The phases, in the order that a run can pass through them.
const (
	PhaseQueued    SandboxPhase = "queued"
	PhaseStarting  SandboxPhase = "starting"
	PhaseCloning   SandboxPhase = "cloning"
	PhaseRestoring SandboxPhase = "restoring"
	PhaseSetup     SandboxPhase = "setup"
	PhaseReady     SandboxPhase = "ready"
	// PhaseRetrying comes after PhaseReady, each time that a model call fails in a way that agents try again.
	PhaseRetrying SandboxPhase = "retrying"
)

// SandboxStatus is progress while a run waits for its agent, or its agent for the model.
type SandboxStatus struct {
	Phase   SandboxPhase `json:"phase"`
	Message string       `json:"message"`
}

// SandboxSetup is a piece of a setup line's output.
type SandboxSetup struct {
	Command string `json:"command"`
	Output  string `json:"output"`
}

// FileOp is what happened to a path.
type FileOp string

// The things that can happen to a path.
const (
	FileCreate FileOp = "create"
	FileChange FileOp = "change"
	FileDelete FileOp = "delete"
)

// SandboxFile says that a file was created, changed or deleted. Path is absolute.
type SandboxFile struct {
	Type      FileOp `json:"type"`
	Path      string `json:"path"`
	Timestamp int64  `json:"timestamp"`
}

// SandboxFileDiff is one file's diff against the baseline, in git's format. Path is absolute.
type SandboxFileDiff struct {
	Path string `json:"path"`
	Diff string `json:"diff"`
}

// FileChanged is the whole workspace's diff against the baseline. Path is always ".".
type FileChanged struct {
	Path string `json:"path"`
	Diff string `json:"diff"`
}

func (v SessionID) CustomName() string     { return v.Harness + ".session-id" }
func (SandboxStatus) CustomName() string   { return "sandbox.status" }
func (SandboxSetup) CustomName() string    { return "sandbox.setup" }
func (SandboxFile) CustomName() string     { return "sandbox.file" }
func (SandboxFileDiff) CustomName() string { return "sandbox.file.diff" }
func (FileChanged) CustomName() string     { return "file.changed" }
