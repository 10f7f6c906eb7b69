# Grok Build on a public repository. The run waits until the key is there:
#
#   kubectl create secret generic xai --from-literal=api-key="$XAI_API_KEY"
apiVersion: runwire.dev/v1alpha1
kind: Sandbox
metadata:
  name: grok-build
spec:
  image: node:22
  workspace:
    git: {url: "https://github.com/octocat/Spoon-Knife"}
    setup:
      - npm install -g @xai-official/grok
  harness:
    name: grok-build
    apiKey: {name: xai, key: api-key}
    skills:
      readme: |
        ---
        name: readme
        description: How to write or change a README.
        ---
        Start with what the project is. Use a table for a list of files.
---
apiVersion: runwire.dev/v1alpha1
kind: AgentRun
metadata:
  name: grok-build-readme
spec:
  sandbox: grok-build
  prompt: Add a README section that says what each file is for.
