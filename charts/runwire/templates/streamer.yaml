{{- $this := list . "streamer" }}
{{- $streamer := .Values.streamer }}
{{- $postgres := $streamer.postgres.secretName }}
{{- $scheme := ternary "HTTP" "HTTPS" (empty $streamer.tls.secretName) }}
{{- if and (gt (int $streamer.replicas) 1) (not $postgres) }}
{{- fail "streamer.replicas above 1 needs streamer.postgres.secretName, as replicas cannot share SQLite" }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "runwire.metadata" $this | nindent 2 }}
spec:
  replicas: {{ $streamer.replicas }}
  {{- if $postgres }}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  {{- else }}
  strategy: {type: Recreate}
  {{- end }}
  selector:
    matchLabels:
      {{- include "runwire.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "runwire.labels" $this | nindent 8 }}
    spec:
      serviceAccountName: runwire-streamer
      {{- include "runwire.podSettings" . | nindent 6 }}
      {{- include "runwire.spread" $this | nindent 6 }}
      containers:
        - name: streamer
          image: {{ include "runwire.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [runwire, streamer]
          args:
            - --listen=:8080
            - --metrics-address=:9090
            - --root-key-file=/etc/runwire/credentials/root-key
            - --log-retention={{ $streamer.logRetention }}
            - {{ printf "--public-nats-url=%s" (.Values.nats.publicURL | default (include "runwire.natsURL" .)) | quote }}
            {{- include "runwire.sharedArgs" . | nindent 12 }}
            {{- range $streamer.allowedOrigins }}
            - {{ printf "--allowed-origin=%s" . | quote }}
            {{- end }}
            {{- if $streamer.tls.secretName }}
            - --tls-cert-file=/etc/runwire/tls/tls.crt
            - --tls-key-file=/etc/runwire/tls/tls.key
            {{- end }}
            {{- if not $postgres }}
            - --database=/data/transcripts.db
            {{- end }}
          env:
            {{- include "runwire.caEnv" . | nindent 12 }}
            {{- if $postgres }}
            - name: RUNWIRE_DATABASE
              valueFrom: {secretKeyRef: {name: {{ quote $postgres }}, key: {{ quote $streamer.postgres.key }}}}
            {{- end }}
          {{- if $postgres }}
          # It serves on until the Service has stopped sending to it.
          lifecycle: {preStop: {sleep: {seconds: 2}}}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 9090}
            - {name: api, containerPort: 8080}
          startupProbe: {httpGet: {path: /healthz, port: api, scheme: {{ $scheme }}}, periodSeconds: 1, failureThreshold: 300}
          livenessProbe: {httpGet: {path: /healthz, port: api, scheme: {{ $scheme }}}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: api, scheme: {{ $scheme }}}, periodSeconds: 2, timeoutSeconds: 5}
          resources: {{ toJson $streamer.resources }}
          {{- include "runwire.containerSettings" . | nindent 10 }}
          volumeMounts:
            - {name: credentials, mountPath: /etc/runwire/credentials, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if $streamer.tls.secretName }}
            - {name: tls, mountPath: /etc/runwire/tls, readOnly: true}
            {{- end }}
            {{- if not $postgres }}
            - {name: data, mountPath: /data}
            {{- end }}
            {{- if .Values.caBundle }}
            - {name: ca, mountPath: /etc/runwire/ca, readOnly: true}
            {{- end }}
      volumes:
        {{- if .Values.caBundle }}
        - {name: ca, configMap: {name: runwire-ca}}
        {{- end }}
        - name: credentials
          secret: {secretName: runwire-credentials, items: [{key: root-key, path: root-key}]}
        - {name: tmp, emptyDir: {}}
        {{- with $streamer.tls.secretName }}
        - {name: tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
        {{- if not $postgres }}
        - {name: data, persistentVolumeClaim: {claimName: runwire-streamer}}
---
{{ include "runwire.claim" (append $this $streamer.volume) }}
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
    - {name: api, port: 8080, targetPort: api, appProtocol: {{ lower $scheme }}}
