# The image of the controller, the streamer and each agent pod's sidecar.
image:
  repository: runwire
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent

# For the chart's pods and for agents' pods, so each namespace with Sandboxes needs them too.
imagePullSecrets: []

# Serve only this namespace, with no right in any other. The default is every namespace.
watchNamespace: ""

# An HTTP proxy for the clone, model calls, MCP servers and the agent.
proxy:
  # Such as http://proxy.example.com:3128. Agents can read it, so it takes no login.
  url: ""
  # The NetworkPolicy egress rule that lets pods reach it: {to: [...], ports: [...]}.
  egress: {}
  # Hosts and domains beside loopback, .svc and .cluster.local.
  noProxy: []
  # A Secret with the keys username and password. Only sidecars get them.
  secretName: ""

# PEM certificates to trust beside the public ones: --set-file caBundle=ca.pem.
caBundle: ""

# The first two need the Prometheus Operator's CRDs.
monitoring:
  serviceMonitor: false
  alerts: false
  # A ConfigMap with the label grafana_dashboard, which Grafana's sidecar loads.
  dashboard: false
  # For all three, such as release: kube-prometheus-stack.
  labels: {}

# Where the chart's own pods may run.
nodeSelector: {}
tolerations: []
affinity: {}

controller:
  # One leads, and the others stand by.
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 128Mi}

# runwire's containers in each agent's pod.
sidecar:
  resources:
    requests: {cpu: 10m, memory: 64Mi}

streamer:
  # More than one needs postgres.secretName.
  replicas: 1
  postgres:
    # A Secret that holds a postgres:// URL. Unset, transcripts are kept in SQLite on the volume.
    secretName: ""
    key: uri
  volume:
    size: 10Gi
    storageClassName: ""
  # How long a finished run's events can be read again. Its transcript stays.
  logRetention: 24h
  # The origins of pages that may call the API, such as https://app.example.com.
  allowedOrigins: []
  tls:
    # A kubernetes.io/tls Secret, with which the streamer itself serves HTTPS.
    secretName: ""
  ingress:
    # Setting a host creates the Ingress.
    host: ""
    className: ""
    # A kubernetes.io/tls Secret for the host. Unset, the ingress controller's default serves.
    tlsSecretName: ""
    annotations: {}
  resources:
    requests: {cpu: 50m, memory: 128Mi}

cli:
  # Who may reach the streamer through the API server, as the runwire command does. It gives no
  # right to any run: the streamer checks each caller.
  subjects:
    - {kind: Group, name: "system:authenticated"}

nats:
  # 1, 3 or 5 servers, each with a copy of every stream. Choose before the first run.
  replicas: 1
  external:
    # A NATS of your own, in place of the chart's. docs/operations.md says how to set it up.
    url: ""
    # The NetworkPolicy egress rule that lets pods reach it: {to: [...], ports: [...]}.
    egress: {}
  image:
    repository: nats
    tag: 2.15.3
    pullPolicy: IfNotPresent
  volume:
    size: 20Gi
    storageClassName: ""
  # The most that one namespace may store. A stream that is full refuses more, and drops nothing.
  logGiB: 2
  threadGiB: 4
  # The address that apps are given with their NATS credentials. The default is the Service's.
  publicURL: ""
  resources:
    requests: {cpu: 50m, memory: 128Mi}
