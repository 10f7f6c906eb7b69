# OpenCode on a public repository. The run waits until the key is there:
#
#   kubectl create secret generic anthropic --from-literal=api-key="$ANTHROPIC_API_KEY"
apiVersion: runwire.dev/v1alpha1
kind: Sandbox
metadata:
  name: opencode
spec:
  image: node:22
  workspace:
    git: {url: "https://github.com/octocat/Spoon-Knife"}
    setup:
      - npm install -g opencode-ai
  harness:
    name: opencode
    # Any other provider also needs its baseURL: for openai/gpt-5, https://api.openai.com/v1.
    model: anthropic/claude-sonnet-4-5
    apiKey: {name: anthropic, key: api-key}
---
apiVersion: runwire.dev/v1alpha1
kind: AgentRun
metadata:
  name: opencode-readme
spec:
  sandbox: opencode
  prompt: Add a README section that says what each file is for.
