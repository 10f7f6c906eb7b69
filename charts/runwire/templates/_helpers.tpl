{{/* Names are fixed: the controller serves every namespace, so a cluster has one release. */}}

{{/* Each of these three takes (list $ "component"). */}}
{{- define "runwire.selector" -}}
app.kubernetes.io/name: runwire
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "runwire.labels" -}}
{{ include "runwire.selector" . }}
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
{{- end }}

{{- define "runwire.metadata" -}}
name: runwire-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "runwire.labels" . | nindent 2 }}
{{- end }}

{{- define "runwire.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "runwire.natsURL" -}}
nats://runwire-nats.{{ .Release.Namespace }}.svc:4222
{{- end }}

{{/* The flags that the controller and the streamer must agree on. */}}
{{- define "runwire.natsArgs" -}}
- --nats-url={{ include "runwire.natsURL" . }}
- --log-bytes={{ mul .Values.nats.logGiB 1073741824 }}
- --thread-bytes={{ mul .Values.nats.threadGiB 1073741824 }}
{{- end }}

{{- define "runwire.podSettings" -}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
{{- if $value }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}

{{- define "runwire.containerSettings" -}}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes (list $ "component" volume). The claim outlives the release. */}}
{{- define "runwire.claim" -}}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "runwire.metadata" (initial .) | nindent 2 }}
  annotations:
    {{- include "runwire.keep" . | nindent 4 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with (last .).storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ (last .).size }}}
{{- end }}

{{- define "runwire.keep" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Delete=false,Prune=false
{{- end }}

{{/* Takes (list $ "component"), and binds that account to the ClusterRole of its name. */}}
{{- define "runwire.account" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "runwire.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: runwire-{{ last . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: runwire-{{ last . }}}
subjects:
  - {kind: ServiceAccount, name: runwire-{{ last . }}, namespace: {{ (first .).Release.Namespace | quote }}}
{{- end }}
