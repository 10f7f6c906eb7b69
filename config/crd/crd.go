// Package crd embeds the generated CustomResourceDefinitions.
package crd

import (
	_ "embed"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

var (
	//go:embed runwire.dev_agentruns.yaml
	agentRuns []byte
	//go:embed runwire.dev_sandboxes.yaml
	sandboxes []byte
)

// All returns the definitions of AgentRun and Sandbox.
func All() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	var all []*apiextensionsv1.CustomResourceDefinition
	for _, manifest := range [][]byte{agentRuns, sandboxes} {
		definition := &apiextensionsv1.CustomResourceDefinition{}
		if err := yaml.Unmarshal(manifest, definition); err != nil {
			return nil, err
		}
		all = append(all, definition)
	}
	return all, nil
}
