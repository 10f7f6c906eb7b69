{{- /* Helm never upgrades what is in crds/. Deleting a CRD would delete every object of its kind. */}}
{{- range $path, $_ := .Files.Glob "files/*.yaml" }}
---
{{ $.Files.Get $path | fromYaml | merge (dict "metadata" (dict "annotations" (include "runwire.keep" $ | fromYaml))) | toYaml }}
{{- end }}
