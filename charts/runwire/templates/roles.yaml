# Bind these in a namespace. The HTTP API grants what they grant on AgentRuns.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: runwire-viewer
rules:
  - {apiGroups: [runwire.dev], resources: [agentruns, sandboxes], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: runwire-runner
rules:
  - {apiGroups: [runwire.dev], resources: [agentruns], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [runwire.dev], resources: [sandboxes], verbs: [get, list, watch]}
---
# Who may write a Sandbox can have an agent print any Secret of its namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: runwire-admin
rules:
  - {apiGroups: [runwire.dev], resources: [agentruns, sandboxes], verbs: [get, list, watch, create, update, patch, delete, deletecollection]}
  - {apiGroups: [runwire.dev], resources: [sandboxes/scale], verbs: [get, update, patch]}
