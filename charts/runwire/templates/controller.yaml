{{- $this := list . "controller" }}
{{- $natsPods := dict
  "namespaceSelector" (dict "matchLabels" (dict "kubernetes.io/metadata.name" .Release.Namespace))
  "podSelector" (dict "matchLabels" (include "runwire.selector" (list . "nats") | fromYaml)) }}
{{- $natsEgress := dict "to" (list $natsPods) "ports" (list (dict "protocol" "TCP" "port" 4222)) }}
{{- if .Values.nats.external.url }}
{{- $natsEgress = .Values.nats.external.egress }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "runwire.metadata" $this | nindent 2 }}
spec:
  replicas: {{ .Values.controller.replicas }}
  selector:
    matchLabels:
      {{- include "runwire.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "runwire.labels" $this | nindent 8 }}
    spec:
      serviceAccountName: runwire-controller
      {{- include "runwire.podSettings" . | nindent 6 }}
      {{- include "runwire.spread" $this | nindent 6 }}
      containers:
        - name: controller
          image: {{ include "runwire.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [runwire, controller]
          args:
            - --namespace={{ .Release.Namespace }}
            - --image={{ include "runwire.image" . }}
            - --image-pull-policy={{ .Values.image.pullPolicy }}
            - {{ printf "--sidecar-resources=%s" (toJson .Values.sidecar.resources) | quote }}
            - {{ printf "--nats-egress=%s" (toJson $natsEgress) | quote }}
            - {{ printf "--image-pull-secrets=%s" (toJson .Values.imagePullSecrets) | quote }}
            {{- include "runwire.sharedArgs" . | nindent 12 }}
            {{- if .Values.proxy.url }}
            - {{ printf "--proxy=%s" .Values.proxy.url | quote }}
            - {{ printf "--proxy-egress=%s" (toJson .Values.proxy.egress) | quote }}
            - {{ printf "--no-proxy=%s" (join "," .Values.proxy.noProxy) | quote }}
            {{- end }}
            {{- if .Values.caBundle }}
            - --ca-file=/etc/runwire/ca/ca.pem
            {{- end }}
          env:
            {{- include "runwire.caEnv" . | nindent 12 }}
            {{- with .Values.proxy.secretName }}
            - {name: RUNWIRE_PROXY_USERNAME, valueFrom: {secretKeyRef: {name: {{ quote . }}, key: username}}}
            - {name: RUNWIRE_PROXY_PASSWORD, valueFrom: {secretKeyRef: {name: {{ quote . }}, key: password}}}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          startupProbe: {httpGet: {path: /healthz, port: probes}, periodSeconds: 1, failureThreshold: 120}
          livenessProbe: {httpGet: {path: /healthz, port: probes}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: probes}, periodSeconds: 2, timeoutSeconds: 5}
          resources: {{ toJson .Values.controller.resources }}
          {{- include "runwire.containerSettings" . | nindent 10 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.caBundle }}
            - {name: ca, mountPath: /etc/runwire/ca, readOnly: true}
            {{- end }}
      volumes:
        {{- if .Values.caBundle }}
        - {name: ca, configMap: {name: runwire-ca}}
        {{- end }}
        - {name: tmp, emptyDir: {}}
