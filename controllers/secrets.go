package controllers

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/control"
)

// secretReader takes values from Secrets, and notes what it was asked for and what was missing.
type secretReader struct {
	sandbox string
	// secrets lacks those that do not exist.
	secrets map[string]*corev1.Secret

	names, values []string
	missing       *trouble
}

// secretNames lists the Secrets that a Sandbox refers to.
func secretNames(sandbox *v1alpha1.Sandbox) []string {
	r := &secretReader{}
	r.resolve(&sandbox.Spec)
	slices.Sort(r.names)
	return slices.Compact(r.names)
}

// resolve returns what the Sandbox's sidecars need to know.
func (r *secretReader) resolve(spec *v1alpha1.SandboxSpec) control.Sandbox {
	config := control.Sandbox{
		Git: r.git(spec.Workspace.Git), Files: spec.Workspace.Files, Setup: spec.Workspace.Setup,
		Harness: control.Harness{
			Name: string(spec.Harness.Name), Command: spec.Harness.Command, Model: string(spec.Harness.Model),
			BaseURL: spec.Harness.BaseURL, Headers: r.headers("harness.headers", spec.Harness.Headers),
			Instructions: spec.Harness.Instructions, Skills: spec.Harness.Skills,
		},
		FileEvents: ptr.Deref(spec.FileEvents.Enabled, true), FileDiffs: spec.FileEvents.Diff, Ignore: spec.FileEvents.Ignore,
	}
	if key := spec.Harness.APIKey; key != nil {
		config.Harness.APIKey = r.credential("harness.apiKey", *key)
	}
	r.tools(spec, &config)
	r.env("env", spec.Env)
	for _, service := range spec.Pod.Services {
		r.env("pod.services", service.Env)
	}
	for _, volume := range spec.Pod.Volumes {
		// The kubelet tells of a volume's missing Secret only in an Event.
		if source := volume.Secret; source != nil && !ptr.Deref(source.Optional, false) {
			r.secret("pod.volumes", source.SecretName)
		}
	}
	config.Secrets = r.values
	return config
}

func (r *secretReader) git(git *v1alpha1.Git) *control.Git {
	if git == nil {
		return nil
	}
	config := &control.Git{URL: git.URL, Ref: string(git.Ref), PushPrefix: git.PushPrefix}
	if git.SecretName == "" {
		return config
	}
	data, found := r.secret("workspace.git.secretName", string(git.SecretName))
	if !found {
		return config
	}
	config.Username = textOf(data[corev1.BasicAuthUsernameKey])
	config.Token = cmp.Or(textOf(data["token"]), textOf(data[corev1.BasicAuthPasswordKey]))
	config.SSHKey, config.KnownHosts = textOf(data[corev1.SSHAuthPrivateKey]), textOf(data["known_hosts"])
	r.values = append(r.values, config.Token, config.SSHKey)
	switch overHTTP := strings.HasPrefix(git.URL, "http"); {
	case overHTTP && strings.TrimSpace(config.Token) == "":
		r.lack(`Secret %q needs the key "token" (or "password") to clone over HTTP.`, git.SecretName)
	case !overHTTP && (config.SSHKey == "" || config.KnownHosts == ""):
		r.lack(`Secret %q needs the keys "ssh-privatekey" and "known_hosts" to clone over SSH. ssh-keyscan prints the second.`, git.SecretName)
	}
	return config
}

func (r *secretReader) headers(field string, headers []v1alpha1.Header) map[string]string {
	values := map[string]string{}
	for _, header := range headers {
		if values[header.Name] = header.Value; header.ValueFrom != nil {
			values[header.Name] = r.credential(field, header.ValueFrom.SecretKeyRef)
		}
	}
	return values
}

// env reads values that the kubelet hands over itself, so that they can be redacted.
func (r *secretReader) env(field string, env []corev1.EnvVar) {
	for _, variable := range env {
		if variable.ValueFrom == nil || variable.ValueFrom.SecretKeyRef == nil {
			continue
		}
		ref, before := variable.ValueFrom.SecretKeyRef, r.missing
		if r.value(field, ref.Name, ref.Key); ptr.Deref(ref.Optional, false) {
			r.missing = before
		}
	}
}

func (r *secretReader) credential(field string, key v1alpha1.SecretKey) string {
	value := r.value(field, string(key.Name), key.Key)
	if strings.TrimSpace(value) == "" {
		r.lack("The key %q of Secret %q is empty, and %s needs its value.", key.Key, key.Name, field)
	}
	return value
}

func (r *secretReader) value(field, name, key string) string {
	data, found := r.secret(field, name)
	value, ok := data[key]
	if found && !ok {
		r.lack("Secret %q has no key %q, which %s of Sandbox %q names.", name, key, field, r.sandbox)
	}
	text := textOf(value)
	r.values = append(r.values, text)
	return text
}

func (r *secretReader) secret(field, name string) (data map[string][]byte, found bool) {
	r.names = append(r.names, name)
	secret := r.secrets[name]
	if secret == nil {
		r.lack("Secret %q, which %s of Sandbox %q names, does not exist. Create it in the same namespace.", name, field, r.sandbox)
		return nil, false
	}
	return secret.Data, true
}

func (r *secretReader) lack(format string, args ...any) {
	r.missing = cmp.Or(r.missing, waiting(v1alpha1.ReasonSecretNotFound, format, args...))
}

// textOf also takes a file that PowerShell has saved, which is UTF-16.
func textOf(value []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), value) // neither decoder fails
	return string(text)
}
