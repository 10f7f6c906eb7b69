{{- with .Values.streamer.ingress }}
{{- if .host -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "runwire.metadata" (list $ "streamer") | nindent 2 }}
  {{- with .annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  # Always TLS, since callers send Kubernetes tokens.
  tls:
    - hosts: [{{ quote .host }}]
      {{- with .tlsSecretName }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: runwire-streamer, port: {name: api}}}}
{{- end }}
{{- end }}
