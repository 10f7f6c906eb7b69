{{- range $component := list "controller" "streamer" "nats" }}
{{- $values := get $.Values $component }}
{{- if and (gt (int $values.replicas) 1) (not (dig "external" "url" "" $values)) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "runwire.metadata" (list $ $component) | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "runwire.selector" (list $ $component) | nindent 6 }}
{{- end }}
{{- end }}
