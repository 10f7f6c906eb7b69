# Claude Code with an MCP server in the cluster, code mode, a policy, and an answer in JSON.
# The run waits until the two keys are there:
#
#   kubectl create secret generic anthropic --from-literal=api-key="$ANTHROPIC_API_KEY"
#   kubectl create secret generic db-tools --from-literal=authorization="Bearer $DB_TOOLS_TOKEN"
apiVersion: runwire.dev/v1alpha1
kind: Sandbox
metadata:
  name: tools
spec:
  image: node:22
  workspace:
    setup:
      - npm install -g @anthropic-ai/claude-code
  harness:
    name: claude-code
    apiKey: {name: anthropic, key: api-key}
  tools:
    mcp:
      - name: db
        url: http://db-tools/mcp
        headers:
          - {name: Authorization, valueFrom: {secretKeyRef: {name: db-tools, key: authorization}}}
    codeMode: {enabled: true}
  policy:
    ask: ["shell(npm install)", "tool(db/update_*)"]
    deny: ["shell(curl)", "tool(db/drop_*)"]
  network:
    allow:
      - to: [{podSelector: {matchLabels: {app: db-tools}}}]
---
apiVersion: runwire.dev/v1alpha1
kind: AgentRun
metadata:
  name: tools-count
spec:
  sandbox: tools
  prompt: How many orders were placed last week?
  outputSchema:
    type: object
    required: [orders]
    properties:
      orders: {type: integer}
