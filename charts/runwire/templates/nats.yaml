{{- $this := list . "nats" -}}
{{- define "runwire.natsConfig" -}}
port: 4222
http_port: 8222
# Each stream's cap counts against max_file_store, used or not, so it is far above the volume.
# A run is Finished once two sync intervals have passed since its last write.
jetstream: {store_dir: /data, max_file_store: 1024TB, sync_interval: "250ms"}
include "./credentials/nats.conf"
{{- if gt (int .Values.nats.replicas) 1 }}
server_name: $POD
cluster: {name: runwire, port: 6222, no_advertise: true, authorization: {user: route, password: $PASSWORD}, routes: $ROUTES}
{{- end }}
{{- end }}
{{- if not .Values.nats.external.url }}
{{- $cluster := gt (int .Values.nats.replicas) 1 }}
{{- /* A StatefulSet's claims cannot be changed, so a cluster's has another name. */}}
{{- $set := ternary "nats-cluster" "nats" $cluster -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "runwire.metadata" $this | nindent 2 }}
data:
  server.conf: |
    {{- include "runwire.natsConfig" . | nindent 4 }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "runwire.metadata" (list . $set) | nindent 2 }}
spec:
  replicas: {{ .Values.nats.replicas }}
  serviceName: runwire-{{ $set }}
  # So that an upgrade can replace a pod that never became ready.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "runwire.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "runwire.labels" $this | nindent 8 }}
      annotations:
        checksum/config: {{ include "runwire.natsConfig" . | sha256sum }}
    spec:
      automountServiceAccountToken: false
      {{- include "runwire.podSettings" . | nindent 6 }}
      {{- include "runwire.spread" $this | nindent 6 }}
      containers:
        - name: nats
          image: {{ printf "%s:%s" .Values.nats.image.repository .Values.nats.image.tag | quote }}
          imagePullPolicy: {{ .Values.nats.image.pullPolicy }}
          args: [--config, /etc/runwire/server.conf]
          {{- if $cluster }}
          {{- $routes := list }}
          {{- range until (int .Values.nats.replicas) }}
          {{- $routes = append $routes (printf "nats://route:$(SECRET)@runwire-nats-cluster-%d.runwire-nats-cluster.%s.svc:6222" . $.Release.Namespace) }}
          {{- end }}
          env:
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: SECRET, valueFrom: {secretKeyRef: {name: runwire-credentials, key: nats-route-password}}}
            - {name: PASSWORD, value: '"$(SECRET)"'}
            - {name: ROUTES, value: {{ toJson $routes | quote }}}
          {{- end }}
          ports:
            - {name: nats, containerPort: 4222}
            - {name: monitor, containerPort: 8222}
          # After an unclean stop it checks every stored message before it answers.
          startupProbe: {httpGet: {path: /healthz, port: monitor}, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 900}
          # After a full disk it refuses writes until it is restarted, and only the whole check shows that.
          # In a cluster that check also fails for want of a leader, and the other servers take over anyway.
          livenessProbe: {httpGet: {path: "/healthz{{ if $cluster }}?js-enabled-only=true{{ end }}", port: monitor}, timeoutSeconds: 5}
          resources: {{ toJson .Values.nats.resources }}
          {{- include "runwire.containerSettings" . | nindent 10 }}
          volumeMounts:
            - {name: config, mountPath: /etc/runwire, readOnly: true}
            - {name: data, mountPath: /data}
      volumes:
        - name: config
          projected:
            sources:
              - configMap: {name: runwire-nats}
              - secret: {name: runwire-credentials, items: [{key: nats.conf, path: credentials/nats.conf}]}
{{- if $cluster }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {{ (include "runwire.claim" (append $this .Values.nats.volume) | fromYaml).spec | toJson }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "runwire.metadata" (list . $set) | nindent 2 }}
spec:
  clusterIP: None
  # No server is ready before they have found each other.
  publishNotReadyAddresses: true
  selector:
    {{- include "runwire.selector" $this | nindent 4 }}
  ports:
    - {name: route, port: 6222}
{{- else }}
        - {name: data, persistentVolumeClaim: {claimName: runwire-nats}}
---
{{ include "runwire.claim" (append $this .Values.nats.volume) }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "runwire.metadata" $this | nindent 2 }}
spec:
  selector:
    {{- include "runwire.selector" $this | nindent 4 }}
  ports:
    - {name: nats, port: 4222, targetPort: nats}
---
# The monitoring port asks for no credentials, and names every run.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "runwire.metadata" $this | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "runwire.selector" $this | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{protocol: TCP, port: 4222}]
    {{- if $cluster }}
    - ports: [{protocol: TCP, port: 6222}]
      from: [{podSelector: {matchLabels: {{ include "runwire.selector" $this | fromYaml | toJson }}}}]
    {{- end }}
{{- end }}
