package v1alpha1

// Workspace fills /workspace: first git, then files, then setup. What files and setup write
// is in no event or patch unless the agent changes it.
type Workspace struct {
	// git is the repository to clone, one commit deep.
	// +optional
	Git *Git `json:"git,omitempty"`

	// files maps paths inside the workspace to their content, such as AGENTS.md.
	// +optional
	// +kubebuilder:validation:MaxProperties=256
	// +kubebuilder:validation:XValidation:rule="self.all(path, !path.matches('(^|/)([.]{0,2}|[.]git)(/|$)'))",message="each path must be relative to the workspace, with no empty, '.', '..' or '.git' part"
	Files map[string]string `json:"files,omitempty"`

	// setup holds shell lines, each run by its own sh in the agent's container before the pod
	// is warm. They run again after a change of commit or a restore. One that fails ends the run.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=100000
	Setup []string `json:"setup,omitempty"`
}

// Git is a repository.
//
// +kubebuilder:validation:XValidation:rule="!has(self.pushPrefix) || !self.url.startsWith('git://')",fieldPath=".pushPrefix",message="cannot go with a git:// url, which has no login"
type Git struct {
	// url is an https://, http://, ssh://, git:// or user@host:path address, with no password
	// in it. Under runwire dev it may also be an absolute path or a file:// URL.
	// +required
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^((https?|ssh|git)://[^-/[:space:]][^[:space:]]*|(file://)?/.+|[[:alnum:]_][[:alnum:]._-]*@[[:alnum:]][^[:space:]]*:[^[:space:]]+)$')",message="must be an address such as https://github.com/owner/repo or git@github.com:owner/repo"
	// +kubebuilder:validation:XValidation:rule="!self.matches('^https?://[^/]*@')",message="must hold no user or password; put them in the Secret that secretName names"
	URL string `json:"url"`

	// ref is a branch, a tag or a full commit id. The default is the remote's default branch.
	// +optional
	Ref GitRef `json:"ref,omitempty"`

	// secretName names a Secret with "token" (or "password") and an optional "username" for
	// HTTP, or with "ssh-privatekey" and "known_hosts" for SSH. Only the sidecar gets it.
	// +optional
	SecretName ObjectName `json:"secretName,omitempty"`

	// pushPrefix lets runs push to branches whose names start with it, such as "agent/".
	// Unset, no run may push. A git:// url cannot have one.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_][A-Za-z0-9._/-]*$`
	PushPrefix string `json:"pushPrefix,omitempty"`
}

// GitRef is a name that git accepts for a branch or a tag, or a commit id.
//
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=255
// +kubebuilder:validation:XValidation:rule=`!self.matches(r'^[-/.]|[[:space:][:cntrl:]~^:?*\[\\]|\.\.|//|/\.|@\{|[/.]$|\.lock(/|$)')`,message="must be a git branch, tag or commit id, such as main or v1.2.0"
type GitRef string

// ObjectName is the name of an object in the same namespace.
//
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
type ObjectName string
