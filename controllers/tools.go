package controllers

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/internal/schema"
)

// tools adds the Sandbox's policy and tools to what its sidecars know. The API server has set the defaults.
func (r *secretReader) tools(spec *v1alpha1.SandboxSpec, config *control.Sandbox) {
	policy := spec.Policy
	config.Policy = control.Policy{
		Default: string(policy.Default), Allow: ruleTexts(policy.Allow), Ask: ruleTexts(policy.Ask), Deny: ruleTexts(policy.Deny),
		AnswerTimeout: durationOf(policy.AnswerTimeout),
	}
	for _, server := range spec.Tools.MCP {
		config.MCP = append(config.MCP, control.MCPServer{
			Name: server.Name, URL: server.URL, Headers: r.headers("tools.mcp", server.Headers), Timeout: durationOf(server.Timeout),
		})
	}
	if code := spec.Tools.CodeMode; code.Enabled && code.Memory != nil {
		config.CodeMode = &control.CodeMode{Timeout: durationOf(code.Timeout), MemoryBytes: code.Memory.Value()}
	}
}

func durationOf(d *metav1.Duration) time.Duration { return ptr.Deref(d, metav1.Duration{}).Duration }

func ruleTexts(rules []v1alpha1.Rule) (texts []string) {
	for _, rule := range rules {
		texts = append(texts, string(rule))
	}
	return texts
}

// planTools adds the run's own tools and its schema to the job, or says what is wrong with one.
func planTools(spec *v1alpha1.AgentRunSpec, job *control.Job) *trouble {
	for _, tool := range spec.Tools {
		planned := control.ClientTool{Name: tool.Name, Description: tool.Description}
		if tool.Parameters != nil {
			planned.Parameters = tool.Parameters.Raw
		}
		job.Tools = append(job.Tools, planned)
	}
	if spec.OutputSchema == nil {
		return nil
	}
	job.OutputSchema = spec.OutputSchema.Raw
	if _, err := schema.Compile(job.OutputSchema); err != nil {
		return fatal(event.CodeInvalidRun, "spec.outputSchema is not a valid JSON Schema: %v", err)
	}
	return nil
}
