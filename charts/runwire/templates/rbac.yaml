{{- define "runwire.controllerRules" }}
- {apiGroups: [runwire.dev], resources: [agentruns], verbs: [get, list, watch, delete]}
- {apiGroups: [runwire.dev], resources: [sandboxes], verbs: [get, list, watch]}
- {apiGroups: [runwire.dev], resources: [agentruns/status, sandboxes/status], verbs: [update, patch]}
- {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, create]}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, list, watch, create, update, patch]}
- {apiGroups: ["", events.k8s.io], resources: [events], verbs: [create, patch]}
{{- end }}

{{- /* In the release's namespace: the leader's Lease and the root key. */}}
{{- define "runwire.leaderRules" }}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
- {apiGroups: [""], resources: [secrets], resourceNames: [runwire-credentials], verbs: [get]}
- {apiGroups: [""], resources: [secrets], verbs: [create]}
- {apiGroups: [""], resources: [events], verbs: [create, patch]}
{{- end }}

{{- define "runwire.streamerRules" }}
- {apiGroups: [runwire.dev], resources: [agentruns], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [runwire.dev], resources: [sandboxes], verbs: [get, list, watch]}
{{- end }}

{{- /* Reviews of callers belong to no namespace. */}}
{{- define "runwire.reviewerRules" }}
- {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
- {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
{{- end }}

{{- /* UIDs tell a namespace from an earlier one of its name, and that of kube-system one cluster from another. */}}
{{- define "runwire.namespaceRules" }}
- {apiGroups: [""], resources: [namespaces], verbs: [get]{{ with .Values.watchNamespace }}, resourceNames: [kube-system, {{ quote . }}]{{ end }}}
{{- end }}

{{- range list "controller" "streamer" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "runwire.metadata" (list $ .) | nindent 2 }}
---
{{ include "runwire.rights" (list $ . (print "runwire-" .) $.Values.watchNamespace (include (printf "runwire.%sRules" .) $)) }}
---
{{ include "runwire.rights" (list $ . (printf "runwire-%s-namespaces" .) "" (include "runwire.namespaceRules" $)) }}
{{- end }}
---
{{ include "runwire.rights" (list . "controller" "runwire-leader" .Release.Namespace (include "runwire.leaderRules" .)) }}
---
{{ include "runwire.rights" (list . "streamer" "runwire-reviewer" "" (include "runwire.reviewerRules" .)) }}
