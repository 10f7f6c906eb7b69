#!/bin/sh
# Builds the images of the end-to-end tests, and loads them into the kind cluster
# that KIND_CLUSTER_NAME names. Its node pulls the stock images itself.
set -eu
cd "$(dirname "$0")/.."
runwire=runwire:$(sed -n 's/^appVersion: //p' charts/runwire/Chart.yaml)
docker build --tag "$runwire" .
docker build --tag runwire-e2e-agent:dev --file test/e2e/agent.Dockerfile .
docker build --tag runwire-e2e-proxy:dev --file test/e2e/proxy.Dockerfile .
kind load docker-image "$runwire" runwire-e2e-agent:dev runwire-e2e-proxy:dev
# Pods from an earlier build have the same tag, so no upgrade would replace them.
kubectl --context "kind-${KIND_CLUSTER_NAME:-kind}" --namespace runwire-system delete pods --selector 'app.kubernetes.io/component in (controller,streamer)'
