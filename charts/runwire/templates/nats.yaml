{{- $this := list . "nats" -}}
{{- define "runwire.natsConfig" -}}
port: 4222
http_port: 8222
# Each stream's cap counts against max_file_store, used or not, so it is far above the volume.
# A run is Finished once two sync intervals have passed since its last write.
jetstream: {store_dir: /data, max_file_store: 1024TB, sync_interval: "250ms"}
include "./credentials/nats.conf"
{{- end -}}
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
  {{- include "runwire.metadata" $this | nindent 2 }}
spec:
  serviceName: runwire-nats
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
      containers:
        - name: nats
          image: {{ printf "%s:%s" .Values.nats.image.repository .Values.nats.image.tag | quote }}
          imagePullPolicy: {{ .Values.nats.image.pullPolicy }}
          args: [--config, /etc/runwire/server.conf]
          ports:
            - {name: nats, containerPort: 4222}
            - {name: monitor, containerPort: 8222}
          # After an unclean stop it checks every stored message before it answers.
          startupProbe: {httpGet: {path: /healthz, port: monitor}, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 900}
          livenessProbe: {httpGet: {path: "/healthz?js-enabled-only=true", port: monitor}, timeoutSeconds: 5}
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
        - {name: data, persistentVolumeClaim: {claimName: runwire-nats}}
---
{{ include "runwire.claim" (append $this .Values.nats.volume) }}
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
