{{/* Names are fixed: a cluster has one release. */}}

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
{{ .Values.nats.external.url | default (printf "nats://runwire-nats.%s.svc:4222" .Release.Namespace) }}
{{- end }}

{{/* The flags that the controller and the streamer must agree on. */}}
{{- define "runwire.sharedArgs" -}}
- {{ printf "--nats-url=%s" (include "runwire.natsURL" .) | quote }}
- --stream-replicas={{ .Values.nats.replicas }}
{{- with .Values.watchNamespace }}
- --watch-namespace={{ . }}
{{- end }}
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

{{/* Takes (list $ "component" "RoleName" namespace rules), and gives that component the rules there, or with "" everywhere. */}}
{{- define "runwire.rights" -}}
{{- $name := index . 2 }}
{{- $namespace := index . 3 }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- $metadata := ternary (dict "name" $name) (dict "name" $name "namespace" $namespace) (empty $namespace) -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ toJson $metadata }}
rules:
{{- last . | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toJson $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: runwire-{{ index . 1 }}, namespace: {{ (first .).Release.Namespace | quote }}}
{{- end }}

{{/* Takes (list $ "component"), and keeps its replicas apart where it can. */}}
{{- define "runwire.spread" -}}
topologySpreadConstraints:
  {{- range $key := list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
  - topologyKey: {{ $key }}
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector: {matchLabels: {{ include "runwire.selector" $ | fromYaml | toJson }}}
  {{- end }}
{{- end }}

{{/* Go reads SSL_CERT_DIR as well as the image's own file of public roots. */}}
{{- define "runwire.caEnv" -}}
{{- if .Values.caBundle -}}
- {name: SSL_CERT_DIR, value: /etc/runwire/ca}
- {name: CA_CHECKSUM, value: {{ sha256sum .Values.caBundle | quote }}}
{{- end }}
{{- end }}
