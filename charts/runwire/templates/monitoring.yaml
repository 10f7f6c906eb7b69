{{- $metadata := include "runwire.metadata" (list . "metrics") | fromYaml }}
{{- $_ := merge $metadata.labels .Values.monitoring.labels }}
{{- range list "controller" "streamer" }}
---
apiVersion: v1
kind: Service
metadata:
  name: runwire-{{ . }}-metrics
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "runwire.labels" (list $ "metrics") | nindent 4 }}
spec:
  clusterIP: None
  selector:
    {{- include "runwire.selector" (list $ .) | nindent 4 }}
  ports:
    - {name: metrics, port: {{ ternary 8080 9090 (eq . "controller") }}, targetPort: metrics}
{{- end }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{ toJson $metadata }}
spec:
  selector:
    matchLabels:
      {{- include "runwire.selector" (list . "metrics") | nindent 6 }}
  endpoints:
    # A metric's namespace is that of its run, not of the pod that was scraped.
    - {port: metrics, honorLabels: true}
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ toJson $metadata }}
spec:
  {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
{{- $_ := set $metadata.labels "grafana_dashboard" "1" }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ toJson $metadata }}
data:
  runwire.json: {{ .Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
