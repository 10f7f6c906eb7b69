# Claude Code through a model gateway in the cluster: the Service llm in the namespace gateway.
# The run waits until the token is there:
#
#   kubectl create secret generic gateway --from-literal=authorization="Bearer $GATEWAY_TOKEN"
apiVersion: runwire.dev/v1alpha1
kind: Sandbox
metadata:
  name: gateway
spec:
  image: node:22
  workspace:
    git: {url: "https://github.com/octocat/Spoon-Knife"}
    setup:
      - npm install -g @anthropic-ai/claude-code
  harness:
    name: claude-code
    baseURL: http://llm.gateway.svc:4000
    # The sidecar adds these to each model call. The agent never sees them.
    headers:
      - {name: Authorization, valueFrom: {secretKeyRef: {name: gateway, key: authorization}}}
      - {name: X-Team, value: docs}
  network:
    allow:
      - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: gateway}}}]
        ports: [{port: 4000}]
---
apiVersion: runwire.dev/v1alpha1
kind: AgentRun
metadata:
  name: gateway-readme
spec:
  sandbox: gateway
  prompt: Add a README section that says what each file is for.
