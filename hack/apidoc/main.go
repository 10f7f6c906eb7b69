// Command apidoc prints the reference of the CRDs that it is given, as Markdown.
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type schema = apiextensionsv1.JSONSchemaProps

// kubernetesOwn names the fields whose insides Kubernetes documents.
var kubernetesOwn = []string{
	"affinity", "allow", "conditions", "env", "imagePullSecrets", "readinessProbe", "resources", "tolerations", "volumeMounts", "volumes",
}

func main() {
	fmt.Print("# Resources\n\n`make generate` writes this page from `api/v1alpha1`. `kubectl explain` shows the same text.\n" +
		"Both kinds have `apiVersion: runwire.dev/v1alpha1`, and `kubectl get runwire` lists them. Working examples are in [config/samples](../config/samples).\n")
	for _, path := range os.Args[1:] {
		var crd apiextensionsv1.CustomResourceDefinition
		data, err := os.ReadFile(path)
		if err == nil {
			err = yaml.Unmarshal(data, &crd)
		}
		if err != nil {
			log.Fatal(err)
		}
		root := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
		fmt.Printf("\n## %s\n\n%s Short names: `%s`.\n", crd.Spec.Names.Kind, text(root.Description), strings.Join(crd.Spec.Names.ShortNames, "`, `"))
		for _, part := range []string{"spec", "status"} {
			fmt.Printf("\n### %s %s\n\n| Field | Type | Meaning |\n| --- | --- | --- |\n", crd.Spec.Names.Kind, part)
			printFields("", root.Properties[part])
		}
	}
}

func printFields(prefix string, object schema) {
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field := object.Properties[name]
		kind := typeOf(field)
		if slices.Contains(object.Required, name) {
			kind += ", required"
		}
		if field.Default != nil && string(field.Default.Raw) != "{}" {
			kind += fmt.Sprintf(", default `%s`", field.Default.Raw)
		}
		fmt.Printf("| `%s%s` | %s | `%s`%s |\n", prefix, name, kind, name, strings.TrimPrefix(text(field.Description), name))
		switch {
		case slices.Contains(kubernetesOwn, name):
		case field.Items != nil:
			printFields(prefix+name+"[].", *field.Items.Schema)
		default:
			printFields(prefix+name+".", field)
		}
	}
}

func typeOf(field schema) string {
	switch {
	case field.Items != nil:
		return "list of " + typeOf(*field.Items.Schema) + "s"
	case field.AdditionalProperties != nil:
		return "map"
	case field.Type == "":
		return "any JSON"
	}
	return field.Type
}

func text(description string) string {
	return strings.NewReplacer("\n", " ", "|", `\|`, "<", "&lt;").Replace(description)
}
