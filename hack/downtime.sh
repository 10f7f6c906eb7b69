# shellcheck shell=bash
# For scripts that stop the install in $namespace for a while.
ours=app.kubernetes.io/name=runwire
k() { kubectl --namespace "${namespace:?}" "$@"; }

workloads=$(k get deployments,statefulsets --selector $ours --output 'jsonpath={range .items[*]}{.kind}/{.metadata.name} {.spec.replicas}{"\n"}{end}')
[[ -n $workloads ]] || { echo "runwire is not installed in the namespace $namespace" >&2; exit 1; }

# stop SELECTOR returns once those parts have no pod left.
stop() {
  k scale deployments,statefulsets --selector "$1" --replicas 0
  k wait pods --selector "$1" --for delete --timeout 5m
}

start_again() {
  while read -r workload replicas; do k scale "$workload" --replicas "$replicas"; done <<<"$workloads"
}
