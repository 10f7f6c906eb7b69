#!/usr/bin/env bash
# usage: backup.sh save|restore DIR [NAMESPACE]
# Copies the root key and the chart's volumes to DIR, or puts them in place of those of an install.
# runwire is stopped meanwhile, so that the volumes agree with each other.
set -euo pipefail
[[ $# -ge 2 && $1 =~ ^(save|restore)$ ]] || { sed -n 's/^# //; 2p' "$0" >&2; exit 2; }
verb=$1 dir=$2 namespace=${3:-runwire-system}
ours=app.kubernetes.io/name=runwire
k() { kubectl --namespace "$namespace" "$@"; }
umask 077

claims=$(k get persistentvolumeclaims --selector $ours --output 'jsonpath={.items[*].metadata.name}')
if [[ $verb == save ]]; then
  mkdir "$dir"
else
  # The key is saved last, so it marks a whole backup.
  [[ -s $dir/credentials.yaml ]] || { echo "$dir holds no whole backup" >&2; exit 1; }
  for claim in $claims; do tar --list --file "$dir/$claim.tar" >/dev/null; done
fi

from_controller() { k get deployment/runwire-controller --output "jsonpath={.spec.template.spec.$1}"; }
image=$(from_controller 'containers[0].image') pull_secrets=$(from_controller imagePullSecrets)
security=$(from_controller securityContext) tolerations=$(from_controller tolerations)
workloads=$(k get deployments,statefulsets --selector $ours --output 'jsonpath={range .items[*]}{.kind}/{.metadata.name} {.spec.replicas}{"\n"}{end}')

start_again() {
  k delete pods --selector runwire.dev/backup
  while read -r workload replicas; do k scale "$workload" --replicas "$replicas"; done <<<"$workloads"
}
trap start_again EXIT
k scale deployments,statefulsets --selector $ours --replicas 0
k wait pods --selector $ours --for delete --timeout 5m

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

if [[ $verb == save ]]; then
  secret=$(k get secret/runwire-credentials --output 'jsonpath={.data}')
  echo "{apiVersion: v1, kind: Secret, metadata: {name: runwire-credentials}, immutable: true, data: $secret}" >"$dir/credentials.yaml"
else
  k replace --force --filename "$dir/credentials.yaml"
fi
