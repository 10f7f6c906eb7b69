# An agent that speaks the Agent Client Protocol, here OpenCode.
# The run waits until the key is there:
#
#   kubectl create secret generic anthropic --from-literal=api-key="$ANTHROPIC_API_KEY"
apiVersion: runwire.dev/v1alpha1
kind: Sandbox
metadata:
  name: acp
spec:
  image: node:22
  workspace:
    git: {url: "https://github.com/octocat/Spoon-Knife"}
    setup:
      - npm install -g opencode-ai
  harness:
    name: acp
    # The agent finds the key proxy in ANTHROPIC_BASE_URL and ANTHROPIC_API_KEY.
    command: [opencode, acp]
    model: anthropic/claude-sonnet-4-5
    baseURL: https://api.anthropic.com
    apiKey: {name: anthropic, key: api-key}
---
apiVersion: runwire.dev/v1alpha1
kind: AgentRun
metadata:
  name: acp-readme
spec:
  sandbox: acp
  prompt: Add a README section that says what each file is for.
