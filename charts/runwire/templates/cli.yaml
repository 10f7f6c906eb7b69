{{- $this := list . "cli" }}
{{- $service := printf "%s:runwire-streamer:api" (ternary "http" "https" (empty .Values.streamer.tls.secretName)) -}}
# The runwire command learns here where the streamer is. A tenant cannot write a ClusterRole,
# and so cannot have other people's tokens sent to a Service of their own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: runwire-cli
  annotations:
    runwire.dev/namespace: {{ .Release.Namespace | quote }}
    runwire.dev/service: {{ quote $service }}
rules:
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], resourceNames: [runwire-cli], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: runwire-cli
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: runwire-cli}
subjects: {{ toJson .Values.cli.subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "runwire.metadata" $this | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [services/proxy], resourceNames: [{{ quote $service }}], verbs: [get, create, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "runwire.metadata" $this | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: runwire-cli}
subjects: {{ toJson .Values.cli.subjects }}
---
# The streamer checks client certificates against the CA that the API server publishes.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: runwire-streamer
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects:
  - {kind: ServiceAccount, name: runwire-streamer, namespace: {{ .Release.Namespace | quote }}}
