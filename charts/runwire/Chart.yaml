apiVersion: v2
name: runwire
description: Runs coding agents in pods, and streams all that they do
type: application
version: 0.1.0
appVersion: 0.1.0
# CEL's optional fields, native sidecars and selectable fields are all on by default from 1.31.
kubeVersion: ">=1.31.0-0"
keywords: [agents, ag-ui, nats, operator]
