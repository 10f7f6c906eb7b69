#!/usr/bin/env bash
# usage: replace-key.sh [NAMESPACE]
# Gives an install a new root key, which voids every NATS credential and browser token. Stored data stays.
set -euo pipefail
[[ $# -le 1 && ${1:-} != -* ]] || { sed -n 's/^# //; 2p' "$0" >&2; exit 2; }
namespace=${1:-runwire-system}
# shellcheck source=hack/downtime.sh
source "$(dirname "$0")/downtime.sh"
trap start_again EXIT

# Agents' pods store their work while their credentials still count, and no controller makes new pods.
stop "$ours,app.kubernetes.io/component=controller"
kubectl delete pods --all-namespaces --selector app.kubernetes.io/managed-by=runwire,runwire.dev/sandbox

# A kubelet keeps the old Secret for as long as any of its pods has it.
stop "$ours"
k delete secret/runwire-credentials --ignore-not-found
