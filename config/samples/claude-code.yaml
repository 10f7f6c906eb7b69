# Claude Code on a public repository. The run waits until the key is there:
#
#   kubectl create secret generic anthropic --from-literal=api-key="$ANTHROPIC_API_KEY"
apiVersion: runwire.dev/v1alpha1
kind: Sandbox
metadata:
  name: claude
spec:
  image: node:22
  workspace:
    git: {url: "https://github.com/octocat/Spoon-Knife"}
    setup:
      - npm install -g @anthropic-ai/claude-code
  harness:
    name: claude-code
    apiKey: {name: anthropic, key: api-key}
  fileEvents: {diff: true}
  limits: {timeout: 30m, maxTokens: 2000000}
---
apiVersion: runwire.dev/v1alpha1
kind: AgentRun
metadata:
  name: dark-mode
spec:
  sandbox: claude
  prompt: Give the page a dark mode that follows the system's setting.
