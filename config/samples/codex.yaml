# Codex on a public repository. The run waits until the key is there:
#
#   kubectl create secret generic openai --from-literal=api-key="$OPENAI_API_KEY"
apiVersion: runwire.dev/v1alpha1
kind: Sandbox
metadata:
  name: codex
spec:
  image: node:22
  workspace:
    git: {url: "https://github.com/octocat/Spoon-Knife"}
    setup:
      - npm install -g @openai/codex
  harness:
    name: codex
    apiKey: {name: openai, key: api-key}
    instructions: Keep each change small, and say what you did not check.
---
apiVersion: runwire.dev/v1alpha1
kind: AgentRun
metadata:
  name: codex-readme
spec:
  sandbox: codex
  prompt: Add a README section that says what each file is for.
