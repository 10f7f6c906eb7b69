package event

// Code names the cause of a [RunError]. In CamelCase it is the reason on the AgentRun's conditions.
type Code string

// Causes in the Sandbox or the AgentRun.
const (
	CodeInvalidRun     Code = "invalid_run"     // the run asks for what its Sandbox does not offer
	CodeInvalidSandbox Code = "invalid_sandbox" // no working pod can be made from the Sandbox
	CodeUnknownSession Code = "unknown_session" // no thread holds the run's sessionId
	CodeImageFailed    Code = "image_failed"    // an image cannot be pulled or started
)

// Causes in the workspace.
const (
	CodeCloneFailed      Code = "clone_failed"
	CodeSetupFailed      Code = "setup_failed"
	CodeCheckpointFailed Code = "checkpoint_failed" // one could not be stored, or is missing or damaged
	CodePatchFailed      Code = "patch_failed"
	CodePushFailed       Code = "push_failed"
)

// Causes in the agent or its model.
const (
	CodeAgentNotFound    Code = "agent_not_found" // the harness's program is not in the image
	CodeAgentFailed      Code = "agent_failed"
	CodeModelKeyRejected Code = "model_key_rejected"
	CodeModelUnreachable Code = "model_unreachable"
	CodeInvalidOutput    Code = "invalid_output" // no answer fit the run's outputSchema
	CodeModelError       Code = "model_error"
)

// Limits that a run went past.
const (
	CodeTimedOut    Code = "timed_out"
	CodeTokenLimit  Code = "token_limit"
	CodeOutputLimit Code = "output_limit"
)

// Causes in the cluster.
const (
	CodePodLost     Code = "pod_lost"
	CodeOutOfMemory Code = "out_of_memory"
	CodeEvicted     Code = "evicted"
	CodeInternal    Code = "internal_error"
)
