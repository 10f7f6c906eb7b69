package v1alpha1_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	sigsyaml "sigs.k8s.io/yaml"

	"runwire.dev/runwire/config/crd"
	"runwire.dev/runwire/internal/controlplane/controlplanetest"
)

var config *rest.Config

func TestMain(m *testing.M) { controlplanetest.Main(m, &config) }

// rule is one refusal: of the field at path, with a message that holds says.
// The specs are YAML, laid over the least that is valid.
type rule struct {
	path, says        string
	accepted, refused []string
}

// each fills a spec's %s with each value.
func each(spec string, values ...string) (specs []string) {
	for _, value := range values {
		specs = append(specs, fmt.Sprintf(spec, value))
	}
	return specs
}

var least = map[string]string{
	"AgentRun": `{sandbox: app, prompt: Hi}`,
	"Sandbox":  `{image: node, harness: {name: codex}}`,
}

func newClient(t *testing.T) client.Client {
	c, err := client.New(config, client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return client.WithFieldValidation(client.NewNamespacedClient(c, "default"), metav1.FieldValidationStrict)
}

// object has a generated name if name is empty.
func object(t *testing.T, kind, name, spec string) *unstructured.Unstructured {
	t.Helper()
	var fields map[string]any
	if err := errors.Join(yaml.Unmarshal([]byte(least[kind]), &fields), yaml.Unmarshal([]byte("{"+spec+"}"), &fields)); err != nil {
		t.Fatalf("%s: %v", spec, err)
	}
	o := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "runwire.dev/v1alpha1", "kind": kind, "spec": fields}}
	o.SetName(name)
	o.SetGenerateName("test-")
	return o
}

func (r rule) check(t *testing.T, try func(spec string) error) {
	t.Helper()
	if len(r.accepted) == 0 || len(r.refused) == 0 {
		t.Errorf("%s needs an accepted and a refused object", r.path)
	}
	for _, spec := range r.accepted {
		if err := try(spec); err != nil {
			t.Errorf("%.200s was refused: %v", spec, err)
		}
	}
	for _, spec := range r.refused {
		if err := try(spec); err == nil || !strings.Contains(err.Error(), r.path) || !strings.Contains(err.Error(), r.says) {
			t.Errorf("%.200s gave %v, want a refusal of %s that says %q", spec, err, r.path, r.says)
		}
	}
}

var creationRules = map[string][]rule{"AgentRun": slices.Concat(agentRunRules, answerRules), "Sandbox": slices.Concat(sandboxRules, toolRules)}

func TestCreation(t *testing.T) {
	c := newClient(t)
	for kind, rules := range creationRules {
		for _, r := range rules {
			r.check(t, func(spec string) error { return c.Create(t.Context(), object(t, kind, "", spec), client.DryRunAll) })
		}
		nameRule.check(t, func(name string) error { return c.Create(t.Context(), object(t, kind, name, ""), client.DryRunAll) })
	}
}

var nameRule = rule{"metadata.name", "no dot and at most 63", []string{strings.Repeat("a", 63)}, []string{"a.b", strings.Repeat("a", 64)}}

func TestChangesToARun(t *testing.T) {
	c := newClient(t)
	for _, r := range changeRules {
		r.check(t, func(change string) error {
			before, after, _ := strings.Cut(change, " -> ")
			run := object(t, "AgentRun", "", before)
			patch, err := sigsyaml.YAMLToJSON([]byte("spec: {" + after + "}"))
			if err := errors.Join(err, c.Create(t.Context(), run)); err != nil {
				t.Fatal(err)
			}
			return c.Patch(t.Context(), run, client.RawPatch(types.MergePatchType, patch))
		})
	}
}

// A rule may also be refused for what it costs to run.
func TestTheLargestObjectsAreAccepted(t *testing.T) {
	c := newClient(t)
	for _, spec := range []string{
		"prompt: " + strings.Repeat("é", 500_000),
		"attachments: [{mimeType: image/png, data: " + strings.Repeat("A", 1_400_000) + "}]",
	} {
		run := object(t, "AgentRun", "", spec)
		if err := c.Create(t.Context(), run); err != nil {
			t.Fatalf("%.30s: %v", spec, err)
		}
		if err := c.Patch(t.Context(), run, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"cancel":true}}`))); err != nil {
			t.Errorf("cancelling with %.30s: %v", spec, err)
		}
	}
}

func TestEverySampleIsAccepted(t *testing.T) {
	paths, err := filepath.Glob("../../config/samples/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no samples: %v", err)
	}
	c := newClient(t)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(string(content))); ; {
			sample := &unstructured.Unstructured{}
			err := decoder.Decode(sample)
			if errors.Is(err, io.EOF) {
				break
			}
			// No dry run: two samples must not share a name.
			if err := errors.Join(err, c.Create(t.Context(), sample)); err != nil {
				t.Fatalf("%s: %v", path, err)
			}
		}
	}
}

type schema = apiextensionsv1.JSONSchemaProps

// walk visits each schema of each kind. An item of a list has the list's path, with [0].
func walk(t *testing.T, visit func(kind, path string, s schema)) {
	definitions, err := crd.All()
	if err != nil {
		t.Fatal(err)
	}
	for _, definition := range definitions {
		var descend func(path string, s schema)
		descend = func(path string, s schema) {
			visit(definition.Spec.Names.Kind, strings.TrimPrefix(path, "."), s)
			for name, property := range s.Properties {
				descend(path+"."+name, property)
			}
			if s.Items != nil {
				descend(path+"[0]", *s.Items.Schema)
			}
		}
		descend("", *definition.Spec.Versions[0].Schema.OpenAPIV3Schema)
	}
}

func TestEveryCELRuleIsTested(t *testing.T) {
	walk(t, func(kind, path string, s schema) {
		for _, cel := range s.XValidations {
			field := path + cel.FieldPath
			if !slices.ContainsFunc(slices.Concat(creationRules[kind], changeRules, []rule{nameRule}), func(r rule) bool {
				return (r.path == field || field == "") && strings.Contains(cel.Message, r.says)
			}) {
				t.Errorf("no test has %s's %s refused with %q", kind, field, cel.Message)
			}
		}
	})
}

func TestEveryFieldIsDescribed(t *testing.T) {
	walk(t, func(kind, path string, s schema) {
		// The API server describes metadata itself, and a few fields of Kubernetes's own types have no text.
		if s.Description == "" && !strings.HasSuffix(path, "]") && path != "metadata" && !strings.HasPrefix(path, "spec.pod.volumes[0].") {
			t.Errorf("%s's %s has no description for kubectl explain", kind, path)
		}
	})
}
