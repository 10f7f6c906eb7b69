# Two pods wait, cloned and set up, so that a run starts at once. Its work ends as a branch.
# Change the url to a repository that the token may push to, such as your fork of this one.
#
#   kubectl create secret generic anthropic --from-literal=api-key="$ANTHROPIC_API_KEY"
#   kubectl create secret generic github --from-literal=token="$GITHUB_TOKEN"
apiVersion: runwire.dev/v1alpha1
kind: Sandbox
metadata:
  name: pool
spec:
  image: node:22
  workspace:
    git:
      url: https://github.com/octocat/Spoon-Knife
      secretName: github
      pushPrefix: agent/
    setup:
      - npm install -g @anthropic-ai/claude-code
  harness:
    name: claude-code
    apiKey: {name: anthropic, key: api-key}
  lifecycle: {warm: 2, maxPods: 10}
---
apiVersion: runwire.dev/v1alpha1
kind: AgentRun
metadata:
  name: alt-text
spec:
  sandbox: pool
  threadId: accessibility
  prompt: Give each image an alt text.
  push: {branch: agent/accessibility}
