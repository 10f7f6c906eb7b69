// Package v1alpha1 holds the Sandbox and AgentRun kinds of runwire.dev.
//
// +kubebuilder:object:generate=true
// +groupName=runwire.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of both kinds.
var GroupVersion = schema.GroupVersion{Group: "runwire.dev", Version: "v1alpha1"}

// AddToScheme registers both kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Sandbox{}, &SandboxList{}, &AgentRun{}, &AgentRunList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// Labels on the pods of a Sandbox.
const (
	// LabelSandbox holds the Sandbox's name.
	LabelSandbox = "runwire.dev/sandbox"
	// LabelThread holds a hash of the thread that a pod serves. A pod in the pool has none.
	LabelThread = "runwire.dev/thread"
	// LabelRevision holds a hash of the Sandbox and the Secrets that a pod was made from.
	LabelRevision = "runwire.dev/revision"
)

// Annotations that let a chat client's own ids into an AgentRun's events and transcript.
const (
	// AnnotationRunID is the runId of the run's events. The default is the AgentRun's name.
	AnnotationRunID = "runwire.dev/run-id"
	// AnnotationMessageID is the id of the user message that holds the prompt.
	AnnotationMessageID = "runwire.dev/message-id"
)

const (
	// AnnotationInherits, on a Namespace, is the UID of an earlier one of its name whose threads it keeps.
	AnnotationInherits = "runwire.dev/inherits"
	// InheritsNone, in place of that UID, deletes them.
	InheritsNone = "none"
)
