#!/usr/bin/env bash
# usage: backup.sh save|restore DIR [NAMESPACE]
# Copies the chart's volumes to DIR, or puts them in place of those of an install.
# runwire is stopped meanwhile, so that the volumes agree with each other.
set -euo pipefail
[[ $# -ge 2 && $1 =~ ^(save|restore)$ ]] || { sed -n 's/^# //; 2p' "$0" >&2; exit 2; }
verb=$1 dir=$2 namespace=${3:-runwire-system}
# shellcheck source=hack/downtime.sh
source "$(dirname "$0")/downtime.sh"
umask 077

claims=$(k get persistentvolumeclaims --selector "$ours" --output 'jsonpath={.items[*].metadata.name}')
if [[ $verb == save ]]; then
  mkdir "$dir"
else
  [[ -e $dir/complete ]] || { echo "$dir holds no whole backup" >&2; exit 1; }
  # Their status would speak of runs that the restored data lacks, or has only the start of.
  [[ -z $(kubectl get agentruns --all-namespaces --output name) ]] ||
    { echo "first delete the AgentRuns: kubectl delete agentruns --all --all-namespaces" >&2; exit 1; }
  for claim in $claims; do tar --list --file "$dir/$claim.tar" >/dev/null; done
fi

from_controller() { k get deployment/runwire-controller --output "jsonpath={.spec.template.spec.$1}"; }
image=$(from_controller 'containers[0].image') pull_secrets=$(from_controller imagePullSecrets)
security=$(from_controller securityContext) tolerations=$(from_controller tolerations)

trap 'k delete pods --selector runwire.dev/backup; start_again; k rollout status deployment/runwire-streamer --timeout 5m' EXIT
stop "$ours"

for claim in $claims; do
  k create --filename - <<END
apiVersion: v1
kind: Pod
metadata: {name: backup-$claim, labels: {runwire.dev/backup: ""}}
spec:
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: 0
  securityContext: $security
  imagePullSecrets: ${pull_secrets:-[]}
  tolerations: ${tolerations:-[]}
  volumes: [{name: data, persistentVolumeClaim: {claimName: $claim}}]
  containers:
    - name: tar
      image: $image
      command: [sleep, infinity]
      workingDir: /data
      volumeMounts: [{name: data, mountPath: /data}]
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
END
done
entries='ls -A | grep -vx lost+found'
for claim in $claims; do
  k wait "pod/backup-$claim" --for condition=Ready --timeout 5m
  if [[ $verb == save ]]; then
    k exec "backup-$claim" -- sh -c "$entries | tar --create --files-from -" >"$dir/$claim.tar"
    tar --list --file "$dir/$claim.tar" >/dev/null
  else
    k exec --stdin "backup-$claim" -- sh -c "rm -rf \$($entries) && tar --extract" <"$dir/$claim.tar"
  fi
done
if [[ $verb == save ]]; then touch "$dir/complete"; fi
