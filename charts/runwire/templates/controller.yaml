{{- $this := list . "controller" }}
{{- $natsPods := dict
  "namespaceSelector" (dict "matchLabels" (dict "kubernetes.io/metadata.name" .Release.Namespace))
  "podSelector" (dict "matchLabels" (include "runwire.selector" (list . "nats") | fromYaml)) }}
{{- $natsEgress := dict "to" (list $natsPods) "ports" (list (dict "protocol" "TCP" "port" 4222)) -}}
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
            {{- include "runwire.natsArgs" . | nindent 12 }}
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
      volumes:
        - {name: tmp, emptyDir: {}}
---
{{ include "runwire.account" $this }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: runwire-controller
rules:
  - {apiGroups: [runwire.dev], resources: [agentruns], verbs: [get, list, watch, delete]}
  - {apiGroups: [runwire.dev], resources: [sandboxes], verbs: [get, list, watch]}
  - {apiGroups: [runwire.dev], resources: [agentruns/status, sandboxes/status], verbs: [update, patch]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, create]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, list, watch, create, update, patch]}
  - {apiGroups: ["", events.k8s.io], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "runwire.metadata" $this | nindent 2 }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "runwire.metadata" $this | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: runwire-controller}
subjects:
  - {kind: ServiceAccount, name: runwire-controller, namespace: {{ .Release.Namespace | quote }}}
