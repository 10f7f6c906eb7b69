{{- with .Values.proxy }}
{{- if contains "@" .url }}
{{- fail "proxy.url must hold no login, as agents can read it. Put that in the Secret that proxy.secretName names" }}
{{- else if and .url (not (regexMatch "^http://[^/ ]+/?$" .url)) }}
{{- fail "proxy.url must look like http://proxy.example.com:3128" }}
{{- else if and .secretName (not .url) }}
{{- fail "proxy.secretName needs proxy.url" }}
{{- else if and .url (not .egress.to) }}
{{- fail "proxy.url needs proxy.egress, such as {to: [{ipBlock: {cidr: 10.0.0.8/32}}], ports: [{port: 3128}]}, or no pod could reach it" }}
{{- end }}
{{- end }}
{{- if and .Values.nats.external.url (not .Values.nats.external.egress.to) }}
{{- fail "nats.external.url needs nats.external.egress, such as {to: [{ipBlock: {cidr: 10.0.0.0/28}}], ports: [{port: 4222}]}, or no pod could reach it" }}
{{- end }}
{{- with .Values.caBundle }}
{{- if or (contains "PRIVATE KEY" .) (not (contains "BEGIN CERTIFICATE" .)) }}
{{- fail "caBundle must hold PEM certificates, and no private key. Use --set-file caBundle=ca.pem" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "runwire.metadata" (list $ "ca") | nindent 2 }}
data:
  {{- /* Go passes over a certificate that is indented, or that was joined to the last with no line break. */}}
  ca.pem: {{ regexReplaceAll `\s*[\r\n]\s*` (replace "\ufeff" "" . | replace "----------" "-----\n-----" | trim) "\n" | printf "%s\n" | toJson }}
{{- end }}
